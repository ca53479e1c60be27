// Follows the values that are encrypted in git into the objects that are applied, so that no report shows them.

import type { Json, Path } from "../lib/json.ts";
import { SHORTEST_SECRET, toPointer } from "../lib/json-pointer.ts";
import type { Manifests } from "./document.ts";
import type { Encryption } from "./encryption.ts";
import type { Member, Unit } from "./unit.ts";

/** These identify an object, so they are shown even if an encrypted value happens to equal one. */
const IDENTITY = ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"];

/** Gives a unit the encryption of the documents that it comes from. */
export function withEncryption(unit: Unit, manifests: Manifests): Unit {
  const ids = [...unit.members.map(({ id }) => id), ...(unit.sources ?? [])];
  const encryption = ids.flatMap((id) => manifests.get(id)?.document.encryption ?? []);
  return encryption.length > 0 ? { ...unit, encryption } : unit;
}

/** The fields are found by their values, because a provider may have copied a value anywhere. */
export function withEncryptedFields(member: Member, encryption: readonly Encryption[]): Member {
  const values = encryption.flatMap((each) => each.values);
  const encryptedFields = findEncrypted(member.object, values)
    .map(toPointer)
    .filter((pointer) => !IDENTITY.includes(pointer));
  const failure = encryption.find((each) => each.failure)?.failure;
  if (!failure) return { ...member, encryptedFields };
  return { ...member, encryptedFields, decryptError: `It comes from a file that cannot be decrypted: ${failure}.` };
}

/** The paths of the fields that are one of these values, or hold one that is long enough to be told. */
export function findEncrypted(object: Json, values: readonly Json[]): Path[] {
  const texts = values.filter((value) => typeof value === "string").filter((text) => text.length >= SHORTEST_SECRET);

  function find(value: Json, path: Path): Path[] {
    if (typeof value === "object" && value !== null) {
      return Object.entries(value).flatMap(([key, child]) => find(child, [...path, key]));
    }
    const isEncrypted = values.includes(value) || texts.some((text) => String(value).includes(text));
    return isEncrypted ? [path] : [];
  }

  return find(object, []);
}
