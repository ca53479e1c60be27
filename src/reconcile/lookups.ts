// Answers the planner's questions, from git's history, from the target and from the reports of other targets.

import type { DesiredTarget } from "../desired/fleet.ts";
import { isApplied } from "../desired/units.ts";
import { memoized, remember } from "../lib/collections.ts";
import { orApiError } from "../lib/errors.ts";
import { type KubeObject, kindOfId } from "../lib/kube/object.ts";
import type { ListScope } from "../model/backend.ts";
import type { Manifest } from "../model/document.ts";
import { indexManifests } from "../model/document.ts";
import { isError } from "../model/finding.ts";
import { namesOf } from "../model/fleet.ts";
import type { Entry } from "../model/inventory.ts";
import type { Update } from "../model/step.ts";
import type { Member, Unit } from "../model/unit.ts";
import { resultOf } from "../plan/effects.ts";
import type { PlanInput } from "../plan/input.ts";
import { appliedCommits } from "../plan/input.ts";
import type { ChangeError, Lookups, RemovedObject } from "../plan/lookups.ts";
import type { Head } from "./context.ts";
import type { EarlierCommits, History } from "./history.ts";
import { fateOf } from "./unfollowed.ts";

export interface LookupSources {
  history: History;
  head: Pick<Head, "commit" | "desired">;
  earlierCommits: EarlierCommits;
  contents(container: KubeObject): Promise<readonly KubeObject[]>;
  /** Reads a kind that is not observed in full. */
  list(kind: string, scope: ListScope): Promise<readonly KubeObject[]>;
  reportedHolders: Lookups["reportedHolders"];
}

/** How far back we look for the commit that added a glob approval. */
const MOST_COMMITS_BACK = 50;

const RENDERED_NOTE = "The new value is rendered from that file, and from the target's settings in fleetwright.yaml.";

export function createLookups(input: PlanInput, sources: LookupSources): Lookups {
  const { history, head } = sources;
  const { live } = input;
  const { served } = live;
  const atHead = head.desired.targets.get(input.target.name);
  const lists = new Map<string, ReturnType<Lookups["list"]>>();
  const arrivalOf = memoized((glob: string) => findArrival(input, sources, glob), new Map());

  async function objectBefore(entry: Entry, commit: string): Promise<RemovedObject["before"]> {
    const before = await history.objectAt(entry.id, commit, served);
    // A working tree need not have all the history that the daemon has.
    if (before === "lost" && head.commit === undefined) return "assumed";
    if (before) return before;
    // History cannot show the members whose names depended on what was live.
    const { unit } = await history.baseline(entry.unit, commit, undefined, served);
    return unit?.renderAgainst ? "assumed" : undefined;
  }

  async function list(kind: string, scope: ListScope): ReturnType<Lookups["list"]> {
    const observed = live.hasAll?.(kind) === false ? undefined : live.list(kind);
    if (!observed) return orApiError(sources.list(kind, scope));
    return scope.namespace ? observed.filter(({ metadata }) => metadata.namespace === scope.namespace) : observed;
  }

  return {
    baseline: (unit, commit) => history.baseline(unit.name, commit, input.isHealingOnly ? undefined : atHead, served),
    objectAt: (id, commit) => history.objectAt(id, commit, served),
    settingsAt: history.settingsAt,
    async removed(entry) {
      const [commit = ""] = appliedCommits(input, [entry.id]);
      const inGit = atHead?.manifests.get(entry.id);
      const before = await objectBefore(entry, commit);
      const { origin, target } = await history.originAt(entry, commit, served);
      const fate = atHead && fateOf(origin, target, atHead);
      // A file that no entry point reaches any more is how people switch an object off.
      const stillIn = origin ? undefined : await history.stillIn(entry, commit, head.desired);
      return { before, stillIn, ...fate, isKept: (inGit !== undefined && !isApplied(inGit)) || fate?.isKept === true };
    },
    async wasRemovedByThen(id, glob) {
      const arrival = await arrivalOf(glob);
      if (arrival.at === "earlier") return history.lacks(id, arrival.commit, served);
      return arrival.at === "head";
    },
    errorsAgainstLive: (unit, updates) =>
      atHead && !input.isHealingOnly ? errorsAgainstLive(input, atHead, unit, updates) : [],
    contents: (container) => orApiError(sources.contents(container)),
    list: (kind, scope = {}) =>
      remember(lists, [kind, scope.namespace, scope.metadataOnly].join(), () => list(kind, scope)),
    reportedHolders: sources.reportedHolders,
  };
}

type Arrival = { at: "head" } | { at: "earlier"; commit: string } | { at: "unknown" };

/** The oldest commit of the unbroken run of commits that have this glob approval. */
async function findArrival(
  { target }: PlanInput,
  { earlierCommits, head }: LookupSources,
  glob: string,
): Promise<Arrival> {
  let arrival: Arrival = { at: "head" };
  let back = 0;
  for await (const { commit, fleet } of earlierCommits(head.commit)) {
    if (++back > MOST_COMMITS_BACK) return { at: "unknown" };
    // Settings with errors neither add an approval nor remove one.
    if (!fleet) continue;
    const hasGlob = fleet.approvals.some((each) => each.delete === glob && namesOf(target).includes(each.target));
    if (!hasGlob) break;
    arrival = { at: "earlier", commit };
  }
  return arrival;
}

/** The findings point at git's files. */
function errorsAgainstLive(
  { live }: PlanInput,
  atHead: DesiredTarget,
  unit: Unit,
  updates: readonly Update[],
): ChangeError[] {
  const before: Manifest[] = [];
  const after: Manifest[] = [];
  for (const member of unit.members) {
    const { id } = member;
    const manifest = unit.sources
      ? asManifest(member, atHead.manifests.get(unit.sources[0] ?? ""))
      : atHead.manifests.get(id);
    if (!manifest) continue;
    const update = updates.find((each) => each.id === id);
    if (update) {
      before.push({ ...manifest, object: update.live });
      after.push({ ...manifest, object: resultOf(update) });
      continue;
    }
    if (live.get(id).state === "present") before.push(manifest);
    after.push(manifest);
  }
  try {
    const errors = atHead.changeBetween(indexManifests(before), indexManifests(after)).filter(isError);
    return unit.sources ? errors.map((found) => ({ ...found, fix: `${found.fix} ${RENDERED_NOTE}` })) : errors;
  } catch (error) {
    // Rules rely on their schemas' types, which a live object need not have. The guard `machine-effects` still sees it.
    if (error instanceof TypeError) return [];
    throw error;
  }
}

/** A rendered object meets the rules of its own kind. Their findings point at the document that it is made from. */
function asManifest(member: Member, source: Manifest | undefined): Manifest | undefined {
  return source && { ...source, ...member, kind: kindOfId(member.id) };
}
