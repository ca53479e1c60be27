// The fields of a Tanzu manifest that rules and rendering read.

import type { Labels } from "../../lib/kube/selector.ts";
import type { Meta, Variable } from "../cluster-api/types.ts";

/** A control plane or node pool. */
export interface Nodes {
  replicas: number;
  class?: string;
  failureDomain?: string;
  metadata?: Meta;
  overrides?: Variable[];
  osImage?: { name: string; version: string; arch: string };
}

export interface NodePool {
  info?: { name?: string; description?: string };
  meta?: { description?: string };
  fullName?: { name?: string };
  spec: Nodes;
}

export interface TanzuCluster {
  fullName: { managementClusterName: string; provisionerName: string; name: string };
  meta?: { description?: string; labels?: Labels; annotations?: Labels };
  spec: {
    clusterGroupName?: string;
    tmcManaged?: boolean;
    proxyName?: string;
    imageRegistry?: string;
    topology: {
      version: string;
      clusterClass: string;
      variables: Variable[];
      controlPlane: Nodes;
      nodePools: NodePool[];
      network?: { pods?: { cidrBlocks?: string[] }; services?: { cidrBlocks?: string[] }; serviceDomain?: string };
      coreAddons?: { type: string; provider: string }[];
    };
  };
}
