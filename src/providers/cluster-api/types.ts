// The fields that Cluster API's rules read, as v1beta2 has them.

import type { Json, JsonObject } from "../../lib/json.ts";
import type { LabelSelector, Labels } from "../../lib/kube/selector.ts";

export interface Ref {
  apiGroup?: string;
  apiVersion?: string;
  kind?: string;
  name?: string;
}

export interface Meta {
  labels?: Labels;
  annotations?: Labels;
}

export interface Rollout {
  after?: string;
  before?: { certificatesExpiryDays?: number };
  strategy?: { type?: string; rollingUpdate?: { maxSurge?: number | string; maxUnavailable?: number | string } };
}

export interface HealthCheck {
  enabled?: boolean;
  checks?: { nodeStartupTimeoutSeconds?: number };
  remediation?: {
    maxInFlight?: number | string;
    triggerIf?: { unhealthyLessThanOrEqualTo?: number | string };
    templateRef?: Ref;
  };
}

export interface Variable {
  name: string;
  value: Json;
}

/** The control plane or a worker entry of a topology. */
export interface TopologyEntry {
  name?: string;
  class?: string;
  replicas?: number;
  metadata?: Meta;
  failureDomain?: string;
  failureDomains?: string[];
  rollout?: Rollout;
  healthCheck?: HealthCheck;
  variables?: { overrides?: Variable[] };
}

export type WorkerLists<Entry> = { machineDeployments?: Entry[]; machinePools?: Entry[] };

export interface Topology {
  classRef: { name: string; namespace?: string };
  version: string;
  controlPlane?: TopologyEntry;
  workers?: WorkerLists<TopologyEntry>;
  variables?: Variable[];
}

export interface ClusterSpec {
  clusterNetwork?: { pods?: { cidrBlocks: string[] }; services?: { cidrBlocks: string[] } };
  controlPlaneEndpoint?: { host?: string; port?: number };
  controlPlaneRef?: Ref;
  infrastructureRef?: Ref;
  topology?: Topology;
}

interface KubeadmPhase {
  timeouts?: { controlPlaneComponentHealthCheckSeconds?: number };
  discovery?: { file?: { kubeConfig?: { user?: { authProvider?: JsonObject; exec?: JsonObject } } } };
}

export interface KubeadmSpec {
  clusterConfiguration?: {
    etcd?: { local?: { imageTag?: string }; external?: JsonObject };
    dns?: { imageTag?: string };
    certificateValidityPeriodDays?: number;
    caCertificateValidityPeriodDays?: number;
  };
  initConfiguration?: KubeadmPhase;
  joinConfiguration?: KubeadmPhase;
  format?: string;
  ignition?: { containerLinuxConfig?: JsonObject };
  diskSetup?: { partitions?: { tableType?: string; diskLayout?: { percentage: number }[] }[] };
  files?: { path: string; content?: string; contentFrom?: JsonObject; encoding?: string }[];
  users?: { passwd?: string; passwdFrom?: JsonObject }[];
}

export interface ControlPlaneSpec {
  replicas?: number;
  version: string;
  kubeadmConfigSpec?: KubeadmSpec;
  rollout?: Rollout;
}

/** Of a MachineDeployment or MachinePool. */
export interface WorkerSpec {
  clusterName: string;
  replicas?: number;
  selector?: LabelSelector;
  rollout?: Rollout;
  template: {
    metadata?: Meta;
    spec?: {
      clusterName: string;
      version?: string;
      failureDomain?: string;
      infrastructureRef: Ref;
      bootstrap: { configRef?: Ref; dataSecretName?: string };
    };
  };
}

export interface HealthCheckSpec extends HealthCheck {
  clusterName: string;
  selector: LabelSelector;
}

export interface ResourceSetSpec {
  clusterSelector: LabelSelector;
  resources?: { kind: string; name: string }[];
  strategy?: string;
}

export interface TemplateHolder {
  templateRef?: Ref;
}

/** The control plane or a worker class of a ClusterClass. */
export interface ClassEntry extends TemplateHolder {
  class?: string;
  metadata?: Meta;
  failureDomain?: string;
  rollout?: Rollout;
  healthCheck?: HealthCheck;
  machineInfrastructure?: TemplateHolder;
  bootstrap?: TemplateHolder;
  infrastructure?: TemplateHolder;
}

export interface VariableDefinition {
  name: string;
  required: boolean;
  schema: { openAPIV3Schema: JsonObject };
}

export type Operation = {
  op: string;
  path: string;
  value?: Json;
  valueFrom?: { template?: string; variable?: string };
};

export interface PatchDefinition {
  selector: {
    apiVersion: string;
    kind: string;
    matchResources: {
      controlPlane?: boolean;
      infrastructureCluster?: boolean;
      machineDeploymentClass?: { names?: string[] };
      machinePoolClass?: { names?: string[] };
    };
  };
  jsonPatches: Operation[];
}

export interface Patch {
  name: string;
  enabledIf?: string;
  definitions?: PatchDefinition[];
  external?: {
    discoverVariablesExtension?: string;
    generatePatchesExtension?: string;
    validateTopologyExtension?: string;
  };
}

export interface ClassSpec {
  infrastructure?: TemplateHolder;
  controlPlane?: ClassEntry;
  workers?: WorkerLists<ClassEntry>;
  variables?: VariableDefinition[];
  patches?: Patch[];
  kubernetesVersions?: string[];
  upgrade?: { external?: { generateUpgradePlanExtension?: string } };
}
