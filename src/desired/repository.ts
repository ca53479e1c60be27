import { posix } from "node:path";
import { didYouMean, quote } from "../lib/text.ts";
import type { ReadFile } from "../manifest/files.ts";
import { FLEET_TYPE, type FleetFile } from "../manifest/fleet-config.ts";
import { READING } from "../manifest/rules.ts";
import { createSelector, normalPattern, oncePerFile, sourceIgnored } from "../manifest/selection.ts";
import type { FileContents } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, PULLED_SCHEMAS, type TargetConfig } from "../model/fleet.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { createFolderReader } from "../renderers/kustomize/entry-points.ts";
import type { Kustomizer } from "../renderers/kustomize/index.ts";
import { isKustomization } from "../renderers/kustomize/inputs.ts";

export interface TargetFiles {
  config: TargetConfig;
  /** Every file in the target's paths; without contents if it holds nothing of ours. */
  files: ReadonlyMap<string, FileContents | undefined>;
  findings: readonly Finding[];
}

export interface Repository {
  targets: readonly TargetFiles[];
  excluded: ReadonlySet<string>;
  /** Files that are excluded, or outside every target. */
  skipped: number;
}

export interface Readers {
  readFile: ReadFile;
  kustomize: Kustomizer;
}

/** Sorts the files into targets and reads each once. */
export async function readRepository(
  snapshot: Snapshot,
  { fleet, locate }: FleetFile & { fleet: Fleet },
  { readFile, kustomize }: Readers,
): Promise<Repository> {
  const paths = [...snapshot.keys()].filter((path) => path !== CONFIG_FILE && !path.startsWith(PULLED_SCHEMAS));
  const select = createSelector(paths);
  const ignored = await sourceIgnored(snapshot, select);
  const excluded = new Set([...fleet.exclude.flatMap(select), ...(ignored instanceof Set ? ignored : [])]);
  const kustomizations = await kustomize(
    snapshot,
    paths.filter((path) => isKustomization(path) && !excluded.has(path)),
  );
  const readFolders = createFolderReader(kustomizations, paths, select);
  const read = new Map<string, FileContents | undefined>();

  async function filesOf(config: TargetConfig, selected: readonly string[]): Promise<TargetFiles["files"]> {
    const own = oncePerFile(
      snapshot,
      selected.filter((each) => !excluded.has(each)),
    );
    const files = new Map<string, FileContents | undefined>(
      await readFolders(own, new Set(config.paths?.map(normalPattern))),
    );
    for (const path of own.filter((each) => !files.has(each))) {
      const entry = snapshot.get(path);
      if (entry && !read.has(path)) read.set(path, withoutFleets(await readFile(path, entry)));
      files.set(path, read.get(path));
    }
    return files;
  }

  const targets: TargetFiles[] = [];
  for (const [index, config] of fleet.targets.entries()) {
    const selected = (config.paths ?? ["."]).map(select);
    const findings = (config.paths ?? []).flatMap((path, at) => {
      if (selected[at]?.length) return [];
      const message = `path ${quote(path)} of target ${config.name} matches no file`;
      const fix = didYouMean(path, new Set([...snapshot.keys()].map(posix.dirname)));
      return [finding(READING.emptyPath, { at: locate(["spec", "targets", index, "paths", at]), message, fix })];
    });
    targets.push({
      config,
      files: await filesOf(config, selected.flat()),
      findings: [...findings, ...(ignored instanceof Set ? [] : [ignored])],
    });
  }
  const taken = new Set(targets.flatMap(({ files }) => [...files.keys()]));
  return { targets, excluded, skipped: snapshot.size - taken.size - Number(snapshot.has(CONFIG_FILE)) };
}

/** Settings in a file that is never read as settings would be ignored without a word. */
function withoutFleets(contents: FileContents | undefined): FileContents | undefined {
  const fleet = contents?.documents.find(({ value }) => value.apiVersion === FLEET_TYPE.apiVersion);
  if (!fleet) return contents;
  const message = `settings are read only from ${CONFIG_FILE} at the root`;
  const fix = "Move them there, or run fleetwright on this file's folder.";
  return { documents: [], findings: [finding(READING.config, { at: fleet.locate(["kind"]), message, fix })] };
}
