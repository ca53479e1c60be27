// What a status remembers for the day when the inventory is lost: which clusters and servers existed, and their identities.

import { compareText } from "../lib/collections.ts";
import { kindOfId } from "../lib/kube/object.ts";
import type { Identity } from "../model/identity.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import type { PlanInput } from "../plan/input.ts";
import { knownIds } from "../plan/input.ts";
import { exactApprovals } from "../plan/protection.ts";
import type { Outcome } from "./context.ts";

type Memory = Pick<TargetStatus, "remembered" | "identities">;

/** By name, the UID of each cluster and server that has existed, and whose deletion nobody has approved. */
export function formerUidsIn(status: TargetStatus | undefined): Map<string, string> {
  const uids = new Map<string, string>();
  for (const { name, uid } of [...(status?.remembered ?? []), ...(status?.units ?? [])]) {
    if (uid) uids.set(name, uid);
  }
  return uids;
}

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
  const mayStillRun = new Set([...remembered, ...units.filter(({ uid }) => uid)].map(({ name }) => name));
  const identities = identitiesOn(outcome.input, previous?.identities ?? {}, mayStillRun);
  return {
    ...(remembered.length > 0 && { remembered }),
    ...((Object.keys(identities).length > 0 || previous?.identities) && { identities }),
  };
}

function vanishedUnits(previous: TargetStatus | undefined, units: readonly UnitStatus[], { input, written }: Outcome) {
  const accountedFor = new Set([
    ...units.map(({ name }) => name),
    ...exactApprovals(input),
    ...written.filter(({ action }) => action === "delete").map(({ id }) => id),
    ...(previous?.units ?? []).filter(({ health }) => health === "deleting").map(({ name }) => name),
  ]);
  return [...formerUidsIn(previous)]
    .filter(([name]) => !accountedFor.has(name) && input.live.get(name).state !== "present")
    .map(([name, uid]) => ({ name, uid }))
    .sort((a, b) => compareText(a.name, b.name));
}

/** An object that has vanished keeps its identities for as long as its machines may still run. */
function identitiesOn(input: PlanInput, before: NonNullable<Memory["identities"]>, mayStillRun: ReadonlySet<string>) {
  const { traits, live, desired } = input;
  const ids = [...knownIds(input)].filter((id) => traits.of(kindOfId(id)).identities);
  const identities: Record<string, readonly Identity[]> = {};
  for (const id of [...new Set([...ids, ...Object.keys(before)])].sort(compareText)) {
    // A value that is encrypted in git must not be published.
    if (desired.get(id)?.encryptedFields?.length) continue;
    const observed = live.get(id);
    if (observed.state === "absent" && !mayStillRun.has(input.unitOf(id).unit)) continue;
    const own = observed.state === "present" ? traits.identities(observed.object) : (before[id] ?? []);
    if (own.length > 0) identities[id] = own;
  }
  return identities;
}
