// Sorts the files of a snapshot into targets, and reads or renders each file once.

import { collect, lazy, remember } from "../lib/collections.ts";
import type { Path } from "../lib/json.ts";
import { didYouMean, quote } from "../lib/text.ts";
import type { ReadFile } from "../manifest/files.ts";
import { FLEET_TYPE, type ValidSettings } from "../manifest/fleet-config.ts";
import type { Follower } from "../manifest/follower.ts";
import type { RepositoryView } from "../manifest/renderer.ts";
import { READING } from "../manifest/rules.ts";
import { createSelector, normalPattern, oncePerFile, sourceIgnored } from "../manifest/selection.ts";
import type { FileContents } from "../model/document.ts";
import { finding, startOf } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, PULLED_SCHEMAS, type TargetConfig } from "../model/fleet.ts";
import { VENDOR_FOLDER } from "../model/remote.ts";
import { isSameFile, type Snapshot, type SourceFile, type Unreadable } from "../model/snapshot.ts";
import { addonPathsOf, emptyAddonPaths, onlyForAddons } from "./addon-paths.ts";
import { alternativesIn, destinationFindings, otherClusters } from "./checked-only.ts";
import { createSetReader, type Expanders, expanderOf } from "./expand.ts";
import { followEntryPoints, type LiveObjects } from "./follow.ts";
import { followedFiles } from "./followed-files.ts";
import type { OpenRenderers } from "./render.ts";
import { emptyPath, type ReadAddons, type TargetFiles } from "./target-files.ts";

export interface Repository {
  /** Each target of the settings is followed by the other clusters that its entry points send objects to. */
  targets: readonly TargetFiles[];
  /** One for each alternative under `spec.catalog`. */
  catalog: readonly TargetFiles[];
  excluded: ReadonlySet<string>;
  /** How many files are excluded, or outside every target. */
  skipped: number;
  readAddons: ReadAddons;
  read: FilesRead;
}

/** The files of a snapshot that were read as they are. The next load takes from here those that have not changed. */
export interface FilesRead {
  snapshot: Snapshot;
  plain: Map<string, FileContents | undefined>;
  addons: Map<string, FileContents | undefined>;
}

export interface Readers extends Pick<RepositoryView, "interpret" | "decrypt">, Expanders {
  readFile: ReadFile;
  /** It also reads a file that has a cluster's variables in it. */
  readAddonFile: ReadFile;
  openRenderers: OpenRenderers;
  followers: readonly Follower[];
}

/** Its `excluded` has only what the settings exclude. */
export function viewOf(snapshot: Snapshot, fleet: Fleet, { interpret, decrypt }: Readers): RepositoryView {
  const paths = [...snapshot.keys()].filter(
    (path) => path !== CONFIG_FILE && !path.startsWith(PULLED_SCHEMAS) && !path.startsWith(VENDOR_FOLDER),
  );
  const select = createSelector(paths);
  return { snapshot, paths, select, excluded: new Set(fleet.exclude.flatMap(select)), interpret, decrypt };
}

export async function readRepository(
  snapshot: Snapshot,
  settings: ValidSettings,
  readers: Readers,
  earlier?: FilesRead,
): Promise<Repository> {
  const { fleet, locate } = settings;
  const view = viewOf(snapshot, fleet, readers);
  const { select } = view;
  const ignored = await sourceIgnored(snapshot, select);
  const ignoreFindings = ignored instanceof Set ? [] : [ignored];
  const excluded = new Set([...view.excluded, ...(ignored instanceof Set ? ignored : [])]);
  const read: FilesRead = { snapshot, plain: new Map(), addons: new Map() };
  const unchanged =
    (among: "plain" | "addons"): Unchanged =>
    (path, entry) => {
      const contents = earlier?.[among].get(path);
      return contents && !contents.isProvisional && isSameFile(earlier?.snapshot.get(path), entry)
        ? contents
        : undefined;
    };
  const included = { ...view, excluded };
  const readUnexpanded = createPathReader(included, readers, read.plain, unchanged("plain"));
  const sets = createSetReader(readers, view);
  const readPaths = async (...selection: Parameters<typeof readUnexpanded>) =>
    sets.expand(await readUnexpanded(...selection));
  const readAddonPaths = createPathReader(
    included,
    { ...readers, readFile: readers.readAddonFile },
    read.addons,
    unchanged("addons"),
  );
  const addonFiles = new Map<string, Promise<TargetFiles["files"]>>();
  const readAddons = (paths: readonly string[]) =>
    remember(addonFiles, paths.join("\0"), () => readAddonPaths(paths.flatMap(select), paths));
  const inCatalog = new Set(fleet.catalog.flatMap(select));

  async function readTarget(config: TargetConfig, index: number, live?: LiveObjects): Promise<TargetFiles[]> {
    const at = (...path: Path) => locate(["spec", "targets", index, ...path]);
    const findings = (config.paths ?? []).flatMap((path, item) =>
      select(path).length > 0
        ? []
        : emptyPath(snapshot, `${quote(path)} of target ${config.name}`, path, at("paths", item)),
    );
    findings.push(...ignoreFindings, ...emptyAddonPaths(config, view, at));
    const notItsOwn = onlyForAddons(config, view);
    const selected = (
      (config.paths && collect(config.paths, select)) ??
      (config.follow ? [] : view.paths.filter((path) => !inCatalog.has(path)))
    ).filter((path) => !notItsOwn.has(path));
    if (!config.follow) return [{ config, findings, files: await readPaths(selected, config.paths) }];

    const { namespace, destination: cluster = "" } = config;
    const paths = config.follow.map((path, item) => ({
      path,
      at: () => (config.declared ? at("follow", item) : startOf(path)),
    }));
    const request = { followers: readers.followers, repository: view, fleet, paths, namespace, cluster, live };
    const walk = await followEntryPoints(request);
    const { clusters, trails } = followedFiles(walk, namespace, readers.decrypt !== undefined);
    // What an entry point reaches is never applied as a plain file too.
    const reached = new Set([...clusters.values()].flatMap((files) => [...files.keys()]));
    const plain = await readPaths(
      selected.filter((path) => !reached.has(path)),
      config.paths,
    );
    const files = new Map([...plain, ...(await sets.expand(clusters.get(cluster) ?? new Map()))]);
    if (cluster)
      findings.push(...destinationFindings(config, clusters, locate(["spec", "targets", index, "destination"])));
    const again = async (objects: LiveObjects) =>
      withoutTemplates((await readTarget(config, index, objects))[0] as TargetFiles);
    const { liveIds } = walk;
    const own = { config, files, findings, followed: { trails, liveIds, ...(liveIds.length > 0 && { again }) } };
    return [own, ...otherClusters(config, { clusters, trails }, fleet)];
  }

  const withoutTemplates = (target: TargetFiles) => ({ ...target, files: sets.withoutTemplates(target.files) });
  const targets: TargetFiles[] = [];
  for (const [index, config] of fleet.targets.entries()) targets.push(...(await readTarget(config, index)));
  const taken = new Set(collect(targets, ({ files }) => [...files.keys()]));
  for (const path of fleet.targets.flatMap(addonPathsOf).flatMap(select)) taken.add(path);
  const catalogFiles = await readPaths(
    [...inCatalog].filter((path) => !taken.has(path)),
    fleet.catalog,
  );
  for (const path of catalogFiles.keys()) taken.add(path);
  const settingsFiles = snapshot.has(CONFIG_FILE) ? 1 : 0;
  return {
    targets: targets.map(withoutTemplates),
    catalog: alternativesIn(sets.withoutTemplates(catalogFiles), settings, view),
    excluded,
    skipped: snapshot.size - taken.size - settingsFiles,
    readAddons,
    read,
  };
}

/** Gives a file's contents if an earlier load has them. */
type Unchanged = (path: string, entry: SourceFile | Unreadable) => FileContents | undefined;

/** The reader takes the files that `patterns` have selected. It adds to `plainFiles` those that no renderer takes. */
function createPathReader(
  view: RepositoryView,
  { readFile, openRenderers, expanders }: Readers,
  plainFiles: FilesRead["plain"],
  unchanged: Unchanged,
) {
  const { snapshot, excluded } = view;
  const renderers = lazy(() => openRenderers(view));

  return async (selected: readonly string[], patterns: readonly string[] = []): Promise<TargetFiles["files"]> => {
    const included = selected.filter((path) => !excluded.has(path));
    if (included.length === 0) return new Map();
    const own = oncePerFile(snapshot, included);
    const render = await renderers();
    const files = new Map<string, FileContents | undefined>(await render(own, new Set(patterns.map(normalPattern))));
    for (const path of own) {
      if (files.has(path)) continue;
      const entry = snapshot.get(path);
      let contents = plainFiles.get(path);
      if (entry && !contents) {
        contents = unchanged(path, entry) ?? withoutSettings(await readFile(path, entry), expanders);
        plainFiles.set(path, contents);
      }
      files.set(path, contents);
    }
    return files;
  };
}

/** Settings in any other file than `fleetwright.yaml` are an error. Otherwise they would be ignored in silence. */
function withoutSettings(
  contents: FileContents | undefined,
  expanders: Readers["expanders"],
): FileContents | undefined {
  const stray = contents?.documents.find(
    (each) => each.value.apiVersion === FLEET_TYPE.apiVersion && !expanderOf(expanders, each),
  );
  if (!stray) return contents;
  const { kind } = stray.value;
  const guess = didYouMean(
    kind,
    expanders.map((expander) => expander.kind),
  );
  const message = guess
    ? `${FLEET_TYPE.apiVersion} has no kind ${quote(kind)}`
    : `settings are read only from ${CONFIG_FILE} at the root`;
  const fix = guess ?? "Move them there, or run fleetwright on this file's folder.";
  return {
    documents: [],
    findings: [finding(READING.config, { at: stray.locate(["kind"]), message, fix })],
    partial: true,
  };
}
