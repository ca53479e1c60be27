// Puts the provider for OpenShift together.

import { stringAt, valueAt } from "../../lib/json.ts";
import { findFields } from "../../lib/json-pointer.ts";
import { formatId, idOf, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import type { Identity } from "../../model/identity.ts";
import type { Provider } from "../../model/provider.ts";
import { controlledInSpec } from "../shared/field-owners.ts";
import { health } from "./health.ts";
import { CLUSTER_DEPLOYMENT, HIVE_POOL, IMAGE_SET, INSTALL_CONFIG } from "./kinds.ts";
import { sites } from "./namesakes.ts";
import { recognize } from "./reading.ts";
import { awsRules } from "./rules/aws.ts";
import { azureRules } from "./rules/azure.ts";
import { changeRules } from "./rules/changes.ts";
import { cloudRules } from "./rules/clouds.ts";
import { credentialRules } from "./rules/credentials.ts";
import { documentRules } from "./rules/document.ts";
import { familyRules } from "./rules/families.ts";
import { featureRules } from "./rules/features.ts";
import { fleetRules } from "./rules/fleet.ts";
import { generalRules } from "./rules/general.ts";
import { hostRules } from "./rules/hosts.ts";
import { libvirtRules } from "./rules/libvirt.ts";
import { mirrorRules } from "./rules/mirrors.ts";
import { networkRules } from "./rules/networks.ts";
import { openstackRules } from "./rules/openstack.ts";
import { poolRules } from "./rules/pools.ts";
import { provisioningRules } from "./rules/provisioning.ts";
import { vipRules } from "./rules/vips.ts";
import { vsphereRules } from "./rules/vsphere.ts";
import { running } from "./running.ts";
import { steps } from "./steps.ts";
import { poolGroups, units, unmanaged } from "./units.ts";
import { factsOfDeployment, factsOfInstallConfig, kubeconfigSecret } from "./workload.ts";

const HIVE_KINDS = [
  ...["ClusterClaim", "ClusterDeployment", "ClusterDeprovision", "ClusterPool", "ClusterProvision", "ClusterState"],
  ...["DNSZone", "HiveConfig", "MachinePool", "SelectorSyncSet", "SyncSet"],
];

const SECRET_REFERENCES = ["/spec/pullSecretRef", "/spec/platform/*/*", "/spec/provisioning/*"].map(
  (field) => `${field}/name`,
);

/** The teardown signs in with the credentials, and an install reads the rest. */
function needs(deployment: KubeObject): string[] {
  return findFields(deployment, SECRET_REFERENCES).flatMap((path) => {
    const [field, name] = [String(path.at(-2)), String(valueAt(deployment, ...path))];
    if (field === "imageSetRef")
      return valueAt(deployment, "spec", "installed") ? [] : formatId({ kind: IMAGE_SET, name });
    return field.endsWith("SecretRef")
      ? formatId({ kind: "Secret", namespace: deployment.metadata.namespace, name })
      : [];
  });
}

/** Two clusters of one name and base domain would write the same DNS records. */
function identities(deployment: KubeObject): Identity[] {
  const name = stringAt(deployment, "spec", "clusterName");
  const baseDomain = stringAt(deployment, "spec", "baseDomain");
  return name && baseDomain ? [`domain ${name}.${baseDomain}`] : [];
}

/** OpenShift's install-config.yaml, applied through Hive. */
export const openshift: Provider = {
  name: "openshift",
  schemas: "openshift.json",
  apiGroups: [{ name: "hive.openshift.io", kinds: HIVE_KINDS }],
  recognize,
  rules: [
    ...documentRules,
    ...generalRules,
    ...poolRules,
    ...mirrorRules,
    ...featureRules,
    ...credentialRules,
    ...networkRules,
    ...familyRules,
    ...cloudRules,
    ...awsRules,
    ...azureRules,
    ...vipRules,
    ...libvirtRules,
    ...hostRules,
    ...openstackRules,
    ...provisioningRules,
    ...vsphereRules,
    ...fleetRules,
    ...changeRules,
  ],
  kinds: {
    [INSTALL_CONFIG]: { readLoosely: true, category: "cluster", clusterFacts: factsOfInstallConfig },
    [CLUSTER_DEPLOYMENT]: {
      isCluster: true,
      needs,
      mayUse: ["Secret", IMAGE_SET],
      controlledFields: controlledInSpec("installed", "clusterMetadata"),
      identities,
      clusterFacts: factsOfDeployment,
      kubeconfigSecret,
    },
    [HIVE_POOL]: {
      comesLate: true,
      holdsMachines: true,
      machineGroups: (object) => poolGroups({ id: idOf(object), object }),
    },
  },
  protects: [`${HIVE_POOL}/*`],
  carriesMachines: [`${CLUSTER_DEPLOYMENT}/*`],
  namespaceOf: ({ value }, fallback) =>
    [CLUSTER_DEPLOYMENT, HIVE_POOL].includes(kindOf(value)) ? fallback : undefined,
  inputKinds: () => [INSTALL_CONFIG],
  observes: [{ kind: CLUSTER_DEPLOYMENT }],
  sites,
  units,
  unmanaged,
  steps,
  health,
  running,
};
