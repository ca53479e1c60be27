// Reads and rewrites `metadata.managedFields`, where the API server records which manager owns each field.

import { compareText } from "../../lib/collections.ts";
import type { JsonObject } from "../../lib/json.ts";
import { type Json, objectAt, valueAt } from "../../lib/json.ts";
import { parsePointer } from "../../lib/json-pointer.ts";
import { owns } from "../../lib/kube/managed-fields.ts";
import { FIELD_MANAGER, type KubeObject } from "../../lib/kube/object.ts";
import type { Update } from "../../model/step.ts";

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

/** Returns `managedFields` with `fields` taken out of the entries of `managers`. */
export function managedFieldsAfterReclaim(
  live: KubeObject,
  { managers, fields }: NonNullable<Update["reclaims"]>,
): Json[] {
  return (live.metadata.managedFields ?? []).map((entry) => {
    const givesUp = !entry.subresource && managers.includes(entry.manager ?? "");
    return givesUp ? { ...entry, fieldsV1: withoutFieldSet(entry.fieldsV1, fields) } : entry;
  });
}

/** A key that is left with nothing below it is dropped too. It would otherwise mean that the whole value is owned. */
function withoutFieldSet(owned: Json | undefined, removed: Json | undefined): JsonObject {
  const rest: JsonObject = {};
  for (const [key, child] of Object.entries(objectAt(owned))) {
    const removedChild = valueAt(removed, key);
    if (removedChild === undefined) {
      rest[key] = child;
    } else if (Object.keys(objectAt(removedChild)).length > 0) {
      const left = withoutFieldSet(child, removedChild);
      if (Object.keys(left).length > 0) rest[key] = left;
    }
  }
  return rest;
}

function unionOfFieldSets(a: Json | undefined, b: Json | undefined): Json {
  const keys = Object.keys({ ...objectAt(a), ...objectAt(b) });
  return Object.fromEntries(keys.map((key) => [key, unionOfFieldSets(valueAt(a, key), valueAt(b, key))]));
}
