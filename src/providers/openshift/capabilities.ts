// Works out which optional parts of OpenShift an install-config turns on.

import type { Config } from "./types.ts";

/** The first 4.x release whose baseline has each capability. Until then it was always on, or did not exist. */
const IN_BASELINE_SINCE: ReadonlyMap<string, number> = new Map(
  Object.entries({
    11: ["baremetal", "marketplace", "openshift-samples"],
    12: ["Console", "Insights", "Storage", "CSISnapshot"],
    13: ["NodeTuning"],
    14: ["MachineAPI", "Build", "DeploymentConfig", "ImageRegistry"],
    15: ["OperatorLifecycleManager", "CloudCredential"],
    16: ["Ingress", "CloudControllerManager"],
    18: ["OperatorLifecycleManagerV1"],
  }).flatMap(([minor, names]) => names.map((name) => [name, Number(minor)] as const)),
);

export const KNOWN_CAPABILITIES = [...IN_BASELINE_SINCE.keys(), "CompatibilityRequirements", "ClusterAPI"];

/** The 16 of v4.16. Undefined for None, vCurrent and later major versions. */
function baselineMinor({ capabilities }: Config): number | undefined {
  const minor = /^v4\.(\d+)$/.exec(capabilities?.baselineCapabilitySet ?? "")?.[1];
  return minor === undefined ? undefined : Number(minor);
}

export function isDisabled(config: Config, capability: string): boolean {
  const { baselineCapabilitySet, additionalEnabledCapabilities = [] } = config.capabilities ?? {};
  if (additionalEnabledCapabilities.includes(capability)) return false;
  if (baselineCapabilitySet === "None") return true;
  // It was added to the older baselines when it became optional.
  if (capability === "MachineAPI") return false;
  return (baselineMinor(config) ?? Number.POSITIVE_INFINITY) < (IN_BASELINE_SINCE.get(capability) ?? 0);
}

/** Whether the capabilities name something so new that the release must know this capability too. */
export function isSurelyOptional(config: Config, capability: string): boolean {
  const named = config.capabilities?.additionalEnabledCapabilities ?? [];
  const oldestRelease = Math.max(baselineMinor(config) ?? 0, ...named.map((name) => IN_BASELINE_SINCE.get(name) ?? 0));
  return oldestRelease >= (IN_BASELINE_SINCE.get(capability) ?? 0);
}
