// Finds the live fields that git does not set, and that an apply would leave in place although they must go.

import { isObject, type Json, listAt, sameJson, stringAt, valueAt } from "../lib/json.ts";
import { parsePointer, toPointer, withoutPaths } from "../lib/json-pointer.ts";
import { childrenOf, type Field, outermostWhere, ownersOf, rootField, valueOfField } from "../lib/kube/field-sets.ts";
import { stepInto } from "../lib/kube/managed-fields.ts";
import { FIELD_MANAGER, type KubeObject, type ManagerEntry } from "../lib/kube/object.ts";
import type { KindTraits } from "../model/provider.ts";
import { ourFields } from "./diff.ts";

/** The API server names the fields of an object that is older than field management `before-first-apply`. */
const KUBECTL_MANAGER = /^(?:kubectl(?:-.*)?|before-first-apply)$/;
const CONTENT_OF_METADATA = ["labels", "annotations", "finalizers"];

/** One object on its way from `live` to what git wants. */
export interface Versions {
  live: KubeObject;
  /** What we send. */
  desired: KubeObject;
  /** What git had at the commit that was last applied. Undefined if there is none, or it is lost. */
  previous: KubeObject | undefined;
  traits: KindTraits;
}

export interface Unremoved {
  /** Only kubectl or the server keeps these. We make them ours, so that our apply removes them. */
  toClaim: Field[];
  /** Git has dropped these, and another tool or a controller sets them too. They stay, and are reported. */
  staying: Field[];
}

/** A write through a subresource, such as `kubectl scale`, counts as a controller's. */
export function isKubectl({ manager = "", subresource }: ManagerEntry): boolean {
  return !subresource && KUBECTL_MANAGER.test(manager);
}

/** The largest parts of `object` that `desired` does not set. */
export function unsetFields(object: KubeObject, desired: KubeObject): Field[] {
  function below(parent: Field): Field[] {
    return childrenOf(parent)
      .filter(isContent)
      .flatMap((field) => (valueOfField(desired, field.keys) === undefined ? [field] : below(field)));
  }
  return below(rootField(object));
}

function isContent({ path: [section, name] }: Field): boolean {
  if (section !== "metadata") return section !== "status";
  return name === undefined || CONTENT_OF_METADATA.includes(String(name));
}

/** `predicted` is the result of the dry run. A field that git never had is someone's own, and is in neither list. */
export function unremovedFields(predicted: KubeObject, versions: Versions): Unremoved {
  const { live, desired, previous } = versions;
  const wasOurs = ({ keys }: Field) => valueAt(ourFields(live), ...keys) !== undefined;
  const wasInGit = (field: Field) => wasOurs(field) || earlierValue(field, predicted, previous) !== undefined;
  const unset = unsetFields(predicted, desired);
  const isKubectls = ({ keys }: Field) => ownersOf(predicted, keys).every(isKubectl);

  /** A map is looked at key by key, unless it goes whole and nobody but kubectl has a part in it. */
  function droppedIn(field: Field): Field[] {
    if (!wasInGit(field)) return [];
    const isOnePiece = !isMap(field) || (goesWhole(field, wasInGit) && isKubectls(field));
    return isOnePiece ? [field] : childrenOf(field).flatMap(droppedIn);
  }

  function toClaim(field: Field): Field[] {
    const alias = aliasOf(field, unset, versions.traits);
    if (alias) return [field, alias];
    const isServerDefault = wasOurs(field) && ownersOf(predicted, field.keys).length === 0;
    return isServerDefault ? [] : [field];
  }

  /** A value that a controller has changed, or sets through a subresource, has long been its own. */
  function isShared(field: Field): boolean {
    if (ownersOf(predicted, field.keys).some(({ subresource }) => subresource)) return false;
    return wasOurs(field) || sameJson(field.value, valueOfField(previous, field.keys));
  }

  const dropped = unset.flatMap(droppedIn);
  const stalePointers = (previous && versions.traits.staleDefaults?.(previous, desired)) ?? [];
  const stale = unset.filter((field) => stalePointers.includes(toPointer(field.path)) && isKubectls(field));
  const editedCopies = unset
    .flatMap((field) => (Array.isArray(field.value) ? childrenOf(field) : [field]))
    .filter((field) => isEditedCopy(field, versions));
  return {
    toClaim: [...stale, ...editedCopies, ...dropped.filter(isKubectls).flatMap(toClaim)],
    staying: dropped.filter((field) => !isKubectls(field) && isShared(field)),
  };
}

/** A list item that the field is in may have had another key then, such as another port number, under the same name. */
function earlierValue({ path, keys }: Field, object: KubeObject, previous: Json | undefined): Json | undefined {
  let value = previous;
  for (const [depth, key] of keys.entries()) {
    const name = depth < keys.length - 1 ? stringAt(object, ...path.slice(0, depth + 1), "name") : undefined;
    const namesake = name === undefined ? undefined : listAt(value).find((item) => stringAt(item, "name") === name);
    value = valueOfField(value, [key]) ?? namesake;
  }
  return value;
}

function isListItem({ path }: Field): boolean {
  return typeof path.at(-1) === "number";
}

function isMap(field: Field): boolean {
  return !isListItem(field) && childrenOf(field).length > 0;
}

/**
 * A list item or a structure, such as a probe, goes whole, with whatever kubectl or the server has put in it.
 * A list, or a map of strings such as labels, keeps other people's entries.
 */
function goesWhole(field: Field, wasInGit: (field: Field) => boolean): boolean {
  const children = childrenOf(field);
  const isStructure = isObject(field.value) && children.some(({ value }) => typeof value !== "string");
  return isStructure || children.every(wasInGit);
}

function aliasOf({ path }: Field, unset: readonly Field[], { aliases }: KindTraits): Field | undefined {
  const pointer = aliases?.[toPointer(path)];
  return pointer === undefined ? undefined : unset.find((field) => sameJson([...field.path], parsePointer(pointer)));
}

/** Changing the key of a list item by hand, such as a port's number, makes it another item. Its name gives it away. */
function isEditedCopy(field: Field, { live, previous }: Versions): boolean {
  const owners = ownersOf(live, field.keys);
  if (!isListItem(field) || !isObject(field.value) || owners.length === 0 || !owners.every(isKubectl)) return false;
  const listKeys = field.keys.slice(0, -1);
  const applied = listAt(valueOfField(previous, listKeys));
  const stillLive = new Set(
    childrenOf(fieldAt(live, listKeys)).map(({ keys }) => stepInto(applied, keys.at(-1) ?? "")),
  );
  return applied.some(
    (item, index) => !stillLive.has(index) && stringAt(item, "name") === stringAt(field.value, "name"),
  );
}

function fieldAt(object: KubeObject, keys: readonly string[]): Field {
  const root = rootField(object);
  return { path: [], keys, value: valueOfField(object, keys) ?? null, owned: valueAt(root.owned, ...keys) };
}

/**
 * What an apply would make of the live object, for when the server refuses the result and so does not show it.
 * It is an estimate: only a dry run of the result, and a second one before the write, make it safe to use.
 */
export function estimateMerge({ live, desired, traits }: Versions): KubeObject {
  const isOnlyOurs = ({ keys }: Field) => {
    const owners = ownersOf(live, keys);
    return owners.length > 0 && owners.every(({ manager }) => manager === FIELD_MANAGER);
  };
  const gone = unsetFields(live, desired)
    .flatMap((field) => outermostWhere(field, isOnlyOurs))
    .filter(({ path }) => !traits.aliases?.[toPointer(path)]);
  const rest = withoutPaths(
    live,
    gone.map(({ path }) => path),
  );
  return overlay(rootField(rest), desired) as KubeObject;
}

function overlay(field: Field, wanted: Json): Json {
  const children = childrenOf(field);
  if (isObject(wanted) && isObject(field.value)) {
    const byName = new Map(children.map((child) => [child.path.at(-1), child]));
    const set = Object.entries(wanted).map(([name, value]) => {
      const child = byName.get(name);
      return [name, child ? overlay(child, value) : value];
    });
    return { ...field.value, ...Object.fromEntries(set) };
  }
  if (!Array.isArray(wanted) || children.length === 0) return wanted;
  const indexInWanted = ({ keys }: Field) => stepInto(wanted, keys.at(-1) ?? "");
  const merged = wanted.map((item, index) => {
    const child = children.find((each) => indexInWanted(each) === index);
    return child ? overlay(child, item) : item;
  });
  return [...merged, ...children.filter((child) => indexInWanted(child) === -1).map(({ value }) => value)];
}
