// Checks what the build puts into dist/: the bundle, its saved bytecode and its source map.

import { isAscii } from "node:buffer";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compile, variantFor } from "../../../src/lib/io/bytecode.ts";
import { validatorPath } from "../../../src/validate/bundled.ts";
import { fleetwright } from "../../support/cli.ts";
import { ROOT, scratch } from "../../support/programs.ts";
import { writeFiles } from "../../support/repo.ts";

const MAIN = join("dist", "main.js");

/** A copy of what is installed, without node_modules. */
function installedCopy(filter = () => true) {
  const copy = scratch();
  for (const path of ["dist", "schemas", "package.json"]) {
    cpSync(join(ROOT, path), join(copy, path), { recursive: true, filter });
  }
  return copy;
}

function runIn(root, ...args) {
  return spawnSync(process.execPath, [join(root, "dist", "cli.js"), ...args], { encoding: "utf8" });
}

describe("saved bytecode", () => {
  test("the command runs without node_modules, and without the bytecode, which fits only the Node that built it", () => {
    const copy = installedCopy((file) => !file.endsWith(".bytecode"));
    const [built, bare] = [ROOT, copy].map((root) => runIn(root, "render", join(ROOT, "example-repo")));
    expect([bare.status, bare.stdout]).toEqual([0, built.stdout]);
  });

  test("V8 accepts the bytecode that the build saved", () => {
    const saved = [
      compile(join(ROOT, MAIN), variantFor("validate")),
      compile(join(ROOT, MAIN), variantFor("sync")),
      compile(join(ROOT, validatorPath("fleetwright.json"))),
    ];
    for (const { script, bytecodeFile } of saved) expect(script.cachedDataRejected, bytecodeFile).toBe(false);
  });

  test("an edit of the bundle takes effect, even if it keeps the length", () => {
    const copy = installedCopy((file) => !file.includes("validators"));
    const code = readFileSync(join(copy, MAIN), "utf8");
    expect(runIn(copy, "--help").stdout).toContain("A GitOps reconciler");
    writeFileSync(join(copy, MAIN), code.replace("A GitOps reconciler", "A GITOPS RECONCILER"));
    expect(runIn(copy, "--help").stdout).toContain("A GITOPS RECONCILER");
  });
});

test("the bundle is pure ASCII, which V8 reads faster", () => {
  expect(isAscii(readFileSync(join(ROOT, MAIN)))).toBe(true);
});

describe("a stack", () => {
  // No input makes the command fail from within, so this prints the stack at which it complains of a missing flag.
  const PRINT_STACK = "process.stderr.write = (text, done) => { if (text) console.log(new Error().stack); done?.(); };";

  async function stackOf(flags, env) {
    const preload = join(writeFiles(scratch(), { "preload.cjs": PRINT_STACK }), "preload.cjs");
    const { stdout } = await fleetwright(["run", ...flags], { ...env, NODE_OPTIONS: `--require "${preload}"` });
    return stdout;
  }

  test.each([
    ["FLEETWRIGHT_DEBUG=1", [], { FLEETWRIGHT_DEBUG: "1" }],
    ["FLEETWRIGHT_DEBUG=true", [], { FLEETWRIGHT_DEBUG: "true" }],
    ["FLEETWRIGHT_LOG_LEVEL=debug", [], { FLEETWRIGHT_LOG_LEVEL: "debug" }],
    ["--log-level debug", ["--log-level", "debug"], {}],
    ["--log-level=debug", ["--log-level=debug"], {}],
  ])("names the function, the source file and the place in it with %s", async (_, flags, env) => {
    const stack = await stackOf(flags, env);
    const [, file, line, column] = /at .*complain \((.*src.cli.*\.ts):(\d+):(\d+)\)/.exec(stack) ?? [];
    expect(file, stack).toBeDefined();
    const sourceLine = readFileSync(file, "utf8").split("\n")[line - 1];
    expect(sourceLine.slice(column - 1)).toMatch(/^write\(/);
  });

  test("points into the bundle in an ordinary run, which reads no source map", async () => {
    const stack = await stackOf(["--log-level", "info"], { FLEETWRIGHT_DEBUG: "false" });
    expect(stack).toMatch(/complain \(.*main\.js:\d+:\d+\)/);
  });
});
