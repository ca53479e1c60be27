import { posix } from "node:path";
import type { Snapshot, SourceFile, Unreadable } from "../model/snapshot.ts";

export type RawEntry = SourceFile | Unreadable | { type: "link"; target: string };

type Source = [path: string, RawEntry];

export const SUBMODULE: Unreadable = { type: "unreadable", cause: "this is a git submodule, and those are not read" };

const MOST_HOPS = 40;
/** Links to folders that hold links can multiply without end. */
const MOST_LINKED_FILES = 200_000;

/** Follows symbolic links within the entries alone, so that none can lead to a file outside them. */
export function resolveLinks(raw: ReadonlyMap<string, RawEntry>): Snapshot {
  const snapshot = new Map<string, SourceFile | Unreadable>();
  const folders = new Map<string, Source[]>();

  function filesBelow(folder: string): Source[] {
    const files = folders.get(folder) ?? [...raw].filter(([path]) => folder === "" || path.startsWith(`${folder}/`));
    folders.set(folder, files);
    return files;
  }

  /** What a link stands for: one file, or the files of a folder. A string says why it cannot be followed. */
  function expand(path: string, link: string, via: readonly string[]): [path: string, Source][] | string {
    const real = follow(raw, link);
    if (real === undefined) return "leads out of the repository, or in a circle";
    const file = raw.get(real);
    if (file) return [[path, [real, file]]];
    if (via.includes(link) || snapshot.size > raw.size + MOST_LINKED_FILES) return "repeats a folder without end";
    const files = filesBelow(real);
    return files.length > 0
      ? files.map((inner) => [posix.join(path, inner[0].slice(real.length)), inner])
      : "points to nothing";
  }

  function add(path: string, [source, entry]: Source, via: readonly string[]): void {
    const linked = entry.type === "link" ? expand(path, source, via) : [];
    if (entry.type !== "link") snapshot.set(path, entry);
    else if (typeof linked === "string")
      snapshot.set(path, { type: "unreadable", cause: `this symbolic link ${linked}` });
    else for (const [inner, target] of linked) add(inner, target, [...via, source]);
  }

  for (const entry of raw) add(entry[0], entry, []);
  return snapshot;
}

/** A path without links in it; undefined if it leaves the root or never ends. */
function follow(raw: ReadonlyMap<string, RawEntry>, path: string): string | undefined {
  const resolved: string[] = [];
  const pending = path.split("/");
  let hops = 0;
  for (let part = pending.shift(); part !== undefined; part = pending.shift()) {
    if (part === ".." && resolved.pop() === undefined) return undefined;
    if (/^\.{0,2}$/.test(part)) continue;
    const entry = raw.get([...resolved, part].join("/"));
    if (entry?.type !== "link") resolved.push(part);
    else if (posix.isAbsolute(entry.target) || ++hops > MOST_HOPS) return undefined;
    else pending.unshift(...entry.target.split("/"));
  }
  return resolved.join("/");
}
