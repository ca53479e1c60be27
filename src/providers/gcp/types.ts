// The fields of a GCPCluster and a GCPMachine that rules read.

import type { Labels } from "../../lib/kube/selector.ts";

export interface Subnet {
  name?: string | undefined;
  cidrBlock?: string | undefined;
  region?: string;
  purpose?: string | undefined;
  enableFlowLogs?: boolean | undefined;
  secondaryCidrBlocks?: Labels | undefined;
}

type Traffic = { IPProtocol: string; ports?: string[] }[];

export interface FirewallRule {
  name?: string;
  direction?: string;
  allowed?: Traffic;
  denied?: Traffic;
  sourceRanges?: string[];
  destinationRanges?: string[];
  sourceTags?: string[];
}

export interface InfraSpec {
  project: string;
  region: string;
  failureDomains?: string[];
  additionalLabels?: Labels;
  resourceManagerTags?: unknown[];
  controlPlaneEndpoint?: { host?: string };
  network?: {
    name?: string;
    hostProject?: string;
    autoCreateSubnetworks?: boolean;
    loadBalancerBackendPort?: number;
    subnets?: Subnet[];
    firewall?: { defaultRulesManagement?: string; firewallRules?: FirewallRule[] };
  };
  loadBalancer?: {
    loadBalancerType?: string;
    apiServerInstanceGroupTagOverride?: string;
    internalLoadBalancer?: { name?: string; subnet?: string };
  };
}

export interface EncryptionKey {
  keyType: "Managed" | "Supplied";
  managedKey?: unknown;
  suppliedKey?: unknown;
}

export interface MachineSpec {
  instanceType: string;
  image?: string;
  imageFamily?: string;
  subnet?: string;
  providerID?: string;
  rootDeviceSize?: number;
  rootDeviceType?: string;
  rootDiskEncryptionKey?: EncryptionKey;
  additionalDisks?: { deviceType?: string; size?: number; encryptionKey?: EncryptionKey }[];
  additionalLabels?: Labels;
  additionalNetworkTags?: string[];
  additionalMetadata?: { key: string; value?: string }[];
  resourceManagerTags?: unknown[];
  serviceAccounts?: { scopes?: string[] };
  preemptible?: boolean;
  provisioningModel?: string;
  onHostMaintenance?: string;
  confidentialCompute?: string;
  aliasIPRanges?: { subnetworkRangeName?: string }[];
}
