// Reads commits and their files from the branch that holds the desired state.

import git, { type TreeEntry } from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import { quote, shorten, shortRevision, someOf } from "../lib/text.ts";
import { MAX_FILE_BYTES, type Snapshot } from "../model/snapshot.ts";
import type { Clone } from "./clone-folder.ts";
import { CloneError, ifInClone } from "./git-errors.ts";
import { SUBMODULE_MODE, SYMLINK_MODE } from "./git-modes.ts";
import { type RawEntry, resolveLinks, SUBMODULE } from "./links.ts";
import { createTreeLister, readBlob } from "./trees.ts";

export interface CommitFacts {
  /** The first parent, if the commit has any. */
  parent: string | undefined;
  subject: string;
  /** Its author's name. */
  author: string;
  /** When it was committed, in milliseconds since 1970. */
  time: number;
  /** The commit object as git stores it, which is needed to check its signature. */
  raw: Uint8Array;
}

export interface ConfigBranch {
  /** Fetches the tip and passes it to `use`. The tip need not descend from the last one, so a force-push works too. */
  withTip<Result>(signal: AbortSignal, use: (commit: string) => Promise<Result>): Promise<Result>;
  /**
   * Returns the files of a commit, or undefined if the commit is lost, as it may be after a force-push.
   * The snapshot is empty if the commit does not have the sub-folder.
   */
  snapshot(commit: string): Promise<Snapshot | undefined>;
  read(commit: string): Promise<CommitFacts>;
  /** This and `contains` need a clone with history. Returns the full commit id for HEAD, the branch's name or a short id, or undefined if there is none. */
  resolve(name: string): Promise<string | undefined>;
  /** Tells whether `ancestor` is the commit itself or is in its history. */
  contains(commit: string, ancestor: string): Promise<boolean>;
}

export interface BranchOptions {
  /** If this is undefined, the remote's default branch is used. */
  branch: string | undefined;
  /** The sub-folder that counts as the root. It is empty for the whole repository. */
  path: string;
  statusBranch: string;
}

const LONGEST_SUBJECT = 72;
const SHORT_OR_FULL_ID = /^[\da-f]{4,40}$/;

export function openConfigBranch(clone: Clone, { branch, path, statusBranch }: BranchOptions): ConfigBranch {
  const listTree = createTreeLister();
  const prefix = path ? `${path}/` : "";
  let latest: { name: string; commit: string } | undefined;

  async function fetchTip(signal: AbortSignal): Promise<string> {
    const { head, tips } = await clone.branches(signal);
    const name = branch ?? head;
    const tip = name ? tips.get(name) : undefined;
    if (!name || !tip) {
      const missing = name ? `has no branch ${quote(name)}` : "has no default branch";
      const advice = tips.size > 0 ? `Give --branch one of: ${someOf([...tips.keys()], 5)}.` : "Push a first commit.";
      throw new OperationalError(`${clone.address} ${missing}. ${advice}`);
    }
    if (name === statusBranch) {
      throw new OperationalError(`${name} is the status branch. Give another --branch or --status-branch.`);
    }
    latest = { name, commit: await clone.fetch(name, tip, signal) };
    return latest.commit;
  }

  async function snapshot(commit: string): Promise<Snapshot | undefined> {
    await clone.obtain?.(commit);
    const found = await ifInClone(git.readCommit({ ...clone.store(), oid: commit }));
    if (!found) {
      // An older commit may be lost. The tip has been fetched, so its absence means that the clone is damaged.
      if (commit === latest?.commit) throw new CloneError(`commit ${shortRevision(commit)} is missing from the cache`);
      return undefined;
    }
    const raw = new Map<string, RawEntry>();
    for (const file of await listTree(clone.store(), found.commit.tree)) {
      if (!file.path.startsWith(prefix)) continue;
      const relativePath = file.path.slice(prefix.length);
      const isLink = file.mode === SYMLINK_MODE;
      raw.set(relativePath, isLink ? await linkEntry(clone, file) : fileEntry(clone, commit, file, relativePath));
    }
    return resolveLinks(raw);
  }

  return {
    withTip: (signal, use) => clone.repairing(async () => use(await fetchTip(signal))),
    snapshot: (commit) => snapshot(commit).catch(clone.damaged),
    read: (commit) => readCommitFacts(clone, commit),
    async resolve(name) {
      if (name === "HEAD" || name === latest?.name) return latest?.commit;
      if (!SHORT_OR_FULL_ID.test(name)) return undefined;
      return ifInClone(git.expandOid({ ...clone.store(), oid: name }));
    },
    async contains(commit, ancestor) {
      if (commit === ancestor) return true;
      // A depth of -1 searches the whole history.
      const isDescendant = await ifInClone(git.isDescendent({ ...clone.store(), oid: commit, ancestor, depth: -1 }));
      return isDescendant ?? false;
    },
  };
}

async function readCommitFacts(clone: Clone, oid: string): Promise<CommitFacts> {
  await clone.obtain?.(oid);
  const { commit } = await git.readCommit({ ...clone.store(), oid });
  const { object } = await git.readObject({ ...clone.store(), oid, format: "content" });
  const [firstLine = ""] = commit.message.trim().split("\n", 1);
  return {
    raw: object as Uint8Array,
    time: commit.committer.timestamp * 1000,
    parent: commit.parent[0],
    subject: shorten(firstLine, LONGEST_SUBJECT),
    author: shorten(commit.author.name, LONGEST_SUBJECT),
  };
}

async function linkEntry(clone: Clone, { oid }: TreeEntry): Promise<RawEntry> {
  return { type: "link", target: Buffer.from(await readBlob(clone.store(), oid)).toString() };
}

function fileEntry(clone: Clone, commit: string, { mode, oid }: TreeEntry, path: string): RawEntry {
  if (mode === SUBMODULE_MODE) return SUBMODULE;
  async function read() {
    // The clone may have been started anew since the snapshot was listed.
    await clone.obtain?.(commit).catch(clone.damaged);
    const bytes = await readBlob(clone.store(), oid).catch(clone.damaged);
    return bytes.length > MAX_FILE_BYTES ? undefined : bytes;
  }
  return { type: "file", realPath: path, contentId: () => oid, read };
}
