// Short names for objects and units, for people to read. A line that must be pasted keeps the full id.

import { groupBy, lazy } from "../lib/collections.ts";
import { kindOfId, parseId } from "../lib/kube/object.ts";
import { count } from "../lib/text.ts";

/** Kinds that people know by another word. */
const NOUNS = new Map([
  ["Cluster", "cluster"],
  ["ClusterDeployment", "cluster"],
  ["Hardware", "server"],
]);

/** Returns "store-05" for `Cluster.anywhere.eks.amazonaws.com/clusters/store-05`. */
export function bareName(id: string): string {
  return parseId(id).name || id;
}

/** Returns text such as "cluster store-05" or "Deployment shop/web". */
export function describeId(id: string): string {
  const { kind, namespace, name } = parseId(id);
  if (!name) return id;
  const shortKind = withoutGroup(kind);
  const noun = NOUNS.get(shortKind);
  if (noun) return `${noun} ${name}`;
  return `${shortKind} ${namespace ? `${namespace}/${name}` : name}`;
}

/** Names one id, and counts several, as in "8 clusters" or "3 objects". */
export function describeIds(ids: readonly string[]): string {
  const [first = ""] = ids;
  if (ids.length === 1) return describeId(first);
  const isAlike = ids.every((id) => nounOf(id) === nounOf(first));
  return count(ids.length, (isAlike && nounOf(first)) || "object");
}

function nounOf(id: string): string | undefined {
  return NOUNS.get(withoutGroup(kindOfId(id)));
}

function withoutGroup(kind: string): string {
  const dot = kind.indexOf(".");
  return dot < 0 ? kind : kind.slice(0, dot);
}

/** Gives each of these ids its shortest tail that no other has: the name, the namespace and name, or the whole id. */
export function shortNamer(ids: Iterable<string>): (id: string) => string {
  const tailOf = (id: string) => id.slice(id.indexOf("/") + 1);
  const distinct = new Set(ids);
  const byName = groupBy(distinct, bareName);
  const byTail = lazy(() => groupBy(distinct, tailOf));
  return (id) => {
    if ((byName.get(bareName(id))?.length ?? 0) <= 1) return bareName(id);
    return (byTail().get(tailOf(id))?.length ?? 0) <= 1 ? tailOf(id) : id;
  };
}
