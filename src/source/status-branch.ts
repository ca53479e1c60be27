import { setTimeout as sleep } from "node:timers/promises";
import git, { type TreeEntry } from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import { backoff } from "../lib/io/deadline.ts";
import type { Clone } from "./clone.ts";
import { createTreeLister, readBlob, writeTree } from "./trees.ts";

/** The text of each `targets/<name>/status.json`, by path. */
export type StatusFiles = ReadonlyMap<string, string>;

export interface StatusCommit {
  /** Files to add or replace. All others stay. */
  files: ReadonlyMap<string, string>;
  message: string;
}

export interface StatusBranch {
  read(signal: AbortSignal): Promise<StatusFiles>;
  /** Commits what `change` makes of the tip, if anything. If someone else pushes first, it is asked again. */
  update(change: (current: StatusFiles) => StatusCommit | undefined, signal: AbortSignal): Promise<void>;
}

const ATTEMPTS = 10;
const AUTHOR = { name: "fleetwright", email: "fleetwright@noreply.invalid" };
const STATUS_FILE = /^targets\/[^/]+\/status\.json$/;

export function openStatusBranch(clone: Clone, branch: string): StatusBranch {
  const listTree = createTreeLister();

  async function readTip(signal: AbortSignal) {
    const advertised = (await clone.branches(signal)).tips.get(branch);
    const tip = advertised && (await clone.fetch(branch, advertised, signal));
    const entries = tip
      ? await listTree(clone.store(), (await git.readCommit({ ...clone.store(), oid: tip })).commit.tree)
      : [];
    const statuses = new Map<string, string>();
    for (const { path, oid } of entries.filter((entry) => STATUS_FILE.test(entry.path))) {
      statuses.set(path, Buffer.from(await readBlob(clone.store(), oid)).toString());
    }
    if (statuses.size === 0 && entries.some(({ path }) => !/^(?:README\.md$|\w+\.svg$|\.|targets\/)/.test(path))) {
      throw new OperationalError(
        `Branch ${branch} holds other files, so it is not written to. Give another --status-branch.`,
      );
    }
    return { tip, entries, statuses };
  }

  async function commit(tip: string | undefined, entries: readonly TreeEntry[], { files, message }: StatusCommit) {
    const store = clone.store();
    const all = entries.filter(({ path }) => !files.has(path));
    for (const [path, text] of files) {
      all.push({ mode: "100644", type: "blob", path, oid: await git.writeBlob({ ...store, blob: Buffer.from(text) }) });
    }
    const author = { ...AUTHOR, timestamp: Math.floor(Date.now() / 1000), timezoneOffset: 0 };
    const tree = await writeTree(store, all);
    return git.writeCommit({
      ...store,
      commit: { tree, parent: tip ? [tip] : [], author, committer: author, message },
    });
  }

  async function update(change: Parameters<StatusBranch["update"]>[0], signal: AbortSignal): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const { tip, entries, statuses } = await readTip(signal);
      const wanted = change(statuses);
      if (!wanted) return;
      try {
        return await clone.push(branch, await commit(tip, entries, wanted), signal);
      } catch (error) {
        const lostRace = attempt < ATTEMPTS && (await clone.branches(signal)).tips.get(branch) !== tip;
        if (!lostRace) throw error;
        await sleep(backoff(attempt, 50, 2000), undefined, { signal });
      }
    }
  }

  return {
    read: (signal) => clone.repairing(async () => (await readTip(signal)).statuses),
    update: (change, signal) => clone.repairing(() => update(change, signal)),
  };
}
