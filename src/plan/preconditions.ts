// Reasons to leave an object alone that can be seen without comparing it with git.

import type { KubeObject } from "../lib/kube/object.ts";
import { approvalLine, isApproved } from "../model/approvals.ts";
import type { Entry } from "../model/inventory.ts";
import type { Stop } from "../model/step.ts";
import { ourFields } from "./diff.ts";
import type { PlanInput } from "./input.ts";

export function terminating(id: string, { metadata }: KubeObject): Stop | undefined {
  if (!metadata.deletionTimestamp) return undefined;
  const finalizers = metadata.finalizers?.length ? `finalizers ${metadata.finalizers.join(", ")}` : "its controller";
  const reason = `It is terminating since ${metadata.deletionTimestamp}, waiting for ${finalizers}. If that lasts, check the controller.`;
  return { action: "wait", id, reason };
}

export function unreadable(id: string, cause: string): Stop {
  return { action: "fail", id, reason: `Its state is unknown: ${cause}` };
}

/**
 * Whether the live object is the one that we made, and not someone else's of the same name.
 * An entry has no UID if we crashed or failed while creating it. Then our field manager is the proof.
 */
export function isOurs({ uid }: Entry, live: KubeObject): boolean {
  return uid === undefined ? ourFields(live) !== undefined : uid === live.metadata.uid;
}

/** Holds the creation of a cluster or server that has vanished. It could become a second copy of one that still runs. */
export function vanished(input: PlanInput, id: string): Stop | undefined {
  if (!input.traits.carriesMachines(id)) return undefined;
  const entry = input.inventory?.entries.get(id);
  if (!entry && !input.formerUids) {
    return {
      action: "wait",
      id,
      reason: "The status branch cannot be read, so it is unknown whether this existed before.",
    };
  }
  if (entry?.removal?.started) return undefined;
  const was = entry?.uid ?? input.formerUids?.get(id);
  if (was === undefined) return undefined;
  const approval = { target: input.target.name, recreate: id, was };
  if (isApproved(input.fleet, approval)) return undefined;
  return {
    action: "hold",
    id,
    reason:
      "It existed and has vanished from the target. Its machines may still run: restore it from a backup, or approve creating it anew.",
    approval: approvalLine(approval),
  };
}
