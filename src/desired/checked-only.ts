// Forms the targets that no settings list: the other clusters of entry points, and the catalog, which is never applied.

import { posix } from "node:path";
import { groupBy } from "../lib/collections.ts";
import { quote } from "../lib/text.ts";
import type { ValidSettings } from "../manifest/fleet-config.ts";
import type { RepositoryView } from "../manifest/renderer.ts";
import { READING } from "../manifest/rules.ts";
import { kubeconfigsIn, type Trail } from "../model/entry-point.ts";
import { type Finding, finding, type Location } from "../model/finding.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import { emptyPath, type TargetFiles } from "./target-files.ts";
import { asTargetName } from "./target-names.ts";
import { workloadConfig } from "./workload-targets.ts";

/** Of its parent's settings, it has only what the checks need. */
function checkedOnly({ fleet, backend, ownership, namespace, providers }: TargetConfig, name: string): TargetConfig {
  const defaults = { formerNames: [], drift: "report", declared: false, isCheckedOnly: true } as const;
  return { ...defaults, name, fleet, backend, ownership, namespace, providers };
}

type Clusters = ReadonlyMap<string, TargetFiles["files"]>;

/**
 * A cluster that a target of the settings has as its destination gets no second target.
 * One without a kubeconfig on this target is only checked.
 */
export function otherClusters(
  config: TargetConfig,
  { clusters, trails }: { clusters: Clusters; trails: readonly Trail[] },
  { targets }: Fleet,
): TargetFiles[] {
  const taken = ["", ...targets.map(({ destination }) => destination)];
  const secrets = kubeconfigsIn(trails);
  return [...(config.destination ? [] : clusters)]
    .filter(([cluster]) => !taken.includes(cluster))
    .map(([cluster, files]) => {
      const secret = secrets.get(cluster);
      if (!secret)
        return { config: checkedOnly(config, asTargetName(`${config.name}.${cluster}`)), files, findings: [] };
      return {
        config: { ...workloadConfig(config, cluster, { secret }), destination: cluster },
        files,
        findings: [],
        followed: { trails, liveIds: [] },
      };
    });
}

/** An entry point that cannot be read may be the one that sends objects to the destination. */
export function destinationFindings({ destination = "" }: TargetConfig, clusters: Clusters, at: Location): Finding[] {
  const onTheWay = [...(clusters.get("")?.values() ?? [])].flatMap((contents) => contents?.findings ?? []);
  const hiding = onTheWay.filter(({ hidesObjects }) => hidesObjects);
  if (clusters.has(destination)) return hiding;
  const others = [...clusters.keys()].filter(Boolean);
  const fix = others.length > 0 ? `They name these clusters: ${others.join(", ")}.` : "Remove destination.";
  return [
    ...hiding,
    finding(READING.emptyPath, { at, message: `no entry point sends objects to ${quote(destination)}`, fix }),
  ];
}

/** A kustomization stands for its folder, so each folder is one alternative: a build, or its plain files together. */
export function alternativesIn(
  files: TargetFiles["files"],
  { fleet, locate }: ValidSettings,
  view: RepositoryView,
): TargetFiles[] {
  const [first] = fleet.targets;
  if (!first) return [];
  const config = (name: string) => checkedOnly({ ...first, namespace: "default", providers: {} }, name);
  const findings = fleet.catalog.flatMap((path, index) =>
    view.select(path).length > 0
      ? []
      : emptyPath(view.snapshot, `${quote(path)} of the catalog`, path, locate(["spec", "catalog", index])),
  );
  const folders = groupBy(files, ([path]) => posix.dirname(path));
  const alternatives = [...folders].map(([folder, own]) => ({
    config: config(folder),
    files: new Map(own),
    findings: [],
  }));
  return findings.length > 0 ? [...alternatives, { config: config("."), files: new Map(), findings }] : alternatives;
}
