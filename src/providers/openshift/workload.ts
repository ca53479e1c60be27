// What add-ons must know about an OpenShift cluster.

import { stringAt } from "../../lib/json.ts";
import { formatId, type KubeObject } from "../../lib/kube/object.ts";
import type { ClusterFacts, KubeconfigSecret } from "../../model/workload.ts";
import { convert } from "./conversion.ts";
import { DEFAULT_POD_RANGE, DEFAULT_SERVICE_RANGE } from "./defaults.ts";
import { releaseOfImageSet } from "./running.ts";

/** Hive names the Secret only once the install has begun. */
export function kubeconfigSecret(deployment: KubeObject): KubeconfigSecret | undefined {
  const name = stringAt(deployment, "spec", "clusterMetadata", "adminKubeconfigSecretRef", "name");
  if (!name) return undefined;
  return { id: formatId({ kind: "Secret", namespace: deployment.metadata.namespace, name }), keys: ["kubeconfig"] };
}

export function factsOfDeployment(deployment: KubeObject): ClusterFacts {
  const { spec } = deployment;
  const [name, baseDomain] = [stringAt(spec, "clusterName"), stringAt(spec, "baseDomain")];
  return {
    version: releaseOfImageSet(deployment),
    endpoint: name && baseDomain && `api.${name}.${baseDomain}`,
  };
}

/** A range that it does not set is the installer's default. */
export function factsOfInstallConfig(installConfig: KubeObject): ClusterFacts {
  const { networking } = convert(installConfig).fields;
  return {
    podCidr: stringAt(networking, "clusterNetwork", 0, "cidr") ?? DEFAULT_POD_RANGE,
    serviceCidr: stringAt(networking, "serviceNetwork", 0) ?? DEFAULT_SERVICE_RANGE,
  };
}
