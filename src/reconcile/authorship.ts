// Finds the commit that last changed each unit. Several commits may have arrived since the last pass.

import { sameJson } from "../lib/json.ts";
import { maskFields } from "../lib/json-pointer.ts";
import type { ServedKinds } from "../model/backend.ts";
import { generatedFields } from "../model/marks.ts";
import type { CommitInfo } from "../model/rollout.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Unit } from "../model/unit.ts";
import { byRun, concatenated } from "../report/unit-changes.ts";
import type { Head, Outcome } from "./context.ts";
import type { EarlierCommits, History } from "./history.ts";

/** Each commit that is looked at has to be loaded. Beyond this many, a change is put down to the newest commit. */
const MOST_COMMITS_BACK = 20;

interface Sources {
  head: Head;
  previous: TargetStatus | undefined;
  history: History;
  earlierCommits: EarlierCommits;
}

const notAppliedIn = byRun((run) => run.filter(({ applying }) => applying));

/** By unit: the commit that changed it, for the units that git has changed since the previous status. */
export async function findChanges(
  sources: Sources,
  { input, changedInGit }: Outcome,
): Promise<Map<string, CommitInfo>> {
  const {
    head: { info: head },
    previous,
  } = sources;
  const since = previous && lastCompared(previous);
  if (!head || input.isHealingOnly || since === head.revision) return new Map();

  // A unit whose change was waiting may have been changed again, or changed back.
  // A status that compared nothing does not say which were waiting.
  const units = previous?.units ?? [];
  const unreported = since === previous?.revision ? [] : units.filter(({ name }) => changedInGit.has(name));
  const mayHaveWaited = [...concatenated(notAppliedIn(units)), ...unreported];
  const waited = new Set(mayHaveWaited.filter(({ change }) => change).map(({ name }) => name));
  const newlyChanged = [...changedInGit].filter((name) => !waited.has(name));
  const commits = since && changedInGit.size + waited.size > 0 ? await commitsSince(sources, head, since) : [];
  const isOneNewCommit = commits.length <= 2;
  const unclear = new Set(isOneNewCommit ? waited : [...waited, ...newlyChanged]);

  const traced = await traceBack(unclear, commits, sources.history, input.live.served);
  return new Map([...newlyChanged.map((name) => [name, head] as const), ...traced]);
}

/** By unit: the newest of the commits that changed it, if any did. The last commit only serves for comparison. */
async function traceBack(
  names: ReadonlySet<string>,
  commits: readonly CommitInfo[],
  history: History,
  served: ServedKinds,
): Promise<Map<string, CommitInfo>> {
  const changes = new Map<string, CommitInfo>();
  const [head] = commits;
  if (!head || names.size === 0 || commits.length < 2) return changes;

  const unitsAt = async ({ revision }: CommitInfo) => {
    const units = (await history.unitsAt(revision, served))?.units ?? [];
    return new Map(units.map((unit) => [unit.name, unit]));
  };
  // An error can hide a unit. The commit that mends the error has then not changed it.
  const mayHide = async (commit: CommitInfo, name: string) =>
    commit !== commits.at(-1) && !(await history.lacks(name, commit.revision, served));

  const wanted = await unitsAt(head);
  /** By unit: the oldest commit so far that has it as the head does. */
  const oldest = new Map([...names].map((name) => [name, head]));
  for (const earlier of commits.slice(1)) {
    if (oldest.size === 0) break;
    const units = await unitsAt(earlier);
    for (const [name, commit] of oldest) {
      if (!units.has(name) && (await mayHide(earlier, name))) continue;
      if (isSame(wanted.get(name), units.get(name))) {
        oldest.set(name, earlier);
      } else {
        changes.set(name, commit);
        oldest.delete(name);
      }
    }
  }
  return changes;
}

/** A commit that had errors, or found the target unreachable, was never compared with what is live. */
function lastCompared({ state, revision, appliedFrom }: TargetStatus): string {
  return state === "invalid" || state === "unreachable" ? (appliedFrom ?? revision) : revision;
}

/** From the head back to `since`, which is the last. If that is too far back or lost, the list ends earlier. */
async function commitsSince({ earlierCommits }: Sources, head: CommitInfo, since: string): Promise<CommitInfo[]> {
  const commits = [head];
  for await (const { commit, info } of earlierCommits(head.revision)) {
    if (!info) break;
    commits.push(info);
    if (commit === since || commits.length > MOST_COMMITS_BACK) break;
  }
  return commits;
}

function isSame(a: Unit | undefined, b: Unit | undefined): boolean {
  const objectsOf = (unit: Unit | undefined) =>
    (unit?.asWritten ?? unit?.members ?? []).map(({ object }) => maskFields(object, generatedFields(object)));
  return sameJson(objectsOf(a), objectsOf(b));
}
