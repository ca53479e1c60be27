// The steps of a load that go over all targets, once each of them has its files.

import { groupBy } from "../lib/collections.ts";
import type { ValidSettings } from "../manifest/fleet-config.ts";
import { type Document, indexManifests, type Manifest, type Manifests } from "../model/document.ts";
import { type Finding, isError } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, type TargetConfig } from "../model/fleet.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Traits } from "../model/traits.ts";
import type { CheckFiles } from "./check-files.ts";
import { withAllFindings } from "./findings.ts";
import type { DesiredTarget } from "./fleet.ts";
import type { Repository } from "./repository.ts";
import { checkSettings } from "./settings-rules.ts";
import type { TargetFiles } from "./target-files.ts";
import { workloadClustersOf, workloadTargetsOf } from "./workload-targets.ts";

/** A target's workload clusters come right after it. They are known only once its own files are checked. */
export async function checkTargets(
  { targets, readAddons }: Repository,
  known: { fleet: Fleet; traits: Traits },
  check: (files: TargetFiles) => Promise<DesiredTarget>,
): Promise<DesiredTarget[]> {
  const byParent = groupBy(targets, ({ config }) => config.parent?.target);
  const checked: DesiredTarget[] = [];
  for (const files of byParent.get(undefined) ?? []) {
    const target = await check(files);
    checked.push(target);
    const followed = byParent.get(files.config.name) ?? [];
    for (const own of await workloadTargetsOf(target, followed, { ...known, readAddons }))
      checked.push(await check(own));
  }
  return checked;
}

/** It is a function of its own so that `withLive` keeps no earlier load alive. */
export function withLiveReader(
  target: DesiredTarget,
  load: { checkFiles: CheckFiles; settings: ValidSettings; snapshot: Snapshot; fleetWide: readonly Finding[] },
): DesiredTarget {
  const again = target.followed?.again;
  if (!again) return target;
  const { checkFiles, settings, snapshot, fleetWide } = load;
  const withLive: DesiredTarget["withLive"] = async (live) =>
    withAllFindings(await checkFiles(await again(live), settings, snapshot), fleetWide, settings.fleet, () => []);
  return { ...target, withLive };
}

/** Until a target's files are right, it is unknown what a setting matches there. */
export function withSettingsChecked(
  targets: readonly DesiredTarget[],
  settings: ValidSettings,
  traits: Traits,
): DesiredTarget[] {
  const { fleet, locate } = settings;
  const valid = new Map(targets.filter(({ findings }) => !findings.some(isError)).map((each) => [each.config, each]));
  const unitsOf = (config: TargetConfig) => valid.get(config)?.units();
  return targets.map((target) => {
    const { config, manifests, findings } = target;
    if (!valid.has(config) || config.isCheckedOnly || config.parent) return target;
    const clusters = () => workloadClustersOf(target, traits);
    const more = checkSettings({ fleet, locate, target: config, manifests, clusters, unitsOf });
    return more.length === 0 ? target : { ...target, findings: [...findings, ...more] };
  });
}

/** Several targets may hold the same document. */
export function eachDocumentOnce(targets: readonly DesiredTarget[]): Manifests {
  const [only] = targets;
  if (only && targets.length === 1) return only.manifests;
  const byDocument = new Map<Document, Manifest>();
  for (const { manifests } of targets) {
    for (const manifest of manifests.all) byDocument.set(manifest.document, manifest);
  }
  return indexManifests([...byDocument.values()]);
}

/** The files that gave a document or a finding, and the settings. */
export function countFiles(targets: readonly DesiredTarget[], snapshot: Snapshot): number {
  const paths = new Set<string>();
  for (const { files } of targets) {
    files.forEach((contents, path) => {
      if (contents?.documents.length || contents?.findings.length) paths.add(path);
    });
  }
  return paths.size + (snapshot.has(CONFIG_FILE) ? 1 : 0);
}
