// Reads git's tree and blob objects in a clone.

import { setImmediate } from "node:timers/promises";
import git, { type TreeEntry } from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import type { Store } from "./clone-folder.ts";
import { FOLDER_MODE, SUBMODULE_MODE } from "./git-modes.ts";

/** Lists the files below a tree, by their full paths. */
export type ListTree = (store: Store, tree: string) => Promise<TreeEntry[]>;

/** The entries of each tree that one listing has seen, by the tree's id. */
type TreeCache = Map<string, TreeEntry[]>;

const LISTINGS_KEPT = 2;
const ID_BYTES = 20;
/** Matches the names that git forbids: an empty one, ".", "..", and any name with a slash. */
const FORBIDDEN_NAME = /^\.{0,2}$|\//;

/** The lister keeps the trees of its last listings, so for a new commit it reads only the folders that changed. */
export function createTreeLister(): ListTree {
  let recentListings: TreeCache[] = [];

  function cachedTree(oid: string): TreeEntry[] | undefined {
    return recentListings.find((trees) => trees.has(oid))?.get(oid);
  }

  return async (store, root) => {
    const seen: TreeCache = new Map();
    const files: TreeEntry[] = [];
    async function descend(oid: string, prefix: string): Promise<void> {
      const entries = cachedTree(oid) ?? (await readTree(store, oid));
      seen.set(oid, entries);
      for (const entry of entries) {
        if (entry.type === "tree") await descend(entry.oid, `${prefix}${entry.path}/`);
        else files.push(prefix ? { ...entry, path: prefix + entry.path } : entry);
      }
    }
    await descend(root, "");
    recentListings = [seen, ...recentListings].slice(0, LISTINGS_KEPT);
    return files;
  };
}

/**
 * Parses one tree. isomorphic-git's own reader refuses a whole tree if one name in it has a backslash.
 * Such a name is harmless here, because we never check the tree out.
 */
export async function readTree(store: Store, oid: string): Promise<TreeEntry[]> {
  const { object } = await git.readObject({ ...store, oid, format: "content" });
  const bytes = Buffer.from(object as Uint8Array);
  const entries: TreeEntry[] = [];
  // Each entry is a mode, a space, a name, a zero byte and an object id.
  for (let start = 0; start < bytes.length; ) {
    const space = bytes.indexOf(0x20, start);
    const idStart = bytes.indexOf(0, space) + 1;
    const [mode, path] = [bytes.toString("latin1", start, space), bytes.toString("utf8", space + 1, idStart - 1)];
    start = idStart + ID_BYTES;
    if (space < 0 || idStart === 0 || start > bytes.length || FORBIDDEN_NAME.test(path)) {
      throw new OperationalError(`Tree ${oid} of the repository is malformed. Check it with git fsck.`);
    }
    entries.push({ mode, type: entryTypeOf(mode), path, oid: bytes.toString("hex", idStart, start) });
  }
  return entries;
}

function entryTypeOf(mode: string): TreeEntry["type"] {
  // git itself stores the mode of a folder without the leading zero.
  if (mode === FOLDER_MODE || `0${mode}` === FOLDER_MODE) return "tree";
  return mode === SUBMODULE_MODE ? "commit" : "blob";
}

export async function readBlob(store: Store, oid: string): Promise<Uint8Array> {
  // The clone is read synchronously. Without this pause, thousands of reads would block the watches and the Lease.
  await setImmediate();
  const { blob } = await git.readBlob({ ...store, oid });
  return blob;
}
