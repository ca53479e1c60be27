import fc from "fast-check";
import { expect, test } from "vitest";
import { inRange, rangesOverlap } from "../../src/lib/ip.ts";
import { canonicalJson, mapChildren, valueAt } from "../../src/lib/json.ts";
import { findFields, toPointer, withField } from "../../src/lib/json-pointer.ts";
import { reaching } from "../../src/validate/schema.ts";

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

test("ranges hold and overlap as their numbers do", () => {
  const address = fc.nat(0xfff).map((number) => number * 0x100001);
  const text = (number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join(".");
  const share = (a, b, bits) => Math.floor(a / 2 ** (32 - bits)) === Math.floor(b / 2 ** (32 - bits));
  const property = fc.property(address, fc.nat(32), address, fc.nat(32), (a, aBits, b, bBits) => {
    expect(inRange(text(b), `${text(a)}/${aBits}`)).toBe(share(a, b, aBits));
    expect(rangesOverlap(`${text(a)}/${aBits}`, `${text(b)}/${bBits}`)).toBe(share(a, b, Math.min(aBits, bBits)));
    expect(rangesOverlap(`${text(a)}/${aBits}`, "::/0")).toBe(false);
  });
  fc.assert(property, RUNS);
});

test("a search of a schema that holds itself ends, and finds what lies beyond the circle", () => {
  const node = { properties: { leaf: { items: { default: 1 } } } };
  const list = { items: node };
  node.properties = { children: list, ...node.properties };
  expect([node, list].map(reaching((schema) => "default" in schema))).toEqual([true, true]);
  expect(reaching((schema) => "enum" in schema)(list)).toBe(false);
});
