// Checks how the terminal shows kinds without a schema.

import { expect, test } from "vitest";
import { publicFinding } from "../../src/report/findings-json.ts";
import { findingLines } from "../../src/report/findings-text.ts";
import { createPaint } from "../../src/report/terminal.ts";
import { findings } from "../support/check.ts";
import { custom, settings } from "../support/objects.ts";

const ofKinds = (...kinds) =>
  Object.fromEntries(kinds.map((kind) => [`${kind}.yaml`, custom("example.com/v1", kind, ["a"])]));

async function linesFor(files) {
  return findingLines(await findings(files), createPaint(false)).filter(Boolean);
}

test("all kinds without a schema share one line, which names the command that gets their schemas", async () => {
  expect(await linesFor(ofKinds("Widget", "Gadget"))).toEqual([
    "warning  no schema for Gadget, Widget, so their fields are not checked; " +
      "`fleetwright schemas pull` gets the cluster's schemas  schema/no-schema",
  ]);
});

test("the line names only the first kinds of many", async () => {
  const kinds = Array.from({ length: 30 }, (_, index) => `Widget${index}`);
  expect(await linesFor(ofKinds(...kinds))).toEqual([expect.stringContaining("and 22 more")]);
});

test("a missing schema that is set to be an error is shown at its place", async () => {
  const lines = await linesFor({ ...ofKinds("Widget"), ...settings({ rules: { "schema/no-schema": "error" } }) });
  expect(lines.slice(0, 2)).toEqual(["Widget.yaml", expect.stringMatching(/^ {2}2:7 {2}error/)]);
});

test("JSON still has one finding for each kind, with the same fields as any other", async () => {
  const published = (await findings(ofKinds("Widget", "Gadget"))).map(publicFinding);
  const fields = ["severity", "rule", "file", "line", "column", "message", "fix", "related"];
  expect(published.map(Object.keys)).toEqual([fields, fields]);
});
