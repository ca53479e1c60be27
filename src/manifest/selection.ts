// Selects files of the repository by path, folder or glob, and applies `.sourceignore` files.

import { posix } from "node:path";
import ignore from "ignore";
import picomatch from "picomatch";
import { lazy } from "../lib/collections.ts";
import { didYouMean } from "../lib/text.ts";
import type { Finding } from "../model/finding.ts";
import { foldersAbove, type Snapshot, type SourceFile, type Unreadable } from "../model/snapshot.ts";
import { readText } from "./files.ts";

/** Returns the paths that a pattern selects. The pattern may name a file or a folder, or be a glob. */
export type Select = (pattern: string) => readonly string[];

const GLOB_OPTIONS = { dot: true, noextglob: true, nonegate: true };
const OUTER_SLASHES = /^\/|\/$/g;
const IGNORE_FILE = ".sourceignore";

/** The selector indexes the paths by folder once, so that each target looks only at the files in its own folders. */
export function createSelector(paths: readonly string[]): Select {
  const index = lazy(() => indexByPrefix(paths));
  const pathsUnder = (prefix: string) => (prefix === "." || prefix === "" ? paths : index().get(prefix));
  return (written) => {
    const pattern = normalPattern(written);
    // An existing file or folder is taken literally, even if its name looks like a glob.
    const literalMatches = pathsUnder(pattern);
    if (literalMatches) return literalMatches;
    const { base, isGlob } = picomatch.scan(pattern);
    if (!isGlob) return [];
    const matches = picomatch([pattern, `${pattern}/**`], GLOB_OPTIONS);
    const candidates = pathsUnder(base) ?? [];
    return candidates.filter((path) => matches(path));
  };
}

/** Lists each path under itself, and under every folder above it. */
function indexByPrefix(paths: readonly string[]): Map<string, string[]> {
  const index = new Map<string, string[]>();
  for (const path of paths) {
    for (let prefix = path; prefix !== "."; prefix = posix.dirname(prefix)) {
      const files = index.get(prefix);
      if (files) files.push(path);
      else index.set(prefix, [path]);
    }
  }
  return index;
}

/** Sorts the paths, and keeps only one of those that lead to the same file through links. It prefers the real path. */
export function oncePerFile(snapshot: Snapshot, paths: readonly string[]): string[] {
  const isLinked = (path: string) => {
    const entry = snapshot.get(path);
    return entry?.type === "file" && entry.realPath !== path;
  };
  if (!paths.some(isLinked)) return paths.toSorted().filter((path, index, sorted) => path !== sorted[index - 1]);
  const byRealPath = new Map<string, string>();
  for (const path of paths) {
    const entry = snapshot.get(path);
    // A link with another extension is read in another format, so it counts as a file of its own.
    const hasSameFormat = entry?.type === "file" && posix.extname(entry.realPath) === posix.extname(path);
    const realPath = hasSameFormat ? entry.realPath : path;
    if (path === realPath || !byRealPath.has(realPath)) byRealPath.set(realPath, path);
  }
  return [...byRealPath.values()].sort();
}

/** Whether a path is this folder, or lies below it. */
export function isWithin(folder: string, path: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

/** Turns a folder as an entry point writes it into a path from the root. Like Flux, it never leads above the root. */
export function fromRoot(written: string): string {
  return posix.join("/", written).replace(OUTER_SLASHES, "") || ".";
}

/** What to do about a folder that an entry point names, and that none of these files is in. */
export function adviceOnFolder(folder: string, paths: Iterable<string>): string | undefined {
  const folders = new Set([...paths].flatMap(foldersAbove));
  const steps = folder.split("/");
  const isBelowRoot = steps.some((_, index) => index > 0 && folders.has(steps.slice(index).join("/")));
  if (isBelowRoot) return "Entry points name folders from the repository's root, so run fleetwright on that root.";
  return didYouMean(folder, folders);
}

/** Normalizes a pattern like a path, and removes a slash at its start and at its end. */
export function normalPattern(written: string): string {
  return posix.normalize(written).replace(OUTER_SLASHES, "");
}

/**
 * Returns the paths that Flux's `.sourceignore` files exclude, or a finding if one of those files cannot be read.
 * They have the syntax of `.gitignore`, and a file in a deeper folder overrides those above it.
 */
export async function sourceIgnored(snapshot: Snapshot, select: Select): Promise<Set<string> | Finding> {
  const ignored = new Set<string>();
  const ignoreFiles = [...snapshot.keys()].filter(
    (path) => path.endsWith(IGNORE_FILE) && posix.basename(path) === IGNORE_FILE,
  );
  // A deeper file has a longer path, so it is applied later.
  ignoreFiles.sort((a, b) => a.length - b.length);
  for (const path of ignoreFiles) {
    const file = await readText(path, snapshot.get(path) as SourceFile | Unreadable);
    if ("rule" in file) return file;
    const folder = posix.dirname(path);
    const verdictOn = ignoreRules(file.text);
    for (const candidate of select(folder)) {
      const verdict = verdictOn(posix.relative(folder, candidate));
      if (verdict === "ignored") ignored.add(candidate);
      else if (verdict === "included") ignored.delete(candidate);
    }
  }
  return ignored;
}

/** The last line that matches decides. Unlike git, Flux lets a line include a file whose folder is ignored. */
export function ignoreRules(text: string): (path: string) => "ignored" | "included" | undefined {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== "" && !line.startsWith("#"));
  const rules = lines.map((line) => ({
    verdict: line.startsWith("!") ? ("included" as const) : ("ignored" as const),
    pattern: ignore({ ignorecase: false, allowRelativePaths: true }).add(line.replace(/^!/, "")),
  }));
  return (path) => rules.findLast(({ pattern }) => pattern.ignores(path))?.verdict;
}
