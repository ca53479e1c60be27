import { OperationalError } from "../lib/errors.ts";
import type { ProgramCall } from "../lib/io/exec.ts";
import { runProgram } from "../lib/io/exec.ts";

/** Runs the `git` program and returns its output. A failure becomes an OperationalError with git's own first line. */
export async function runGit(args: readonly string[], call: ProgramCall = {}): Promise<Buffer> {
  const { code, stdout, stderr } = await runProgram("git", args, call);
  if (code === 0) return stdout;
  throw new OperationalError(
    code === "missing"
      ? "the git program is not installed"
      : (/^(?:fatal|error): (.*)/m.exec(stderr)?.[1] ?? "git failed"),
  );
}
