// Lists the fields in which two objects differ, in a form that is safe to show.

import type { Json, Path } from "../lib/json.ts";
import { canonicalJson, changedPaths, valueAt } from "../lib/json.ts";
import { findFields, MASK, maskFields, toPointer } from "../lib/json-pointer.ts";
import type { KubeObject } from "../lib/kube/object.ts";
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
  const secretPointers = [desired, live].flatMap((side) => findFields(side, secret)).map(toPointer);
  const maskedDesired = maskFields(desired, secret);
  const maskedLive = maskFields(live, secret);

  function shownValue(masked: KubeObject, path: Path, isInsideSecret: boolean): Json | undefined {
    if (isInsideSecret) return MASK;
    const value = valueAt(masked, ...path);
    if (value === undefined) return undefined;
    // Reports are plain JSON, which has no bigint.
    return hidesAll ? MASK : JSON.parse(canonicalJson(value));
  }

  return changedPaths(desired, live, []).map((path) => {
    const change: FieldChange = { path: toPointer(path) };
    const isInsideSecret = secretPointers.some((pointer) => change.path.startsWith(`${pointer}/`));
    const desiredValue = shownValue(maskedDesired, path, isInsideSecret);
    const liveValue = shownValue(maskedLive, path, isInsideSecret);
    if (desiredValue !== undefined) change.desired = desiredValue;
    if (liveValue !== undefined) change.live = liveValue;
    return change;
  });
}
