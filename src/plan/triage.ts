import { approvalLine, isApproved, ownerLabels } from "../model/fleet.ts";
import type { Entry } from "../model/inventory.ts";
import type { KubeObject } from "../model/object.ts";
import type { Stop } from "../model/step.ts";
import { ourFields } from "./compare.ts";
import type { Scene } from "./scene.ts";

// Reasons to leave a wanted object alone that need no comparison.

const FLUX_LABELS = ["kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"];
const FLUX_MANAGERS = ["kustomize-controller", "helm-controller"];

export function terminating(id: string, { metadata }: KubeObject): Stop | undefined {
  if (!metadata.deletionTimestamp) return undefined;
  const finalizers = metadata.finalizers?.length ? `finalizers ${metadata.finalizers.join(", ")}` : "its controller";
  const reason = `It is terminating since ${metadata.deletionTimestamp}, waiting for ${finalizers}. If that lasts, check the controller.`;
  return { action: "wait", id, reason };
}

export function unreadable(id: string, cause: string): Stop {
  return { action: "fail", id, reason: `Its state is unknown: ${cause}` };
}

/** Someone may have made a new object of the same name. Without a UID on record, we died or failed while creating it. */
export function isOurs({ uid }: Entry, live: KubeObject): boolean {
  return uid === undefined ? ourFields(live) !== undefined : uid === live.metadata.uid;
}

export function managedElsewhere(scene: Scene, id: string, live: KubeObject): Stop | undefined {
  const { metadata } = live;
  const entry = scene.inventory?.entries.get(id);
  if (scene.adopt) return undefined;
  const owner = Object.entries(ownerLabels(scene.target)).map(([key, ours]) => [metadata.labels?.[key] ?? ours, ours]);
  if (scene.target.backend === "tmc" && owner.some(([given, ours]) => given !== ours)) {
    const reason = `It belongs to fleet ${owner[0]?.[0]}, target ${owner[1]?.[0]}. If that is out of date, run once with --adopt.`;
    return { action: "hold", id, reason };
  }
  if (entry && isOurs(entry, live)) return undefined;
  const managers = metadata.managedFields?.map(({ manager = "" }) => manager) ?? [];
  const byFlux =
    FLUX_LABELS.some((label) => metadata.labels?.[label]) || managers.some((name) => FLUX_MANAGERS.includes(name));
  const byArgo =
    metadata.annotations?.["argocd.argoproj.io/tracking-id"] || managers.some((name) => /^argocd-/.test(name));
  if (!byFlux && !byArgo) return undefined;
  const tool = byFlux ? "Flux" : "Argo CD";
  return { action: "hold", id, reason: `${tool} manages it. Release it there, then run fleetwright with --adopt.` };
}

/** Creating a cluster or server again that has vanished could build a second copy of one that still runs. */
export function vanished(scene: Scene, id: string): Stop | undefined {
  if (!scene.traits.carriesMachines(id)) return undefined;
  const entry = scene.inventory?.entries.get(id);
  if (!entry && !scene.formerUids) {
    return {
      action: "wait",
      id,
      reason: "The status branch cannot be read, so it is unknown whether this existed before.",
    };
  }
  const was = entry ? uidUnlessWeDeleted(entry) : scene.formerUids?.get(id);
  if (was === undefined) return undefined;
  const approval = { target: scene.target.name, recreate: id, was };
  if (isApproved(scene.fleet, approval)) return undefined;
  return {
    action: "hold",
    id,
    reason:
      "It existed and has vanished from the target. Its machines may still run: restore it from a backup, or approve creating it anew.",
    approval: approvalLine(approval),
  };
}

function uidUnlessWeDeleted(entry: Entry): string | undefined {
  return entry.removal?.started ? undefined : entry.uid;
}
