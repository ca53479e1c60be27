// Reads the files of an earlier commit from the user's own checkout, to compare the working tree with.

import { posix } from "node:path";
import { groupBy, remember } from "../lib/collections.ts";
import { messageOf, OperationalError } from "../lib/errors.ts";
import { quote } from "../lib/text.ts";
import { MAX_FILE_BYTES, type Snapshot } from "../model/snapshot.ts";
import { type Git, readBlobs } from "./cat-file.ts";
import { SUBMODULE_MODE, SYMLINK_MODE } from "./git-modes.ts";
import { runGit } from "./git-program.ts";
import { type RawEntry, resolveLinks, SUBMODULE } from "./links.ts";

interface ListedFile {
  mode: string;
  oid: string;
  size: number;
  path: string;
}

/** Captures the mode, object id, size and path from one record of `git ls-tree -z --long`. */
const LS_TREE_RECORD = /(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g;

/**
 * Reads a folder of the user's checkout as it was at a commit. This uses the git program, because
 * isomorphic-git supports neither `HEAD~1` nor linked worktrees, partial clones or alternates.
 */
export async function readBaseRevision(folder: string, revision: string): Promise<Snapshot> {
  const files = await listTree(folder, revision);
  const read = createBatchReader(folder, files);
  const raw = new Map<string, RawEntry>();
  for (const file of files) {
    const { mode, path, oid } = file;
    if (mode === SUBMODULE_MODE) {
      raw.set(path, SUBMODULE);
    } else if (mode === SYMLINK_MODE) {
      raw.set(path, { type: "link", target: String(await read(file)) });
    } else {
      raw.set(path, { type: "file", realPath: path, contentId: () => oid, read: () => read(file) });
    }
  }
  return resolveLinks(raw);
}

/**
 * Returns a function that reads a file, or returns undefined if the file is too large. The first read of a file
 * loads all files with the same extension. One git process for each file would take seconds, and one process for
 * all of them would load files that nobody asks for.
 */
function createBatchReader(folder: string, files: readonly ListedFile[]) {
  const readable = files.filter(({ size }) => size <= MAX_FILE_BYTES);
  const batches = groupBy(readable, batchOf);
  const loaded = new Map<string, Promise<Map<string, Buffer | undefined>>>();
  return async (file: ListedFile): Promise<Buffer | undefined> => {
    const batch = batchOf(file);
    const blobs = await remember(loaded, batch, () => readBatch(folder, batches.get(batch) ?? []));
    return blobs.get(file.oid);
  };
}

function batchOf({ mode, path }: ListedFile): string {
  return mode === SYMLINK_MODE ? "link" : posix.extname(path);
}

async function listTree(folder: string, revision: string): Promise<ListedFile[]> {
  const args = ["-C", folder, "ls-tree", "-r", "-z", "--long", "--end-of-options", revision];
  const listing = await runGit(args).catch((cause) => {
    const problem = `Cannot read the base revision ${quote(revision)}: ${messageOf(cause)}`;
    throw new OperationalError(`${problem}. Give a commit that this checkout has.`, { cause });
  });
  const files: ListedFile[] = [];
  for (const [, mode = "", oid = "", size, path = ""] of String(listing).matchAll(LS_TREE_RECORD)) {
    files.push({ mode, oid, size: Number(size), path });
  }
  return files;
}

/** Returns the contents of the files, by object id. */
async function readBatch(folder: string, files: readonly ListedFile[]): Promise<Map<string, Buffer | undefined>> {
  const git: Git = (args, lines = []) => runGit(["-C", folder, ...args], { input: `${lines.join("\n")}\n` });
  const oids = files.map(({ oid }) => oid);
  const contents = await readBlobs(git, oids);
  return new Map(oids.map((oid, index) => [oid, contents[index]]));
}
