// What a status remembers for the day when the inventory is lost: which clusters and servers existed, and their identities.

import { isDeepStrictEqual } from "node:util";
import { compareText, memoized } from "../lib/collections.ts";
import { kindOfId } from "../lib/kube/object.ts";
import { presentObject } from "../model/backend.ts";
import type { Identity } from "../model/identity.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import type { PlanInput } from "../plan/input.ts";
import { examinedMembers, unwantedEntries } from "../plan/input.ts";
import { exactApprovals } from "../plan/protection.ts";
import { byRun, concatenated } from "../report/unit-changes.ts";
import type { Outcome } from "./context.ts";
import { findUnit } from "./unit-list.ts";

type Memory = Pick<TargetStatus, "remembered" | "identities">;

/** By name, the UID of each cluster and server that has existed, and whose deletion nobody has approved. */
export function formerUidsIn(status: TargetStatus | undefined): ReadonlyMap<string, string> {
  const ofUnits = uidsOf(status?.units ?? []);
  return status?.remembered ? new Map([...uidEntries(status.remembered), ...ofUnits]) : ofUnits;
}

function uidEntries(units: readonly Pick<UnitStatus, "name" | "uid">[]): [name: string, uid: string][] {
  return units.flatMap(({ name, uid }) => (uid ? [[name, uid]] : []));
}

const uidsByRun = byRun(uidEntries);
const uidsOf = memoized((units: readonly UnitStatus[]) => new Map(concatenated(uidsByRun(units))));

/** The objects that must be observed to keep the memory true, even if neither git nor the inventory has them. */
export function rememberedIds(status: TargetStatus | undefined): string[] {
  return [...formerUidsIn(status).keys(), ...Object.keys(status?.identities ?? {})];
}

/** For a pass that could not look at the target. */
export function unchangedMemory(previous: TargetStatus | undefined): Memory {
  const { remembered, identities } = previous ?? {};
  return { ...(remembered && { remembered }), ...(identities && { identities }) };
}

/** `units` are those of the new status. */
export function nextMemory(previous: TargetStatus | undefined, units: readonly UnitStatus[], outcome: Outcome): Memory {
  const remembered = vanishedUnits(previous, units, outcome);
  const mayStillRun = (unit: string) => uidsOf(units).has(unit) || remembered.some(({ name }) => name === unit);
  const before = previous?.identities ?? {};
  const identities = areUnchanged(outcome.input, before) ? before : identitiesOn(outcome.input, before, mayStillRun);
  return {
    ...(remembered.length > 0 && { remembered }),
    ...((Object.keys(identities).length > 0 || previous?.identities) && { identities }),
  };
}

function vanishedUnits(previous: TargetStatus | undefined, units: readonly UnitStatus[], { input, written }: Outcome) {
  const accountedFor = new Set([
    ...exactApprovals(input),
    ...written.filter(({ action }) => action === "delete").map(({ id }) => id),
  ]);
  const missing = [...formerUidsIn(previous)].filter(([name]) => !uidsOf(units).has(name) && !findUnit(units, name));
  if (missing.length === 0) return [];
  for (const { name, health } of previous?.units ?? []) {
    if (health === "deleting") accountedFor.add(name);
  }
  return missing
    .filter(([name]) => !accountedFor.has(name) && input.live.get(name).state !== "present")
    .map(([name, uid]) => ({ name, uid }))
    .sort((a, b) => compareText(a.name, b.name));
}

type Identities = NonNullable<Memory["identities"]>;

/** A large record stays the very same object, and so is not written out again. */
function areUnchanged(input: PlanInput, before: Identities): boolean {
  if (!input.changedUnits || !Object.keys(before).every((id) => input.desired.has(id))) return false;
  return examinedIds(input).every((id) => {
    const live = presentObject(input.live.get(id));
    const isPublic = !input.desired.get(id)?.encryptedFields?.length;
    return live && isPublic && isDeepStrictEqual(input.traits.identities(live), before[id] ?? []);
  });
}

/** Of the objects that the pass has looked at, those that can have identities. */
function examinedIds(input: PlanInput): string[] {
  const ids = [...examinedMembers(input), ...unwantedEntries(input)].map(({ id }) => id);
  return ids.filter((id) => input.traits.of(kindOfId(id)).identities);
}

/** An object that has vanished keeps its identities for as long as its machines may still run. */
function identitiesOn(input: PlanInput, before: Identities, mayStillRun: (unit: string) => boolean): Identities {
  const { traits, live, desired } = input;
  const identities: Record<string, readonly Identity[]> = {};
  for (const id of [...new Set([...examinedIds(input), ...Object.keys(before)])].sort(compareText)) {
    // A value that is encrypted in git must not be published.
    if (desired.get(id)?.encryptedFields?.length) continue;
    const observed = live.get(id);
    if (observed.state === "absent" && !mayStillRun(input.unitOf(id).unit)) continue;
    const own = observed.state === "present" ? traits.identities(observed.object) : (before[id] ?? []);
    if (own.length > 0) identities[id] = own;
  }
  return identities;
}
