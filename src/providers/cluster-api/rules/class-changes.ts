// The rule on an edit to a ClusterClass, and on a cluster that moves to another class.

import type { Path } from "../../../lib/json.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { CLUSTER_CLASS } from "../kinds.ts";
import { kindOfRef } from "../references.ts";
import { allShaped, findShaped } from "../shape.ts";
import { definesHealthCheck, type TopologyCluster, templatesOf } from "../topology.ts";
import type { ClassSpec } from "../types.ts";
import { type Fault, problemsAt } from "./fault.ts";
import { keptTopologies, pairedParts } from "./topology-pairs.ts";

export const classChangeRules: Rule[] = [
  {
    id: "cluster-api/class-incompatible",
    refused: "always",
    severity: "error",
    reason: "A running cluster cannot move to other kinds of template, or lose what it uses of its class.",
    fix: "Keep what the cluster uses, and make a new class for the rest.",
    *change(manifests, before) {
      const used = new Set<string>();
      for (const [now, old] of keptTopologies(manifests, before)) {
        if (now.classId === old.classId) used.add(now.classId);
        const subjects = [now.cluster.id, now.classId];
        const at = () =>
          now.classId === old.classId && now.clusterClass
            ? now.clusterClass.at()
            : now.cluster.at("topology", "classRef", "name");
        if (now.classId === old.classId && old.clusterClass && !manifests.get(now.classId)) {
          yield { at: at(), message: `${now.classId} is deleted while cluster ${now.cluster.name} uses it`, subjects };
        }
        for (const problem of incompatibilities(now, old)) yield { ...problem, subjects };
      }
      // The webhook refuses another kind even in a class that no cluster uses.
      for (const now of allShaped<ClassSpec>(manifests, CLUSTER_CLASS).filter(({ id }) => !used.has(id))) {
        const old = findShaped<ClassSpec>(before, now.id);
        for (const problem of old ? problemsAt(now, [], kindChanges(now.spec, old.spec, `class ${now.name}`)) : [])
          yield { ...problem, subjects: [now.id] };
      }
    },
  },
];

/** The kinds of bootstrap templates may change. */
function* kindChanges(now: ClassSpec, old: ClassSpec, owner: string): Iterable<Fault> {
  for (const { role, purpose, workerClass, ref, path } of templatesOf(now)) {
    const was = templatesOf(old).find(
      (each) => each.role === role && each.purpose === purpose && each.workerClass === workerClass,
    )?.ref;
    if (purpose === "bootstrap" || !was || kindOfRef(was) === kindOfRef(ref)) continue;
    yield [
      [...path, "kind"],
      `the ${purpose} template of ${owner} cannot change its kind from ${kindOfRef(was)} to ${kindOfRef(ref)}`,
    ];
  }
  if (!now.controlPlane?.machineInfrastructure !== !old.controlPlane?.machineInfrastructure)
    yield [["controlPlane"], `the control plane of ${owner} cannot gain or lose its machineInfrastructure`];
}

function* incompatibilities(now: TopologyCluster, old: TopologyCluster): Iterable<Problem> {
  const [newClass, oldClass] = [now.clusterClass, old.clusterClass];
  if (!newClass || !oldClass || newClass.manifest === oldClass.manifest) return;
  const place = (...path: Path) =>
    now.classId === old.classId ? newClass.at(...path) : now.cluster.at("topology", "classRef", "name");
  for (const [path, message] of kindChanges(newClass.spec, oldClass.spec, `cluster ${now.cluster.name}`))
    yield { at: place(...path), message };
  for (const loss of now.classId === old.classId ? losses(now, old) : []) {
    yield { at: place(), message: `${loss} is removed from the class while cluster ${now.cluster.name} uses it` };
  }
}

function* losses(now: TopologyCluster, old: TopologyCluster): Iterable<string> {
  const { version } = now.topology;
  const [listed, wasListed] = [now, old].map(({ clusterClass }) =>
    clusterClass?.spec.kubernetesVersions?.includes(version),
  );
  if (listed === false && wasListed) yield `version ${version}`;
  for (const { part, was } of pairedParts(now, old).filter((pair) => pair.part.entry.class === pair.was.entry.class)) {
    const needsCheck = part.entry.healthCheck?.enabled && !definesHealthCheck(part.entry);
    if (was.inClass && !part.inClass) yield `worker class ${part.entry.class}`;
    else if (needsCheck && definesHealthCheck(was.inClass) && !definesHealthCheck(part.inClass))
      yield `the health check of ${part.name}`;
  }
}
