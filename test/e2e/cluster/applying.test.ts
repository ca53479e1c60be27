// Checks applying, adopting and drift on a real API server.

import { describe, expect, test } from "vitest";
import { answer } from "../../support/api-proxy.ts";
import { createFleet } from "../../support/cli.ts";
import { install, serverMinor, useControlPlane } from "../../support/control-plane.ts";
import { annotated, configMap, crd, custom, deployment, namespace, secret, settings } from "../../support/objects.ts";
import { deletions, fleetOn, heldNames } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";

describe.runIf(hasCluster)("applying to a real API server", () => {
  const cluster = useControlPlane();

  test("one pass brings a CRD, a namespace and what needs them, in that order", async () => {
    const fleet = await fleetOn(cluster, () => ({
      "a.yaml": custom("order.example.com/v1", "Widget", ["first", "fresh"]),
      "b.yaml": [deployment("web", "fresh"), configMap("settings", "fresh")],
      "z.yaml": [crd("order.example.com", "Widget"), namespace("fresh")],
    }));
    const preview = await fleet.diff("--format", "json");
    expect(JSON.parse(preview.stdout).targets[0].changes.map(({ action }) => action)).toEqual(Array(5).fill("create"));
    expect([preview.code, fleet.proxy.writes({ inventory: true })]).toEqual([1, []]);

    const { code, writes, status } = await fleet.sync();
    expect([code, status.state, status.appliedRevision]).toEqual([0, "synced", fleet.first]);
    expect(writes.slice(0, 2).sort()).toEqual(["PATCH fresh", "PATCH widgets.order.example.com"]);
    expect(writes[2]).toBe("PATCH settings");
    expect((await fleet.diff()).code).toBe(0);
  });

  test("fields that a typed client would drop, and 64-bit integers, arrive whole", async () => {
    const ingress = [{ from: [{ podSelector: { matchLabels: { app: "web" } } }] }];
    const fleet = await fleetOn(cluster, (ns) => ({
      "policy.yaml": custom("networking.k8s.io/v1", "NetworkPolicy", ["only-web", ns], { podSelector: {}, ingress }),
      "big.yaml": deployment("big", ns, {}, { minReadySeconds: 1 }),
      "widget.yaml": [
        crd("big.example.com", "Widget"),
        custom("big.example.com/v1", "Widget", ["w", ns], { n: 9007199254740993n }),
      ],
    }));
    expect((await fleet.sync()).code).toBe(0);
    expect((await fleet.live("networkpolicies", "only-web", "networking.k8s.io/v1")).spec.ingress).toEqual(ingress);
    expect(cluster.kubectl(["get", "--raw", fleet.path("widgets", "w", "big.example.com/v1")])).toContain(
      "9007199254740993",
    );
    expect((await fleet.sync()).writes).toEqual([]);
  });

  test("hazard: what the server rewrites or defaults is no drift, and costs no request the second time", async () => {
    const resources = { requests: { cpu: "1000m", memory: "1024Mi" }, limits: { cpu: 1.5 } };
    const defaulted = {
      type: "object",
      properties: {
        items: {
          type: "array",
          items: { type: "object", properties: { a: { type: "string" }, b: { type: "string", default: "x" } } },
        },
      },
    };
    const fleet = await fleetOn(cluster, (ns) => ({
      "web.yaml": deployment("web", ns, { resources, ports: [{ containerPort: 80 }], env: [] }),
      "service.yaml": custom("v1", "Service", ["web", ns], { ports: [{ port: 80 }], selector: { app: "web" } }),
      "quota.yaml": custom("v1", "ResourceQuota", ["quota", ns], { hard: { cpu: "2000m" } }),
      "secret.yaml": secret("login", ns, { password: "correct-horse" }),
      "widget.yaml": [
        crd("same.example.com", "Widget", { spec: defaulted }),
        custom("same.example.com/v1", "Widget", ["w", ns], { items: [{ a: "1" }] }),
      ],
    }));
    await fleet.sync();
    await cluster.patch(fleet.path("deployments", "web", "apps/v1"), {
      metadata: { annotations: { "by-controller": "1" } },
    });
    const second = await fleet.sync();
    expect([second.code, second.status.drift]).toEqual([0, []]);
    expect(fleet.proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    expect(fleet.statusLog()).toHaveLength(1);
  });

  test("a thousand objects are read in pages, over a few connections, with the inventory in shards", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({
      "all.yaml": Array.from({ length: 1001 }, (_, n) => configMap(`c-${n}`, ns)),
    }));
    expect((await fleet.sync()).writes).toHaveLength(1001);
    expect(fleet.proxy.connections).toBeLessThan(40);
    const { items } = await cluster.get("/api/v1/namespaces/fleetwright-system/configmaps");
    expect(items.map(({ metadata }) => metadata.name)).toEqual([
      "inventory",
      "inventory-1",
      "inventory-2",
      "inventory-3",
    ]);

    expect((await fleet.sync()).code).toBe(0);
    expect(fleet.proxy.requests.filter(({ url }) => url.includes("continue="))).toHaveLength(4);
    // An older server takes one more request for each API group.
    if (serverMinor() >= 27) expect(fleet.proxy.requests).toHaveLength(11);
    await fleet.change({ "README.md": "A commit that changes no object." });
    expect(fleet.proxy.writes({ inventory: true })).toEqual(["PUT inventory"]);
    await cluster.remove(fleet.path("configmaps"));
  });

  test("hazard: a key dropped from stringData leaves the live Secret", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ "s.yaml": secret("login", ns, { a: "one", b: "two" }) }));
    await fleet.sync();
    await fleet.change({ "s.yaml": secret("login", fleet.ns, { a: "one" }) });
    expect((await fleet.live("secrets", "login")).data).toEqual({ a: btoa("one") });
  });

  test("hazard: a refused edit is reported, never met by deleting, and stops no other unit", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ "web.yaml": deployment("web", ns), "c.yaml": configMap("c", ns) }));
    await fleet.sync();
    const { uid } = (await fleet.live("deployments", "web", "apps/v1")).metadata;
    const template = { ...deployment("web").spec.template, metadata: { labels: { app: "other" } } };
    const edits = {
      // Only the server knows this limit.
      "spec.replicas": { replicas: 2 ** 32 - 1 },
      immutable: { selector: { matchLabels: { app: "other" } }, template },
    };
    for (const [cause, spec] of Object.entries(edits)) {
      const result = await fleet.change({
        "web.yaml": deployment("web", fleet.ns, {}, spec),
        "c.yaml": configMap("c", fleet.ns, { cause }),
      });
      expect([result.code, result.status.state, result.writes]).toEqual([1, "failed", ["PATCH c"]]);
      expect(result.status.failed[0].reason).toContain(cause);
      expect(result.status.appliedRevision).toBe(fleet.first);
    }
    expect((await fleet.live("deployments", "web", "apps/v1")).metadata.uid).toBe(uid);
  });

  test("hazard: text for other programs arrives unchanged", async () => {
    const data = { "boot.sh": 'echo "${HOME} ${UNSET:-x} $(date) {{ .Values.name }}"\n' };
    const fleet = await fleetOn(cluster, (ns) => ({ "c.yaml": configMap("boot", ns, data) }));
    await fleet.sync();
    expect((await fleet.live("configmaps", "boot")).data).toEqual(data);
  });

  test("hazard: a second installation writes nothing until it is told to adopt", async () => {
    const first = await fleetOn(cluster, (ns) => ({
      ...settings({}, "one"),
      "c.yaml": [configMap("c", ns), configMap("theirs", ns)],
    }));
    await first.sync();
    first.proxy.requests.length = 0;
    const second = createFleet({ ...settings({}, "two"), "c.yaml": configMap("c", first.ns, { mode: "b" }) }, [
      "--kubeconfig",
      first.proxy.kubeconfig,
    ]);
    const refused = await second.sync();
    expect([refused.code, refused.status.state, first.proxy.writes({ inventory: true })]).toEqual([1, "blocked", []]);
    expect(refused.status.message).toMatch(/fleet one.*--adopt/);

    const adopted = await second.sync("--adopt");
    expect(first.proxy.writes()).toEqual(["PATCH c"]);
    expect(heldNames(adopted)).toEqual([`ConfigMap/${first.ns}/theirs`]);
    expect((await first.sync()).status.state).toBe("blocked");
  });

  test("two targets on one cluster are both refused", async () => {
    const targets = [
      { name: "a", paths: ["a"] },
      { name: "b", paths: ["b"] },
    ];
    const fleet = await fleetOn(cluster, (ns) => ({
      ...settings({ targets }),
      "a/c.yaml": configMap("a", ns),
      "b/c.yaml": configMap("b", ns),
    }));
    expect((await fleet.sync()).code).toBe(1);
    expect([fleet.status("a").state, fleet.status("b").state, fleet.proxy.requests]).toEqual([
      "blocked",
      "blocked",
      [],
    ]);
  });

  test("an object of Flux's is held until --adopt, while one made by hand is taken over", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ "c.yaml": [configMap("flux", ns), configMap("manual", ns)] }));
    await cluster.create(fleet.path("configmaps"), {
      metadata: { name: "flux", labels: { "kustomize.toolkit.fluxcd.io/name": "apps" } },
    });
    const { metadata } = await cluster.create(fleet.path("configmaps"), { metadata: { name: "manual" } });
    const held = await fleet.sync();
    expect([heldNames(held), held.writes]).toEqual([[`ConfigMap/${fleet.ns}/flux`], ["PATCH manual"]]);
    expect((await fleet.sync("--adopt")).status.state).toBe("synced");
    expect(await fleet.live("configmaps", "manual")).toMatchObject({
      metadata: { uid: metadata.uid },
      data: { mode: "a" },
    });
  });

  test("an object that appears between the list and our create is compared, not overwritten blindly", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ "c.yaml": configMap("c", ns) }));
    fleet.proxy.intercept = async ({ method }) => {
      if (method !== "PATCH") return;
      fleet.proxy.intercept = undefined;
      await cluster.create(
        fleet.path("configmaps"),
        annotated(configMap("c", fleet.ns, { mode: "theirs" }), { "argocd.argoproj.io/tracking-id": "x" }),
      );
    };
    expect((await fleet.sync()).status.held[0].reason).toContain("Argo CD");
    expect((await fleet.live("configmaps", "c")).data).toEqual({ mode: "theirs" });
  });

  test("drift names its manager, and what others add is left alone", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({
      "web.yaml": deployment("web", ns, { env: [{ name: "A", value: "1" }] }),
    }));
    await fleet.sync();
    cluster.kubectl(["-n", fleet.ns, "set", "env", "deployment/web", "A=2", "B=added"]);
    const { status } = await fleet.sync();
    const path = "/spec/template/spec/containers/0/env/0/value";
    expect(status.drift).toMatchObject([
      { by: "kubectl-set", corrected: true, fields: [{ path, desired: "1", live: "2" }] },
    ]);
    const { env } = (await fleet.live("deployments", "web", "apps/v1")).spec.template.spec.containers[0];
    expect(env).toEqual([
      { name: "A", value: "1" },
      { name: "B", value: "added" },
    ]);
  });

  test("a key added to a map that is replaced whole is drift", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({
      "s.yaml": custom("v1", "Service", ["web", ns], { ports: [{ port: 80 }], selector: { app: "web" } }),
    }));
    await fleet.sync();
    await cluster.patch(fleet.path("services", "web"), { spec: { selector: { extra: "x" } } });
    expect((await fleet.sync()).status.drift).toMatchObject([
      { by: "human", fields: [{ path: "/spec/selector/extra", live: "x" }] },
    ]);
  });

  test("hazard: an ignored field keeps its live value, through later edits and when git drops it", async () => {
    const ignore = [{ objects: "Deployment.apps/*", fields: ["/spec/replicas"] }];
    const fleet = await fleetOn(cluster, (ns) => ({
      ...settings({ ignore }),
      "web.yaml": deployment("web", ns, {}, { replicas: 2 }),
    }));
    const spec = async () => (await fleet.live("deployments", "web", "apps/v1")).spec;
    await fleet.sync();
    expect((await spec()).replicas).toBe(2);
    await cluster.patch(fleet.path("deployments", "web", "apps/v1"), { spec: { replicas: 5 } });
    expect(await fleet.sync()).toMatchObject({ writes: [], status: { drift: [] } });
    await fleet.change({ "web.yaml": deployment("web", fleet.ns, {}, { replicas: 2, minReadySeconds: 3 }) });
    expect(await spec()).toMatchObject({ replicas: 5, minReadySeconds: 3 });
    await fleet.change({ "web.yaml": deployment("web", fleet.ns, {}, { minReadySeconds: 4 }) });
    expect(await spec()).toMatchObject({ replicas: 5, minReadySeconds: 4 });
  });

  test("kinds without a schema get their scope from the cluster", async () => {
    await install(cluster, [
      crd("scope.example.com", "Global", { scope: "Cluster" }),
      crd("scope.example.com", "Local"),
    ]);
    const fleet = await fleetOn(cluster, (ns) => ({
      ...settings({ targets: [{ name: "default", namespace: ns }] }),
      "a.yaml": [
        custom("scope.example.com/v1", "Global", ["g", "ignored"]),
        custom("scope.example.com/v1", "Local", ["l"]),
      ],
    }));
    const { status } = await fleet.sync();
    expect(status.units.map(({ name }) => name)).toEqual([
      "Global.scope.example.com/g",
      `Local.scope.example.com/${fleet.ns}/l`,
    ]);
    expect([status.state, (await fleet.sync()).writes]).toEqual(["synced", []]);
  });

  test("a missing namespace, CRD or permission fails those objects alone, and says what to do", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({
      "a.yaml": [
        configMap("lost", "nowhere"),
        custom("absent.example.com/v1", "Thing", ["t", ns]),
        configMap("fine", ns),
        secret("s", ns, {}),
      ],
    }));
    const denial = 'secrets is forbidden: User "tool" cannot list resource "secrets" in API group ""';
    fleet.proxy.intercept = ({ url }, response) => url.includes("/secrets") && answer(response, 403, denial);
    const { status } = await fleet.sync();
    const causes = ["namespace nowhere does not exist", 'cannot list resource "secrets"', "Install its CRD"];
    expect(status.failed.map(({ reason }) => reason)).toEqual(causes.map((cause) => expect.stringContaining(cause)));
    expect(await fleet.live("configmaps", "fine")).toBeDefined();
  });

  test("a rename keeps the old object until the new one exists", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({
      "c.yaml": configMap("old", ns),
      "keep.yaml": configMap("keep", ns),
    }));
    await fleet.sync();
    const failed = await fleet.change({ "c.yaml": configMap("new", "nowhere") });
    expect([failed.status.state, deletions(failed)]).toEqual(["failed", []]);
    expect((await fleet.change({ "c.yaml": configMap("new", fleet.ns) })).writes).toEqual(["PATCH new", "DELETE old"]);
  });

  test("--report-only and suspend write the status branch and nothing else", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ "c.yaml": configMap("c", ns) }));
    const pending = [{ object: `ConfigMap/${fleet.ns}/c`, action: "create" }];
    expect(await fleet.sync("--report-only")).toMatchObject({ code: 1, status: { state: "drifted", pending } });
    expect(fleet.proxy.writes({ inventory: true })).toEqual([]);
    const suspended = await fleet.change(settings({ targets: [{ name: "default", suspend: "rack move" }] }));
    expect(suspended.status).toMatchObject({
      state: "suspended",
      pending,
      message: expect.stringContaining("rack move"),
    });
    expect(fleet.proxy.writes({ inventory: true })).toEqual([]);
  });

  test("sync --wait ends when the workload is ready, and fails when time is up", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ "web.yaml": deployment("web", ns) }));
    const late = await fleet.sync("--wait", "--timeout", "500ms");
    expect([late.code, late.status.units[0].health]).toEqual([1, "progressing"]);
    const waiting = fleet.sync("--wait");
    await expect.poll(() => fleet.proxy.requests.some(({ url }) => url.includes("watch=1"))).toBe(true);
    const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    await cluster.patch(`${fleet.path("deployments", "web", "apps/v1")}/status`, { status });
    expect(await waiting).toMatchObject({ code: 0, status: { units: [{ health: "ready" }] } });
  });
});
