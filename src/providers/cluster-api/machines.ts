// Reads the control plane and the worker pools from Cluster API's objects, with all that their machines are built from.

import { type Json, objectAt, stringAt } from "../../lib/json.ts";
import { withoutFields } from "../../lib/json-pointer.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import type { Manifest, ManifestsById } from "../../model/document.ts";
import { type MachineGroup, unknownSettings } from "../../model/machines.ts";
import type { FindObject } from "../../model/provider.ts";
import { CONTROL_PLANE_GROUP } from "../../model/running.ts";
import { asManifest, asManifests } from "../shared/as-manifests.ts";
import { classSettings } from "./class-settings.ts";
import { ALL_KINDS, CLUSTER, CONTROL_PLANE, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET, WORKERS } from "./kinds.ts";
import { controlPlaneSettings } from "./kubeadm.ts";
import { isPaused } from "./pause.ts";
import { idOfRef } from "./references.ts";
import { findShaped, plain, type Shaped, shaped } from "./shape.ts";
import { autoscalerBounds, type Part, partsOf, type TopologyCluster, topologyOf } from "./topology.ts";
import type { ClusterSpec, ControlPlaneSpec, Meta, Rollout, WorkerSpec } from "./types.ts";

const DEFER_UPGRADE = "topology.cluster.x-k8s.io/defer-upgrade";
const HOLD_SEQUENCE = "topology.cluster.x-k8s.io/hold-upgrade-sequence";

/** The control plane and worker pools of a cluster. `members` are those of its unit. */
export function machinesOf(root: Manifest, members: readonly Manifest[], manifests: ManifestsById): MachineGroup[] {
  const cluster = shaped<ClusterSpec>(root);
  const topology = topologyOf(cluster, manifests);
  const controlPlane =
    !topology && findShaped<ControlPlaneSpec>(manifests, idOfRef(cluster.spec.controlPlaneRef, cluster.namespace));
  const workers = members.filter(({ kind, wellTyped }) => wellTyped && WORKERS.includes(kind));
  const groups = [
    ...topologyGroups(topology, manifests),
    ...(controlPlane ? [controlPlaneGroup(controlPlane)] : []),
    ...workers.map((worker) => workerGroup(shaped<WorkerSpec>(worker), manifests)),
  ];
  const pause = pauseIn(root.object);
  return groups.map((group) => ({ ...group, heldBackBy: [...(group.heldBackBy ?? []), ...pause] }));
}

function pauseIn(object: KubeObject): string[] {
  return isPaused(object) ? [`the pause of ${object.kind} ${object.metadata.name}`] : [];
}

const KNOWN_VERSION = /\/v1beta[12]$/;

/** The machines that one object stands for. A Cluster without a topology has none: its parts have them. */
export function groupsOfObject(object: KubeObject, find: FindObject): MachineGroup[] {
  const groups = readGroups(asManifest(object), asManifests(find));
  const isUnknown = ALL_KINDS.includes(kindOf(object)) && !KNOWN_VERSION.test(object.apiVersion);
  if (!isUnknown) return groups;
  return groups.map((group) => ({ ...group, builtFrom: { ...group.builtFrom, ...unknownSettings(object) } }));
}

function readGroups(manifest: Manifest, manifests: ManifestsById): MachineGroup[] {
  switch (manifest.kind) {
    case CLUSTER:
      return topologyGroups(topologyOf(shaped<ClusterSpec>(manifest), manifests), manifests);
    case MACHINE_DEPLOYMENT:
    case MACHINE_POOL:
      return [workerGroup(shaped<WorkerSpec>(manifest), manifests)];
    case MACHINE_SET:
      // An edit to its template reaches only later machines.
      return [{ ...workerGroup(shaped<WorkerSpec>(manifest), manifests), builtFrom: {} }];
    default:
      return [controlPlaneGroup(shaped<ControlPlaneSpec>(manifest))];
  }
}

/** An autoscaled pool counts as its least size: files cannot tell more. */
function sizeOf(replicas: number | undefined, ...metas: readonly (Meta | undefined)[]): number {
  return replicas ?? (Number(autoscalerBounds(...metas).min ?? 1) || 0);
}

/** With the strategy OnDelete, an outdated machine stays until someone deletes it. */
function waitsForDeletion(rollout: Rollout | undefined): string[] {
  return rollout?.strategy?.type === "OnDelete" ? ["the strategy OnDelete"] : [];
}

function controlPlaneGroup({ id, spec, json, manifest }: Shaped<ControlPlaneSpec>): MachineGroup {
  const own =
    manifest.kind === CONTROL_PLANE
      ? {
          "machine template": stringAt(json, "machineTemplate", "spec", "infrastructureRef", "name"),
          "kind of machine template": stringAt(json, "machineTemplate", "spec", "infrastructureRef", "kind"),
          ...controlPlaneSettings(json, "kubeadmConfigSpec"),
        }
      : { "control plane spec (may replace)": withoutFields(json, ["/replicas", "/version"]) };
  const count = typeof spec.replicas === "number" ? spec.replicas : 1;
  return {
    name: CONTROL_PLANE_GROUP,
    id,
    count,
    builtFrom: { version: plain(spec.version ?? null, "version"), ...own },
    heldBackBy: pauseIn(manifest.object),
    rolloutAfter: spec.rollout?.after,
  };
}

function workerGroup(
  { id, name, namespace, spec, json, manifest }: Shaped<WorkerSpec>,
  manifests: ManifestsById,
): MachineGroup {
  const machine = spec.template.spec;
  const builtFrom = {
    version: machine?.version && plain(machine.version, "version"),
    "machine template": machine?.infrastructureRef.name,
    "bootstrap template": machine?.bootstrap.configRef?.name ?? machine?.bootstrap.dataSecretName,
    "kind of machine template": machine?.infrastructureRef.kind,
    "kind of bootstrap template": machine?.bootstrap.configRef?.kind,
    failureDomain: machine?.failureDomain,
    // What a MachinePool does on a change is up to its provider.
    ...(manifest.kind === MACHINE_POOL && {
      template: plain(withoutFields(objectAt(json, "template"), ["/spec/version"])),
      "the infrastructure pool (may replace)": poolSpec(
        manifests.get(idOfRef(machine?.infrastructureRef, namespace) ?? ""),
      ),
    }),
  };
  return {
    name,
    id,
    count: sizeOf(spec.replicas, manifest.object.metadata),
    builtFrom,
    heldBackBy: [...waitsForDeletion(spec.rollout), ...pauseIn(manifest.object)],
    rolloutAfter: spec.rollout?.after,
  };
}

/** Without what its controller writes, and without the bounds of its size. */
function poolSpec(pool: Manifest | undefined): Json | undefined {
  return (
    pool &&
    withoutFields(objectAt(pool.object, "spec"), ["/providerID", "/providerIDList", "/minSize", "/maxSize", "/scaling"])
  );
}

function topologyGroups(cluster: TopologyCluster | undefined, manifests: ManifestsById): MachineGroup[] {
  return cluster ? partsOf(cluster).map((part) => topologyGroup(cluster, part, manifests)) : [];
}

function topologyGroup(cluster: TopologyCluster, part: Part, manifests: ManifestsById): MachineGroup {
  const { topology, clusterClass, classId } = cluster;
  const { name, entry, inClass } = part;
  const variables = [...(topology.variables ?? []), ...(entry.variables?.overrides ?? [])];
  const unseenClass = {
    class: classId,
    ...Object.fromEntries(variables.map((each) => [`variable ${each.name} (may replace)`, each.value])),
  };
  const fromClass = clusterClass && classSettings(cluster, clusterClass, part, manifests);
  return {
    name,
    count: sizeOf(entry.replicas, inClass?.metadata, entry.metadata),
    rolloutAfter: entry.rollout?.after,
    builtFrom: {
      version: plain(topology.version, "version"),
      "worker class": entry.class,
      failureDomain: entry.failureDomain ?? entry.failureDomains ?? inClass?.failureDomain,
      ...(fromClass?.builtFrom ?? unseenClass),
    },
    // Two classes may build the same machines.
    uncertain: ["class", "worker class", ...(fromClass?.uncertain ?? [])],
    heldBackBy: [
      ...waitsForDeletion(entry.rollout?.strategy ? entry.rollout : inClass?.rollout),
      ...deferrals(cluster, part),
    ],
  };
}

/** One annotation keeps a pool at its version. The other does that for the pool, and for all that are listed after it. */
function deferrals(cluster: TopologyCluster, part: Part): string[] {
  const has = ({ entry }: Part, annotation: string) => entry.metadata?.annotations?.[annotation] !== undefined;
  const siblings = partsOf(cluster).filter(({ role }) => role === part.role);
  const upToThis = siblings.slice(0, siblings.findIndex(({ name }) => name === part.name) + 1);
  const isDeferred = has(part, DEFER_UPGRADE) || upToThis.some((each) => has(each, HOLD_SEQUENCE));
  return isDeferred ? ["the deferral of its upgrade"] : [];
}
