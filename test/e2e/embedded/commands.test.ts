// Checks the commands' output and exit codes, and the status branch.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { fleetwright, start } from "../../support/cli.ts";
import { startGitServer } from "../../support/git-server.ts";
import { fleetInDirectory } from "../../support/in-directory.ts";
import { configMap, csv, custom, deployment, row, secret, settings } from "../../support/objects.ts";
import { ROOT, scratch } from "../../support/programs.ts";
import { createRepo, git, writeFiles } from "../../support/repo.ts";

const folder = (files) => writeFiles(scratch(), files);

describe("validate", () => {
  test("shows the file, the line, the cause and the fix, without colour", async () => {
    const text = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  COUNTRY: NO\n";
    expect(await fleetwright(["validate", folder({ "app/a.yaml": text })])).toEqual({
      code: 1,
      stderr: "",
      stdout: `app/a.yaml
  6:12  error  data.COUNTRY must be a string, not the boolean false  schema/type
        6 |   COUNTRY: NO
          |            ^^
      fix Put it in quotes: without them, yes, no, on and off are booleans.

1 error in 1 object from 1 file.
`,
    });
  });

  test("gives JSON, and fails on a warning only with --strict", async () => {
    const repo = folder({ "a.yaml": custom("a.example.com/v1", "A", ["a"]) });
    const { code, stdout } = await fleetwright(["validate", repo, "--format", "json", "--no-cache"]);
    const finding = { severity: "warning", rule: "schema/no-schema", file: "a.yaml", line: 2, column: 7, related: [] };
    expect(JSON.parse(stdout)).toEqual({
      findings: [{ ...finding, message: expect.any(String), fix: expect.any(String) }],
      summary: { files: 1, documents: 1, skipped: 0, errors: 0, warnings: 1 },
    });
    expect([code, (await fleetwright(["validate", repo, "--strict"])).code]).toEqual([0, 1]);
  });

  test("--base works from a sub-folder of a linked worktree, and ignored files are not read", async () => {
    const repo = createRepo({ "fleet/a.yaml": deployment("a"), ".gitignore": "out/\n" });
    repo.push({
      "fleet/a.yaml": deployment(
        "a",
        undefined,
        {},
        { selector: { matchExpressions: [{ key: "app", operator: "Exists" }] } },
      ),
    });
    const worktree = join(scratch(), "tree");
    git(repo.work, "worktree", "add", worktree);
    writeFiles(worktree, { "fleet/out/broken.yaml": "a: [" });
    const validate = (base) => fleetwright(["validate", join(worktree, "fleet"), "--base", base]);
    expect(await validate("HEAD~1")).toMatchObject({ code: 1, stdout: expect.stringContaining("selector-changed") });
    expect((await validate("HEAD")).code).toBe(0);
  });

  test("--watch checks again after each change", async () => {
    const repo = folder({ "a.yaml": configMap("a") });
    const watching = start(["validate", repo, "--watch"]);
    await expect.poll(() => watching.stdout).toContain("No errors in 1 object");
    writeFiles(repo, { "new/b.yaml": configMap("B") });
    await expect.poll(() => watching.stdout).toContain("1 error in 2 objects");
    expect((await watching.stop("SIGINT")).code).toBe(0);
  });

  test("escape codes in a file or its name do not reach the terminal", async () => {
    const { stdout } = await fleetwright([
      "validate",
      folder({ "\x1b[2J.yaml": configMap("a", undefined, { "\x1b]0;x\x07\u009b": "" }) }),
    ]);
    expect(stdout).toContain("kubernetes/data-key");
    expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  });
});

test("render prints what would be applied, without secret values, and nothing for a broken repository", async () => {
  const { stdout } = await fleetwright([
    "render",
    folder({ "hardware.csv": csv(row(1)), "s.yaml": secret("s", undefined, { a: "b" }) }),
  ]);
  expect(parseAllDocuments(stdout).map((document) => document.toJS())).toMatchObject([
    { kind: "Hardware" },
    { kind: "Machine" },
    { data: { password: "(hidden)" } },
    { metadata: { namespace: "default" }, data: { a: "(hidden)" } },
  ]);
  expect(await fleetwright(["render", folder({ "a.yaml": "a: [" })])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("a.yaml:1:4"),
  });
});

test("diff shows an uncommitted change field by field, and writes nothing", async () => {
  const fleet = fleetInDirectory({
    "a.yaml": configMap("a", undefined, { mode: "a", text: "1\n2\n3\n" }),
    "b.yaml": configMap("b"),
  });
  await fleet.sync();
  writeFiles(fleet.work, { "a.yaml": configMap("a", undefined, { mode: "b", text: "1\ntwo\n3\n" }), "b.yaml": null });
  const lines = [
    "default: 2 changes.",
    "  ~ ConfigMap/default/a",
    '      /data/mode: "a" -> "b"',
    "      /data/text:",
    "        - 2",
    "        + two",
    "  - ConfigMap/default/b",
  ];
  expect(await fleet.diff()).toMatchObject({ code: 1, stdout: `${lines.join("\n")}\n` });
  expect(fleet.live("ConfigMap/default/a").data.mode).toBe("a");
});

test.each([
  [["validate", "/no/such/folder"], /does not exist/],
  [["validate", ".", "--format", "xml"], /xml/],
  [["validate", ROOT, "--base", "--no-such"], /base revision/],
  [["render", join(ROOT, "example-repo"), "--target", "x"], /are: ams, .* lis, /],
  [["diff", join(ROOT, "example-repo"), "--target", "ams"], /No kubeconfig/],
  [["sync"], /--repo/],
  [["sync", "--repo", "/no/such/repo", "--directory", "x"], /not the root of a git repository/],
  [["run", "--repo", "x", "--interval", "15"], /duration/],
  [["run", "--repo", "x", "--schedule", "often"], /cron/],
])("%j gets one line and exit 2", async (args, message) => {
  const { code, stderr } = await fleetwright(args);
  expect([code, stderr.trimEnd().split("\n")]).toEqual([2, [expect.stringMatching(message)]]);
});

test("every flag has a twin in the environment, and false means off", async () => {
  const fleet = fleetInDirectory({ "a.yaml": configMap("a") });
  const env = {
    FLEETWRIGHT_REPO: fleet.origin,
    FLEETWRIGHT_DIRECTORY: fleet.directory,
    FLEETWRIGHT_STATUS_BRANCH: "ops/status",
  };
  const codes = [];
  for (const value of ["maybe", "true", "false"])
    codes.push((await fleetwright(["sync"], { ...env, FLEETWRIGHT_REPORT_ONLY: value })).code);
  expect([codes, git(fleet.origin, "rev-list", "--count", "ops/status")]).toEqual([[2, 1, 0], "2"]);
});

describe("the status branch", () => {
  test("is an orphan with a page for the fleet and for each target, and its data fits the schema", async () => {
    const fleet = fleetInDirectory({ "hardware.csv": csv(row(1), row(2)), "a.yaml": configMap("a") });
    await fleet.sync();
    fleet.edit("ConfigMap/default/a", (object) => Object.assign(object.data, { mode: "by-hand" }));
    const { status } = await fleet.change({ "hardware.csv": `\ufeff${csv(row(1))}` });
    const schema = JSON.parse(readFileSync(join(ROOT, "schemas", "status.json"), "utf8"));
    const ajv = new Ajv({ allowUnionTypes: true, validateFormats: false });
    expect(ajv.validate(schema, status), ajv.errorsText()).toBe(true);
    expect(Object.keys(schema.properties)).toEqual(expect.arrayContaining(Object.keys(status)));
    expect(git(fleet.origin, "ls-tree", "-r", "--name-only", "fleet-status").split("\n")).toEqual([
      "README.md",
      "pools.svg",
      "targets/default/README.md",
      "targets/default/status.json",
    ]);
    expect(fleet.show("targets/default/README.md")).toContain(
      '- { target: "default", delete: "Hardware.tinkerbell.org/eksa-system/node-2" }',
    );
    expect(fleet.statusLog()).toEqual([
      expect.stringMatching(/^default: held at \w{7} \(change\), corrected drift on ConfigMap/),
      expect.stringMatching(/^default: synced at/),
    ]);
    git(fleet.origin, "fsck", "--strict");
  });

  test("hazard: a rejected push does not hold up applying, and is made up for", async () => {
    const fleet = fleetInDirectory({ "a.yaml": configMap("a") });
    const hook = join(fleet.origin, "hooks", "update");
    writeFileSync(hook, '#!/bin/sh\n[ "$1" != refs/heads/fleet-status ]\n', { mode: 0o755 });
    expect(await fleet.sync()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("status branch was not updated"),
    });
    await fleet.run();
    const commit = fleet.push({ "b.yaml": configMap("b") });
    await expect.poll(() => fleet.live("ConfigMap/default/b")).toBeDefined();
    rmSync(hook);
    await expect.poll(() => fleet.status()?.appliedRevision).toBe(commit);
  });

  test("shards that push at once lose none of each other's reports", async () => {
    const names = ["a", "b", "c"];
    const fleet = fleetInDirectory({
      ...settings({ targets: names.map((name) => ({ name })) }),
      "a.yaml": configMap("a"),
    });
    const results = await Promise.all(names.map((name) => fleet.sync("--target", name)));
    expect([results.map(({ code }) => code), names.map((name) => fleet.status(name).state)]).toEqual([
      [0, 0, 0],
      Array(3).fill("synced"),
    ]);
  });

  test("a branch with other files, or the config branch itself, is never written to", async () => {
    const fleet = fleetInDirectory({ "a.yaml": configMap("a") });
    git(fleet.origin, "branch", "develop", "main");
    expect([
      (await fleet.sync("--status-branch", "develop")).code,
      (await fleet.sync("--status-branch", "main")).code,
    ]).toEqual([1, 2]);
    expect(git(fleet.origin, "rev-parse", "develop", "main").split("\n")).toEqual([fleet.first, fleet.first]);
  });

  test("status reads it, and --wait follows a commit to its end", async () => {
    const fleet = fleetInDirectory({ "a.yaml": configMap("a") });
    const status = (...args) => fleetwright(["status", "--repo", fleet.origin, ...args]);
    expect([(await status()).code, (await status("--wait", "HEAD", "--timeout", "10ms")).code]).toEqual([2, 1]);
    const waiting = status("--wait", fleet.first.slice(0, 8), "--format", "json");
    const descendant = fleet.push({ "b.yaml": configMap("b") });
    await fleet.sync();
    const { code, stdout } = await waiting;
    expect([code, JSON.parse(stdout).targets[0].appliedRevision]).toEqual([0, descendant]);
    const broken = fleet.push({ "c.yaml": "a: [" });
    await fleet.sync();
    expect(await status("--wait", broken)).toMatchObject({ code: 1, stdout: expect.stringContaining("c.yaml") });
  });
});

test("hazard: a committed link out of the repository is refused, and shows nothing", async () => {
  const fleet = fleetInDirectory({ "a.yaml": configMap("a") });
  symlinkSync(join(folder({ "b.yaml": configMap("marker") }), "b.yaml"), join(fleet.work, "b.yaml"));
  const result = await fleet.change({});
  expect(result.status).toMatchObject({ state: "invalid", findings: [{ file: "b.yaml", rule: "syntax/unreadable" }] });
  expect(JSON.stringify(result)).not.toContain("marker");
});

test("a damaged cache is replaced, and one that vanishes under the daemon too", async () => {
  const fleet = fleetInDirectory({ "a.yaml": configMap("a") });
  await fleet.sync();
  const indexes = readdirSync(fleet.cache, { recursive: true }).filter((file) => file.endsWith(".idx"));
  expect(indexes).not.toEqual([]);
  for (const file of indexes) writeFileSync(join(fleet.cache, file), "half");
  expect((await fleet.change({ "b.yaml": configMap("b") })).code).toBe(0);
  const daemon = await fleet.run();
  await expect.poll(() => daemon.probe("/readyz")).toBe(200);
  rmSync(fleet.cache, { recursive: true, maxRetries: 5 });
  const commit = fleet.push({ "a.yaml": null });
  await expect.poll(() => fleet.status()).toMatchObject({ state: "synced", appliedRevision: commit });
});

test("the example is clean, and the demo runs to its end", async () => {
  expect((await fleetwright(["validate", join(ROOT, "example-repo"), "--strict"])).code).toBe(0);
  const output = execFileSync(process.execPath, [join(ROOT, "scripts", "demo.mjs")], {
    encoding: "utf8",
    env: { ...process.env, TMPDIR: scratch() },
  });
  expect(output).toMatch(
    /has LOG_LEVEL: debug again.*search exists, and wants 7 machines.*has its add-on.*refused: sites\/ams\/hardware\.csv:\d+.*still has LOG_LEVEL: debug/s,
  );
});

test("Node's warnings about a library's deprecated calls stay out of the output", async () => {
  const { url } = await startGitServer(createRepo({ "a.yaml": configMap("a") }).origin);
  for (const NODE_OPTIONS of ["--pending-deprecation", "--no-deprecation"]) {
    const { code, stderr } = await fleetwright(["sync", "--repo", url, "--directory", scratch()], { NODE_OPTIONS });
    expect([code, stderr]).toEqual([0, expect.not.stringContaining("Deprecation")]);
  }
});
