// Reads and writes the branch on which fleetwright records the status of each target.

import { setTimeout as sleep } from "node:timers/promises";
import git, { type TreeEntry } from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import { backoff } from "../lib/io/deadline.ts";
import type { BranchClone } from "./clone.ts";
import { FILE_MODE } from "./git-modes.ts";
import { createTreeLister, readBlob, writeTree } from "./trees.ts";

export const HEARTBEAT_FILE = "heartbeat.json";

/** The text of each `targets/<name>/status.json`, and of the heartbeat, by path. */
export type StatusFiles = ReadonlyMap<string, string>;

export interface StatusCommit {
  /** The files to add or replace, by path. All other files stay as they are. */
  files: ReadonlyMap<string, string>;
  message: string;
}

/** Returns the commit to make on top of the current files, or undefined if there is nothing to change. */
type StatusChange = (current: StatusFiles) => StatusCommit | undefined;

export interface StatusBranch {
  read(signal: AbortSignal): Promise<StatusFiles>;
  /** Commits and pushes what `change` returns. If someone else pushes first, `change` is called again. */
  update(change: StatusChange, signal: AbortSignal): Promise<void>;
}

export interface Committer {
  author?: { name: string; email: string } | undefined;
  /** Returns the armoured signature of a commit's text. */
  sign?: ((payload: string) => Promise<string>) | undefined;
}

interface BranchState {
  /** The newest commit, or undefined if the branch does not exist yet. */
  tip: string | undefined;
  entries: readonly TreeEntry[];
  statuses: StatusFiles;
}

const MAX_ATTEMPTS = 10;
const DEFAULT_AUTHOR = { name: "fleetwright", email: "fleetwright@noreply.invalid" };
const STATUS_FILE = /^targets\/[^/]+\/status\.json$/;
/** Matches what a status branch may hold: README.md, the heartbeat, badges, dotfiles and anything under targets/. */
const EXPECTED_FILE = /^(?:README\.md$|heartbeat\.json$|\w+\.svg$|\.|targets\/)/;

export function openStatusBranch(clone: BranchClone, branch: string, committer: Committer = {}): StatusBranch {
  const listTree = createTreeLister();

  async function remoteTip(signal: AbortSignal): Promise<string | undefined> {
    const { tips } = await clone.branches(signal);
    return tips.get(branch);
  }

  async function fetchState(signal: AbortSignal): Promise<BranchState> {
    const advertised = await remoteTip(signal);
    if (!advertised) return { tip: undefined, entries: [], statuses: new Map() };
    const tip = await clone.fetch(branch, advertised, signal);
    const store = clone.store();
    const { commit } = await git.readCommit({ ...store, oid: tip });
    const entries = await listTree(store, commit.tree);
    const statuses = new Map<string, string>();
    for (const { path, oid } of entries) {
      if (!STATUS_FILE.test(path) && path !== HEARTBEAT_FILE) continue;
      const bytes = await readBlob(clone.store(), oid);
      statuses.set(path, Buffer.from(bytes).toString());
    }
    const hasStatus = entries.some(({ path }) => STATUS_FILE.test(path));
    const hasAnotherUse = !hasStatus && entries.some(({ path }) => !EXPECTED_FILE.test(path));
    if (hasAnotherUse) {
      throw new OperationalError(
        `Branch ${branch} holds other files, so it is not written to. Give another --status-branch.`,
      );
    }
    return { tip, entries, statuses };
  }

  async function writeCommit({ tip, entries }: BranchState, { files, message }: StatusCommit): Promise<string> {
    const store = clone.store();
    const newEntries = entries.filter(({ path }) => !files.has(path));
    for (const [path, text] of files) {
      const oid = await git.writeBlob({ ...store, blob: Buffer.from(text) });
      newEntries.push({ mode: FILE_MODE, type: "blob", path, oid });
    }
    const author = {
      ...(committer.author ?? DEFAULT_AUTHOR),
      timestamp: Math.floor(Date.now() / 1000),
      timezoneOffset: 0,
    };
    const tree = await writeTree(store, newEntries);
    const parent = tip ? [tip] : [];
    const commit = { tree, parent, author, committer: author, message };
    const unsigned = await git.writeCommit({ ...store, commit });
    if (!committer.sign) return unsigned;
    const { payload } = await git.readCommit({ ...store, oid: unsigned });
    return git.writeCommit({ ...store, commit: { ...commit, gpgsig: await committer.sign(payload) } });
  }

  async function update(change: StatusChange, signal: AbortSignal): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const state = await fetchState(signal);
      const desired = change(state.statuses);
      if (!desired) return;
      try {
        const commit = await writeCommit(state, desired);
        await clone.push(branch, commit, signal);
        return;
      } catch (error) {
        // Another attempt can help only if someone else has pushed in the meantime.
        const shouldRetry = attempt < MAX_ATTEMPTS && (await remoteTip(signal)) !== state.tip;
        if (!shouldRetry) throw error;
        await sleep(backoff(attempt, 50, 2000), undefined, { signal });
      }
    }
  }

  async function read(signal: AbortSignal): Promise<StatusFiles> {
    const { statuses } = await fetchState(signal);
    return statuses;
  }

  return {
    read: (signal) => clone.repairing(() => read(signal)),
    update: (change, signal) => clone.repairing(() => update(change, signal)),
  };
}
