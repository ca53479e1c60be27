// Measures sync, diff and the daemon against a real API server.

import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, test } from "vitest";
import { startControlPlane } from "../test/support/control-plane.ts";
import { configMap } from "../test/support/objects.ts";
import { fleetOn, forgetInventory } from "../test/support/on-cluster.ts";
import { programs, scratch } from "../test/support/programs.ts";
import { createRepo } from "../test/support/repo.ts";
import { workloads } from "./fleets.ts";
import { compare, median, ours, timed } from "./measure.ts";

const COMMITS = Number(process.env.BENCH_COMMITS ?? 1000);
const EDITS_PER_COMMIT = 10;

const cluster = {};
let namespaces = 0;

// A server each, so that no measurement meets what another left.
beforeEach(async () => {
  Object.assign(cluster, await startControlPlane());
  return cluster.stop;
});

async function freshRepo() {
  const ns = `bench-${++namespaces}`;
  await cluster.create("/api/v1/namespaces", { metadata: { name: ns } });
  return createRepo(workloads(2000, ns));
}

const access = () => ["--kubeconfig", cluster.kubeconfig];
const kubectl = ({ work }, ...verb) => [programs.kubectl, ...access(), ...verb, "--server-side", "-f", work];
const sync = ({ origin }) => ours("sync", "--repo", origin, "--cache-dir", scratch(), ...access());

test("sync", async () => {
  await compare("First sync of 2,000 objects", {
    async sync() {
      await forgetInventory(cluster);
      return sync(await freshRepo());
    },
    "kubectl apply --validate=false": async () => kubectl(await freshRepo(), "apply", "--validate=false"),
  });
  // It is far slower with its default validation, so once is enough.
  await compare("The same", { "kubectl apply": kubectl(await freshRepo(), "apply") }, 1);
});

test("diff", async () => {
  const [mine, theirs] = [await freshRepo(), await freshRepo()];
  await timed(sync(mine));
  await timed(kubectl(theirs, "apply", "--validate=false"));
  await compare("Diff of 2,000 unchanged objects", {
    diff: ours("diff", mine.work, ...access()),
    "kubectl diff": kubectl(theirs, "diff"),
  });
});

test("daemon", async () => {
  const fleet = await fleetOn(cluster, (ns) => workloads(10_000, ns));
  const daemon = await fleet.run();
  const resident = () => Math.round(execFileSync("ps", ["-o", "rss=", "-p", String(daemon.pid)]) / 1024);
  await expect.poll(() => fleet.status()?.state, { interval: 1000 }).toBe("synced");
  await sleep(5000);

  async function msUntil(name, mode) {
    const started = performance.now();
    while ((await fleet.live("configmaps", name))?.data.mode !== mode) await sleep(10);
    return performance.now() - started;
  }
  let edits = 0;
  // Another object each time, or it would be taken for a fight.
  async function edit() {
    const name = `app-${edits % 2500}-${"abc"[edits++ % 3]}`;
    await cluster.patch(fleet.path("configmaps", name), { data: { mode: "edited" } });
    return msUntil(name, "a");
  }
  function push(mode) {
    fleet.push({ "extra.yaml": configMap("extra", fleet.ns, { mode }) });
    return msUntil("extra", mode);
  }

  console.log("Daemon holding 10,000 objects");
  const commitsBefore = fleet.statusLog().length;
  fleet.proxy.requests.length = 0;
  await sleep(10_000);
  const requests = fleet.proxy.requests.filter(({ url }) => !url.includes("watch=1")).length;
  console.log(
    `  idle for 10 s: ${requests} requests, ${fleet.statusLog().length - commitsBefore} status commits, ${resident()} MB`,
  );

  for (const [work, act] of Object.entries({ "edit to healed": edit, "push to applied": push })) {
    const times = [];
    for (let run = 0; run < 7; run++) {
      times.push(await act(`run-${run}`));
      await sleep(2000);
    }
    console.log(`  ${work}: ${median(times).toFixed(0)} ms, median of 7`);
  }

  const samples = [];
  for (let commit = 1; commit <= COMMITS; commit++) {
    await Promise.all([push(`commit-${commit}`), ...Array.from({ length: EDITS_PER_COMMIT }, edit)]);
    fleet.proxy.requests.length = 0;
    samples.push(resident());
    if (commit % Math.ceil(COMMITS / 5) !== 0) continue;
    console.log(
      `  up to ${commit} commits and ${commit * EDITS_PER_COMMIT} edits: median ${median(samples)} MB, at most ${Math.max(...samples)} MB`,
    );
    samples.length = 0;
  }
});
