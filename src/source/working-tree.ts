// Reads a folder on disk as a snapshot, with the files that a commit of it would hold.

import { hash } from "node:crypto";
import { closeSync, openSync, readdirSync, readlinkSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { lazy } from "../lib/collections.ts";
import { codeOf, messageOf, OperationalError } from "../lib/errors.ts";
import { MAX_FILE_BYTES, type Snapshot, type SourceFile } from "../model/snapshot.ts";
import { runGit } from "./git-program.ts";
import { type RawEntry, resolveLinks, SUBMODULE } from "./links.ts";

/** Matches the end of a path in `git ls-files -z`, where the path of a folder ends with a slash. */
const END_OF_PATH = /\/?\0/;
const READ_ERRORS: Record<string, string> = { ENOENT: "it does not exist", ENOTDIR: "give a folder, not a file" };

/** A file's times advance in steps: of the kernel's timer, or of up to two seconds on some file systems. */
export const FINE_TICK_MS = 20;
const COARSE_TICK_MS = 2000;

/** Lists the files now, and reads each when it is needed. Synchronous calls are several times faster on small files. */
export async function readWorkingTree(root: string): Promise<Snapshot> {
  const ignored = await ignoredPaths(root);
  const raw = new Map<string, RawEntry>();

  function scan(prefix: string): void {
    const entries = readOrExplain(join(root, prefix), (folder) => readdirSync(folder, { withFileTypes: true }));
    // In a submodule, `.git` is a file and not a folder.
    const isSubmodule = prefix !== "" && entries.some((entry) => entry.name === ".git" && entry.isFile());
    if (isSubmodule) {
      raw.set(prefix.slice(0, -1), SUBMODULE);
      return;
    }
    const included = entries.filter(({ name }) => name !== ".git" && !ignored.has(prefix + name));
    for (const entry of included) {
      const path = prefix + entry.name;
      if (entry.isDirectory()) scan(`${path}/`);
      else if (entry.isFile()) raw.set(path, sourceFile(root, path));
      else if (entry.isSymbolicLink()) raw.set(path, { type: "link", target: readlinkSync(join(root, path)) });
    }
  }

  scan("");
  return resolveLinks(raw);
}

/** Returns the files and folders that git ignores. Outside a git repository, nothing is ignored. */
export async function ignoredPaths(root: string): Promise<ReadonlySet<string>> {
  const args = ["-C", root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const listing = await runGit(args).catch(() => "");
  return new Set(String(listing).split(END_OF_PATH));
}

/** Calls `read`, and turns a failure into an OperationalError that names the path. */
function readOrExplain<Result>(path: string, read: (path: string) => Result): Result {
  try {
    return read(path);
  } catch (cause) {
    const reason = READ_ERRORS[String(codeOf(cause))] ?? messageOf(cause);
    throw new OperationalError(`Cannot read ${path}: ${reason}.`, { cause });
  }
}

/**
 * All files are read into this one buffer, because asking for a small file's size costs more than reading the file.
 * The buffer is large, but the pages of it that are never written take no memory.
 */
const readBuffer = lazy(() => Buffer.allocUnsafeSlow(MAX_FILE_BYTES + 1));

/** Returns the bytes of a file, or undefined if the file is larger than the limit. */
function readWithinLimit(path: string): Uint8Array | undefined {
  const file = openSync(path, "r");
  try {
    const buffer = readBuffer();
    let size = 0;
    let bytesRead: number;
    do {
      bytesRead = readSync(file, buffer, size, buffer.length - size, null);
      size += bytesRead;
    } while (bytesRead > 0);
    return size > MAX_FILE_BYTES ? undefined : Buffer.from(buffer.subarray(0, size));
  } finally {
    closeSync(file);
  }
}

function sourceFile(root: string, path: string): SourceFile {
  const bytes = lazy(() => readOrExplain(`${root}/${path}`, readWithinLimit));
  return {
    type: "file",
    realPath: path,
    contentId: lazy(() => gitBlobId(bytes())),
    read: async () => bytes(),
  };
}

/** Reads a file of the working tree at `root` again, without waiting. */
export function readNow(root: string, { realPath }: SourceFile): Uint8Array | undefined {
  return readOrExplain(`${root}/${realPath}`, readWithinLimit);
}

/**
 * What the file system says about a file of the working tree at `root`. As in git's index, an equal stamp means equal
 * bytes. It is undefined for a file that was written so recently that another write could still get the same times.
 */
export function stampOf(root: string, { realPath }: SourceFile): string | undefined {
  const now = Date.now();
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(`${root}/${realPath}`);
    const tick = ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
    return now - Math.max(mtimeMs, ctimeMs) > tick ? `${ino} ${size} ${mtimeMs} ${ctimeMs}` : undefined;
  } catch {
    // Reading the file reports what is wrong with it.
    return undefined;
  }
}

/** Computes the id that git gives a file, so that a file that is the same in the base commit is parsed only once. */
function gitBlobId(bytes: Uint8Array | undefined): string {
  const header = Buffer.from(`blob ${bytes?.length}\0`);
  return hash("sha1", Buffer.concat([header, bytes ?? new Uint8Array()]));
}
