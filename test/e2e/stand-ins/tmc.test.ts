// Syncs to a stand-in for Tanzu Mission Control.

import { describe, expect, test } from "vitest";
import { fleetwright, start, startDaemon } from "../../support/cli.ts";
import { edited } from "../../support/editing.ts";
import { configMap, settings } from "../../support/objects.ts";
import { certificate, freePort, programs, scratch } from "../../support/programs.ts";
import { createRepo, git } from "../../support/repo.ts";
import { POOL, tanzuFiles, withTop } from "../../support/tanzu.ts";
import { refusal, startTmc } from "../../support/tmc.ts";

const UNIT = "Cluster.tmc.fleetwright.dev/west.shop/orders";
const onTmc = (spec) => settings({ targets: [{ name: "default", backend: "tmc" }], ...spec });
const cluster = (edits = {}) => edited(tanzuFiles(), { class: undefined, ...edits });
const pool = (name) => ({ info: { name }, spec: { class: "node-pool", replicas: 1 } });
const LOGIN = { "cluster/topology/variables/1": { name: "login", value: { password: "first" } } };

async function setUp(files = cluster(), tlsOptions = {}) {
  const [tmc, repo] = [await startTmc(tlsOptions), createRepo({ ...onTmc(), ...files })];
  const flags = ["--repo", repo.origin, "--cache-dir", scratch()];
  async function sync(env = {}, ...more) {
    tmc.requests.length = 0;
    const result = await fleetwright(["sync", ...flags, ...more], { ...tmc.saas, ...env });
    return { ...result, status: repo.status(), writes: tmc.writes() };
  }
  return { tmc, repo, flags, sync, change: (changes) => repo.push(changes) && sync() };
}

describe.runIf(programs.openssl)("a target with backend tmc", () => {
  test("creates, scales, heals and tears down a cluster, and writes nothing on a second pass", async () => {
    const { tmc, repo, sync, change } = await setUp();
    tmc.lag = 2;
    expect(await sync()).toMatchObject({ code: 0, writes: ["POST orders", "POST web", "POST queue"] });
    expect(tmc.requests[0].headers["x-project-id"]).toBe("project");
    expect(tmc.requests.find(({ name }) => name === "queue").json.nodepool.spec.replicas).toBe(0);
    expect(await sync()).toMatchObject({
      code: 0,
      writes: [],
      status: { units: [{ message: "its health is WARNING" }] },
    });
    await sync();
    await sync();
    const commits = repo.statusLog();
    expect(await sync()).toMatchObject({ writes: [], status: { units: [{ name: UNIT, health: "ready" }] } });
    expect(repo.statusLog()).toEqual(commits);

    expect(await change(cluster({ [`${POOL}/spec/replicas`]: 6 }))).toMatchObject({ code: 0, writes: ["PUT web"] });
    const { topology } = tmc.clusters.get("orders").resource.spec;
    topology.controlPlane.replicas = 5;
    topology.variables.push({ name: "webhook", value: 1 });
    tmc.clusters.get("orders").pools.delete("queue");
    const healed = await sync();
    expect(healed).toMatchObject({ writes: ["PUT orders", "POST queue"], status: { drift: [{ corrected: true }] } });
    expect(tmc.clusters.get("orders").resource.spec.topology).toMatchObject({
      controlPlane: { replicas: 3 },
      variables: expect.arrayContaining([{ name: "webhook", value: 1 }]),
    });
    expect((await sync()).writes).toEqual([]);

    expect(await change({ "cluster.yaml": null })).toMatchObject({
      code: 1,
      writes: [],
      status: { held: [{ object: UNIT }] },
    });
    expect(await change(onTmc({ approvals: [{ delete: UNIT }] }))).toMatchObject({
      writes: ["DELETE orders"],
      status: { units: [{ health: "deleting" }] },
    });
    expect((await sync()).writes).toEqual([]);
    expect(await sync()).toMatchObject({ code: 0, writes: [], status: { units: [] } });
    expect(git(repo.origin, "log", "-p", "fleet-status")).not.toContain("-marker");
  });

  test.each([
    ["creation", undefined, cluster(), { web: 4, queue: 0 }],
    [
      "an update",
      cluster(),
      cluster({
        "cluster/topology/version": "v1.29.1",
        [`${POOL}/spec/replicas`]: 5,
        "cluster/topology/nodePools/1": pool("gpu"),
      }),
      { web: 5, gpu: 1 },
    ],
  ])("%s resumes after a kill between any two calls", { timeout: 180_000 }, async (_, before, after, pools) => {
    let [cut, finished] = [0, false];
    while (!finished) {
      const { tmc, repo, flags, sync } = await setUp(before ?? after);
      if (before) await sync();
      if (before) repo.push({ ...after, ...onTmc({ approvals: [{ delete: `${UNIT}#queue` }] }) });
      tmc.requests.length = 0;
      const running = start(["sync", ...flags], tmc.saas);
      // Before the first write, there is nothing to resume.
      let calls = 0;
      tmc.intercept = async (_request, serve) => {
        const reply = serve();
        if (tmc.writes().length > 0 && calls++ === cut) await running.stop("SIGKILL");
        return reply;
      };
      finished = (await running.done).code !== null;
      const earlier = tmc.writes();
      const resumed = await sync();
      const writes = [...earlier, ...resumed.writes];
      expect([resumed.code, tmc.pools(), writes], `cut ${cut++}`).toEqual([
        0,
        pools,
        before ? ["PUT orders", "POST gpu", "PUT web", "DELETE queue"] : ["POST orders", "POST web", "POST queue"],
      ]);
    }
    expect(cut).toBeGreaterThan(6);
  });

  test("waits until the cluster is 30 s old before it adds pools", async () => {
    const { tmc, sync } = await setUp();
    tmc.headStartMs = 28_500;
    expect(await sync()).toMatchObject({ code: 0, writes: ["POST orders", "POST web", "POST queue"] });
  });

  test("gets through expired tokens, throttling, lost answers and conflicts, and never posts twice", async () => {
    const { tmc, sync, change } = await setUp();
    const seen = new Set();
    tmc.intercept = ({ method, name }, serve) => {
      if (seen.has(method + name)) return serve();
      seen.add(method + name);
      tmc.expireTokens();
      if (method === "POST") serve();
      return refusal({ GET: 429, POST: 500, PUT: 409 }[method]);
    };
    expect(await sync()).toMatchObject({ code: 0, writes: ["POST orders", "POST web", "POST queue"] });
    expect(tmc.signIns).toBeGreaterThan(3);
    expect(await change(cluster({ "cluster/clusterGroupName": "other" }))).toMatchObject({
      code: 0,
      writes: ["PUT orders", "PUT orders"],
    });
  });

  test("signs in to a self-managed installation", async () => {
    const { tmc, sync } = await setUp();
    expect((await sync({ ...tmc.selfManaged, VMW_CLOUD_API_TOKEN: "" })).code).toBe(0);
    expect(tmc.requests[0].headers).toMatchObject({
      "grpc-metadata-x-user-id": "id-marker",
      "grpc-metadata-x-refresh-token": "refresh-marker",
    });
    const refused = await sync({ ...tmc.selfManaged, TMC_SM_PASSWORD: "mistyped" });
    expect([refused.code, refused.stderr]).toEqual([
      2,
      expect.stringContaining("wrong password. Check TMC_SM_USERNAME"),
    ]);
  });

  test("without access it fails alone, with the cause, and deletes nothing", async () => {
    const { tmc, repo, sync } = await setUp();
    await sync();
    const targets = [
      { name: "default", backend: "tmc", paths: ["class.yaml"] },
      { name: "other", paths: ["a.yaml"] },
    ];
    repo.push({
      ...tanzuFiles(),
      "cluster.yaml": null,
      "a.yaml": configMap("a"),
      ...settings({ targets, approvals: [{ target: "default", delete: UNIT }] }),
    });
    for (const [env, cause] of [
      [{ VMW_CLOUD_API_TOKEN: "revoked-marker" }, "Check VMW_CLOUD_API_TOKEN"],
      [{ VMW_CLOUD_API_TOKEN: "" }, "needs VMW_CLOUD_API_TOKEN"],
      [{ TMC_ENDPOINT: `127.0.0.1:${await freePort()}` }, "ECONNREFUSED"],
      [{ TMC_ENDPOINT: "http://127.0.0.1" }, "https URL"],
      [{ CA_FILE: "" }, "self-signed"],
    ]) {
      const { code, status, writes, stderr } = await sync(env);
      expect([code, status.state, status.message, writes]).toEqual([
        2,
        "unreachable",
        expect.stringContaining(cause),
        [],
      ]);
      expect(stderr).not.toContain("-marker");
    }
    expect(repo.status("other").message).toContain("kubeconfig");
    tmc.intercept = () => [404, undefined];
    expect((await sync()).status.message).toContain("does not answer as Mission Control does");
    tmc.intercept = (_, serve) => serve();
    expect((await sync({}, "--target", "default")).writes).toEqual(["DELETE orders"]);
  });

  test("shows its client certificate to a gateway that asks for one", async () => {
    const { cert, certFile, keyFile } = certificate(scratch(), "client");
    const { sync } = await setUp(cluster(), { requestCert: true, ca: cert });
    expect((await sync()).code).toBe(2);
    expect((await sync({ CLIENT_AUTH_CERT_FILE: certFile })).stderr).toContain("Set both");
    expect((await sync({ CLIENT_AUTH_CERT_FILE: certFile, CLIENT_AUTH_KEY_FILE: keyFile })).code).toBe(0);
  });

  test("removes a variable that git drops, and sends a withheld one only when git changes it", async () => {
    const { tmc, sync, change } = await setUp(cluster(LOGIN));
    await sync();
    expect(await sync()).toMatchObject({
      writes: [],
      status: {
        units: [{ health: "ready", message: expect.stringMatching(/^not comparable.*variables.login.password/) }],
      },
    });
    expect((await change(cluster({ ...LOGIN, [`${POOL}/spec/replicas`]: 1 }))).writes).toEqual(["PUT web"]);
    const rotated = { ...LOGIN, "cluster/topology/variables/1/value/password": "second", [`${POOL}/spec/replicas`]: 1 };
    expect((await change(cluster(rotated))).writes).toEqual(["PUT orders"]);
    expect(tmc.requests.find(({ method }) => method === "PUT").body).toContain("second");
    expect((await change(cluster({ "cluster/topology/nodePools/1/spec/overrides": undefined }))).writes).toEqual([
      "PUT orders",
      "PUT web",
      "PUT queue",
    ]);
    const { resource, pools } = tmc.clusters.get("orders");
    const names = (list) => list.map(({ name }) => name).sort();
    expect([names(resource.spec.topology.variables), names(pools.get("queue").spec.overrides)]).toEqual([
      ["TKR_DATA", "ntp", "vmClass"],
      ["TKR_DATA"],
    ]);
  });

  test("holds what would destroy machines unasked", async () => {
    const { tmc, sync, change } = await setUp();
    await sync();
    const { pools, resource } = tmc.clusters.get("orders");
    pools.set("extra", { fullName: { name: "extra" }, spec: { class: "node-pool", replicas: 2 } });
    expect(await sync()).toMatchObject({
      writes: [],
      status: { held: [{ approval: expect.stringContaining(`${UNIT}#extra`) }] },
    });
    expect((await change(onTmc({ approvals: [{ delete: `${UNIT}#extra` }] }))).writes).toEqual(["DELETE extra"]);
    resource.spec.topology.version = "v1.29.0";
    expect(await sync()).toMatchObject({
      writes: [],
      status: { held: [{ approval: expect.stringContaining("unasked-replacement") }] },
    });
    tmc.clusters.clear();
    expect(await sync()).toMatchObject({
      writes: [],
      status: { held: [{ approval: expect.stringContaining("recreate") }] },
    });
  });

  test("touches only clusters with its own labels, even when the status branch is lost", async () => {
    const { tmc, repo, sync, change } = await setUp();
    await sync();
    const labels = () => tmc.clusters.get("orders").resource.meta.labels;
    labels()["fleetwright.dev/fleet"] = "theirs";
    expect(await sync()).toMatchObject({
      writes: [],
      status: { held: [{ reason: expect.stringContaining("fleet theirs") }] },
    });
    expect(await change({ "cluster.yaml": null, ...onTmc({ approvals: [{ delete: UNIT }] }) })).toMatchObject({
      writes: [],
      status: { state: "blocked" },
    });
    git(repo.origin, "branch", "-D", "fleet-status");
    labels()["fleetwright.dev/fleet"] = "default";
    expect([...(await sync()).writes, ...(await sync()).writes]).toEqual(["DELETE orders"]);
  });

  test("checks a cluster against the server's class before it writes", async () => {
    const { tmc, sync, change } = await setUp(cluster({ "cluster/topology/clusterClass": "other" }));
    const blocked = (reason) => ({ writes: [], status: { held: [{ reason: expect.stringContaining(reason) }] } });
    expect(await sync()).toMatchObject(blocked("has no class other"));
    expect(await change(cluster({ "cluster/topology/variables/1": { name: "days", value: 1 } }))).toMatchObject(
      blocked("variable days must be >= 7"),
    );
    tmc.workersClasses = ["large"];
    expect(await change(cluster())).toMatchObject(blocked('worker class "node-pool"'));
  });

  test("reports failures of pools, the cluster, its kubeconfig and its deletion", async () => {
    const { tmc, sync, change } = await setUp(
      cluster(withTop({ meta: { annotations: { "fleetwright.dev/timeout": "5" } } })),
    );
    tmc.intercept = ({ name }, serve) => (name === "queue" ? refusal(400, "no capacity") : serve());
    expect((await sync()).status.failed[0].reason).toContain("node pool queue: no capacity");
    tmc.intercept = (_, serve) => serve();
    await sync();
    const live = tmc.clusters.get("orders");
    live.kubeconfig = { status: "UNAVAILABLE", msg: "no agent" };
    expect((await sync()).status.units).toMatchObject([
      { health: "failed", message: "its kubeconfig is UNAVAILABLE: no agent" },
    ]);
    Object.assign(live, { phase: "UPGRADE_FAILED", conditions: { Ready: { status: "FALSE", message: "no image" } } });
    expect((await sync()).status.units).toMatchObject([
      { health: "failed", message: "the cluster is UPGRADE_FAILED: no image" },
    ]);
    Object.assign(live, { phase: "DELETING", polls: -9 });
    live.resource.meta.updateTime = new Date(Date.now() - 6 * 60_000).toISOString();
    expect((await change({ "cluster.yaml": null })).status.failed[0].reason).toContain("not gone after 5 minutes");
  });

  test("the daemon polls for drift", async () => {
    const { tmc, repo, flags } = await setUp();
    await startDaemon([...flags, "--interval", "200ms"], tmc.saas);
    await expect.poll(() => repo.status()?.units[0].health).toBe("ready");
    tmc.clusters.get("orders").pools.get("web").spec.replicas = 9;
    await expect.poll(() => tmc.pools().web).toBe(4);
    expect(tmc.writes()).toEqual(["POST orders", "POST web", "POST queue", "PUT web"]);
  });
});
