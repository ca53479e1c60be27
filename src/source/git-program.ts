import { execFile } from "node:child_process";
import { codeOf, Fault } from "../model/fault.ts";

export interface GitCall {
  input?: Uint8Array | string;
  signal?: AbortSignal;
}

/** Runs the `git` program and returns its output. A failure becomes a Fault with git's own first line. */
export function runGit(args: readonly string[], { input, signal }: GitCall = {}): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const options = { encoding: "buffer", maxBuffer: Number.POSITIVE_INFINITY, signal } as const;
    const child = execFile("git", args, options, (cause, stdout, stderr) => {
      if (!cause) return resolve(stdout);
      const said = /^(?:fatal|error): (.*)/m.exec(stderr.toString())?.[1] ?? "git failed";
      reject(new Fault(codeOf(cause) === "ENOENT" ? "the git program is not installed" : said, { cause }));
    });
    // If git exits early, its exit status tells more than the broken pipe.
    child.stdin?.on("error", () => {}).end(input);
  });
}
