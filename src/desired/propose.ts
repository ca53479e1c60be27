// Proposes the targets of a repository that has none, from what it says itself. `init` and `--follow` use it.

import { posix } from "node:path";
import { groupBy } from "../lib/collections.ts";
import type { Settings } from "../manifest/fleet-config.ts";
import { CONFIG_FILE } from "../model/fleet.ts";
import { foldersAbove } from "../model/snapshot.ts";
import type { FoundTarget } from "./find-targets.ts";
import type { DesiredTarget } from "./fleet.ts";
import { targetNames } from "./target-names.ts";

export interface ProposedTarget {
  name: string;
  formerNames?: string[];
  follow?: string[];
  paths?: string[];
  context?: string;
}

/** Each `reason` is for people, and is no setting. */
export interface Proposal {
  targets: (ProposedTarget & { reason: string })[];
  catalog?: { paths: string[]; reason: string };
}

/** The folders in one of these are named after clusters. */
const CLUSTERS_FOLDER = /^(?:clusters?|sites|envs|environments|regions)$/;
/** Folders with these names hold what several clusters share. */
const SHARED_FOLDER = /^(?:_.*|bases?|common|shared|all)$/;

/** A single target takes over from the one that stood in for it. Several get contexts, so that none is applied blindly. */
export function proposeFromEntryPoints(found: readonly FoundTarget[]): Proposal {
  const targets = found.map(({ name, ...rest }) => {
    if (found.length > 1) return { name, ...rest, context: name };
    if (name === "default") return { name, ...rest };
    const reason = `${rest.reason} "default" is what the target is called without settings.`;
    return { name, formerNames: ["default"], ...rest, reason };
  });
  return { targets };
}

/** `whole` is the repository, read as one target. If that defines no object twice, it is right as it is. */
export function proposeFromFolders(whole: DesiredTarget): Proposal {
  const pairs = whole.duplicates.filter(([a, b]) => posix.dirname(a.file) !== posix.dirname(b.file));
  const [[repeat, first] = []] = pairs;
  if (!repeat || !first) return { targets: [] };
  const files = [...whole.files]
    .filter(([, contents]) => contents?.documents.length || contents?.findings.length)
    .map(([path]) => path);
  const parents = groupBy(
    pairs,
    ([a, b]) => foldersAbove(a.file).find((folder) => foldersAbove(b.file).includes(folder)) ?? ".",
  );
  const parent = [...parents.keys()].find((folder) => CLUSTERS_FOLDER.test(posix.basename(folder)));
  if (parent !== undefined) return clustersIn(parent, files);
  const evidence = `${first.file} and ${repeat.file} both define ${repeat.id}`;
  const reason = `Nothing says which folder goes to which cluster, and ${evidence}. So each folder is checked alone, and none is applied. To apply some, list them under a target's paths in ${CONFIG_FILE}.`;
  return { targets: [], catalog: { paths: ["."], reason } };
}

function clustersIn(parent: string, files: readonly string[]): Proposal {
  const children = new Set(
    files.flatMap((file) => foldersAbove(file).filter((folder) => posix.dirname(folder) === parent)),
  );
  const shared = [...children].filter((folder) => SHARED_FOLDER.test(posix.basename(folder))).sort();
  const folders = [...children].filter((folder) => !shared.includes(folder)).sort();
  const reason = `The folders in ${parent}/ define the same objects, so each is a cluster.`;
  const targets = targetNames(folders).map((name, index) => ({
    name,
    paths: [...shared, folders[index] ?? ""],
    context: name,
    reason,
  }));

  const isAssigned = (file: string) => foldersAbove(file).some((folder) => children.has(folder));
  const taken = new Set(foldersAbove(parent));
  const outermost = (file: string) =>
    foldersAbove(file).findLast((folder) => !taken.has(folder) && folder !== parent) ?? file;
  const paths = [...new Set(files.filter((file) => !isAssigned(file)).map(outermost))].sort();
  const why = "Nothing says which clusters get these. They are checked, and are not applied until a target lists them.";
  return { targets, ...(paths.length > 0 && { catalog: { paths, reason: why } }) };
}

/** For `--follow`. Folders only suggest what is applied where, so without entry points nothing is written. */
export function asSettings({ targets, catalog }: Proposal): Settings {
  const suspend = "--follow has found no entry point. Run fleetwright init, and commit the settings that it proposes.";
  const standIns = targets.map(({ reason: _, ...target }) => ({
    ...target,
    declared: false,
    ...(!target.follow && { suspend }),
  }));
  return { targets: standIns.length > 0 ? standIns : [{ declared: false, suspend }], catalog: catalog?.paths ?? [] };
}
