// Checks walks through a JSON Schema.

import { expect, test } from "vitest";
import { reaching } from "../../src/validate/schema.ts";

test("a search of a schema that holds itself ends, and finds what lies beyond the circle", () => {
  const node = { properties: { leaf: { items: { default: 1 } } } };
  const list = { items: node };
  node.properties = { children: list, ...node.properties };
  expect([node, list].map(reaching((schema) => "default" in schema))).toEqual([true, true]);
  expect(reaching((schema) => "enum" in schema)(list)).toBe(false);
});
