// Finds the roots of a repository's entry points, and forms a target for each cluster. `init` and `--follow` use it.

import { posix } from "node:path";
import { compareText, groupBy } from "../lib/collections.ts";
import type { Follower, Root } from "../manifest/follower.ts";
import { idOfDocument, namespaceOr } from "../manifest/follower.ts";
import { isWithin } from "../manifest/selection.ts";
import { allTrails, type Trail } from "../model/entry-point.ts";
import { startOf } from "../model/finding.ts";
import { CONFIG_FILE } from "../model/fleet.ts";
import { type FollowRequest, followEntryPoints, type Walk } from "./follow.ts";
import { targetNames } from "./target-names.ts";

export interface FoundTarget {
  name: string;
  follow: string[];
  /** Says why these paths are one cluster. */
  reason: string;
}

type Search = Pick<FollowRequest, "followers" | "repository" | "fleet">;

interface Walked {
  follower: Follower;
  root: Root;
  walk: Walk;
}

export async function findTargets(search: Search): Promise<FoundTarget[]> {
  const roots = await unreachedRoots(search);
  const clusters = [...groupBy(roots, ({ follower }) => follower)].flatMap(([follower, own]) =>
    follower.hasSeveralRoots ? withoutConflicts(own) : own.map((each) => [each]),
  );
  const folders = clusters.map((cluster) => commonFolder(cluster.map(({ root }) => folderOf(root))));
  const names = targetNames(folders);
  return clusters.map((cluster, index) => ({
    name: clusters.length === 1 && cluster[0]?.follower.hasSeveralRoots ? "default" : (names[index] ?? ""),
    follow: cluster.map(({ root }) => root.path),
    reason: reasonFor(cluster),
  }));
}

/** The roots that no other root leads to, in the order of their paths. */
async function unreachedRoots(search: Search): Promise<Walked[]> {
  const candidates: Omit<Walked, "walk">[] = [];
  for (const follower of search.followers) {
    candidates.push(...(await follower.findRoots(search.repository)).map((root) => ({ follower, root })));
  }
  // The likeliest roots are followed first, so that few others have to be.
  const rank = ({ root }: Omit<Walked, "walk">) => (root.isBootstrapped ? 0 : 1 + Number(root.isLikelyReached));
  candidates.sort((a, b) => rank(a) - rank(b) || a.root.path.length - b.root.path.length);

  let walked: Walked[] = [];
  for (const { follower, root } of candidates) {
    if (walked.some(({ walk }) => reads(walk, root))) continue;
    const isCovered = walked.some(({ walk }) => covers(walk, root));
    const paths = [{ path: root.path, at: () => startOf(root.files[0] ?? CONFIG_FILE) }];
    const walk = await followEntryPoints({ ...search, paths, namespace: "default", cluster: "" });
    // A root inside a folder that is followed has been switched off there, unless it is what leads to that folder.
    if (isCovered && !walked.some((earlier) => reads(walk, earlier.root))) continue;
    const remaining = walked.filter((earlier) => !reads(walk, earlier.root) && !covers(walk, earlier.root));
    walked = [...remaining, { follower, root, walk }];
  }
  // Entry points that all lead elsewhere are a target's objects, but they do not make one.
  const isFollowed = ({ walk, root }: Walked) =>
    root.isBootstrapped || walk.visits.some(({ entryPoint }) => entryPoint);
  const parents = new Set(walked.filter(isFollowed).map(({ root }) => posix.dirname(root.path)));
  // What cannot be read counts as a cluster only where clusters are. Elsewhere, it is more likely a dump.
  const isBrokenRoot = ({ follower, walk, root }: Walked) =>
    root.mayLeadHere &&
    walk.visits.some(({ reading }) => reading.partial) &&
    (follower.hasSeveralRoots || parents.size === 0 || parents.has(posix.dirname(root.path)));
  const leadsHere = (each: Walked) => isFollowed(each) || isBrokenRoot(each);
  const tools = new Set(walked.filter(leadsHere).map(({ follower }) => follower));
  return walked
    .filter((each) => (each.follower.hasSeveralRoots ? tools.has(each.follower) : leadsHere(each)))
    .sort((a, b) => compareText(a.root.path, b.root.path));
}

function reads({ visits }: Walk, { isBootstrapped, files }: Root): boolean {
  const inputs = new Set(visits.flatMap(({ entry, reading }) => (entry ? reading.inputs : [])));
  return !isBootstrapped && files.every((file) => inputs.has(file));
}

function covers({ visits }: Walk, { isBootstrapped, path }: Root): boolean {
  const folders = visits.flatMap(({ entry, label, sources }) => (entry ? sources : [label]));
  return !isBootstrapped && folders.some((folder) => isWithin(folder, path));
}

/** Roots in different folders that define the same objects are alternatives. All others share one cluster. */
function withoutConflicts(roots: readonly Walked[]): Walked[][] {
  const groups = [...groupBy(roots, ({ root }) => folderOf(root)).values()];
  const ids = groups.map((group) => new Set(group.flatMap(({ walk }) => idsIn(walk))));
  const holders = groupBy(
    ids.flatMap((own) => [...own]),
    (id) => id,
  );
  const isAlternative = (index: number) => [...(ids[index] ?? [])].some((id) => (holders.get(id)?.length ?? 0) > 1);
  const shared = groups.filter((_, index) => !isAlternative(index)).flat();
  return [...groups.filter((_, index) => isAlternative(index)), ...(shared.length > 0 ? [shared] : [])];
}

/** Namespaces are left out, because many entry points bring their own copy of one. */
function idsIn({ visits }: Walk): string[] {
  return visits.flatMap(({ cluster, reading }) =>
    reading.documents
      .filter(({ value }) => value.kind !== "Namespace")
      .map((document) => `${cluster} ${idOfDocument(document, namespaceOr(document, ""))}`),
  );
}

function folderOf({ path, files }: Root): string {
  return files.includes(path) ? posix.dirname(path) : path;
}

function commonFolder([first = ".", ...others]: readonly string[]): string {
  let folder = first;
  while (!others.every((other) => isWithin(folder, other))) folder = posix.dirname(folder);
  return folder;
}

function reasonFor(cluster: readonly Walked[]): string {
  const [first] = cluster;
  const { tool } = first?.follower ?? {};
  const trails: Trail[] = cluster.flatMap(({ walk }) => allTrails(walk.starts));
  const followed = trails.filter(({ entryPoint }) => entryPoint).length;
  const left = trails.filter(({ leftBecause }) => leftBecause).length;
  const why = first?.root.isBootstrapped
    ? `${tool} was bootstrapped here.`
    : `No other entry point reaches these of ${tool}.`;
  return `${why} Entry points: ${followed} followed${left > 0 ? `, ${left} left to their controller` : ""}.`;
}
