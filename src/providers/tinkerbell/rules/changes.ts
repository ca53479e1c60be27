// Checks a change to a cluster: what is immutable, how versions may move, and what gets reinstalled.

import { changedPaths, formatPath, type Path, sameJson } from "../../../lib/json.ts";
import { count } from "../../../lib/text.ts";
import { minorsBetween, parseLooseVersion } from "../../../lib/versions.ts";
import { type Problem, pinAt } from "../../../model/finding.ts";
import { impactOf } from "../../../model/machines.ts";
import type { Rule } from "../../../model/provider.ts";
import { type Cluster, configOf, type Group, sourcesOf } from "../clusters.ts";
import { DATACENTER_CONFIG, MACHINE_CONFIG } from "../kinds.ts";
import { machineGroup } from "../machines.ts";
import { normalizedAt } from "../normalize.ts";
import { claimName, poolsIn } from "../pools.ts";
import { atCount, selectorText } from "./capacity.ts";
import { type Change, changesBetween, onChange } from "./cluster-change.ts";
import { error, warning } from "./define.ts";

const NETWORK = ["pods", "services", "dns", "nodes"].map((field) => ["clusterNetwork", field]);
const ENDPOINT = ["controlPlaneConfiguration", "endpoint"];
const FROZEN_ON_CLUSTER: Path[] = [
  ["managementCluster"],
  ["datacenterRef"],
  ENDPOINT,
  ["proxyConfiguration"],
  ...NETWORK,
];
const FROZEN_ON_GROUP = ["labels", "taints", "machineGroupRef"];
const FROZEN_ON_CONFIG: Readonly<Record<string, Path[]>> = {
  [DATACENTER_CONFIG]: [["tinkerbellIP"], ["hookImagesURLPath"], ["skipLoadBalancerDeployment"]],
  [MACHINE_CONFIG]: [["osFamily"], ["users", 0, "name"], ["users", 0, "sshAuthorizedKeys", 0]],
};

function impactOn({ now, old }: Change, [group, was]: [Group, Group]) {
  return impactOf([machineGroup(old, was)], [machineGroup(now, group)])[0];
}

const IMMUTABLE = "Keep the old value. To change it, build a new group or cluster under another name.";

export const changeRules: Rule[] = [
  onChange(
    {
      ...error("immutable", "EKS Anywhere refuses to change these fields of an existing cluster.", IMMUTABLE),
      refused: "unless-rendered",
    },
    function* (change) {
      const { now, old } = change;
      for (const { path, oldPath } of frozenFields(change)) {
        if (sameJson(normalizedAt(now, ...path), normalizedAt(old, ...oldPath))) continue;
        yield {
          at: now.at(...firstDifference(path, now, old)),
          message: `${formatPath(path)} is immutable`,
          // Cluster API's own webhook guards the endpoint too.
          ...(path === ENDPOINT && { refused: "always" }),
        };
      }
      const [iam, oldIam] = [now, old].map(
        ({ spec }) => spec.identityProviderRefs?.find(({ kind }) => kind === "AWSIamConfig")?.name,
      );
      if (oldIam !== undefined && iam !== oldIam)
        yield { at: now.at("identityProviderRefs"), message: "the AWSIamConfig reference is immutable once it is set" };
    },
  ),
  {
    ...error("immutable-config", "EKS Anywhere refuses to change these fields of an existing config.", IMMUTABLE),
    refused: "unless-rendered",
    kinds: Object.keys(FROZEN_ON_CONFIG),
    *edit(manifest, before) {
      const [now, old] = [configOf(manifest), configOf(before)];
      for (const path of (FROZEN_ON_CONFIG[manifest.kind] ?? []).filter(
        (each) => !sameJson(normalizedAt(now, ...each), normalizedAt(old, ...each)),
      )) {
        yield { at: now.at(...path), message: `${formatPath(path)} is immutable` };
      }
      for (const path of [["users"], ["users", 0, "sshAuthorizedKeys"]]) {
        const [length, oldLength] = [now, old].map((config) => Object.keys(normalizedAt(config, ...path) ?? []).length);
        if (length !== oldLength) yield { at: now.at(...path), message: `the number of ${path.at(-1)} is immutable` };
      }
    },
  },

  onChange(
    {
      ...error(
        "version-step",
        "Versions move forward, one minor at a time.",
        "Go through each minor in a commit of its own.",
      ),
      refused: "always",
    },
    function* (change) {
      const { now, old, kept } = change;
      for (const [group, was] of kept.filter(
        ([each, before]) => each.isControlPlane || each.spec.kubernetesVersion || before.spec.kubernetesVersion,
      )) {
        const where = () => now.at(...(group.isControlPlane ? [] : group.path), "kubernetesVersion");
        const fault =
          stepFault(was.version, group.version) ??
          (isUnpinnedWithUpgrade(change, group, was) && "cannot be dropped while the cluster is upgraded");
        if (fault)
          yield {
            at: where(),
            message: `kubernetesVersion of ${group.isControlPlane ? now.name : group.name} ${fault}`,
            to: group.version,
            ...adviceOnStep(was.version, group.version),
          };
      }
      const [from, to] = [old.spec.eksaVersion, now.spec.eksaVersion];
      const fault = from && (to ? stepFault(from, to) : "cannot be removed");
      if (fault)
        yield { at: now.at("eksaVersion"), message: `eksaVersion ${fault}`, to, ...adviceOnStep(from, to ?? from) };
    },
  ),

  onChange(
    {
      ...error(
        "upgrade-and-scale",
        "EKS Anywhere cannot upgrade and scale in one step.",
        "Make two commits, and let the first finish.",
      ),
      refused: "unless-rendered",
    },
    function* ({ now, old, kept }) {
      const isNewImage = now.datacenter?.spec.osImageURL !== old.datacenter?.spec.osImageURL;
      if (!isNewImage && kept.every(([group, was]) => group.version === was.version)) return;
      const upgrade = "together with a new version or image";
      for (const group of now.groups) {
        const was = kept.find(([each]) => each === group)?.[1];
        if (!was)
          yield {
            at: now.at(...group.path, "name"),
            message: `group ${group.name} cannot be added (a scale-up) ${upgrade}`,
          };
        else if (was.count !== group.count)
          yield {
            at: now.at(...group.path, "count"),
            message: `the count of ${group.name} cannot scale from ${was.count} to ${group.count} ${upgrade}`,
          };
      }
      if (now.groups[0].version === old.groups[0].version) return;
      for (const { name } of removedFrom({ now, old })) {
        yield {
          at: now.at("kubernetesVersion"),
          message: `group ${name} cannot be removed (a scale-down) together with a new version`,
        };
      }
    },
  ),

  {
    ...error(
      "no-spare-for-rollout",
      "The rollout would wait for ever for a free server.",
      "Add a matching server first, or set maxSurge to 0.",
    ),
    *change(manifests, before, { target }) {
      const replaced = new Map(
        changesBetween(manifests, before).flatMap((change) =>
          change.kept.map((pair) => [pair[0], impactOn(change, pair)?.replaced ?? 0]),
        ),
      );
      const stocked = poolsIn(manifests, target).pools.filter(({ servers }) => servers.length > 0);
      for (const { claims, allocation, name } of stocked) {
        for (const [index, claim] of claims().entries()) {
          const { group, cluster } = claim;
          const machines = replaced.get(group);
          if (!machines) continue;
          const spare = allocation().spare(index);
          if (spare >= group.maxSurge) continue;
          const message = `replacing ${count(machines, "machine")} of ${claimName(claim)} needs ${count(group.maxSurge, "spare server")} with ${selectorText(group)}, and pool ${name} has ${spare} free`;
          yield { at: atCount(claim), message, subjects: sourcesOf(cluster) };
        }
      }
    },
  },

  onChange(
    warning(
      "machines-replaced",
      "Replacing a machine wipes and reinstalls a server.",
      "Merge it only if that is meant.",
    ),
    function* (change) {
      const impacts = change.kept
        .flatMap((pair) => impactOn(change, pair) ?? [])
        .filter(({ replaced }) => replaced > 0);
      const total = impacts.reduce((sum, { replaced }) => sum + replaced, 0);
      const reasons = [...new Set(impacts.flatMap((impact) => impact.reasons))].join("; ");
      if (total > 0)
        yield {
          at: change.now.manifest.document.locate(["metadata", "name"]),
          message: `${count(total, "machine")} of ${change.now.name} will be replaced: ${reasons}`,
        };
    },
  ),

  onChange(
    warning(
      "group-removed",
      "Removing or renaming a group deletes its machines.",
      "If that is meant, approve it: `fleetwright plan` prints the line.",
    ),
    (change) =>
      removedFrom(change).map((group) => ({
        at: change.now.at("workerNodeGroupConfigurations"),
        message: `group ${group.name} is removed or renamed, which deletes its ${count(group.count, "machine")}`,
      })),
  ),
];

/** A group may have moved in its list, so each field has a path in both revisions. */
function frozenFields({ now, kept }: Change): { path: Path; oldPath: Path }[] {
  const onCluster = now.isSelfManaged ? FROZEN_ON_CLUSTER : [...FROZEN_ON_CLUSTER, ["gitOpsRef"]];
  const onGroups = kept.flatMap(([group, was]) =>
    FROZEN_ON_GROUP.map((field) => ({ path: [...group.path, field], oldPath: [...was.path, field] })),
  );
  return [...onCluster.map((path) => ({ path, oldPath: path })), ...onGroups];
}

function removedFrom({ now, old }: Pick<Change, "now" | "old">): Group[] {
  return old.groups.filter(({ name }) => !now.groups.some((group) => group.name === name));
}

/** The line that was edited, rather than the heading above it. */
function firstDifference(path: Path, now: Cluster, old: Cluster): Path {
  return changedPaths(normalizedAt(now, ...path), normalizedAt(old, ...path), path)[0] ?? path;
}

function minorsFrom(from: string, to: string): number {
  const [old, now] = [from, to].map(parseLooseVersion);
  return old && now ? minorsBetween(old, now) : 0;
}

function adviceOnStep(from: string, to: string): Pick<Problem, "pin" | "fix"> {
  return minorsFrom(from, to) < 0 ? pinAt(from) : {};
}

function stepFault(from: string, to: string): string | undefined {
  const step = minorsFrom(from, to);
  if (step < 0) return `cannot be lowered (a downgrade) from ${from} to ${to}`;
  return step > 1 ? `skips a minor, from ${from} to ${to}` : undefined;
}

function isUnpinnedWithUpgrade({ now, old }: Change, group: Group, was: Group): boolean {
  return (
    Boolean(was.spec.kubernetesVersion) &&
    !group.spec.kubernetesVersion &&
    now.groups[0].version !== old.groups[0].version
  );
}
