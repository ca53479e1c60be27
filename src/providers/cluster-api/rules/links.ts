// Rules on how the objects of a cluster refer to each other.

import { groupBy, memoized, repeats } from "../../../lib/collections.ts";
import { objectAt, stringAt } from "../../../lib/json.ts";
import { formatId, isReferenceOnly, parseId } from "../../../lib/kube/object.ts";
import { formatSelector, type Labels, selects } from "../../../lib/kube/selector.ts";
import { didYouMean } from "../../../lib/text.ts";
import { minorsBetween, parseVersion } from "../../../lib/versions.ts";
import type { Manifests } from "../../../model/document.ts";
import { memoizedWithLookups } from "../../../model/memoized-lookups.ts";
import type { Rule } from "../../../model/provider.ts";
import {
  ALL_KINDS,
  API_SERVER_PORT,
  CLUSTER,
  CLUSTER_CLASS,
  CLUSTER_LABEL,
  CLUSTER_PARTS,
  CONTROL_PLANE,
  CONTROL_PLANE_LABEL,
  HEALTH_CHECK,
  MACHINE,
  MACHINE_SET,
  SKIP_PREFLIGHT,
  TOPOLOGY_OWNED_LABEL,
  WORKERS,
} from "../kinds.ts";
import { clusterIdOf, idOfRef, referencesOf } from "../references.ts";
import { allShaped, findShaped, type Shaped, shaped } from "../shape.ts";
import { templatesOf } from "../topology.ts";
import type { ClassSpec, ClusterSpec, ControlPlaneSpec, HealthCheckSpec, WorkerSpec } from "../types.ts";
import { machineLabels } from "./workers.ts";

const MOST_MINORS_BEHIND = 3;
/** Guessing costs a look at every object, so only the first few mistakes get one. */
const MOST_GUESSES = 20;

export const linkRules: Rule[] = [
  {
    id: "cluster-api/missing-reference",
    severity: "error",
    reason: "A reference that leads nowhere is accepted, and the cluster then waits for ever.",
    fix: "Add the object in the same namespace, or correct the name.",
    *target(manifests) {
      const classic = allShaped<ClusterSpec>(manifests, CLUSTER, CONTROL_PLANE, ...WORKERS).filter(
        ({ spec }) => !spec.topology,
      );
      const missing = [
        ...classic.flatMap((from) =>
          referencesOf(from.manifest.object)
            .filter(({ id, path }) => !manifests.get(id) && path.at(-1) !== "secret")
            .map(({ id, path }) => ({ from, id, path: [...path, "name"] })),
        ),
        ...allShaped(manifests, ...CLUSTER_PARTS)
          .filter(({ manifest }) => !manifests.get(clusterIdOf(manifest.object)))
          .map((from) => ({
            from,
            id: clusterIdOf(from.manifest.object),
            path: ["clusterName"],
          })),
      ];
      for (const [index, { from, id, path }] of missing.entries()) {
        const fix = index < MOST_GUESSES ? guess(id, manifests) : undefined;
        yield {
          at: from.at(...path),
          message: `${from.field(...path)} names ${id}, which is not in the repository`,
          fix,
        };
      }
    },
  },
  {
    id: "cluster-api/reference-namespace",
    severity: "error",
    reason: "A reference cannot leave its namespace: old versions refuse that, and new ones ignore the field.",
    fix: "Remove the namespace, and keep the object beside the one that refers to it.",
    kinds: ALL_KINDS,
    *object(manifest) {
      const { written, namespace, field } = shaped(manifest);
      for (const { path } of referencesOf(manifest.object)) {
        const where = [...written(...path), "namespace"];
        const other = stringAt(manifest.object, ...where);
        if (other && other !== namespace)
          yield {
            at: manifest.document.locate(where),
            message: `${field(...path)} names namespace ${other}, not ${namespace}`,
          };
      }
    },
  },
  {
    id: "cluster-api/missing-template",
    severity: "error",
    reason: "No cluster can be made from a class that lacks a template.",
    fix: "Add the template in the class's namespace, or correct the name.",
    *target(manifests) {
      const classes = allShaped<ClassSpec>(manifests, CLUSTER_CLASS).filter(
        ({ manifest }) => !isReferenceOnly(manifest.object),
      );
      for (const { spec, at, name, namespace } of classes) {
        const templates = templatesOf(spec).map(({ ref, path }) => ({ id: idOfRef(ref, namespace) ?? "", path }));
        const missing = templates.filter(({ id }) => !manifests.get(id));
        if (missing.length > 0 && missing.length === templates.length) {
          yield {
            at: at(),
            severity: "warning",
            message: `no template of class ${name} is in the repository`,
            fix: "Add them, unless they reach the cluster another way.",
          };
          continue;
        }
        for (const { id, path } of missing)
          yield {
            at: at(...path, "name"),
            message: `template ${id} is not in the repository`,
            fix: guess(id, manifests),
          };
      }
    },
  },
  {
    id: "cluster-api/version-skew",
    severity: "error",
    reason:
      "No machine is created for workers that are newer than their control plane, or more than three minors older.",
    fix: "Upgrade the control plane first, then the workers, one minor at a time.",
    *target(manifests) {
      for (const { pool, behind, versions, isSkipped } of skews(manifests)) {
        if (behind >= 0 && behind <= MOST_MINORS_BEHIND) continue;
        const message = `version skew: the workers' ${versions[0]} is ${behind < 0 ? "newer" : `${behind} minors older`} than the control plane's ${versions[1]}`;
        yield { at: pool.at("template", "spec", "version"), message, ...(isSkipped && { severity: "warning" }) };
      }
    },
  },
  {
    id: "cluster-api/workers-behind",
    severity: "warning",
    reason: "kubeadm joins only a node of the control plane's minor, so the pool cannot grow or be repaired meanwhile.",
    fix: "Upgrade the workers once the control plane is done.",
    *target(manifests) {
      for (const { pool, behind, versions, isSkipped } of skews(manifests)) {
        const usesKubeadm = pool.spec.template.spec?.bootstrap.configRef?.kind?.startsWith("KubeadmConfig");
        if (!usesKubeadm || isSkipped || behind < 1 || behind > MOST_MINORS_BEHIND) continue;
        yield {
          at: pool.at("template", "spec", "version"),
          message: `the workers' version ${versions[0]} is behind the control plane's ${versions[1]}`,
        };
      }
    },
  },
  {
    id: "cluster-api/idle-health-check",
    severity: "warning",
    reason: "A health check that selects no machine repairs nothing.",
    fix: "Select labels that a control plane or a pool of that cluster gives its machines.",
    *target(manifests) {
      const checks = allShaped<HealthCheckSpec>(manifests, HEALTH_CHECK);
      const parts = groupBy(
        checks.length > 0 ? allShaped<WorkerSpec>(manifests, ...WORKERS, MACHINE_SET, MACHINE) : [],
        ({ manifest }) => clusterIdOf(manifest.object),
      );
      for (const { spec, at, manifest } of checks) {
        const cluster = findShaped<ClusterSpec>(manifests, clusterIdOf(manifest.object));
        if (!cluster || cluster.spec.topology) continue;
        const labels = [
          controlPlaneLabels(cluster, manifests),
          ...(parts.get(cluster.id) ?? []).map((part) =>
            part.spec.template ? machineLabels(part) : (part.manifest.object.metadata.labels ?? {}),
          ),
        ];
        if (labels.some((each) => selects(spec.selector, each))) continue;
        yield {
          at: at("selector"),
          message: `the health check's selector ${formatSelector(spec.selector)} matches no machine of cluster ${cluster.name}`,
        };
      }
    },
  },
  {
    id: "cluster-api/shared",
    severity: "error",
    reason: "Two clusters would fight over one endpoint, control plane or infrastructure object.",
    fix: "Give each cluster its own.",
    *target(manifests) {
      const clusters = allShaped<ClusterSpec>(manifests, CLUSTER);
      const keys = {
        controlPlaneEndpoint: ({ spec: { controlPlaneEndpoint: at } }: Shaped<ClusterSpec>) =>
          at?.host ? `${at.host}:${at.port ?? API_SERVER_PORT}` : undefined,
        controlPlaneRef: ({ spec, namespace }: Shaped<ClusterSpec>) => idOfRef(spec.controlPlaneRef, namespace),
        infrastructureRef: ({ spec, namespace }: Shaped<ClusterSpec>) => idOfRef(spec.infrastructureRef, namespace),
      };
      for (const [field, keyOf] of Object.entries(keys)) {
        const path = [field, field.endsWith("Ref") ? "name" : "host"];
        for (const [cluster, first] of repeats(clusters, keyOf)) {
          yield {
            at: cluster.at(...path),
            message: `clusters ${first.name} and ${cluster.name} share the ${field} ${keyOf(cluster)}`,
            related: [first.at(...path)],
          };
        }
      }
    },
  },
  {
    id: "cluster-api/generated",
    severity: "warning",
    reason: "Controllers make and own these objects, and would fight git over them.",
    fix: "Remove it from the repository.",
    *object({ id, kind, object, document }) {
      if (kind === CLUSTER || object.metadata.labels?.[TOPOLOGY_OWNED_LABEL] === undefined) return;
      yield {
        at: document.locate(["metadata", "labels", TOPOLOGY_OWNED_LABEL], "key"),
        message: `${id} is generated and owned by a cluster's topology`,
      };
    },
    *target(manifests) {
      for (const { id, object, document } of manifests.allOfKind("Secret")) {
        const { name, namespace } = object.metadata;
        const cluster = /^(.*)-kubeconfig$/.exec(name)?.[1];
        if (!cluster || !manifests.get(formatId({ kind: CLUSTER, namespace, name: cluster }))) continue;
        yield {
          at: document.locate(["metadata", "name"]),
          message: `${id} is the kubeconfig that Cluster API generates`,
        };
      }
    },
  },
];

function guess(id: string, manifests: Manifests): string | undefined {
  const { kind, name, namespace } = parseId(id);
  const namesake = manifests.all.find(
    ({ object }) => object.metadata.name === name && object.kind === kind.split(".")[0],
  );
  const siblings = manifests.ofKind(kind).filter(({ object }) => object.metadata.namespace === namespace);
  return (
    didYouMean(
      name,
      siblings.map(({ object }) => object.metadata.name),
    ) ??
    (namesake && `There is ${namesake.id}: check the group and the namespace.`)
  );
}

/** The pools whose version is another than their control plane's. */
const skews = memoized((manifests: Manifests) =>
  allShaped<WorkerSpec>(manifests, ...WORKERS)
    .map((pool) => skewOf([pool], manifests))
    .filter((skew) => skew !== undefined),
);

const skewOf = memoizedWithLookups(([pool]: [Shaped<WorkerSpec>], manifests) => {
  const cluster = findShaped<ClusterSpec>(manifests, clusterIdOf(pool.manifest.object));
  const controlPlane = findShaped<ControlPlaneSpec>(
    manifests,
    idOfRef(cluster?.spec.controlPlaneRef, cluster?.namespace),
  );
  const versions = [
    pool.spec.template.spec?.version,
    stringAt(controlPlane?.json, "version") ?? cluster?.spec.topology?.version,
  ];
  if (versions[0] === versions[1]) return undefined;
  const [own, theirs] = versions.map(parseVersion);
  const bootstrap = manifests.get(idOfRef(pool.spec.template.spec?.bootstrap.configRef, pool.namespace) ?? "");
  const isSkipped = [pool.manifest, bootstrap].some(
    (each) => each?.object.metadata.annotations?.[SKIP_PREFLIGHT] !== undefined,
  );
  return own && theirs && { pool, versions, behind: minorsBetween(own, theirs), isSkipped };
});

function controlPlaneLabels({ spec, name, namespace }: Shaped<ClusterSpec>, manifests: Manifests): Labels {
  const controlPlane = manifests.get(idOfRef(spec.controlPlaneRef, namespace) ?? "");
  const own = objectAt(controlPlane?.object, "spec", "machineTemplate", "metadata", "labels") as Labels;
  return {
    ...own,
    [CLUSTER_LABEL]: name,
    [CONTROL_PLANE_LABEL]: "",
    "cluster.x-k8s.io/control-plane-name": spec.controlPlaneRef?.name ?? "",
  };
}
