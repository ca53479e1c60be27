// Runs `get`, `describe`, `history` and `status` on real status branches.

import { spawnSync } from "node:child_process";
import { join, relative } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { CLI, fleetwright } from "../../support/cli.ts";
import { fleetInDirectory } from "../../support/in-directory.ts";
import { configMap, namespace } from "../../support/objects.ts";
import { scratch } from "../../support/programs.ts";
import { readFixture, releases, restoreRepo } from "../../support/released/fixtures.ts";
import { GIT_ENV, git, writeFiles } from "../../support/repo.ts";
import {
  clusterId,
  clusterStatus,
  FAILED_CANARY,
  filesOf,
  repoWithStatuses,
  targetStatus,
  upgrading,
} from "../../support/statuses.ts";

const DAY_MS = 86_400_000;
const ask = (repo, ...args) => fleetwright([...args, "--repo", repo.origin]);
const askJson = async (repo, ...args) => JSON.parse((await ask(repo, ...args, "--format", "json")).stdout);
const repoWith = (...statuses) => repoWithStatuses([{ files: filesOf(...statuses) }]);
/** Ages depend on today's date. */
const linesOf = ({ stdout }) =>
  stdout
    .replace(/\d{4}d/g, "9999d")
    .trimEnd()
    .split("\n");
const plainUnit = (name) => ({ name, provider: "x", health: "ready", message: "" });

describe("a fleet with a failed canary", () => {
  let repo: { origin: string };
  beforeAll(() => {
    const condition = { type: "Ready", status: "False", reason: "NoNode", message: "no node yet" };
    const machines = [
      { name: "web-a", ready: true, version: "v1.33.1" },
      { name: "web-b", ready: false, phase: "Provisioning", server: "node-7", workflow: "STATE_FAILED", condition },
    ];
    const applying = { state: "held", reason: "It is protected." };
    const ams = upgrading({ ...FAILED_CANARY, applying, groups: [{ name: "web", ready: 1, wanted: 2, machines }] });
    ams.held = [
      {
        object: "Pool.x/shops/web",
        unit: clusterId("store-05"),
        reason: applying.reason,
        approval: "- { delete: web }",
      },
      { object: "Pool.x/shops/other", reason: applying.reason, approval: "- { delete: other }" },
    ];
    const server = { name: "Hardware.x/rack/node-7", category: "server", health: "degraded", message: "no BMC" };
    ams.units.push({ ...server, provider: "x", details: { claim: "web-b", power: "on" } });
    const lis = targetStatus({
      target: "lis",
      units: [clusterStatus("store-01"), clusterStatus("ams"), plainUnit("Secret/a/web"), plainUnit("Service/a/web")],
    });
    const retired = targetStatus({
      target: "old",
      retired: true,
      state: "suspended",
      units: [clusterStatus("store-05")],
    });
    repo = repoWith(ams, lis, retired);
  });

  test("get clusters puts trouble first, and shows health beside what keeps a change back", async () => {
    expect(linesOf(await ask(repo, "get", "clusters"))).toEqual([
      "TARGET  CLUSTER   RUNNING  WANTED  MACHINES  HEALTH  SINCE  NOTE",
      "ams     store-05  1.33-34  1.34    1/3       failed  9999d  a node did not join; change held: It is protected.",
      "ams     store-01  1.33     1.34    3/3       ready   9999d  change waits: It waits for the canary store-05.",
      "ams     store-02  1.33     1.34    3/3       ready   9999d  change waits: It waits for the canary store-05.",
      "lis     store-01  1.33     1.33    3/3       ready   9999d",
      "lis     ams       1.33     1.33    3/3       ready   9999d",
    ]);
  });

  test("its JSON has each unit with its target", async () => {
    expect(await askJson(repo, "get", "clusters", "--target", "lis")).toEqual({
      clusters: ["store-01", "ams"].map((name) => ({ ...clusterStatus(name), target: "lis" })),
    });
  });

  test.each([
    ["servers", /^ams +node-7 +web-b +on +degraded +- +no BMC$/],
    ["targets", /^ams +waiting +bbbbbbb +aaaaaaa +2\/3 +- +1 cluster has failed, 1 server is degraded/],
    ["rollouts", /^ams +bbbbbbb +Ana Lima +Upgrade the stores +halted +0\/3 +9999d +The canary has failed/],
  ])("get %s has the trouble in its first row", async (list, row) => {
    expect(linesOf(await ask(repo, "get", list))[1]).toMatch(row);
  });

  test("describe shows machines, servers, the cause, and only this cluster's approval", async () => {
    expect(linesOf(await ask(repo, "describe", "store-05"))).toEqual([
      "cluster store-05 on ams: failed, since 2020-01-01 00:00 UTC (9999d ago)",
      "├─ cause: a node did not join",
      "├─ change held for Pool shops/web: It is protected.",
      "│  └─ to approve, add under spec.approvals: - { delete: web }",
      "├─ version: running 1.33 and 1.34, wanted 1.34",
      "├─ machines: 1/3 ready",
      "│  └─ web: 1/2 ready",
      "│     ├─ machine web-b: not ready, Provisioning",
      "│     │  ├─ condition Ready=False (NoNode): no node yet",
      "│     │  ├─ server node-7: degraded, no BMC",
      "│     │  └─ workflow: STATE_FAILED",
      "│     └─ machine web-a: ready, v1.33.1",
      "├─ rollout of bbbbbbb by Ana Lima (Upgrade the stores): halted",
      "│  ├─ The canary has failed. Push a fix.",
      "│  └─ this cluster, in wave 1 (canary): failed",
      "├─ last change: bbbbbbb by Ana Lima (Upgrade the stores)",
      "└─ full name: Cluster.x/shops/store-05",
    ]);
  });

  test.each([
    [["node-7"], "used by cluster store-05: web"],
    [["target/ams"], "wave 2-3: waiting, 2 clusters: store-01, store-02"],
    [["shops/store-01", "--target", "lis"], "cluster store-01 on lis: ready"],
    [["02"], "cluster store-02 on ams: ready"],
    [["Secret/a/web"], "Secret a/web on lis: ready"],
    [["store-05", "--target", "old"], "target old: retired"],
  ])("describe %j shows %j", async (args, line) => {
    expect((await ask(repo, "describe", ...args)).stdout).toContain(line);
  });

  test.each([
    [["describe", "store-01"], "Write one of: store-01 --target ams, store-01 --target lis."],
    [["describe", "web"], "Write one of: Secret/a/web, Service/a/web."],
    [["describe", "ams"], "Write one of: target/ams, shops/ams."],
    [["describe", "stor-02"], 'Did you mean "store-02"?'],
    [["history", "nothing-like-it"], 'no unit or target "nothing-like-it"'],
    [["history", "--since", "soon"], "Write a duration such as"],
    [["history", "--target", "liss"], 'Did you mean "lis"?'],
    [["get", "clusters", "--target", "amz"], 'Did you mean "ams"?'],
    [["get", "pods"], "Allowed choices are clusters"],
    [["get", "clusters", "--status-branch", "other"], "has no reports on branch other"],
  ])("%j is refused with %j", async (args, message) => {
    expect(await ask(repo, ...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("without --repo, a checkout's origin is read, also from a sub-folder and by a relative path", () => {
    const checkout = writeFiles(scratch(), { "sites/a.txt": "" });
    const run = (...args) =>
      spawnSync(process.execPath, [CLI, ...args], { cwd: join(checkout, "sites"), env: GIT_ENV, encoding: "utf8" });
    git(checkout, "init");
    expect(run("status")).toMatchObject({ status: 2, stderr: expect.stringContaining("Give --repo") });
    git(checkout, "remote", "add", "origin", relative(checkout, repo.origin));
    expect(run("get", "clusters").stdout).toContain("store-05");
    expect(run("status")).toMatchObject({ status: 1, stdout: expect.stringContaining("a node did not join") });
  });
});

describe("the heartbeat", () => {
  function repoThatReported(daysAgo, status = targetStatus({ units: [clusterStatus("shop")] })) {
    const targets = { ams: { at: new Date(Date.now() - daysAgo * DAY_MS).toISOString(), every: "24h" } };
    return repoWithStatuses([
      { files: { ...filesOf(status), "heartbeat.json": JSON.stringify({ formatVersion: 1, targets }) } },
    ]);
  }

  test("status warns first of a daemon that has stopped, and exits with 1", async () => {
    const repo = repoThatReported(3);
    expect(await ask(repo, "status")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^The daemon for ams has stopped.*3d ago.*delete heartbeat\.json/),
    });
    expect((await askJson(repo, "status")).stopped).toMatchObject([{ targets: ["ams"], every: "24h" }]);
  });

  test.each([
    ["get", "clusters"],
    ["describe", "shop"],
  ])("%s %s warns too", async (...args) => {
    const { stdout, stderr } = await ask(repoThatReported(3), ...args, "--format", "json");
    expect(stderr).toContain("The daemon for ams has stopped");
    expect(JSON.parse(stdout).stopped).toHaveLength(1);
  });

  test.each([
    ["a recent one", () => repoThatReported(0.5)],
    ["a retired target's", () => repoThatReported(3, targetStatus({ retired: true }))],
  ])("%s is no cause for a warning", async (_, repo) => {
    expect(await ask(repo(), "status")).toEqual({ code: 0, stdout: expect.stringMatching(/^ams: /), stderr: "" });
  });
});

describe("history", () => {
  const withShop = (health) => targetStatus({ units: [clusterStatus("shop", { health })] });
  const healthsIn = ({ events }) => events.filter(({ name }) => name).map(({ type, health }) => `${type} ${health}`);

  test("tells of what sync recorded: drift with its fields, each change with its author, and a unit that is gone", async () => {
    const fleet = fleetInDirectory({
      "ns.yaml": namespace("shop"),
      "web.yaml": configMap("web", "shop"),
      "db.yaml": configMap("db", "shop"),
    });
    await fleet.sync();
    fleet.edit("ConfigMap/shop/web", (object) => Object.assign(object.data, { mode: "debug" }));
    await fleet.sync();
    const commit = fleet.push({ "web.yaml": configMap("web", "shop", { mode: "b" }) });
    await fleet.sync();
    const removal = fleet.push({ "web.yaml": null });
    await fleet.sync();

    expect(
      linesOf(await ask(fleet, "history", "web"))
        .map((line) => line.replace(/^\S+ +default +/, ""))
        .slice(1),
    ).toEqual([
      "ConfigMap shop/web: new and ready",
      'ConfigMap shop/web: drift corrected: file-edit set /data/mode to "debug" (git has "a")',
      `ConfigMap shop/web: changed by commit ${commit.slice(0, 7)} by Test (change)`,
      `ConfigMap shop/web: gone, at commit ${removal.slice(0, 7)} by Test (change)`,
    ]);
    expect(linesOf(await ask(fleet, "get", "drift"))[1]).toMatch(/ConfigMap shop\/web +corrected .* \/data\/mode$/);
  });

  test("--drift reaches past what the newest status keeps, and finds a cluster's own objects", async () => {
    const commits = Array.from({ length: 120 }, (_, n) => {
      const drift = {
        object: `Pool.x/shops/p${n}`,
        fields: [{ path: "/spec/n", live: n }],
        by: "ben",
        at: "2020-01-01T00:00:00Z",
        corrected: true,
      };
      return {
        files: filesOf({ ...withShop("ready"), drift: [{ ...drift, ...(n === 7 && { unit: clusterId("shop") }) }] }),
      };
    });
    const repo = repoWithStatuses(commits);
    const { events } = await askJson(repo, "history", "--drift");
    expect(events.map(({ name }) => name)).toEqual(commits.map((_, n) => `Pool.x/shops/p${n}`));
    expect(linesOf(await ask(repo, "history", "shop", "--drift")).slice(1)).toEqual([
      expect.stringContaining("Pool shops/p7: drift corrected: ben set /spec/n to 7"),
    ]);
  });

  test("--since compares with the last status before that time", async () => {
    const ages = [
      [90, "progressing"],
      [60, "ready"],
      [10, "failed"],
    ];
    const repo = repoWithStatuses(
      ages.map(([days, health]) => ({ at: Date.now() - days * DAY_MS, files: filesOf(withShop(health)) })),
    );
    const { events } = await askJson(repo, "history", "--since", "30d");
    expect(events).toMatchObject([{ type: "health", from: "ready", health: "failed", target: "ams" }]);
  });

  test.each([
    ["no JSON", "{"],
    ["a unit that is null", JSON.stringify(targetStatus({ units: [null] }))],
    ["a version that is a number", JSON.stringify(targetStatus({ units: [clusterStatus("shop", { version: 1 })] }))],
  ])("skips a status with %s, and says so", async (_, text) => {
    const files = [filesOf(withShop("ready")), { "targets/ams/status.json": text }, filesOf(withShop("failed"))];
    const { stdout, stderr } = await ask(
      repoWithStatuses(files.map((each) => ({ files: each }))),
      "history",
      "--format",
      "json",
    );
    expect(stderr).toMatch(/^fleetwright: Skipped 1 damaged status: \w{7}:targets\/ams\/status.json.\n$/);
    expect(healthsIn(JSON.parse(stdout))).toEqual(["added ready", "health failed"]);
  });

  test("knows a target whose folder was deleted", async () => {
    const first = filesOf(withShop("ready"), targetStatus({ target: "lis" }));
    const repo = repoWithStatuses([{ files: first }, { files: { "targets/ams/status.json": null } }]);
    expect(healthsIn(await askJson(repo, "history", "--target", "ams"))).toEqual(["added ready"]);
  });
});

test("a damaged status is left out with a word, and the others are shown", async () => {
  const repo = repoWith(targetStatus({ held: [3] }), targetStatus({ target: "lis" }));
  const { stdout, stderr } = await ask(repo, "get", "targets");
  expect(stderr).toContain("targets/ams/status.json on branch fleet-status is damaged");
  expect(stdout).toMatch(/^lis +synced/m);
});

test("columns line up after wide characters", async () => {
  const status = upgrading();
  status.rollouts = ["山田太郎", "12345678"].map((author) => ({ ...status.rollouts[0], author }));
  const [, wide, narrow] = linesOf(await ask(repoWith(status), "get", "rollouts"));
  expect(wide.replace("山田太郎", "12345678")).toBe(narrow);
});

test.each([
  ["status"],
  ["get", "clusters"],
  ["get", "rollouts"],
  ["describe", "store-05"],
  ["describe", "ams"],
  ["history"],
])("%s prints the branch's text as text", async (...args) => {
  const text = "odd\u001b[2J\n::error::\u202e##[error]";
  const status = upgrading({ health: "failed", message: text, condition: { type: text, status: text } });
  Object.assign(status.rollouts[0], { author: text, subject: text, message: text });
  const { stdout } = await ask(repoWith(status), ...args);
  expect(stdout).toContain("odd");
  expect(stdout).not.toMatch(/^\s*::|##\[|\p{Bidi_Control}|[^\P{Cc}\n]/mu);
});

describe.each(releases())("on a branch of release %s", (release) => {
  let repo: { origin: string };
  beforeAll(() => {
    repo = restoreRepo(readFixture(release, "embedded/repository.fast-import"));
  });

  test("git's version is not passed off as the running one", async () => {
    const rows = linesOf(await ask(repo, "get", "clusters"))
      .slice(1)
      .map((line) => line.split(/ +/));
    expect(new Set(rows.map(([, , running]) => running))).toEqual(new Set(["unknown"]));
    expect(rows.map(([, , , wanted]) => wanted)).toContainEqual(expect.stringMatching(/1\.3\d/));
  });

  test("describe and history work", async () => {
    const [{ name, target }] = (await askJson(repo, "get", "clusters")).clusters;
    expect(await ask(repo, "describe", name, "--target", target)).toMatchObject({
      stderr: "",
      stdout: expect.stringContaining("running unknown"),
    });
    expect(await ask(repo, "history", name, "--target", target)).toMatchObject({
      stderr: "",
      stdout: expect.stringContaining("new and"),
    });
  });
});
