// Reads an object of either API version in the shape of v1beta2, and finds the way back to what was written.

import { collect, compareText, memoized } from "../../lib/collections.ts";
import {
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  mapChildren,
  objectAt,
  type Path,
  stringAt,
  valueAt,
} from "../../lib/json.ts";
import { findFields, withField } from "../../lib/json-pointer.ts";
import { groupOf, type KubeObject } from "../../lib/kube/object.ts";
import type { Labels } from "../../lib/kube/selector.ts";
import type { Manifest, Manifests, ManifestsById } from "../../model/document.ts";
import type { Location } from "../../model/finding.ts";
import { sortedByName } from "../shared/values.ts";
import { MOVES, type Move, toSeconds } from "./moves.ts";
import { withVariableValues } from "./webhook-defaults.ts";

/** An object of either API version in v1beta2's shape. Paths are within `spec`, and lead back to what was written. */
export interface Shaped<Spec> {
  manifest: Manifest;
  id: string;
  name: string;
  namespace: string | undefined;
  annotations: Labels;
  spec: Spec;
  /** The same, untyped. */
  json: JsonObject;
  /** From the document's root. */
  written(...path: Path): Path;
  at(...path: Path): Location;
  /** A field's name as the user wrote it. */
  field(...path: Path): string;
}

export interface Conversion {
  spec: JsonObject;
  moved: { from: Path; to: Path; as: Move["as"] }[];
}

const AS: Record<NonNullable<Move["as"]>, (value: Json) => Json> = {
  seconds: (value) => toSeconds(value) ?? value,
  // Cluster API's own conversion sorts them too.
  arguments: (value) =>
    Object.entries(objectAt(value))
      .sort(([a], [b]) => compareText(a, b))
      .map(([name, text]) => ({ name, value: text })),
  reference: (value) => ({ apiGroup: groupOf(stringAt(value, "apiVersion") ?? ""), ...kindAndName(value) }),
  templateReference: (value) => ({ apiVersion: stringAt(value, "apiVersion") ?? "", ...kindAndName(value) }),
};

function kindAndName(reference: Json) {
  return { kind: stringAt(reference, "kind") ?? "", name: stringAt(reference, "name") ?? "" };
}

const OLD_VERSION = /^(?:bootstrap\.|controlplane\.)?cluster\.x-k8s\.io\/v1beta1$/;

export const convert = memoized((object: KubeObject): Conversion => {
  const result: Conversion = { spec: objectAt(withVariableValues(object), "spec"), moved: [] };
  for (const move of OLD_VERSION.test(object.apiVersion) ? (MOVES[object.kind] ?? []) : []) apply(result, move);
  return result;
});

function apply(conversion: Conversion, { pointer, from, to, as }: Move): void {
  for (const source of findFields(conversion.spec, [pointer])) {
    const value = valueAt(conversion.spec, ...source) ?? null;
    if (from.join() !== to?.join()) conversion.spec = withField(conversion.spec, source, undefined);
    if (!to) continue;
    const target = [...source.slice(0, -from.length), ...to];
    conversion.spec = withField(conversion.spec, target, as ? AS[as](value) : value);
    conversion.moved.push({ from: source, to: target, as });
  }
}

/** Undoes the moves before the given one. */
export function originOf({ moved }: Conversion, path: Path, before = moved.length): Path {
  const undo = (now: Path, { from, to }: Conversion["moved"][number]) =>
    to.every((step, index) => step === now[index]) ? [...from, ...now.slice(to.length)] : now;
  return ["spec", ...moved.slice(0, before).reduceRight(undo, path)];
}

export const shaped = memoized(shapeOf) as <Spec>(manifest: Manifest) => Shaped<Spec>;

function shapeOf(manifest: Manifest): Shaped<unknown> {
  const conversion = convert(manifest.object);
  const { name, namespace, annotations = {} } = manifest.object.metadata;
  const written = (...path: Path) => originOf(conversion, path);
  return {
    manifest,
    id: manifest.id,
    name,
    namespace,
    annotations,
    spec: conversion.spec,
    json: conversion.spec,
    written,
    at: (...path) => manifest.document.locate(written(...path)),
    field: (...path) => formatPath(written(...path)),
  };
}

const shapedList = memoized((ofOneKind: readonly Manifest[]) => ofOneKind.map((manifest) => shaped(manifest)));

/** Those that differ from what `before` has under their id, or are new. */
export function changedShaped<Spec>(
  manifests: Manifests,
  before: Manifests,
  ...kinds: readonly string[]
): Shaped<Spec>[] {
  const changed = collect(kinds, manifests.ofKind).filter((manifest) => before.get(manifest.id) !== manifest);
  return changed.map((manifest) => shaped<Spec>(manifest));
}

export function allShaped<Spec>(manifests: Manifests, ...kinds: readonly string[]): Shaped<Spec>[] {
  return collect(kinds, (kind) => shapedList(manifests.ofKind(kind))) as Shaped<Spec>[];
}

/** Undefined if it is missing, or has errors in its shape. */
export function findShaped<Spec>(manifests: ManifestsById, id: string | undefined): Shaped<Spec> | undefined {
  const manifest = id === undefined ? undefined : manifests.get(id);
  return manifest?.wellTyped ? shaped<Spec>(manifest) : undefined;
}

/** A converted value without what says nothing: empty maps, the order of variables, and a version's `v`. */
export function plain(value: Json, key?: string | number): Json {
  if (key === "version" && typeof value === "string") return value.replace(/^(?=\d)/, "v");
  // A variable's value and a variable's schema are the user's own data.
  if (key === "value" || key === "openAPIV3Schema") return value;
  const inner = mapChildren(value, (child, name) => {
    const simple = plain(child, name);
    return typeof name === "string" && name !== "value" && isObject(simple) && Object.keys(simple).length === 0
      ? undefined
      : simple;
  });
  const isNamedList = Array.isArray(inner) && (key === "variables" || key === "overrides");
  return isNamedList ? sortedByName(inner) : inner;
}

/** Equal for a v1beta1 object and its correct conversion. */
export function normalize(object: KubeObject): Json {
  const { apiVersion: _version, spec: _spec, ...rest } = object;
  return { ...rest, spec: plain(convert(object).spec) };
}
