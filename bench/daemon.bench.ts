// Measures what one heal and one push cost a daemon, as its fleet grows. It reads /proc, so it needs Linux.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { createFleet } from "../test/support/cli.ts";
import { install, startControlPlane, TOKENS } from "../test/support/control-plane.ts";
import { CAPI_CRDS, capiCluster, configMap, namespace, settings } from "../test/support/objects.ts";
import { scratch } from "../test/support/programs.ts";
import { writeFiles } from "../test/support/repo.ts";
import { workloads } from "./fleets.ts";
import { startClusters } from "./many-clusters.ts";
import { median } from "./measure.ts";

const COMMITS = Number(process.env.BENCH_COMMITS ?? 1000);
const EDITS_PER_COMMIT = 10;
const ACTS = 7;
/** A report may wait for a second, so the daemon is at rest once it has used next to no time for longer than that. */
const REST = { ms: 1500, cpuMs: 30 };
const FIRST_SYNC = { interval: 1000, timeout: 1_800_000 };

/** The processor time of all its threads. */
function cpuMs({ pid }) {
  const threads = readdirSync(`/proc/${pid}/task`);
  const nanoseconds = (thread) => Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10);
  return threads.reduce((sum, thread) => sum + nanoseconds(thread) / 1e6, 0);
}

function megabytes({ pid }, field = "VmRSS") {
  return Math.round(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024);
}

async function atRest(daemon) {
  for (let before = Number.NEGATIVE_INFINITY; cpuMs(daemon) - before > REST.cpuMs; await sleep(REST.ms)) {
    before = cpuMs(daemon);
  }
}

async function startCluster() {
  const cluster = await startControlPlane();
  onTestFinished(cluster.stop);
  return cluster;
}

async function runUntilSynced(fleet, targets = 1) {
  const daemon = await fleet.run();
  const synced = () => new Set(daemon.logs().flatMap(({ state, target }) => (state === "synced" ? target : [])));
  await expect.poll(() => synced().size, FIRST_SYNC).toBe(targets);
  await atRest(daemon);
  return daemon;
}

async function msUntil(cluster, path, isDone) {
  const started = performance.now();
  while (!isDone(await cluster.get(path))) await sleep(5);
  return performance.now() - started;
}

/** The metrics sample the event loop all the time. Left in, that would flatter every ratio. */
async function idleCpuPerMs(daemon) {
  const before = cpuMs(daemon);
  await sleep(2 * REST.ms);
  return (cpuMs(daemon) - before) / (2 * REST.ms);
}

/** The processor time includes the report. The first act is not counted, since it meets code that has never run. */
async function measure(daemon, acts) {
  const idleRate = Math.min(await idleCpuPerMs(daemon), await idleCpuPerMs(daemon));
  for (const [work, act] of Object.entries(acts)) {
    const results = [];
    for (let run = 0; run <= ACTS; run++) {
      const before = cpuMs(daemon);
      const started = performance.now();
      const ms = await act(run);
      await atRest(daemon);
      const cpu = cpuMs(daemon) - before - idleRate * (performance.now() - started);
      results.push({ ms, cpu, resident: megabytes(daemon) });
    }
    const middle = (figure) => median(results.slice(1).map((result) => result[figure])).toFixed(0);
    console.log(
      `  ${work}: ${middle("ms")} ms, ${middle("cpu")} ms of CPU, ${middle("resident")} MB; medians of ${ACTS}`,
    );
  }
  console.log(`  at most ${megabytes(daemon, "VmHWM")} MB, with the first sync`);
}

async function startWorkloads(objects) {
  const cluster = await startCluster();
  const fleet = createFleet({ "namespace.yaml": namespace("shop"), ...workloads(objects, "shop") }, [
    "--kubeconfig",
    cluster.kubeconfig,
  ]);
  const daemon = await runUntilSynced(fleet);
  const pathOf = (name) => `/api/v1/namespaces/shop/configmaps/${name}`;
  let edits = 0;
  return {
    daemon,
    // Another object each time, or it would be taken for a fight.
    async edit() {
      const path = pathOf(`app-${edits % (objects / 4)}-${"abc"[edits++ % 3]}`);
      await cluster.patch(path, { data: { mode: "edited" } });
      return msUntil(cluster, path, ({ data }) => data.mode === "a");
    },
    push(run) {
      fleet.push({ "extra.yaml": configMap("extra", "shop", { mode: `run-${run}` }) });
      return msUntil(cluster, pathOf("extra"), (live) => live?.data.mode === `run-${run}`);
    },
  };
}

test.each([1000, 10_000, 100_000])("%i plain objects", async (objects) => {
  const { daemon, edit, push } = await startWorkloads(objects);
  console.log(`A daemon that holds ${objects} plain objects`);
  await measure(daemon, { "edit to healed": edit, "push to applied": push });
});

test.each([250, 2500])("%i clusters", async (count) => {
  const cluster = await startCluster();
  await install(cluster, CAPI_CRDS);
  const fileOf = (index, replicas) => {
    const objects = capiCluster(`store-${index}`, "default");
    if (replicas) objects.find(({ kind }) => kind === "MachineDeployment").spec.replicas = replicas;
    return [`store-${index}.yaml`, objects];
  };
  const files = Object.fromEntries(Array.from({ length: count }, (_, index) => fileOf(index)));
  const fleet = createFleet(files, ["--kubeconfig", cluster.kubeconfig]);
  const daemon = await runUntilSynced(fleet);
  const workersOf = (index) => {
    const { metadata, spec } = fileOf(index)[1].find(({ kind }) => kind === "MachineDeployment");
    return [`/apis/cluster.x-k8s.io/v1beta2/namespaces/default/machinedeployments/${metadata.name}`, spec.replicas];
  };

  console.log(`A daemon that holds ${count} Cluster API clusters of 4 objects`);
  await measure(daemon, {
    async "edit to healed"(run) {
      const [path, replicas] = workersOf(run);
      await cluster.patch(path, { spec: { replicas: 9 } });
      return msUntil(cluster, path, ({ spec }) => spec.replicas === replicas);
    },
    "push to applied"(run) {
      fleet.push(Object.fromEntries([fileOf(run, 9)]));
      return msUntil(cluster, workersOf(run)[0], ({ spec }) => spec.replicas === 9);
    },
  });
});

test.each([50, 500])("%i targets", async (count) => {
  const cluster = await startCluster();
  const accessOf = await startClusters(cluster);
  const names = Array.from({ length: count }, (_, index) => `site-${index}`);
  // With a Namespace in git, each target would watch those of all the others, as they share one server.
  for (const name of names) await cluster.create("/api/v1/namespaces", namespace(name));
  const fileOf = (name, mode) => [
    `${name}/all.yaml`,
    Array.from({ length: 10 }, (_, part) => configMap(`part-${part}`, name, { mode: part ? "a" : mode })),
  ];
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    clusters: names.map((name) => ({ name, cluster: accessOf(name) })),
    users: [{ name: "tool", user: { token: TOKENS.tool } }],
    contexts: names.map((name) => ({ name, context: { cluster: name, user: "tool" } })),
  };
  const fleet = createFleet(
    {
      ...settings({ targets: names.map((name) => ({ name, context: name, paths: [name] })) }),
      ...Object.fromEntries(names.map((name) => fileOf(name, "a"))),
    },
    ["--kubeconfig", join(writeFiles(scratch(), { kubeconfig: JSON.stringify(kubeconfig) }), "kubeconfig")],
  );
  const daemon = await runUntilSynced(fleet, count);

  console.log(`A daemon with ${count} targets of 10 objects`);
  await measure(daemon, {
    "push to one target"(run) {
      fleet.push(Object.fromEntries([fileOf(names[run], "b")]));
      return msUntil(cluster, `/api/v1/namespaces/${names[run]}/configmaps/part-0`, ({ data }) => data.mode === "b");
    },
  });
});

test("a long run", async () => {
  const { daemon, edit, push } = await startWorkloads(10_000);
  console.log("A daemon that holds 10,000 plain objects, and never rests");
  const samples = [];
  for (let commit = 1; commit <= COMMITS; commit++) {
    await Promise.all([push(commit), ...Array.from({ length: EDITS_PER_COMMIT }, edit)]);
    samples.push(megabytes(daemon));
    if (commit % Math.ceil(COMMITS / 5) !== 0) continue;
    console.log(
      `  up to ${commit} commits and ${commit * EDITS_PER_COMMIT} edits: median ${median(samples)} MB, at most ${Math.max(...samples)} MB`,
    );
    samples.length = 0;
  }
});
