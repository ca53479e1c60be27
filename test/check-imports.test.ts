// Shows what scripts/check-imports.mjs lets through, and that it refuses each kind of breach.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { problemsIn } from "../scripts/check-imports.mjs";
import { ROOT, scratch } from "./support/programs.ts";
import { writeFiles } from "./support/repo.ts";

/** The texts are only parsed, and never run. */
function problemsOf(files) {
  return problemsIn(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, `// Its job.\n${text}`])));
}

function expectOneProblem(files, message) {
  expect(problemsOf(files)).toEqual([expect.stringContaining(message)]);
}

describe("arrows", () => {
  test("those that are listed pass", () => {
    const files = {
      "plan/a.ts": 'import { a } from "../model/a.ts";',
      "cli/a.ts": 'import "../backends/tmc/index.ts"; process.env.A; "tanzu";',
      "providers/tanzu/a.ts": 'import "../../backends/tmc/objects.ts";',
    };
    expect(problemsOf(files)).toEqual([]);
  });

  test.each([
    [
      "the core importing a plug-in",
      "plan/a.ts",
      'import type { B } from "../backends/one/b.ts";',
      "backends/one/b.ts",
    ],
    ["one plug-in importing another", "providers/one/a.ts", 'await import("../two/a.ts");', "providers/two/a.ts"],
    ["an arrow that points up", "reconcile/a.ts", 'import "../controller/a.ts";', "controller/a.ts"],
    ["lib importing the model", "lib/a.ts", 'import "../model/a.ts";', "model/a.ts"],
    ["lib/io in the planner", "plan/a.ts", 'import "../lib/io/http.ts";', "lib/io/http.ts"],
    ["a re-export", "plan/a.ts", 'export * from "../source/a.ts";', "source/a.ts"],
    ["an import() over several lines", "plan/a.ts", 'await import(\n  "../source/a.ts"\n);', "source/a.ts"],
    ["an import() in a type", "plan/a.ts", 'type A = import("../source/a.ts").A;', "source/a.ts"],
  ])("refuses %s", (_, file, text, imported) => {
    expectOneProblem({ [file]: text }, `may not import ${imported}`);
  });

  test("refuses an import() whose path is computed", () => {
    expectOneProblem({ "source/a.ts": "await import(path);" }, "a computed import() cannot be checked");
  });

  test("refuses a file that it does not read", () => {
    expectOneProblem({ "plan/a.ts": 'import "./b.js";' }, "plan/b.js cannot be checked");
  });

  test("refuses a folder without arrows", () => {
    expectOneProblem({ "utils/a.ts": "" }, "utils is a new folder");
  });

  test("refuses a cycle, even of types", () => {
    const files = { "plan/a.ts": 'import type { B } from "./b.ts";', "plan/b.ts": 'import type { A } from "./a.ts";' };
    expectOneProblem(files, "import cycle: plan/a.ts -> plan/b.ts -> plan/a.ts");
  });
});

describe("pure code", () => {
  test.each(["model/a.ts", "plan/a.ts", "providers/one/a.ts"])("includes %s", (file) => {
    expectOneProblem({ [file]: 'import "node:fs/promises";' }, "may not import node:fs/promises");
  });

  test.each([
    ["a built-in without its prefix", 'import { readFileSync } from "fs";', "import fs"],
    ["a built-in that is not listed", 'import { connect } from "node:http2";', "import node:http2"],
    ["the sockets of node:net", 'import { isIP, connect } from "node:net";', "import connect from node:net"],
    ["them under a listed name", 'import { connect as isIP } from "node:net";', "import connect from node:net"],
    ["them in a re-export", 'export { connect } from "node:net";', "import connect from node:net"],
    ["all of node:net", 'import * as net from "node:net";', "import * from node:net"],
    ["a package that is not listed", 'import { watch } from "chokidar";', "import chokidar"],
    ["an import() over several lines", 'await import(\n  "node:fs"\n);', "import node:fs"],
    ["fetch", "await fetch(url);", "use the global fetch"],
    ["fetch, where only another scope has its own", "(fetch) => fetch(); fetch(url);", "use the global fetch"],
    ["a timer", "setTimeout(later, 1);", "use the global setTimeout"],
    ["the console", "console.log(1);", "use the global console"],
    ["require", 'require("fs");', "use the global require"],
  ])("may not use %s", (_, text, use) => {
    expectOneProblem({ "plan/a.ts": text }, `pure code may not ${use}.`);
  });

  test.each([
    ["a listed name", 'import { isIP, type Socket } from "node:net";'],
    ["a listed package", 'import * as yaml from "yaml";'],
    ["any package's types", 'import type { Stats } from "node:fs";'],
    ["a listed global", "new URL(text); new Map();"],
    ["its own fetch", "function load({ fetch }, source) { fetch(); source.fetch(); }"],
    ["any words in comments and strings", '// import "fs"; process.env\nconst a = \'fetch(url) from "fs"\';'],
  ])("may use %s", (_, text) => {
    expect(problemsOf({ "plan/a.ts": text })).toEqual([]);
  });

  const READER = { "validate/a.ts": 'import "./b.ts";', "validate/b.ts": 'import "node:fs";' };

  test("may not reach I/O through other folders, and is told the route", () => {
    expectOneProblem(
      { ...READER, "providers/one/a.ts": 'import { a } from "../../validate/a.ts";' },
      "validate/b.ts: pure code may not import node:fs (providers/one/a.ts -> validate/a.ts -> validate/b.ts)",
    );
  });

  test("may take types from a file that does I/O", () => {
    expect(problemsOf({ ...READER, "providers/one/a.ts": 'import type { A } from "../../validate/a.ts";' })).toEqual(
      [],
    );
  });
});

describe.each(["providers/one/a.ts", "source/a.ts"])("the environment, in %s", (file) => {
  test.each([
    "process.env.A;",
    "process.argv;",
    'process["env"];',
    "const { env } = process;",
    "globalThis.process.env;",
    'import { env } from "node:process";',
    'import { env } from "process";',
  ])("refuses %s", (text) => {
    expectOneProblem({ [file]: text }, "only cli may read the environment");
  });
});

test("code that does I/O may read the id of the process", () => {
  expect(problemsOf({ "source/a.ts": "process.pid;" })).toEqual([]);
});

describe("the name of a plug-in", () => {
  const PLUG_INS = { "backends/acme/a.ts": "", "backends/file/a.ts": "", "providers/shared/a.ts": "" };

  test.each([
    ['name === "acme";', "acme"],
    ["const DEFAULT = `acme`;", "acme"],
    ['target.backend === "file";', "file"],
    ['renderer.name !== "file";', "file"],
    ['const target = { backend: "file" };', "file"],
    [`// ${"é".repeat(40)}\ntarget.backend === "file";\n${"next();\n".repeat(9)}`, "file"],
  ])("is refused in the core: %j", (text, name) => {
    expectOneProblem({ ...PLUG_INS, "plan/a.ts": text }, `may not name the plug-in "${name}"`);
  });

  test.each([
    ["a common word that means something else", 'entry.type === "file";'],
    ["a list of fields", 'const FIELDS = ["provider", "file"];'],
    ["a comment", '// Such as "acme".'],
    ["the folder of the providers' helpers", 'mode === "shared";'],
  ])("is not seen in %s", (_, text) => {
    expect(problemsOf({ ...PLUG_INS, "plan/a.ts": text })).toEqual([]);
  });
});

test("the script refuses a file that does not say its job, and exits with 1", () => {
  const args = [join(ROOT, "scripts", "check-imports.mjs"), writeFiles(scratch(), { "plan/a.ts": "export {};" })];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect(stdout).toContain("plan/a.ts: its first line must be a comment");
  expect(status).toBe(1);
});
