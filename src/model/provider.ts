import type { FileFormat, Manifest, Manifests } from "./document.ts";
import type { Problem, RuleInfo } from "./finding.ts";
import type { KubeObject } from "./object.ts";
import type { Step } from "./step.ts";
import type { Live } from "./target.ts";
import type { Health, Unit } from "./unit.ts";

/** A rule has one or more of these checks, or none if a file format reports it. */
export interface Rule extends RuleInfo {
  /** The `Kind.group`s that `object` and `edit` see; all if absent. They see only sound manifests. */
  kinds?: readonly string[];
  object?(manifest: Manifest): Iterable<Problem>;
  /** An object that the base revision has too. */
  edit?(manifest: Manifest, before: Manifest): Iterable<Problem>;
  target?(manifests: Manifests): Iterable<Problem>;
  /** A target against the base revision. */
  change?(manifests: Manifests, before: Manifests): Iterable<Problem>;
  /** Every document once, whichever targets it belongs to. */
  fleet?(manifests: Manifests): Iterable<Problem>;
}

/** What the core must know about a kind, whichever unit an object of it is in. Fields are JSON Pointers. */
export interface KindTraits {
  secretFields?: readonly string[];
  /** Written by a controller: git sets them at creation only, and they are never drift. */
  controlledFields?: readonly string[];
  /** The ids of objects that must not be pruned while this live object exists. */
  needs?(object: KubeObject): readonly string[];
}

/** All knowledge of one system, as plain data and pure functions. */
export interface Provider {
  name: string;
  /** Its file under `schemas/`. */
  schemas?: string;
  formats?: readonly FileFormat[];
  rules: readonly Rule[];
  /** By `Kind.group`. */
  kinds?: Readonly<Record<string, KindTraits>>;
  /** Globs of objects that are deleted only when approved by exact name. */
  protects?: readonly string[];
  /** Globs of objects that are protected, and whose re-creation needs approval too, as it would build machines. */
  carriesMachines?: readonly string[];
  /** Forms units from the manifests that no earlier provider took. */
  units(free: Manifests): readonly Unit[];
  /** Amends the default steps of one of its units, wanted or gone. The deletion guards come afterwards. */
  steps?(proposed: readonly Step[], unit: { name: string; live: Live }): readonly Step[];
  /** Asked only while the unit's root exists and is not being deleted. */
  health(root: KubeObject, unit: Unit, live: Live): Health;
}
