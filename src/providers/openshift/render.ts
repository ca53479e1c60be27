// Renders an install-config as the objects that Hive installs a cluster from.

import { type Json, type JsonObject, listAt, objectAt, valueAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import { formatId, type KubeObject, PRUNE_ANNOTATION } from "../../lib/kube/object.ts";
import { toYaml } from "../../lib/kube/yaml-text.ts";
import { baseDomainOf, type Cluster, inlinePullSecret } from "./clusters.ts";
import { CONFIG_KEY, HIVE, HIVE_POOL, PREFIX, PROTECTED_DELETE } from "./kinds.ts";

const DEFAULT_TYPES: Record<string, Record<string, string>> = {
  aws: { amd64: "m6i.xlarge", arm64: "m6g.xlarge" },
  gcp: { amd64: "n2-standard-4", arm64: "t2a-standard-4" },
};
/** Each try costs money, and Hive's own default is to go on for ever. */
const INSTALL_ATTEMPTS = 3;

function pick(from: Json | undefined, ...keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(objectAt(from)).filter(([key]) => keys.includes(key)));
}

function reference(field: string, name: string | undefined): JsonObject {
  return name ? { [field]: { name } } : {};
}

/** What is copied into the ClusterDeployment from the platform's block. */
export const COPIED: Readonly<Record<string, readonly string[]>> = {
  aws: ["region", "userTags"],
  gcp: ["region"],
  azure: ["region", "baseDomainResourceGroupName", "cloudName"],
  openstack: ["cloud"],
};

function clusterDeployment(cluster: Cluster, pullSecret: string | undefined): KubeObject {
  const { manifest, platform, site, settings, config } = cluster;
  const { name, namespace } = manifest.object.metadata;
  return {
    apiVersion: HIVE,
    kind: "ClusterDeployment",
    metadata: {
      name,
      namespace: namespace ?? name,
      annotations: { [PROTECTED_DELETE]: "true", ...(settings.prune && { [PRUNE_ANNOTATION]: settings.prune }) },
    },
    spec: {
      clusterName: cluster.name,
      baseDomain: baseDomainOf(config),
      platform: {
        [platform]: {
          ...pick(site, ...(COPIED[platform] ?? [])),
          ...reference(
            platform === "baremetal" ? "libvirtSSHPrivateKeySecretRef" : "credentialsSecretRef",
            settings["credentials-secret"],
          ),
          ...(platform === "openstack" && reference("certificatesSecretRef", settings["certificates-secret"])),
        },
      },
      ...reference("pullSecretRef", pullSecret),
      provisioning: {
        installConfigSecretRef: { name: `${name}-install-config` },
        ...reference("imageSetRef", settings["image-set"]),
        ...reference("sshPrivateKeySecretRef", settings["ssh-key-secret"]),
      },
      preserveOnDelete: true,
      installAttemptsLimit: INSTALL_ATTEMPTS,
    },
  };
}

function secret({ manifest }: Cluster, suffix: string, type: string, [key, text]: [string, string]): KubeObject {
  const { name, namespace = name } = manifest.object.metadata;
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: `${name}-${suffix}`, namespace },
    type,
    data: { [key]: Buffer.from(text).toString("base64") },
  };
}

function pullSecretOf(cluster: Cluster): KubeObject | undefined {
  const text = cluster.settings["pull-secret"] ? undefined : inlinePullSecret(cluster);
  return text
    ? secret(cluster, "pull-secret", "kubernetes.io/dockerconfigjson", [".dockerconfigjson", text])
    : undefined;
}

/** The user's own document, without its pull secret and our annotations. */
function configSecret(cluster: Cluster): KubeObject {
  const { written, spell } = cluster.reading;
  const path = spell(["metadata", "annotations"]);
  const theirs = Object.entries(objectAt(written, ...path)).filter(([key]) => !key.startsWith(PREFIX));
  const bare = withField(
    withField(written, spell(["pullSecret"]), undefined),
    path,
    theirs.length > 0 ? Object.fromEntries(theirs) : undefined,
  );
  return secret(cluster, "install-config", "Opaque", [CONFIG_KEY, toYaml(bare)]);
}

/** Undefined where Hive has no pools, or the install-config does not say enough for one. */
export function poolPlatform(cluster: Cluster): JsonObject | undefined {
  const { platform, site } = cluster;
  const { machine, architecture } = cluster.worker;
  const type = machine.type ?? DEFAULT_TYPES[platform]?.[architecture];
  const { rootVolume } = machine;
  if (!type) return undefined;
  switch (platform) {
    case "aws": {
      const subnets = listAt(site, "vpc", "subnets").map((subnet) => valueAt(subnet, "id") ?? "");
      return {
        ...pick(machine, "zones", "amiID", "metadataService", "additionalSecurityGroupIDs"),
        ...(subnets.length > 0 && { subnets }),
        type,
        rootVolume: { type: "gp3", ...pick(rootVolume, "type", "iops", "kmsKeyARN"), size: rootVolume?.size || 120 },
      };
    }
    case "gcp":
      return {
        type,
        ...pick(machine, "zones", "osDisk", "tags", "secureBoot", "onHostMaintenance", "serviceAccount"),
        ...pick(site, "networkProjectID"),
      };
    case "azure":
      return azurePool(cluster, type);
    case "openstack":
      return {
        flavor: type,
        ...(rootVolume && { rootVolume: { size: rootVolume.size ?? 0, type: rootVolume.types?.[0] ?? "" } }),
        ...pick(machine, "additionalSecurityGroupIDs"),
      };
    default:
      return undefined;
  }
}

/**
 * Keys count here only in their exact letter case. Reading more would give an installed cluster a pool that resizes
 * its workers, or would change one that is immutable.
 */
function azurePool({ worker: { machine, machinePath }, field }: Cluster, type: string): JsonObject | undefined {
  const isExact = (...path: string[]) => field([...machinePath, ...path]).endsWith(`.${path.join(".")}`);
  const diskSizeGB = machine.osDisk?.diskSizeGB;
  if (!diskSizeGB || !isExact("type") || !isExact("osDisk", "diskSizeGB")) return undefined;
  return { type, osDisk: { diskSizeGB }, ...(isExact("zones") && pick(machine, "zones")) };
}

export function workerPoolId({ manifest }: Cluster): string {
  const { name, namespace } = manifest.object.metadata;
  return formatId({ kind: HIVE_POOL, namespace, name: `${name}-worker` });
}

export function workerPool(cluster: Cluster): KubeObject | undefined {
  const { name, namespace = name } = cluster.manifest.object.metadata;
  const machine = poolPlatform(cluster);
  return (
    machine && {
      apiVersion: HIVE,
      kind: "MachinePool",
      metadata: { name: `${name}-worker`, namespace },
      spec: {
        clusterDeploymentRef: { name },
        name: "worker",
        replicas: cluster.worker.replicas,
        platform: { [cluster.platform]: machine },
      },
    }
  );
}

/** The ClusterDeployment first. */
export function ownObjects(cluster: Cluster): [KubeObject, KubeObject, ...KubeObject[]] {
  const pullSecret = pullSecretOf(cluster);
  return [
    clusterDeployment(cluster, cluster.settings["pull-secret"] ?? pullSecret?.metadata.name),
    configSecret(cluster),
    ...(pullSecret ? [pullSecret] : []),
  ];
}
