import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf, OperationalError } from "../errors.ts";

export interface ProgramCall {
  input?: Uint8Array | string | undefined;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal | undefined;
  timeout?: number;
  maxBuffer?: number;
}

export interface ProgramResult {
  /** Its exit status; or, if it did not end by itself, why. */
  code: number | "missing" | "stopped";
  stdout: Buffer;
  stderr: string;
}

/** Never through a shell. */
export function runProgram(
  file: string,
  args: readonly string[],
  { input, ...call }: ProgramCall = {},
): Promise<ProgramResult> {
  return new Promise((resolve) => {
    const options = {
      maxBuffer: Number.POSITIVE_INFINITY,
      ...call,
      encoding: "buffer",
      killSignal: "SIGKILL",
    } as const;
    const child = execFile(file, args, options, (error, stdout, stderr) => {
      const code = error ? error.code : 0;
      resolve({
        code: typeof code === "number" ? code : code === "ENOENT" ? "missing" : "stopped",
        stdout,
        stderr: String(stderr),
      });
    });
    // If it exits early, its exit status tells more than the broken pipe.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Runs work in a private folder that holds these files, and removes it afterwards. */
export async function withFiles<Result>(
  files: Iterable<readonly [path: string, Uint8Array | string]>,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  let folder: string | undefined;
  try {
    try {
      folder = mkdtempSync(join(tmpdir(), "fleetwright-"));
      for (const [path, content] of files) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), content);
      }
    } catch (cause) {
      throw new OperationalError(
        `Cannot write a temporary folder: ${messageOf(cause)}. Set TMPDIR to a writable one.`,
        { cause },
      );
    }
    return await work(folder);
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
