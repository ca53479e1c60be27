import type { Json } from "../lib/json.ts";
import type { KubeObject } from "../lib/kube/object.ts";

/** Secret values are already masked. An absent side means that the field is absent there. */
export interface FieldChange {
  path: string;
  desired?: Json;
  live?: Json;
}

export interface Create {
  action: "create";
  id: string;
  object: KubeObject;
  /** "drift" if we had applied it and someone has deleted it. */
  cause: "git" | "drift";
}

export interface Update {
  action: "update";
  id: string;
  object: KubeObject;
  live: KubeObject;
  /** What the target says that the write would make of it. */
  predicted: KubeObject;
  fields: readonly FieldChange[];
  cause: "git" | "drift";
  /** Write only if the live object has not changed at all since it was read. */
  exact: boolean;
  /** On adoption: the field managers to replace, and the fields that go with them. */
  takesOver?: readonly string[];
  dropped?: readonly string[];
}

export interface Delete {
  action: "delete";
  id: string;
  live: KubeObject;
  exact: boolean;
  /** Something that we rendered and have replaced. Git never had it, so nobody is asked. */
  routine?: boolean;
  /** Applied just before, to lift the object's own guards. */
  unlock?: KubeObject;
  /** What deleting it does, for whoever is asked to approve. */
  consequence?: string;
}

/**
 * Why an object is left as it is. `hold` needs a decision, `block` a change outside git,
 * `wait` only time, and `fail` means that the target refused or could not be read.
 */
export interface Stop {
  action: "hold" | "block" | "wait" | "fail";
  id: string;
  reason: string;
  /** The line under `spec.approvals` that lifts a hold. */
  approval?: string;
  /** The HTTP status with which the target refused. */
  status?: number;
  /** It is not tried again until the commit changes. */
  final?: true;
  /** When it ends by itself. */
  until?: Date;
  /** It stands for a correction of drift, and so does not keep a commit from counting as applied. */
  isDrift?: boolean;
}

export type Write = Create | Update | Delete;
export type Step = Write | Stop;

export function isWrite(step: Step): step is Write {
  return !("reason" in step);
}

export function isStop(step: Step): step is Stop {
  return "reason" in step;
}

export function isApply(step: Step): step is Create | Update {
  return step.action === "create" || step.action === "update";
}

/** Such an update only records us as the manager of fields that already have the wanted values. */
export function changesNothing(step: Step): boolean {
  return step.action === "update" && step.fields.length === 0;
}

export function stopWrites(steps: readonly Step[], action: Stop["action"], reason: string): Step[] {
  return steps.map((step) => (isWrite(step) ? { action, id: step.id, reason } : step));
}
