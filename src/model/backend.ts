// The contract of a back end: the code that reads and writes the objects of one target.

import { groupBy, memoized } from "../lib/collections.ts";
import { ApiError } from "../lib/errors.ts";
import type { JsonObject } from "../lib/json.ts";
import { withoutFields } from "../lib/json-pointer.ts";
import type { FieldKeys } from "../lib/kube/field-sets.ts";
import type { KubeObject, ObjectType } from "../lib/kube/object.ts";
import type { Ownership, TargetConfig } from "./fleet.ts";
import type { Inventory } from "./inventory.ts";

/** A failed read is `unknown`, so that it cannot pass for a missing object. */
export type Observed =
  { state: "present"; object: KubeObject } | { state: "absent" } | { state: "unknown"; cause: string };

export interface ServedKind {
  namespaced: boolean;
  /** A controller is expected to write its `status`. */
  hasStatus: boolean;
}

/**
 * What the target says about a `Kind.group`. The preferred API version comes first.
 * The result is undefined if the target does not serve the kind, or cannot tell.
 */
export type ServedKinds = (kind: string) => (ServedKind & { apiVersions: readonly string[] }) | undefined;

export interface ObservedType extends ObjectType {
  /** Only the objects that this selects are needed. */
  fieldSelector?: string | undefined;
  /** Only this namespace is needed. The back end need not read any other. */
  namespace?: string | undefined;
  /** Only these objects are needed. Of the others, the back end need know no more than that they exist. */
  onlyIds?: Pick<ReadonlySet<string>, "has"> | undefined;
  /** Git has no object of this kind, so it is read and never written. */
  isOnlyRead?: boolean;
  /** If it cannot be read, it counts as not observed, and that is no failure. */
  isOptional?: boolean;
}

export interface ListScope {
  namespace?: string | undefined;
  /** The objects need have nothing but their metadata. */
  metadataOnly?: boolean;
}

/** What may have changed: anything, or only the live objects with these ids. */
export type Changed = "all" | { objects: ReadonlySet<string> };

/** Gives the key under which an object is looked up, or undefined if it is of no interest. */
export type LiveIndex = (object: KubeObject) => string | undefined;

/** The live objects of the observed types. It follows our own writes, and other people's while watching. */
export interface Live {
  /** Returns the object in the given API version, if that version was observed. */
  get(id: string, apiVersion?: string): Observed;
  /** Undefined if the kind could not be read. */
  list(kind: string): readonly KubeObject[] | undefined;
  /** Call this through `objectsWith`. */
  select?(kind: string, index: LiveIndex, key: string): readonly KubeObject[];
  /** What differs from the Live that was observed before this one. Absent if the back end keeps no track of that. */
  changed?: Changed | undefined;
  served: ServedKinds;
  /** Every `Kind.group` that the target may have objects of. */
  kinds(): readonly string[];
  /** False if `list` lacks objects of this kind, because it is not observed in full. Absent if that never happens. */
  hasAll?(kind: string): boolean;
  /** Kinds that we may not watch, or may not list although only health depends on them. */
  denied?: readonly { kind: string; cause: string }[];
  /** The version of Kubernetes. */
  version?: string | undefined;
}

/**
 * One back end that holds objects. Every method rejects with an OperationalError when the back end cannot be reached,
 * and with an ApiError when it turns down that one request.
 */
export interface Backend {
  /** Where it is, without credentials. Equal for two targets on one cluster. */
  address: string;
  /** Starts a pass. With `refresh`, nothing read earlier is trusted. */
  connect(refresh: boolean, signal: AbortSignal): Promise<ServedKinds>;
  /** Reads the objects of these types. A back end that cannot list reads the objects in `ids` one by one. */
  observe(types: readonly ObservedType[], signal: AbortSignal, ids: () => readonly string[]): Promise<Live>;
  /**
   * Sets the object's fields, drops those that we set before and it lacks, and keeps other people's.
   * Its `uid` and `resourceVersion` are preconditions; without a `uid`, it must not exist yet.
   */
  apply(object: KubeObject, signal: AbortSignal): Promise<KubeObject>;
  /** The same writes with another user's rights. Absent if the back end cannot impersonate. */
  as?(user: string): Pick<Backend, "apply" | "remove" | "fields" | "dryRun">;
  /** Reads one object, without watching it. It is undefined if it does not exist. */
  read?(id: string, apiVersion: string, signal: AbortSignal): Promise<KubeObject | undefined>;
  /** For a back end that records who owns each field. */
  fields?: FieldOwnership;
  /** Whether the object could be created, were it not that its name is taken. Nothing is written. */
  wouldCreate?(object: KubeObject, signal: AbortSignal): Promise<boolean>;
  /** What the target warned of when it returned this result of `apply`. */
  warningsOf?(result: KubeObject): readonly string[];
  /** What `apply` would return, without writing. */
  dryRun(object: KubeObject, signal: AbortSignal): Promise<KubeObject>;
  /** Deletes this very object: the same `uid`, and with `exact` the same `resourceVersion`. */
  remove(live: KubeObject, exact: boolean, signal: AbortSignal): Promise<void>;
  /** Everything that would go with a Namespace or CRD, ours or not. */
  contents(container: KubeObject, signal: AbortSignal): Promise<readonly KubeObject[]>;
  /** Reads a kind once, without watching it. It is needed only if `Live.hasAll` can be false. */
  list?(kind: string, scope: ListScope, signal: AbortSignal): Promise<readonly KubeObject[]>;
  /** Who last wrote these fields, if that is known. */
  whoChanged(live: KubeObject, pointers: readonly string[]): string | undefined;
  loadInventory(signal: AbortSignal): Promise<Inventory | undefined>;
  /** Refuses to overwrite an inventory that changed since it was loaded. */
  saveInventory(inventory: Inventory, signal: AbortSignal): Promise<void>;
  /** For a back end with no room for an inventory: the status branch carries it from one pass to the next. */
  carried?: {
    /** `approved` are the deletions that git approves, which may be of objects that the status branch has missed. */
    restore(saved: JsonObject | undefined, approved: readonly string[]): void;
    current(): JsonObject | undefined;
  };
  close(): Promise<void>;
}

/** Each method fails if the object has changed since `live` was read. */
export interface FieldOwnership {
  /** Makes all fields of these managers ours. */
  takeOver(live: KubeObject, managers: readonly string[], signal: AbortSignal): Promise<KubeObject>;
  /** Makes these fields ours alone, so that an apply without them removes them. No value changes. */
  claim(live: KubeObject, fields: readonly FieldKeys[], signal: AbortSignal): Promise<KubeObject>;
  /** What the target would store if the object were replaced as a whole. Nothing is written. */
  dryRunReplace(live: KubeObject, replacement: KubeObject, signal: AbortSignal): Promise<KubeObject>;
}

/** Given to a back end to make it watch. Called with an object's id, or with none when anything may have changed. */
export type OnLiveChange = (id?: string) => void;

/** What the core knows about a back end before it is opened. `backends/index.ts` lists them. */
export interface BackendDefinition {
  /** The value of a target's `backend` setting. */
  name: string;
  ownership: Ownership;
  /** Checks the settings of a target that uses this back end. */
  checkSettings(target: TargetConfig): SettingProblem[];
  /** Two targets with different keys need different connections. */
  connectionKey(target: TargetConfig): string;
}

export interface SettingProblem {
  /** The target's key in `fleetwright.yaml` that is wrong. */
  field: string;
  message: string;
  fix: string;
}

export function presentObject(observed: Observed): KubeObject | undefined {
  return observed.state === "present" ? observed.object : undefined;
}

const groupsIn = memoized((live: Live) =>
  memoized((index: LiveIndex) => memoized((kind: string) => groupBy(live.list(kind) ?? [], index), new Map())),
);

/**
 * The objects of a kind for which `index` gives this key. `index` must be a constant. A unit that asks in this way
 * is looked at again when one of those objects changes. One that calls `list` is when any object of the kind does.
 */
export function objectsWith(live: Live, kind: string, index: LiveIndex, key: string): readonly KubeObject[] {
  return live.select?.(kind, index, key) ?? groupsIn(live)(index)(kind).get(key) ?? [];
}

/** Called before and after each request to a back end. */
export interface RequestHooks {
  /** Throws if we may no longer write. Nothing is awaited between this and the request. */
  beforeWrite(): void;
  /** `status` is 0 if no answer came. */
  onRequest(method: string, status: number): void;
}

/** What `apply` and `remove` reject with when a precondition no longer holds. */
export function staleWrite(): ApiError {
  return new ApiError(409, "it changed while we were working on it");
}

export function withoutPreconditions(object: KubeObject): KubeObject {
  return withoutFields(object, ["/metadata/uid", "/metadata/resourceVersion"]);
}
