import { posix } from "node:path";
import type { DesiredFleet, DesiredTarget } from "../../desired/load.ts";
import { isReadable } from "../../desired/load.ts";
import { groupBy, repeats } from "../../lib/collections.ts";

/** The `spec` of a first `fleetwright.yaml`. */
export type Proposal = { exclude?: string[]; targets?: { name: string; paths: string[]; context: string }[] };

/** From a repository that was checked as one target. */
export function propose({ targets }: DesiredFleet): Proposal {
  const [whole] = targets.values();
  if (!whole) return {};
  const withObjects = [...new Set(whole.manifests.all.map(({ file }) => file))];
  const unreadable = whole.findings.filter((found) => !isReadable({ findings: [found] })).map(({ file }) => file);
  // A file that has objects too is broken, not foreign.
  const exclude = widest(
    unreadable.filter((file) => !withObjects.includes(file)),
    withObjects,
  );
  const folders = clusterFolders(whole);
  const inFolder = (file: string) => folders.some((folder) => file.startsWith(`${folder}/`));
  const shared = widest(
    withObjects.filter((file) => !inFolder(file)),
    withObjects.filter(inFolder),
  );
  const named = folders.map((folder) => {
    const name = posix
      .basename(folder)
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 63);
    return { name, paths: [...shared, folder], context: name };
  });
  return { ...(exclude.length > 0 && { exclude }), ...(named.length > 0 && { targets: named }) };
}

/** The sibling folders that most often define the same objects. */
function clusterFolders({ manifests }: DesiredTarget): string[] {
  const forks = [...repeats(manifests.all, ({ id }) => id)].flatMap(([a, b]) => {
    const [one = [], other = []] = [a, b].map(({ file }) => file.split("/").slice(0, -1));
    const depth = one.findIndex((name, index) => name !== other[index]);
    return depth >= 0 && depth < other.length ? [one, other].map((path) => path.slice(0, depth + 1).join("/")) : [];
  });
  const [siblings] = [...groupBy(forks, posix.dirname).values()].sort((a, b) => b.length - a.length);
  if (!siblings) return [];
  const parent = posix.dirname(siblings[0]);
  // Below the root, a sibling without duplicates is one more cluster, unless its name says otherwise.
  const others = manifests.all.flatMap(({ file }) => {
    const [name = "", inner] = posix.relative(parent, file).split("/");
    return parent !== "." && inner && !/^(?:\.\.|_.*|bases?|common|shared|all)$/.test(name) ? `${parent}/${name}` : [];
  });
  return [...new Set([...siblings, ...others])].sort();
}

/** The fewest paths that cover `files`, and none of `others`. */
function widest(files: readonly string[], others: readonly string[]): string[] {
  const upTo = (file: string) => file.split("/").map((_, index, names) => names.slice(0, index + 1).join("/"));
  const taken = new Set(others.flatMap(upTo));
  return [...new Set(files.map((file) => upTo(file).find((path) => !taken.has(path)) ?? file))].sort();
}
