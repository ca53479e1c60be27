// Forms a target for each workload cluster: one that gets add-ons, or that an entry point has a kubeconfig for.

import { kindOf } from "../lib/kube/object.ts";
import { type Labels, selects } from "../lib/kube/selector.ts";
import { joinReadings } from "../manifest/follower.ts";
import { READING } from "../manifest/rules.ts";
import type { FileContents } from "../model/document.ts";
import { type Finding, finding, isError, startOf } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, type Parent, type TargetConfig } from "../model/fleet.ts";
import type { Traits } from "../model/traits.ts";
import type { ClusterFacts, ClusterRef } from "../model/workload.ts";
import { variablesUsedIn, withClusterValues } from "./cluster-variables.ts";
import type { DesiredTarget } from "./fleet.ts";
import type { ReadAddons, TargetFiles } from "./target-files.ts";

export interface WorkloadCluster extends ClusterFacts {
  ref: ClusterRef;
  name: string;
  namespace: string;
  labels: Labels;
}

/** A target's name becomes that of a folder. A cluster with any other name has an error of its own. */
const USABLE_NAME = /^[a-z\d][a-z\d.-]{0,250}$/;
const FIXED_VARIABLES = ["name", "namespace"];

/** The clusters of a target whose provider writes a kubeconfig. */
export function workloadClustersOf({ units, manifests }: DesiredTarget, traits: Traits): WorkloadCluster[] {
  const find = (id: string) => manifests.get(id)?.object;
  return units().flatMap(({ name: unit, members: [root], asWritten: [source = root] = [] }) => {
    const [ofRoot, ofSource] = [traits.of(kindOf(root.object)), traits.of(kindOf(source.object))];
    if (!ofRoot.kubeconfigSecret) return [];
    const { name, namespace = "", labels = {} } = (ofSource.isCluster ? source : root).object.metadata;
    const facts = { ...ofRoot.clusterFacts?.(root.object, find), ...ofSource.clusterFacts?.(source.object, find) };
    return [{ ...facts, name, namespace, labels, ref: { unit, root: root.id, apiVersion: root.object.apiVersion } }];
  });
}

/** Its `rollout` makes it follow each change until that is ready, which the others may be waiting for. */
export function workloadConfig(config: TargetConfig, suffix: string, parent: Omit<Parent, "target">): TargetConfig {
  const { name, formerNames, fleet, backend, ownership, drift, suspend, stage, rollout } = config;
  return {
    name: `${name}.${suffix}`,
    formerNames: formerNames.map((former) => `${former}.${suffix}`),
    parent: { ...parent, target: name, rollout },
    ...{ fleet, backend, ownership, drift, namespace: "default", providers: {}, declared: false, rollout: {} },
    ...(suspend !== undefined && { suspend }),
    ...(stage !== undefined && { stage }),
  };
}

/** `followed` are the clusters that the target's entry points have a kubeconfig for. */
export async function workloadTargetsOf(
  target: DesiredTarget,
  followed: readonly TargetFiles[],
  { fleet, traits, readAddons }: { fleet: Fleet; traits: Traits; readAddons: ReadAddons },
): Promise<TargetFiles[]> {
  const { config } = target;
  if (!config.addons && followed.length === 0) return [];
  const targets = new Map(followed.map((each) => [each.config.name, each]));
  const clusters = workloadClustersOf(target, traits);
  for (const cluster of clusters) {
    const suffix = `${cluster.namespace}.${cluster.name}`;
    const reached = targets.get(`${config.name}.${suffix}`);
    if (!reached && !config.addons) continue;
    const matching = (config.addons ?? []).filter(({ selector = {} }) => selects(selector, cluster.labels));
    const written = await readAddons(matching.flatMap(({ paths }) => paths));
    const readsCluster = [...written.values()].flatMap(variablesUsedIn).some((name) => !FIXED_VARIABLES.includes(name));
    const parent = {
      ...reached?.config.parent,
      cluster: cluster.ref,
      readsCluster,
      getsNothing: !reached && matching.length === 0,
    };
    const files = filledIn(written, cluster, { group: `target ${config.name}`, size: clusters.length });
    const own = { ...reached?.config, ...workloadConfig(config, suffix, parent) };
    targets.set(own.name, {
      findings: [],
      ...reached,
      config: own,
      files: reached ? joinFiles(files, reached.files) : files,
    });
  }
  return [...targets.values()]
    .filter((each) => USABLE_NAME.test(each.config.name))
    .map((each) => withNameChecked(each, fleet));
}

function filledIn(
  files: TargetFiles["files"],
  cluster: WorkloadCluster,
  among: { group: string; size: number },
): TargetFiles["files"] {
  const { name, namespace, version, endpoint, podCidr, serviceCidr, labels } = cluster;
  const values = new Map([
    ...Object.entries({ name, namespace, version, endpoint, podCidr, serviceCidr }),
    ...Object.entries(labels).map(([key, value]) => [`labels.${key}`, String(value)] as const),
  ]);
  const label = { ...among, noun: "cluster", name };
  return new Map([...files].map(([path, contents]) => [path, withClusterValues(contents, { label, values })]));
}

function joinFiles(first: TargetFiles["files"], second: TargetFiles["files"]): TargetFiles["files"] {
  const files = new Map<string, FileContents | undefined>(first);
  for (const [path, contents] of second) {
    const other = files.get(path);
    files.set(path, other && contents ? joinReadings([other, contents]) : (contents ?? other));
  }
  return files;
}

/** The target that the settings list keeps its name. */
function withNameChecked(target: TargetFiles, { targets }: Fleet): TargetFiles {
  const { name } = target.config;
  if (!targets.some((each) => each.name === name)) return target;
  const message = `the workload cluster ${name} has the name of a target`;
  const findings = [finding(READING.config, { at: startOf(CONFIG_FILE), message, fix: "Rename that target." })];
  return { ...target, config: { ...target.config, name: `${name}.cluster` }, findings };
}

/** A commit that a target refuses does not reach its workload clusters either. One error is enough to say so. */
export function withErrorOfParent(target: DesiredTarget, parent: DesiredTarget | undefined): DesiredTarget {
  const error: Finding | undefined = parent?.findings.find((found) => isError(found) && !found.subjects);
  return error ? { ...target, findings: [...target.findings, error] } : target;
}
