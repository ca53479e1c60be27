import { lazy } from "../../../lib/collections.ts";
import { changedPaths, formatPath, type Path, sameJson, valueAt } from "../../../lib/json.ts";
import type { KubeObject } from "../../../lib/kube/object.ts";
import { count } from "../../../lib/text.ts";
import { minorsBetween, parseLooseVersion } from "../../../lib/versions.ts";
import type { Manifest, Manifests } from "../../../model/document.ts";
import { type Problem, pinAt, type RuleInfo, startOf } from "../../../model/finding.ts";
import type { Identity } from "../../../model/identity.ts";
import { impactOf } from "../../../model/machines.ts";
import type { Rule } from "../../../model/provider.ts";
import { nearestFinder } from "../../shared/nearest.ts";
import { type Cluster, type Config, clustersIn, configOf, type Group, sourcesOf } from "../clusters.ts";
import { identitiesOfHardware } from "../identities.ts";
import { DATACENTER_CONFIG, HARDWARE, MACHINE_CONFIG } from "../kinds.ts";
import { machineGroup } from "../machines.ts";
import { normalize } from "../normalize.ts";
import { claimName, poolsIn } from "../pools.ts";
import { outOfService } from "../servers.ts";
import { atCount, selectorText } from "./capacity.ts";
import { error, warning } from "./define.ts";

interface Change {
  now: Cluster;
  old: Cluster;
  /** The groups that both have. A group is known by its name. */
  kept: [now: Group, old: Group][];
}

const NETWORK = ["pods", "services", "dns", "nodes"].map((field) => ["clusterNetwork", field]);
const ENDPOINT = ["controlPlaneConfiguration", "endpoint"];
const FROZEN_ON_CLUSTER: Path[] = [
  ["managementCluster"],
  ["datacenterRef"],
  ENDPOINT,
  ["proxyConfiguration"],
  ...NETWORK,
];
const FROZEN_ON_CONFIG: Readonly<Record<string, Path[]>> = {
  [DATACENTER_CONFIG]: [["tinkerbellIP"], ["hookImagesURLPath"], ["skipLoadBalancerDeployment"]],
  [MACHINE_CONFIG]: [["osFamily"], ["users", 0, "name"], ["users", 0, "sshAuthorizedKeys", 0]],
};
const SERVER_FIELDS: Readonly<Record<string, Path>> = {
  MAC: ["spec", "interfaces", 0, "dhcp", "mac"],
  address: ["spec", "interfaces", 0, "dhcp", "ip", "address"],
  disk: ["spec", "disks"],
  labels: ["metadata", "labels"],
};

function changesBetween(manifests: Manifests, before: Manifests): Change[] {
  const olds = new Map(clustersIn(before).map((cluster) => [cluster.manifest, cluster]));
  const find = nearestFinder([...olds.keys()]);
  return clustersIn(manifests).flatMap((now) => {
    const manifest = find(now.manifest.id, now.manifest.file);
    const old = manifest && olds.get(manifest);
    const kept = now.groups.flatMap((group) =>
      (old?.groups ?? []).filter(({ name }) => name === group.name).map((was): [Group, Group] => [group, was]),
    );
    return old ? { now, old, kept } : [];
  });
}

function onChange(info: RuleInfo, check: (change: Change) => Iterable<Problem>): Rule {
  return {
    ...info,
    change: (manifests, before) =>
      changesBetween(manifests, before).flatMap((change) =>
        [...check(change)].map((problem) => ({ subjects: sourcesOf(change.now), ...problem })),
      ),
  };
}

function specAt({ manifest }: Config<unknown>, path: Path) {
  return valueAt(normalize(manifest.object), "spec", ...path);
}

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
    function* ({ now, old, kept }) {
      const onGroups = kept.flatMap(([group, was]) =>
        ["labels", "taints", "machineGroupRef"].map(
          (field) =>
            [
              [...group.path, field],
              [...was.path, field],
            ] as const,
        ),
      );
      const onCluster = [...FROZEN_ON_CLUSTER, ...(now.isSelfManaged ? [] : [["gitOpsRef"]])].map(
        (path) => [path, path] as const,
      );
      for (const [path, oldPath] of [...onCluster, ...onGroups]) {
        if (!sameJson(specAt(now, path), specAt(old, oldPath)))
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
        (each) => !sameJson(specAt(now, each), specAt(old, each)),
      )) {
        yield { at: now.at(...path), message: `${formatPath(path)} is immutable` };
      }
      for (const path of [["users"], ["users", 0, "sshAuthorizedKeys"]]) {
        const [length, oldLength] = [now, old].map((config) => Object.keys(specAt(config, path) ?? []).length);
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
      for (const { name } of now.groups[0].version === old.groups[0].version ? [] : removedFrom({ now, old })) {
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
      for (const { claims, allocation, name } of poolsIn(manifests, target).pools.filter(
        ({ servers }) => servers.length > 0,
      )) {
        for (const [index, claim] of claims().entries()) {
          const { group, cluster } = claim;
          const [machines = 0, spare] = [replaced.get(group), replaced.get(group) ? allocation().spare(index) : 0];
          if (machines === 0 || spare >= group.maxSurge) continue;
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

  {
    ...warning(
      "server-changed",
      "The server may be in use, and removing its row does not choose which node leaves.",
      "Retire the node first, if the server is claimed.",
    ),
    *change(manifests, before) {
      const find = nearestFinder(manifests.all.filter(({ kind }) => kind === HARDWARE));
      const newcomers = lazy(() => newServersByMac(manifests, before));
      for (const { id, object: old, file } of before.ofKind(HARDWARE)) {
        const now = find(id, file);
        if (!now) yield { ...removalOf(old, file, newcomers()), subjects: [id] };
        for (const [label, path] of now && now.object !== old ? Object.entries(SERVER_FIELDS) : []) {
          if (!now || isUnchanged(path, now.object, old)) continue;
          yield {
            at: now.document.locate(path),
            message: `server ${old.metadata.name} changes its ${label}, and may be in use`,
            subjects: [id],
          };
        }
      }
    },
  },
];

/** A server's labels go and come back with `out_of_service`, which is how it is retired. */
function isUnchanged(path: Path, now: KubeObject, old: KubeObject): boolean {
  const isSetAside = path.includes("labels") && (outOfService(now) ?? outOfService(old)) !== undefined;
  return isSetAside || sameJson(valueAt(now, ...path), valueAt(old, ...path));
}

function macsOf(hardware: KubeObject): Identity[] {
  return identitiesOfHardware(hardware).filter((identity) => identity.startsWith("MAC "));
}

/** The servers that have a MAC which their name did not have before. */
function newServersByMac(manifests: Manifests, before: Manifests): Map<Identity, Manifest> {
  const byMac = new Map<Identity, Manifest>();
  for (const server of manifests.ofKind(HARDWARE)) {
    const old = before.get(server.id);
    const oldMacs = old ? macsOf(old.object) : [];
    for (const mac of macsOf(server.object)) {
      if (!oldMacs.includes(mac)) byMac.set(mac, server);
    }
  }
  return byMac;
}

function removalOf(old: KubeObject, file: string, newcomers: ReadonlyMap<Identity, Manifest>): Problem {
  const { name } = old.metadata;
  const successor = macsOf(old)
    .map((mac) => newcomers.get(mac))
    .find((server) => server !== undefined);
  if (!successor) return { at: startOf(file), message: `server ${name} is removed, and may be in use` };
  const { metadata } = successor.object;
  const newName = metadata.name === name ? `${metadata.namespace}/${name}` : metadata.name;
  return {
    at: successor.document.locate(["metadata", "name"]),
    message: `server ${name} is renamed to ${newName}, which has the same MAC: it would count as a new, free server, though it may be in use`,
    fix: "Keep the old name. To rename a claimed server, retire its node first.",
  };
}

function removedFrom({ now, old }: Pick<Change, "now" | "old">): Group[] {
  return old.groups.filter(({ name }) => !now.groups.some((group) => group.name === name));
}

/** The line that was edited, rather than the heading above it. */
function firstDifference(path: Path, now: Cluster, old: Cluster): Path {
  return changedPaths(specAt(now, path), specAt(old, path), path)[0] ?? path;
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
