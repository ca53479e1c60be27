// Steps: what a plan does to one object. A step is a write, or a stop that says why there is no write.

import type { Json } from "../lib/json.ts";
import type { FieldKeys } from "../lib/kube/field-sets.ts";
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
  /** The result of the dry run: what the object would be after the write. */
  predicted: KubeObject;
  fields: readonly FieldChange[];
  cause: "git" | "drift";
  /** Write only if the live object has not changed at all since it was read. */
  exact: boolean;
  /** On adoption: the field managers whose fields become ours. */
  takesOver?: readonly string[];
  /** On adoption: the fields that only those managers set, and that the write therefore removes. */
  dropped?: readonly string[];
  /** Fields that must go and are not ours alone. They become ours first, so that the apply removes them. */
  claims?: readonly FieldKeys[];
  /** The lists whose items could not be given their ignored live values. */
  unclearLists?: readonly string[];
}

export interface Delete {
  action: "delete";
  id: string;
  live: KubeObject;
  exact: boolean;
  /** We rendered this object and have replaced it. Git never had it, so its deletion needs no approval. */
  routine?: boolean;
  /** Git still wants it, and its re-creation is approved. The next round creates it. */
  recreates?: true;
  /** Applied just before the deletion, to turn off the object's own protection. */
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
  /** The line under `spec.approvals` that lets this change skip its stage, its window and its turn. */
  expedite?: string;
  /** The HTTP status with which the target refused. */
  status?: number;
  /** It is not tried again until the commit changes. */
  final?: true;
  /** When it ends by itself. */
  until?: Date;
  /** No watch tells when its cause is over, so the pass is repeated on a timer. */
  isPolled?: true;
  /** It waits for a deletion, which therefore must not wait for it. */
  awaitsDeletion?: true;
  /** The stopped write was only a correction of drift, so the commit still counts as applied. */
  isDrift?: boolean;
}

export type Apply = Create | Update;
export type Write = Apply | Delete;
export type DriftCorrection = Apply & { cause: "drift" };
export type Step = Write | Stop;

export function isWrite(step: Step): step is Write {
  return !("reason" in step);
}

export function isStop(step: Step): step is Stop {
  return "reason" in step;
}

export function isApply(step: Step): step is Apply {
  return step.action === "create" || step.action === "update";
}

/** A deletion after which the object stays away. */
export function isPrune(step: Step): step is Delete {
  return step.action === "delete" && !step.recreates;
}

/** Whether a step undoes a change that was made by hand. */
export function isDriftCorrection(step: Step): step is DriftCorrection {
  return isApply(step) && step.cause === "drift";
}

/** Such an update only records us as the manager of fields that already have the wanted values. */
export function changesNothing(step: Step): boolean {
  return step.action === "update" && step.fields.length === 0;
}

/** Whether a step makes, or stands in the way of, a change that git asks for. */
export function comesFromGit(step: Step): boolean {
  return isStop(step) ? !step.isDrift : !isDriftCorrection(step) && !changesNothing(step);
}

/** Turns every write into a stop. */
export function stopWrites(steps: readonly Step[], action: Stop["action"], reason: string): Step[] {
  return steps.map((step) => (isWrite(step) ? { action, id: step.id, reason } : step));
}
