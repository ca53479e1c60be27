// Reuses work on a few manifests for as long as they, and all that the work has looked up, are the very same objects.

import { compact } from "../lib/collections.ts";
import type { Manifest, ManifestsById } from "./document.ts";

/** The first of them must be an object, as the result is kept for as long as that lives. */
type Inputs = readonly [object, ...unknown[]];

interface Result<Value> {
  inputs: readonly unknown[];
  ids: readonly string[];
  /** What each of the ids led to. */
  found: readonly (Manifest | undefined)[];
  value: Value;
}

/** Like `memoized`. `compute` must be done with `manifests` when it returns, and its result must not refer to them. */
export function memoizedWithLookups<Given extends Inputs, Value>(
  compute: (inputs: Given, manifests: ManifestsById) => Value,
): (inputs: Given, manifests: ManifestsById) => Value {
  const results = new WeakMap<object, Result<Value>>();

  return (inputs, manifests) => {
    const last = results.get(inputs[0]);
    if (last && stillHolds(last, inputs, manifests)) return last.value;
    const ids: string[] = [];
    const value = compute(inputs, {
      get(id) {
        ids.push(id);
        return manifests.get(id);
      },
    });
    const found = ids.map(manifests.get);
    results.set(inputs[0], { inputs, ids: compact(ids), found, value });
    return value;
  };
}

function stillHolds({ inputs, ids, found }: Result<unknown>, now: Inputs, manifests: ManifestsById): boolean {
  return (
    inputs.length === now.length &&
    inputs.every((input, index) => input === now[index]) &&
    ids.every((id, index) => manifests.get(id) === found[index])
  );
}
