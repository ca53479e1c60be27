// Measures one daemon that serves add-ons to 200 clusters. One real API server stands for them all.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createFleet } from "../test/support/cli.ts";
import { install, startControlPlane, TOKENS } from "../test/support/control-plane.ts";
import { CAPI_CRDS, capiCluster, configMap, deployment, namespace, settings } from "../test/support/objects.ts";
import { clusterSet, kubeconfigSecret } from "../test/support/sets.ts";
import { startClusters } from "./many-clusters.ts";

const NAMES = Array.from({ length: 200 }, (_, index) => `store-${index}`);

function addons(mode) {
  const ns = "${cluster.name}";
  const maps = Array.from({ length: 8 }, (_, index) =>
    configMap(`part-${index}`, ns, { mode: index === 0 ? mode : "a" }),
  );
  return { "addons/all.yaml": [deployment("agent", ns), deployment("proxy", ns), ...maps] };
}

test("add-ons", async () => {
  const real = await startControlPlane();
  onTestFinished(real.stop);
  await install(real, CAPI_CRDS);
  const accessOf = await startClusters(real);
  for (const name of NAMES) {
    await real.create("/api/v1/namespaces", namespace(name));
    await real.create(
      "/api/v1/namespaces/default/secrets",
      kubeconfigSecret(name, accessOf(name), { token: TOKENS.tool }),
    );
  }
  const fleet = createFleet(
    {
      ...settings({ targets: [{ name: "ams", addons: [{ paths: ["addons"] }] }] }),
      ...addons("a"),
      "set.yaml": clusterSet({ rows: NAMES.map((name) => ({ CLUSTER_NAME: name })) }),
      "template.yaml": capiCluster("${CLUSTER_NAME}", "default"),
    },
    ["--kubeconfig", real.kubeconfig, "--allow-network", "127.0.0.1/32"],
  );
  const daemon = await fleet.run();
  const applied = (commit) =>
    execFileSync("sh", ["-c", `git grep -l '"appliedRevision": "${commit}"' fleet-status 2>&1 | wc -l`], {
      cwd: fleet.origin,
      encoding: "utf8",
    }).trim();
  for (const [work, push] of Object.entries({
    "first install": () => fleet.first,
    "one change": () => fleet.push(addons("b")),
  })) {
    const [started, commit] = [performance.now(), push()];
    await expect.poll(() => applied(commit), { interval: 1000, timeout: 120_000 }).toBe(String(NAMES.length + 1));
    const peak = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${daemon.pid}/status`, "utf8"))[1] / 1024;
    console.log(
      `200 clusters, ${work}: ${((performance.now() - started) / 1000).toFixed(0)} s, at most ${peak.toFixed(0)} MB so far`,
    );
  }
});
