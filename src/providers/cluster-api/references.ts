// Finds the objects that a Cluster API object refers to.

import { compact, memoized } from "../../lib/collections.ts";
import { type Json, type JsonObject, type Path, stringAt } from "../../lib/json.ts";
import { formatId, groupKind, groupOf, type KubeObject } from "../../lib/kube/object.ts";
import { CLUSTER, CLUSTER_CLASS } from "./kinds.ts";
import { convert } from "./shape.ts";
import type { ClusterSpec, Ref } from "./types.ts";

export interface Reference {
  id: string;
  /** Within the converted `spec`. */
  path: Path;
}

const REFERENCE_FIELD = /^(?:controlPlaneRef|infrastructureRef|configRef|templateRef)$/;

/** `Kind.group`. */
export function kindOfRef({ apiGroup, apiVersion = "", kind = "" }: Ref): string {
  return groupKind(apiGroup ?? groupOf(apiVersion), kind);
}

export function idOfRef(ref: Ref | undefined, namespace: string | undefined): string | undefined {
  return ref && formatId({ kind: kindOfRef(ref), namespace, name: ref.name ?? "" });
}

/** The objects that an object points to, Secrets included. All are in its own namespace. */
export const referencesOf = memoized((object: KubeObject): readonly Reference[] => {
  const found: Reference[] = [];
  const path: (string | number)[] = [];
  function search(value: JsonObject | Json[]): void {
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const child = (value as JsonObject)[key];
      if (typeof child !== "object" || child === null || key === "variables" || key === "patches") continue;
      const id = idOfRef(refAt(String(key), child), object.metadata.namespace);
      path.push(key);
      if (id) found.push({ id, path: [...path] });
      else search(child);
      path.pop();
    }
  }
  search(convert(object).spec);
  return compact(found);
});

function refAt(key: string, value: Json): Ref | undefined {
  if (key === "secret") return { kind: "Secret", name: stringAt(value, "name") ?? "" };
  return REFERENCE_FIELD.test(key) ? (value as Ref) : undefined;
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

export const clusterIdOf = memoized((part: KubeObject): string =>
  formatId({
    kind: CLUSTER,
    namespace: part.metadata.namespace,
    name: stringAt(part, "spec", "clusterName") ?? "",
  }),
);

/** The ids of the objects that must not be pruned before this one. */
export function needs(object: KubeObject): string[] {
  const classId = object.kind === "Cluster" ? classIdOf(object) : undefined;
  return classId ? [...referredIds(object), classId] : referredIds(object);
}
