// Types for the fields of EKS Anywhere's kinds that rules and rendering read.

import type { JsonObject } from "../../lib/json.ts";
import type { LabelSelector, Labels } from "../../lib/kube/selector.ts";

export type Ref = { kind?: string; name?: string };
export type Taint = { key: string; effect: string; value?: string };

/** What the control plane and a worker group have in common, and what only one of them has. */
export interface GroupSpec {
  name?: string;
  count?: number;
  machineGroupRef?: Ref;
  labels?: Record<string, string>;
  taints?: Taint[];
  kubeletConfiguration?: JsonObject;
  upgradeRolloutStrategy?: { type?: string; rollingUpdate?: { maxSurge: number; maxUnavailable?: number } };
  kubernetesVersion?: string;
  autoscalingConfiguration?: { minCount?: number; maxCount?: number };
  endpoint?: { host: string };
  certSans?: string[];
  auditPolicyContent?: string;
  skipAdmissionForSystemResources?: boolean;
  apiServerExtraArgs?: Record<string, string>;
  skipLoadBalancerDeployment?: boolean;
}

export interface ClusterSpec {
  kubernetesVersion?: string;
  eksaVersion?: string;
  bundlesRef?: JsonObject;
  managementCluster?: { name?: string };
  datacenterRef?: Ref;
  gitOpsRef?: Ref;
  identityProviderRefs?: Ref[];
  clusterNetwork?: {
    cni?: string;
    cniConfig?: {
      cilium?: {
        policyEnforcementMode?: string;
        skipUpgrade?: boolean;
        routingMode?: string;
        ipv4NativeRoutingCIDR?: string;
      };
      kindnetd?: JsonObject;
    };
    pods?: { cidrBlocks?: string[] };
    services?: { cidrBlocks?: string[] };
    dns?: { resolvConf?: { path?: string } };
    nodes?: { cidrMaskSize?: number };
  };
  controlPlaneConfiguration?: GroupSpec;
  workerNodeGroupConfigurations?: GroupSpec[];
  externalEtcdConfiguration?: JsonObject;
  etcdEncryption?: JsonObject[];
  packages?: { controller?: JsonObject; cronjob?: JsonObject };
  podIamConfig?: { serviceAccountIssuer: string };
  proxyConfiguration?: { httpProxy?: string; httpsProxy?: string; noProxy?: string[] };
  registryMirrorConfiguration?: MirrorSpec;
}

export interface MirrorSpec {
  endpoint?: string;
  port?: string;
  ociNamespaces?: { registry: string; namespace: string }[];
  caCertContent?: string;
  authenticate?: boolean;
  insecureSkipVerify?: boolean;
}

export interface OidcSpec {
  clientId?: string;
  issuerUrl?: string;
  groupsClaim?: string;
  groupsPrefix?: string;
  usernameClaim?: string;
  usernamePrefix?: string;
  requiredClaims?: { claim?: string; value?: string }[];
}

export interface AwsIamSpec {
  awsRegion: string;
  backendMode: string[];
  mapRoles?: { roleARN: string; username: string }[];
  mapUsers?: { userARN: string; username: string }[];
}

export interface FluxSpec {
  branch?: string;
  git?: { repositoryUrl: string; sshKeyAlgorithm?: string };
  github?: { owner: string; repository: string };
}

export interface GitOpsSpec {
  flux?: { github?: { owner: string; repository: string; branch?: string } };
}

export interface DatacenterSpec {
  tinkerbellIP: string;
  osImageURL?: string;
  hookImagesURLPath?: string;
  hookIsoURL?: string;
  isoBoot?: boolean;
  skipLoadBalancerDeployment?: boolean;
}

export interface MachineSpec {
  hardwareSelector?: Labels;
  hardwareAffinity?: {
    required: { labelSelector: LabelSelector }[];
    preferred?: { hardwareAffinityTerm: { labelSelector: LabelSelector } }[];
  };
  osFamily: string;
  osImageURL?: string;
  templateRef?: Ref;
  users?: { name: string; sshAuthorizedKeys: string[] }[];
  hostOSConfiguration?: {
    ntpConfiguration?: { servers: string[] };
    certBundles?: { name: string; data: string }[];
    bottlerocketConfiguration?: JsonObject;
  };
}

export type Action = {
  name: string;
  image: string;
  timeout: number;
  environment?: Record<string, string>;
  pid?: string;
  volumes?: string[];
};
export type Workflow = {
  version: string;
  id: string;
  name: string;
  global_timeout: number;
  tasks: { name: string; worker: string; volumes?: string[]; actions: Action[] }[];
};

export interface Release {
  version: string;
  imageRepository: string;
  etcdImage: string;
  corednsImage: string;
  kubeVipImage: string;
  pauseImage?: string;
  bottlerocketBootstrapImage?: string;
}

/** `providers.tinkerbell` of a target. */
export interface Settings {
  mode?: "native" | "rendered";
  releases?: Release[];
  bootstrapIP?: string;
  metadataPort?: number;
}
