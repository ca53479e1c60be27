// Names each immutable template of a row after its content, so that an edit makes a new one and rolls the machines.

import { sha256 } from "../../lib/digest.ts";
import { canonicalJson, isObject, type Json, mapChildren, objectAt, stringAt } from "../../lib/json.ts";
import { findFields, toPointer, withField } from "../../lib/json-pointer.ts";
import { kindOf } from "../../lib/kube/object.ts";
import type { Document } from "../../model/document.ts";
import { findEncrypted } from "../../model/encrypted-fields.ts";
import { ROTATED_ANNOTATION } from "../../model/marks.ts";
import type { Traits } from "../../model/traits.ts";

const SUFFIX_LENGTH = 8;

export function withRotatedTemplates(documents: readonly Document[], traits: Traits): readonly Document[] {
  // By kind, and then by the name that is written.
  const newNames = new Map<string, Map<string, string>>();
  const renamed = documents.map((document) => {
    const { value } = document;
    const name = stringAt(value, "metadata", "name");
    if (!name || !traits.of(kindOf(value)).isImmutableTemplate) return document;
    const newName = `${name}-${suffixOf(document)}`;
    newNames.set(value.kind, (newNames.get(value.kind) ?? new Map()).set(name, newName));
    const annotations = { ...objectAt(value, "metadata", "annotations"), [ROTATED_ANNOTATION]: name };
    return {
      ...document,
      value: { ...value, metadata: { ...objectAt(value, "metadata"), name: newName, annotations } },
    };
  });
  if (newNames.size === 0) return documents;

  function withReferences(value: Json): Json {
    if (typeof value !== "object" || value === null) return value;
    const newName = isObject(value) && newNames.get(value.kind as string)?.get(value.name as string);
    return newName ? { ...value, name: newName } : mapChildren(value, withReferences);
  }
  return renamed.map((document) => ({ ...document, value: withReferences(document.value) as Document["value"] }));
}

/**
 * Live machines are built from these names. If this function gave another result, an upgrade would replace them all.
 * Encrypted values are left out: a command without the key must get the same name, and a hash would help to guess them.
 */
function suffixOf({ value, encryption }: Document): string {
  const written = value.spec ?? null;
  const pointers = encryption ? findEncrypted(written, encryption.values).map(toPointer) : [];
  const spec = findFields(written, pointers).reduce<Json>((rest, path) => withField(rest, path, ""), written);
  return sha256(canonicalJson(spec)).slice(0, SUFFIX_LENGTH);
}
