import git, { type TreeEntry } from "isomorphic-git";
import { groupBy } from "../model/collections.ts";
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
      const entries =
        generations.map((trees) => trees.get(oid)).find(Boolean) ?? (await git.readTree({ ...store, oid })).tree;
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
  return (await git.readBlob({ ...store, oid })).blob;
}
