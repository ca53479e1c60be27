import type { Rolling } from "../model/inventory.ts";
import { type Entry, INVENTORY_FORMAT, type Inventory } from "../model/inventory.ts";
import { sameJson } from "../model/json.ts";
import { isApply, isStop, type Step, type Write } from "../model/step.ts";
import type { Member } from "../model/unit.ts";
import { globApprovals } from "./guards/consent.ts";
import { type Assessment, ownerLookup, type Plan } from "./plan.ts";
import { revisionOf, type Scene } from "./scene.ts";

/** An entry whose `revision` is always spelt out. */
type Dated = Entry & { revision: string };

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
export function nextInventory(scene: Scene, { plan, writes, commit }: Intent): Inventory | undefined {
  const { inventory } = scene;
  const revision = commit ?? inventory?.header.revision;
  if (revision === undefined) return inventory;
  const steps = new Map(plan.steps.map((step) => [step.id, step]));
  const running = new Set<Step | undefined>(writes);
  const forgotten = new Set(plan.forget);
  const ownerOf = ownerLookup(scene);
  const policies = new Map(scene.units.map(({ name, policy }) => [name, policy]));

  function revise(id: string, old: Dated | undefined): Dated | undefined {
    const member = scene.wanted.get(id);
    const step = steps.get(id);
    if (member) {
      const { unit, provider } = ownerOf(id);
      const policy = policies.get(unit);
      const fresh = {
        ...describe(member),
        ...(policy && { policy }),
        unit,
        provider,
        revision: commit ?? old?.revision ?? "",
      };
      const entry = wantedEntry(old, fresh, { ...plan.assessments.get(id), step, runs: running.has(step) });
      return entry && withRolling(entry, plan.rolling?.get(unit));
    }
    if (!old || commit === undefined) return old;
    const removal = { ...(plan.marks.get(id) ?? old.removal), ...(running.has(step) && { started: true as const }) };
    return forgotten.has(id) ? undefined : { ...old, removal };
  }

  const entries = new Map<string, Entry>();
  for (const id of new Set([...(inventory?.entries.keys() ?? []), ...scene.wanted.keys()])) {
    const old = inventory?.entries.get(id);
    const revised = revise(id, inventory && old && { ...old, revision: revisionOf(old, inventory) });
    if (revised) entries.set(id, stored(revised, old, revision));
  }
  const header = nextHeader(scene, plan, revision, commit !== undefined);
  const isSame =
    inventory?.entries.size === entries.size &&
    [...entries].every(([id, entry]) => inventory.entries.get(id) === entry);
  return isSame && sameJson(header, inventory.header) ? inventory : { header, entries };
}

function withRolling({ rolling: _, ...entry }: Dated, rolling: Rolling | undefined): Dated {
  return rolling ? { ...entry, rolling } : entry;
}

function describe({ id, object, file }: Member) {
  return { id, apiVersion: object.apiVersion, file };
}

function wantedEntry(
  old: Dated | undefined,
  fresh: Dated,
  { step, runs, uid, digests }: Omit<Assessment, "step"> & { step: Step | undefined; runs: boolean },
): Dated | undefined {
  const known = { ...fresh, ...(uid && { uid }) };
  if (!step) return { ...known, ...(digests && { settled: digests }) };
  const revision = old?.revision ?? fresh.revision;
  // Correcting drift leaves the record true as it is.
  if (step.action === "update" && step.cause === "drift" && old?.settled) return { ...known, settled: old.settled };
  // Blocked, it is ours all the same: its unit's teardown must see it.
  if (runs || (step.action === "block" && !old)) return { ...known, revision };
  if (!old) return undefined;
  // Only `started` outlives a return to git: it tells our own deletion from a disappearance.
  const { removal, ...rest } = old;
  return { ...rest, ...fresh, revision, ...(removal?.started && { removal: { started: true } }) };
}

/** Most entries follow the header's revision, so that a commit rewrites only the shards that it affects. */
function stored({ revision, ...entry }: Dated, old: Entry | undefined, current: string): Entry {
  const next = revision === current ? entry : { ...entry, revision };
  return old && isSameEntry(old, next) ? old : next;
}

function isSameEntry(a: Entry, b: Entry): boolean {
  const fields = ["apiVersion", "unit", "provider", "file", "uid", "revision", "rolling"] as const;
  const sameDigests = a.settled?.desired === b.settled?.desired && a.settled?.live === b.settled?.live;
  return (
    sameDigests &&
    fields.every((field) => a[field] === b[field]) &&
    sameJson(a.removal, b.removal) &&
    sameJson(a.policy, b.policy)
  );
}

function nextHeader(scene: Scene, plan: Plan, revision: string, isApplying: boolean): Inventory["header"] {
  const old = scene.inventory?.header;
  if (old && !isApplying) return old;
  const isComplete = plan.steps.every((step) =>
    isStop(step) ? step.isDrift : isApply(step) && step.cause === "drift",
  );
  return {
    formatVersion: INVENTORY_FORMAT,
    fleet: scene.fleet.name,
    target: scene.target.name,
    revision,
    appliedRevision: isComplete ? revision : (old?.appliedRevision ?? null),
    approvals: globApprovals(scene),
  };
}

/** Takes in what has just been applied, so that an edit a moment later already counts as drift. */
export function withApplied(
  inventory: Inventory | undefined,
  applied: ReadonlyMap<string, Assessment>,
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
