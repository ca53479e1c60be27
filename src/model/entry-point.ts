// Entry points: the objects by which Flux or Argo CD is told which folder goes where, and in which order.

import { groupBy } from "../lib/collections.ts";
import { sameJson } from "../lib/json.ts";
import type { KubeconfigSecret } from "./workload.ts";

/** What an entry point asks for, beyond the objects themselves. */
export type Policy = {
  /** The ids of the entry points that must be ready before any of its objects is changed. */
  dependsOn: string[];
  /** What must be healthy before it counts as ready: all of its objects, or those with these ids. */
  awaits: "all" | string[];
  /** An object that it no longer has stays live. */
  keepsDropped: boolean;
  /** Its objects stay live when git drops the entry point itself. */
  keepsOrphans: boolean;
  /** Its own controller creates an object anew if it cannot be changed. We ask for an approval instead. */
  forces?: boolean;
  /** Why an object that it no longer has is deleted only with an approval. It follows the label in a sentence. */
  asksBeforePruning?: string;
  /** Why its objects are only reported on, and how to go on. It follows the label too. */
  suspension?: string;
  /** Its objects are written with the rights of this user, a service account, and never with ours. */
  user?: string;
  /** Its objects go to the cluster that this Secret, on its own cluster, has the kubeconfig of. */
  kubeconfig?: KubeconfigSecret;
};

export type EntryPoint = Policy & {
  /** The id of its own object. */
  id: string;
  /** As messages name it, such as "Kustomization flux-system/apps". */
  label: string;
  /** Where its own object comes from. Absent for one that a target's settings name. */
  origin?: Origin;
  /** Why none of its objects may be written. */
  refusal?: string;
};

/** Where an entry point puts one of its objects. */
export type Placement = {
  /** The namespace for a namespaced object that names none. */
  namespace?: string;
  /** It is applied once the objects of its entry point that have a lower rank are healthy. */
  wave?: { rank: number; name: string };
  /** It runs for a change, so it is made anew if it cannot be edited, and goes when git drops it. */
  isHook?: boolean;
  /** No file has it. It gives way to any other object of its name. */
  isImplied?: boolean;
};

/** How a document came to be on its target. */
export type Origin = Placement & {
  entryPoint: EntryPoint;
  /** Why the object may not be written. */
  blockedBy?: string;
};

/** What became of an entry point, or of a path that a target's `follow` names. */
export interface Trail {
  /** Undefined for a path. */
  id: string | undefined;
  label: string;
  /** The name of the cluster that its objects go to. It is empty for the cluster that the settings mean. */
  cluster: string;
  /** The folders of the repository, or the charts, that it reads. */
  sources: readonly string[];
  /** How many objects it holds, without the entry points that are followed. */
  objects: number;
  /** Undefined if it is a path, or is not followed. */
  entryPoint: EntryPoint | undefined;
  /** Why it is left to its own controller. */
  leftBecause: string | undefined;
  /** Some of what it holds is unknown, so an object's absence proves nothing. */
  isIncomplete: boolean;
  children: readonly Trail[];
}

/** An origin, followed by that of its entry point, and so on upwards. */
export function originsAbove(origin: Origin | undefined): Origin[] {
  return origin ? [origin, ...originsAbove(origin.entryPoint.origin)] : [];
}

/** These trails, and all that they lead to. */
export function allTrails(trails: readonly Trail[]): Trail[] {
  return trails.flatMap((trail) => [trail, ...allTrails(trail.children)]);
}

/** By cluster, its kubeconfig, if an entry point on the target's own cluster names one. */
export function kubeconfigsIn(trails: readonly Trail[]): Map<string, KubeconfigSecret> {
  const entries = allTrails(trails)
    .filter(({ cluster }) => cluster === "")
    .flatMap(({ children }) => children);
  const secrets = new Map<string, KubeconfigSecret>();
  for (const [cluster, own] of groupBy(entries, (entry) => entry.cluster)) {
    const secret = own[0].entryPoint?.kubeconfig;
    // Two kubeconfigs that give one name may be of different clusters, so neither is used.
    if (secret && own.every(({ entryPoint }) => sameJson(entryPoint?.kubeconfig, secret))) secrets.set(cluster, secret);
  }
  return secrets;
}
