// Sorts the files of a snapshot into targets, and reads or renders each file once.

import { posix } from "node:path";
import { didYouMean, quote } from "../lib/text.ts";
import type { ReadFile } from "../manifest/files.ts";
import { FLEET_TYPE, type FleetFile } from "../manifest/fleet-config.ts";
import type { RepositoryView } from "../manifest/renderer.ts";
import { READING } from "../manifest/rules.ts";
import { createSelector, normalPattern, oncePerFile, sourceIgnored } from "../manifest/selection.ts";
import type { FileContents } from "../model/document.ts";
import { type Finding, finding, type Location } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, PULLED_SCHEMAS, type TargetConfig } from "../model/fleet.ts";
import { VENDOR_FOLDER } from "../model/remote.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { OpenRenderers } from "./render.ts";

export interface TargetFiles {
  config: TargetConfig;
  /** Every file in the target's paths. A file that holds nothing of ours has no contents. */
  files: ReadonlyMap<string, FileContents | undefined>;
  findings: readonly Finding[];
}

export interface Repository {
  targets: readonly TargetFiles[];
  excluded: ReadonlySet<string>;
  /** How many files are excluded, or outside every target. */
  skipped: number;
}

export interface Readers extends Pick<RepositoryView, "interpret" | "decrypt"> {
  readFile: ReadFile;
  openRenderers: OpenRenderers;
}

export async function readRepository(
  snapshot: Snapshot,
  { fleet, locate }: Pick<FleetFile, "locate"> & { fleet: Fleet },
  { readFile, openRenderers, interpret, decrypt }: Readers,
): Promise<Repository> {
  const paths = [...snapshot.keys()].filter(
    (path) => path !== CONFIG_FILE && !path.startsWith(PULLED_SCHEMAS) && !path.startsWith(VENDOR_FOLDER),
  );
  const select = createSelector(paths);
  const ignored = await sourceIgnored(snapshot, select);
  const ignoreFindings = ignored instanceof Set ? [] : [ignored];
  const excluded = new Set([...fleet.exclude.flatMap(select), ...(ignored instanceof Set ? ignored : [])]);
  const render = await openRenderers({ snapshot, paths, excluded, select, interpret, decrypt });
  const plainFiles = new Map<string, FileContents | undefined>();

  async function filesOf(config: TargetConfig, selected: readonly string[]): Promise<TargetFiles["files"]> {
    const included = selected.filter((path) => !excluded.has(path));
    const own = oncePerFile(snapshot, included);
    const named = new Set(config.paths?.map(normalPattern));
    const files = new Map<string, FileContents | undefined>(await render(own, named));
    for (const path of own) {
      if (files.has(path)) continue;
      const entry = snapshot.get(path);
      if (entry && !plainFiles.has(path)) plainFiles.set(path, withoutSettings(await readFile(path, entry)));
      files.set(path, plainFiles.get(path));
    }
    return files;
  }

  const targets: TargetFiles[] = [];
  for (const [targetIndex, config] of fleet.targets.entries()) {
    const selected = (config.paths ?? ["."]).map(select);
    const findings: Finding[] = [];
    for (const [index, path] of (config.paths ?? []).entries()) {
      if (selected[index]?.length) continue;
      findings.push(emptyPath(snapshot, config, path, locate(["spec", "targets", targetIndex, "paths", index])));
    }
    targets.push({ config, files: await filesOf(config, selected.flat()), findings: [...findings, ...ignoreFindings] });
  }

  const taken = new Set(targets.flatMap(({ files }) => [...files.keys()]));
  const settingsFiles = snapshot.has(CONFIG_FILE) ? 1 : 0;
  return { targets, excluded, skipped: snapshot.size - taken.size - settingsFiles };
}

function emptyPath(snapshot: Snapshot, target: TargetConfig, path: string, at: Location): Finding {
  const message = `path ${quote(path)} of target ${target.name} matches no file`;
  const folders = new Set([...snapshot.keys()].map(posix.dirname));
  return finding(READING.emptyPath, { at, message, fix: didYouMean(path, folders) });
}

/** Settings in any other file than `fleetwright.yaml` are an error. Otherwise they would be ignored in silence. */
function withoutSettings(contents: FileContents | undefined): FileContents | undefined {
  const settings = contents?.documents.find(({ value }) => value.apiVersion === FLEET_TYPE.apiVersion);
  if (!settings) return contents;
  const message = `settings are read only from ${CONFIG_FILE} at the root`;
  const fix = "Move them there, or run fleetwright on this file's folder.";
  return { documents: [], findings: [finding(READING.config, { at: settings.locate(["kind"]), message, fix })] };
}
