import type { Loader, LoaderOptions } from "../../desired/load.ts";
import { createLoader } from "../../desired/load.ts";
import { lazy } from "../../lib/collections.ts";
import type { Decrypt } from "../../manifest/sops.ts";
import { createDecryptor } from "../../manifest/sops.ts";
import { PROVIDERS } from "../../providers/index.ts";
import type { Context } from "../context.ts";
import type { ClusterFlags } from "../flags.ts";
import { findKustomize } from "./kustomize-program.ts";
import { allRules } from "./rules.ts";

/** Only a command that talks to a cluster gives `decrypt`. */
export function loaderFor(
  { packageRoot, env }: Context,
  options: Pick<LoaderOptions, "decrypt"> & { reuse?: boolean } = {},
): Loader {
  const kustomize = lazy(() => findKustomize(env));
  return createLoader(PROVIDERS, packageRoot, { reuse: true, kustomize, rules: allRules(PROVIDERS), ...options });
}

export function decryptorFor({ sopsKeys }: ClusterFlags, { env, redactor }: Context): Decrypt {
  const kinds = sopsKeys ?? (env.SOPS_AGE_KEY || env.SOPS_AGE_KEY_FILE ? ["age"] : []);
  return createDecryptor({ kinds, env, onSecret: redactor.learn });
}
