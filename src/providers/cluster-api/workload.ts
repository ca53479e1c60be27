// What add-ons and `upgrade` must know about a Cluster API cluster.

import { type Json, type Path, stringAt, valueAt } from "../../lib/json.ts";
import { formatId, type KubeObject } from "../../lib/kube/object.ts";
import type { FindObject } from "../../model/provider.ts";
import type { ClusterFacts, KubeconfigSecret } from "../../model/workload.ts";
import { idOfRef } from "./references.ts";
import type { Ref } from "./types.ts";

/** The words by which providers and classes name a machine's image. */
const IMAGE_FIELD = /image|^ami|url$|template$/i;

export function kubeconfigSecretOf(name: string, namespace: string | undefined): KubeconfigSecret {
  return { id: formatId({ kind: "Secret", namespace, name: `${name}-kubeconfig` }), keys: ["value"] };
}

export function networksOf(cluster: KubeObject): ClusterFacts {
  const first = (part: string) => stringAt(cluster, "spec", "clusterNetwork", part, "cidrBlocks", 0);
  return { podCidr: first("pods"), serviceCidr: first("services") };
}

export function clusterFacts(cluster: KubeObject, find: FindObject): ClusterFacts {
  const referred = (field: string) =>
    find(idOfRef(valueAt(cluster, "spec", field) as Ref | undefined, cluster.metadata.namespace) ?? "");
  const hostOf = (object: KubeObject | undefined) =>
    stringAt(object, "spec", "controlPlaneEndpoint", "host") || undefined;
  return {
    ...networksOf(cluster),
    version:
      stringAt(cluster, "spec", "topology", "version") ?? stringAt(referred("controlPlaneRef"), "spec", "version"),
    endpoint: hostOf(cluster) ?? hostOf(referred("infrastructureRef")),
  };
}

/** The strings below `start` that a key, or the name of a variable, marks as an image. */
export function imageFieldsBelow(object: KubeObject, start: Path): Path[] {
  function search(value: Json | undefined, path: Path, isImage: boolean): Path[] {
    if (typeof value === "string") return isImage ? [path] : [];
    const isImageVariable = IMAGE_FIELD.test(stringAt(value, "name") ?? "");
    const children = Array.isArray(value)
      ? [...value.entries()]
      : Object.entries(typeof value === "object" ? (value ?? {}) : {});
    return children.flatMap(([key, child]) =>
      search(child, [...path, key], isImage || IMAGE_FIELD.test(String(key)) || (isImageVariable && key === "value")),
    );
  }
  return search(valueAt(object, ...start), start, false);
}
