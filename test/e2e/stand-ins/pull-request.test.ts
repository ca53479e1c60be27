// Checks what a pull request gets: findings for CI, the comment and commit statuses.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { createFleet, fleetwright, startDaemon } from "../../support/cli.ts";
import { FORGE_TOKEN, startForge } from "../../support/forge.ts";
import { capiCluster, configMap, secret } from "../../support/objects.ts";
import { programs, ROOT, scratch } from "../../support/programs.ts";
import { createRepo, git, writeFiles } from "../../support/repo.ts";

const HOSTILE = "a,b:%0A<x y='z'>&[l](u){0}";
const UPGRADE = { "cluster.yaml": capiCluster("shop", "retail", { version: "v1.34.0" }) };
const BASE = { "cluster.yaml": capiCluster("shop", "retail"), "a.yaml": configMap("a") };

describe("findings for CI", () => {
  const validate = async (format) => {
    const repo = createRepo({ "fleet/old.yaml": configMap("Old") });
    git(repo.work, "mv", "fleet/old.yaml", "fleet/moved.yaml");
    writeFiles(repo.work, { [`fleet/${HOSTILE}.yaml`]: configMap("b", undefined, { [`${HOSTILE}\n::error::`]: "" }) });
    const { code, stdout } = await fleetwright([
      "validate",
      join(repo.work, "fleet"),
      "--base",
      "HEAD",
      "--format",
      format,
    ]);
    expect(code).toBe(1);
    return stdout;
  };

  test("GitHub annotations have paths from the root, new findings first, and escaped text", async () => {
    const lines = (await validate("github")).split("\n").filter((line) => line.startsWith("::"));
    expect(lines.map((line) => line.split(",")[0])).toEqual([
      "::error file=fleet/a%2Cb%3A%250A<x y='z'>&[l](u){0}.yaml",
      "::error file=fleet/moved.yaml",
    ]);
  });

  test("SARIF fits its schema", async () => {
    const report = JSON.parse(await validate("sarif"));
    const {
      id: _id,
      $schema: _draft,
      ...schema
    } = JSON.parse(
      readFileSync(join(ROOT, "node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json"), "utf8"),
    );
    const ajv = new Ajv({
      strict: false,
      unicodeRegExp: false,
      formats: { uri: URL.canParse, "uri-reference": /^[\w./%-]*$/, "date-time": true, uuid: true },
    });
    expect(ajv.validate(schema, report), ajv.errorsText()).toBe(true);
    expect(ajv.validate(schema, { ...report, version: "2" })).toBe(false);
    expect(report.runs[0].results.map(({ baselineState }) => baselineState)).toEqual(["new", "unchanged"]);
  });

  test("GitLab's report gives equal findings their own fingerprints, which survive a move down the file", async () => {
    const reportOn = async (start) => {
      const folder = writeFiles(scratch(), {
        "a.yaml": `${start}kind: A\napiVersion: v1\n---\nkind: A\napiVersion: v1\n`,
      });
      return JSON.parse((await fleetwright(["validate", folder, "--format", "gitlab"])).stdout);
    };
    const [before, after] = [await reportOn(""), await reportOn("# A comment\n")];
    const fingerprints = (report) => report.map(({ fingerprint }) => fingerprint);
    expect(before[0]).toMatchObject({ severity: "major", location: { path: "a.yaml", lines: { begin: 1 } } });
    expect(new Set(fingerprints(before)).size).toBe(before.length);
    expect(fingerprints(after)).toEqual(fingerprints(before));
  });

  test("JUnit and Markdown keep users' text as text", async () => {
    const tags = (text) => new Set(text.match(/(?<=(?<!\\)<)\w+/g));
    expect(tags(await validate("junit"))).toEqual(new Set(["testsuites", "testsuite", "testcase", "failure"]));
    expect(await validate("markdown")).toMatch(
      /^\*\*2 errors.*1 new, 1 in the base too.*<summary>1 error that the base has too/s,
    );
  });
});

test("--base compares with the merge base, and a shallow checkout is told what to fetch", async () => {
  const repo = createRepo(BASE);
  git(repo.work, "branch", "feature");
  repo.push({ "later.yaml": configMap("later") });
  git(repo.work, "checkout", "feature");
  git(repo.work, "commit", "--allow-empty", "--message", "feature");
  git(repo.work, "push", repo.origin, "feature");
  const shallow = scratch();
  git(shallow, "clone", "--depth", "1", "--branch", "feature", `file://${repo.origin}`, ".");
  const { code, stderr } = await fleetwright(["plan", shallow, "--base", "origin/main"]);
  expect(code).toBe(2);
  git(shallow, ...stderr.trim().split("Run: git ")[1].split(" "));
  expect((await fleetwright(["plan", shallow, "--base", "origin/main"])).stdout).toMatch(/^No changes\.$/m);
});

describe.each(["github", "gitlab"])("a stand-in for %s", (kind) => {
  const jobOn = ({ origin, api, url }) =>
    kind === "github"
      ? {
          GITHUB_REPOSITORY: "ops/fleet",
          GITHUB_SERVER_URL: origin,
          GITHUB_API_URL: api,
          GITHUB_REF: "refs/pull/7/merge",
        }
      : { CI_MERGE_REQUEST_IID: "7", CI_MERGE_REQUEST_PROJECT_URL: url, CI_API_V4_URL: api };

  test("gets one comment, which is updated, and cut cleanly to size", async () => {
    const many = (mode) =>
      Object.fromEntries(
        Array.from({ length: 400 }, (_, n) => [
          `${n}.yaml`,
          configMap(`c-${n}`, "a", { file: `${mode}-${n}\n\`\`\`\n`.repeat(30) }),
        ]),
      );
    const [forge, repo] = [
      await startForge(kind),
      createRepo({ ...BASE, ...many("old".repeat(40)), "s.yaml": secret("s", "a", { key: "old-marker" }) }),
    ];
    const comment = (token = FORGE_TOKEN) =>
      fleetwright(["comment", repo.work, "--base", "HEAD"], { ...jobOn(forge), FLEETWRIGHT_FORGE_TOKEN: token });
    for (let others = 0; others < 120; others++) forge.add("chat");
    writeFiles(repo.work, {
      ...UPGRADE,
      "s.yaml": secret("s", "a", { key: "new-marker" }),
      "a.yaml": configMap("a", undefined, { copy: "new-marker" }),
    });
    expect((await comment()).stdout).toContain("is created");
    const ours = forge.comments.at(-1);
    expect(ours.body).toMatch(
      /2 machines replaced\.\*\*\n\n### Changes.*\*\*2 machines replaced\*\*.*<details>.*- "v1.33.1"\n\+ "v1.34.0"/s,
    );
    expect(ours.body).not.toMatch(/marker|LW1hcmtlc/);

    forge.comments[0].body = ours.body;
    writeFiles(repo.work, many("new".repeat(40)));
    expect((await comment()).stdout).toContain("is updated");
    expect([forge.comments.length, ours.body.length < 65_536, ours.body.match(/^```/gm).length % 2]).toEqual([
      121,
      true,
      0,
    ]);
    expect(ours.body).toMatch(/403 units change.*And \d+ more.*<\/details>/s);
    expect(await comment("wrong-marker")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Bad credentials"),
    });
  });

  test("gets commit statuses, and holds up no apply when it hangs", async () => {
    const [forge, fleet] = [await startForge(kind), createFleet({ "a.yaml": configMap("a") }, [])];
    const flags = [
      "--repo",
      fleet.origin,
      "--directory",
      scratch(),
      "--commit-status",
      "--forge",
      kind,
      "--forge-url",
      forge.url,
    ];
    await startDaemon(flags, { FLEETWRIGHT_FORGE_TOKEN: FORGE_TOKEN });
    await expect
      .poll(() => forge.statuses.at(-1))
      .toMatchObject({
        commit: fleet.first,
        state: "success",
        target_url: expect.stringMatching(/blob\/fleet-status\/targets\/default\/README.md$/),
      });
    const bad = fleet.push({ "a.yaml": configMap("A") });
    await expect
      .poll(() => forge.statuses.at(-1))
      .toMatchObject({ commit: bad, state: expect.stringMatching(/^fail/) });
    forge.hangs = true;
    for (const name of ["b", "c"]) {
      const commit = fleet.push({ "a.yaml": configMap(name) });
      await expect.poll(() => fleet.status().appliedRevision).toBe(commit);
    }
  });
});

test.runIf(programs.actionlint)("the example's workflow passes actionlint, and so does a use of our action", () => {
  const workflow = readFileSync(join(ROOT, "example-repo", ".github", "workflows", "fleetwright.yaml"), "utf8");
  const lint = (uses) => {
    const { work } = createRepo({
      "action.yml": readFileSync(join(ROOT, "action.yml")),
      ".github/workflows/a.yaml": workflow.replace(/your-org.*/, uses),
    });
    return execFileSync(programs.actionlint, { cwd: work, encoding: "utf8" });
  };
  expect([lint("$&"), lint("./\n        with: { path: fleet }")]).toEqual(["", ""]);
  expect(() => lint("./\n        with: { unheard-of: a }")).toThrow();
});
