// Rules on a change to a cluster's version of Kubernetes.

import type { Path } from "../../../lib/json.ts";
import { compareVersions, minorsBetween, parseVersion, type Version } from "../../../lib/versions.ts";
import type { Manifests } from "../../../model/document.ts";
import { type Problem, pinAt } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { CONTROL_PLANE, WORKERS } from "../kinds.ts";
import { changedShaped, findShaped, type Shaped } from "../shape.ts";
import type { ControlPlaneSpec, WorkerSpec } from "../types.ts";
import { keptTopologies } from "./topology-pairs.ts";

const NO_VERSION_CHECK = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";

interface VersionChange {
  from: string;
  to: string;
  old: Version;
  now: Version;
  problem: Omit<Problem, "message">;
  isTopology: boolean;
  /** Its class plans the upgrade, and so may go through several minors. */
  isChained: boolean;
  /** An annotation has turned the webhook's check off. */
  isUnchecked: boolean;
}

export const versionChangeRules: Rule[] = [
  {
    id: "cluster-api/version-lowered",
    refused: "always",
    severity: "error",
    reason: "Kubernetes and etcd cannot be downgraded safely.",
    fix: "Pin the cluster at its version, or move forward to one with the fix.",
    *change(manifests, before) {
      for (const { from, to, old, now, problem, isTopology, isUnchecked } of versionChanges(manifests, before)) {
        if (compareVersions(now, old) >= 0) continue;
        const isMild = isTopology ? isUnchecked : minorsBetween(old, now) === 0;
        yield {
          ...problem,
          message: `version is lowered from ${from} to ${to}`,
          ...(isMild ? { severity: "warning" } : pinAt(from)),
        };
      }
      yield* loweredWorkers(manifests, before);
    },
  },
  {
    id: "cluster-api/version-skipped",
    refused: "always",
    severity: "error",
    reason: "Kubernetes is upgraded one minor at a time.",
    fix: "Go through each minor in a commit of its own, or list kubernetesVersions in the class.",
    *change(manifests, before) {
      for (const { from, to, old, now, problem, isChained, isUnchecked } of versionChanges(manifests, before)) {
        if (minorsBetween(old, now) <= 1 || isChained) continue;
        yield {
          ...problem,
          message: `version skips a minor, from ${from} to ${to}`,
          ...(isUnchecked && { severity: "warning" }),
        };
      }
    },
  },
];

/** Cluster API lets workers go back. It is a warning, as someone who pins a control plane may forget its workers. */
function* loweredWorkers(manifests: Manifests, before: Manifests): Iterable<Problem> {
  for (const pool of changedShaped<WorkerSpec>(manifests, before, ...WORKERS)) {
    const [from, to] = [findShaped<WorkerSpec>(before, pool.id), pool].map((each) => each?.spec.template.spec?.version);
    const [old, now] = [from, to].map(parseVersion);
    if (!old || !now || minorsBetween(old, now) === 0 || compareVersions(now, old) >= 0) continue;
    yield {
      at: pool.at("template", "spec", "version"),
      message: `the workers' version is lowered from ${from} to ${to}, so their machines are replaced by older ones`,
      fix: `Unless you mean to roll them back, pin them at ${from} too.`,
      severity: "warning",
    };
  }
}

/** Undefined if the version is the same, or if either one does not parse. */
function changeOfVersion(holder: Shaped<unknown>, path: Path, from: string | undefined, to: string) {
  const [old, now] = [from, to].map(parseVersion);
  if (!from || !old || !now || from === to) return undefined;
  return { from, to, old, now, problem: { at: holder.at(...path), subjects: [holder.id], to } };
}

function* versionChanges(manifests: Manifests, before: Manifests): Iterable<VersionChange> {
  for (const controlPlane of changedShaped<ControlPlaneSpec>(manifests, before, CONTROL_PLANE)) {
    const from = findShaped<ControlPlaneSpec>(before, controlPlane.id)?.spec.version;
    const change = changeOfVersion(controlPlane, ["version"], from, controlPlane.spec.version);
    if (change) yield { ...change, isTopology: false, isChained: false, isUnchecked: false };
  }
  for (const [{ cluster, topology, clusterClass }, old] of keptTopologies(manifests, before)) {
    const change = changeOfVersion(cluster, ["topology", "version"], old.topology.version, topology.version);
    if (!change) continue;
    const { kubernetesVersions, upgrade } = clusterClass?.spec ?? {};
    const isChained = Boolean(kubernetesVersions?.length || upgrade?.external?.generateUpgradePlanExtension);
    yield { ...change, isTopology: true, isChained, isUnchecked: NO_VERSION_CHECK in cluster.annotations };
  }
}
