import { posix } from "node:path";
import { remember } from "../lib/collections.ts";
import type { Snapshot, SourceFile, Unreadable } from "../model/snapshot.ts";

export type RawEntry = SourceFile | Unreadable | { type: "link"; target: string };

type Source = [path: string, RawEntry];
type Entry = [path: string, SourceFile | Unreadable];

export const SUBMODULE: Unreadable = { type: "unreadable", cause: "this is a git submodule, and those are not read" };

const MOST_HOPS = 40;
/** Links to folders that hold links can multiply without end. */
const MOST_LINKED_FILES = 200_000;

/** Follows symbolic links within the entries alone, so that none can lead to a file outside them. */
export function resolveLinks(raw: ReadonlyMap<string, RawEntry>): Snapshot {
  const folders = new Map<string, Source[]>();
  const targets = new Map<string, string | undefined>();
  let room = MOST_LINKED_FILES;

  const filesBelow = (folder: string) =>
    remember(folders, folder, () => [...raw].filter(([path]) => folder === "" || path.startsWith(`${folder}/`)));

  /** What a link stands for: one file, or the files of a folder. A string says why it cannot be followed. */
  function expand(path: string, link: string, via: readonly string[]): [path: string, Source][] | string {
    const real = remember(targets, link, () => follow(raw, link));
    if (real === undefined) return "leads out of the repository, or in a circle";
    const file = raw.get(real);
    if (file) return [[path, [real, file]]];
    if (via.includes(link)) return "repeats a folder without end";
    const files = filesBelow(real);
    return files.length > 0
      ? files.map((inner) => [`${path}/${inner[0].slice(real ? real.length + 1 : 0)}`, inner])
      : "points to nothing";
  }

  function collect(found: Entry[], path: string, [source, entry]: Source, via: readonly string[]): void {
    if (--room < 0) return;
    const linked = entry.type === "link" ? expand(path, source, via) : [];
    if (entry.type !== "link") found.push([path, entry]);
    else if (typeof linked === "string") found.push(refused(path, linked));
    else for (const [inner, target] of linked) collect(found, inner, target, [...via, source]);
  }

  function entriesOf([path, entry]: Source): Entry[] {
    if (entry.type !== "link") return [[path, entry]];
    const found: Entry[] = [];
    collect(found, path, [path, entry], []);
    return room < 0 ? [refused(path, `is past the limit of ${MOST_LINKED_FILES} files reached through links`)] : found;
  }

  return new Map([...raw].flatMap(entriesOf));
}

function refused(path: string, why: string): Entry {
  return [path, { type: "unreadable", cause: `this symbolic link ${why}` }];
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
