// Checks the daemon's watches, healing and retries on a real API server.

import { describe, expect, onTestFinished, test } from "vitest";
import { openKubernetesBackend } from "../../../src/backends/kubernetes/index.ts";
import { answer } from "../../support/api-proxy.ts";
import { useControlPlane } from "../../support/control-plane.ts";
import { configMap, deployment, settings } from "../../support/objects.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";

describe.runIf(hasCluster)("the daemon on a real API server", () => {
  const cluster = useControlPlane();

  async function running(files = {}, ...flags) {
    const fleet = await fleetOn(cluster, (ns) => ({ "c.yaml": configMap("c", ns), ...files }));
    const daemon = await fleet.run(...flags);
    await expect.poll(() => fleet.status()?.state).toBe("synced");
    return Object.assign(fleet, {
      daemon,
      mode: async () => (await fleet.live("configmaps", "c"))?.data.mode,
      tamper: (mode = "by-hand") => cluster.patch(fleet.path("configmaps", "c"), { data: { mode } }),
      watches: () => fleet.proxy.requests.filter(({ url }) => url.includes("watch=1")),
    });
  }

  test("it applies a push, heals an edit and a deletion by watch, and ends cleanly on SIGTERM", async () => {
    const fleet = await running();
    expect([
      await fleet.daemon.probe("/healthz"),
      await fleet.daemon.probe("/readyz"),
      await fleet.daemon.probe("/x"),
    ]).toEqual([200, 200, 404]);
    fleet.push({ "c.yaml": configMap("c", fleet.ns, { mode: "b" }) });
    await expect.poll(fleet.mode).toBe("b");
    await fleet.tamper();
    await expect
      .poll(() => fleet.status().drift)
      .toMatchObject([{ by: "human", corrected: true, fields: [{ desired: "b", live: "by-hand" }] }]);
    await cluster.remove(fleet.path("configmaps", "c"));
    await expect.poll(fleet.mode).toBe("b");
    expect(await fleet.daemon.stop()).toMatchObject({ code: 0, stdout: "" });
    expect(fleet.status().drift).toHaveLength(2);
    expect(fleet.proxy.requests.filter(({ url }) => url.startsWith(`${fleet.path("configmaps")}?limit`))).toHaveLength(
      1,
    );
  });

  test("it reads a kind only in its one namespace, and everywhere once git has it in two", async () => {
    const fleet = await running();
    const readsAll = () => fleet.proxy.requests.some(({ url }) => url.startsWith("/api/v1/configmaps?"));
    expect(readsAll()).toBe(false);
    const elsewhere = `/api/v1/namespaces/default/configmaps/${fleet.ns}`;
    const mode = async () => (await cluster.get(elsewhere))?.data.mode;
    fleet.push({ "other.yaml": configMap(fleet.ns, "default") });
    await expect.poll(mode).toBe("a");
    await cluster.patch(elsewhere, { data: { mode: "by-hand" } });
    await expect.poll(mode).toBe("a");
    expect(readsAll()).toBe(true);
    const commit = fleet.push({ "other.yaml": null });
    await expect.poll(fleet.status).toMatchObject({ state: "synced", appliedRevision: commit });
    expect(await mode()).toBeUndefined();
    await fleet.tamper();
    await expect.poll(fleet.mode).toBe("a");
  });

  test("with drift: report it leaves the edit, and still applies commits", async () => {
    const fleet = await running(settings({ targets: [{ name: "default", drift: "report" }] }));
    await fleet.tamper();
    await expect.poll(() => fleet.status()).toMatchObject({ state: "drifted", drift: [{ corrected: false }] });
    const { at } = fleet.status().drift[0];
    const commit = fleet.push({ "other.yaml": configMap("other", fleet.ns) });
    await expect
      .poll(() => fleet.status())
      .toMatchObject({ appliedRevision: commit, drift: [{ at, corrected: false }] });
    expect(await fleet.mode()).toBe("by-hand");
    await fleet.tamper("a");
    await expect.poll(() => fleet.status()).toMatchObject({ state: "synced", drift: [] });
  });

  test("under a broken commit it heals to the last applied one, also after a restart", async () => {
    const fleet = await running();
    fleet.push({ "c.yaml": configMap("c", fleet.ns, { mode: "never" }), "bad.yaml": "a: [\n" });
    await expect.poll(() => fleet.status().state).toBe("invalid");
    await fleet.daemon.stop();
    await fleet.tamper();
    await fleet.run();
    await expect.poll(fleet.mode).toBe("a");
    await expect
      .poll(() => fleet.status())
      .toMatchObject({ state: "invalid", appliedRevision: fleet.first, drift: [{ corrected: true }] });
  });

  test("hazard: a fix never waits for the change before it to become ready", async () => {
    const fleet = await running();
    const image = async () =>
      (await fleet.live("deployments", "web", "apps/v1"))?.spec.template.spec.containers[0].image;
    fleet.push({ "web.yaml": deployment("web", fleet.ns, { image: "never-ready" }) });
    await expect.poll(() => fleet.status().units[1]?.health).toBe("progressing");
    fleet.push({ "web.yaml": deployment("web", fleet.ns, { image: "fixed" }) });
    await expect.poll(image).toBe("fixed");
  });

  test("hazard: a newer commit replaces the work that is still pending", async () => {
    const fleet = await running();
    const gate = Promise.resolve().then(() =>
      expect.poll(() => fleet.daemon.logs().filter(({ msg }) => msg === "new commit")).toHaveLength(3),
    );
    fleet.proxy.intercept = async ({ method }) => void (method === "PATCH" && (await gate));
    fleet.push({ "many.yaml": Array.from({ length: 100 }, (_, n) => configMap(`m-${n}`, fleet.ns)) });
    await expect.poll(() => fleet.proxy.writes()).toContain("PATCH m-0");
    const fix = fleet.push({ "many.yaml": null, ...settings({ deletion: { limit: 100 } }) });
    await expect.poll(() => fleet.status().appliedRevision).toBe(fix);
    expect(fleet.proxy.writes()).not.toContain("PATCH m-99");
    expect((await fleet.live("configmaps")).items).toHaveLength(1);
  });

  test("hazard: with its watch frozen, the scheduled pass still finds drift", async () => {
    const fleet = await running({}, "--schedule", "*/2 * * * * *");
    fleet.proxy.intercept = ({ url }) => url.includes("watch=1");
    fleet.proxy.freezeWatches();
    await fleet.tamper();
    await expect.poll(fleet.mode).toBe("a");
  });

  test("hazard: a watch that falls silent is replaced, and misses nothing", async () => {
    const fleet = await fleetOn(cluster, () => ({}));
    const changed = [];
    const access = { files: [fleet.proxy.kubeconfig], inPod: false };
    const target = openKubernetesBackend({ access, onChange: (id) => changed.push(id), watchSeconds: 2 });
    onTestFinished(target.close);
    const { signal } = new AbortController();
    await target.connect(true, signal);
    const live = await target.observe([{ apiVersion: "v1", kind: "ConfigMap" }], signal);
    await cluster.create(fleet.path("configmaps"), configMap("before", fleet.ns));
    await expect.poll(() => changed).toContain(`ConfigMap/${fleet.ns}/before`);
    fleet.proxy.freezeWatches();
    await cluster.create(fleet.path("configmaps"), configMap("during", fleet.ns));
    await expect.poll(() => live.get(`ConfigMap/${fleet.ns}/during`).state).toBe("present");
  });

  test("a cut watch resumes, and an expired one lists again", async () => {
    const fleet = await running();
    const lists = () =>
      fleet.proxy.requests.filter(({ url }) => url.startsWith(`${fleet.path("configmaps")}?limit`)).length;
    fleet.proxy.cutWatches();
    await fleet.tamper();
    await expect.poll(fleet.mode).toBe("a");
    expect(lists()).toBe(1);

    fleet.proxy.intercept = ({ url }, response) => {
      if (!url.includes("watch=1")) return false;
      fleet.proxy.intercept = undefined;
      return response.end(`${JSON.stringify({ type: "ERROR", object: { kind: "Status", code: 410 } })}\n`);
    };
    fleet.proxy.cutWatches();
    await fleet.tamper();
    await expect.poll(fleet.mode).toBe("a");
    expect(lists()).toBe(2);
  });

  test("it waits as long as Retry-After says", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ "c.yaml": configMap("c", ns) }));
    const patches = () => fleet.proxy.requests.filter(({ method }) => method === "PATCH");
    fleet.proxy.intercept = ({ method }, response) =>
      method === "PATCH" && patches().length === 1 && answer(response, 429, "slow down", { "retry-after": "2" });
    expect((await fleet.sync()).code).toBe(0);
    expect(patches()[1].at - patches()[0].at).toBeGreaterThanOrEqual(1990);
  });

  test("it reports an API server that is down, and carries on when that is back", async () => {
    const fleet = await running();
    await cluster.stopServer();
    await expect.poll(() => fleet.status().state).toBe("unreachable");
    expect([await fleet.daemon.probe("/healthz"), await fleet.daemon.probe("/readyz")]).toEqual([200, 503]);
    const commit = fleet.push({ "c.yaml": configMap("c", fleet.ns, { mode: "b" }) });
    await cluster.startServer();
    await expect
      .poll(() => fleet.status(), { timeout: 60_000 })
      .toMatchObject({ state: "synced", appliedRevision: commit });
  });
});
