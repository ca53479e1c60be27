import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import type { KindTraits, Provider } from "../../model/provider.ts";
import { health } from "./health.ts";
import {
  ALL_KINDS,
  CLUSTER,
  CLUSTER_CLASS,
  CONTROL_PLANE,
  MACHINE,
  MACHINE_DEPLOYMENT,
  MACHINE_POOL,
  MACHINE_SET,
} from "./kinds.ts";
import { needs } from "./references.ts";
import { changeRules } from "./rules/changes.ts";
import { classRules } from "./rules/classes.ts";
import { editRules } from "./rules/edits.ts";
import { linkRules } from "./rules/links.ts";
import { objectRules } from "./rules/objects.ts";
import { topologyRules } from "./rules/topology.ts";
import { workerRules } from "./rules/workers.ts";
import { normalize } from "./shape.ts";
import { steps } from "./steps.ts";
import { isAutoscaled } from "./topology.ts";
import { units } from "./units.ts";

/** By Cluster API's contract, whichever provider defines them. */
const NAMESPACED = /(?:Template|Cluster|Machine|MachinePool|ControlPlane|Config)\.\w+\.cluster\.x-k8s\.io$/;

function autoscaledFields({ metadata }: KubeObject): string[] {
  return isAutoscaled(metadata) || metadata.annotations?.["cluster.x-k8s.io/replicas-managed-by"]
    ? ["/spec/replicas"]
    : [];
}

const WORKER: KindTraits = {
  holdsMachines: true,
  controlledFields: autoscaledFields,
  replacingFields: ["version", "infrastructureRef", "bootstrap", "failureDomain"].map(
    (field) => `/spec/template/spec/${field}`,
  ),
};

const PARTICULAR: Readonly<Record<string, KindTraits>> = {
  [CLUSTER]: {
    isCluster: true,
    replacingFields: [
      "version",
      "class",
      "classRef",
      "variables",
      "workers/*/*/class",
      "workers/*/*/failureDomain",
    ].map((field) => `/spec/topology/${field}`),
  },
  [CLUSTER_CLASS]: { embedsSchemas: true },
  [CONTROL_PLANE]: {
    holdsMachines: true,
    replacingFields: [
      "version",
      "kubeadmConfigSpec",
      "machineTemplate/infrastructureRef",
      "machineTemplate/spec/infrastructureRef",
    ].map((field) => `/spec/${field}`),
  },
  [MACHINE_DEPLOYMENT]: WORKER,
  [MACHINE_POOL]: WORKER,
};

/** Any cluster that ends in a `cluster.x-k8s.io` Cluster, whatever its infrastructure. */
export const clusterApi: Provider = {
  name: "cluster-api",
  schemas: "cluster-api.json",
  rules: [...objectRules, ...workerRules, ...classRules, ...linkRules, ...topologyRules, ...editRules, ...changeRules],
  kinds: Object.fromEntries(ALL_KINDS.map((kind) => [kind, { needs, normalize, ...PARTICULAR[kind] }])),
  protects: [
    ...[MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET, MACHINE].map((kind) => `${kind}/*`),
    "*ControlPlane.controlplane.cluster.x-k8s.io/*",
    ...["Cluster", "Machine", "MachinePool"].map((suffix) => `*${suffix}.infrastructure.cluster.x-k8s.io/*`),
  ],
  carriesMachines: [`${CLUSTER}/*`],
  namespaceOf: ({ value }, fallback) => (NAMESPACED.test(kindOf(value)) ? fallback : undefined),
  // Until a rollout is over, the old MachineSet still needs the old template.
  observes: [{ kind: MACHINE_SET }],
  units,
  steps,
  health,
};
