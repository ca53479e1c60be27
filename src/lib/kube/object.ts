import { type Json, type JsonObject, stringAt } from "../json.ts";

export const FIELD_MANAGER = "fleetwright";
export const SYSTEM_NAMESPACE = "fleetwright-system";
export const PRUNE_ANNOTATION = "fleetwright.dev/prune";
export const SUSPEND_ANNOTATION = "fleetwright.dev/suspend-until";
export const NAMESPACE = "Namespace";
export const CRD = "CustomResourceDefinition.apiextensions.k8s.io";

export type ObjectType = { apiVersion: string; kind: string };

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
  managedFields?: { manager?: string; operation?: string; subresource?: string; time?: string; fieldsV1?: Json }[];
};

export type KubeObject = JsonObject & ObjectType & { metadata: ObjectMeta };

export const REFERENCE_ANNOTATION = "fleetwright.dev/reference-only";

/** A copy that is only there for rules to read. It is never applied, compared or pruned. */
export function isReferenceOnly(object: KubeObject | undefined): boolean {
  return object?.metadata.annotations?.[REFERENCE_ANNOTATION] === "true";
}

/** An object's identity. The API version is no part of it, and neither is the file. */
export interface ObjectRef {
  /** `Kind.group`, or just `Kind` in the core group. */
  kind: string;
  namespace?: string | undefined;
  name: string;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

export function apiVersionOf(group: string, version: string): string {
  return group ? `${group}/${version}` : version;
}

export function groupKind(group: string, kind: string): string {
  return group ? `${kind}.${group}` : kind;
}

/** `Kind.group`: other groups reuse kinds such as Cluster and Machine. */
export function kindOf(type: ObjectType): string {
  return groupKind(groupOf(type.apiVersion), type.kind);
}

/** The name that users see and write: `Kind.group/namespace/name`. */
export function formatId({ kind, namespace, name }: ObjectRef): string {
  return namespace ? `${kind}/${namespace}/${name}` : `${kind}/${name}`;
}

export function idOf(object: KubeObject): string {
  return formatId({ kind: kindOf(object), namespace: object.metadata.namespace, name: object.metadata.name });
}

export function kindOfId(id: string): string {
  const slash = id.indexOf("/");
  return slash < 0 ? id : id.slice(0, slash);
}

export function parseId(id: string): ObjectRef {
  const [kind = "", first = "", second] = id.split("/");
  return second === undefined ? { kind, name: first } : { kind, namespace: first, name: second };
}

export function typeOfId(id: string, apiVersion: string): ObjectType {
  return { apiVersion, kind: id.slice(0, id.search(/[./]/)) };
}

export function withMetadata(object: KubeObject, metadata: Partial<ObjectMeta>): KubeObject {
  return { ...object, metadata: { ...object.metadata, ...metadata } };
}

/** Matches object names against globs in which `*` stands for any text, slashes included. */
export function idMatcher(globs: readonly string[]): (id: string) => boolean {
  const patterns = globs.map((glob) => glob.split("*"));
  return (id) => patterns.some((parts) => matchesParts(id, parts));
}

// Not a regular expression, whose backtracking would let a glob from git stall us.
function matchesParts(id: string, parts: readonly string[]): boolean {
  const first = parts[0] ?? "";
  if (parts.length === 1 || !id.startsWith(first)) return id === first;
  let from = first.length;
  for (const part of parts.slice(1, -1)) {
    const found = id.indexOf(part, from);
    if (found < 0) return false;
    from = found + part.length;
  }
  return id.slice(from).endsWith(parts.at(-1) ?? "");
}

/** The `Kind.group` that a CRD defines. */
export function kindDefinedBy(crd: KubeObject): string {
  return groupKind(stringAt(crd, "spec", "group") ?? "", stringAt(crd, "spec", "names", "kind") ?? "");
}
