// Holds an object that Flux, Argo CD or another fleet manages, until `--adopt` is given.
// This runs for each object while it is diffed, before the guard list, because a held object gets no digests.

import type { KubeObject } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import { isOwner, ownerIn } from "../../model/fleet.ts";
import { isStop, type Stop, type Update } from "../../model/step.ts";
import { ARGO_MANAGER, FLUX_MANAGER, formerManagers } from "../adoption.ts";
import type { PlanInput } from "../input.ts";
import { isOurs } from "../preconditions.ts";

const FLUX_LABELS = ["kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"];
const ARGO_ANNOTATION = "argocd.argoproj.io/tracking-id";

export function managedElsewhere(input: PlanInput, id: string, live: KubeObject): Stop | undefined {
  if (input.adopt) return undefined;
  if (input.target.ownership === "labels") return labelledForAnother(input, id, live);
  const entry = input.inventory?.entries.get(id);
  if (entry && isOurs(entry, live)) return undefined;
  const tool = managingTool(live);
  if (!tool) return undefined;
  return { action: "hold", id, reason: `${tool} manages it. Suspend it there, then run fleetwright with --adopt.` };
}

/** An object without our labels belongs to nobody, and is not held. */
function labelledForAnother({ fleet, target }: PlanInput, id: string, live: KubeObject): Stop | undefined {
  const owner = ownerIn(live, { fleet: fleet.name, target: target.name });
  if (isOwner(fleet, target, owner)) return undefined;
  const reason = `It belongs to fleet ${owner.fleet}, target ${owner.target}. If that is out of date, run once with --adopt.`;
  return { action: "hold", id, reason };
}

function managingTool(live: KubeObject): "Flux" | "Argo CD" | undefined {
  const { labels, annotations } = live.metadata;
  const managers = formerManagers(live);
  if (FLUX_LABELS.some((label) => labels?.[label]) || managers.some((name) => FLUX_MANAGER.test(name))) return "Flux";
  if (annotations?.[ARGO_ANNOTATION] || managers.some((name) => ARGO_MANAGER.test(name))) return "Argo CD";
  return undefined;
}

/** Whether the object is held for another owner, or is about to be taken from one. */
export function hasOtherOwner(input: PlanInput, id: string, live: KubeObject): boolean {
  return input.adopt ? formerManagers(live).length > 0 : managedElsewhere(input, id, live) !== undefined;
}

/** Adds to a hold what adopting the object would change. */
export function withAdoptionPreview(hold: Stop, adoption: Update | Stop): Stop {
  if (isStop(adoption)) return { ...hold, reason: `${hold.reason} ${adoption.reason}` };
  const { fields } = adoption;
  const changed = fields.length > 0 ? someOf(fields.map(({ path }) => path)) : "none of its fields";
  return { ...hold, reason: `${hold.reason} That would change ${changed}.` };
}
