// Checks that the cache of `validate` never changes a verdict.

import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cachedVerdict } from "../../../src/cli/commands/validate-cache.ts";
import { loaderFor } from "../../../src/cli/wiring/loader.ts";
import { FINE_TICK_MS, readWorkingTree } from "../../../src/source/working-tree.ts";
import { checkFolder } from "../../support/check.ts";
import { fleetwright } from "../../support/cli.ts";
import { configMap, csv, custom, row, secret, settings } from "../../support/objects.ts";
import { ROOT, scratch } from "../../support/programs.ts";
import { firstFiles, PLANTED, picker, withRandomEdit } from "../../support/random-edits.ts";
import { createRepo, GIT_ENV, writeFiles } from "../../support/repo.ts";

const VERSIONS = {
  "a.yaml": [configMap("a"), configMap("b"), configMap("a", undefined, { mode: true }), "a: [", ""],
  "sub/b.yaml": [configMap("a"), configMap("b"), "kind: ["],
  "hardware.csv": [csv(row(1)), csv(row(1), row(2, { mac: "nonsense" }))],
  ".sourceignore": ["sub/", "*.csv"],
  "fleetwright.yaml": [{ exclude: ["a.yaml"] }, { targets: [{ name: "x", paths: ["sub"] }] }].map(
    (spec) => settings(spec)["fleetwright.yaml"],
  ),
};

function filesIn(cache) {
  const folder = join(cache, "fleetwright", "verdicts");
  return readdirSync(folder).map((name) => join(folder, name));
}

/** A folder with a cache of its own. `validate` also says which files it has read. */
function cachedFolder() {
  const folder = scratch();
  const context = { packageRoot: ROOT, env: { PATH: GIT_ENV.PATH, XDG_CACHE_HOME: scratch() } };

  async function validate(loaderWith = async (saved) => loaderFor(context, { reuse: false, saved })) {
    // The cache does not trust a file that has only just been written.
    await setTimeout(FINE_TICK_MS + 2);
    const read = [];
    const recorded = ([path, file]) => [path, { ...file, read: () => read.push(path) && file.read() }];
    const snapshot = new Map([...(await readWorkingTree(folder))].map(recorded));
    return { verdict: await cachedVerdict({ folder }, snapshot, context, loaderWith), read };
  }

  const storedText = () =>
    filesIn(context.env.XDG_CACHE_HOME)
      .map((file) => readFileSync(file, "utf8"))
      .join("\n");
  return { folder, validate, storedText };
}

test("through any edits, the cache never changes a verdict, and it spares every check that is repeated", async () => {
  const edit = fc.oneof(
    ...Object.entries(VERSIONS).map(([path, versions]) =>
      fc.tuple(fc.constant(path), fc.constantFrom(null, ...versions)),
    ),
  );
  const property = fc.asyncProperty(fc.array(edit, { minLength: 4, maxLength: 8 }), async (edits) => {
    const { folder, validate } = cachedFolder();
    for (const [path, content] of edits) {
      if (content !== null || existsSync(join(folder, path))) writeFiles(folder, { [path]: content });
      const { findings, counts } = await checkFolder(folder);
      const verdict = { findings, counts, unfollowed: 0 };
      expect((await validate()).verdict).toEqual(verdict);
      expect((await validate(() => expect.unreachable())).verdict).toEqual(verdict);
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 4 });
});

/** `EDIT_SEEDS=200` widens the search. */
const SEEDS = Array.from({ length: Number(process.env.EDIT_SEEDS ?? 1) }, (_, index) => index + 1);

test.each(SEEDS)("a fleet of every kind gets the same verdicts, and no secret is stored (seed %i)", async (seed) => {
  const { folder, validate, storedText } = cachedFolder();
  const pick = picker(seed);
  let files = firstFiles();
  writeFiles(folder, files);
  await validate();
  for (let step = 0; step < 6; step++) {
    const before = files;
    files = withRandomEdit(withRandomEdit(files, pick), pick);
    const changed = Object.keys({ ...before, ...files }).filter((path) => before[path] !== files[path]);
    writeFiles(folder, Object.fromEntries(changed.map((path) => [path, files[path] ?? null])));
    const { findings, counts, unfollowed = 0 } = await checkFolder(folder);

    expect((await validate()).verdict).toEqual({ findings, counts, unfollowed });
    expect(storedText()).not.toContain(PLANTED);
  }
});

test("after an edit, it reads the edited file, and each file that may hold a secret", async () => {
  const { folder, validate, storedText } = cachedFolder();
  const withSecrets = {
    "secret.yaml": [configMap("beside"), secret("login", undefined, { word: PLANTED })],
    "named.yaml": configMap("named", undefined, { "app.conf": `db_password = ${PLANTED}` }),
    "url.yaml": configMap("url", undefined, { db: `postgres://app:${PLANTED}@db.example.com` }),
    "flag.yaml": custom("example.com/v1", "Widget", ["flag"], { args: ["--api-key", PLANTED] }),
    "hardware.csv": csv(row(1, { bmc_password: PLANTED })),
  };
  writeFiles(folder, { ...withSecrets, "a.yaml": configMap("a"), "b.yaml": configMap("b") });
  await validate();
  writeFiles(folder, { "a.yaml": configMap("c") });

  expect((await validate()).read.sort()).toEqual(["a.yaml", ...Object.keys(withSecrets)].sort());
  expect(storedText()).not.toMatch(new RegExp(`${PLANTED}|beside`));
});

test("it holds no secret, and one that is damaged or edited is passed over", async () => {
  const env = { XDG_CACHE_HOME: scratch() };
  const folder = writeFiles(scratch(), {
    "secret.yaml": { ...secret("login", undefined, { password: "marker-1" }), data: { key: "marker-2!" } },
    "hardware.csv": csv(row(1, { bmc_password: "marker-3", mac: "nonsense" })),
  });
  const cold = await fleetwright(["validate", folder], env);
  const file = filesIn(env.XDG_CACHE_HOME).find((path) => path.endsWith(".json"));
  const [stored, written] = [readFileSync(file, "utf8"), statSync(file).mtimeMs];
  expect([cold.code, stored]).toEqual([1, expect.not.stringMatching(/marker|bWFya2Vy/)]);
  expect([await fleetwright(["validate", folder], env), statSync(file).mtimeMs]).toEqual([cold, written]);
  for (const damaged of [stored.slice(0, 50), stored.replaceAll('"error"', '"warning"')]) {
    for (const each of filesIn(env.XDG_CACHE_HOME)) writeFileSync(each, damaged);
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
