import { posix } from "node:path";
import picomatch from "picomatch";
import type { FileContents } from "../model/document.ts";
import { type Finding, finding, startOf } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, PULLED_SCHEMAS, type TargetConfig } from "../model/fleet.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { didYouMean, quote } from "../model/wording.ts";
import type { ReadFile } from "./files.ts";
import { FLEET_TYPE, type FleetFile } from "./fleet-config.ts";
import { READING } from "./rules.ts";

export interface TargetFiles {
  config: TargetConfig;
  /** Every file in the target's paths; without contents if it holds nothing of ours. */
  files: ReadonlyMap<string, FileContents | undefined>;
  findings: readonly Finding[];
}

export interface Repository {
  targets: readonly TargetFiles[];
  /** Files that are excluded, or outside every target. */
  skipped: number;
}

const KUSTOMIZATION = /(?:^|\/)(?:kustomization\.ya?ml|Kustomization)$/;

/** Sorts the files into targets and reads each once. */
export async function readRepository(
  snapshot: Snapshot,
  { fleet, locate }: FleetFile & { fleet: Fleet },
  readFile: ReadFile,
): Promise<Repository> {
  const select = createSelector(
    [...snapshot.keys()].filter((path) => path !== CONFIG_FILE && !path.startsWith(PULLED_SCHEMAS)),
  );
  const excluded = new Set(fleet.exclude.flatMap(select));
  const kustomized = [...snapshot.keys()].filter((path) => KUSTOMIZATION.test(path) && !excluded.has(path));
  const read = new Map<string, FileContents | undefined>(kustomized.flatMap((path) => notBuilt(path, select)));
  const targets: TargetFiles[] = [];
  for (const [index, config] of fleet.targets.entries()) {
    const selected = (config.paths ?? ["."]).map(select);
    const files = new Map<string, FileContents | undefined>();
    for (const path of oncePerFile(
      snapshot,
      selected.flat().filter((each) => !excluded.has(each)),
    )) {
      const entry = snapshot.get(path);
      if (entry && !read.has(path)) read.set(path, withoutFleets(await readFile(path, entry)));
      files.set(path, read.get(path));
    }
    const findings = (config.paths ?? []).flatMap((path, at) => {
      if (selected[at]?.length) return [];
      const message = `path ${quote(path)} of target ${config.name} matches no file`;
      const fix = didYouMean(path, new Set([...snapshot.keys()].map(posix.dirname)));
      return [finding(READING.emptyPath, { at: locate(["spec", "targets", index, "paths", at]), message, fix })];
    });
    targets.push({ config, files, findings });
  }
  return { targets, skipped: snapshot.size - read.size - Number(snapshot.has(CONFIG_FILE)) };
}

/** Selects by file, folder or glob. Files are indexed by folder, so that many targets cost no more than one. */
export function createSelector(paths: readonly string[]): (pattern: string) => readonly string[] {
  const below = new Map<string, string[]>();
  for (const path of paths) {
    for (let prefix = path; prefix !== "."; prefix = posix.dirname(prefix)) {
      const files = below.get(prefix);
      if (files) files.push(path);
      else below.set(prefix, [path]);
    }
  }
  const under = (prefix: string) => (prefix === "." || prefix === "" ? paths : below.get(prefix));
  return (written) => {
    const pattern = posix.normalize(written).replace(/^\/|\/$/g, "");
    const { base, isGlob } = picomatch.scan(pattern);
    const literal = under(pattern);
    if (literal || !isGlob) return literal ?? [];
    const matches = picomatch([pattern, `${pattern}/**`], { dot: true, noextglob: true, nonegate: true });
    return (under(base) ?? []).filter((path) => matches(path));
  };
}

/** A file that a target reaches both directly and through a link counts once, under its real path. */
function oncePerFile(snapshot: Snapshot, paths: readonly string[]): string[] {
  const byRealPath = new Map<string, string>();
  for (const path of paths) {
    const entry = snapshot.get(path);
    const real =
      entry?.type === "file" && posix.extname(entry.realPath) === posix.extname(path) ? entry.realPath : path;
    if (path === real || !byRealPath.has(real)) byRealPath.set(real, path);
  }
  return [...byRealPath.values()].sort();
}

function notBuilt(kustomization: string, select: (pattern: string) => readonly string[]): [string, FileContents][] {
  const folder = posix.dirname(kustomization);
  const message = `nothing under ${folder}/ is checked or applied, because it has a kustomization`;
  const findings = [finding(READING.kustomization, { at: startOf(kustomization), message })];
  return select(folder).map((path) => [path, { documents: [], findings, partial: true }]);
}

/** Settings in a file that is never read as settings would be ignored without a word. */
function withoutFleets(contents: FileContents | undefined): FileContents | undefined {
  const fleet = contents?.documents.find(({ value }) => value.apiVersion === FLEET_TYPE.apiVersion);
  if (!fleet) return contents;
  const message = `settings are read only from ${CONFIG_FILE} at the root`;
  const fix = "Move them there, or run fleetwright on this file's folder.";
  return { documents: [], findings: [finding(READING.config, { at: fleet.locate(["kind"]), message, fix })] };
}
