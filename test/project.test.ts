// Checks what the project ships beside its code: the rule reference and the schema files.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { allRules } from "../src/cli/wiring/rules.ts";
import { ROOT } from "./support/programs.ts";

const script = (name, ...args) =>
  spawnSync(process.execPath, [join(ROOT, "scripts", name), ...args], { encoding: "utf8" });

test("every rule has its own id, a reason and a fix, and the reference is up to date", () => {
  const rules = allRules();
  expect(new Set(rules.map(({ id }) => id)).size).toBe(rules.length);
  expect(
    rules.filter(
      ({ id, reason, fix }) => !/^[a-z-]+\/[a-z-]+$/.test(id) || !reason.endsWith(".") || !fix.endsWith("."),
    ),
  ).toEqual([]);
  expect(readFileSync(join(ROOT, "docs", "rules.md"), "utf8"), "run: npm run docs").toBe(
    script("rule-reference.mjs").stdout,
  );
});

test.each(readdirSync(join(ROOT, "schemas")))("schemas/%s is standard JSON Schema", (file) => {
  const ajv = new Ajv();
  expect(ajv.validateSchema(JSON.parse(readFileSync(join(ROOT, "schemas", file), "utf8"))), ajv.errorsText()).toBe(
    true,
  );
});
