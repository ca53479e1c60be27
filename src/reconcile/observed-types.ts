// Works out which live objects a target's passes must read, and which changes to them call for a pass.

import type { Loader } from "../desired/load.ts";
import { memoized } from "../lib/collections.ts";
import { kindOf, kindOfId, parseId, typeOfId } from "../lib/kube/object.ts";
import type { ObservedType, ServedKinds } from "../model/backend.ts";
import type { Inventory } from "../model/inventory.ts";
import type { ObservedKind } from "../model/provider.ts";
import type { Unit } from "../model/unit.ts";
import type { DesiredUnits } from "../model/unit-index.ts";
import { addUse, desiredKinds } from "../plan/desired-kinds.ts";
import { unwantedEntries } from "../plan/input.ts";

export interface Scope {
  fromGit: DesiredUnits;
  inventory: Inventory | undefined;
  served: ServedKinds;
  /** The ids of the clusters and servers that the last status knew. */
  remembered: readonly string[];
}

const needsOf = memoized((units: readonly Unit[]) => {
  const providers = new Set<string>();
  const reads: string[] = [];
  for (const unit of units) {
    providers.add(unit.provider);
    if (unit.reads) reads.push(...unit.reads);
  }
  return { providers, reads };
});

/** For a back end that cannot list. */
export function idsToObserve({ fromGit, inventory, remembered }: Scope): string[] {
  return [
    ...fromGit.desired.keys(),
    ...(inventory?.entries.keys() ?? []),
    ...remembered,
    ...needsOf(fromGit.units).reads,
  ];
}

/** The types of our own objects, and the types that their providers look at. */
export function typesToObserve(loader: Loader, scope: Scope): ObservedType[] {
  const { traits } = loader;
  const { fromGit, inventory, served, remembered } = scope;
  const { desired } = fromGit;
  const observed = observedByProviders(loader, scope).filter(
    ({ onlyWith }) => onlyWith === undefined || desiredKinds(desired).has(onlyWith),
  );
  const readEverywhere = new Set([...traits.needingKinds, ...observed.map(({ kind }) => kind)]);

  const forgotten = remembered.flatMap((id) => {
    const apiVersion = desired.has(id) || inventory?.entries.has(id) ? undefined : served(kindOfId(id))?.apiVersions[0];
    return apiVersion ? [{ id, apiVersion }] : [];
  });
  const others = [...unwantedEntries({ desired, inventory }), ...forgotten];
  const kinds = new Map(desiredKinds(desired));
  for (const { id, apiVersion } of others) addUse(kinds, kindOfId(id), apiVersion, parseId(id).namespace);
  const otherIds = new Set([...others.map(({ id }) => id), ...needsOf(fromGit.units).reads]);
  const ours = { has: (id: string) => desired.has(id) || otherIds.has(id) };

  const types: ObservedType[] = [];
  for (const [kind, use] of kinds) {
    // If all our objects of a kind are in one namespace, only that is read. A few Secrets are no reason to read them all.
    const namespace = readEverywhere.has(kind) ? undefined : use.namespace;
    const onlyIds = traits.of(kind).isBulky && !readEverywhere.has(kind) ? ours : undefined;
    for (const apiVersion of use.apiVersions) types.push({ ...typeOfId(`${kind}/`, apiVersion), namespace, onlyIds });
  }
  for (const { kind, fieldSelector } of observed) {
    const apiVersion = served(kind)?.apiVersions[0];
    if (!apiVersion || types.some((type) => kindOf(type) === kind)) continue;
    const isOptional = observed.every((each) => each.kind !== kind || each.isOptional);
    types.push({ ...typeOfId(`${kind}/`, apiVersion), fieldSelector, isOnlyRead: true, isOptional });
  }
  return types;
}

/** A watch on a kind also delivers objects that have nothing to do with us. */
export function mattersTo(loader: Loader, scope: Scope): (id: string) => boolean {
  const { desired } = scope.fromGit;
  const entries = scope.inventory?.entries;
  // Any object of these kinds can change a unit's health, or free an object for pruning.
  const kinds = new Set([...loader.traits.needingKinds, ...observedByProviders(loader, scope).map(({ kind }) => kind)]);
  return (id) => desired.has(id) || entries?.has(id) === true || kinds.has(kindOfId(id));
}

function observedByProviders({ providers }: Loader, { fromGit, inventory }: Scope): ObservedKind[] {
  const leaving = unwantedEntries({ desired: fromGit.desired, inventory }).map(({ provider }) => provider);
  const inUse = new Set([...needsOf(fromGit.units).providers, ...leaving]);
  return providers.filter(({ name }) => inUse.has(name)).flatMap(({ observes = [] }) => observes);
}
