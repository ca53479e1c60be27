// Turns a list of files and symbolic links into a snapshot, in which each link is replaced by what it points to.

import { posix } from "node:path";
import { remember } from "../lib/collections.ts";
import type { Snapshot, SourceFile, Unreadable } from "../model/snapshot.ts";

/** An entry of a commit or a working tree, before symbolic links are followed. */
export type RawEntry = SourceFile | Unreadable | { type: "link"; target: string };

type SnapshotEntry = [path: string, SourceFile | Unreadable];

/** An entry that is reached through a link. It appears in the snapshot at `path`, and is stored at `realPath`. */
interface Reached {
  path: string;
  realPath: string;
  entry: RawEntry;
}

/** What a link stands for, or why it cannot be followed. */
type Expansion = { entries: Reached[] } | { problem: string };

export const SUBMODULE: Unreadable = { type: "unreadable", cause: "this is a git submodule, and those are not read" };

/** A path that passes through more links than this is taken for a circle. Linux has the same limit. */
const MAX_HOPS = 40;
/** Links to folders that hold more links can multiply the number of files without end. */
const MAX_LINKED_FILES = 200_000;

/**
 * Follows symbolic links within the given entries only, so that no link can lead to a file outside the repository.
 * A link that cannot be followed becomes an unreadable entry.
 */
export function resolveLinks(raw: ReadonlyMap<string, RawEntry>): Snapshot {
  if (hasNoLinks(raw)) return raw;
  const folderContents = new Map<string, [path: string, RawEntry][]>();
  const linkTargets = new Map<string, string | undefined>();
  let reachedCount = 0;

  function entriesBelow(prefix: string): [path: string, RawEntry][] {
    return remember(folderContents, prefix, () => [...raw].filter(([path]) => path.startsWith(prefix)));
  }

  /** A link stands for one file, or for the files of a folder. `via` lists the links that led to this one. */
  function expand(link: Reached, via: readonly string[]): Expansion {
    const target = remember(linkTargets, link.realPath, () => realPathOf(raw, link.realPath));
    if (target === undefined) return { problem: "leads out of the repository, or in a circle" };
    const file = raw.get(target);
    if (file) return { entries: [{ path: link.path, realPath: target, entry: file }] };
    if (via.includes(link.realPath)) return { problem: "repeats a folder without end" };

    const prefix = target === "" ? "" : `${target}/`;
    const entries = entriesBelow(prefix).map(([realPath, entry]) => ({
      path: `${link.path}/${realPath.slice(prefix.length)}`,
      realPath,
      entry,
    }));
    return entries.length > 0 ? { entries } : { problem: "points to nothing" };
  }

  /** Adds the entry to `found`. For a link, it adds all that the link leads to. */
  function collect(found: SnapshotEntry[], reached: Reached, via: readonly string[]): void {
    reachedCount++;
    if (reachedCount > MAX_LINKED_FILES) return;
    if (reached.entry.type !== "link") {
      found.push([reached.path, reached.entry]);
      return;
    }
    const expansion = expand(reached, via);
    if ("problem" in expansion) {
      found.push(unreadableLink(reached.path, expansion.problem));
      return;
    }
    for (const inner of expansion.entries) collect(found, inner, [...via, reached.realPath]);
  }

  function resolveEntry(path: string, entry: RawEntry): SnapshotEntry[] {
    if (entry.type !== "link") return [[path, entry]];
    const found: SnapshotEntry[] = [];
    collect(found, { path, realPath: path, entry }, []);
    if (reachedCount > MAX_LINKED_FILES) {
      return [unreadableLink(path, `is past the limit of ${MAX_LINKED_FILES} files reached through links`)];
    }
    return found;
  }

  return new Map([...raw].flatMap(([path, entry]) => resolveEntry(path, entry)));
}

function hasNoLinks(raw: ReadonlyMap<string, RawEntry>): raw is Snapshot {
  for (const { type } of raw.values()) {
    if (type === "link") return false;
  }
  return true;
}

function unreadableLink(path: string, problem: string): SnapshotEntry {
  return [path, { type: "unreadable", cause: `this symbolic link ${problem}` }];
}

/** Resolves every link in a path. It returns undefined if the path leaves the root, or runs in a circle. */
function realPathOf(raw: ReadonlyMap<string, RawEntry>, path: string): string | undefined {
  const resolved: string[] = [];
  const pending = path.split("/");
  let hops = 0;
  while (pending.length > 0) {
    const part = pending.shift() as string;
    if (part === "" || part === ".") continue;
    if (part === "..") {
      if (resolved.length === 0) return undefined;
      resolved.pop();
      continue;
    }
    const entry = raw.get([...resolved, part].join("/"));
    if (entry?.type !== "link") {
      resolved.push(part);
      continue;
    }
    hops++;
    if (posix.isAbsolute(entry.target) || hops > MAX_HOPS) return undefined;
    pending.unshift(...entry.target.split("/"));
  }
  return resolved.join("/");
}
