// The files of one target, before they are checked.

import { posix } from "node:path";
import { didYouMean } from "../lib/text.ts";
import { READING } from "../manifest/rules.ts";
import type { FileContents } from "../model/document.ts";
import type { Trail } from "../model/entry-point.ts";
import { type Finding, finding, type Location } from "../model/finding.ts";
import type { TargetConfig } from "../model/fleet.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { LiveObjects } from "./follow.ts";

export interface TargetFiles {
  config: TargetConfig;
  /** Every file in the target's paths, or that its entry points reach. One that holds nothing of ours has no contents. */
  files: ReadonlyMap<string, FileContents | undefined>;
  findings: readonly Finding[];
  /** For a target with `follow`. */
  followed?: {
    trails: readonly Trail[];
    /** The ids of the objects that it takes variables from, and that git does not have. */
    liveIds: readonly string[];
    /** Set only if there are such ids. It keeps the whole snapshot alive. */
    again?(live: LiveObjects): Promise<TargetFiles>;
  };
}

/** Reads some paths of add-ons together, with their variables still in them. */
export type ReadAddons = (paths: readonly string[]) => Promise<TargetFiles["files"]>;

export function emptyPath(snapshot: Snapshot, which: string, path: string, at: Location): Finding {
  const folders = new Set([...snapshot.keys()].map(posix.dirname));
  return finding(READING.emptyPath, { at, message: `path ${which} matches no file`, fix: didYouMean(path, folders) });
}
