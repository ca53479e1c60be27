// Short names for objects and units, for people to read. A line that must be pasted keeps the full id.

import { groupBy } from "../lib/collections.ts";
import { parseId } from "../lib/kube/object.ts";

/** Kinds that people know by another word. */
const NOUNS: Readonly<Record<string, string>> = {
  Cluster: "cluster",
  ClusterDeployment: "cluster",
  TanzuKubernetesCluster: "cluster",
  Hardware: "server",
};

/** Returns "store-05" for `Cluster.anywhere.eks.amazonaws.com/clusters/store-05`. */
export function bareName(id: string): string {
  return parseId(id).name || id;
}

/** Returns text such as "cluster store-05" or "Deployment shop/web". */
export function describeId(id: string): string {
  const { kind, namespace, name } = parseId(id);
  if (!name) return id;
  const [shortKind = kind] = kind.split(".");
  const noun = NOUNS[shortKind];
  if (noun) return `${noun} ${name}`;
  return `${shortKind} ${namespace ? `${namespace}/${name}` : name}`;
}

/** Gives each of these ids its shortest tail that no other has: the name, the namespace and name, or the whole id. */
export function shortNamer(ids: Iterable<string>): (id: string) => string {
  const tailOf = (id: string) => id.slice(id.indexOf("/") + 1);
  const distinct = new Set(ids);
  const byName = groupBy(distinct, bareName);
  const byTail = groupBy(distinct, tailOf);
  return (id) => {
    if ((byName.get(bareName(id))?.length ?? 0) <= 1) return bareName(id);
    return (byTail.get(tailOf(id))?.length ?? 0) <= 1 ? tailOf(id) : id;
  };
}
