import { compareText } from "../../lib/collections.ts";
import { type Json, objectAt, valueAt } from "../../lib/json.ts";
import { parsePointer } from "../../lib/json-pointer.ts";
import { owns } from "../../lib/kube/managed-fields.ts";
import { FIELD_MANAGER, type KubeObject } from "../../lib/kube/object.ts";

/** The latest other manager that owns one of the fields. Nothing records who removed a field. */
export function whoChanged(live: KubeObject, pointers: readonly string[]): string | undefined {
  return (live.metadata.managedFields ?? [])
    .filter(({ manager }) => manager !== FIELD_MANAGER)
    .sort((a, b) => compareText(b.time ?? "", a.time ?? ""))
    .find(({ fieldsV1 }) => pointers.some((pointer) => owns(fieldsV1, live, parsePointer(pointer))))?.manager;
}

/** The object's `managedFields`, with those of some managers merged into ours. */
export function takenOver(live: KubeObject, managers: readonly string[]): Json[] {
  const all = live.metadata.managedFields ?? [];
  const merged = all.filter(
    ({ manager = "", subresource }) => !subresource && [FIELD_MANAGER, ...managers].includes(manager),
  );
  const fieldsV1 = merged.reduce<Json>((union, entry) => unionOf(union, entry.fieldsV1), {});
  return [
    ...all.filter((entry) => !merged.includes(entry)),
    { ...merged[0], manager: FIELD_MANAGER, operation: "Apply", fieldsV1 },
  ];
}

function unionOf(a: Json | undefined, b: Json | undefined): Json {
  return Object.fromEntries(
    Object.keys({ ...objectAt(a), ...objectAt(b) }).map((key) => [key, unionOf(valueAt(a, key), valueAt(b, key))]),
  );
}
