import type { Json, JsonObject, Path } from "../lib/json.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Live, ServedKinds } from "./backend.ts";
import type { Document, FileFormat, Manifest, Manifests, UntypedDocument } from "./document.ts";
import type { Finding, Problem, RuleInfo } from "./finding.ts";
import type { Fleet, TargetConfig } from "./fleet.ts";
import type { Pool } from "./machines.ts";
import type { Probe } from "./probe.ts";
import type { Step } from "./step.ts";
import type { Health, Unit } from "./unit.ts";

/** A schema that an object holds, in a CRD's dialect. */
export interface EmbeddedSchema {
  /** Why it cannot be used; it then refuses nothing. */
  fault: string | undefined;
  withDefaults(value: Json): Json;
  /** Checks the value at `base` of a document. With `before`, only by the CEL rules on a change. */
  check(subject: { document: Document; base: Path; value: Json; before?: Json }): Problem[];
}

export interface Context {
  target: TargetConfig;
  /** Works only if the target has an object of a kind that `embedsSchemas`. */
  embeddedSchema(openApi: Json): EmbeddedSchema;
}

/** A rule has one or more of these checks, or none if a file format reports it. */
export interface Rule extends RuleInfo {
  /** The `Kind.group`s that `object` and `edit` see; all if absent. They see only sound manifests. */
  kinds?: readonly string[];
  /** The id of a more general rule, whose `object` and `edit` are left out for these `kinds`. */
  replaces?: string;
  object?(manifest: Manifest, context: Context): Iterable<Problem>;
  /** An object that the base revision has too. */
  edit?(manifest: Manifest, before: Manifest): Iterable<Problem>;
  target?(manifests: Manifests, context: Context): Iterable<Problem>;
  /** A target against the base revision. Its problems name their `subjects`. */
  change?(manifests: Manifests, before: Manifests, context: Context): Iterable<Problem>;
  /** Every document once, whichever targets it belongs to. */
  fleet?(manifests: Manifests): Iterable<Problem>;
}

/** What the core must know about a kind, whichever unit an object of it is in. Fields are JSON Pointers. */
export interface KindTraits {
  secretFields?: readonly string[];
  /** Written by a controller: git sets them at creation only, and they are never drift. */
  controlledFields?(object: KubeObject): readonly string[];
  /** Changing one of these may replace or remove machines, so it is held unless a commit asked for it. */
  replacingFields?: readonly string[];
  /** The ids of objects that must not be pruned while this live object exists. */
  needs?(object: KubeObject): readonly string[];
  /** Equal for two spellings of one object: another API version, or defaults written out. */
  normalize?(object: KubeObject): Json;
  /** It sets machines building, so it is applied after all else. Its teardown may read any Secret beside it. */
  isCluster?: boolean;
  /** Its own tools read a bare number or boolean in a string field as the text written, and null as absent. */
  readLoosely?: boolean;
  /** Drops what its own tools accept and never read, before its schema is checked. */
  withoutUnread?(value: Json): Json;
  /** It is applied after clusters, as it refers to things that do not refer to it. */
  comesLate?: boolean;
  /** Deleting one deletes machines. */
  holdsMachines?: boolean;
  /** Where the status pages list its units, if it is no cluster. */
  category?: "cluster" | "server" | "operator";
  embedsSchemas?: boolean;
}

export interface UnitContext extends Context {
  /** All of the target's manifests, taken or not. */
  manifests: Manifests;
  served: ServedKinds;
}

export interface StepContext {
  name: string;
  /** Undefined once git has dropped it. */
  unit: Unit | undefined;
  /** All wanted units of the target. */
  units: readonly Unit[];
  /** Whether any object of the target, in whichever unit, is not as it should be. */
  hasStep(id: string): boolean;
  /** The ids of its members, wanted or only in the inventory. */
  members(): readonly string[];
  /** The names of all units of the target, wanted or only in the inventory. */
  known(): readonly string[];
  /** The unit's, or what it was when git last had the unit. */
  policy: JsonObject | undefined;
  fleet: Fleet;
  target: TargetConfig;
  live: Live;
  now: Date;
}

/** All knowledge of one system, as plain data and pure functions. */
export interface Provider {
  name: string;
  /** Its file under `schemas/`. */
  schemas?: string;
  formats?: readonly FileFormat[];
  /** Gives a type and a name to a document of its own that is no Kubernetes object. Undefined for anyone else's. */
  recognize?(document: UntypedDocument): (Document | Finding)[] | undefined;
  rules: readonly Rule[];
  /** By `Kind.group`. */
  kinds?: Readonly<Record<string, KindTraits>>;
  /** Globs of objects that are deleted only when approved by exact name. */
  protects?: readonly string[];
  /** Globs of objects that are protected, and whose re-creation needs approval too, as it would build machines. */
  carriesMachines?: readonly string[];
  /** The namespace of a document that names none, where the provider knows better than a schema. */
  namespaceOf?(document: Document, fallback: string, sameFile: () => readonly Document[]): string | undefined;
  /** By file, which of several sites on one target it belongs to. Different sites may reuse names. */
  sites?(manifests: Manifests, target: TargetConfig): ReadonlyMap<string, string>;
  /** Forms units from the manifests that no earlier provider took. */
  units(free: Manifests, context: UnitContext): readonly Unit[];
  /** Kinds that are only rendered from, and never applied as they are. */
  inputKinds?(target: TargetConfig): readonly string[];
  /** Kinds that controllers make, and that its steps or health look at. A target may return more than is selected. */
  observes?: readonly { kind: string; fieldSelector?: string }[];
  /** Amends the default steps of one of its units, wanted or gone. The deletion guards come afterwards. */
  steps?(proposed: readonly Step[], context: StepContext): readonly Step[];
  /** Asked only while the unit's root exists and is not being deleted. */
  health(root: KubeObject, unit: Unit, live: Live, now: Date): Health;
  /** What is valid and is never applied, for the reports. */
  unmanaged?(manifests: Manifests): readonly ({ name: string } & Health)[];
  /** What a new or changed unit may do that none of the target's earlier units of its lineage could. */
  newPermissions?(unit: Unit, before: readonly Unit[]): readonly string[];
  pools?(manifests: Manifests, target: TargetConfig): readonly Pool[];
  /** What `preflight` should check; with a base revision, only what is new. */
  probes?(manifests: Manifests, before: Manifests | undefined): readonly Probe[];
}
