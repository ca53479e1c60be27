import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { allRules } from "../src/cli/wiring/rules.ts";
import { PROVIDERS } from "../src/providers/index.ts";
import { openBundledSchemas } from "../src/validate/bundled.ts";
import { check } from "./support/check.ts";
import { googleCluster } from "./support/gcp.ts";
import { capiCluster, configMap, csv, row } from "./support/objects.ts";
import { operatorFiles } from "./support/olm.ts";
import { installConfig } from "./support/openshift.ts";
import { ROOT, scratch } from "./support/programs.ts";
import { writeFiles } from "./support/repo.ts";
import { tanzuFiles } from "./support/tanzu.ts";

const script = (name, ...args) =>
  spawnSync(process.execPath, [join(ROOT, "scripts", name), ...args], { encoding: "utf8" });

describe.each(PROVIDERS.map((provider) => [provider.name, provider]))(
  "provider %s keeps the contract",
  (name, provider) => {
    test("it has a folder, and its rules carry its name", () => {
      expect(readdirSync(join(ROOT, "src", "providers"))).toContain(name);
      expect(provider.rules.filter(({ id }) => !id.startsWith(`${name}/`) && !id.startsWith("syntax/"))).toEqual([]);
    });

    test.runIf(provider.schemas)("each of its kinds has a compiled schema, which refuses an unknown field", () => {
      const { kinds } = openBundledSchemas(ROOT, [provider.schemas]);
      expect(kinds).not.toEqual([]);
      for (const { apiVersion, kind, compiled } of kinds) {
        const { validate } = compiled();
        validate({ apiVersion, kind, unheardOf: 1 });
        expect(
          validate.errors.map(({ params }) => params.additionalProperty),
          kind,
        ).toContain("unheardOf");
      }
    });

    test("its units are named after their roots, and it can judge a root that has no status", async () => {
      const { targets } = await check({
        "hardware.csv": csv(row(1)),
        "a.yaml": [configMap("a"), ...capiCluster("shop", "retail")],
        ...googleCluster("cloud", "retail", "gcp/"),
        "tanzu.yaml": tanzuFiles()["cluster.yaml"],
        "openshift.yaml": installConfig(),
        ...operatorFiles(),
      });
      const { manifests } = targets.get("default");
      const units = targets.get("default").units();
      expect(units.flatMap(({ members, sources }) => sources ?? members.map(({ id }) => id)).sort()).toEqual(
        manifests.all.map(({ id }) => id).sort(),
      );
      const own = units.filter((unit) => unit.provider === name);
      const live = { get: () => ({ state: "absent" }), list: () => [], served: () => undefined };
      expect(own).not.toEqual([]);
      for (const unit of own) {
        expect([unit.members[0].id, provider.health(unit.members[0].object, unit, live, new Date()).health]).toEqual([
          unit.name,
          expect.stringMatching(/ready|progressing/),
        ]);
      }
    });
  },
);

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

describe("the import check", () => {
  const checked = (files) => {
    const withJobs = Object.entries(files).map(([path, text]) => [path, `// Its job.\n${text}`]);
    return script("check-imports.mjs", writeFiles(scratch(), Object.fromEntries(withJobs)));
  };

  test("passes the arrows that are allowed", () => {
    const { status } = checked({
      "plan/a.ts": 'import { a } from "../model/a.ts";',
      "cli/a.ts": 'import "../backends/tmc/index.ts"; process.env.A; "tanzu";',
      "providers/tanzu/a.ts": 'import "../../backends/tmc/objects.ts";',
    });
    expect(status).toBe(0);
  });

  test.each([
    [
      "the core importing a plug-in",
      { "plan/a.ts": 'import type { B } from "../backends/directory/b.ts";' },
      "plan may not import backends/directory/b.ts",
    ],
    [
      "one plug-in importing another",
      { "providers/one/a.ts": 'await import("../two/a.ts");' },
      "providers/one may not import providers/two/a.ts",
    ],
    [
      "an arrow that points up",
      { "reconcile/a.ts": 'import "../controller/a.ts";' },
      "reconcile may not import controller/a.ts",
    ],
    ["lib importing the model", { "lib/a.ts": 'import "../model/a.ts";' }, "lib may not import model/a.ts"],
    ["I/O in the planner", { "plan/a.ts": 'import "../lib/io/http.ts";' }, "plan may not import lib/io/http.ts"],
    [
      "Node's I/O in the model",
      { "model/a.ts": 'import "node:fs/promises";' },
      "model may not import node:fs/promises",
    ],
    ["the environment outside cli", { "providers/one/a.ts": "process.env.A;" }, "only cli may read the environment"],
    [
      "a plug-in's name in the core",
      { "backends/one/a.ts": "", "plan/a.ts": 'backend === "one";' },
      'may not name the plug-in "one"',
    ],
    ["a folder without arrows", { "utils/a.ts": "" }, "utils is a new folder"],
    [
      "a cycle of types",
      { "plan/a.ts": 'import type { B } from "./b.ts";', "plan/b.ts": 'import type { A } from "./a.ts";' },
      "import cycle: plan/a.ts -> plan/b.ts -> plan/a.ts",
    ],
  ])("refuses %s", (_, files, message) => {
    const { status, stdout } = checked(files);
    expect(stdout.trim().split("\n")).toEqual([expect.stringContaining(message)]);
    expect(status).toBe(1);
  });

  test("refuses a file that does not say its job", () => {
    const { stdout } = script("check-imports.mjs", writeFiles(scratch(), { "plan/a.ts": "export {};" }));
    expect(stdout).toContain("plan/a.ts: its first line must be a comment");
  });
});
