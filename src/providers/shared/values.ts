// Helps to bring JSON values into one spelling, so that they can be compared.

import { compareText } from "../../lib/collections.ts";
import { isObject, type Json, stringAt } from "../../lib/json.ts";

/** Whether a value is `{}` or `[]`. */
export function isEmptyCollection(value: Json | undefined): boolean {
  return (isObject(value) || Array.isArray(value)) && Object.keys(value).length === 0;
}

/** Sorts a copy of a list by the field `name` of its items. */
export function sortedByName(list: readonly Json[]): Json[] {
  return list.toSorted((a, b) => compareText(stringAt(a, "name") ?? "", stringAt(b, "name") ?? ""));
}
