// Checks the control plane and the worker groups: their names, sizes, rollouts and versions.

import { repeats } from "../../../lib/collections.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import { minorsBetween, parseLooseVersion } from "../../../lib/versions.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { labelProblems } from "../../../validate/metadata.ts";
import { type Cluster, type Group, minorOf } from "../clusters.ts";
import { error, onCluster } from "./define.ts";

const STRATEGY = "upgradeRolloutStrategy";
const MOST_MINORS_BEHIND = 2;

export const groupRules: Rule[] = [
  onCluster(
    error("group", "Each worker group needs its own name, and a size within its bounds.", "Correct the group."),
    function* (cluster) {
      const { at, groups, manifest } = cluster;
      const workers = groups.slice(1);
      for (const [{ name, path }] of repeats(workers, (group) => group.name || undefined))
        yield { at: at(...path, "name"), message: `duplicate worker group name ${name}` };
      for (const group of workers) yield* workerProblems(cluster, group);
      for (const { path } of groups) yield* labelProblems(manifest, ["spec", ...path, "labels"]);
    },
  ),

  onCluster(
    error(
      "no-room-for-pods",
      "System pods need a node that does not repel them.",
      "Remove a taint, or add a worker group without one.",
    ),
    function* ({ at, groups, isSelfManaged }) {
      const [controlPlane, first, ...others] = groups;
      const repels = ({ spec }: Group) =>
        spec.taints?.some(({ effect }) => effect === "NoSchedule" || effect === "NoExecute");
      if (first && isSelfManaged && [first, ...others].every(repels)) {
        yield {
          at: at(...first.path, "taints"),
          message: "a self-managed cluster needs a worker group without a NoSchedule or NoExecute taint",
        };
      }
      if (first) return;
      if (minorOf(controlPlane.version) < 22)
        yield {
          at: at("kubernetesVersion"),
          message: "a cluster without worker groups needs Kubernetes 1.22 or later",
        };
      if (controlPlane.spec.taints?.length)
        yield {
          at: at(...controlPlane.path, "taints"),
          message: "without worker groups, the control plane cannot have taints",
        };
    },
  ),

  onCluster(
    error(
      "rollout",
      "A cluster has one way of upgrading, and it must be able to proceed.",
      "Correct upgradeRolloutStrategy.",
    ),
    function* (cluster) {
      for (const group of cluster.groups) {
        const fault = typeFault(cluster, group);
        const surge = fault ? undefined : surgeFault(group);
        if (fault) yield { at: cluster.at(...group.path, STRATEGY, "type"), message: `${group.name}: ${fault}` };
        if (surge)
          yield {
            at: cluster.at(...group.path, STRATEGY, "rollingUpdate", "maxSurge"),
            message: `${group.name}: ${surge}`,
          };
      }
    },
  ),

  onCluster(
    error(
      "version-skew",
      "Workers may trail the control plane by two minors, and never lead it.",
      "Change the group's kubernetesVersion.",
    ),
    function* ({ at, groups }) {
      for (const { name, version, path } of groups.slice(1)) {
        const [own, theirs] = [version, groups[0].version].map(parseLooseVersion);
        const behind = own && theirs ? minorsBetween(own, theirs) : 0;
        if (behind >= 0 && behind <= MOST_MINORS_BEHIND) continue;
        const message = `version skew: group ${name} at ${version} is ${behind < 0 ? "newer" : `${behind} minors older`} than the cluster at ${groups[0].version}`;
        yield { at: at(...path, "kubernetesVersion"), message };
      }
    },
  ),
];

function* workerProblems({ at }: Cluster, { name, count, path, spec }: Group): Iterable<Problem> {
  const nameFault = name ? checkDnsSubdomain(name) : "is missing";
  if (nameFault) yield { at: at(...path, "name"), message: `the worker group's name ${nameFault}` };
  if (count < 0) yield { at: at(...path, "count"), message: `the count of ${name} cannot be negative` };
  const { minCount = 0, maxCount = 0 } = spec.autoscalingConfiguration ?? {};
  if (!spec.autoscalingConfiguration || (minCount >= 0 && minCount <= count && count <= maxCount)) return;
  const where =
    minCount >= 0 && minCount <= maxCount && spec.count !== undefined
      ? ["count"]
      : ["autoscalingConfiguration", "minCount"];
  yield {
    at: at(...path, ...where),
    message: `${name}: autoscaling needs 0 <= minCount (${minCount}) <= count (${count}) <= maxCount (${maxCount})`,
  };
}

function typeFault({ groups: [controlPlane] }: Cluster, { rollout, spec, machine }: Group): string | undefined {
  if (rollout !== "RollingUpdate" && rollout !== "InPlace")
    return `the rollout type must be RollingUpdate or InPlace, not ${quote(rollout)}`;
  if (rollout !== controlPlane.rollout)
    return `the rollout type is ${rollout}, but the control plane's is ${controlPlane.rollout}`;
  if (rollout === "RollingUpdate") return undefined;
  if (spec.upgradeRolloutStrategy?.rollingUpdate) return "the rollout type InPlace takes no rollingUpdate";
  if (spec.autoscalingConfiguration) return "the rollout type InPlace excludes autoscaling";
  return machine?.spec.osFamily === "bottlerocket" ? "the rollout type InPlace excludes Bottlerocket" : undefined;
}

function surgeFault({
  isControlPlane,
  rollout,
  count,
  maxSurge,
  spec: { upgradeRolloutStrategy: strategy },
}: Group): string | undefined {
  if (isControlPlane) {
    if (maxSurge === 0) return count < 3 ? "maxSurge 0 needs a count of at least 3" : undefined;
    return maxSurge === 1 ? undefined : `maxSurge must be 0 or 1, not ${maxSurge}`;
  }
  if (rollout !== "RollingUpdate" || !strategy) return undefined;
  if (!strategy.rollingUpdate) return "RollingUpdate needs rollingUpdate with maxSurge and maxUnavailable";
  const { maxUnavailable = 0 } = strategy.rollingUpdate;
  if (maxSurge < 0 || maxUnavailable < 0) return "maxSurge and maxUnavailable cannot be negative";
  return maxSurge + maxUnavailable === 0 ? "maxSurge and maxUnavailable cannot both be 0" : undefined;
}
