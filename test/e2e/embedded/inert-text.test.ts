// Gives files, values and commits text that would act on a terminal, a CI runner or a forge, and checks that none does.

import { expect, test } from "vitest";
import { parse } from "yaml";
import { createFleet, fleetwright } from "../../support/cli.ts";
import { configMap } from "../../support/objects.ts";
import { scratch } from "../../support/programs.ts";
import { createRepo, git, writeFiles } from "../../support/repo.ts";

const ACTS = /^\s*::|##\w*\[|[\p{Bidi_Control}\u200b\u2028\u{e0041}]|[^\P{Cc}\n\t]/mu;
const TEXTS = [
  "::error::x",
  " ::warning::x",
  "a\n::error::x",
  "##[error]x",
  "##vso[task.x]",
  "a\u202eb\u200f\u200b\u{e0041}",
  "\u001b[2J\u009b\u2028",
];
const brokenFiles = Object.fromEntries(
  TEXTS.map((text, n) => [`${text}.yaml`, { ...configMap(`c${n}`), [text]: text }]),
);

test.each([
  ["validate"],
  ["validate", "--format", "json"],
  ["validate", "--format", "sarif"],
  ["validate", "--format", "junit"],
  ["validate", "--format", "markdown"],
  ["plan", "--base", "HEAD"],
  ["render", "--list"],
])("%s %s %s prints names as text", async (command, ...flags) => {
  const { stdout, stderr } = await fleetwright([command, createRepo(brokenFiles).work, ...flags]);
  expect(stdout).toContain("x.yaml");
  expect(stdout + stderr).not.toMatch(ACTS);
});

test("JSON gives the names back exactly", async () => {
  const { stdout } = await fleetwright(["validate", writeFiles(scratch(), brokenFiles), "--format", "json"]);
  const files = JSON.parse(stdout).findings.map(({ file }) => file);
  expect(new Set(files)).toEqual(new Set(Object.keys(brokenFiles)));
});

test("the only workflow commands are one annotation for each finding", async () => {
  const { stdout } = await fleetwright(["validate", writeFiles(scratch(), brokenFiles), "--format", "github"]);
  expect(stdout.match(/^\s*::[\w ]*/gm)).toEqual(TEXTS.map(() => "::error file"));
});

test("render prints values as text that reads back exactly", async () => {
  const data = Object.fromEntries(TEXTS.map((text, n) => [`key${n}`, `${"long ".repeat(10)}\n${text}\n`]));
  const folder = writeFiles(scratch(), { "a.json": JSON.stringify(configMap("a", "a", data)) });
  const { stdout } = await fleetwright(["render", folder]);
  expect(stdout).not.toMatch(ACTS);
  expect(parse(stdout).data).toEqual(data);
});

test("a commit's subject closes nothing and notifies nobody from the status branch", async () => {
  const fleet = createFleet({ "a.yaml": configMap("a") }, ["--directory", scratch()]);
  const subject = "fixes #3 GH-4 o/r!5 https://example.com/o/r/issues/6 @name [skip ci] \u202e";
  git(fleet.work, "commit", "--allow-empty", "--message", subject);
  git(fleet.work, "push", fleet.origin, "main");
  const { status } = await fleet.sync();
  expect(fleet.statusLog()[0]).toContain("fixes # 3 GH- 4 o/r! 5 https: //example.com/o/r/issues/6 @ name [ skip ci]");
  expect(fleet.show("targets/default/README.md")).toContain("fixes `#3` `GH-4` `o/r!5`");
  expect(git(fleet.origin, "log", "--patch", "fleet-status")).not.toMatch(ACTS);
  expect(status.subject).toBe(subject);
});
