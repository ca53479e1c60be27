// Checks that the directory back end reads its own files back, and files edited by hand as YAML 1.2.

import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseObjectFile } from "../../src/backends/directory/parse.ts";
import { toYaml } from "../../src/lib/kube/yaml-text.ts";
import { runs } from "../support/runs.ts";

test("the fast parser reads what was written as the thorough one does", () => {
  const pieces = fc.constantFrom(..."a10 \n\t\r:#-*&!|>'\"\\.é\u0085\u2028\ufeff", "yes", "null", "<<", "---");
  const text = fc.string({ unit: pieces });
  const values = fc.oneof(
    text,
    fc.array(text),
    fc.integer(),
    fc.boolean(),
    fc.constant(null),
    fc.dictionary(text, text),
  );
  const readsAlike = fc.property(fc.dictionary(text, values, { maxKeys: 3 }), (spec) => {
    const written = toYaml({ spec });
    expect(parseObjectFile(written), written).toEqual(parse(written));
  });
  fc.assert(readsAlike, { seed: 1, numRuns: runs(1000) });
});

test.each([
  ["yes", "yes"],
  ["True", true],
  ["", null],
  ["010", 10],
  ["1_000", "1_000"],
  ["1.5", 1.5],
  ["9007199254740993", 9007199254740993n],
  ["!!int '7'", 7],
  ["[&b { c: 1 }, *b]", [{ c: 1 }, { c: 1 }]],
])("reads a: %s", (text, value) => {
  expect(parseObjectFile(`a: ${text}\n`)).toEqual({ a: value });
});

const tenOf = (anchor) => `[${Array(10).fill(`*${anchor}`).join(", ")}]`;

test.each([
  ["a repeated key", "a: 1\na: 2\n"],
  ["two documents", "a: 1\n---\nb: 2\n"],
  ["aliases that multiply", `a: &a [x]\nb: &b ${tenOf("a")}\nc: &c ${tenOf("b")}\nd: ${tenOf("c")}\n`],
])("refuses %s", (_, text) => {
  expect(() => parseObjectFile(text)).toThrow();
});
