// The fields of an install-config that are read, after conversion and defaults.

import type { JsonObject } from "../../lib/json.ts";

/** A pool's block for the cluster's platform, with what it inherits. */
export type Machine = {
  type?: string;
  zones?: string[];
  rootVolume?: { type?: string; types?: string[]; zones?: string[]; size?: number; iops?: number; throughput?: number };
  osDisk?: { diskType?: string; diskSizeGB?: number };
  additionalSecurityGroupIDs?: string[];
  amiID?: string;
  cpuOptions?: JsonObject;
  hostPlacement?: JsonObject;
};

export type MachinePool = {
  name: string;
  replicas: number;
  architecture: string;
  platform?: Record<string, Machine>;
  fencing?: { credentials?: JsonObject[] };
  diskSetup?: JsonObject[];
  management?: string;
};

export type Host = { name: string; role?: string; bootMACAddress: string; bootMode?: string; bmc: { address: string } };

export type Mirrors = { source?: string; mirrors?: string[]; sourcePolicy?: string };

export type Topology = {
  datacenter?: string;
  computeCluster?: string;
  datastore?: string;
  folder?: string;
  resourcePool?: string;
  template?: string;
  hostGroup?: string;
  networks?: string[];
};

export type FailureDomain = {
  name: string;
  region: string;
  zone: string;
  server?: string;
  regionType?: string;
  zoneType?: string;
  topology: Topology;
};

export type Config = {
  baseDomain: string;
  platform: Record<string, JsonObject>;
  controlPlane: MachinePool;
  arbiter?: MachinePool;
  compute: MachinePool[];
  networking: {
    networkType: string;
    machineNetwork: { cidr: string }[];
    serviceNetwork: string[];
    clusterNetwork: { cidr: string; hostPrefix?: number }[];
    clusterNetworkMTU?: number;
    ovnKubernetesConfig?: { ipv4?: { internalJoinSubnet?: string } };
  };
  publish: string;
  pullSecret?: string;
  sshKey?: string;
  fips: boolean;
  credentialsMode?: string;
  proxy?: { httpProxy?: string; httpsProxy?: string; noProxy?: string };
  additionalTrustBundle?: string;
  imageContentSources?: Mirrors[];
  imageDigestSources?: Mirrors[];
  operatorPublishingStrategy?: JsonObject;
  bootstrapInPlace?: JsonObject;
  capabilities?: { baselineCapabilitySet?: string; additionalEnabledCapabilities?: string[] };
  featureSet?: string;
  featureGates?: string[];
};
