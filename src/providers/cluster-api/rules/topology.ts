// Rules on a Cluster against its ClusterClass.

import { canonicalJson, type Json, type Path, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { didYouMean, quote, someOf } from "../../../lib/text.ts";
import type { Manifests } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Context, Rule } from "../../../model/provider.ts";
import { CLUSTER } from "../kinds.ts";
import { idOfRef } from "../references.ts";
import { findShaped, type Shaped } from "../shape.ts";
import {
  autoscalerBounds,
  definesHealthCheck,
  definitionsOf,
  partsOf,
  patchSelects,
  type TopologyCluster,
  templatesOf,
  topologyClusters,
  variableLists,
} from "../topology.ts";
import type { ClassSpec, Operation, Variable } from "../types.ts";
import { VARIABLES } from "../webhook-defaults.ts";

const DEFINITION_FROM = VARIABLES.map((variable) => `${variable}/definitionFrom`);

type ClassedCluster = TopologyCluster & { clusterClass: Shaped<ClassSpec> };

function classedClusters(manifests: Manifests): ClassedCluster[] {
  return topologyClusters(manifests).filter((each): each is ClassedCluster => each.clusterClass !== undefined);
}

/** They run on every Cluster on every revision, so a change to a class is checked against all its users. */
export const topologyRules: Rule[] = [
  {
    id: "cluster-api/class-elsewhere",
    severity: "warning",
    reason: "Without its class, a cluster's variables and worker classes cannot be checked.",
    fix: "Add the ClusterClass, unless it reaches the cluster another way.",
    *target(manifests) {
      for (const { cluster, classId } of topologyClusters(manifests).filter((each) => !manifests.get(each.classId))) {
        yield { at: cluster.at("topology", "classRef", "name"), message: `${classId} is not in the repository` };
      }
    },
  },
  {
    id: "cluster-api/topology",
    severity: "error",
    reason: "A Cluster may ask only for what its class offers.",
    fix: "Correct the Cluster, or add it to the class.",
    *target(manifests) {
      for (const each of classedClusters(manifests)) {
        const { cluster, topology, clusterClass } = each;
        const listed = clusterClass.spec.kubernetesVersions ?? [];
        if (listed.length > 0 && !listed.includes(topology.version.replace(/^(?=\d)/, "v"))) {
          const message = `version ${topology.version} is not among the kubernetesVersions of class ${clusterClass.name}: ${someOf(listed, 8)}`;
          yield { at: cluster.at("topology", "version"), message };
        }
        yield* partProblems(each);
      }
      yield* workerClassProblems(manifests);
    },
  },
  {
    id: "cluster-api/topology-control-plane-size",
    severity: "error",
    reason: "An even control plane with stacked etcd is accepted here, and refused only when it is generated.",
    fix: "Use 1, 3 or 5 replicas.",
    *target(manifests) {
      for (const { cluster, topology, clusterClass } of classedClusters(manifests)) {
        const replicas = topology.controlPlane?.replicas ?? 1;
        if (replicas % 2 !== 0 || !hasStackedEtcd(clusterClass, manifests)) continue;
        yield {
          at: cluster.at("topology", "controlPlane", "replicas"),
          message: `the control plane's replicas must be odd, and ${replicas} is even`,
        };
      }
    },
  },
  {
    id: "cluster-api/variable",
    severity: "error",
    reason: "A cluster's variables must be defined by its class, and satisfy their schemas there.",
    fix: "Correct the variable.",
    target: variableProblems,
  },
  {
    id: "cluster-api/definition-from",
    severity: "warning",
    reason: "Cluster API 1.10 refuses definitionFrom, and later versions drop it.",
    fix: "Remove the field.",
    kinds: [CLUSTER],
    *object({ object, document }) {
      for (const path of findFields(object, DEFINITION_FROM)) {
        if (valueAt(object, ...path))
          yield { at: document.locate(path, "key"), message: "definitionFrom is no longer supported" };
      }
    },
  },
];

export function* variableProblems(manifests: Manifests, context: Context): Iterable<Problem> {
  for (const each of classedClusters(manifests)) {
    const { cluster, topology, clusterClass } = each;
    const isSet = (name: string) => topology.variables?.some((variable) => variable.name === name);
    for (const { name, required, schema } of definitionsOf(clusterClass).definitions) {
      if (!required || isSet(name) || schema.openAPIV3Schema.default !== undefined) continue;
      const message = `variable ${name} is required by class ${clusterClass.name}, and cluster ${cluster.name} does not set it`;
      yield {
        at: cluster.at("topology", "variables"),
        message,
        fix: "Add it under spec.topology.variables; an override is not enough.",
      };
    }
    for (const list of variableLists(each)) yield* valueProblems(each, list, context);
  }
}

export function* workerClassProblems(manifests: Manifests): Iterable<Problem> {
  for (const each of classedClusters(manifests)) {
    const { cluster, clusterClass } = each;
    for (const { role, path, entry, inClass } of partsOf(each)) {
      if (inClass || role === "controlPlane") continue;
      const known = (clusterClass.spec.workers?.[role] ?? []).map((worker) => worker.class ?? "");
      const message = `worker class ${quote(entry.class ?? "")} is not among the ${role} of class ${clusterClass.name}: ${someOf(known, 8) || "none"}`;
      yield { at: cluster.at(...path, "class"), message, fix: didYouMean(entry.class ?? "", known) };
    }
  }
}

function* partProblems(each: ClassedCluster): Iterable<Problem> {
  const { cluster } = each;
  for (const { role, name, path, entry, inClass } of partsOf(each)) {
    const { min, max } = autoscalerBounds(inClass?.metadata, entry.metadata);
    if (role === "machineDeployments" && entry.replicas !== undefined && (min ?? max) !== undefined) {
      yield {
        at: cluster.at(...path, "replicas"),
        message: `${name} has replicas beside an autoscaler annotation`,
        fix: "Remove replicas, or the annotations.",
      };
    }
    if (role === "controlPlane" && definesHealthCheck(entry) && !inClass?.machineInfrastructure) {
      const message = "the control plane can have no health check, as its class gives it no machineInfrastructure";
      yield { at: cluster.at(...path, "healthCheck"), message };
    }
    if (entry.healthCheck?.enabled && !definesHealthCheck(entry) && !definesHealthCheck(inClass)) {
      yield {
        at: cluster.at(...path, "healthCheck", "enabled"),
        message: `the health check of ${name} is enabled, but neither the Cluster nor its class defines one`,
      };
    }
  }
}

function hasStackedEtcd({ spec, namespace }: Shaped<ClassSpec>, manifests: Manifests): boolean {
  const template = templatesOf(spec).find(
    ({ purpose, ref }) => purpose === "control plane" && ref.kind === "KubeadmControlPlaneTemplate",
  );
  const content = findShaped(manifests, idOfRef(template?.ref, namespace))?.json;
  if (!template || !content) return false;
  if (valueAt(content, "template", "spec", "kubeadmConfigSpec", "clusterConfiguration", "etcd", "external"))
    return false;
  const { patches = [] } = spec;
  const operations = patches
    .flatMap(({ definitions = [] }) => definitions.filter((each) => patchSelects(each, template)))
    .flatMap((each) => each.jsonPatches);
  const maySetExternal = (operation: Operation) =>
    operation.path.endsWith("/etcd") || /etcd.*external/s.test(canonicalJson(operation as Json));
  return !operations.some(maySetExternal) && !patches.some(({ external }) => external?.generatePatchesExtension);
}

function* valueProblems(
  { cluster, clusterClass }: ClassedCluster,
  { path, variables }: { path: Path; variables: Variable[] },
  context: Context,
): Iterable<Problem> {
  const { definitions, isComplete } = definitionsOf(clusterClass);
  for (const [index, { name, value }] of variables.entries()) {
    const definition = definitions.find((each) => each.name === name);
    if (!definition) {
      const message = `variable ${name} is not defined by class ${clusterClass.name}${isComplete ? "" : ", unless by its extension"}`;
      const fix = didYouMean(
        name,
        definitions.map((each) => each.name),
      );
      yield { at: cluster.at(...path, index, "name"), message, fix, ...(!isComplete && { severity: "warning" }) };
      continue;
    }
    const subject = { document: cluster.manifest.document, base: cluster.written(...path, index, "value"), value };
    for (const problem of context.embeddedSchema(definition.schema.openAPIV3Schema).check(subject))
      yield inVariable(name, problem);
  }
}

/** People know a variable by its name, not by its place in a list. */
export function inVariable(name: string, problem: Problem): Problem {
  return { ...problem, message: problem.message.replace(/spec\.topology\S*?\]\.value/, () => `variable ${name}`) };
}
