// Runs other programs, and gives them their input files in a temporary folder.

import { type ExecFileException, execFile } from "node:child_process";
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
  /** The exit status, or "missing" if the program is not installed, or "stopped" if it did not end by itself. */
  code: number | "missing" | "stopped";
  stdout: Buffer;
  stderr: string;
}

/** Runs a program directly, never through a shell. The caller must check `code`, as a failure is not thrown. */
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
      resolve({ code: exitCodeOf(error), stdout, stderr: String(stderr) });
    });
    // A program that exits early breaks the pipe. That error is ignored, because the exit status says more.
    child.stdin?.on("error", () => {});
    child.stdin?.end(input);
  });
}

function exitCodeOf(error: ExecFileException | null): ProgramResult["code"] {
  if (!error) return 0;
  if (typeof error.code === "number") return error.code;
  return error.code === "ENOENT" ? "missing" : "stopped";
}

/** Writes the files to a private temporary folder, calls `work` with that folder, and then removes the folder. */
export async function withFiles<Result>(
  files: Iterable<readonly [path: string, Uint8Array | string]>,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = makeTemporaryFolder();
  try {
    try {
      for (const [path, content] of files) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), content);
      }
    } catch (cause) {
      throw unwritable(cause);
    }
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The caller must remove it. */
export function makeTemporaryFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), "fleetwright-"));
  } catch (cause) {
    throw unwritable(cause);
  }
}

function unwritable(cause: unknown): OperationalError {
  const message = `Cannot write a temporary folder: ${messageOf(cause)}. Set TMPDIR to a writable one.`;
  return new OperationalError(message, { cause });
}
