// Reads settings that are given as files, and secrets that are given in the environment.

import { readFileSync } from "node:fs";
import { messageOf, OperationalError } from "../../lib/errors.ts";
import type { Context } from "../context.ts";

export function readSetting(name: string, file: string): string {
  try {
    return readFileSync(file, "utf8").trim();
  } catch (cause) {
    throw new OperationalError(`Cannot read ${name}: ${messageOf(cause)}.`, { cause });
  }
}

/** Reads the variable `name`, or the file that `<name>_FILE` names. Call this on each use, so that rotation works. */
export function secretSetting(name: string, { env, redactor }: Context): string | undefined {
  const file = env[`${name}_FILE`];
  const value = file ? readSetting(`${name}_FILE`, file) : env[name]?.trim();
  redactor.learn(value ?? "");
  return value || undefined;
}
