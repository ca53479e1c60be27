// Runs the commands that a new user meets first: init, explain, help and render --list.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { STARTERS } from "../../../src/cli/commands/starters.ts";
import { checkFolder } from "../../support/check.ts";
import { fleetwright } from "../../support/cli.ts";
import { configMap, settings } from "../../support/objects.ts";
import { scratch } from "../../support/programs.ts";
import { writeFiles } from "../../support/repo.ts";

test.each(Object.keys(STARTERS))("init writes a starter for %s that validates clean", async (provider) => {
  const folder = join(scratch(), "new");
  expect((await fleetwright(["init", folder, "--provider", provider])).code).toBe(0);
  expect([(await checkFolder(folder)).findings, existsSync(join(folder, STARTERS[provider][0]))]).toEqual([[], true]);
});

test("mass duplicates are one finding, and init proposes targets without hiding an error", async () => {
  const site = Array.from({ length: 9 }, (_, n) => configMap(`c-${n}`));
  const folder = writeFiles(scratch(), {
    "clusters/Ams_1/a.yaml": site,
    "clusters/lis/apps/a.yaml": site,
    "clusters/new/a.yaml": configMap("only"),
    "clusters/common/b.yaml": configMap("b"),
    "infra/c.yaml": configMap("c"),
    "docs/notes/x.yaml": "a: [",
  });
  expect((await checkFolder(folder)).findings.filter(({ rule }) => rule.includes("duplicate"))).toMatchObject([
    { fix: expect.stringContaining("declare targets") },
  ]);
  const { spec } = parse((await fleetwright(["init", folder])).stdout);
  expect([spec.exclude, spec.catalog, spec.targets.map(({ name }) => name), spec.targets[1].paths]).toEqual([
    undefined,
    ["docs", "infra"],
    ["ams-1", "lis", "new"],
    ["clusters/common", "clusters/lis"],
  ]);
  expect(existsSync(join(folder, "fleetwright.yaml"))).toBe(false);
  await fleetwright(["init", folder, "--write"]);
  expect((await checkFolder(folder)).findings).toMatchObject([{ file: "docs/notes/x.yaml", rule: "syntax/yaml" }]);
  expect((await fleetwright(["init", folder, "--write"])).code).toBe(2);
});

test("explain gives a rule's reason and fix, and help has examples", async () => {
  expect((await fleetwright(["explain", "tinkerbell/no-spare"])).stdout).toMatch(/why .*\n.*fix .*\n.*turn it off/);
  expect(await fleetwright(["explain", "tinkerbell/no-spar"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Did you mean"),
  });
  expect((await fleetwright(["schemas", "pull", "--help"])).stdout).toContain("Examples:\n  fleetwright schemas pull");
});

test("render --list says what became of each file", async () => {
  const files = {
    "a/one.yaml": configMap("one"),
    "a/notes.md": "",
    "a/skip.yaml": configMap("b"),
    "b.yaml": configMap("c"),
  };
  const folder = writeFiles(scratch(), {
    ...files,
    ...settings({ exclude: ["a/skip.yaml"], targets: [{ name: "t", paths: ["a"] }] }),
  });
  expect(
    (await fleetwright(["render", folder, "--list"])).stdout
      .split("\n")
      .slice(1, 5)
      .map((line) => line.trim().split(/ {2,}/)[1]),
  ).toEqual(["no manifest", "1 object: ConfigMap/default/one", "excluded", "outside the target's paths"]);
});
