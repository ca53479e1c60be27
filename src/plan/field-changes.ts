// Lists the fields in which two objects differ, in a form that is safe to show.

import { canonicalJson, changedPaths, type Json, type Path, valueAt } from "../lib/json.ts";
import { findFields, MASK, maskFields, toPointer } from "../lib/json-pointer.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import { secrecyOf, withoutSecrets } from "../lib/kube/secrecy.ts";
import type { FieldChange } from "../model/step.ts";

export interface Secrecy {
  /** JSON Pointers to the secret values. */
  secret: readonly string[];
  /**
   * No value may be shown, because some are encrypted in git.
   * An encrypted value that git has dropped or moved could be anywhere in the live object.
   */
  hidesAll: boolean;
}

/** The fields in which two objects differ, with secret values masked. */
export function fieldChanges(desired: KubeObject, live: KubeObject, { secret, hidesAll }: Secrecy): FieldChange[] {
  const paths = changedPaths(desired, live, []);
  if (paths.length === 0) return [];
  const secretPointers = [desired, live].flatMap((side) => findFields(side, secret)).map(toPointer);
  const maskedDesired = maskFields(withoutSecrets(desired), secret);
  const maskedLive = maskFields(withoutSecrets(live), secret);

  function shownValue(masked: KubeObject, path: Path, isHidden: boolean): Json | undefined {
    if (isHidden) return MASK;
    const value = valueAt(masked, ...path);
    if (value === undefined) return undefined;
    // Reports are plain JSON, which has no bigint.
    return hidesAll ? MASK : JSON.parse(canonicalJson(value));
  }

  return paths.map((path) => {
    // A field that is secret on one side is hidden on both: renaming a variable must not reveal its value.
    const sides = [secrecyOf(desired, path), secrecyOf(live, path)];
    const isSecret = sides.some((side) => side.isSecret || side.hasMaskedKey);
    const change: FieldChange = { path: toPointer(sides.find((side) => side.hasMaskedKey)?.shownPath ?? path) };
    const isInsideSecret = secretPointers.some((pointer) => toPointer(path).startsWith(`${pointer}/`));
    const hides = (side: KubeObject) => isInsideSecret || (isSecret && valueAt(side, ...path) !== undefined);
    const desiredValue = shownValue(maskedDesired, path, hides(desired));
    const liveValue = shownValue(maskedLive, path, hides(live));
    if (desiredValue !== undefined) change.desired = desiredValue;
    if (liveValue !== undefined) change.live = liveValue;
    return change;
  });
}
