// Warns of BMC passwords that are in git.

import { groupBy } from "../../../lib/collections.ts";
import type { Rule } from "../../../model/provider.ts";
import { BMC_MACHINE } from "../kinds.ts";
import { credentialsOf } from "../servers.ts";
import { warning } from "./define.ts";

export const passwordRules: Rule[] = [
  {
    ...warning(
      "clear-text-password",
      "Whoever can read the repository can power the servers off, or reinstall them.",
      "Use the column bmc_secret, and deliver that Secret another way.",
    ),
    *target(manifests) {
      const secrets = manifests
        .ofKind(BMC_MACHINE)
        .flatMap(({ object }) => credentialsOf(object).flatMap((id) => manifests.get(id) ?? []));
      for (const [{ document }] of groupBy(secrets, ({ file }) => file).values()) {
        yield {
          at: document.locate([document.value.stringData ? "stringData" : "data", "password"]),
          message: "BMC passwords are in git in clear text",
        };
      }
    },
  },
];
