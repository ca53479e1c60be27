import { digest } from "../lib/digest.ts";
import { canonicalJson, changedPaths, type Json, objectAt, sameJson, valueAt } from "../lib/json.ts";
import { findFields, MASK, maskFields, toPointer, withField, withoutFields } from "../lib/json-pointer.ts";
import { FIELD_MANAGER, type KubeObject, withMetadata } from "../lib/kube/object.ts";
import type { FieldChange } from "../model/step.ts";

export interface FieldRules {
  /** Fields that keep their live value: ignored, or a controller's. */
  kept: readonly string[];
  secret: readonly string[];
  /** Some of its values are encrypted in git. Those that git has dropped or moved could be anywhere in the live object. */
  hidesAll: boolean;
  normalize(object: KubeObject): Json;
}

export interface Comparison {
  desired: KubeObject;
  live: KubeObject;
  rules: FieldRules;
  /** Equal to the inventory's if nothing has changed on either side, but for secret values. */
  digests: { desired: string; live: string };
  secretsMatch: boolean;
}

const BOOKKEEPING = ["managedFields", "resourceVersion", "generation"].map((field) => `/metadata/${field}`);

/** Secret values are left out. */
export function desiredDigest(desired: KubeObject, { secret }: FieldRules): string {
  return digest(maskFields(desired, secret));
}

export function sameSecrets(desired: KubeObject, other: KubeObject, { secret }: FieldRules): boolean {
  return findFields(desired, secret).every((path) => sameJson(valueAt(desired, ...path), valueAt(other, ...path)));
}

/** Needs no request. Whether a difference is real, only a dry run can tell: servers default and rewrite values. */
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

function unsetStatus(desired: KubeObject): string[] {
  return "status" in desired ? [] : ["/status"];
}

/** What to send for an update. Dropping a kept field would reset it, so its live value is sent instead. */
export function objectToSend({ desired, live, rules }: Comparison): KubeObject {
  const paths = [...findFields(live, rules.kept), ...findFields(desired, rules.kept).toReversed()];
  const object = paths
    // A list item that is new in git has no live value to keep.
    .filter(
      (path) =>
        valueAt(live, ...path.slice(0, path.findLastIndex((step) => typeof step === "number") + 1)) !== undefined,
    )
    .reduce((result, path) => withField(result, path, valueAt(live, ...path)), desired);
  return withMetadata(object, { uid: live.metadata.uid ?? "" });
}

/** Makes a write fail if the object has changed at all since `live` was read. */
export function pinnedTo(live: KubeObject, object: KubeObject): KubeObject {
  return withMetadata(object, { resourceVersion: live.metadata.resourceVersion ?? "" });
}

export interface Difference {
  predicted: KubeObject;
  fields: FieldChange[];
  /** The apply would change which fields we manage, and so which a later commit can remove. */
  ownership: boolean;
}

/** Live against the server's own prediction of an apply. */
export function difference({ desired, live, rules }: Comparison, predicted: KubeObject): Difference {
  const noise = [...BOOKKEEPING, ...unsetStatus(desired)];
  const [after, before] = [withoutFields(predicted, noise), withoutFields(live, noise)];
  // What a controller has only respelt is no difference.
  const fields = sameJson(rules.normalize(after), rules.normalize(before)) ? [] : fieldChanges(after, before, rules);
  return { predicted, fields, ownership: !sameJson(ourFields(predicted), ourFields(live)) };
}

export function fieldChanges(
  desired: KubeObject,
  live: KubeObject,
  { secret, hidesAll }: Pick<FieldRules, "secret" | "hidesAll">,
): FieldChange[] {
  const secrets = [desired, live].flatMap((side) => findFields(side, secret)).map(toPointer);
  const shown = { desired: maskFields(desired, secret), live: maskFields(live, secret) };
  return changedPaths(desired, live, []).map((path) => {
    const pointer = toPointer(path);
    const isSecret = secrets.some((each) => pointer.startsWith(`${each}/`));
    const sides = Object.entries(shown).flatMap(([side, object]) => {
      const value = isSecret || (hidesAll && valueAt(object, ...path) !== undefined) ? MASK : valueAt(object, ...path);
      // Reports are plain JSON, which has no bigint.
      return value === undefined ? [] : [[side, JSON.parse(canonicalJson(value))]];
    });
    return { path: pointer, ...Object.fromEntries(sides) };
  });
}

export function ourFields(object: KubeObject): Json | undefined {
  return object.metadata.managedFields?.find(({ manager }) => manager === FIELD_MANAGER)?.fieldsV1;
}
