import type { DesiredFleet, Loader } from "../desired/load.ts";
import { shortRevision } from "../lib/text.ts";
import { defaultFleet } from "../manifest/fleet-config.ts";
import { READING } from "../manifest/rules.ts";
import { finding, startOf } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { LoadCommit } from "../reconcile/history.ts";
import type { Head } from "../reconcile/reconciler.ts";
import type { ConfigBranch } from "../source/config-branch.ts";

export interface Commits {
  /** Fetches the branch. An unchanged tip gives the very same Head. */
  latest(signal: AbortSignal): Promise<Head>;
  load: LoadCommit;
}

const MOST_COMMITS_BACK = 50;

/** What could not be decrypted or built may work later, with no new commit. */
const RECHECK_MS = 30_000;

export interface Following {
  /** The repository's sub-folder. */
  path: string;
  /** Why a raw commit must not be applied. */
  distrust?: ((commit: Uint8Array) => Promise<string | undefined>) | undefined;
}

export function followCommits(loader: Loader, branch: ConfigBranch, { path, distrust }: Following): Commits {
  // A revision is let go once two new heads have come and no pass has asked for it.
  let [recent, older] = [
    new Map<string, Promise<DesiredFleet | undefined>>(),
    new Map<string, Promise<DesiredFleet | undefined>>(),
  ];
  let head: Head | undefined;
  let checkedAt = 0;

  async function read(commit: string): Promise<DesiredFleet | undefined> {
    const snapshot = await branch.snapshot(commit);
    const revision = snapshot && (await loader.load(snapshot));
    if (!revision || snapshot.size > 0 || path === "") return revision;
    const problem = {
      at: startOf(path),
      message: `the folder ${path} does not exist`,
      fix: "Restore the folder, or correct --path.",
    };
    return { ...revision, fleet: undefined, targets: new Map(), findings: [finding(READING.emptyPath, problem)] };
  }

  async function load(commit: string): Promise<DesiredFleet | undefined> {
    const pending = recent.get(commit) ?? older.get(commit) ?? read(commit);
    recent.set(commit, pending);
    // The next fetch may bring the commit, or mend the clone.
    const forget = () => [recent, older].map((generation) => generation.delete(commit));
    pending.then((revision) => revision ?? forget(), forget);
    return pending;
  }

  /** Broken or untrusted settings still have to be reported on the targets that there were. */
  async function lastGoodFleet(first: string | undefined): Promise<Fleet> {
    let commit = first;
    for (let back = 0; commit !== undefined && back < MOST_COMMITS_BACK; back++) {
      const { parent, raw } = await branch.read(commit);
      const fleet = (await distrust?.(raw)) ? undefined : (await read(commit))?.fleet;
      if (fleet) return fleet;
      commit = parent;
    }
    return defaultFleet();
  }

  /** Nothing of an untrusted commit is read. The last trusted settings stay in force. */
  function refused(commit: string, why: string): DesiredFleet {
    const refusal = `Commit ${shortRevision(commit)} ${why}, so it is not applied. Push a signed commit on top of it, or add the key to --trusted-keys.`;
    return {
      snapshot: new Map(),
      fleet: head?.revision.fleet,
      targets: new Map(),
      findings: [],
      counts: { files: 0, documents: 0, skipped: 0 },
      refusal,
      isProvisional: true,
    };
  }

  async function headAt(commit: string): Promise<Head> {
    const isDue = head?.revision.isProvisional && Date.now() - checkedAt >= RECHECK_MS;
    if (head?.commit === commit && !isDue) return head;
    if (head?.commit === commit) for (const generation of [recent, older]) generation.delete(commit);
    else [recent, older] = [new Map(), recent];
    const { parent, subject, time, raw } = await branch.read(commit);
    const why = await distrust?.(raw);
    const revision = why ? refused(commit, why) : await load(commit);
    if (!revision) throw new Error("the commit that was just fetched is missing from the cache");
    checkedAt = Date.now();
    head = { commit, subject, time, revision, fleet: revision.fleet ?? head?.fleet ?? (await lastGoodFleet(parent)) };
    return head;
  }

  return { load, latest: (signal) => branch.withTip(signal, headAt) };
}
