import { indexManifests, type Manifests } from "../model/document.ts";
import { isReferenceOnly } from "../model/object.ts";
import type { Provider, UnitContext } from "../model/provider.ts";
import type { UnitStatus } from "../model/status.ts";
import type { Member, Unit } from "../model/unit.ts";

export interface Desired {
  units: readonly Unit[];
  /** The members of all units, by id. */
  wanted: ReadonlyMap<string, Member>;
}

export function withMembers(units: readonly Unit[]): Desired {
  return { units, wanted: new Map(units.flatMap(({ members }) => members.map((member) => [member.id, member]))) };
}

/** Each provider in turn takes what is its own. */
export function formUnits(providers: readonly Provider[], context: UnitContext): Unit[] {
  const { all } = context.manifests;
  const applied = all.filter(({ object }) => !isReferenceOnly(object));
  let free: Manifests = applied.length === all.length ? context.manifests : indexManifests(applied);
  return providers.flatMap((provider) => {
    const units = provider.units(free, context);
    const taken = new Set(units.flatMap(({ members }) => members.map(({ id }) => id)));
    const inputs = provider.inputKinds?.(context.target) ?? [];
    if (taken.size + inputs.length > 0)
      free = indexManifests(free.all.filter(({ id, kind }) => !taken.has(id) && !inputs.includes(kind)));
    return units;
  });
}

export function unmanagedIn(providers: readonly Provider[], manifests: Manifests | undefined): UnitStatus[] {
  return providers.flatMap(({ name: provider, unmanaged }) =>
    ((manifests && unmanaged?.(manifests)) ?? []).map((unit) => ({ ...unit, provider })),
  );
}
