import pMap from "p-map";
import { lazy, remember } from "../../lib/collections.ts";
import { ApiError, messageOf } from "../../lib/errors.ts";
import { groupOf, idOf, type KubeObject, kindOf, kindOfId, parseId } from "../../lib/kube/object.ts";
import type { Live, Observed, ObservedType } from "../../model/backend.ts";
import type { ApiClient } from "./client.ts";
import type { Resource } from "./discovery.ts";
import { crdName, type Discovery, servedKinds, servedSomehow } from "./discovery.ts";
import type { Scope } from "./informer.ts";
import { type Informer, openInformer, type WatchOptions } from "./informer.ts";
import { ALL_CRDS, list } from "./list.ts";

export interface LiveCache {
  /** `complete` is false if some type is not served or could not be read. */
  observe(
    types: readonly ObservedType[],
    discovery: Discovery,
    signal: AbortSignal,
  ): Promise<{ live: Live; complete: boolean }>;
  /** Takes in what a request of ours returned for an object. */
  note(subject: KubeObject, now: KubeObject | undefined): void;
  clear(): void;
}

/** A kind is mirrored, or is certainly not installed, or cannot be read. */
type KindView = Map<string, Informer> | "not-installed" | { cause: string };

const LISTS_AT_ONCE = 8;

export function createLiveCache(client: ApiClient, watching: WatchOptions | undefined): LiveCache {
  /** By `Kind.group`, then by API version. */
  const mirrors = new Map<string, Map<string, Informer>>();
  const versionsOf = (kind: string) => remember(mirrors, kind, () => new Map<string, Informer>());

  async function mirrorFor(resource: Resource, scope: Scope, signal: AbortSignal): Promise<Informer> {
    const versions = versionsOf(kindOf(resource));
    for (const [apiVersion, mirror] of versions) {
      if (mirror.scope.namespace === scope.namespace) continue;
      mirror.stop();
      versions.delete(apiVersion);
    }
    const known = versions.get(resource.apiVersion);
    if (known && !known.broken && known.scope.fieldSelector === scope.fieldSelector) return known;
    const mirror = await openInformer(client, { resource, scope, denied: known?.denied }, watching, signal);
    versions.get(resource.apiVersion)?.stop();
    versions.set(resource.apiVersion, mirror);
    return mirror;
  }

  async function observe(types: readonly ObservedType[], discovery: Discovery, signal: AbortSignal) {
    const views = new Map<string, KindView>();
    const denied: { kind: string; cause: string }[] = [];
    const dormant = lazy(() => dormantCrds(client, discovery, signal));

    async function viewOf(type: ObservedType): Promise<KindView> {
      const group = groupOf(type.apiVersion);
      const resource = servedSomehow(discovery, type);
      if (!resource) {
        if (discovery.brokenGroups.has(group)) return { cause: `the API group ${group} does not answer` };
        const crd = (await dormant()).find((name) => name.slice(name.indexOf(".") + 1) === group);
        return crd ? { cause: `the CRD ${crd} serves no version` } : "not-installed";
      }
      const { denied: cause } = await mirrorFor(resource, type, signal);
      if (cause) denied.push({ kind: kindOf(type), cause });
      return versionsOf(kindOf(type));
    }

    await pMap(
      types,
      async (type) => {
        const view = await viewOf(type).catch((error) => {
          if (type.isOnlyRead && error instanceof ApiError && error.status === 403)
            denied.push({ kind: kindOf(type), cause: error.message });
          return { cause: messageOf(error) };
        });
        if (!isUnreadable(views.get(kindOf(type)))) views.set(kindOf(type), view);
      },
      { concurrency: LISTS_AT_ONCE },
    );
    signal.throwIfAborted();
    return {
      live: { ...liveOver(views, discovery), denied },
      complete: [...views.values()].every((view) => view instanceof Map),
    };
  }

  return {
    observe,
    note(subject, now) {
      for (const [apiVersion, mirror] of mirrors.get(kindOf(subject)) ?? []) {
        if (!now || apiVersion === now.apiVersion) mirror.note(idOf(subject), now);
        // Without a watch, nothing else would bring the other versions up to date.
        else if (!watching) mirror.broken = true;
      }
    },
    clear() {
      for (const versions of mirrors.values()) for (const mirror of versions.values()) mirror.stop();
      mirrors.clear();
    },
  };
}

function isUnreadable(view: KindView | undefined): view is { cause: string } {
  return typeof view === "object" && "cause" in view;
}

/** CRDs that discovery does not show. Their objects exist, but cannot be read. */
async function dormantCrds(client: ApiClient, discovery: Discovery, signal: AbortSignal): Promise<string[]> {
  const { objects } = await list(client, { ...ALL_CRDS, metadataOnly: true }, signal);
  const served = new Set([...discovery.kinds.values()].map(([resource]) => crdName(resource)));
  return objects.map(({ metadata }) => metadata.name).filter((name) => !served.has(name));
}

function lookUp(mirror: Informer | undefined, id: string): Observed {
  const object = mirror?.objects.get(id);
  if (object) return { state: "present", object };
  const isOutside = mirror?.scope.namespace && mirror.scope.namespace !== parseId(id).namespace;
  return isOutside ? { state: "unknown", cause: "its namespace is not observed" } : { state: "absent" };
}

function liveOver(views: ReadonlyMap<string, KindView>, discovery: Discovery): Live {
  function mirrorOf(versions: Map<string, Informer>, apiVersion = ""): Informer | undefined {
    return (
      versions.get(apiVersion) ??
      [...versions.values()].findLast((mirror) => !mirror.broken) ??
      [...versions.values()].at(-1)
    );
  }
  return {
    get(id, apiVersion): Observed {
      const view = views.get(kindOfId(id)) ?? { cause: "its kind is not observed" };
      if (isUnreadable(view)) return { state: "unknown", cause: view.cause };
      return view === "not-installed" ? { state: "absent" } : lookUp(mirrorOf(view, apiVersion), id);
    },
    list(kind) {
      const view = views.get(kind);
      if (isUnreadable(view)) return undefined;
      return view instanceof Map ? [...(mirrorOf(view)?.objects.values() ?? [])] : [];
    },
    served: servedKinds(discovery),
    version: discovery.version,
  };
}
