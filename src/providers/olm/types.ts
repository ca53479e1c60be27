// The fields of a ClusterServiceVersion and an OperatorGroup that rules and rendering read.

import type { JsonObject } from "../../lib/json.ts";
import type { LabelSelector, Labels } from "../../lib/kube/selector.ts";

export type PolicyRule = {
  verbs?: string[];
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
};

export type Permission = { serviceAccountName: string; rules: PolicyRule[] };
export type StrategyDeployment = { name: string; label?: Labels; spec: JsonObject };
export type CrdDescription = { name: string; version: string; kind: string };
export type ApiDescription = { group: string; version: string; kind: string; deploymentName?: string };

export interface CsvSpec {
  displayName: string;
  version?: string;
  replaces?: string;
  minKubeVersion?: string;
  install: {
    strategy: string;
    spec?: { deployments: StrategyDeployment[]; permissions?: Permission[]; clusterPermissions?: Permission[] };
  };
  installModes?: { type: string; supported: boolean }[];
  customresourcedefinitions?: { owned?: CrdDescription[]; required?: CrdDescription[] };
  apiservicedefinitions?: { owned?: ApiDescription[]; required?: ApiDescription[] };
  nativeAPIs?: ApiDescription[];
  webhookdefinitions?: {
    generateName: string;
    deploymentName?: string;
    rules?: PolicyRule[];
    conversionCRDs?: string[];
  }[];
  relatedImages?: { image: string }[];
}

export interface GroupSpec {
  targetNamespaces?: string[];
  selector?: LabelSelector;
}
