// Runs the git program, for the jobs that isomorphic-git cannot do.

import { OperationalError } from "../lib/errors.ts";
import type { ProgramCall } from "../lib/io/exec.ts";
import { runProgram } from "../lib/io/exec.ts";

/** Captures the message from a line in which git reports a failure. */
const ERROR_LINE = /^(?:fatal|error): (.*)/m;

export class OutputTooLarge extends OperationalError {}

/** Returns what git prints. If git fails, this throws an OperationalError with git's first error message. */
export async function runGit(args: readonly string[], call: ProgramCall = {}): Promise<Buffer> {
  const { code, stdout, stderr } = await runProgram("git", args, call);
  if (code === 0) return stdout;
  if (stdout.length >= (call.maxBuffer ?? Number.POSITIVE_INFINITY)) throw new OutputTooLarge("git prints too much");
  if (code === "missing") throw new OperationalError("the git program is not installed");
  throw new OperationalError(ERROR_LINE.exec(stderr)?.[1] ?? "git failed");
}
