// Says how v1beta1 becomes v1beta2, as a list of fields that move.

import type { Json } from "../../lib/json.ts";
import { parseDuration } from "../../lib/time.ts";

export interface Move {
  /** A pointer to the fields that move. */
  pointer: string;
  /** Its last steps, and what they become; undefined if v1beta2 has dropped the field. */
  from: readonly string[];
  to: readonly string[] | undefined;
  as: "seconds" | "arguments" | "reference" | "templateReference" | undefined;
}

function move(from: string, to: string | undefined, as?: Move["as"]): Move {
  return { pointer: `/${from}`, from: from.split("/"), to: to?.split("/"), as };
}

const stay = (field: string, as: Move["as"]) => move(field, field, as);
const drop = (...fields: string[]) => fields.map((from) => move(from, undefined));
const under = (pointer: string, moves: readonly Move[]) =>
  moves.map((each) => ({ ...each, pointer: pointer + each.pointer }));

const TIMEOUTS = ["nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout"].map((field) =>
  move(field, `deletion/${field}Seconds`, "seconds"),
);

const CHECKS = [
  move("nodeStartupTimeout", "checks/nodeStartupTimeoutSeconds", "seconds"),
  ...["/unhealthyConditions/*", "/unhealthyMachineConditions/*"].flatMap((list) =>
    under(list, [move("timeout", "timeoutSeconds", "seconds")]),
  ),
  move("unhealthyConditions", "checks/unhealthyNodeConditions"),
  move("unhealthyMachineConditions", "checks/unhealthyMachineConditions"),
  move("maxUnhealthy", "remediation/triggerIf/unhealthyLessThanOrEqualTo"),
  move("unhealthyRange", "remediation/triggerIf/unhealthyInRange"),
  move("remediationTemplate", "remediation/templateRef", "templateReference"),
];

const HEALTH_CHECK = [
  move("machineHealthCheck", "healthCheck"),
  ...under("/healthCheck", [move("enable", "enabled"), ...CHECKS]),
];

function strategy(remediation: string): Move[] {
  return [
    move("strategy/rollingUpdate/deletePolicy", "deletion/order"),
    move("strategy/remediation/maxInFlight", `${remediation}/maxInFlight`),
    move("strategy", "rollout/strategy"),
  ];
}

const MACHINE = [stay("infrastructureRef", "reference"), stay("bootstrap/configRef", "reference"), ...TIMEOUTS];
const MACHINE_TEMPLATE = [
  ...under("/template/spec", MACHINE),
  move("minReadySeconds", "template/spec/minReadySeconds"),
  move("machineNamingStrategy", "machineNaming"),
];

const KUBEADM = [
  ...under("/clusterConfiguration", [
    ...["apiServer", "controllerManager", "scheduler", "etcd/local"].map((part) =>
      stay(`${part}/extraArgs`, "arguments"),
    ),
    ...drop("apiVersion", "kind", "networking", "clusterName", "kubernetesVersion"),
  ]),
  ...["/initConfiguration", "/joinConfiguration"].flatMap((part) =>
    under(part, [stay("nodeRegistration/kubeletExtraArgs", "arguments"), ...drop("apiVersion", "kind")]),
  ),
  ...under("/initConfiguration/bootstrapTokens/*", [move("ttl", "ttlSeconds", "seconds")]),
  move(
    "clusterConfiguration/apiServer/timeoutForControlPlane",
    "initConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
    "seconds",
  ),
  move("joinConfiguration/discovery/timeout", "joinConfiguration/timeouts/tlsBootstrapSeconds", "seconds"),
  ...drop("useExperimentalRetryJoin"),
];

const CONTROL_PLANE = [
  ...under("/kubeadmConfigSpec", KUBEADM),
  ...under("/machineTemplate", [
    move("infrastructureRef", "spec/infrastructureRef", "reference"),
    ...TIMEOUTS,
    ...["deletion", "readinessGates", "taints"].map((field) => move(field, `spec/${field}`)),
  ]),
  move("machineNamingStrategy", "machineNaming"),
  move("remediationStrategy", "remediation"),
  ...["minHealthyPeriod", "retryPeriod"].map((field) =>
    move(`remediation/${field}`, `remediation/${field}Seconds`, "seconds"),
  ),
  ...["After", "Before", "Strategy"].map((field) => move(`rollout${field}`, `rollout/${field.toLowerCase()}`)),
];

const TOPOLOGY_ENTRY = [
  ...TIMEOUTS,
  ...HEALTH_CHECK,
  ...strategy("healthCheck/remediation"),
  ...under("/variables/overrides/*", drop("definitionFrom")),
];
const templateOf = (holder: string) => move(`${holder}ref`, `${holder}templateRef`, "templateReference");
const WORKER_CLASS = [
  ...["metadata", "bootstrap", "infrastructure"].map((field) => move(`template/${field}`, field)),
  ...["bootstrap/", "infrastructure/"].map(templateOf),
  move("namingStrategy", "naming"),
  ...TOPOLOGY_ENTRY,
];

/** By kind, in the order in which they apply, within `spec`. */
export const MOVES: Readonly<Record<string, readonly Move[]>> = {
  Cluster: [
    ...["controlPlaneRef", "infrastructureRef"].map((field) => stay(field, "reference")),
    ...under("/topology", [
      move("class", "classRef/name"),
      move("classNamespace", "classRef/namespace"),
      ...drop("rolloutAfter"),
      ...under("/variables/*", drop("definitionFrom")),
      ...["/controlPlane", "/workers/*/*"].flatMap((entry) => under(entry, TOPOLOGY_ENTRY)),
    ]),
  ],
  ClusterClass: [
    ...["infrastructure/", "controlPlane/", "controlPlane/machineInfrastructure/"].map(templateOf),
    move("infrastructureNamingStrategy", "infrastructure/naming"),
    ...under("/controlPlane", [move("namingStrategy", "naming"), ...TIMEOUTS, ...HEALTH_CHECK]),
    ...under("/workers/*/*", WORKER_CLASS),
    ...under("/variables/*", [move("metadata", "deprecatedV1Beta1Metadata")]),
    ...under("/patches/*/external", [
      move("generateExtension", "generatePatchesExtension"),
      move("validateExtension", "validateTopologyExtension"),
    ]),
  ],
  MachineDeployment: [
    ...MACHINE_TEMPLATE,
    ...strategy("remediation"),
    move("rolloutAfter", "rollout/after"),
    ...drop("progressDeadlineSeconds", "revisionHistoryLimit"),
  ],
  MachinePool: MACHINE_TEMPLATE,
  MachineSet: [...MACHINE_TEMPLATE, move("deletePolicy", "deletion/order")],
  Machine: MACHINE,
  MachineHealthCheck: CHECKS,
  KubeadmConfig: KUBEADM,
  KubeadmConfigTemplate: under("/template/spec", KUBEADM),
  KubeadmControlPlane: CONTROL_PLANE,
  KubeadmControlPlaneTemplate: under("/template/spec", CONTROL_PLANE),
};

/** A duration in whole seconds; undefined if it is none. */
export function toSeconds(text: Json): number | undefined {
  const milliseconds = typeof text === "string" ? parseDuration(text) : Number.NaN;
  return Number.isNaN(milliseconds) ? undefined : Math.trunc(milliseconds / 1000);
}
