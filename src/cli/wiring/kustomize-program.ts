// Finds the program that builds kustomizations.

import { resolve } from "node:path";
import which from "which";

/** The program and its first argument. kubectl has kustomize built in, and serves if that is not installed. */
export function findKustomize(env: NodeJS.ProcessEnv): [string, string] | undefined {
  const find = (name: string) => which.sync(name, { path: env.PATH ?? "", nothrow: true });
  const kustomize = find("kustomize");
  if (kustomize) return [resolve(kustomize), "build"];
  const kubectl = find("kubectl");
  return kubectl ? [resolve(kubectl), "kustomize"] : undefined;
}
