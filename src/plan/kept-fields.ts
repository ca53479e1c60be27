// Copies the live values of ignored and controller-written fields into the object that is sent. Leaving such a field
// out would reset it. List items are matched by their key, so that a value stays with its item when the list changes.

import { isObject, type Json, listAt, objectAt, type Path, sameJson, stringAt, valueAt } from "../lib/json.ts";
import { findFields, parsePointer, toPointer, withField, withoutFields } from "../lib/json-pointer.ts";
import { FIELD_PREFIX, KEY_PREFIX, namesItem } from "../lib/kube/managed-fields.ts";
import type { KubeObject } from "../lib/kube/object.ts";

export interface WithKeptFields {
  object: KubeObject;
  /** The lists in which some item could not be matched with a live one. Such an item has git's values. */
  unclearLists: string[];
}

/** One place in the desired object, and the place in the live object that corresponds to it. */
interface Place {
  path: Path;
  live: Json | undefined;
  /** What each manager owns there, in the notation of `managedFields`. That gives the keys of lists. */
  owned: readonly Json[];
}

export function withKeptFields(desired: KubeObject, live: KubeObject, pointers: readonly string[]): WithKeptFields {
  const unclearLists = new Set<string>();
  let object = desired;

  function keep(place: Place, [step, ...rest]: readonly string[]): void {
    if (step === undefined) {
      object = withField(object, place.path, place.live);
      return;
    }
    const value = valueAt(object, ...place.path);
    const isList = Array.isArray(value) || Array.isArray(place.live);
    const children = isList ? itemsAt(place, step, rest) : fieldsAt(place, value, step);
    for (const child of children) keep(child, rest);
  }

  function itemsAt(place: Place, step: string, rest: readonly string[]): Place[] {
    const items = listAt(desired, ...place.path);
    const { matches, unmatched } = matchItems(items, place, keptWithin(place.path, pointers));
    const isSelected = (index: number) => step === "*" || step === String(index);
    const hasValueToLose = (item: Json) => findFields(item, [toPointer(rest)]).length > 0;
    const isUnclear = items.some((_, index) => isSelected(index) && !matches[index]) && unmatched.some(hasValueToLose);
    if (isUnclear) unclearLists.add(toPointer(place.path));
    return matches.filter((match, index) => isSelected(index) && match !== undefined) as Place[];
  }

  const owned = (live.metadata.managedFields ?? []).map(({ fieldsV1 }) => fieldsV1 ?? {});
  for (const pointer of pointers) keep({ path: [], live, owned }, parsePointer(pointer));
  return { object, unclearLists: [...unclearLists] };
}

function fieldsAt({ path, live, owned }: Place, desired: Json | undefined, step: string): Place[] {
  const keys = step === "*" ? Object.keys({ ...objectAt(desired), ...objectAt(live) }) : [step];
  return keys.map((key) => ({
    path: [...path, key],
    live: valueAt(live, key),
    owned: owned.map((fields) => objectAt(fields, FIELD_PREFIX + key)),
  }));
}

/** The parts of the pointers that lie inside the items of the list at `path`. */
function keptWithin(path: Path, pointers: readonly string[]): string[] {
  return pointers
    .map(parsePointer)
    .filter(
      (steps) =>
        steps.length > path.length && path.every((step, depth) => ["*", String(step)].includes(steps[depth] ?? "")),
    )
    .map((steps) => toPointer(steps.slice(path.length + 1)));
}

/**
 * Finds the live item for each desired one. `unmatched` are the live items that may be an edited desired item.
 * With keys there are none: an item with another key is another item.
 */
function matchItems(items: readonly Json[], list: Place, kept: readonly string[]) {
  const liveItems = listAt(list.live);
  const keys = list.owned
    .flatMap((fields) => Object.keys(objectAt(fields)))
    .filter((key) => key.startsWith(KEY_PREFIX));
  const keyOf = (liveItem: Json | undefined) => keys.find((key) => namesItem(key, liveItem));

  let positions: number[];
  let isByKey = true;
  if (liveItems.length > 0 && liveItems.every(keyOf)) {
    positions = items.map((item) => liveItems.findIndex((liveItem) => namesItem(keyOf(liveItem) ?? "", item, true)));
  } else if (hasUniqueNames(items) && hasUniqueNames(liveItems) && !kept.includes("/name")) {
    positions = items.map((item) =>
      liveItems.findIndex((liveItem) => stringAt(liveItem, "name") === stringAt(item, "name")),
    );
  } else {
    positions = matchByContent(items, liveItems, kept);
    isByKey = false;
  }

  const matches = positions.map((position, index): Place | undefined => {
    const live = liveItems[position];
    if (live === undefined) return undefined;
    return {
      path: [...list.path, index],
      live,
      owned: list.owned.map((fields) => objectAt(fields, keyOf(live) ?? "")),
    };
  });
  return { matches, unmatched: isByKey ? [] : liveItems.filter((_, position) => !positions.includes(position)) };
}

function hasUniqueNames(items: readonly Json[]): boolean {
  const names = new Set(items.map((item) => stringAt(item, "name")));
  return !names.has(undefined) && names.size === items.length;
}

/** For a list without keys: an item is the live one that has all its other values. -1 stands for no match. */
function matchByContent(items: readonly Json[], liveItems: readonly Json[], kept: readonly string[]): number[] {
  // If whole items are kept, there is nothing else to know them by, and no value can reach the wrong item.
  if (kept.includes("")) return items.map((_, index) => index);
  const positions: number[] = [];
  for (const [index, item] of items.entries()) {
    const fixed = withoutFields(item, kept);
    const fits = (position: number) => !positions.includes(position) && contains(liveItems[position], fixed);
    positions.push(fits(index) ? index : liveItems.findIndex((_, position) => fits(position)));
  }
  // If nothing was added, removed or moved, the items that differ were edited in place.
  const keepsShape =
    items.length === liveItems.length && positions.every((position, index) => [index, -1].includes(position));
  return keepsShape ? items.map((_, index) => index) : positions;
}

/** The live value may have more fields, which the server has defaulted. */
function contains(live: Json | undefined, desired: Json): boolean {
  if (Array.isArray(desired)) {
    return (
      Array.isArray(live) &&
      live.length === desired.length &&
      desired.every((item, index) => contains(live[index], item))
    );
  }
  if (!isObject(desired)) return sameJson(live, desired);
  return live !== undefined && Object.entries(desired).every(([key, child]) => contains(valueAt(live, key), child));
}
