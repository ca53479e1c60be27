// Finds the program that renders charts.

import { resolve } from "node:path";
import which from "which";

export function findHelm(env: NodeJS.ProcessEnv): [string] | undefined {
  const helm = which.sync("helm", { path: env.PATH ?? "", nothrow: true });
  return helm ? [resolve(helm)] : undefined;
}
