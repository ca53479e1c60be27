// Plans with the status branch that `sync` has written, in the middle of a rollout.

import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { TOPOLOGY } from "../../support/capi.ts";
import { fleetwright } from "../../support/cli.ts";
import { edited } from "../../support/editing.ts";
import { release } from "../../support/eksa.ts";
import { rewinding } from "../../support/in-directory.ts";
import { configMap, settings } from "../../support/objects.ts";
import { CLOSED_WINDOWS } from "../../support/pasting.ts";
import { scratch } from "../../support/programs.ts";
import { readFixture, restoreRepo } from "../../support/released/fixtures.ts";
import { createRepo, git } from "../../support/repo.ts";
import {
  CANARY,
  CHAIN,
  finishStore,
  OTHERS,
  rewriteStatus,
  runningChain,
  STORES,
  storeId,
  storeServers,
  storeSettings,
  storesAt,
} from "../../support/stores.ts";

const lastLine = ({ stdout }) => stdout.trim().split("\n").at(-1);
const errorsIn = ({ findings }) => findings.filter(({ severity }) => severity === "error");
const unitsIn = (items) => items.map(({ unit }) => unit);
const CALLED_OFF = "8 clusters: upgrade cancelled; store-05 is at 1.34 and cannot go back: pin it.";

/** The upgrade is merged, and only the canary has got it. */
async function upgradeCanary(files) {
  const fleet = await runningChain(files);
  await fleet.change(storesAt("1.34"));
  return fleet;
}

const atRest = rewinding(() => runningChain(CHAIN));
const afterTheCanary = rewinding(() => upgradeCanary(CHAIN));

/** What the first release stored: no field says which commit a unit is at. */
function asFirstRelease({ appliedFrom, committedAt, author, rollouts, units, ...status }) {
  const kept = ({ name, provider, health, message, uid, category, details }) => ({
    name,
    provider,
    health,
    message,
    uid,
    category,
    details,
  });
  return { ...status, units: units.map(kept) };
}

describe("calling off an upgrade after the canary", () => {
  test.each([
    ["today's status", (status) => status],
    ["the first release's status", asFirstRelease],
  ])("with %s, blames only the canary, and passes once that is pinned", async (_, form) => {
    const fleet = await afterTheCanary();
    rewriteStatus(fleet, form);

    const revert = await fleet.plan(storesAt("1.33"));
    expect(revert).toMatchObject({ code: 1, changes: [], mustPin: [{ unit: storeId(CANARY), version: "1.34" }] });
    expect(unitsIn(revert.cancelled)).toEqual(OTHERS.map(storeId));
    expect(errorsIn(revert)).toMatchObject([{ file: "store-05.yaml", fix: expect.stringContaining("Pin it at 1.34") }]);
    expect(JSON.stringify(revert)).not.toMatch(/will be replaced|waive/);
    expect(lastLine(await fleet.inCheckout("plan", {}, "--status"))).toBe(CALLED_OFF);

    const pinned = await fleet.inCheckout("plan", storesAt("1.34", [CANARY]), "--status");
    expect([pinned.code, lastLine(pinned)]).toEqual([0, "8 clusters: upgrade cancelled."]);
  });

  test("validate passes the pinned revert only with --status, and sync agrees with it", async () => {
    const fleet = await afterTheCanary();
    const pinned = storesAt("1.33", OTHERS);
    expect((await fleet.inCheckout("validate", pinned)).code).toBe(1);
    expect((await fleet.inCheckout("plan", pinned)).stdout).toContain("plan with --status");
    expect((await fleet.inCheckout("validate", pinned, "--status")).code).toBe(0);
    await fleet.change({});
    expect(fleet.status("ams")).toMatchObject({ state: "synced", held: [] });
  });

  test("the daemon gives the canary the same advice, and no waiver", async () => {
    const fleet = await afterTheCanary();
    await fleet.change(storesAt("1.33"));
    expect(fleet.status("ams").held).toEqual([
      { object: storeId(CANARY), reason: expect.stringContaining("Pin it at 1.34") },
    ]);

    const unrelated = await fleet.plan({ "a.yaml": configMap("a") });
    expect(unrelated).toMatchObject({
      code: 0,
      mustPin: [],
      alreadyMerged: [{ unit: storeId(CANARY), reason: expect.stringContaining("Pin it") }],
    });
    expect(await fleet.plan(storesAt("1.34", [CANARY]))).toMatchObject({
      code: 0,
      cancelled: [{ unit: storeId(CANARY), what: "change" }],
    });
  });

  test("clusters that are rendered are judged alike", async () => {
    const tinkerbell = { mode: "rendered", releases: ["v1.33.4", "v1.34.1"].map(release) };
    const fleet = await upgradeCanary({ ...CHAIN, ...storeSettings({ providers: { tinkerbell } }) });
    expect(lastLine(await fleet.inCheckout("plan", storesAt("1.33", OTHERS), "--status"))).toBe(
      "8 clusters: upgrade cancelled.",
    );
  });
});

describe("what was merged earlier", () => {
  test("is reported, and not counted as the pull request's", async () => {
    const fleet = await afterTheCanary();
    const plan = await fleet.plan({ "a.yaml": configMap("a") });
    expect(plan).toMatchObject({ code: 0, changes: [{ unit: "ConfigMap/default/a" }], waiting: [], rollouts: [] });
    expect(plan.findings.filter((found) => found.new)).toEqual([]);
    expect(unitsIn(plan.alreadyMerged)).toEqual(OTHERS.map(storeId));
    const { stdout } = await fleet.inCheckout("plan", {}, "--status", "--format", "markdown");
    expect(stdout).toMatch(/^\*\*1 unit changes: no machine is touched.*Merged earlier.*8 clusters on ams.*canary/s);
  });

  test("counts when the rules judge a further edit of the same cluster", async () => {
    const fleet = await afterTheCanary();
    const plan = await fleet.plan(storesAt("1.35", ["store-01"]));
    expect(errorsIn(plan)).toMatchObject([{ message: expect.stringContaining("skips a minor, from 1.33 to 1.35") }]);
    expect(plan.changes).toMatchObject([{ unit: storeId("store-01"), includesMerged: true }]);
  });

  test("does not fail the pull request if it is held, and becomes its change once that approves it", async () => {
    const fleet = await atRest();
    await fleet.change({ "store-09.yaml": null });
    expect(await fleet.plan({})).toMatchObject({
      code: 0,
      held: [],
      changes: [],
      alreadyMerged: [{ action: "delete" }],
    });
    const approvals = parse(fleet.status("ams").held.find(({ approval }) => approval).approval);
    expect(await fleet.plan(storeSettings({}, { approvals }))).toMatchObject({
      code: 0,
      changes: [{ unit: storeId("store-09"), action: "delete", machines: { removed: 4 } }],
      alreadyMerged: [],
    });
  });

  test("becomes the change of the pull request that resumes its target", async () => {
    const fleet = await atRest();
    await fleet.change({ ...storeSettings({ suspend: "freeze" }), ...storesAt("1.34", ["store-01"]) });
    const frozen = await fleet.plan({ "a.yaml": configMap("a") });
    expect(frozen.waiting).toMatchObject([{ reason: expect.stringContaining("suspended: freeze") }]);
    expect(unitsIn((await fleet.plan({ ...storeSettings(), "a.yaml": null })).changes)).toEqual([storeId("store-01")]);
  });

  test("replaces no machine if it is a class's edit that is taken back while it waits", async () => {
    const files = { ...TOPOLOGY, ...settings({ targets: [{ name: "ams", windows: CLOSED_WINDOWS }] }) };
    const fleet = await runningChain(files);
    await fleet.change(
      edited(files, { "class/workers/machineDeployments/1/infrastructure/templateRef/name": "small" }),
    );
    expect(await fleet.plan(files)).toMatchObject({
      code: 0,
      changes: [],
      cancelled: expect.arrayContaining([expect.objectContaining({ unit: expect.stringMatching(/^ClusterClass/) })]),
    });
  });

  test("is not undone by a branch that began before it", async () => {
    const fleet = await atRest();
    for (const name of STORES) finishStore(fleet, name);
    await fleet.change(storesAt("1.34", [CANARY]));
    git(fleet.work, "checkout", fleet.first);
    const plan = await fleet.plan(storesAt("1.33", ["store-01"], 2));
    expect(plan).toMatchObject({ code: 0, changes: [{ unit: storeId("store-01") }], alreadyMerged: [] });
    expect(plan.notes.join()).toContain("commits that this branch lacks");
  });
});

test("a claimed server's row cannot be removed or edited, and a free one's can", async () => {
  const fleet = await atRest();
  const server = (number) => `Hardware.tinkerbell.org/eksa-system/node-${number}`;
  const claim = ({ metadata }) =>
    Object.assign(metadata.labels, { "v1alpha1.tinkerbell.org/ownerName": "store-01-web-x" });
  for (const number of [20, 21]) fleet.edit(server(number), claim, "ams");
  await fleet.sync();
  const approvals = [20, 30].map((number) => ({ target: "ams", delete: server(number) }));
  const disk = { disk: "/dev/sdb" };
  const plan = await fleet.plan({
    ...storeServers({ 20: null, 21: disk, 30: null, 31: disk }),
    ...storeSettings({}, { approvals }),
  });
  expect(plan.code).toBe(1);
  expect(new Set(unitsIn(plan.held))).toEqual(new Set([server(20), server(21)]));
  await fleet.change({});
  const reasons = (held) => held.map(({ object, reason }) => `${object}: ${reason}`).sort();
  expect(reasons(plan.held)).toEqual(reasons(fleet.status("ams").held));
});

describe("the rollout", () => {
  test("comes in waves, and nine equal clusters are told once", async () => {
    const rollout = { first: [`*/${CANARY}`], maxConcurrent: 4 };
    const fleet = await runningChain({ ...CHAIN, ...storeSettings({ rollout, windows: CLOSED_WINDOWS }) });
    const { rollouts } = await fleet.plan(storesAt("1.34"));
    const waves = [[CANARY], OTHERS.slice(0, 4), OTHERS.slice(4)].map((names, index) => ({
      clusters: names.map(storeId),
      canary: index === 0,
    }));
    expect(rollouts).toMatchObject([{ target: "ams", maxConcurrent: 4, waves, opensAt: expect.any(String) }]);

    const { stdout } = await fleet.inCheckout("plan", {}, "--status", "--format", "markdown");
    const visible = stdout.replace(/<details>.*?<\/details>/gs, "");
    expect(visible).toContain(
      "**3 waves on ams:** store-05 (canary) → store-01, store-02, store-03, store-04 → store-06",
    );
    expect(visible.match(/1\.33 to 1\.34|waits for the window/g)).toEqual(["1.33 to 1.34", "waits for the window"]);
    expect(visible).not.toContain("eks.amazonaws.com");
  });

  test("waits for a canary that has to stay ready", async () => {
    const fleet = await runningChain({
      ...CHAIN,
      ...storeSettings({ rollout: { first: [`*/${CANARY}`], soak: "2h" } }),
    });
    await fleet.change(storesAt("1.34", [CANARY]));
    finishStore(fleet, CANARY);
    await fleet.sync();
    const [{ reason, until }] = (await fleet.plan(storesAt("1.34", ["store-01"]))).waiting;
    expect(reason).toContain("to stay ready until");
    await fleet.change({});
    expect(Math.abs(Date.parse(until) - Date.parse(fleet.status("ams").waiting[0].until))).toBeLessThan(5000);
  });

  test("offers the line that expedites a change, which then does not wait, in the plan or in sync", async () => {
    const closed = (spec) => storeSettings({ windows: CLOSED_WINDOWS }, spec);
    const fleet = await runningChain({ ...CHAIN, ...closed() });
    const { waiting } = await fleet.plan(storesAt("1.34", ["store-01", "store-02"]));
    const { stdout } = await fleet.inCheckout("plan", {}, "--format", "markdown");
    expect(stdout).toMatch(/<summary>In an emergency[^<]*<\/summary>\n\n +- { target: "ams", expedite:/);
    await fleet.change({});

    const plan = await fleet.plan(closed({ approvals: parse(waiting[0].expedite) }));
    expect(plan).toMatchObject({ waiting: [], changes: [{ unit: storeId("store-01"), expedited: true }] });
    expect(unitsIn(plan.alreadyMerged)).toEqual([storeId("store-02")]);
    await fleet.change({});
    const versionOf = (name) => fleet.live(storeId(name), "ams").spec.kubernetesVersion;
    expect(["store-01", "store-02"].map(versionOf)).toEqual(["1.34", "1.33"]);
  });

  test("waits for a canary that is under way, and is halted by one that has failed, as sync says", async () => {
    const fleet = await atRest();
    await fleet.change(storesAt("1.34", [CANARY]));
    const next = storesAt("1.34", ["store-01"]);
    expect((await fleet.plan(next)).waiting).toMatchObject([{ reason: expect.stringMatching(/canary.*store-05/) }]);
    finishStore(fleet, CANARY, "a node did not join");
    await fleet.sync();
    const [{ reason }] = (await fleet.plan(next)).waiting;
    expect(reason).toMatch(/halted.*store-05/);
    await fleet.change({});
    expect(fleet.status("ams").waiting[0].reason).toBe(reason);
  });
});

describe("a status branch that cannot be used in full", () => {
  const SMALL = { ...settings({ targets: [{ name: "ams" }] }), "a.yaml": configMap("a") };
  const smallFleet = rewinding(() => runningChain(SMALL));
  const EDIT = { "a.yaml": configMap("a", undefined, { mode: "b" }) };

  test.each([
    [
      "a commit that the checkout lacks",
      (status) => ({ ...status, appliedFrom: "f".repeat(40) }),
      "lacks commit fffffff",
    ],
    ["a commit that is no id", (status) => ({ ...status, appliedFrom: "--output=x" }), "no readable status"],
    ["a damaged unit", (status) => ({ ...status, units: [null] }), "no readable status"],
    ["another fleet's folder", (status) => ({ ...status, path: "other" }), "no readable status"],
  ])("with %s, the base stands in, and a note says so", async (_, change, note) => {
    const fleet = await smallFleet();
    rewriteStatus(fleet, change);
    const plan = await fleet.plan(EDIT);
    expect(plan).toMatchObject({ code: 0, changes: [{ action: "update" }] });
    expect(plan.notes.join()).toContain(note);
  });

  test("its text stays text", async () => {
    const fleet = await afterTheCanary();
    const reason = "<img src=x> [a](b) @ops \u001b[31m\n# big";
    rewriteStatus(fleet, (status) => ({
      ...status,
      units: status.units.map((unit) => ({ ...unit, applying: { state: "waiting", reason } })),
    }));
    const markdown = await fleet.inCheckout("plan", {}, "--status", "--format", "markdown");
    expect(markdown.stdout).toContain("\\<img src=x\\> \\[a\\](b) `@ops`");
    expect(markdown.stdout + (await fleet.inCheckout("plan", {}, "--status")).stdout).not.toMatch(
      /\p{Cc}\[31m|^# big/mu,
    );
  });

  test("a checkout that lacks it is told what to fetch", async () => {
    const { origin } = await smallFleet();
    const clone = scratch();
    git(clone, "clone", "--single-branch", "--branch", "main", origin, ".");
    const plan = () => fleetwright(["plan", clone, "--base", "HEAD", "--status"]);
    const { code, stderr } = await plan();
    expect(code).toBe(2);
    git(clone, ...stderr.trim().split("Run: git ")[1].split(" "));
    expect(await plan()).toMatchObject({ code: 0, stdout: "No changes.\n" });
  });

  test.each([
    [
      "a folder after --status",
      (work) => ["plan", "--base", "HEAD", "--status", work],
      "Put the folder before --status",
    ],
    [
      "the config branch",
      (work) => ["plan", work, "--base", "HEAD", "--status", "main"],
      "holds manifests and no status",
    ],
    ["validate without a base", (work) => ["validate", work, "--status"], "needs --base"],
  ])("%s is a clear error", async (_, args, message) => {
    expect(await fleetwright(args(createRepo(SMALL).work))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

test("a fleet in a sub-folder finds its own status", async () => {
  const repo = createRepo({ "fleet/a.yaml": configMap("a") });
  await fleetwright(["sync", "--repo", repo.origin, "--path", "fleet", "--directory", scratch()]);
  repo.push({ "fleet/b.yaml": configMap("b") });
  git(repo.work, "fetch", repo.origin, "fleet-status:reports");
  const { stdout } = await fleetwright([
    "plan",
    join(repo.work, "fleet"),
    "--base",
    "HEAD",
    "--status",
    "reports",
    "--format",
    "json",
  ]);
  expect(JSON.parse(stdout)).toMatchObject({
    changes: [],
    alreadyMerged: [{ unit: "ConfigMap/default/b", action: "create" }],
  });
});

test("the branch that release e41b4ea wrote shows what it had not applied", async () => {
  const { origin } = restoreRepo(readFixture("e41b4ea", "embedded/repository.fast-import"));
  const clone = scratch();
  git(clone, "clone", "--branch", "main", origin, ".");
  const { code, stdout } = await fleetwright(["plan", clone, "--base", "HEAD", "--status", "--format", "json"]);
  const { changes, alreadyMerged } = JSON.parse(stdout);
  expect([code, changes]).toEqual([0, []]);
  expect(unitsIn(alreadyMerged)).toContain("Cluster.cluster.x-k8s.io/retail/plain");
});
