// Follows the config branch: loads its newest commit, and keeps the earlier commits that passes still ask for.

import type { DesiredFleet } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import type { Clock } from "../lib/clock.ts";
import { shortRevision } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import { READING } from "../manifest/rules.ts";
import { finding, startOf } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { CommitInfo } from "../model/rollout.ts";
import type { Head } from "../reconcile/context.ts";
import type { EarlierCommits, LoadCommit } from "../reconcile/history.ts";
import type { CommitFacts, ConfigBranch } from "../source/config-branch.ts";

export interface Commits {
  /** Fetches the branch. If its tip has not moved, this returns the very same Head. */
  latest(signal: AbortSignal): Promise<Head>;
  load: LoadCommit;
  earlier: EarlierCommits;
}

export interface FollowOptions {
  /** The repository's sub-folder that holds the fleet. */
  path: string;
  clock: Clock;
  /** Gets a commit as git stores it, and says why it must not be applied. */
  distrust?: ((commit: Uint8Array) => Promise<string | undefined>) | undefined;
}

/** How far back we look for settings that are not broken. */
const MOST_COMMITS_BACK = 50;

/** What could not be decrypted or built may work later, with no new commit. */
const RELOAD_MS = 30_000;

export function followCommits(loader: Loader, branch: ConfigBranch, { path, clock, distrust }: FollowOptions): Commits {
  const cache = createCommitCache(read);
  let head: Head | undefined;
  let loadedAt = 0;

  async function read(commit: string): Promise<DesiredFleet | undefined> {
    const snapshot = await branch.snapshot(commit);
    if (!snapshot) return undefined;
    const desired = await loader.load(snapshot, { previous: head?.desired });
    const isFolderMissing = snapshot.size === 0 && path !== "";
    return isFolderMissing ? withMissingFolder(desired, path) : desired;
  }

  /** If the settings are broken or not trusted, that still has to be reported on the targets that there were. */
  async function lastGoodFleet(first: string | undefined): Promise<Fleet> {
    let commit = first;
    for (let back = 0; commit !== undefined && back < MOST_COMMITS_BACK; back++) {
      if (!(await branch.snapshot(commit))) break;
      const { parent, raw } = await branch.read(commit);
      const isTrusted = !(await distrust?.(raw));
      const fleet = isTrusted ? (await read(commit))?.fleet : undefined;
      if (fleet) return fleet;
      commit = parent;
    }
    return loader.defaultFleet;
  }

  async function headAt(commit: string): Promise<Head> {
    if (head?.commit === commit) {
      const isReloadDue = head.desired.isProvisional && clock.now().getTime() - loadedAt >= RELOAD_MS;
      if (!isReloadDue) return head;
      cache.forget(commit);
    } else {
      cache.age();
    }
    const facts = await branch.read(commit);
    const whyUntrusted = await distrust?.(facts.raw);
    const desired = whyUntrusted ? untrusted(commit, whyUntrusted, head?.desired.fleet) : await cache.load(commit);
    if (!desired) throw new Error("the commit that was just fetched is missing from the cache");
    loadedAt = clock.now().getTime();
    const fleet = desired.fleet ?? head?.fleet ?? (await lastGoodFleet(facts.parent));
    head = { commit, info: commitInfo(commit, facts), desired, fleet };
    return head;
  }

  /** Undefined if the commit is lost. */
  async function settingsAt(commit: string): Promise<Pick<DesiredFleet, "fleet"> | undefined> {
    const snapshot = await branch.snapshot(commit);
    return snapshot && { fleet: await loader.readSettings(snapshot) };
  }

  async function* earlier(first: string | undefined): ReturnType<EarlierCommits> {
    let commit = first && (await branch.read(first)).parent;
    while (commit) {
      const settings = (await cache.ifLoaded(commit)) ?? (await settingsAt(commit));
      const facts: CommitFacts | undefined = settings && (await branch.read(commit));
      yield { commit, fleet: settings?.fleet, ...(facts && { info: commitInfo(commit, facts) }) };
      commit = facts?.parent;
    }
  }

  return { load: cache.load, earlier, latest: (signal) => branch.withTip(signal, headAt) };
}

function commitInfo(revision: string, { subject, author, time }: CommitFacts): CommitInfo {
  const committed = new Date(time);
  return {
    revision,
    ...(subject && { subject }),
    ...(author && { author }),
    // git stores any number as a time.
    ...(!Number.isNaN(committed.getTime()) && { committedAt: formatTime(committed) }),
  };
}

/** Keeps a commit until two new heads have come and no pass has asked for it. */
function createCommitCache(read: LoadCommit) {
  let recent = new Map<string, ReturnType<LoadCommit>>();
  let older = new Map<string, ReturnType<LoadCommit>>();

  function forget(commit: string): void {
    recent.delete(commit);
    older.delete(commit);
  }

  async function load(commit: string): ReturnType<LoadCommit> {
    const loading = recent.get(commit) ?? older.get(commit) ?? read(commit);
    recent.set(commit, loading);
    let desired: DesiredFleet | undefined;
    try {
      desired = await loading;
      return desired;
    } finally {
      // A failure is not kept, because the next fetch may bring the commit or repair the clone.
      if (!desired) forget(commit);
    }
  }

  function age(): void {
    older = recent;
    recent = new Map();
  }

  return { load, forget, age, ifLoaded: (commit: string) => recent.get(commit) ?? older.get(commit) };
}

/** A missing folder is an error. Taken for an empty fleet, it would have everything pruned. */
function withMissingFolder(desired: DesiredFleet, path: string): DesiredFleet {
  const missing = finding(READING.emptyPath, {
    at: startOf(path),
    message: `the folder ${path} does not exist`,
    fix: "Restore the folder, or correct --path.",
  });
  return { ...desired, fleet: undefined, targets: new Map(), findings: [missing] };
}

/** Nothing of an untrusted commit is read. The last trusted settings stay in force. */
function untrusted(commit: string, why: string, lastTrusted: Fleet | undefined): DesiredFleet {
  return {
    snapshot: new Map(),
    fleet: lastTrusted,
    targets: new Map(),
    findings: [],
    counts: { files: 0, documents: 0, skipped: 0 },
    refusal: `Commit ${shortRevision(commit)} ${why}, so it is not applied. Push a signed commit on top of it, or add the key to --trusted-keys.`,
    isProvisional: true,
  };
}
