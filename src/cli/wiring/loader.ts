// Builds the loader, with all providers, renderers and back ends.

import { BACKENDS } from "../../backends/index.ts";
import { createLoader, type Loader, type LoaderOptions } from "../../desired/load.ts";
import { lazy } from "../../lib/collections.ts";
import { createDecryptor, type Decrypt } from "../../manifest/sops.ts";
import { PROVIDERS } from "../../providers/index.ts";
import { createExpanders, createFollowers, createRenderers } from "../../renderers/index.ts";
import type { Context } from "../context.ts";
import type { ClusterFlags } from "../flags.ts";
import { findHelm, findKustomize } from "./programs.ts";
import { allRules } from "./rules.ts";

/** Only a command that talks to a cluster gives `decrypt`. */
export function loaderFor(
  { packageRoot, env }: Pick<Context, "packageRoot" | "env">,
  {
    reuse = true,
    decrypt,
    follow,
    branch,
    saved,
  }: Partial<Pick<LoaderOptions, "reuse" | "decrypt" | "follow" | "branch" | "saved">> = {},
): Loader {
  const programs = { kustomize: lazy(() => findKustomize(env)?.command), helm: lazy(() => findHelm(env)?.command) };
  return createLoader({
    providers: PROVIDERS,
    renderers: createRenderers(programs),
    followers: createFollowers(programs),
    expanders: createExpanders(programs),
    follow,
    branch,
    backends: BACKENDS,
    rules: allRules(),
    packageRoot,
    reuse,
    decrypt,
    saved,
  });
}

export function decryptorFor({ sopsKeys }: ClusterFlags, { env, redactor }: Context): Decrypt {
  const hasAgeKey = Boolean(env.SOPS_AGE_KEY || env.SOPS_AGE_KEY_FILE);
  const kinds = sopsKeys ?? (hasAgeKey ? ["age"] : []);
  return createDecryptor({ kinds, env, onSecret: redactor.learn });
}
