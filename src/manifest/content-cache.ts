// Caches what was computed from a file, for as long as the file's content stays the same.

import type { Snapshot } from "../model/snapshot.ts";

/** A pass reads two versions of a file: that of the newest commit, and that of the commit applied before it. */
const VERSIONS_KEPT = 2;

interface Version<Value> {
  id: string;
  value: Value;
}

/**
 * Returns a function that gives the value for a key, such as a path, and a content id. That function calls `compute`
 * only if it has no such value yet, or if `isReusable` rejects the one that it has.
 */
export function createContentCache<Value>(isReusable: (value: Value) => boolean = () => true) {
  /** Each list starts with the version that was used last. */
  const versionsByKey = new Map<string, Version<Value>[]>();
  return async (key: string, id: string, compute: () => Promise<Value>): Promise<Value> => {
    const versions = versionsByKey.get(key) ?? [];
    const cached = versions.find((known) => known.id === id && isReusable(known.value));
    const version = cached ?? { id, value: await compute() };
    if (versions[0] !== version) {
      const others = versions.filter((known) => known.id !== id);
      versionsByKey.set(key, [version, ...others].slice(0, VERSIONS_KEPT));
    }
    return version.value;
  };
}

/** Part of a content id for something that is computed from these files. */
export function contentIdsOf(paths: readonly string[], snapshot: Snapshot): string[][] {
  return paths.map((path) => {
    const file = snapshot.get(path);
    return [path, file?.type === "file" ? file.contentId() : ""];
  });
}
