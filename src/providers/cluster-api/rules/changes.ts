// Rules on a change to clusters as a whole: their bootstrap templates, variables, pools and namespaces.

import { kindOfId, NAMESPACE } from "../../../lib/kube/object.ts";
import { type Problem, startOf } from "../../../model/finding.ts";
import type { Context, Rule } from "../../../model/provider.ts";
import { CLUSTER, KUBEADM_CONFIG_TEMPLATE, MACHINE_DEPLOYMENT, REPLICAS_MANAGED_BY, WORKERS } from "../kinds.ts";
import { clusterIdOf, idOfRef } from "../references.ts";
import { allShaped, changedShaped, findShaped } from "../shape.ts";
import {
  definitionsOf,
  isAutoscaled,
  partsOf,
  type TopologyCluster,
  variableLists,
  variableValue,
} from "../topology.ts";
import type { WorkerSpec } from "../types.ts";
import { differs, NEW_NAME } from "./edits.ts";
import { inVariable } from "./topology.ts";
import { keptParts, keptTopologies } from "./topology-pairs.ts";

export const changeRules: Rule[] = [
  {
    id: "cluster-api/bootstrap-template-edited",
    severity: "warning",
    reason: "Editing a KubeadmConfigTemplate is accepted, but only later machines get the change.",
    fix: NEW_NAME,
    *change(manifests, before) {
      if (changedShaped(manifests, before, KUBEADM_CONFIG_TEMPLATE).length === 0) return;
      const used = allShaped<WorkerSpec>(manifests, MACHINE_DEPLOYMENT).map(({ spec, namespace }) =>
        idOfRef(spec.template.spec?.bootstrap.configRef, namespace),
      );
      for (const id of new Set(used.filter((each) => each && kindOfId(each) === KUBEADM_CONFIG_TEMPLATE))) {
        const [now, old] = [findShaped(manifests, id), findShaped(before, id)];
        if (!now || !old || now.manifest === old.manifest || !differs(now.manifest, old.manifest, "template", "spec"))
          continue;
        yield {
          at: now.at("template", "spec"),
          message: `${now.name} is edited in place: there is no rollout, so existing machines keep the old settings`,
          subjects: [now.id],
        };
      }
    },
  },
  {
    id: "cluster-api/variable-changed",
    refused: "always",
    severity: "error",
    reason: "A CEL rule of the class forbids this change to a variable.",
    fix: "Keep the old value.",
    *change(manifests, before, context) {
      for (const [now, old] of keptTopologies(manifests, before)) yield* variableTransitions(now, old, context);
    },
  },
  {
    id: "cluster-api/replicas-dropped",
    severity: "warning",
    reason: "Without replicas or both autoscaler annotations, a pool falls to one machine.",
    fix: "Keep replicas, or add both autoscaler annotations.",
    *change(manifests, before) {
      const pools = changedShaped<WorkerSpec>(manifests, before, ...WORKERS);
      for (const { id, name, spec, at, manifest, annotations } of pools) {
        const had = findShaped<WorkerSpec>(before, id)?.spec.replicas;
        const isManaged = isAutoscaled(manifest.object.metadata) || REPLICAS_MANAGED_BY in annotations;
        if (had !== undefined && spec.replicas === undefined && !isManaged)
          yield { at: at(), message: fallMessage(name, had), subjects: [id] };
      }
      for (const { cluster, part, was } of keptParts(manifests, before)) {
        const isDropped =
          was.entry.replicas !== undefined &&
          part.entry.replicas === undefined &&
          !isAutoscaled(part.inClass?.metadata, part.entry.metadata);
        if (isDropped)
          yield {
            at: cluster.at(...part.path),
            message: fallMessage(part.name, was.entry.replicas),
            subjects: [cluster.id],
          };
      }
    },
  },
  {
    id: "cluster-api/machines-removed",
    severity: "warning",
    reason: "Removing or renaming a cluster or a worker pool deletes its machines.",
    fix: "If that is meant, approve it: `fleetwright plan` prints the line.",
    *change(manifests, before) {
      for (const gone of [CLUSTER, ...WORKERS].flatMap((kind) => before.ofKind(kind))) {
        if (manifests.get(gone.id)) continue;
        // The pools of a cluster that is removed get no findings of their own.
        if (gone.kind !== CLUSTER && !manifests.get(clusterIdOf(gone.object))) continue;
        yield {
          at: startOf(gone.file),
          message: `${gone.id} is removed or renamed, so its machines are deleted`,
          subjects: [gone.id],
        };
      }
      for (const [now, old] of keptTopologies(manifests, before)) {
        const gone = partsOf(old).filter(
          ({ role, name }) => !partsOf(now).some((part) => part.role === role && part.name === name),
        );
        for (const { name } of gone) {
          yield {
            at: now.cluster.at("topology", "workers"),
            message: `worker pool ${name} is removed or renamed, so its machines are deleted`,
            subjects: [now.cluster.id],
          };
        }
      }
    },
  },
  {
    id: "cluster-api/namespace-removed",
    severity: "error",
    reason: "Deleting a Namespace takes the clusters in it along, without their ordered teardown.",
    fix: "Keep the Namespace until its clusters are gone.",
    *change(manifests, before) {
      for (const { id, object, document } of manifests.ofKind(CLUSTER)) {
        const namespace = `${NAMESPACE}/${object.metadata.namespace}`;
        if (!before.get(namespace) || manifests.get(namespace)) continue;
        yield {
          at: document.locate(["metadata", "namespace"]),
          message: `${namespace} is removed while ${id} remains in that namespace`,
          subjects: [namespace],
        };
      }
    },
  },
];

function fallMessage(name: string, replicas: number | undefined): string {
  const from = replicas === undefined || replicas === 1 ? "" : `from ${replicas} `;
  return `replicas is removed from ${name}, which falls ${from}to 1`;
}

function* variableTransitions(now: TopologyCluster, old: TopologyCluster, context: Context): Iterable<Problem> {
  if (!now.clusterClass || now.cluster.manifest === old.cluster.manifest) return;
  const { definitions } = definitionsOf(now.clusterClass);
  for (const { owner, path, variables } of variableLists(now)) {
    const earlier = variableLists(old).find((list) => list.owner === owner)?.variables ?? [];
    for (const [index, { name, value }] of variables.entries()) {
      const definition = definitions.find((each) => each.name === name);
      // A default is written into the live Cluster, so it counts as an old value too.
      const before =
        owner === "" && definition
          ? variableValue(old.topology, definition)
          : earlier.find((each) => each.name === name)?.value;
      if (!definition || before === undefined) continue;
      const subject = {
        document: now.cluster.manifest.document,
        base: now.cluster.written(...path, index, "value"),
        value,
        before,
      };
      const problems = context.embeddedSchema(definition.schema.openAPIV3Schema).check(subject);
      yield* problems.map((problem) => ({ ...inVariable(name, problem), subjects: [now.cluster.id] }));
    }
  }
}
