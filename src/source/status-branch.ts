// Reads and writes the branch on which fleetwright records the status of each target.

import { setTimeout as sleep } from "node:timers/promises";
import git from "isomorphic-git";
import { backoff } from "../lib/backoff.ts";
import { OperationalError } from "../lib/errors.ts";
import type { BranchClone } from "./clone.ts";
import type { FileContent } from "./file-content.ts";
import { type Entry, filesIn, readFolders, withFiles } from "./folder-tree.ts";
import { createPack } from "./new-pack.ts";

export const HEARTBEAT_FILE = "heartbeat.json";

/** Each `targets/<name>/status.json` and the heartbeat, by path. Until a file changes, it is the very same value. */
export type StatusFiles = ReadonlyMap<string, FileContent>;

export interface StatusCommit {
  /** The files to add or replace, by path. All other files stay as they are. */
  files: ReadonlyMap<string, FileContent>;
  /** It ends with a line break. */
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
  root: Entry | undefined;
  statuses: StatusFiles;
}

const NO_BRANCH: BranchState = { tip: undefined, root: undefined, statuses: new Map() };
const MAX_ATTEMPTS = 10;
const DEFAULT_AUTHOR = { name: "fleetwright", email: "fleetwright@noreply.invalid" };
const STATUS_FILE = /^targets\/[^/]+\/status\.json$/;
/** Matches what a status branch may hold: README.md, the heartbeat, badges, dotfiles and anything under targets/. */
const EXPECTED_FILE = /^(?:README\.md$|heartbeat\.json$|\w+\.svg$|\.|targets\/)/;

export function openStatusBranch(clone: BranchClone, branch: string, committer: Committer = {}): StatusBranch {
  /** The commit that was last fetched or pushed. While the branch stays there, the clone is not read. */
  let known = NO_BRANCH;

  async function remoteTip(signal: AbortSignal): Promise<string | undefined> {
    const { tips } = await clone.branches(signal);
    return tips.get(branch);
  }

  async function fetchState(signal: AbortSignal): Promise<BranchState> {
    const advertised = await remoteTip(signal);
    if (advertised !== known.tip) known = advertised ? await readState(advertised, signal) : NO_BRANCH;
    return known;
  }

  async function readState(advertised: string, signal: AbortSignal): Promise<BranchState> {
    const tip = await clone.fetch(branch, advertised, signal);
    const { commit } = await git.readCommit({ ...clone.store(), oid: tip });
    const root = await readFolders(clone.store(), commit.tree, known.root, isKept);
    clone.releaseMemory();
    const paths = [...filesIn(root).keys()];
    const hasStatus = paths.some((path) => STATUS_FILE.test(path));
    const hasAnotherUse = !hasStatus && paths.some((path) => !EXPECTED_FILE.test(path));
    if (hasAnotherUse) {
      throw new OperationalError(
        `Branch ${branch} holds other files, so it is not written to. Give another --status-branch.`,
      );
    }
    return stateAt(tip, root);
  }

  async function push(parent: BranchState, { files, message }: StatusCommit, signal: AbortSignal): Promise<void> {
    const pack = createPack();
    const root = await withFiles(parent.root, files, pack, isKept);
    const text = await commitText({ tree: root.oid, parent: parent.tip, message }, committer);
    const oid = await pack.add("commit", [Buffer.from(text)]);
    await clone.push({ branch, parent: parent.tip, commit: { oid, text }, pack }, signal);
    known = stateAt(oid, root);
  }

  async function update(change: StatusChange, signal: AbortSignal): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const state = await fetchState(signal);
      const desired = change(state.statuses);
      if (!desired) return;
      try {
        await push(state, desired, signal);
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

function isKept(path: string): boolean {
  return STATUS_FILE.test(path) || path === HEARTBEAT_FILE;
}

function stateAt(tip: string, root: Entry): BranchState {
  const statuses = new Map<string, FileContent>();
  for (const [path, { content }] of filesIn(root)) {
    if (content !== undefined) statuses.set(path, content);
  }
  return { tip, root, statuses };
}

async function commitText(
  { tree, parent, message }: { tree: string; parent: string | undefined; message: string },
  { author = DEFAULT_AUTHOR, sign }: Committer,
): Promise<string> {
  const person = `${author.name} <${author.email}> ${Math.floor(Date.now() / 1000)} +0000`;
  const headers = [`tree ${tree}`, ...(parent ? [`parent ${parent}`] : []), `author ${person}`, `committer ${person}`];
  const text = () => `${headers.join("\n")}\n\n${message}`;
  // A header goes on over the lines that start with a space.
  if (sign) headers.push(`gpgsig ${(await sign(text())).replaceAll("\n", "\n ")}`);
  return text();
}
