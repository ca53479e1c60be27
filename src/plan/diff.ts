// Compares one desired object with its live counterpart, and with the result of a dry run.

import { digest } from "../lib/digest.ts";
import { type Json, objectAt, sameJson, valueAt } from "../lib/json.ts";
import { findFields, maskFields, withField, withoutFields } from "../lib/json-pointer.ts";
import type { FieldKeys } from "../lib/kube/field-sets.ts";
import { ourManagerEntry } from "../lib/kube/managed-fields.ts";
import { type KubeObject, withMetadata } from "../lib/kube/object.ts";
import type { Entry } from "../model/inventory.ts";
import { generatedFields } from "../model/marks.ts";
import type { FieldChange, Step } from "../model/step.ts";
import { fieldChanges, type Secrecy } from "./field-changes.ts";
import { type WithKeptFields, withKeptFields } from "./kept-fields.ts";

/** How one desired object stands. Without a step, it is in sync. */
export interface ObjectDiff {
  step?: Step;
  /** Present if the object exists. */
  uid?: string | undefined;
  digests?: NonNullable<Entry["settled"]>;
  /** It is live, we have never applied it, and we are not told to adopt it. */
  existedBefore?: true | undefined;
  /** The fields that git has just dropped, and that stay live. */
  leftovers?: readonly FieldKeys[];
}

/** Which fields of an object get special treatment, as JSON Pointers. */
export interface FieldRules extends Secrecy {
  /** Fields that keep their live value, because `spec.ignore` names them or a controller writes them. */
  kept: readonly string[];
  /** Fields that the server works out from the others. */
  derived?: readonly string[];
  normalize(object: KubeObject): Json;
}

export interface Comparison {
  desired: KubeObject;
  live: KubeObject;
  rules: FieldRules;
  /** These equal the inventory's if neither side has changed. They do not cover secret values. */
  digests: { desired: string; live: string };
  secretsMatch: boolean;
}

const BOOKKEEPING = ["managedFields", "resourceVersion", "generation"].map((field) => `/metadata/${field}`);

/** Secret values are left out, because a digest would let someone try guesses. */
export function desiredDigest(desired: KubeObject, { secret }: FieldRules): string {
  return digest(maskFields(desired, secret));
}

export function sameSecrets(desired: KubeObject, other: KubeObject, { secret }: FieldRules): boolean {
  return findFields(desired, secret).every((path) => sameJson(valueAt(desired, ...path), valueAt(other, ...path)));
}

/**
 * Needs no request. Only a dry run can tell whether a difference is real, because servers default and rewrite values.
 * The digests are stored in the inventory, so the way in which they are made must not change.
 */
export function compare(desired: KubeObject, live: KubeObject, rules: FieldRules): Comparison {
  // Controllers add labels and annotations all the time, so only those in git count.
  const metadata = ["labels", "annotations"].map((field) =>
    Object.keys(objectAt(desired.metadata, field)).map((key) => valueAt(live.metadata, field, key) ?? null),
  );
  const finalizers = (desired.metadata.finalizers ?? []).map(
    (name) => live.metadata.finalizers?.includes(name) ?? false,
  );
  const body = withoutFields(maskFields(live, rules.secret), [...rules.kept, "/metadata", ...unsetStatus(desired)]);
  return {
    desired,
    live,
    rules,
    digests: { desired: desiredDigest(desired, rules), live: digest([body, metadata, finalizers, [...rules.kept]]) },
    secretsMatch: sameSecrets(withoutFields(desired, rules.kept), live, rules),
  };
}

/** `status` is left out of a comparison unless git sets it. */
function unsetStatus(desired: KubeObject): string[] {
  return "status" in desired ? [] : ["/status"];
}

/** What to send for an update: git's object with the kept live values, for this very live object. */
export function objectToSend({ desired, live, rules }: Comparison): WithKeptFields {
  const { object, unclearLists } = withKeptFields(desired, live, rules.kept);
  // A generated value that is not live yet, such as a key that a chart's upgrade adds, has nothing to keep.
  const filled = findFields(desired, generatedFields(desired))
    .filter((path) => valueAt(object, ...path) === undefined)
    .reduce((result, path) => withField(result, path, valueAt(desired, ...path)), object);
  return { object: withMetadata(filled, { uid: live.metadata.uid ?? "" }), unclearLists };
}

/** Makes a write fail if the object has changed at all since `live` was read. */
export function pinnedTo(live: KubeObject, object: KubeObject): KubeObject {
  return withMetadata(object, { resourceVersion: live.metadata.resourceVersion ?? "" });
}

export interface Difference {
  predicted: KubeObject;
  fields: FieldChange[];
  /** The apply would change which fields we manage, and so which a later commit can remove. */
  changesOwnership: boolean;
}

/** Compares the live object with `predicted`, the result of a dry run. */
export function difference({ desired, live, rules }: Comparison, predicted: KubeObject): Difference {
  const noise = [...BOOKKEEPING, ...unsetStatus(desired), ...(rules.derived ?? [])];
  const before = withoutFields(live, noise);
  const after = withoutFields(predicted, noise);
  // A controller may write the same value in another way. That is no difference.
  const fields = sameJson(rules.normalize(after), rules.normalize(before)) ? [] : fieldChanges(after, before, rules);
  return { predicted, fields, changesOwnership: !sameJson(ourFields(predicted), ourFields(live)) };
}

/** The fields that our field manager owns, in the notation of `managedFields`. */
export function ourFields(object: KubeObject): Json | undefined {
  return ourManagerEntry(object)?.fieldsV1;
}
