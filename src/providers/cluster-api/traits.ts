// What the core must know about Cluster API's kinds: which hold machines, what those are built from, and what they use.

import { numberAt, stringAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import type { Identity } from "../../model/identity.ts";
import type { KindTraits } from "../../model/provider.ts";
import {
  ALL_KINDS,
  API_SERVER_PORT,
  CLUSTER,
  CLUSTER_CLASS,
  CONTROL_PLANE,
  KUBEADM_KINDS,
  MACHINE,
  MACHINE_DEPLOYMENT,
  MACHINE_POOL,
  MACHINE_SET,
  REPLICAS_MANAGED_BY,
  RESOURCE_SET,
} from "./kinds.ts";
import { groupsOfObject } from "./machines.ts";
import { needs } from "./references.ts";
import { normalize } from "./shape.ts";
import { isAutoscaled } from "./topology.ts";
import { withWebhookDefaults } from "./webhook-defaults.ts";
import { clusterFacts, imageFieldsBelow, kubeconfigSecretOf } from "./workload.ts";

// Cluster API's contract gives the kinds of all its providers names like these.
const ANY_CONTROL_PLANE = /ControlPlane\.controlplane\.cluster\.x-k8s\.io$/;
const ANY_TEMPLATE = /Template\.\w+\.cluster\.x-k8s\.io$/;
const ANY_MACHINE_TEMPLATE = /MachineTemplate\.(?:\w+\.)?infrastructure\.cluster\.x-k8s\.io$/;
const ANY_BOOTSTRAP_TEMPLATE = /Template\.bootstrap\.cluster\.x-k8s\.io$/;
const ANY_INFRASTRUCTURE_CLUSTER = /Cluster\.infrastructure\.cluster\.x-k8s\.io$/;
const ANY_INFRASTRUCTURE_POOL = /MachinePool\.infrastructure\.cluster\.x-k8s\.io$/;

const TEMPLATES = "*Template.*.cluster.x-k8s.io";

function autoscaledFields({ metadata }: KubeObject): string[] {
  const isManaged = isAutoscaled(metadata) || metadata.annotations?.[REPLICAS_MANAGED_BY];
  return isManaged ? ["/spec/replicas"] : [];
}

export function endpointIdentity(host: string, port = API_SERVER_PORT): Identity {
  return `endpoint ${host.toLowerCase()}:${port}`;
}

export function endpointOf(object: KubeObject): Identity[] {
  const host = stringAt(object, "spec", "controlPlaneEndpoint", "host");
  return host ? [endpointIdentity(host, numberAt(object, "spec", "controlPlaneEndpoint", "port") || undefined)] : [];
}

/** A cloud assigns the endpoint, so only its name tells that a cluster has been moved to another target. */
function identitiesOfCluster(cluster: KubeObject): Identity[] {
  const { namespace, name } = cluster.metadata;
  return [...endpointOf(cluster), `name ${namespace}/${name}`];
}

const WORKER: KindTraits = {
  holdsMachines: true,
  machineGroups: groupsOfObject,
  mayUse: [TEMPLATES],
  controlledFields: autoscaledFields,
  versionFields: ["/spec/template/spec/version"],
  replacingFields: ["version", "infrastructureRef", "bootstrap", "failureDomain"].map(
    (field) => `/spec/template/spec/${field}`,
  ),
};

const PARTICULAR: Readonly<Record<string, KindTraits>> = {
  [CLUSTER]: {
    isCluster: true,
    machineGroups: groupsOfObject,
    identities: identitiesOfCluster,
    clusterFacts,
    kubeconfigSecret: ({ metadata }) => kubeconfigSecretOf(metadata.name, metadata.namespace),
    versionFields: ["/spec/topology/version"],
    imageFields: (cluster) => imageFieldsBelow(cluster, ["spec", "topology"]),
    mayUse: [CLUSTER_CLASS, "*.infrastructure.cluster.x-k8s.io", "*.controlplane.cluster.x-k8s.io"],
    replacingFields: [
      "version",
      "class",
      "classRef",
      "variables",
      "workers/*/*/class",
      "workers/*/*/failureDomain",
    ].map((field) => `/spec/topology/${field}`),
  },
  [CLUSTER_CLASS]: { embedsSchemas: true, readBy: [CLUSTER], mayUse: [TEMPLATES] },
  [CONTROL_PLANE]: {
    mayUse: [TEMPLATES, "Secret"],
    replacingFields: [
      "version",
      "kubeadmConfigSpec",
      "machineTemplate/infrastructureRef",
      "machineTemplate/spec/infrastructureRef",
    ].map((field) => `/spec/${field}`),
  },
  [MACHINE_DEPLOYMENT]: WORKER,
  [MACHINE_POOL]: WORKER,
  [MACHINE_SET]: { holdsMachines: true, machineGroups: groupsOfObject, mayUse: [TEMPLATES] },
  [MACHINE]: { holdsMachines: true },
};

export const KINDS: Readonly<Record<string, KindTraits>> = Object.fromEntries(
  ALL_KINDS.map((kind) => {
    // Kubeadm's files and users may come from Secrets.
    const mayUse = KUBEADM_KINDS.includes(kind) ? ["Secret"] : [];
    return [kind, { needs, normalize, mayUse, ...PARTICULAR[kind] }];
  }),
);

/** An object that is read in an older API version carries a copy of itself in the newest one here. */
const CONVERSION_DATA = "/metadata/annotations/cluster.x-k8s.io~1conversion-data";

export function traitsByName(kind: string): KindTraits | undefined {
  if (!kind.endsWith(".cluster.x-k8s.io")) return undefined;
  const isOwn = ALL_KINDS.includes(kind) || kind === RESOURCE_SET;
  return { derivedFields: [CONVERSION_DATA], ...(isOwn && { withWebhookDefaults }), ...traitsByContract(kind) };
}

function traitsByContract(kind: string): KindTraits | undefined {
  if (ANY_CONTROL_PLANE.test(kind))
    return { holdsMachines: true, machineGroups: groupsOfObject, versionFields: ["/spec/version"] };
  const readBy = [CLUSTER, CLUSTER_CLASS];
  if (ANY_BOOTSTRAP_TEMPLATE.test(kind)) return { readBy, isImmutableTemplate: true };
  if (ANY_MACHINE_TEMPLATE.test(kind)) {
    return {
      readBy,
      isImmutableTemplate: true,
      imageFields: (template) => imageFieldsBelow(template, ["spec", "template", "spec"]),
    };
  }
  if (ANY_TEMPLATE.test(kind)) return { readBy };
  if (ANY_INFRASTRUCTURE_POOL.test(kind)) return { readBy: [MACHINE_POOL] };
  if (ANY_INFRASTRUCTURE_CLUSTER.test(kind)) return { identities: endpointOf };
  return undefined;
}
