// Proposes the targets and exclusions of a first `fleetwright.yaml`, from the layout of a repository.

import { posix } from "node:path";
import type { DesiredFleet, DesiredTarget } from "../../desired/fleet.ts";
import { hidesObjects } from "../../desired/fleet.ts";
import { groupBy, repeats } from "../../lib/collections.ts";

/** The `spec` of a first `fleetwright.yaml`. */
export type Proposal = { exclude?: string[]; targets?: { name: string; paths: string[]; context: string }[] };

/** Folders with these names hold what several clusters share. */
const SHARED_FOLDER = /^(?:\.\.|_.*|bases?|common|shared|all)$/;
const LONGEST_TARGET_NAME = 63;

/** `targets` holds the whole repository, loaded as one target. */
export function propose({ targets }: DesiredFleet): Proposal {
  const [whole] = targets.values();
  if (!whole) return {};
  const withObjects = [...new Set(whole.manifests.all.map(({ file }) => file))];
  const unreadable = whole.findings.filter(hidesObjects).map(({ file }) => file);
  // An unreadable file that has objects too is a broken manifest. One without any belongs to another tool.
  const foreign = unreadable.filter((file) => !withObjects.includes(file));
  const exclude = fewestPaths(foreign, withObjects);

  const folders = clusterFolders(whole);
  const isInCluster = (file: string) => folders.some((folder) => file.startsWith(`${folder}/`));
  const sharedFiles = withObjects.filter((file) => !isInCluster(file));
  const shared = fewestPaths(sharedFiles, withObjects.filter(isInCluster));
  const proposed = folders.map((folder) => {
    const name = targetNameFor(folder);
    return { name, paths: [...shared, folder], context: name };
  });
  return { ...(exclude.length > 0 && { exclude }), ...(proposed.length > 0 && { targets: proposed }) };
}

function targetNameFor(folder: string): string {
  return posix
    .basename(folder)
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(0, LONGEST_TARGET_NAME);
}

/** Sibling folders that define the same objects are taken for clusters. The siblings that do so most often win. */
function clusterFolders({ manifests }: DesiredTarget): string[] {
  const duplicates = [...repeats(manifests.all, ({ id }) => id)];
  const folders = duplicates.flatMap(([a, b]) => whereTheyPart(a.file, b.file));
  const [siblings] = [...groupBy(folders, posix.dirname).values()].sort((a, b) => b.length - a.length);
  if (!siblings) return [];
  const clusters = new Set(siblings);
  const parent = posix.dirname(siblings[0]);
  if (parent !== ".") {
    // Below the root, a sibling without duplicates is one more cluster, unless its name says otherwise.
    for (const { file } of manifests.all) {
      const [name = "", inner] = posix.relative(parent, file).split("/");
      if (inner && !SHARED_FOLDER.test(name)) clusters.add(`${parent}/${name}`);
    }
  }
  return [...clusters].sort();
}

/** The two sibling folders at which the paths of two files first differ. Empty if one folder holds the other file. */
function whereTheyPart(a: string, b: string): string[] {
  const one = a.split("/").slice(0, -1);
  const other = b.split("/").slice(0, -1);
  const depth = one.findIndex((name, index) => name !== other[index]);
  if (depth < 0 || depth >= other.length) return [];
  return [one, other].map((names) => names.slice(0, depth + 1).join("/"));
}

/** The fewest paths that cover `files`, and none of `others`. */
function fewestPaths(files: readonly string[], others: readonly string[]): string[] {
  const prefixesOf = (file: string) => file.split("/").map((_, index, names) => names.slice(0, index + 1).join("/"));
  const taken = new Set(others.flatMap(prefixesOf));
  return [...new Set(files.map((file) => prefixesOf(file).find((path) => !taken.has(path)) ?? file))].sort();
}
