import { remember } from "../../model/collections.ts";
import { isObject, type Json, type Path, stringAt } from "../../model/json.ts";
import { formatId, groupKind, groupOf, type KubeObject } from "../../model/object.ts";
import { CLUSTER, CLUSTER_CLASS } from "./kinds.ts";
import { convert } from "./shape.ts";
import type { ClusterSpec, Ref } from "./types.ts";

export interface Reference {
  id: string;
  /** Within the converted `spec`. */
  path: Path;
}

const REFERENCE_FIELD = /^(?:controlPlaneRef|infrastructureRef|configRef|templateRef)$/;
const found = new WeakMap<KubeObject, Reference[]>();

/** `Kind.group`. */
export function kindOfRef({ apiGroup, apiVersion = "", kind = "" }: Ref): string {
  return groupKind(apiGroup ?? groupOf(apiVersion), kind);
}

export function idOfRef(ref: Ref | undefined, namespace: string | undefined): string | undefined {
  return ref && formatId({ kind: kindOfRef(ref), namespace, name: ref.name ?? "" });
}

/** The objects that an object points to, Secrets included. All are in its own namespace. */
export function referencesOf(object: KubeObject): Reference[] {
  function within(value: Json, path: Path): Reference[] {
    const key = String(path.at(-1));
    if (typeof value !== "object" || value === null || key === "variables" || key === "patches") return [];
    const ref =
      key === "secret"
        ? { kind: "Secret", name: stringAt(value, "name") ?? "" }
        : REFERENCE_FIELD.test(key) && (value as Ref);
    if (ref) return [{ id: idOfRef(ref, object.metadata.namespace) ?? "", path }];
    return (isObject(value) ? Object.entries(value) : [...value.entries()]).flatMap(([name, child]) =>
      within(child, [...path, name]),
    );
  }
  return remember(found, object, () => within(convert(object).spec, []));
}

export function referredIds(object: KubeObject): string[] {
  return referencesOf(object).map(({ id }) => id);
}

export function classIdOf(cluster: KubeObject): string | undefined {
  const ref = (convert(cluster).spec as ClusterSpec).topology?.classRef;
  return (
    ref && formatId({ kind: CLUSTER_CLASS, namespace: ref.namespace || cluster.metadata.namespace, name: ref.name })
  );
}

export function clusterIdOf(part: KubeObject): string {
  return formatId({
    kind: CLUSTER,
    namespace: part.metadata.namespace,
    name: stringAt(part, "spec", "clusterName") ?? "",
  });
}

/** What must outlive an object. */
export function needs(object: KubeObject): string[] {
  return [...referredIds(object), ...(object.kind === "Cluster" ? [classIdOf(object) ?? []].flat() : [])];
}
