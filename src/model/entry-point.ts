// Entry points: the objects by which Flux or Argo CD is told which folder goes where, and in which order.

/** What an entry point asks for, beyond the objects themselves. */
export interface EntryPoint {
  /** The id of its own object. */
  id: string;
  /** As messages name it, such as "Kustomization flux-system/apps". */
  label: string;
  /** Where its own object comes from. Undefined for one that a target's settings name. */
  origin?: Origin | undefined;
  /** The ids of the entry points that must be ready before any of its objects is changed. */
  dependsOn: readonly string[];
  /** What must be healthy before it counts as ready: all of its objects, or those with these ids. */
  awaits: "all" | readonly string[];
  /** An object that it no longer has stays live. */
  keepsDropped: boolean;
  /** Its objects stay live when git drops the entry point itself. */
  keepsOrphans: boolean;
  /** Its objects are only reported on. */
  isSuspended: boolean;
  /** Its objects are written with the rights of this user, a service account, and never with ours. */
  user?: string | undefined;
  /** Why none of its objects may be written. */
  blockedBy?: string | undefined;
}

/** How a document came to be on its target. */
export interface Origin {
  entryPoint: EntryPoint;
  /** The namespace for a namespaced object that names none. */
  namespace?: string | undefined;
  /** It is applied once the objects of its entry point that have a lower wave are healthy. */
  wave?: number;
  /** It runs for a change, so it is made anew if it cannot be edited. */
  isHook?: boolean;
}
