import type { Json, Path } from "../lib/json.ts";
import { SHORTEST_SECRET, toPointer } from "../lib/json-pointer.ts";
import { isReferenceOnly } from "../lib/kube/object.ts";
import { indexManifests, type Manifests } from "../model/document.ts";
import type { Encryption } from "../model/encryption.ts";
import type { Provider, UnitContext } from "../model/provider.ts";
import type { UnitStatus } from "../model/status.ts";
import type { Member, Unit } from "../model/unit.ts";

export interface DesiredUnits {
  units: readonly Unit[];
  /** The members of all units, by id. */
  desired: ReadonlyMap<string, Member>;
}

export function withMembers(units: readonly Unit[]): DesiredUnits {
  const desired = new Map<string, Member>();
  for (const { members, encryption } of units) {
    for (const member of members) desired.set(member.id, encryption ? concealing(member, encryption) : member);
  }
  return { units, desired };
}

/** By value, because a provider may have copied it anywhere. */
function concealing(member: Member, encryption: readonly Encryption[]): Member {
  const values = encryption.flatMap((each) => each.values);
  const texts = values.filter((value) => typeof value === "string" && value.length >= SHORTEST_SECRET).map(String);
  function find(value: Json, path: Path): Path[] {
    if (typeof value === "object" && value !== null)
      return Object.entries(value).flatMap(([key, child]) => find(child, [...path, key]));
    return values.includes(value) || texts.some((text) => String(value).includes(text)) ? [path] : [];
  }
  const encryptedFields = find(member.object, [])
    .map(toPointer)
    .filter((pointer) => !/^\/(?:apiVersion|kind|metadata\/name(?:space)?)$/.test(pointer));
  const failure = encryption.find((each) => each.failure)?.failure;
  return {
    ...member,
    encryptedFields,
    ...(failure && { decryptError: `It comes from a file that cannot be decrypted: ${failure}.` }),
  };
}

function withEncryption(unit: Unit, manifests: Manifests): Unit {
  const ids = [...unit.members.map(({ id }) => id), ...(unit.sources ?? [])];
  const encryption = ids.flatMap((id) => manifests.get(id)?.document.encryption ?? []);
  return encryption.length > 0 ? { ...unit, encryption } : unit;
}

/** Each provider in turn takes what is its own. */
export function formUnits(providers: readonly Provider[], context: UnitContext): Unit[] {
  const { all } = context.manifests;
  const hasEncryption = all.some(({ document }) => document.encryption);
  const applied = all.filter(({ object }) => !isReferenceOnly(object));
  let free: Manifests = applied.length === all.length ? context.manifests : indexManifests(applied);
  return providers.flatMap((provider) => {
    const units = provider.units(free, context);
    const taken = new Set(units.flatMap(({ members }) => members.map(({ id }) => id)));
    const inputs = provider.inputKinds?.(context.target) ?? [];
    if (taken.size + inputs.length > 0)
      free = indexManifests(free.all.filter(({ id, kind }) => !taken.has(id) && !inputs.includes(kind)));
    return hasEncryption ? units.map((unit) => withEncryption(unit, context.manifests)) : units;
  });
}

export function unmanagedIn(providers: readonly Provider[], manifests: Manifests | undefined): UnitStatus[] {
  return providers.flatMap(({ name: provider, unmanaged }) =>
    ((manifests && unmanaged?.(manifests)) ?? []).map((unit) => ({ ...unit, provider })),
  );
}
