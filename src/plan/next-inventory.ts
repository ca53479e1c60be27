import { sameJson } from "../lib/json.ts";
import { type Entry, INVENTORY_FORMAT, type Inventory } from "../model/inventory.ts";
import { isApply, isStop, type Step, type Write } from "../model/step.ts";
import { globApprovals } from "./guards/approvals.ts";
import { type PlanInput, revisionOf } from "./input.ts";
import { type ObjectDiff, ownerLookup, type Plan } from "./plan.ts";

/** An entry in the making: its `revision` is spelt out, and an absent field may be undefined. */
type Draft = { [Field in keyof Entry]: Entry[Field] | undefined } & { revision: string };

export interface Intent {
  plan: Plan;
  /** The writes that are about to run. */
  writes: readonly Write[];
  /** The commit being applied; undefined while only drift from earlier commits is corrected. */
  commit: string | undefined;
}

/**
 * The inventory that has to be stored before the writes run, so that dying half-way orphans nothing.
 * If nothing has changed, it is the very one that was loaded.
 */
export function nextInventory(input: PlanInput, { plan, writes, commit }: Intent): Inventory | undefined {
  const { inventory } = input;
  const revision = commit ?? inventory?.header.revision;
  if (revision === undefined) return inventory;
  const steps = new Map(plan.steps.map((step) => [step.id, step]));
  const running = new Set<Step | undefined>(writes);
  const forgotten = new Set(plan.forget);
  const ownerOf = ownerLookup(input);
  const policies = new Map(input.units.map(({ name, policy }) => [name, policy]));

  function revise(id: string, old: Entry | undefined): Draft | undefined {
    const [member, step] = [input.desired.get(id), steps.get(id)];
    const since = old && inventory && revisionOf(old, inventory);
    if (member) {
      const { unit, provider } = ownerOf(id);
      const assessment = plan.diffs.get(id);
      const inSync: Draft = {
        id,
        apiVersion: member.object.apiVersion,
        file: member.file,
        unit,
        provider,
        policy: policies.get(unit),
        rolling: plan.rolling?.get(unit),
        revision: commit ?? since ?? "",
        uid: assessment?.uid || undefined,
        settled: assessment?.digests,
      };
      return step
        ? withStep(inSync, old, { step, runs: running.has(step), revision: since ?? inSync.revision })
        : inSync;
    }
    return leaving(old && { ...old, revision: since ?? "" }, step);
  }

  function leaving(old: (Entry & Draft) | undefined, step: Step | undefined): Draft | undefined {
    if (!old || commit === undefined) return old;
    const removal = {
      ...(plan.marks.get(old.id) ?? old.removal),
      ...(running.has(step) && { started: true as const }),
    };
    return forgotten.has(old.id) ? undefined : { ...old, removal };
  }

  const entries = new Map<string, Entry>();
  let isSame = true;
  for (const id of new Set([...(inventory?.entries.keys() ?? []), ...input.desired.keys()])) {
    const old = inventory?.entries.get(id);
    const revised = revise(id, old);
    const entry = revised && stored(revised, old, revision);
    if (entry) entries.set(id, entry);
    isSame &&= entry === old;
  }
  const header = nextHeader(input, plan, revision, commit !== undefined);
  return isSame && sameJson(header, inventory?.header) ? inventory : { header, entries };
}

/** `revision` is the commit that the object still has. */
function withStep(
  inSync: Draft,
  old: Entry | undefined,
  { step, runs, revision }: { step: Step; runs: boolean; revision: string },
): Draft | undefined {
  // Correcting drift leaves the record true as it is.
  if (step.action === "update" && step.cause === "drift" && old?.settled) return { ...inSync, settled: old.settled };
  // Blocked, it is ours all the same: its unit's teardown must see it.
  if (runs || (step.action === "block" && !old)) return { ...inSync, settled: undefined, revision };
  if (!old) return undefined;
  const { uid, settled } = old;
  // Only `started` outlives a return to git: it tells our own deletion from a disappearance.
  const removal = old.removal?.started && { started: old.removal.started };
  return { ...inSync, uid, settled, removal, revision, policy: inSync.policy ?? old.policy };
}

/** Most entries follow the header's revision, so that a commit rewrites only the shards that it affects. */
function stored(draft: Draft, old: Entry | undefined, current: string): Entry {
  const revision = draft.revision === current ? undefined : draft.revision;
  if (old && old.revision === revision && isSameButForRevision(old, draft)) return old;
  return Object.fromEntries(Object.entries({ ...draft, revision }).filter(([, value]) => value !== undefined)) as Entry;
}

const PLAIN_FIELDS = ["apiVersion", "unit", "provider", "file", "uid", "rolling"] as const;

function isSameButForRevision(a: Entry, b: Draft): boolean {
  const sameDigests = a.settled?.desired === b.settled?.desired && a.settled?.live === b.settled?.live;
  return (
    sameDigests &&
    PLAIN_FIELDS.every((field) => a[field] === b[field]) &&
    sameJson(a.removal, b.removal) &&
    sameJson(a.policy, b.policy)
  );
}

function nextHeader(input: PlanInput, plan: Plan, revision: string, isApplying: boolean): Inventory["header"] {
  const old = input.inventory?.header;
  if (old && !isApplying) return old;
  const isComplete = plan.steps.every((step) =>
    isStop(step) ? step.isDrift : isApply(step) && step.cause === "drift",
  );
  return {
    formatVersion: INVENTORY_FORMAT,
    fleet: input.fleet.name,
    target: input.target.name,
    revision,
    appliedRevision: isComplete ? revision : (old?.appliedRevision ?? null),
    approvals: globApprovals(input),
  };
}

/** Takes in what has just been applied, so that an edit a moment later already counts as drift. */
export function withApplied(
  inventory: Inventory | undefined,
  applied: ReadonlyMap<string, ObjectDiff>,
  isHealingOnly: boolean,
): Inventory | undefined {
  if (!inventory || applied.size === 0) return inventory;
  const entries = new Map(inventory.entries);
  let changed = false;
  for (const [id, { uid, digests }] of applied) {
    const old = entries.get(id);
    if (!old || !uid || !digests) continue;
    const revision = isHealingOnly ? revisionOf(old, inventory) : inventory.header.revision;
    const entry = stored({ ...old, uid, settled: digests, revision }, old, inventory.header.revision);
    changed ||= entry !== old;
    entries.set(id, entry);
  }
  return changed ? { ...inventory, entries } : inventory;
}
