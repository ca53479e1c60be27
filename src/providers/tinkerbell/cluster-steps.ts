// Amends the steps of an EKS Anywhere cluster, in native and in rendered mode.

import { listAt, stringAt } from "../../lib/json.ts";
import { formatId, type KubeObject, parseId } from "../../lib/kube/object.ts";
import { presentObject } from "../../model/backend.ts";
import type { StepContext } from "../../model/provider.ts";
import { type Step, stopWrites } from "../../model/step.ts";
import { isSettled } from "../cluster-api/health.ts";
import { CLUSTER, CONTROL_PLANE, KUBEADM_CONFIG_TEMPLATE, MACHINE_DEPLOYMENT } from "../cluster-api/kinds.ts";
import { steps as clusterApiSteps } from "../cluster-api/steps.ts";
import { EKSA_CLUSTER, MACHINE_TEMPLATE, EKSA_NAMESPACE as namespace } from "./kinds.ts";

const HANDS_OFF = ["paused", "managed-by-cli"].map((name) => `anywhere.eks.amazonaws.com/${name}`);

/** The annotations of a Cluster that tell EKS Anywhere's controller to leave it alone. */
export function handsOffMarks(cluster: KubeObject | undefined): string[] {
  return HANDS_OFF.filter((key) => cluster?.metadata.annotations?.[key] !== undefined);
}

/** The same cluster in the other mode. Deleting the old root would tear down the machines that the new one describes. */
function modeChange({ name, known }: StepContext, counterpart: (id: string) => boolean): string | undefined {
  const other = known().find((id) => counterpart(id) && parseId(id).name === parseId(name).name);
  const advice =
    'Set the mode back. To hand the cluster over by hand, annotate the old live Cluster with fleetwright.dev/prune: "false".';
  return other && `The target's mode has changed, and the cluster would exist twice: as ${other} too. ${advice}`;
}

export function nativeSteps(proposed: readonly Step[], context: StepContext): readonly Step[] {
  const changed = modeChange(context, (id) => id.startsWith(`${CLUSTER}/${namespace}/`));
  if (changed) return stopWrites(proposed, "hold", changed);
  const inGit = handsOffMarks(context.unit?.members[0].object);
  const mark = handsOffMarks(presentObject(context.live.get(context.name))).find((key) => !inGit.includes(key));
  return mark
    ? stopWrites(proposed, "block", `The Cluster is annotated ${mark}, so it is left alone until that is removed.`)
    : proposed;
}

export function renderedSteps(proposed: readonly Step[], context: StepContext): readonly Step[] {
  const { name, unit, live } = context;
  const owners = listAt(presentObject(live.get(name)), "metadata", "ownerReferences");
  const isControllers = owners.some((owner) =>
    stringAt(owner, "apiVersion")?.startsWith("anywhere.eks.amazonaws.com/"),
  );
  const changed =
    modeChange(context, (id) => id.startsWith(`${EKSA_CLUSTER}/`)) ??
    (isControllers && "EKS Anywhere's controller owns this cluster. Use native mode.");
  if (changed) return stopWrites(proposed, "hold", changed);

  const controlPlaneId = formatId({ kind: CONTROL_PLANE, namespace, name: parseId(name).name });
  const controlPlane = presentObject(live.get(controlPlaneId));
  const isReady = controlPlane && isSettled(controlPlane) && !proposed.some(({ id }) => id === controlPlaneId);
  return clusterApiSteps(proposed, context).map((step): Step => {
    const { kind } = parseId(step.id);
    if (step.action === "delete")
      return unit && [MACHINE_TEMPLATE, KUBEADM_CONFIG_TEMPLATE].includes(kind) ? { ...step, routine: true } : step;
    const buildsMachines =
      step.action === "create" ||
      (step.action === "update" && step.fields.some(({ path }) => path.startsWith("/spec/template/spec/")));
    const mustWait = kind === MACHINE_DEPLOYMENT && buildsMachines && !isReady;
    return mustWait
      ? { action: "wait", id: step.id, reason: "Workers are applied once the control plane is ready." }
      : step;
  });
}
