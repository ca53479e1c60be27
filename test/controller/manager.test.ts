// The daemon on a fake clock, with the embedded target. Its commits and its status branch are kept in memory.

import { expect, onTestFinished, test } from "vitest";
import { openDirectoryBackend } from "../../src/backends/directory/index.ts";
import { followCommits } from "../../src/controller/commits.ts";
import { startDaemon } from "../../src/controller/manager.ts";
import { configuredTargets } from "../../src/controller/target-set.ts";
import { idOf, withMetadata } from "../../src/lib/kube/object.ts";
import { check, loader, snapshotOf } from "../support/check.ts";
import { fakeClock } from "../support/clock.ts";
import { topologyCluster } from "../support/dev-clusters.ts";
import { passDependencies } from "../support/in-memory.ts";
import { configMap, settings } from "../support/objects.ts";
import { scratch } from "../support/programs.ts";
import { writeFiles } from "../support/repo.ts";

const A = "ConfigMap/default/a";

function recordingLog(lines, context = {}) {
  const write = (level) => (fields, msg) => lines.push({ level, ...context, ...fields, msg });
  const methods = ["debug", "info", "warn", "error"].map((level) => [level, write(level)]);
  return { ...Object.fromEntries(methods), child: (fields) => recordingLog(lines, { ...context, ...fields }) };
}

/** Shows the daemon each live object as its function in `world.overlay` changes it. */
function overlaid(backend, world) {
  async function observe(...args) {
    const live = await backend.observe(...args);
    function get(id, apiVersion) {
      const observed = live.get(id, apiVersion);
      const change = world.overlay?.[id];
      return change ? { ...observed, object: change(observed.object) } : observed;
    }
    return { ...live, get };
  }
  return { ...backend, observe };
}

async function daemonOn(files, options = {}) {
  const clock = fakeClock();
  const directory = scratch();
  const snapshots = [snapshotOf(files)];
  const world = { clock, lines: [], opened: [], announced: [], watchers: {}, branch: { files: new Map(), commits: 0 } };
  const configBranch = {
    withTip: (_, use) => use(String(snapshots.length - 1)),
    snapshot: async (commit) => snapshots[commit],
    read: async () => ({}),
  };
  const statusBranch = {
    read: async () => world.branch.files,
    async update(change) {
      if (world.branch.rejects) throw new Error("rejected");
      const commit = change(world.branch.files);
      if (!commit) return;
      const statusFiles = [...commit.files].filter(([path]) => path.endsWith(".json"));
      world.branch.files = new Map([...world.branch.files, ...statusFiles]);
      world.branch.commits++;
    },
  };
  const resolve = (config) => ({
    config,
    connectionKey: config.context,
    async open(onChange) {
      world.opened.push(`${config.name} ${config.context}`);
      world.watchers[config.name] = onChange;
      return overlaid(await openDirectoryBackend(`${directory}/${config.context ?? config.name}`), world);
    },
  });
  const commits = followCommits(loader, configBranch, { path: "", clock });
  const targets = configuredTargets(resolve, []);
  const ignore = () => {};
  const daemon = startDaemon({
    dependencies: { ...passDependencies(loader, commits), clock, log: recordingLog(world.lines) },
    commits,
    targets,
    statusBranch,
    notifiers: [{ activity: "notification", announce: async ({ status }) => world.announced.push(status?.state) }],
    telemetry: { passed: ignore, applied: ignore, failed: ignore, forget: ignore, declare: ignore },
    ...options,
  });
  onTestFinished(() => daemon.stop(true));
  await clock.advance(5000);
  return Object.assign(world, {
    daemon,
    targets,
    directory,
    logged: (msg) => world.lines.filter((line) => line.msg === msg),
    status: (target = "default") => JSON.parse(world.branch.files.get(`targets/${target}/status.json`) ?? "null"),
    async push(next) {
      snapshots.push(snapshotOf(next));
      daemon.fetchSoon();
      await clock.advance(5000);
    },
    /** Deletes ConfigMap a by hand, and tells the daemon as a watch would. */
    deleteByHand() {
      writeFiles(directory, { [`default/${A}.yaml`]: null });
      world.watchers.default(A);
    },
  });
}

const oneTarget = (target) => ({ ...settings({ targets: [target] }), "a.yaml": configMap("a") });

test("an idle daemon runs no pass and makes no commit", async () => {
  const world = await daemonOn({ "a.yaml": configMap("a") });
  expect(world.status().state).toBe("synced");
  world.lines.length = 0;
  await world.clock.advance(3_600_000);
  expect(world.lines).toEqual([]);
  expect(world.branch.commits).toBe(1);
});

test("a daemon commits its heartbeat only when it has committed nothing else for that long", async () => {
  const HOUR = 3_600_000;
  const world = await daemonOn({ "a.yaml": configMap("a") }, { heartbeatMs: 24 * HOUR });
  const lastBeat = () => JSON.parse(world.branch.files.get("heartbeat.json")).targets.default;
  await world.clock.advance(23 * HOUR);
  await world.push({ "a.yaml": configMap("b") });
  await world.clock.advance(23 * HOUR);
  expect(world.branch.commits).toBe(2);
  expect(lastBeat()).toEqual({ at: "2030-01-01T23:00:05Z", every: "24h" });

  const status = world.status();
  await world.clock.advance(2 * HOUR);
  expect(world.branch.commits).toBe(3);
  expect(lastBeat().at).toBe("2030-01-02T23:00:05Z");
  expect(world.status()).toEqual(status);
});

test("a pass is told which objects changed, and a change that does not matter causes none", async () => {
  const world = await daemonOn({ "a.yaml": [configMap("a"), configMap("b")] });
  world.lines.length = 0;
  world.watchers.default("ConfigMap/default/not-ours");
  await world.clock.advance(1000);
  world.watchers.default(A);
  world.watchers.default("ConfigMap/default/b");
  await world.clock.advance(1000);
  world.watchers.default(A);
  world.watchers.default();
  await world.clock.advance(1000);
  expect(world.logged("pass started").map(({ changed }) => changed)).toEqual([[A, "ConfigMap/default/b"], "all"]);
});

test("the lines of one pass share an id, and the debug log names the guard that stopped a write", async () => {
  const world = await daemonOn({ "a.yaml": configMap("a") });
  const [first] = world.logged("pass started");
  expect(world.logged("created")).toMatchObject([{ object: A, pass: first.pass }]);
  await world.push({ "README.md": "" });
  const second = world.logged("pass started").at(-1);
  expect(second.pass).not.toBe(first.pass);
  expect(world.logged("stopped")).toMatchObject([{ object: A, action: "hold", guard: "approvals", pass: second.pass }]);
});

test("a target is connected anew when its connection changes, and not for another setting", async () => {
  const world = await daemonOn(oneTarget({ name: "ams", context: "one" }));
  await world.push(oneTarget({ name: "ams", context: "one", drift: "report" }));
  await world.push(oneTarget({ name: "ams", context: "two" }));
  expect(world.opened).toEqual(["ams one", "ams two"]);
});

test("a target that leaves the set is retired on the status branch", async () => {
  const world = await daemonOn(oneTarget({ name: "ams" }));
  await world.push(oneTarget({ name: "lis" }));
  expect(world.status("ams").retired).toBe(true);
  expect(world.status("lis").state).toBe("synced");
});

test("a target that joins the set without a commit gets a pass", async () => {
  const world = await daemonOn(oneTarget({ name: "ams" }));
  const [ams] = world.targets.declared();
  world.targets.update({ targets: [ams, { ...ams, name: "lis" }] });
  await world.clock.advance(1000);
  expect(world.logged("pass started").map(({ target }) => target)).toContain("lis");
});

test("a later stage goes as soon as the earlier one reports", async () => {
  const targets = [
    { name: "late", stage: 2 },
    { name: "early", stage: 1 },
  ];
  const world = await daemonOn({ ...settings({ targets }), "a.yaml": configMap("a") });
  expect(world.logged("created").map(({ target }) => target)).toEqual(["early", "late"]);
});

test("a rejected status push is retried until it works, and logged once", async () => {
  const world = await daemonOn({ "a.yaml": configMap("a") });
  world.branch.rejects = true;
  await world.push({ "a.yaml": configMap("a", undefined, { mode: "b" }) });
  await world.clock.advance(600_000);
  expect(world.status().revision).toBe("0");
  world.branch.rejects = false;
  await world.clock.advance(61_000);
  expect(world.status().revision).toBe("1");
  expect(world.lines.filter(({ level }) => level === "error")).toHaveLength(1);
});

test("an object that flaps is reported once it has kept still for a minute", async () => {
  const world = await daemonOn({ "a.yaml": configMap("a") });
  for (let flap = 0; flap < 8; flap++) {
    world.deleteByHand();
    await world.clock.advance(20_000);
  }
  const notices = world.announced.length;
  expect(world.status().drift).toMatchObject([{ object: A, times: 3 }]);
  await world.clock.advance(41_000);
  expect(world.status().drift).toMatchObject([{ object: A, times: 8 }]);
  expect(world.announced).toHaveLength(notices + 1);
});

test("a health that changes with time alone gets a pass when that time comes", async () => {
  const files = topologyCluster("retail");
  // This loads the schemas from disk, which the fake clock would not wait for.
  await check(files);
  const world = await daemonOn(files);
  const [cluster, clusterClass] = ["cluster.yaml", "class.yaml"].map((file) => idOf(files[file]));
  const health = () => world.status().units.find(({ name }) => name === cluster).health;
  // A folder keeps no times of writes.
  const justNow = [{ manager: "class-controller", subresource: "status", time: world.clock.now().toISOString() }];
  world.overlay = {
    [clusterClass]: (live) => ({
      ...withMetadata(live, { generation: 2, managedFields: justNow }),
      status: { observedGeneration: 2 },
    }),
    [cluster]: (live) => ({ ...live, status: { conditions: [{ type: "Available", status: "True" }] } }),
  };
  world.watchers.default(cluster);
  await world.clock.advance(25_000);
  expect(health()).toBe("progressing");
  await world.clock.advance(15_000);
  expect(health()).toBe("ready");
});

test("a full pass writes a status branch again that someone has deleted", async () => {
  const world = await daemonOn({ "a.yaml": configMap("a") });
  world.branch.files = new Map();
  world.daemon.fullPassSoon();
  await world.clock.advance(5000);
  expect(world.status().state).toBe("synced");
});

test.each([
  ["a normal stop publishes", false, 2],
  ["an abrupt stop does not publish", true, undefined],
])("%s what was still waiting", async (_, isAbrupt, times) => {
  const world = await daemonOn({ "a.yaml": configMap("a") });
  // The second correction comes while the publisher rests after the first.
  for (let flap = 0; flap < 2; flap++) {
    world.deleteByHand();
    await world.clock.advance(100);
  }
  await world.daemon.stop(isAbrupt);
  expect(world.status().drift[0].times).toBe(times);
});
