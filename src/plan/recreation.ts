// Offers to delete an object and create it anew, when nothing else can give it what git wants.

import { valueAt } from "../lib/json.ts";
import { findFields, withoutPaths } from "../lib/json-pointer.ts";
import { type KubeObject, kindOf, kindOfId } from "../lib/kube/object.ts";
import { approvalLine, isApproved } from "../model/approvals.ts";
import { isMarkedToKeep } from "../model/marks.ts";
import type { Step, Stop } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";
import type { PlanInput } from "./input.ts";
import { protectedMatcher } from "./protection.ts";

/** `stop` says why the live object cannot be changed. The approval names its UID, so it works only once. */
export function recreation(input: PlanInput, live: KubeObject, stop: Stop): Step {
  const { id } = stop;
  const cause = `${stop.reason.replace(/\.?$/, ".")} Only a new object can take this change.`;
  if (isTooValuable(input, id, live)) {
    return {
      ...stop,
      reason: `${cause} Make git match the live object, or add the new object under another name and move to that.`,
    };
  }
  const approval = { target: input.target.name, recreate: id, was: live.metadata.uid ?? "" };
  const isHook = input.desired.get(id)?.origin?.isHook === true;
  if ((isHook || isApproved(input.fleet, approval)) && !input.isHealingOnly) {
    return { action: "delete", id, live, exact: false, routine: true, recreates: true };
  }
  const reason = `${cause} Make git match the live object, or approve deleting this one and creating it anew.`;
  return { ...stop, reason, approval: approvalLine(approval) };
}

function isTooValuable(input: PlanInput, id: string, live: KubeObject): boolean {
  return protectedMatcher(input)(live) || isMarkedToKeep(live) || concernsMachines(input, id);
}

/** Whether an object stands for machines, or is something that they are built from. */
export function concernsMachines(input: PlanInput, id: string): boolean {
  const { machineGroups, readBy, holdsMachines } = input.traits.of(kindOfId(id));
  const { unit } = input.unitOf(id);
  const isInMachineUnit = input.traits.carriesMachines(unit) || input.desiredUnit(unit)?.machines !== undefined;
  return isInMachineUnit || [machineGroups, readBy, holdsMachines].some((trait) => trait !== undefined);
}

/** The paths at which `object` asks for a port or an address that `holder` has. The server gives each out only once. */
export function allocationsHeldBy(holder: KubeObject, object: KubeObject, traits: Traits) {
  const pointers = traits.of(kindOf(object)).allocatedFields ?? [];
  const held = findFields(holder, kindOf(holder) === kindOf(object) ? pointers : [])
    .map((path) => valueAt(holder, ...path))
    .filter((value) => value && value !== "None");
  return findFields(object, pointers).filter((path) => held.includes(valueAt(object, ...path)));
}

/** The object as it could be created while `live` still exists. */
export function besideLive(object: KubeObject, live: KubeObject, traits: Traits): KubeObject {
  return withoutPaths(object, allocationsHeldBy(live, object, traits));
}
