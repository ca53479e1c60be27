// Checks edits of install-configs and of Hive's objects.

import { digest } from "../../../lib/digest.ts";
import { canonicalJson, formatPath, type Json, type Path, sameJson, startsWith, valueAt } from "../../../lib/json.ts";
import { withoutFields } from "../../../lib/json-pointer.ts";
import type { KubeObject } from "../../../lib/kube/object.ts";
import type { Manifest } from "../../../model/document.ts";
import { type Problem, startOf } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { baseDomainOf, type Cluster, clusterOf, clustersIn } from "../clusters.ts";
import { installDifferences, realChanges } from "../differences.ts";
import { CLUSTER_DEPLOYMENT, HIVE_POOL, INSTALL_CONFIG, PREFIX, REFERRING_SETTINGS } from "../kinds.ts";
import { COPIED, poolPlatform } from "../render.ts";
import { type Flaw, info, inSite, problemOf, WARNING } from "./define.ts";

const MUTABLE_IN_DEPLOYMENT = [
  "/spec/certificateBundles",
  "/spec/clusterMetadata",
  "/spec/controlPlaneConfig",
  "/spec/ingress",
  "/spec/installed",
  "/spec/preserveOnDelete",
  "/spec/clusterPoolRef",
  "/spec/powerState",
  "/spec/hibernateAfter",
  "/spec/installAttemptsLimit",
  "/spec/platform/agentBareMetal/agentSelector",
  "/spec/platform/aws/privateLink/additionalAllowedPrincipals",
  "/spec/platform/gcp/discardLocalSsdOnHibernate",
];
const MUTABLE_IN_POOL = ["/spec/replicas", "/spec/autoscaling", "/spec/labels", "/spec/machineLabels", "/spec/taints"];
const SECOND_POOL = "Add a second pool as a MachinePool file, and scale this one down.";

export const changeRules: Rule[] = [
  {
    ...info(
      "immutable",
      "error",
      "Hive refuses the change, and fleetwright never deletes a cluster to get round that.",
      "Keep the old value, or build a new cluster.",
    ),
    refused: "always",
    kinds: [INSTALL_CONFIG, CLUSTER_DEPLOYMENT, HIVE_POOL],
    edit(manifest, before) {
      if (manifest.kind !== INSTALL_CONFIG) return hiveProblems(manifest, before);
      const [now, old] = [clusterOf(manifest), clusterOf(before)];
      if (areNamesakes(now, old)) return [];
      return immutableFlaws(now, old).map((flaw) => ({ ...problemOf(now, flaw), ...(!old.isApplied && WARNING) }));
    },
  },
  {
    ...info(
      "install-only",
      "warning",
      "It is read only during an install. It can mend a failing one, but an installed cluster ignores it.",
      "On a running cluster, make the change through its own API.",
    ),
    kinds: [INSTALL_CONFIG],
    edit(manifest, before) {
      const [now, old] = [clusterOf(manifest), clusterOf(before)];
      return now.platform === old.platform && !areNamesakes(now, old)
        ? installOnlyPaths(now, old).map((path) =>
            problemOf(now, [path, "is changed, which an installed cluster ignores", { at: now.at(path, "key") }]),
          )
        : [];
    },
  },
  {
    ...info(
      "cluster-removed",
      "warning",
      "Another name or namespace makes a second cluster. The old one is kept until its deletion is approved.",
      "If that is meant, approve the deletion: `fleetwright plan` prints the line.",
    ),
    *change(manifests, before) {
      for (const { manifest, name, isApplied } of clustersIn(before).filter((old) => !manifests.get(old.manifest.id))) {
        const fate = isApplied
          ? "it is orphaned, and deleting it destroys it"
          : "it was never applied, so nothing is deleted";
        yield {
          at: startOf(manifest.file),
          message: `cluster ${name} is removed or renamed: ${fate}`,
          subjects: [manifest.id],
        };
      }
    },
  },
];

/** Edits are paired by id, which two clusters that are not applied may share. */
function areNamesakes(now: Cluster, old: Cluster): boolean {
  return !now.isApplied && !old.isApplied && now.manifest.file !== old.manifest.file && now.domain !== old.domain;
}

function immutableFlaws(now: Cluster, old: Cluster): Flaw[] {
  if (now.platform !== old.platform)
    return [[inSite(now), `cannot replace platform ${old.platform}: it is immutable`, { to: now.platform }]];
  return [
    ...changed(["metadata", "name"], old.name, now.name),
    ...changed(["baseDomain"], baseDomainOf(old.config), baseDomainOf(now.config)),
    ...(COPIED[now.platform] ?? []).flatMap((field) => changed(inSite(now, field), old.site[field], now.site[field])),
    ...REFERRING_SETTINGS.filter((key) => old.settings[key] && now.settings[key]).flatMap((key) =>
      changed(
        ["metadata", "annotations", PREFIX + key],
        old.settings[key],
        now.settings[key],
        key === "image-set"
          ? "Keep it. A new image set is no upgrade: upgrade through the cluster's own API."
          : undefined,
      ),
    ),
    ...workerPoolFlaws(now, old),
  ];
}

/** One flaw for each field at or below `path` that has changed. */
function changed(path: Path, from: Json | undefined, to: Json | undefined, fix?: string): Flaw[] {
  return realChanges(from, to).map((inner) => {
    const was = valueAt(from, ...inner) ?? null;
    const fault = `is immutable, and was ${was === null ? "not set" : canonicalJson(was)}`;
    return [[...path, ...inner], fault, { fix, to: digest(to ?? null) }];
  });
}

function workerPoolFlaws(now: Cluster, old: Cluster): Flaw[] {
  const [pool, oldPool] = [now, old].map(poolPlatform);
  if (oldPool === undefined || sameJson(pool, oldPool)) return [];
  const edits = changed(now.worker.machinePath, old.worker.machine, now.worker.machine, SECOND_POOL);
  if (edits.length > 0) return edits;
  // The pool also follows other fields, such as the architecture and the subnets.
  const fault = "would get another machine platform, and a MachinePool's is immutable";
  return [[now.worker.path, fault, { fix: SECOND_POOL, to: digest(pool ?? null) }]];
}

function installOnlyPaths(now: Cluster, old: Cluster): Path[] {
  const refused = immutableFlaws(now, old).map(([path]) => path);
  const plugin = ["networking", "networkType"];
  // Each apiVersion has its own default, and moving to v1 is only a respelling.
  const ignored = [...refused, ...(now.isWritten(plugin) || old.isWritten(plugin) ? [] : [plugin])];
  const isRespelt = (path: Path) =>
    startsWith(path, now.worker.machinePath) &&
    isDefaultWrittenOut(now, old, path.slice(now.worker.machinePath.length));
  const paths = installDifferences(old.config, now.config).filter(
    (path) => !ignored.some((start) => startsWith(path, start)) && !isRespelt(path),
  );
  const isUnfollowed = now.isApplied && !poolPlatform(now) && now.worker.replicas !== old.worker.replicas;
  return [...paths, ...(isUnfollowed ? [[...now.worker.path, "replicas"]] : [])];
}

/** Such as the instance type that the MachinePool had all along. */
function isDefaultWrittenOut(now: Cluster, old: Cluster, field: Path): boolean {
  const given = [now, old].map(({ worker }) => valueAt(worker.machine, ...field)).find((value) => value !== undefined);
  return [now, old].every((cluster) => sameJson(valueAt(poolPlatform(cluster), ...field), given));
}

function hiveProblems({ kind, object, document }: Manifest, before: Manifest): Problem[] {
  const mutable = kind === HIVE_POOL ? MUTABLE_IN_POOL : MUTABLE_IN_DEPLOYMENT;
  const fixedPart = (each: KubeObject) => withoutFields(each, mutable).spec;
  return realChanges(fixedPart(before.object), fixedPart(object))
    .map((path) => ["spec", ...path])
    .map((path) => ({
      at: document.locate(path),
      message: `${formatPath(path)} of a ${object.kind} is immutable`,
      fix: kind === HIVE_POOL ? SECOND_POOL : undefined,
    }));
}
