// Lets the providers group a target's manifests into units.

import { isReferenceOnly } from "../lib/kube/object.ts";
import { indexManifests, type Manifests } from "../model/document.ts";
import type { Provider, UnitContext } from "../model/provider.ts";
import type { UnitStatus } from "../model/status.ts";
import type { Member, Unit } from "../model/unit.ts";
import { withEncryptedFields, withEncryption } from "./encrypted-fields.ts";

export interface DesiredUnits {
  units: readonly Unit[];
  /** The members of all units, by id. */
  desired: ReadonlyMap<string, Member>;
}

export function withMembers(units: readonly Unit[]): DesiredUnits {
  const desired = new Map<string, Member>();
  for (const { members, encryption } of units) {
    for (const member of members) desired.set(member.id, encryption ? withEncryptedFields(member, encryption) : member);
  }
  return { units, desired };
}

/** Each provider in turn takes its manifests from those that the earlier providers left. */
export function formUnits(providers: readonly Provider[], context: UnitContext): Unit[] {
  const { manifests } = context;
  const hasEncryption = manifests.all.some(({ document }) => document.encryption);
  const applied = manifests.all.filter(({ object }) => !isReferenceOnly(object));
  let free = applied.length === manifests.all.length ? manifests : indexManifests(applied);

  return providers.flatMap((provider) => {
    const units = provider.units(free, context);
    const taken = new Set(units.flatMap(({ members }) => members.map(({ id }) => id)));
    const inputKinds = provider.inputKinds?.(context.target) ?? [];
    if (taken.size > 0 || inputKinds.length > 0) {
      free = indexManifests(free.all.filter(({ id, kind }) => !taken.has(id) && !inputKinds.includes(kind)));
    }
    return hasEncryption ? units.map((unit) => withEncryption(unit, manifests)) : units;
  });
}

/** The statuses of things that are valid but never applied. */
export function unmanagedIn(providers: readonly Provider[], manifests: Manifests | undefined): UnitStatus[] {
  if (!manifests) return [];
  return providers.flatMap(({ name: provider, unmanaged }) =>
    (unmanaged?.(manifests) ?? []).map((unit) => ({ ...unit, provider })),
  );
}
