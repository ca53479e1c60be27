// The desired state: what one snapshot of the repository says, once it has been read and validated.

import type { Manifests } from "../model/document.ts";
import { type Finding, isError } from "../model/finding.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import { namesOf, underAnyName } from "../model/fleet.ts";
import type { Pool } from "../model/machines.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Unit } from "../model/unit.ts";
import type { CheckedTarget } from "../validate/check-target.ts";
import type { LiveObjects } from "./follow.ts";
import type { TargetFiles } from "./target-files.ts";
import type { ChangeFinding } from "./waivers.ts";

/** Every command starts from one of these. */
export interface DesiredFleet {
  snapshot: Snapshot;
  /** Undefined if `fleetwright.yaml` has errors. There are no targets then. */
  fleet: Fleet | undefined;
  /** With the workload clusters, and the others that entry points send objects to, which the settings do not list. */
  targets: ReadonlyMap<string, DesiredTarget>;
  /** The alternatives under `spec.catalog`. Each is checked like a target, and none is applied. */
  catalog?: readonly DesiredTarget[];
  /** The findings of all targets, each once. */
  findings: readonly Finding[];
  counts: { files: number; documents: number; skipped: number };
  /** How many entry points are read as plain objects, if no target follows any. */
  unfollowed?: number;
  excluded?: ReadonlySet<string>;
  /** Why the snapshot was not read at all. */
  refusal?: string;
  /** Loading it again may give a better result, because a key or a program was missing. */
  isProvisional?: boolean;
}

export interface DesiredTarget extends TargetFiles, CheckedTarget {
  /** The units, as far as files alone can tell. */
  units(): readonly Unit[];
  pools(): readonly Pool[];
  /** Runs the rules on a change, from `base` to this. */
  changeFrom(base: Pick<DesiredTarget, "manifests">): ChangeFinding[];
  /** Runs the same rules between two forms of some of this target's objects, such as live and after a write. */
  changeBetween(before: Manifests, after: Manifests): ChangeFinding[];
  /** Reads the target again, with the objects of `followed.liveIds`. */
  withLive?(live: LiveObjects): Promise<DesiredTarget>;
}

export function isValid(target: DesiredTarget | undefined): target is DesiredTarget {
  return target !== undefined && !target.findings.some(isError);
}

/** Whether every file could be read, so that an object which is missing has really been removed. */
export function isReadable({ findings }: Pick<DesiredTarget, "findings">): boolean {
  return !findings.some(hidesObjects);
}

export function hidesObjects(found: Finding): boolean {
  return isError(found) && found.hidesObjects === true;
}

/**
 * What an earlier commit had for this target: under its name, under a former name, or, after a rename that `fleet`
 * does not declare, under a name that is gone and that reached the same cluster.
 */
export function counterpartIn(earlier: DesiredFleet, target: TargetConfig, fleet: Fleet): DesiredTarget | undefined {
  const named = underAnyName(target, (name) => earlier.targets.get(name));
  if (named || target.isCheckedOnly || target.parent) return named;
  const taken = new Set(fleet.targets.flatMap(namesOf));
  return [...earlier.targets.values()].find(
    ({ config }) =>
      !taken.has(config.name) &&
      !config.isCheckedOnly &&
      !config.parent &&
      config.backend === target.backend &&
      config.context === target.context,
  );
}
