// Walks the commits of the status branch, and finds those that changed a target's status.json.

import git from "isomorphic-git";
import type { Clone } from "./clone.ts";
import { createTreeLister, readBlob } from "./trees.ts";

export interface StatusRevision {
  commit: string;
  time: Date;
  /** The status files that differ from the parent commit's. A file is read only when it is asked for. */
  changed: readonly { target: string; path: string; read(): Promise<string> }[];
}

/** Captures the target's name. */
const STATUS_FILE = /^targets\/([^/]+)\/status\.json$/;

/** Yields the newest commit first, and follows first parents. It yields nothing if there is no such branch. */
export async function* statusRevisions(
  clone: Clone,
  branch: string,
  signal: AbortSignal,
): AsyncGenerator<StatusRevision> {
  const advertised = (await clone.branches(signal)).tips.get(branch);
  if (!advertised) return;
  const tip = await clone.fetch(branch, advertised, signal);
  const store = clone.store();
  const listTree = createTreeLister();

  async function load(oid: string) {
    const { commit } = await git.readCommit({ ...store, oid });
    const files = (await listTree(store, commit.tree)).filter(({ path }) => STATUS_FILE.test(path));
    const blobs = new Map(files.map((file) => [file.path, file.oid]));
    return { oid, time: new Date(commit.committer.timestamp * 1000), parent: commit.parent[0], blobs };
  }

  /** A remote that is itself a shallow clone lacks the parent of its oldest commit. */
  async function loadParent(oid: string | undefined) {
    try {
      return oid ? await load(oid) : undefined;
    } catch (error) {
      if (error instanceof git.Errors.NotFoundError && error.data.what === oid) return undefined;
      throw error;
    }
  }

  let current: Awaited<ReturnType<typeof loadParent>> = await load(tip);
  while (current) {
    signal.throwIfAborted();
    const parent = await loadParent(current.parent);
    const changed = [...current.blobs]
      .filter(([path, blob]) => parent?.blobs.get(path) !== blob)
      .map(([path, blob]) => ({
        target: STATUS_FILE.exec(path)?.[1] ?? "",
        path,
        read: async () => Buffer.from(await readBlob(store, blob)).toString(),
      }));
    yield { commit: current.oid, time: current.time, changed };
    current = parent;
  }
}
