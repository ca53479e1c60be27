// Reads the control plane and the worker pools from Cluster API's objects, with all that their machines are built from.

import { canonicalJson, type Json, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { withoutFields } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { kindOf } from "../../lib/kube/object.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import type { MachineGroup } from "../../model/machines.ts";
import { unknownSettings } from "../../model/machines.ts";
import type { FindObject } from "../../model/provider.ts";
import { withDefaults } from "../../validate/defaults.ts";
import { asManifest, asManifests } from "../shared/as-manifests.ts";
import { ALL_KINDS, CLUSTER, CONTROL_PLANE, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET } from "./kinds.ts";
import { idOfRef } from "./references.ts";
import { convert, findShaped, plain, type Shaped, shaped } from "./shape.ts";
import {
  autoscalerBounds,
  definitionsOf,
  type Part,
  partsOf,
  patchSelects,
  type TopologyCluster,
  templatesFor,
  topologyOf,
  variableValue,
} from "./topology.ts";
import type { ClassSpec, ClusterSpec, ControlPlaneSpec, Meta, WorkerSpec } from "./types.ts";

/** Changed in place, without a rollout. */
const KUBEADM_IN_PLACE = ["/clusterConfiguration/dns", "/joinConfiguration/discovery"];

/** The control plane and worker pools of a cluster. `members` are those of its unit. */
export function machinesOf(root: Manifest, members: readonly Manifest[], manifests: Manifests): MachineGroup[] {
  const cluster = shaped<ClusterSpec>(root);
  const topology = topologyOf(cluster, manifests);
  const controlPlane =
    !topology && findShaped<ControlPlaneSpec>(manifests, idOfRef(cluster.spec.controlPlaneRef, cluster.namespace));
  const workers = members.filter(
    ({ kind, wellTyped }) => wellTyped && (kind === MACHINE_DEPLOYMENT || kind === MACHINE_POOL),
  );
  return [
    ...(topology ? partsOf(topology).map((part) => topologyGroup(topology, part, manifests)) : []),
    ...(controlPlane ? [controlPlaneGroup(controlPlane)] : []),
    ...workers.map((worker) => workerGroup(shaped<WorkerSpec>(worker), manifests)),
  ];
}

const KNOWN_VERSION = /\/v1beta[12]$/;

/** The machines that one object stands for. A Cluster without a topology has none: its parts have them. */
export function groupsOfObject(object: KubeObject, find: FindObject): MachineGroup[] {
  const groups = readGroups(asManifest(object), asManifests(find));
  const isUnknown = ALL_KINDS.includes(kindOf(object)) && !KNOWN_VERSION.test(object.apiVersion);
  if (!isUnknown) return groups;
  return groups.map((group) => ({ ...group, builtFrom: { ...group.builtFrom, ...unknownSettings(object) } }));
}

function readGroups(manifest: Manifest, manifests: Manifests): MachineGroup[] {
  switch (manifest.kind) {
    case CLUSTER: {
      const topology = topologyOf(shaped<ClusterSpec>(manifest), manifests);
      return topology ? partsOf(topology).map((part) => topologyGroup(topology, part, manifests)) : [];
    }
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

function kubeadmConfig(spec: Json | undefined): Json {
  return plain(withoutFields(objectAt(spec, "kubeadmConfigSpec"), KUBEADM_IN_PLACE));
}

function controlPlaneGroup({ id, spec, json, manifest }: Shaped<ControlPlaneSpec>): MachineGroup {
  const own =
    manifest.kind === CONTROL_PLANE
      ? {
          "machine template": stringAt(json, "machineTemplate", "spec", "infrastructureRef", "name"),
          kubeadmConfigSpec: kubeadmConfig(json),
        }
      : { "control plane spec": withoutFields(json, ["/replicas", "/version"]) };
  const count = typeof spec.replicas === "number" ? spec.replicas : 1;
  return {
    name: "control plane",
    id,
    count,
    builtFrom: { version: plain(spec.version ?? null, "version"), ...own },
    rolloutAfter: spec.rollout?.after,
  };
}

function workerGroup(
  { id, name, namespace, spec, json, manifest }: Shaped<WorkerSpec>,
  manifests: Manifests,
): MachineGroup {
  const machine = spec.template.spec;
  const builtFrom = {
    version: machine?.version && plain(machine.version, "version"),
    "machine template": machine?.infrastructureRef.name,
    "bootstrap template": machine?.bootstrap.configRef?.name ?? machine?.bootstrap.dataSecretName,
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

function topologyGroup(cluster: TopologyCluster, part: Part, manifests: Manifests): MachineGroup {
  const { topology, clusterClass, classId } = cluster;
  const { name, entry, inClass } = part;
  const variables = [...(topology.variables ?? []), ...(entry.variables?.overrides ?? [])];
  const unseenClass = {
    class: classId,
    ...Object.fromEntries(variables.map((each) => [`variable ${each.name} (may replace)`, each.value])),
  };
  return {
    name,
    count: sizeOf(entry.replicas, inClass?.metadata, entry.metadata),
    rolloutAfter: entry.rollout?.after,
    builtFrom: {
      version: plain(topology.version, "version"),
      "worker class": entry.class,
      failureDomain: entry.failureDomain ?? entry.failureDomains ?? inClass?.failureDomain,
      ...(clusterClass ? fromClass(cluster, clusterClass, part, manifests) : unseenClass),
    },
  };
}

/** The templates that a part is built from, the patches that select them, and the variables that those read. */
function fromClass(
  { topology }: TopologyCluster,
  clusterClass: Shaped<ClassSpec>,
  part: Part,
  manifests: Manifests,
): MachineGroup["builtFrom"] {
  const templates = templatesFor(clusterClass.spec, part);
  const contents = templates.map(({ purpose, ref }) => {
    const object = manifests.get(idOfRef(ref, clusterClass.namespace) ?? "")?.object;
    const spec = object && valueAt(convert(object).spec, "template", "spec");
    const content = ref.kind === "KubeadmControlPlaneTemplate" ? kubeadmConfig(spec) : plain(spec ?? null);
    return [`the class's ${purpose} template`, object ? content : ref.name];
  });
  const patches = (clusterClass.spec.patches ?? []).flatMap(({ name, enabledIf, external, definitions = [] }) => {
    const operations = definitions
      .filter((each) => templates.some((template) => patchSelects(each, template)))
      .flatMap((each) => each.jsonPatches);
    const isExternal = external?.generatePatchesExtension !== undefined;
    return isExternal || operations.length > 0
      ? { name, isExternal, content: { enabledIf, external, operations } as Json }
      : [];
  });
  const text = canonicalJson(patches.map(({ content }) => content));
  const isRead = (name: string) =>
    patches.some(({ isExternal }) => isExternal) || text.includes(`.${name}`) || text.includes(`"${name}`);
  const given = [...(topology.variables ?? []), ...(part.entry.variables?.overrides ?? [])].map(({ name }) => ({
    name,
    schema: undefined,
  }));
  const variables = [...given, ...definitionsOf(clusterClass).definitions]
    .filter(({ name }) => isRead(name))
    .map(({ name, schema }) => {
      const value = variableValue(topology, part.entry, { name, ...(schema && { schema }) });
      return [
        `variable ${name} (may replace)`,
        value === undefined ? undefined : withDefaults(schema?.openAPIV3Schema, value),
      ];
    });
  return Object.fromEntries([
    ...contents,
    ...patches.map(({ name, content }) => [`the class's patch ${name}`, content]),
    ...variables,
  ]);
}
