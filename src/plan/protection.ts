// Which objects are protected, and which deletions git approves.

import { idMatcher, idOf, type KubeObject } from "../lib/kube/object.ts";
import { isMarkedToConfirm } from "../model/marks.ts";
import { approvalsFor, type PlanInput } from "./input.ts";

/** A protected object is deleted only when it is approved by its exact name. */
export function protectedMatcher({ traits, fleet }: PlanInput): (object: KubeObject) => boolean {
  const isConfigured = idMatcher(fleet.deletion.protect);
  return (object) => traits.isProtected(idOf(object)) || isConfigured(idOf(object)) || isMarkedToConfirm(object);
}

export function exactApprovals(input: Pick<PlanInput, "fleet" | "target">): Set<string | undefined> {
  return new Set(approvalsFor(input).map((approval) => approval.delete));
}

export function globApprovals(input: Pick<PlanInput, "fleet" | "target">): string[] {
  return approvalsFor(input)
    .map((approval) => approval.delete ?? "")
    .filter((name) => name.includes("*"));
}
