import { hash } from "node:crypto";
import { closeSync, openSync, readdirSync, readlinkSync, readSync } from "node:fs";
import { join } from "node:path";
import { lazy } from "../lib/collections.ts";
import { codeOf, messageOf, OperationalError } from "../lib/errors.ts";
import { MAX_FILE_BYTES, type Snapshot, type SourceFile } from "../model/snapshot.ts";
import { runGit } from "./git-program.ts";
import { type RawEntry, resolveLinks, SUBMODULE } from "./links.ts";

/** The files under a folder that a commit would hold. Synchronous calls are several times faster on small files. */
export async function readWorkingTree(root: string): Promise<Snapshot> {
  const ignored = await ignoredPaths(root);
  const raw = new Map<string, RawEntry>();

  function scan(prefix: string): void {
    const entries = reading(join(root, prefix), (folder) => readdirSync(folder, { withFileTypes: true }));
    if (prefix && entries.some((entry) => entry.name === ".git" && entry.isFile())) {
      raw.set(prefix.slice(0, -1), SUBMODULE);
      return;
    }
    for (const entry of entries.filter(({ name }) => name !== ".git" && !ignored.has(prefix + name))) {
      const path = prefix + entry.name;
      if (entry.isDirectory()) scan(`${path}/`);
      else if (entry.isFile()) raw.set(path, sourceFile(root, path));
      else if (entry.isSymbolicLink()) raw.set(path, { type: "link", target: readlinkSync(join(root, path)) });
    }
  }

  scan("");
  return resolveLinks(raw);
}

/** Outside a git repository nothing is ignored. */
export async function ignoredPaths(root: string): Promise<ReadonlySet<string>> {
  const args = ["-C", root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const listing = await runGit(args).catch(() => "");
  return new Set(String(listing).split(/\/?\0/));
}

function reading<Result>(path: string, read: (path: string) => Result): Result {
  try {
    return read(path);
  } catch (cause) {
    const known: Record<string, string> = { ENOENT: "it does not exist", ENOTDIR: "give a folder, not a file" };
    throw new OperationalError(`Cannot read ${path}: ${known[String(codeOf(cause))] ?? messageOf(cause)}.`, { cause });
  }
}

/** Asking for a small file's size costs more than reading it. Pages that are never written take no memory. */
const scratch = lazy(() => Buffer.allocUnsafeSlow(MAX_FILE_BYTES + 1));

function readWithinLimit(path: string): Uint8Array | undefined {
  const file = openSync(path, "r");
  try {
    let size = 0;
    for (let read = 1; read > 0; size += read) read = readSync(file, scratch(), size, scratch().length - size, null);
    return size > MAX_FILE_BYTES ? undefined : Buffer.from(scratch().subarray(0, size));
  } finally {
    closeSync(file);
  }
}

function sourceFile(root: string, path: string): SourceFile {
  const bytes = lazy(() => reading(`${root}/${path}`, readWithinLimit));
  return {
    type: "file",
    realPath: path,
    // Git's own id, so that a file that the base revision has too is parsed once.
    contentId: lazy(() =>
      hash("sha1", Buffer.concat([Buffer.from(`blob ${bytes()?.length}\0`), bytes() ?? new Uint8Array()])),
    ),
    read: async () => bytes(),
  };
}
