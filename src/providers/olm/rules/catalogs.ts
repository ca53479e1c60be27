// Checks Subscriptions and CatalogSources.

import { stringAt } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { CATALOG, SUBSCRIPTION } from "../kinds.ts";
import { info } from "./define.ts";

const SOURCE_FIELDS = new Map([
  ["grpc", ["image", "address"]],
  ["configmap", ["configMap"]],
  ["internal", ["configMap"]],
]);

export const catalogRules: Rule[] = [
  {
    ...info(
      "subscription",
      "error",
      "A Subscription names a package, and the catalog that has it.",
      "Fill in the field.",
    ),
    kinds: [SUBSCRIPTION],
    *object({ object, document }) {
      for (const field of ["name", "source", "sourceNamespace"].filter((each) => !stringAt(object, "spec", each)))
        yield { at: document.locate(["spec", field]), message: `spec.${field} is empty` };
    },
  },
  {
    ...info("approval", "warning", "OLM takes any text but Manual for Automatic.", "Write Manual or Automatic."),
    kinds: [SUBSCRIPTION],
    *object({ object, document }) {
      const approval = stringAt(object, "spec", "installPlanApproval") || "Automatic";
      if (approval !== "Manual" && approval !== "Automatic")
        yield {
          at: document.locate(["spec", "installPlanApproval"]),
          message: `installPlanApproval ${quote(approval)} means Automatic`,
        };
    },
  },
  {
    ...info(
      "catalog",
      "error",
      "OLM cannot serve a catalog without its source.",
      "Use sourceType grpc with an image or an address, or configmap with a configMap.",
    ),
    kinds: [CATALOG],
    *object({ object, document }) {
      const type = stringAt(object, "spec", "sourceType") ?? "";
      const [fields, at] = [SOURCE_FIELDS.get(type), document.locate(["spec", "sourceType"])];
      if (!fields) yield { at, message: `there is no sourceType ${quote(type)}` };
      else if (!fields.some((field) => stringAt(object, "spec", field)))
        yield { at, message: `sourceType ${type} needs ${fields.join(" or ")}` };
    },
  },
];
