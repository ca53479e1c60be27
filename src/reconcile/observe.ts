// The first part of a round: reads the inventory and the live objects, and puts together the planner's input.

import { isValid } from "../desired/fleet.ts";
import { withMembers } from "../desired/units.ts";
import { memoized } from "../lib/collections.ts";
import { ApiError, OperationalError } from "../lib/errors.ts";
import type { Backend, Live, ServedKinds } from "../model/backend.ts";
import { isOwner, namesOf } from "../model/fleet.ts";
import type { Inventory } from "../model/inventory.ts";
import { clustersPastTheirTurn } from "../model/rollout.ts";
import type { Stop } from "../model/step.ts";
import { rootOf, type Unit } from "../model/unit.ts";
import type { DesiredUnits } from "../model/unit-index.ts";
import { indexUnits, reindexUnits, type UnitIndex } from "../model/unit-index.ts";
import type { ObjectDiff } from "../plan/diff.ts";
import { createPlanInput, type PlanFacts, type PlanInput, revisionOf } from "../plan/input.ts";
import { withApplied } from "../plan/next-inventory.ts";
import type { ReconcileRequest, TargetDependencies } from "./context.ts";
import type { History } from "./history.ts";
import { formerUidsIn, rememberedIds } from "./memory.ts";
import { idsToObserve, mattersTo, type Scope, typesToObserve } from "./observed-types.ts";
import { isIncomplete, withRecoveredEntries } from "./recover.ts";
import { withSkippedCommits } from "./skipped-commits.ts";

/** What one round of a pass hands to the next. */
export interface Round {
  /** It starts at 1. */
  number: number;
  /** The objects that the previous round applied. The stored inventory does not have their digests yet. */
  applied: ReadonlyMap<string, ObjectDiff>;
  refusals: readonly Stop[];
}

export interface Observation {
  input: PlanInput;
  /** The inventory as the target has it. The one in `input` also knows what the previous round applied. */
  stored: Inventory | undefined;
  /** Says whom the target's inventory belongs to, if that is not us. */
  foreignOwner: string | undefined;
}

export async function observe(
  dependencies: TargetDependencies,
  request: ReconcileRequest,
  round: Round,
): Promise<Observation> {
  const { loader, backend, history, tracker, clock } = dependencies;
  const { head, target, signal } = request;
  const served = await backend.connect(request.refresh && round.number === 1, signal);
  const stored = await backend.loadInventory(signal).catch(asInventoryError(backend, "read"));

  // If the newest commit has errors, each object is compared with the commit that it was last applied from.
  const atHead = head.desired.targets.get(target.name);
  const isHealingOnly = !isValid(atHead);
  const published = request.published === "unreadable" ? undefined : request.published;
  const wanted = isValid(atHead) ? history.unitsOf(atHead, served) : undefined;
  // A carried inventory travels inside the status, so there is nothing to recover it from.
  const recovery = published && !backend.carried ? { stored, published, history, served } : undefined;
  const known = recovery ? await withRecoveredEntries({ ...recovery, desired: wanted?.desired ?? new Map() }) : stored;
  let inventory = withApplied(withSkippedCommits(known, published), round.applied, isHealingOnly);
  const fromGit = wanted ?? (await asLastApplied(history, inventory, served));

  const live = await readLive(
    dependencies,
    { fromGit, inventory, served, remembered: rememberedIds(published) },
    signal,
  );
  const rendered = renderedAgainst(fromGit, live);
  if (recovery && wanted && isIncomplete(stored)) {
    // Only now are the names of rendered objects known: those that git wants, and those that it has dropped.
    const recovered = await withRecoveredEntries({ ...recovery, desired: rendered.desired, live });
    inventory = withApplied(recovered, round.applied, isHealingOnly);
  }
  const now = clock.now();
  const foreignOwner = foreignOwnerOf(stored, request, dependencies.adopt);
  const facts: PlanFacts = {
    ...(isHealingOnly ? onlyFullyApplied(rendered, inventory) : rendered),
    fleet: head.fleet,
    target,
    providers: loader.providers,
    traits: loader.traits,
    inventory,
    live,
    now,
    isHealingOnly,
    isReadOnly: foreignOwner !== undefined || isReportOnly(dependencies, request),
    adopt: dependencies.adopt,
    formerUids: request.published === "unreadable" ? undefined : formerUidsIn(published),
    stageWait: request.stageWait,
    hadTurn: clustersPastTheirTurn(published?.rollouts ?? []),
    backoffs: dependencies.driftBackoff.active(now),
    refusals: round.refusals,
  };
  return { input: tracker.narrow(createPlanInput(facts)), stored, foreignOwner };
}

function isReportOnly(
  { reportOnly }: TargetDependencies,
  { target, head, isSurvey = false }: ReconcileRequest,
): boolean {
  // Broken settings may have been meant to suspend the target.
  const hasBrokenSettings = head.desired.fleet === undefined;
  return reportOnly || isSurvey || target.suspend !== undefined || hasBrokenSettings;
}

function foreignOwnerOf(
  inventory: Inventory | undefined,
  { head, target, siblings }: ReconcileRequest,
  adopt: boolean,
): string | undefined {
  const owner = inventory?.header;
  if (!owner || isOwner(head.fleet, target, owner)) return undefined;
  if (namesOf(head.fleet).includes(owner.fleet) && owner.target !== target.name && siblings.includes(owner.target)) {
    return `This cluster is already target ${owner.target}. Give each target the context of its own cluster.`;
  }
  if (adopt) return undefined;
  const advice =
    "If that is out of date, stop the other installation and run once with --adopt. After a rename, list the old name under formerNames.";
  return `This cluster belongs to fleet ${owner.fleet}, target ${owner.target}. ${advice}`;
}

async function readLive(dependencies: TargetDependencies, scope: Scope, signal: AbortSignal): Promise<Live> {
  const { loader, backend, learnSecrets, watchFilter, log } = dependencies;
  const { fromGit, inventory } = scope;
  // The redactor must know the secrets before any answer of the target can repeat one.
  learnSecrets(fromGit.units);
  watchFilter.update(mattersTo(loader, scope));

  const types = typesToObserve(loader, scope);
  const live = await backend.observe(types, signal, () => idsToObserve(scope));
  log.debug({ types: types.length, desired: fromGit.desired.size, owned: inventory?.entries.size ?? 0 }, "observed");
  return live;
}

const lastRendered = new WeakMap<DesiredUnits, UnitIndex>();
const hasRendered = memoized((units: readonly Unit[]) => units.some((unit) => unit.renderAgainst));

function renderedAgainst(fromGit: DesiredUnits, live: Live): DesiredUnits {
  if (!hasRendered(fromGit.units)) return fromGit;
  const units = fromGit.units.map((unit) =>
    unit.renderAgainst ? { ...unit, members: unit.renderAgainst(live) } : unit,
  );
  const index = reindexUnits(units, lastRendered.get(fromGit) ?? indexUnits(fromGit.units));
  lastRendered.set(fromGit, index);
  return withMembers(index.units);
}

/** Each unit as git had it at the commit that its root was last applied from. */
async function asLastApplied(
  history: History,
  inventory: Inventory | undefined,
  served: ServedKinds,
): Promise<DesiredUnits> {
  if (!inventory) return withMembers([]);
  const commits = new Map([...inventory.entries.values()].map((entry) => [entry.id, revisionOf(entry, inventory)]));
  const units: Unit[] = [];
  for (const commit of new Set(commits.values())) {
    for (const unit of (await history.unitsAt(commit, served))?.units ?? []) {
      if (commits.get(rootOf(unit)) === commit) units.push(unit);
    }
  }
  return withMembers(units);
}

/** Leaves out the members that are half applied or up for deletion, and the units whose root is. */
function onlyFullyApplied({ units }: DesiredUnits, inventory: Inventory | undefined): DesiredUnits {
  const result: Unit[] = [];
  for (const unit of units) {
    const rootRevision = inventory?.entries.get(rootOf(unit))?.revision;
    const [root, ...others] = unit.members.filter(({ id }) => {
      const entry = inventory?.entries.get(id);
      return entry?.settled && !entry.removal && entry.revision === rootRevision;
    });
    if (root?.id === rootOf(unit)) result.push({ ...unit, members: [root, ...others] });
  }
  return withMembers(result);
}

/** Without its inventory, nothing on a target is safe to touch. So a refused request for it ends the pass. */
export function asInventoryError({ address }: Backend, verb: "read" | "write"): (cause: unknown) => never {
  return (cause) => {
    if (!(cause instanceof ApiError)) throw cause;
    const advice = cause.isAdmission
      ? ". If it is from git, a revert gets through. If that is under way, sync again."
      : "";
    throw new OperationalError(`Cannot ${verb} the inventory at ${address}: ${cause.message}${advice}`, { cause });
  };
}
