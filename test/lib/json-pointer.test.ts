// Checks finding and setting fields by JSON Pointer.

import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson, mapChildren, valueAt } from "../../src/lib/json.ts";
import { findFields, toPointer, withField } from "../../src/lib/json-pointer.ts";

const RUNS = { seed: 2, numRuns: 500 };
const key = fc.constantFrom("a", "b", "0", "a/b", "~", "__proto__", "constructor");
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, "", "text", false),
    fc.array(tie("json"), { maxLength: 2 }),
    fc.array(fc.tuple(key, tie("json")), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));

function pathsIn(value, path = []) {
  const children = Array.isArray(value) ? [...value.entries()] : Object.entries(value instanceof Object ? value : {});
  return [path, ...children.flatMap(([step, child]) => pathsIn(child, [...path, step]))];
}

test("a pointer selects the paths that match it step by step", () => {
  const steps = fc.array(fc.oneof(key, fc.constant("*")), { maxLength: 3 });
  const property = fc.property(json, steps, (value, wanted) => {
    const matches = (path) =>
      path.length === wanted.length && wanted.every((step, index) => step === "*" || step === String(path[index]));
    expect(findFields(value, [toPointer(wanted)])).toEqual(pathsIn(value).filter(matches));
  });
  fc.assert(property, RUNS);
});

test("setting a field changes that field in a copy, and nothing else", () => {
  const property = fc.property(json, fc.nat(), (value, choice) => {
    const before = canonicalJson(value);
    const path = pathsIn(value)[choice % pathsIn(value).length];
    const changed = withField(value, path, "new");
    expect(valueAt(changed, ...path)).toBe("new");
    expect(canonicalJson(withField(changed, path, valueAt(value, ...path)))).toBe(before);
    expect(canonicalJson(value)).toBe(before);
    expect(mapChildren(value, (child) => child)).toBe(value);
  });
  fc.assert(property, RUNS);
});
