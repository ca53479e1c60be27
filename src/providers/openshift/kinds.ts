// Names the kinds, platforms and settings that the provider knows.

export const INSTALL_CONFIG_TYPE = { apiVersion: "openshift.fleetwright.dev/v1", kind: "InstallConfig" };
export const INSTALL_CONFIG = "InstallConfig.openshift.fleetwright.dev";
export const HIVE = "hive.openshift.io/v1";
export const CLUSTER_DEPLOYMENT = "ClusterDeployment.hive.openshift.io";
export const HIVE_POOL = "MachinePool.hive.openshift.io";
export const IMAGE_SET = "ClusterImageSet.hive.openshift.io";
export const PROTECTED_DELETE = "hive.openshift.io/protected-delete";
export const CONFIG_KEY = "install-config.yaml";

/** Hive cannot install the others, or needs more than an install-config gives. */
export const APPLIED_PLATFORMS = ["aws", "gcp", "azure", "openstack", "baremetal"];

/** For each type of an entry of diskSetup, the block that holds its settings. */
export const DISK_BLOCKS: ReadonlyMap<string, string> = new Map([
  ["etcd", "etcd"],
  ["swap", "swap"],
  ["user-defined", "userDefined"],
]);

/** Our annotations in an install-config, after their prefix. */
export const PREFIX = "fleetwright.dev/";
export const REQUIRED_SETTINGS = ["image-set", "credentials-secret"] as const;
export const REFERRING_SETTINGS = [
  ...REQUIRED_SETTINGS,
  "pull-secret",
  "ssh-key-secret",
  "certificates-secret",
] as const;
export const SETTINGS = [...REFERRING_SETTINGS, "namespace", "prune"] as const;
export type Settings = Partial<Record<(typeof SETTINGS)[number], string>>;
