import { posix } from "node:path";
import ignore from "ignore";
import picomatch from "picomatch";
import type { Finding } from "../model/finding.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { readText } from "./files.ts";

export type Select = (pattern: string) => readonly string[];

/** Selects by file, folder or glob. Files are indexed by folder, so that many targets cost no more than one. */
export function createSelector(paths: readonly string[]): Select {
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
    const pattern = normalPattern(written);
    const { base, isGlob } = picomatch.scan(pattern);
    const literal = under(pattern);
    if (literal || !isGlob) return literal ?? [];
    const matches = picomatch([pattern, `${pattern}/**`], { dot: true, noextglob: true, nonegate: true });
    return (under(base) ?? []).filter((path) => matches(path));
  };
}

/** A file that a target reaches both directly and through a link counts once, under its real path. */
export function oncePerFile(snapshot: Snapshot, paths: readonly string[]): string[] {
  const byRealPath = new Map<string, string>();
  for (const path of paths) {
    const entry = snapshot.get(path);
    const real =
      entry?.type === "file" && posix.extname(entry.realPath) === posix.extname(path) ? entry.realPath : path;
    if (path === real || !byRealPath.has(real)) byRealPath.set(real, path);
  }
  return [...byRealPath.values()].sort();
}

export function normalPattern(written: string): string {
  return posix.normalize(written).replace(/^\/|\/$/g, "");
}

/** What Flux's `.sourceignore` files leave out. They have the form of `.gitignore`, and a deeper one has the last word. */
export async function sourceIgnored(snapshot: Snapshot, select: Select): Promise<Set<string> | Finding> {
  const ignored = new Set<string>();
  const lists = [...snapshot].filter(
    ([path]) => path.endsWith(".sourceignore") && posix.basename(path) === ".sourceignore",
  );
  for (const [path, entry] of lists.sort(([a], [b]) => a.length - b.length)) {
    const [folder, file] = [posix.dirname(path), await readText(path, entry)];
    if ("rule" in file) return file;
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(file.text);
    for (const each of select(folder)) {
      const verdict = rules.test(posix.relative(folder, each));
      if (verdict.ignored) ignored.add(each);
      else if (verdict.unignored) ignored.delete(each);
    }
  }
  return ignored;
}
