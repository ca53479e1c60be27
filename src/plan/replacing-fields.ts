// Finds the changed fields of an update that make a controller replace machines.

import { type Json, objectAt, sameJson, stringAt, valueAt } from "../lib/json.ts";
import { parsePointer } from "../lib/json-pointer.ts";
import { kindOfId } from "../lib/kube/object.ts";
import type { FieldChange, Update } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";

export function replacingChanges(traits: Traits, { id, live, predicted, fields }: Update): FieldChange[] {
  const pointers = traits.of(kindOfId(id)).replacingFields ?? [];
  const changed = pointers.filter((pointer) => differsAt(live, predicted, parsePointer(pointer)));
  return fields.filter(({ path }) => changed.some((pointer) => overlaps(path, pointer)));
}

/** Under `*`, only children that both sides have are compared: adding or removing a pool replaces no machine. */
function differsAt(a: Json | undefined, b: Json | undefined, [step, ...rest]: readonly string[]): boolean {
  if (step === undefined) return !sameJson(a, b);
  if (step !== "*") return differsAt(valueAt(a, step), valueAt(b, step), rest);
  const others = childrenByName(b);
  return [...childrenByName(a)].some(([name, child]) => others.has(name) && differsAt(child, others.get(name), rest));
}

function childrenByName(value: Json | undefined): Map<string, Json> {
  if (!Array.isArray(value)) return new Map(Object.entries(objectAt(value)));
  return new Map(value.map((item, index) => [stringAt(item, "name") ?? String(index), item]));
}

/** Whether one of the two is at or under the other. */
function overlaps(path: string, pointer: string): boolean {
  const steps = parsePointer(path);
  return parsePointer(pointer)
    .slice(0, steps.length)
    .every((step, index) => step === "*" || step === steps[index]);
}
