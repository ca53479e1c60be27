import { resolve } from "node:path";
import which from "which";

/** The command that builds a kustomization. */
export function findKustomize(env: NodeJS.ProcessEnv): [string, string] | undefined {
  const find = (name: string) => which.sync(name, { path: env.PATH ?? "", nothrow: true });
  const [own, kubectl] = [find("kustomize"), find("kubectl")];
  if (own) return [resolve(own), "build"];
  return kubectl ? [resolve(kubectl), "kustomize"] : undefined;
}
