// Finds the programs that build kustomizations and render charts.

import { closeSync, openSync, readSync, realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import which from "which";

export interface FoundProgram {
  path: string;
  /** What to run, with its first arguments. */
  command: string[];
}

/** What a shim needs to find the program: the variables of asdf, mise, aqua and their like. None holds a credential. */
const SHIM_VARIABLE =
  /^(?:PATH|HOME|XDG_(?:CONFIG|DATA|STATE|CACHE)_HOME|(?:ASDF|MISE|AQUA|PROTO|HERMIT)_\w*(?:DIR|VERSION|CONFIG|FILE|HOME))$/;

/** kubectl has kustomize built in, and serves if that is not installed. */
export function findKustomize(env: NodeJS.ProcessEnv): FoundProgram | undefined {
  return findProgram("kustomize", ["build"], env) ?? findProgram("kubectl", ["kustomize"], env);
}

export function findHelm(env: NodeJS.ProcessEnv): FoundProgram | undefined {
  return findProgram("helm", [], env);
}

/** The renderers run a program without any of our variables. A shim gets back the few that it cannot do without. */
function findProgram(name: string, args: readonly string[], env: NodeJS.ProcessEnv): FoundProgram | undefined {
  const found = which.sync(name, { path: env.PATH ?? "", nothrow: true });
  if (!found) return undefined;
  const path = resolve(found);
  if (!isShim(path)) return { path, command: [path, ...args] };
  const variables = Object.entries(env).filter(([variable]) => SHIM_VARIABLE.test(variable));
  return { path, command: ["/usr/bin/env", ...variables.map((pair) => pair.join("=")), path, ...args] };
}

/** A version manager puts a script on PATH in place of the program, or a link to itself. */
function isShim(path: string): boolean {
  if (!basename(realpathSync(path)).startsWith(basename(path))) return true;
  const start = Buffer.alloc(2);
  const file = openSync(path, "r");
  readSync(file, start);
  closeSync(file);
  return String(start) === "#!";
}
