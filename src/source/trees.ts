import { setImmediate } from "node:timers/promises";
import git, { type TreeEntry } from "isomorphic-git";
import { groupBy } from "../lib/collections.ts";
import { OperationalError } from "../lib/errors.ts";
import type { Store } from "./clone.ts";

/** Lists the files below a tree, by their full paths. */
export type ListTree = (store: Store, tree: string) => Promise<TreeEntry[]>;

/** It keeps the trees of the last two listings, so that a new commit costs only the folders that changed. */
export function createTreeLister(): ListTree {
  let generations: Map<string, TreeEntry[]>[] = [];
  return async (store, root) => {
    const seen = new Map<string, TreeEntry[]>();
    const files: TreeEntry[] = [];
    async function descend(oid: string, prefix: string): Promise<void> {
      const entries = generations.map((trees) => trees.get(oid)).find(Boolean) ?? (await readTree(store, oid));
      seen.set(oid, entries);
      for (const entry of entries) {
        if (entry.type === "tree") await descend(entry.oid, `${prefix}${entry.path}/`);
        else files.push({ ...entry, path: prefix + entry.path });
      }
    }
    await descend(root, "");
    generations = [seen, ...generations].slice(0, 2);
    return files;
  };
}

/** isomorphic-git's own reader refuses a whole tree for one name with a backslash. We write no file, so need not. */
async function readTree(store: Store, oid: string): Promise<TreeEntry[]> {
  const bytes = Buffer.from((await git.readObject({ ...store, oid, format: "content" })).object as Uint8Array);
  return Array.from(
    bytes.toString("latin1").matchAll(/(\d+) ([^\0]*)\0(.{20})/gsy),
    ([, mode = "", name = "", id = ""]) => {
      if (/^\.{0,2}$|\//.test(name))
        throw new OperationalError(`Tree ${oid} of the repository is malformed. Check it with git fsck.`);
      const type = /^0?40000$/.test(mode) ? "tree" : mode === "160000" ? "commit" : "blob";
      return {
        mode,
        type,
        path: Buffer.from(name, "latin1").toString(),
        oid: Buffer.from(id, "latin1").toString("hex"),
      };
    },
  );
}

/** The reverse of listing. */
export async function writeTree(store: Store, files: readonly TreeEntry[]): Promise<string> {
  const tree: TreeEntry[] = [];
  for (const [name, group] of groupBy(files, ({ path }) => path.split("/", 1)[0] ?? "")) {
    const inner = group
      .filter(({ path }) => path !== name)
      .map((file) => ({ ...file, path: file.path.slice(name.length + 1) }));
    tree.push(
      inner.length === 0 ? group[0] : { mode: "040000", type: "tree", path: name, oid: await writeTree(store, inner) },
    );
  }
  return git.writeTree({ ...store, tree });
}

export async function readBlob(store: Store, oid: string): Promise<Uint8Array> {
  // The clone is read without waiting, and thousands of reads must not starve the watches or the Lease.
  await setImmediate();
  return (await git.readBlob({ ...store, oid })).blob;
}
