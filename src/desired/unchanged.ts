// Takes from the previous load what has not changed, so that it stays the very same object.

import { isDeepStrictEqual } from "node:util";
import type { FleetFile } from "../manifest/fleet-config.ts";
import { contentIdOf, type Snapshot } from "../model/snapshot.ts";
import type { DesiredTarget } from "./fleet.ts";
import type { FilesRead } from "./repository.ts";
import type { TargetFiles } from "./target-files.ts";

/** What one load leaves for the next. Nothing in it refers to an earlier load. */
export interface Work {
  snapshot: Snapshot;
  settings: FleetFile;
  read: FilesRead | undefined;
  /** By name. */
  targets: Map<string, TargetWork>;
  catalog: Map<string, TargetWork>;
}

export interface TargetWork {
  files: TargetFiles;
  /** With the findings of its own files. */
  checked: DesiredTarget;
  /** With all of its findings. */
  result?: DesiredTarget;
}

/** Whether checking these files would give what it gave before. The caller has compared the settings. */
export function isUnchanged({ files: before, checked }: TargetWork, now: TargetFiles, snapshot: Snapshot): boolean {
  // With its cluster's variables, such a target may read any file of the commit.
  if (now.followed?.again) return false;
  for (const [path, id] of checked.pulled.files) {
    if (contentIdOf(snapshot.get(path)) !== id) return false;
  }
  return (
    hasSameFiles(before.files, now.files) &&
    isSame(before.config, now.config) &&
    isSame(before.findings, now.findings) &&
    isSame(before.followed, now.followed)
  );
}

/** Gives the earlier result of an unchanged target, unless other targets or the base have changed its findings. */
export function keptIfSame(result: DesiredTarget, work: TargetWork | undefined): DesiredTarget {
  const earlier = work?.result;
  if (earlier?.manifests === result.manifests && isSame(earlier.findings, result.findings)) return earlier;
  if (work) work.result = result;
  return result;
}

/** The order counts too, as it is that of the manifests. */
function hasSameFiles(before: TargetFiles["files"], now: TargetFiles["files"]): boolean {
  if (before.size !== now.size) return false;
  const earlier = before.entries();
  for (const [path, contents] of now) {
    const [earlierPath, earlierContents] = earlier.next().value ?? [];
    if (path !== earlierPath || !isSame(earlierContents, contents)) return false;
  }
  return true;
}

/**
 * Renderers wrap the same documents in new contents for each load, so this looks into what is not identical.
 * Documents that were read separately always differ, because their functions do.
 */
export function isSame(before: unknown, now: unknown): boolean {
  if (before === now) return true;
  const areEmptyLists = Array.isArray(before) && Array.isArray(now) && before.length + now.length === 0;
  return areEmptyLists || isDeepStrictEqual(before, now);
}
