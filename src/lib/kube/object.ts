// Defines a Kubernetes object, and the id by which fleetwright and its users name it.

import { type Json, type JsonObject, stringAt } from "../json.ts";

/** The annotation in which a client-side apply keeps a copy of the object. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export const FIELD_MANAGER = "fleetwright";
export const SYSTEM_NAMESPACE = "fleetwright-system";
export const PRUNE_ANNOTATION = "fleetwright.dev/prune";
export const SUSPEND_ANNOTATION = "fleetwright.dev/suspend-until";
export const REFERENCE_ANNOTATION = "fleetwright.dev/reference-only";

// These two kinds are written as `kindOf` returns them.
export const NAMESPACE = "Namespace";
export const CRD = "CustomResourceDefinition.apiextensions.k8s.io";

export type ObjectType = { apiVersion: string; kind: string };

export type OwnerReference = ObjectType & { name: string; uid: string };

export type ObjectMeta = {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  deletionTimestamp?: string;
  finalizers?: string[];
  creationTimestamp?: string;
  ownerReferences?: OwnerReference[];
  managedFields?: ManagerEntry[];
};

export type ManagerEntry = {
  manager?: string;
  operation?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: Json;
};

export type KubeObject = JsonObject & ObjectType & { metadata: ObjectMeta };

/** Tells whether an object is in git only for rules to read. Such an object is never applied, compared or pruned. */
export function isReferenceOnly(object: KubeObject | undefined): boolean {
  return object?.metadata.annotations?.[REFERENCE_ANNOTATION] === "true";
}

/** An object's identity. It stays the same when the object moves to another API version or another file. */
export interface ObjectRef {
  /** `Kind.group`, or just `Kind` in the core group. */
  kind: string;
  namespace?: string | undefined;
  name: string;
}

/** Returns "apps" for "apps/v1", and an empty string for the core group. */
export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf("/");
  return slash < 0 ? "" : apiVersion.slice(0, slash);
}

export function apiVersionOf(group: string, version: string): string {
  return group ? `${group}/${version}` : version;
}

export function groupKind(group: string, kind: string): string {
  return group ? `${kind}.${group}` : kind;
}

/** Returns `Kind.group`. The group is needed because several groups have kinds such as Cluster and Machine. */
export function kindOf(type: ObjectType): string {
  return groupKind(groupOf(type.apiVersion), type.kind);
}

/** Returns the id that users see and write: `Kind.group/namespace/name`, or `Kind.group/name` without a namespace. */
export function formatId({ kind, namespace, name }: ObjectRef): string {
  return namespace ? `${kind}/${namespace}/${name}` : `${kind}/${name}`;
}

export function idOf(object: KubeObject): string {
  return formatId({ kind: kindOf(object), namespace: object.metadata.namespace, name: object.metadata.name });
}

/** Returns the `Kind.group` with which an id starts. */
export function kindOfId(id: string): string {
  const slash = id.indexOf("/");
  return slash < 0 ? id : id.slice(0, slash);
}

export function parseId(id: string): ObjectRef {
  const [kind = "", first = "", second] = id.split("/");
  return second === undefined ? { kind, name: first } : { kind, namespace: first, name: second };
}

/** Returns the `apiVersion` and `kind` fields for the object with this id. The kind is without its group. */
export function typeOfId(id: string, apiVersion: string): ObjectType {
  const endOfKind = id.search(/[./]/);
  return { apiVersion, kind: id.slice(0, endOfKind) };
}

export function withMetadata(object: KubeObject, metadata: Partial<ObjectMeta>): KubeObject {
  return { ...object, metadata: { ...object.metadata, ...metadata } };
}

/** Returns a test for whether an id matches one of the globs. In a glob, `*` stands for any text, slashes included. */
export function idMatcher(globs: readonly string[]): (id: string) => boolean {
  const patterns = globs.map((glob) => glob.split("*"));
  return (id) => patterns.some((parts) => matchesParts(id, parts));
}

/**
 * Matches an id against the literal parts between the stars of a glob.
 * It uses no regular expression, because a glob from git could make that backtrack for a very long time.
 */
function matchesParts(id: string, parts: readonly string[]): boolean {
  const first = parts[0] ?? "";
  if (parts.length === 1) return id === first;
  if (!id.startsWith(first)) return false;
  let from = first.length;
  for (const part of parts.slice(1, -1)) {
    const found = id.indexOf(part, from);
    if (found < 0) return false;
    from = found + part.length;
  }
  return id.slice(from).endsWith(parts.at(-1) ?? "");
}

/** Returns the `Kind.group` that a CRD defines. */
export function kindDefinedBy(crd: KubeObject): string {
  return groupKind(stringAt(crd, "spec", "group") ?? "", stringAt(crd, "spec", "names", "kind") ?? "");
}

/** Whether an object is in this Namespace, or is of the kind that this CRD defines. */
export function isInside(container: KubeObject, id: string): boolean {
  if (kindOf(container) === NAMESPACE) return parseId(id).namespace === container.metadata.name;
  return kindOfId(id) === kindDefinedBy(container);
}
