// The contract of a provider: all that fleetwright knows about one system, as plain data and pure functions.

import type { Json, JsonObject, Path } from "../lib/json.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Approval } from "./approvals.ts";
import type { Live, ServedKinds } from "./backend.ts";
import type { Document, FileFormat, Manifest, Manifests, UntypedDocument } from "./document.ts";
import type { Finding, Problem, RuleInfo } from "./finding.ts";
import type { Fleet, TargetConfig } from "./fleet.ts";
import type { Identity } from "./identity.ts";
import type { MachineGroup, Pool } from "./machines.ts";
import type { Probe } from "./probe.ts";
import type { Running } from "./running.ts";
import type { Step } from "./step.ts";
import type { Health, Unit } from "./unit.ts";
import type { ClusterFacts, KubeconfigSecret } from "./workload.ts";

/** A schema that an object holds, in a CRD's dialect. */
export interface EmbeddedSchema {
  /** Why the schema cannot be used. Such a schema accepts every value. */
  fault: string | undefined;
  withDefaults(value: Json): Json;
  /** Why a CEL rule does not compile, with `self` being a value of this schema. */
  celFault(rule: string): string | undefined;
  /** Checks the value at `base` of a document. With `before`, it runs only the CEL rules on a change. */
  check(subject: { document: Document; base: Path; value: Json; before?: Json }): Problem[];
}

export interface Context {
  target: TargetConfig;
  /** Works only if the target has an object of a kind that `embedsSchemas`. */
  embeddedSchema(openApi: Json): EmbeddedSchema;
}

/** The findings on an object are kept with its manifest, which several targets may share. */
export type ObjectContext = Omit<Context, "target">;

/** A rule has one or more of these checks, or none if a file format reports it. */
export interface Rule extends RuleInfo {
  /** The `Kind.group`s that `object` and `edit` see, or all kinds if absent. They see only well-typed manifests. */
  kinds?: readonly string[];
  /** The id of a more general rule, whose `object` and `edit` are left out for these `kinds`. */
  replaces?: string;
  /** Its `target` check names a cause of duplicate objects, so its findings are shown beside those on the duplicates. */
  explainsDuplicates?: boolean;
  object?(manifest: Manifest, context: ObjectContext): Iterable<Problem>;
  /** Checks an object against its earlier self in the base revision. */
  edit?(manifest: Manifest, before: Manifest): Iterable<Problem>;
  target?(manifests: Manifests, context: Context): Iterable<Problem>;
  /** Checks a whole target against the base revision. Its problems name their `subjects`. */
  change?(manifests: Manifests, before: Manifests, context: Context): Iterable<Problem>;
  /** Checks the whole fleet. It sees each document once, even if several targets hold it. */
  fleet?(manifests: Manifests): Iterable<Problem>;
}

/** Looks up an object by id: in git, among the live objects, or among those as they will be after a write. */
export type FindObject = (id: string) => KubeObject | undefined;

/** What the core must know about a kind, whichever unit an object of it is in. Fields are JSON Pointers. */
export interface KindTraits {
  secretFields?: readonly string[];
  /** Fields that a controller writes. Git sets them only at creation, and they are never drift. */
  controlledFields?(object: KubeObject): readonly string[];
  /** Fields that a server works out from the others. They are never shown as a difference. */
  derivedFields?: readonly string[];
  /** The server keeps these in one spelling, so `1000m` and `1` are no difference. */
  quantityFields?: readonly string[];
  /** Changing one of these may replace or remove machines, so it is held unless a commit asked for it. */
  replacingFields?: readonly string[];
  /** The ids of objects that must not be pruned while this live object exists. */
  needs?(object: KubeObject): readonly string[];
  /** Like `needs`, for a kind that is too common to watch. Its objects are listed only before a deletion. */
  uses?(object: KubeObject): readonly string[];
  /** Globs of the kinds that `needs` or `uses` may name. Before one of those is deleted, this kind is listed. */
  mayUse?: readonly string[];
  /** The machines that this one object stands for. `find` gives the classes, templates and configs that it names. */
  machineGroups?(object: KubeObject, find: FindObject): readonly MachineGroup[];
  /** The kinds whose `machineGroups` may look up an object of this kind, and the kinds that lie between. */
  readBy?: readonly string[];
  identities?(object: KubeObject): readonly Identity[];
  /** An object of this kind may be part of a running controller. */
  mayRunController?: boolean;
  /** Whether this object belongs to a controller of the given kind. */
  showsControllerOf?(object: KubeObject, kind: string): boolean;
  /** No controller makes an object of this kind the owner of anything that matters. */
  isPlainData?: boolean;
  /** Others keep many large objects of this kind, so only our own are read. */
  isBulky?: boolean;
  /** It can refuse other writes, so it may be what stands in the way of its own repair. */
  isAdmission?: boolean;
  /** By field, another name under which the server keeps its value, and from which it restores it. */
  aliases?: Readonly<Record<string, string>>;
  /** The defaults that the server derived from `previous`, and would derive otherwise from `desired`. */
  staleDefaults?(previous: KubeObject, desired: KubeObject): readonly string[];
  /** The server gives each value of these fields to only one object of the kind. */
  allocatedFields?: readonly string[];
  /** Names a difference that the server accepts and then does not apply. */
  unappliable?(desired: KubeObject, live: KubeObject): string | undefined;
  /** Its objects run once, and may be cleaned up afterwards. */
  oneOff?: { outcome(live: KubeObject): "complete" | "failed" | undefined; deletesItself(object: KubeObject): boolean };
  /** Returns the same value for two spellings of one object, such as two API versions, or defaults written out. */
  normalize?(object: KubeObject): Json;
  /**
   * Creating one starts building machines, so it is applied after other objects.
   * Its teardown may read any Secret in its namespace.
   */
  isCluster?: boolean;
  /** Its own tools read a bare number or boolean in a string field as the text written, and null as absent. */
  readLoosely?: boolean;
  /** Its own tools match keys in any letter case. They are respelt before they are checked and sent. */
  readsKeysInAnyCase?: boolean;
  /** Drops what its own tools accept and never read, before its schema is checked. */
  withoutUnread?(value: Json): Json;
  /** Does what its defaulting webhook does before the schema is checked. The result is checked, and never applied. */
  withWebhookDefaults?(value: Json): Json;
  /** It is applied after clusters, because it depends on objects that it does not list in `needs`. */
  comesLate?: boolean;
  /** Deleting one deletes machines. */
  holdsMachines?: boolean;
  /** The section of the status pages that lists its units. `isCluster` implies "cluster". */
  category?: "cluster" | "server" | "operator";
  embedsSchemas?: boolean;
  /** Machines are built from it, and an edit reaches them only under a new name. */
  isImmutableTemplate?: boolean;
  /** For a cluster, or what one is rendered from. */
  clusterFacts?(object: KubeObject, find: FindObject): ClusterFacts;
  /** For a live cluster. Undefined while its controller has not said. */
  kubeconfigSecret?(live: KubeObject): KubeconfigSecret | undefined;
  /** The fields that set the version of Kubernetes. `upgrade` raises them. */
  versionFields?: readonly string[];
  /** The fields that name a machine's image, which may have the version in it. */
  imageFields?(object: KubeObject): readonly Path[];
  /** For an offline plan: git's object, with what controllers have put on it according to its unit's `details`. */
  asReported?(object: KubeObject, details: Readonly<Record<string, string>>): KubeObject;
}

export interface UnitContext extends Context {
  /** All of the target's manifests, including those that an earlier provider has taken. */
  manifests: Manifests;
  served: ServedKinds;
}

export interface StepContext {
  /** The unit's name. */
  name: string;
  /** Undefined once git has dropped the unit. */
  unit: Unit | undefined;
  /** All desired units of the target. */
  units: readonly Unit[];
  /** Whether the plan has a step for this object, which may be in another unit. */
  hasStep(id: string): boolean;
  /** The ids of its members, whether desired or only in the inventory. */
  members(): readonly string[];
  /** The names of all units of the target, whether desired or only in the inventory. */
  known(): readonly string[];
  /** The unit's policy. If git has dropped the unit, the policy that it last had. */
  policy: JsonObject | undefined;
  fleet: Fleet;
  target: TargetConfig;
  live: Live;
  now: Date;
}

export interface RepairContext extends Pick<StepContext, "units" | "target" | "live"> {
  /** The target's own. */
  approvals: readonly Approval[];
}

/** A machine that has to leave its server. Git does not have the machine, so no diff proposes this. */
export interface Repair {
  /** The deletion of the machine, or why there is none. */
  step: Step;
  /** The names of the server's unit and the cluster's. */
  server: string;
  cluster?: string | undefined;
  /** The machine's UID. Undefined if it cannot be read. */
  uid?: string | undefined;
  /** It still does its work, so its deletion waits for a window. */
  isRunning?: boolean;
}

/** An API group of a provider's system. Knowing its kinds lets us tell a slip from a kind that only lacks a schema. */
export interface ApiGroup {
  name: string;
  /** Its kinds that have no bundled schema. */
  kinds: readonly string[];
  /** Other projects add kinds to it, whose names may differ from these only in a short vendor name. */
  isShared?: boolean;
  /** The apiVersions of other projects that look like a misspelling of this group. */
  lookalikes?: readonly string[];
}

export interface ObservedKind {
  kind: string;
  fieldSelector?: string;
  /** It only makes health more exact. A target that does not let us read it is not at fault. */
  isOptional?: boolean;
  /** It is read only on a target where git has an object of this kind. */
  onlyWith?: string;
}

export interface Provider {
  name: string;
  /** Its file under `schemas/`. */
  schemas?: string;
  apiGroups?: readonly ApiGroup[];
  formats?: readonly FileFormat[];
  /** Gives a type and a name to a document of its own that is no Kubernetes object. Undefined for anyone else's. */
  recognize?(document: UntypedDocument): (Document | Finding)[] | undefined;
  rules: readonly Rule[];
  /** By `Kind.group`. */
  kinds?: Readonly<Record<string, KindTraits>>;
  /** For kinds that only a naming convention describes. `kinds` wins over this. */
  traitsByName?(kind: string): KindTraits | undefined;
  /** Globs of objects that are deleted only when approved by exact name. */
  protects?: readonly string[];
  /** Globs of objects that are protected, and whose re-creation needs approval too, as it would build machines. */
  carriesMachines?: readonly string[];
  /** The namespace of a document that names none, where the provider knows better than a schema. */
  namespaceOf?(document: Document, fallback: string, sameFile: () => readonly Document[]): string | undefined;
  /** Maps each file to its site, if the target has several. Different sites may reuse names. */
  sites?(manifests: Manifests, target: TargetConfig): ReadonlyMap<string, string>;
  /** Forms units from the manifests that no earlier provider took. */
  units(free: Manifests, context: UnitContext): readonly Unit[];
  /** Kinds that are only rendered from, and never applied as they are. */
  inputKinds?(target: TargetConfig): readonly string[];
  /** Kinds that controllers make, and that its steps or health look at. A target may return more than is selected. */
  observes?: readonly ObservedKind[];
  /** Amends the default steps of one of its units, which git may have dropped. The deletion guards come afterwards. */
  steps?(proposed: readonly Step[], context: StepContext): readonly Step[];
  /** Asked in each round, whether or not anything differs from git. The guards do not see these steps. */
  repairs?(context: RepairContext): readonly Repair[];
  /** Asked only while the unit's root exists and is not being deleted. */
  health(root: KubeObject, unit: Unit, live: Live, now: Date): Health;
  /** What a cluster really runs. Asked only for a unit whose root `isCluster` and exists. */
  running?(root: KubeObject, unit: Unit, live: Live): Running;
  /** Things that are valid but never applied. They appear only in reports. */
  unmanaged?(manifests: Manifests): readonly ({ name: string } & Health)[];
  /** The permissions that a new or changed unit has, and that its earlier versions in `before` did not. */
  newPermissions?(unit: Unit, before: readonly Unit[]): readonly string[];
  pools?(manifests: Manifests, target: TargetConfig): readonly Pool[];
  /** What `preflight` should check; with a base revision, only what is new. */
  probes?(manifests: Manifests, before: Manifests | undefined): readonly Probe[];
}
