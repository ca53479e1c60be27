import { resolve } from "node:path";
import which from "which";
import type { Decrypt } from "../manifest/sops.ts";
import { createDecryptor } from "../manifest/sops.ts";
import { lazy } from "../model/collections.ts";
import { PROVIDERS } from "../providers/index.ts";
import type { Engine, EngineOptions } from "../reconcile/revision.ts";
import { createEngine } from "../reconcile/revision.ts";
import type { Context } from "./context.ts";
import type { ClusterFlags } from "./flags.ts";

/** Only a command that talks to a cluster gives `decrypt`. */
export function engineFor(
  { packageRoot, env }: Context,
  options: Pick<EngineOptions, "decrypt"> & { reuse?: boolean } = {},
): Engine {
  const kustomize = lazy(() => {
    const find = (name: string) => which.sync(name, { path: env.PATH ?? "", nothrow: true });
    const [own, kubectl] = [find("kustomize"), find("kubectl")];
    return (own && [resolve(own), "build"]) || (kubectl ? [resolve(kubectl), "kustomize"] : undefined);
  });
  return createEngine(PROVIDERS, packageRoot, { reuse: true, kustomize, ...options });
}

export function decryptorFor({ sopsKeys }: ClusterFlags, { env, redactor }: Context): Decrypt {
  const kinds = sopsKeys ?? (env.SOPS_AGE_KEY || env.SOPS_AGE_KEY_FILE ? ["age"] : []);
  return createDecryptor({ kinds, env, onSecret: redactor.learn });
}
