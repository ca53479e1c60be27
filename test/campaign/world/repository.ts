// A git remote and fleetwright's clone of it, both in memory: the config branch, the status branch and the cache.

import { createHash } from "node:crypto";
import { filesOf } from "../fleet/files.ts";

export function snapshotOf({ files }) {
  const entry = (path, text) => ({
    type: "file",
    realPath: path,
    contentId: () => text,
    read: async () => Buffer.from(text),
  });
  return new Map(Object.entries(files).map(([path, text]) => [path, entry(path, text)]));
}

/** A commit and its ancestors, newest first. */
export function ancestry(commit) {
  return commit ? [commit, ...ancestry(commit.parent)] : [];
}

export function createRepository(clock) {
  /** Every commit that was ever pushed, oldest first. People still have those that a force-push has dropped. */
  const commits = [];
  const cache = new Map();
  const statusFiles = new Map();
  const tip = () => commits.at(-1);

  return {
    commits,
    tip,
    statusFiles,
    /** With a `parent` other than the tip, this is a force-push. `null` starts a new history. */
    push(fleet, parent = tip()) {
      const name = `c${commits.length + 1}`;
      const id = createHash("sha1").update(name).digest("hex");
      commits.push({ id, name, parent, fleet, files: filesOf(fleet), time: clock.now().getTime() });
    },
    loseCache: () => cache.clear(),
    configBranch: {
      withTip(_, use) {
        for (const commit of ancestry(tip())) cache.set(commit.id, commit);
        return use(tip().id);
      },
      snapshot: async (id) => (cache.has(id) ? snapshotOf(cache.get(id)) : undefined),
      async read(id) {
        const { parent, name, time } = cache.get(id);
        return { parent: parent?.id, subject: name, time };
      },
    },
    statusBranch: {
      read: async () => statusFiles,
      async update(change) {
        for (const [path, text] of change(statusFiles)?.files ?? []) {
          if (path.endsWith("/status.json")) statusFiles.set(path, String(text));
        }
      },
    },
  };
}
