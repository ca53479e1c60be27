// Reads and rewrites `metadata.managedFields`, where the API server records which manager owns each field.

import { compareText } from "../../lib/collections.ts";
import { type Json, objectAt } from "../../lib/json.ts";
import { parsePointer } from "../../lib/json-pointer.ts";
import { type FieldKeys, fieldSetOf, unionOfFieldSets, withoutField } from "../../lib/kube/field-sets.ts";
import { owns } from "../../lib/kube/managed-fields.ts";
import { FIELD_MANAGER, type KubeObject } from "../../lib/kube/object.ts";

/**
 * Returns the other manager that wrote most recently, among those that own one of the fields.
 * The server does not record who removed a field, so a removal has no answer.
 */
export function whoChanged(live: KubeObject, pointers: readonly string[]): string | undefined {
  const others = (live.metadata.managedFields ?? []).filter(({ manager }) => manager !== FIELD_MANAGER);
  const newestFirst = others.sort((a, b) => compareText(b.time ?? "", a.time ?? ""));
  const owner = newestFirst.find(({ fieldsV1 }) =>
    pointers.some((pointer) => owns(fieldsV1, live, parsePointer(pointer))),
  );
  return owner?.manager;
}

/** Returns `managedFields` with the entries of `managers` merged into ours. Entries of subresources stay apart. */
export function managedFieldsAfterTakeOver(live: KubeObject, managers: readonly string[]): Json[] {
  const entries = live.metadata.managedFields ?? [];
  const mergedManagers = [FIELD_MANAGER, ...managers];
  const merged = entries.filter(({ manager = "", subresource }) => !subresource && mergedManagers.includes(manager));
  const untouched = entries.filter((entry) => !merged.includes(entry));

  let fieldsV1: Json = {};
  for (const entry of merged) {
    fieldsV1 = unionOfFieldSets(fieldsV1, entry.fieldsV1);
  }
  return [...untouched, { ...merged[0], manager: FIELD_MANAGER, operation: "Apply", fieldsV1 }];
}

/** Returns `managedFields` with `fields` in our entry, and in no other. */
export function managedFieldsAfterClaim(live: KubeObject, fields: readonly FieldKeys[]): Json[] {
  const entries = live.metadata.managedFields ?? [];
  const ours = entries.find(({ manager, operation }) => manager === FIELD_MANAGER && operation === "Apply");
  const others = entries
    .filter((entry) => entry !== ours)
    .map((entry) => ({ ...entry, fieldsV1: fields.reduce(withoutField, objectAt(entry.fieldsV1)) }));
  const first = { manager: FIELD_MANAGER, operation: "Apply", apiVersion: live.apiVersion, fieldsType: "FieldsV1" };
  return [...others, { ...first, ...ours, fieldsV1: unionOfFieldSets(ours?.fieldsV1, fieldSetOf(fields)) }];
}
