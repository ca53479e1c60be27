import git, { Errors } from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import { quote, shorten, shortRevision, someOf } from "../lib/text.ts";
import { MAX_FILE_BYTES, type Snapshot } from "../model/snapshot.ts";
import type { Clone } from "./clone.ts";
import { type RawEntry, resolveLinks, SUBMODULE } from "./links.ts";
import { createTreeLister, readBlob } from "./trees.ts";

export interface CommitFacts {
  parent: string | undefined;
  subject: string;
  time: number;
  /** The object as git stores it. */
  raw: Uint8Array;
}

export interface ConfigBranch {
  /** Fetches the tip and hands it to `use`. No ancestry is assumed, so a force-push is a change like any other. */
  withTip<Result>(signal: AbortSignal, use: (commit: string) => Promise<Result>): Promise<Result>;
  /** Undefined if the commit is lost, as after a force-push. Empty if the commit lacks the sub-folder. */
  snapshot(commit: string): Promise<Snapshot | undefined>;
  read(commit: string): Promise<CommitFacts>;
  /** The full id for a branch's name or a short id; undefined if there is none. */
  resolve(revision: string): Promise<string | undefined>;
  contains(commit: string, ancestor: string): Promise<boolean>;
}

export interface BranchOptions {
  /** Undefined for the remote's HEAD. */
  branch: string | undefined;
  /** The sub-folder that counts as the root; empty for none. */
  path: string;
  statusBranch: string;
}

const LONGEST_SUBJECT = 72;

export function openConfigBranch(clone: Clone, { branch, path, statusBranch }: BranchOptions): ConfigBranch {
  const listTree = createTreeLister();
  const prefix = path && `${path}/`;
  let latest: { name: string; commit: string } | undefined;

  async function fetchTip(signal: AbortSignal): Promise<string> {
    const { head, tips } = await clone.branches(signal);
    const name = branch ?? head;
    const tip = name && tips.get(name);
    if (!name || !tip) {
      const missing = name ? `has no branch ${quote(name)}` : "has no default branch";
      const choice = tips.size > 0 ? `Give --branch one of: ${someOf([...tips.keys()], 5)}.` : "Push a first commit.";
      throw new OperationalError(`${clone.address} ${missing}. ${choice}`);
    }
    if (name === statusBranch)
      throw new OperationalError(`${name} is the status branch. Give another --branch or --status-branch.`);
    latest = { name, commit: await clone.fetch(name, tip, signal) };
    return latest.commit;
  }

  async function snapshot(commit: string): Promise<Snapshot | undefined> {
    const found = await ifKnown(git.readCommit({ ...clone.store(), oid: commit }));
    if (!found && commit === latest?.commit)
      throw new Error(`commit ${shortRevision(commit)} is missing from the cache`);
    if (!found) return undefined;
    const raw = new Map<string, RawEntry>();
    for (const file of await listTree(clone.store(), found.commit.tree)) {
      const inner = file.path.slice(prefix.length);
      if (file.path.startsWith(prefix)) raw.set(inner, await rawEntry(clone, { ...file, path: inner }));
    }
    return resolveLinks(raw);
  }

  return {
    withTip: (signal, use) => clone.repairing(async () => use(await fetchTip(signal))),
    snapshot: (commit) => snapshot(commit).catch(clone.damaged),
    async read(oid) {
      const { parent, message, committer } = (await git.readCommit({ ...clone.store(), oid })).commit;
      const raw = (await git.readObject({ ...clone.store(), oid, format: "content" })).object as Uint8Array;
      return {
        raw,
        time: committer.timestamp * 1000,
        parent: parent[0],
        subject: shorten(message.trim().split("\n", 1)[0] ?? "", LONGEST_SUBJECT),
      };
    },
    async resolve(revision) {
      if (revision === "HEAD" || revision === latest?.name) return latest?.commit;
      return /^[\da-f]{4,40}$/.test(revision) ? ifKnown(git.expandOid({ ...clone.store(), oid: revision })) : undefined;
    },
    contains: async (oid, ancestor) =>
      oid === ancestor || ((await ifKnown(git.isDescendent({ ...clone.store(), oid, ancestor, depth: -1 }))) ?? false),
  };
}

async function rawEntry(
  clone: Clone,
  { mode, path, oid }: { mode: string; path: string; oid: string },
): Promise<RawEntry> {
  if (mode === "160000") return SUBMODULE;
  if (mode === "120000") return { type: "link", target: Buffer.from(await readBlob(clone.store(), oid)).toString() };
  async function read() {
    const bytes = await readBlob(clone.store(), oid).catch(clone.damaged);
    return bytes.length > MAX_FILE_BYTES ? undefined : bytes;
  }
  return { type: "file", realPath: path, contentId: () => oid, read };
}

function ifKnown<Result>(lookup: Promise<Result>): Promise<Result | undefined> {
  return lookup.catch((error) => (error instanceof Errors.NotFoundError ? undefined : Promise.reject(error)));
}
