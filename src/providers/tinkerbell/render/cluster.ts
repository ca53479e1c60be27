// Renders an EKS Anywhere cluster as Cluster API objects, in v1beta2.

import { type JsonObject, valueAt } from "../../../lib/json.ts";
import type { KubeObject, ObjectMeta } from "../../../lib/kube/object.ts";
import { API_SERVER_PORT, CLUSTER_LABEL, MAX_SIZE, MIN_SIZE } from "../../cluster-api/kinds.ts";
import { type Cluster, endpointOf, type Group } from "../clusters.ts";
import { EKSA_NAMESPACE } from "../kinds.ts";
import type { Release, Settings } from "../types.ts";
import { controlPlaneConfig, workerConfig } from "./kubeadm.ts";
import { withMirroredImages } from "./mirror.ts";
import { yamlText } from "./node-parts.ts";
import { firstTinkerbell, workflowOf } from "./workflow.ts";

const CORE = "cluster.x-k8s.io";
const [CONTROL_PLANE, BOOTSTRAP, INFRASTRUCTURE] = [
  `controlplane.${CORE}`,
  `bootstrap.${CORE}`,
  `infrastructure.${CORE}`,
];
const DELETION = { nodeDeletionTimeoutSeconds: 30 };

export interface Rendering {
  cluster: Cluster;
  settings: Settings;
  /** Gives a template, whose name so far lacks its number, its final form. `user` is the name of what refers to it. */
  place(template: KubeObject, user: { kind: string; name: string }): KubeObject;
}

export function releaseFor({ releases = [] }: Settings, version: string): Release | undefined {
  return releases.find((release) => release.version.startsWith(`v${version}.`));
}

function object(type: readonly [group: string, kind: string], metadata: ObjectMeta, spec: JsonObject): KubeObject {
  const [group, kind] = type;
  return {
    apiVersion: `${group}/${group === INFRASTRUCTURE ? "v1beta1" : "v1beta2"}`,
    kind,
    metadata: { ...metadata, namespace: EKSA_NAMESPACE },
    spec,
  };
}

function referenceTo({ apiVersion, kind, metadata }: KubeObject): JsonObject {
  return { apiGroup: apiVersion.split("/")[0] ?? "", kind, name: metadata.name };
}

function releaseOf({ settings }: Rendering, { version }: Group): Release {
  return (
    releaseFor(settings, version) ?? {
      version: `v${version}.0`,
      imageRepository: "",
      etcdImage: "",
      corednsImage: "",
      kubeVipImage: "",
    }
  );
}

/** The Cluster first. */
export function renderCluster(rendering: Rendering): [KubeObject, ...KubeObject[]] {
  const {
    name,
    spec,
    groups: [group, ...workers],
  } = rendering.cluster;
  const [controlPlane, template] = renderControlPlane(rendering, group);
  // Fillers that the provider insists on. The workflow names the image.
  const lookup = {
    imageLookupFormat: `--kube-${releaseOf(rendering, group).version}.raw.gz`,
    imageLookupBaseRegistry: "/",
  };
  const infrastructure = object([INFRASTRUCTURE, "TinkerbellCluster"], { name }, lookup);
  const { pods, services } = spec.clusterNetwork ?? {};
  const cluster = object(
    [CORE, "Cluster"],
    { name, labels: { [CLUSTER_LABEL]: name } },
    {
      clusterNetwork: {
        pods: { cidrBlocks: pods?.cidrBlocks ?? [] },
        services: { cidrBlocks: services?.cidrBlocks ?? [] },
      },
      controlPlaneEndpoint: { host: endpointOf(rendering.cluster), port: API_SERVER_PORT },
      controlPlaneRef: referenceTo(controlPlane),
      infrastructureRef: referenceTo(infrastructure),
    },
  );
  return [
    cluster,
    infrastructure,
    controlPlane,
    template,
    ...workers.flatMap((each) => renderWorkers(rendering, each)),
  ];
}

function machineTemplate({ cluster, settings }: Rendering, group: Group, name: string): KubeObject {
  const [hardwareSelector = {}, hardwareAffinity] = ["hardwareSelector", "hardwareAffinity"].map((field) =>
    valueAt(group.machine?.manifest.object, "spec", field),
  );
  const spec = {
    hardwareAffinity: hardwareAffinity ?? { required: [{ labelSelector: { matchLabels: hardwareSelector } }] },
    bootOptions: cluster.datacenter?.spec.isoBoot
      ? { bootMode: "iso", isoURL: `http://${firstTinkerbell(cluster, settings)}:7171/iso/hook.iso` }
      : { bootMode: "netboot" },
    templateOverride: withMirroredImages(yamlText(workflowOf(cluster, group, settings)), cluster),
  };
  return object([INFRASTRUCTURE, "TinkerbellMachineTemplate"], { name }, { template: { spec } });
}

function rolloutOf({ rollout }: Group, rollingUpdate: JsonObject = {}): JsonObject {
  return { strategy: rollout === "InPlace" ? { type: rollout } : { type: "RollingUpdate", rollingUpdate } };
}

function renderControlPlane(rendering: Rendering, group: Group): [KubeObject, KubeObject] {
  const { cluster, place } = rendering;
  const user = { kind: `KubeadmControlPlane.${CONTROL_PLANE}`, name: cluster.name };
  const template = place(machineTemplate(rendering, group, `${cluster.name}-control-plane`), user);
  const release = releaseOf(rendering, group);
  const controlPlane = object(
    [CONTROL_PLANE, "KubeadmControlPlane"],
    { name: cluster.name },
    {
      replicas: group.count,
      version: release.version,
      machineTemplate: {
        metadata: { labels: { "node-role.kubernetes.io/control-plane": "" } },
        spec: { infrastructureRef: referenceTo(template), deletion: DELETION },
      },
      rollout: rolloutOf(group, { maxSurge: group.maxSurge }),
      kubeadmConfigSpec: controlPlaneConfig(cluster, release),
    },
  );
  return [controlPlane, template];
}

function renderWorkers(rendering: Rendering, group: Group): KubeObject[] {
  const { cluster, place } = rendering;
  const { autoscalingConfiguration: autoscaling, upgradeRolloutStrategy: strategy } = group.spec;
  const name = `${cluster.name}-${group.name}`;
  const user = { kind: `MachineDeployment.${CORE}`, name };
  const machines = place(machineTemplate(rendering, group, name), user);
  const release = releaseOf(rendering, group);
  const bootstrap = place(
    object(
      [BOOTSTRAP, "KubeadmConfigTemplate"],
      { name },
      { template: { spec: workerConfig(cluster, group, release) } },
    ),
    user,
  );
  const labels = { [CLUSTER_LABEL]: cluster.name, pool: group.name };
  const annotations = autoscaling && {
    [MIN_SIZE]: String(autoscaling.minCount ?? 0),
    [MAX_SIZE]: String(autoscaling.maxCount ?? 0),
  };
  const machine = {
    clusterName: cluster.name,
    version: release.version,
    bootstrap: { configRef: referenceTo(bootstrap) },
    infrastructureRef: referenceTo(machines),
    deletion: DELETION,
  };
  const hasStrategy = group.rollout === "InPlace" || strategy?.rollingUpdate !== undefined;
  const deployment = object(
    [CORE, "MachineDeployment"],
    { name, labels, ...(annotations && { annotations }) },
    {
      clusterName: cluster.name,
      ...(autoscaling ? {} : { replicas: group.count }),
      selector: { matchLabels: {} },
      template: { metadata: { labels }, spec: machine },
      ...(hasStrategy && { rollout: rolloutOf(group, strategy?.rollingUpdate) }),
    },
  );
  return [deployment, machines, bootstrap];
}
