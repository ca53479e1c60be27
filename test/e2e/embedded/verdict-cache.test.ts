// Checks that the cache of `validate` never changes a verdict.

import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cachedVerdict } from "../../../src/cli/commands/validate-cache.ts";
import { readWorkingTree } from "../../../src/source/working-tree.ts";
import { checkFolder, loader } from "../../support/check.ts";
import { fleetwright } from "../../support/cli.ts";
import { configMap, csv, row, secret, settings } from "../../support/objects.ts";
import { ROOT, scratch } from "../../support/programs.ts";
import { createRepo, writeFiles } from "../../support/repo.ts";

const VERSIONS = {
  "a.yaml": [configMap("a"), configMap("b"), configMap("a", undefined, { mode: true }), "a: [", ""],
  "sub/b.yaml": [configMap("a"), configMap("b"), "kind: ["],
  "hardware.csv": [csv(row(1)), csv(row(1), row(2, { mac: "nonsense" }))],
  ".sourceignore": ["sub/", "*.csv"],
  "fleetwright.yaml": [{ exclude: ["a.yaml"] }, { targets: [{ name: "x", paths: ["sub"] }] }].map(
    (spec) => settings(spec)["fleetwright.yaml"],
  ),
};

function onlyFileIn(cache) {
  const folder = join(cache, "fleetwright", "verdicts");
  return join(folder, readdirSync(folder)[0]);
}

test("through any edits, the cache never changes a verdict, and it spares every check that is repeated", async () => {
  const edit = fc.oneof(
    ...Object.entries(VERSIONS).map(([path, versions]) =>
      fc.tuple(fc.constant(path), fc.constantFrom(null, ...versions)),
    ),
  );
  const property = fc.asyncProperty(fc.array(edit, { minLength: 4, maxLength: 8 }), async (edits) => {
    const [folder, context] = [scratch(), { packageRoot: ROOT, env: { XDG_CACHE_HOME: scratch() } }];
    const cached = async (check) => cachedVerdict({ folder }, await readWorkingTree(folder), context, check);
    for (const [path, content] of edits) {
      if (content !== null || existsSync(join(folder, path))) writeFiles(folder, { [path]: content });
      const { findings, counts } = await checkFolder(folder);
      const verdict = { findings, counts, unfollowed: 0 };
      expect(await cached(loader.load)).toEqual(verdict);
      expect(await cached(() => expect.unreachable())).toEqual(verdict);
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 25 });
});

test("it holds no secret, and one that is damaged or edited is passed over", async () => {
  const env = { XDG_CACHE_HOME: scratch() };
  const folder = writeFiles(scratch(), {
    "secret.yaml": { ...secret("login", undefined, { password: "marker-1" }), data: { key: "marker-2!" } },
    "hardware.csv": csv(row(1, { bmc_password: "marker-3", mac: "nonsense" })),
  });
  const cold = await fleetwright(["validate", folder], env);
  const file = onlyFileIn(env.XDG_CACHE_HOME);
  const [stored, written] = [readFileSync(file, "utf8"), statSync(file).mtimeMs];
  expect([cold.code, stored]).toEqual([1, expect.not.stringMatching(/marker|bWFya2Vy/)]);
  expect([await fleetwright(["validate", folder], env), statSync(file).mtimeMs]).toEqual([cold, written]);
  for (const damaged of [stored.slice(0, 50), stored.replaceAll('"error"', '"warning"')]) {
    writeFileSync(file, damaged);
    expect(await fleetwright(["validate", folder], env)).toEqual(cold);
  }
  expect(await fleetwright(["validate", folder], { XDG_CACHE_HOME: file })).toEqual(cold);
});

test("none is used inside the checkout, where a pull request could plant it, or with --no-cache", async () => {
  const { work } = createRepo({ "fleet/a.yaml": configMap("a") });
  const [inside, outside] = [join(work, ".cache"), scratch()];
  const codes = [
    await fleetwright(["validate", join(work, "fleet")], { XDG_CACHE_HOME: inside }),
    await fleetwright(["validate", "--no-cache", work], { XDG_CACHE_HOME: outside }),
  ].map(({ code }) => code);
  expect([codes, existsSync(inside), readdirSync(outside)]).toEqual([[0, 0], false, []]);
});
