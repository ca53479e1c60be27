// Caches the live objects of a cluster, with one informer for each observed kind and API version.

import pMap from "p-map";
import { lazy, remember } from "../../lib/collections.ts";
import { ApiError, messageOf, OperationalError, orApiError } from "../../lib/errors.ts";
import type { Json } from "../../lib/json.ts";
import { listAt, valueAt } from "../../lib/json.ts";
import { conditionOf } from "../../lib/kube/conditions.ts";
import {
  CRD,
  groupOf,
  idOf,
  type KubeObject,
  kindDefinedBy,
  kindOf,
  kindOfId,
  parseId,
} from "../../lib/kube/object.ts";
import type { Live, Observed, ObservedType } from "../../model/backend.ts";
import { type ApiClient, callForObject } from "./client.ts";
import {
  crdName,
  type Discovery,
  findResourceInAnyVersion,
  preferredResources,
  type Resource,
  servedKinds,
} from "./discovery.ts";
import { type Informer, openInformer, type Scope, type WatchOptions } from "./informer.ts";
import { createJournal } from "./journal.ts";
import { ALL_CRDS, list } from "./list.ts";

export interface LiveCache {
  /** Starts the informers that the types need. `complete` is false if a type is not served or could not be read. */
  observe(
    types: readonly ObservedType[],
    discovery: Discovery,
    signal: AbortSignal,
  ): Promise<{ live: Live; complete: boolean }>;
  /** Stores what one of our own requests returned for `subject`. `latest` is undefined if the object is gone. */
  update(subject: KubeObject, latest: KubeObject | undefined): void;
  /** Stops all informers and drops their objects. */
  clear(): void;
}

type InformersByVersion = Map<string, Informer>;

/** What we know about one kind. It is `not-installed` only if we are certain that none of its objects can exist. */
type KindView =
  | { state: "cached"; informers: InformersByVersion }
  | { state: "not-installed" }
  | { state: "unreadable"; cause: string };

const NEW_CRD_MS = 60_000;
const LISTS_AT_ONCE = 8;

/** Without `watching`, each kind is listed once, and after that the cache follows only our own requests. */
export function createLiveCache(client: ApiClient, watching: WatchOptions | undefined): LiveCache {
  /** The keys are `Kind.group`. */
  const informersByKind = new Map<string, InformersByVersion>();

  const crdGenerations = new Map<string, Json | undefined>();

  const journal = createJournal();

  function informersOf(kind: string): InformersByVersion {
    return remember(informersByKind, kind, () => new Map<string, Informer>());
  }

  /** A watch keeps the schema with which it began, and drops the fields that a CRD has gained since. */
  function outdateObjectsOf(crd: KubeObject): void {
    const { name, generation } = crd.metadata;
    if (crdGenerations.get(name) === generation) return;
    crdGenerations.set(name, generation);
    for (const informer of informersByKind.get(kindDefinedBy(crd))?.values() ?? []) informer.broken = true;
  }

  function onChange(id?: string): void {
    const crd = id !== undefined && pickInformer(informersOf(CRD))?.objects.get(id);
    if (crd) outdateObjectsOf(crd);
    if (id === undefined) journal.noteAll();
    watching?.onChange(id);
  }

  /** Reuses the resource's informer if it works and has this scope. Otherwise a new informer replaces it. */
  async function ensureInformer(resource: Resource, scope: Scope, signal: AbortSignal): Promise<Informer> {
    const informers = informersOf(kindOf(resource));
    for (const [apiVersion, informer] of informers) {
      if (informer.scope.namespace !== scope.namespace) {
        informer.stop();
        informers.delete(apiVersion);
      }
    }
    const existing = informers.get(resource.apiVersion);
    if (existing && !existing.broken && selectsAlike(existing.scope, scope)) return existing;

    const options = { resource, scope, earlierDenial: existing?.denial, onStored: journal.note };
    const opened = await openInformer(client, options, watching && { ...watching, onChange }, signal);
    informers.get(resource.apiVersion)?.stop();
    informers.set(resource.apiVersion, opened);
    journal.noteAll();
    return opened;
  }

  async function observe(types: readonly ObservedType[], discovery: Discovery, signal: AbortSignal) {
    const views = new Map<string, KindView>();
    const denied: { kind: string; cause: string }[] = [];
    const unservedCrds = lazy(() => listUnservedCrds(client, discovery, signal));

    async function viewOfUnservedKind(group: string): Promise<KindView> {
      if (discovery.brokenGroups.has(group)) {
        return { state: "unreadable", cause: `the API group ${group} does not answer` };
      }
      const crd = (await unservedCrds()).find((name) => groupOfCrd(name) === group);
      if (!crd) return { state: "not-installed" };
      if (await shouldBeServed(client, crd, signal)) throw new StillStarting(client.address, crd);
      return { state: "unreadable", cause: `the CRD ${crd} serves no version` };
    }

    async function viewOf(type: ObservedType): Promise<KindView> {
      const kind = kindOf(type);
      try {
        const resource = findResourceInAnyVersion(discovery, type);
        if (!resource) return await viewOfUnservedKind(groupOf(type.apiVersion));
        const informer = await ensureInformer(resource, type, signal);
        if (type.onlyIds) await informer.choose(type.onlyIds, signal);
        const { denial } = informer;
        if (denial && !type.isOptional) denied.push({ kind, cause: denial });
        return { state: "cached", informers: informersOf(kind) };
      } catch (error) {
        return viewAfter(error, type);
      }
    }

    function viewAfter(error: unknown, type: ObservedType): KindView {
      if (error instanceof StillStarting) throw error;
      if (type.isOnlyRead && !type.isOptional && error instanceof ApiError && error.status === 403) {
        denied.push({ kind: kindOf(type), cause: error.message });
      }
      return { state: "unreadable", cause: messageOf(error) };
    }

    async function observeType(type: ObservedType): Promise<void> {
      const view = await viewOf(type);
      const kind = kindOf(type);
      if (type.isOptional && view.state === "unreadable") return;
      // If one API version of a kind cannot be read, the whole kind counts as unreadable.
      if (views.get(kind)?.state !== "unreadable") views.set(kind, view);
    }

    await pMap(types, observeType, { concurrency: LISTS_AT_ONCE });
    signal.throwIfAborted();
    const changed = journal.take(discovery, new Map([...views].map(([kind, view]) => [kind, outlineOf(view)])));
    return {
      live: { ...liveFrom(views, discovery), denied, changed: watching && changed },
      complete: [...views.values()].every((view) => view.state === "cached"),
    };
  }

  return {
    observe,
    update(subject, latest) {
      if (latest && kindOf(latest) === CRD) outdateObjectsOf(latest);
      for (const [apiVersion, informer] of informersByKind.get(kindOf(subject)) ?? []) {
        if (!latest || apiVersion === latest.apiVersion) {
          informer.update(idOf(subject), latest);
        } else if (!watching) {
          // Without a watch, only a new list can bring the other API versions up to date.
          informer.broken = true;
        }
      }
    },
    clear() {
      for (const informers of informersByKind.values()) {
        for (const informer of informers.values()) informer.stop();
      }
      informersByKind.clear();
    },
  };
}

/** All that a view says apart from its objects. Which informer answers depends on which of them are broken. */
function outlineOf(view: KindView): unknown {
  return view.state === "cached" ? [...view.informers].map(([apiVersion, { broken }]) => [apiVersion, broken]) : view;
}

function selectsAlike(a: Scope, b: Scope): boolean {
  return a.fieldSelector === b.fieldSelector && Boolean(a.onlyIds) === Boolean(b.onlyIds);
}

/** Returns the names of the CRDs that discovery does not show. Their objects still exist, but cannot be read. */
async function listUnservedCrds(client: ApiClient, discovery: Discovery, signal: AbortSignal): Promise<string[]> {
  const { objects } = await list(client, { ...ALL_CRDS, metadataOnly: true }, signal);
  const served = new Set(preferredResources(discovery).map(crdName));
  return objects.map(({ metadata }) => metadata.name).filter((name) => !served.has(name));
}

/** An API server answers for a moment before its discovery has the CRDs. */
class StillStarting extends OperationalError {
  constructor(address: string, crd: string) {
    super(`The cluster at ${address} does not serve ${crd} yet. Its API server is probably still starting.`);
  }
}

/** A CRD that has only just been established may be newer than the discovery that we have. */
async function shouldBeServed(client: ApiClient, name: string, signal: AbortSignal): Promise<boolean> {
  const crd = await orApiError(callForObject(client, { path: `${ALL_CRDS.path}/${name}` }, signal));
  if (crd instanceof ApiError || crd.metadata.deletionTimestamp) return false;
  const established = conditionOf(crd, "Established");
  const isOld = Date.now() - Date.parse(established?.lastTransitionTime ?? "") > NEW_CRD_MS;
  const hasVersion = listAt(crd, "spec", "versions").some((version) => valueAt(version, "served") === true);
  return established?.status === "True" && isOld && hasVersion;
}

/** The name of a CRD is `<plural>.<group>`. */
function groupOfCrd(name: string): string {
  return name.slice(name.indexOf(".") + 1);
}

function liveFrom(views: ReadonlyMap<string, KindView>, discovery: Discovery): Live {
  return {
    get(id, apiVersion): Observed {
      const view = views.get(kindOfId(id));
      if (!view) return { state: "unknown", cause: "its kind is not observed" };
      switch (view.state) {
        case "unreadable":
          return { state: "unknown", cause: view.cause };
        case "not-installed":
          return { state: "absent" };
        case "cached":
          return lookUp(pickInformer(view.informers, apiVersion), id);
      }
    },
    list(kind) {
      const view = views.get(kind);
      if (view?.state === "unreadable") return undefined;
      if (view?.state !== "cached") return [];
      const informer = pickInformer(view.informers);
      return informer ? [...informer.objects.values()] : [];
    },
    hasAll(kind) {
      const view = views.get(kind);
      if (view?.state !== "cached") return view?.state === "not-installed";
      const scope = pickInformer(view.informers)?.scope;
      return scope !== undefined && !scope.namespace && !scope.fieldSelector && !scope.onlyIds;
    },
    kinds: () =>
      preferredResources(discovery)
        .filter(({ listable }) => listable)
        .map(kindOf),
    served: servedKinds(discovery),
    version: discovery.version,
  };
}

/** Prefers the informer of the given API version, then the last one that works, then the last one of all. */
function pickInformer(informers: InformersByVersion, apiVersion = ""): Informer | undefined {
  const exact = informers.get(apiVersion);
  if (exact) return exact;
  const all = [...informers.values()];
  return all.findLast((informer) => !informer.broken) ?? all.at(-1);
}

function lookUp(informer: Informer | undefined, id: string): Observed {
  const object = informer?.objects.get(id);
  if (object) return { state: "present", object };
  if (informer?.unread.has(id)) return { state: "unknown", cause: "it is not observed" };
  const observedNamespace = informer?.scope.namespace;
  if (observedNamespace && observedNamespace !== parseId(id).namespace) {
    return { state: "unknown", cause: "its namespace is not observed" };
  }
  return { state: "absent" };
}
