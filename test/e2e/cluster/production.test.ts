// Checks replicas, shards, stages, windows and deploy/ on two real API servers.

import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { checkFolder } from "../../support/check.ts";
import { createFleet, startDaemon } from "../../support/cli.ts";
import { install, TOKENS, useControlPlane, writeKubeconfig } from "../../support/control-plane.ts";
import { condition, settle, unitOf } from "../../support/controllers.ts";
import { CAPI, CAPI_CRDS, capiCluster, configMap, custom, namespace, settings } from "../../support/objects.ts";
import { fleetOn, forgetInventory } from "../../support/on-cluster.ts";
import { hasCluster, listen, programs, ROOT, scratch } from "../../support/programs.ts";
import { createRepo, writeFiles } from "../../support/repo.ts";

const SUSPEND = "fleetwright.dev/suspend-until";
const LEASE = "/apis/coordination.k8s.io/v1/namespaces/fleetwright-system/leases/fleetwright";
const isLeading = (daemon) => daemon.logs().findLast(({ msg }) => msg.endsWith("leading"))?.msg === "leading";

function kubeconfigFor(servers) {
  const entries = Object.entries(servers);
  const config = {
    "current-context": entries[0][0],
    clusters: entries.map(([name, cluster]) => ({ name, cluster })),
    users: [{ name: "tool", user: { token: TOKENS.tool } }],
    contexts: entries.map(([name]) => ({ name, context: { cluster: name, user: "tool" } })),
  };
  return join(writeFiles(scratch(), { config }), "config");
}

describe.runIf(hasCluster)("in production", () => {
  const [lab, prod] = [useControlPlane(), useControlPlane()];
  beforeAll(async () => {
    for (const cluster of [lab, prod]) await install(cluster, CAPI_CRDS);
  });

  async function twoReplicas(repo, kubeconfig) {
    await lab.call("DELETE", LEASE);
    const flags = ["--repo", repo.origin, "--kubeconfig", kubeconfig, "--leader-elect"];
    const replicas = [await startDaemon(flags), await startDaemon(flags)];
    await expect.poll(() => replicas.filter(isLeading).length).toBe(1);
    return replicas.toSorted((a, b) => isLeading(b) - isLeading(a));
  }

  test("an upgrade goes canary first and stage by stage, halts on a failure, resumes on the fix, and outlives its leader", {
    timeout: 180_000,
  }, async () => {
    const homes = { canary: lab, one: lab, two: lab, main: prod };
    const files = (version, special = {}) =>
      Object.fromEntries(
        Object.entries(homes).map(([name, home]) => [
          `${home === lab ? "lab" : "prod"}/${name}.yaml`,
          capiCluster(name, "up", { version: special[name] ?? version }),
        ]),
      );
    const targets = ["lab", "prod"].map((name, index) => ({
      name,
      context: name,
      stage: index + 1,
      paths: [name, "ns.yaml"],
      rollout: { maxConcurrent: 1, first: ["*/up/canary"] },
    }));
    const repo = createRepo({ ...files("v1.33.0"), "ns.yaml": namespace("up"), ...settings({ targets }) });
    const pathOf = (plural, name) => `/apis/${CAPI}/namespaces/up/${plural}/${name}`;
    const workers = (name) => pathOf("machinedeployments", `${name}-workers`);
    const versions = () =>
      Promise.all(
        Object.entries(homes).map(async ([name, home]) =>
          (await home.get(workers(name)))?.spec.template.spec.version.slice(1),
        ),
      );
    const finish = (name) =>
      Promise.all([
        settle(homes[name], workers(name), { failureMessage: null }),
        settle(homes[name], pathOf("clusters", name)),
      ]);
    const reaches = async (expected, target, reason) => {
      await expect
        .poll(() =>
          repo
            .status(target)
            ?.waiting.map((each) => each.reason)
            .join(),
        )
        .toMatch(reason);
      await expect.poll(versions).toEqual(expected);
    };
    const [leader, follower] = await twoReplicas(repo, kubeconfigFor({ lab: lab.access, prod: prod.access }));

    await reaches(["1.33.0", "1.33.0", "1.33.0", undefined], "prod", /stage 1: target lab waits/);
    await Promise.all(["canary", "one", "two"].map(finish));
    await expect.poll(versions).not.toContain(undefined);
    await finish("main");
    await expect.poll(() => repo.status("prod").units.every(({ health }) => health === "ready")).toBe(true);

    // The old Ready stays in place, and must not count.
    repo.push(files("v1.34.0"));
    await reaches(["1.34.0", "1.33.0", "1.33.0", "1.33.0"], "lab", /for the canary canary to be ready/);
    await finish("canary");
    await reaches(["1.34.0", "1.34.0", "1.33.0", "1.33.0"], "lab", /a turn behind one/);

    await leader.stop("SIGKILL");
    await expect.poll(() => isLeading(follower)).toBe(true);
    await lab.patch(`${workers("one")}/status`, {
      status: { failureMessage: "no image", conditions: [condition("Ready", "False")] },
    });
    await reaches(["1.34.0", "1.34.0", "1.33.0", "1.33.0"], "lab", /halted, because .*one failed/);
    await reaches(["1.34.0", "1.34.0", "1.33.0", "1.33.0"], "prod", /has stopped/);

    const fix = repo.push(files("v1.34.0", { one: "v1.34.1" }));
    await expect.poll(versions).toEqual(["1.34.0", "1.34.1", "1.33.0", "1.33.0"]);
    await finish("one");
    await reaches(["1.34.0", "1.34.1", "1.34.0", "1.33.0"], "prod", /waits for .*two/);
    await finish("two");
    await expect.poll(() => repo.status("prod").appliedRevision).toBe(fix);
    expect([(await follower.stop()).code, (await lab.get(LEASE)).spec.holderIdentity]).toEqual([0, ""]);
  });

  test("hazard: a leader that is paused past its Lease starts no write when it resumes", async () => {
    const [mine, theirs] = [await fleetOn(lab, (ns) => ({ "a.yaml": configMap("a", ns) })), lab.kubeconfig];
    await lab.call("DELETE", LEASE);
    const leader = await mine.run("--leader-elect");
    await expect.poll(mine.status).toMatchObject({ state: "synced" });
    const follower = await startDaemon(["--repo", mine.origin, "--kubeconfig", theirs, "--leader-elect"]);
    await expect.poll(() => follower.probe("/readyz")).toBe(200);
    leader.signal("SIGSTOP");
    await lab.patch(mine.path("configmaps", "a"), { data: { mode: "by hand" } });
    await expect.poll(async () => (await mine.live("configmaps", "a")).data.mode).toBe("a");
    await lab.patch(mine.path("configmaps", "a"), { data: { mode: "again" } });
    mine.proxy.requests.length = 0;
    leader.signal("SIGCONT");
    await expect.poll(() => mine.proxy.requests.filter(({ url }) => url.includes("leases")).length).toBeGreaterThan(1);
    expect([isLeading(leader), isLeading(follower), mine.proxy.writes({ inventory: true })]).toEqual([false, true, []]);
  });

  test("hazard: a target that never answers holds up no other, and shards share one status branch", async () => {
    const sockets = [];
    const silent = createServer((socket) => sockets.push(socket.on("error", () => {})));
    onTestFinished(() => silent.close() && sockets.map((socket) => socket.destroy()));
    const kubeconfig = kubeconfigFor({
      lab: lab.access,
      prod: prod.access,
      hung: { server: `https://127.0.0.1:${await listen(silent)}` },
    });
    await Promise.all([lab, prod].map(forgetInventory));
    const targets = [{ name: "lab", stage: 1 }, { name: "prod", stage: 2 }, { name: "hung" }].map((target) => ({
      ...target,
      context: target.name,
    }));
    const repo = createRepo({ "a.yaml": configMap("shared"), ...settings({ targets }) });
    const shard = (names, ...more) =>
      startDaemon(["--repo", repo.origin, "--kubeconfig", kubeconfig, "--target", names, ...more]);
    await shard("prod");
    await expect.poll(() => repo.status("prod")?.waiting[0]?.reason).toContain("lab has not reported");
    const first = await shard("lab,hung", "--stall-timeout", "1s");
    for (const mode of ["b", "c"]) {
      const commit = repo.push({ "a.yaml": configMap("shared", undefined, { mode }) });
      await expect
        .poll(() => ["lab", "prod"].map((name) => repo.status(name)?.appliedRevision))
        .toEqual([commit, commit]);
    }
    await expect.poll(() => first.probe("/healthz")).toBe(503);
  });

  test("outside a window machines wait and other things go; suspend-until leaves a unit alone", async () => {
    const windows = [{ start: `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`, duration: "1h" }];
    const fleet = await fleetOn(lab, (ns) => ({
      "c.yaml": capiCluster("shop", ns),
      "a.yaml": configMap("a", ns),
      ...settings({ targets: [{ name: "default", windows }] }),
    }));
    expect((await fleet.sync()).code).toBe(0);
    await lab.patch(fleet.path("machinedeployments", "shop-workers", CAPI), { spec: { replicas: 9 } });
    expect(await fleet.sync()).toMatchObject({
      writes: [],
      status: { waiting: [{ reason: expect.stringContaining("removes machines") }] },
    });
    const upgrade = await fleet.change({
      "c.yaml": capiCluster("shop", fleet.ns, { version: "v1.34.0" }),
      "a.yaml": configMap("a", fleet.ns, { mode: "b" }),
    });
    expect(upgrade).toMatchObject({
      writes: ["PATCH a"],
      status: { waiting: [{ until: expect.stringMatching(/-01T00:00:00Z$/) }] },
    });
    expect(
      (
        await fleet.change(
          settings({ targets: [{ name: "default", windows: [{ start: "* * * * *", duration: "5m" }] }] }),
        )
      ).writes,
    ).toEqual(["PATCH shop-workers"]);

    const hotFix = (until) =>
      lab.patch(fleet.path("configmaps", "a"), {
        metadata: { annotations: { [SUSPEND]: until } },
        data: { mode: "hot" },
      });
    for (const until of ["2999-01-01T00:00:00Z", "tomorrow"]) {
      await hotFix(until);
      const left = await fleet.change({ "README.md": until });
      expect([left.writes, unitOf(left, `ConfigMap/${fleet.ns}/a`).health, left.status.appliedRevision]).toEqual([
        [],
        "suspended",
        left.status.revision,
      ]);
    }
    await hotFix(new Date(Date.now() + 3000).toISOString());
    await fleet.run();
    await expect.poll(async () => (await fleet.live("configmaps", "a")).data.mode).toBe("b");
  });

  test("hazard: a fight is reported with the other manager and the line to paste, and we back off", async () => {
    const fleet = await fleetOn(lab, (ns) => ({ "a.yaml": configMap("a", ns) }));
    const daemon = await fleet.run();
    for (let round = 0; round < 6; round++) {
      await expect.poll(async () => (await fleet.live("configmaps", "a"))?.data.mode).toBe("a");
      await lab.patch(fleet.path("configmaps", "a"), { data: { mode: "theirs" } });
    }
    await expect
      .poll(() => fleet.status()?.held[0]?.reason)
      .toMatch(/^human keeps changing it.*objects: "ConfigMap\/test-\d+\/a", fields: \["\/data\/mode"\]/);
    expect(fleet.proxy.writes()).toHaveLength(6);
    const metrics = await (await fetch(`${daemon.url}/metrics`)).text();
    for (const line of [
      'drift_corrections_total{target="default"} 5',
      'held_objects{target="default"} 1',
      'api_requests_total{target="default",method="PATCH",code="201"} 1',
    ])
      expect(metrics).toContain(line);
    const alerts = readFileSync(join(ROOT, "deploy", "alerts.yaml"), "utf8");
    expect(alerts.match(/fleetwright_\w+/g).filter((name) => !metrics.includes(`\n# TYPE ${name} `))).toEqual([]);
  });

  test.runIf(programs.kustomize)(
    "deploy/ is valid, and its RBAC is enough; what it lacks is named, and never taken for absent",
    async () => {
      expect((await checkFolder(join(ROOT, "deploy"))).findings).toMatchObject([{ uncheckedKind: "PodMonitor" }]);
      await forgetInventory(prod);
      prod.kubectl(["apply", "--warnings-as-errors", "--server-side", "-k", join(ROOT, "deploy", "base")]);
      const token = prod.kubectl(["create", "token", "fleetwright", "-n", "fleetwright-system"]).trim();
      const fleet = createFleet(
        { "a.yaml": [namespace("least"), ...capiCluster("shop", "least")], "b.yaml": configMap("b", "least") },
        ["--kubeconfig", writeKubeconfig(prod.access, { token })],
      );
      const daemon = await fleet.run("--leader-elect");
      await expect.poll(fleet.status).toMatchObject({ state: "synced" });
      await prod.patch("/api/v1/namespaces/least/configmaps/b", { data: { mode: "b" } });
      await expect.poll(fleet.status).toMatchObject({ drift: [{ corrected: true }] });
      const commit = fleet.push({ "b.yaml": null });
      await expect.poll(fleet.status).toMatchObject({ state: "synced", appliedRevision: commit });
      expect(daemon.logs().filter(({ level }) => level >= 40)).toEqual([]);

      const denial = (verb) => ({
        failed: [{ reason: expect.stringContaining(`cannot ${verb} resource "resourcequotas"`) }],
      });
      fleet.push({ "quota.yaml": custom("v1", "ResourceQuota", ["quota", "least"]) });
      await expect.poll(fleet.status).toMatchObject(denial("list"));
      prod.kubectl(["create", "clusterrole", "more", "--resource=resourcequotas", "--verb=get,list,create,patch"]);
      prod.kubectl([
        "create",
        "clusterrolebinding",
        "more",
        "--clusterrole=more",
        "--serviceaccount=fleetwright-system:fleetwright",
      ]);
      await expect.poll(fleet.status).toMatchObject(denial("watch"));
    },
  );
});
