// Checks what is deleted from a real API server, and what is held.

import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { answer } from "../../support/api-proxy.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import {
  CAPI,
  CAPI_CRDS,
  capiCluster,
  configMap,
  crd,
  custom,
  namespace,
  secret,
  settings,
} from "../../support/objects.ts";
import { deletions, fleetOn, forgetInventory, heldNames } from "../../support/on-cluster.ts";
import { hasCluster, scratch } from "../../support/programs.ts";
import { git } from "../../support/repo.ts";

const approve = (...names) => settings({ approvals: names.map((name) => ({ delete: name })) });

describe.runIf(hasCluster)("pruning on a real API server", () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, CAPI_CRDS));

  async function syncedPair(extra = () => ({})) {
    const fleet = await fleetOn(cluster, (ns) => ({
      "app/keep.yaml": configMap("keep", ns),
      "app/c.yaml": configMap("c", ns),
      ...extra(ns),
    }));
    expect((await fleet.sync()).code).toBe(0);
    return fleet;
  }

  test("an object goes when its file goes", async () => {
    const fleet = await syncedPair();
    expect(await fleet.change({ "app/c.yaml": null })).toMatchObject({ code: 0, writes: ["DELETE c"] });
    expect(await fleet.live("configmaps", "c")).toBeUndefined();
  });

  test("hazard: a broken file or a missing folder is never read as a wish for nothing", async () => {
    const fleet = await syncedPair();
    const broken = await fleet.change({
      "app/c.yaml": "kind: [ConfigMap\n",
      "app/keep.yaml": configMap("keep", fleet.ns, { mode: "b" }),
    });
    expect([broken.code, broken.status.state, fleet.proxy.writes({ inventory: true })]).toEqual([1, "invalid", []]);
    expect(broken.status.findings).toMatchObject([{ file: "app/c.yaml", line: 1 }]);

    const emptied = await fleet.change({ app: null });
    expect([emptied.status.state, emptied.writes]).toEqual(["held", []]);
    expect(await fleet.sync("--path", "app")).toMatchObject({ code: 1, writes: [], status: { state: "invalid" } });
    const declared = await fleet.change(settings({ targets: [{ name: "default", paths: ["app"] }] }));
    expect([declared.status.findings[0].rule, declared.writes]).toEqual(["config/empty-path", []]);
  });

  test("hazard: of ten clusters nine are removed and all held; one is approved, and only it goes, root first", async () => {
    const names = Array.from({ length: 10 }, (_, n) => `c${n}`);
    const fleet = await fleetOn(cluster, (ns) =>
      Object.fromEntries(names.map((name) => [`${name}.yaml`, capiCluster(name, ns)])),
    );
    await fleet.sync();
    const held = await fleet.change(Object.fromEntries(names.slice(1).map((name) => [`${name}.yaml`, null])));
    expect([held.code, held.writes, held.status.held.length]).toEqual([1, [], 36]);

    const pasted = held.status.held.flatMap(({ approval }) => (approval ? parse(approval) : []));
    expect(pasted).toHaveLength(9);
    const approved = await fleet.change(settings({ approvals: [pasted[0]] }));
    expect(approved.writes).toEqual(["DELETE c1", expect.any(String), expect.any(String), "DELETE c1-machines"]);
    expect(approved.writes.every((write) => write.startsWith("DELETE c1"))).toBe(true);
    expect(approved.status.held).toHaveLength(32);
  });

  test("hazard: moving a cluster's folder changes nothing", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ "old/shop.yaml": capiCluster("shop", ns) }));
    await fleet.sync();
    git(fleet.work, "mv", "old", "new");
    expect(await fleet.change({})).toMatchObject({ code: 0, writes: [] });
  });

  test("hazard: an object under another API version is the same object", async () => {
    await install(cluster, [crd("versions.example.com", "Widget", { versions: ["v1beta1", "v1beta2"] })]);
    const widget = (version, ns) => ({
      "w.yaml": custom(`versions.example.com/${version}`, "Widget", ["w", ns], { a: 1 }),
    });
    const fleet = await syncedPair((ns) => widget("v1beta1", ns));
    const uid = async () => (await fleet.live("widgets", "w", "versions.example.com/v1beta2")).metadata.uid;
    const before = await uid();
    const result = await fleet.change(widget("v1beta2", fleet.ns));
    expect([result.code, deletions(result), await uid()]).toEqual([0, [], before]);
  });

  test("hazard: a copy of all our metadata makes nothing ours", async () => {
    const fleet = await syncedPair((ns) => ({ "s.yaml": secret("ours", ns, { a: "b" }) }));
    const { uid: _, resourceVersion: __, ...metadata } = (await fleet.live("secrets", "ours")).metadata;
    await cluster.create(fleet.path("secrets"), { metadata: { ...metadata, name: "copy" } });
    expect((await fleet.change({ "s.yaml": null })).writes).toEqual(["DELETE ours"]);
    expect(await fleet.live("secrets", "copy")).toBeDefined();
  });

  test("hazard: an object that is replaced after planning survives", async () => {
    const fleet = await syncedPair();
    fleet.proxy.intercept = async ({ method }) => {
      if (method !== "DELETE") return;
      await cluster.remove(fleet.path("configmaps", "c"));
      await cluster.create(fleet.path("configmaps"), configMap("c", fleet.ns, { by: "newcomer" }));
    };
    expect(await fleet.change({ "app/c.yaml": null })).toMatchObject({ code: 0, writes: ["DELETE c"] });
    expect((await fleet.sync()).writes).toEqual([]);
    expect((await fleet.live("configmaps", "c")).data).toEqual({ by: "newcomer" });
  });

  test("hazard: a Namespace or CRD that holds wanted objects stays, approved or not; emptied, it goes last", async () => {
    const ids = ["Namespace/inner", "CustomResourceDefinition.apiextensions.k8s.io/widgets.inner.example.com"];
    const fleet = await syncedPair(() => ({
      "ns.yaml": namespace("inner"),
      "crd.yaml": crd("inner.example.com", "Widget"),
      "w.yaml": custom("inner.example.com/v1", "Widget", ["w", "inner"]),
    }));
    expect(heldNames(await fleet.change({ "ns.yaml": null }))).toEqual([ids[0]]);
    const both = await fleet.change({ "crd.yaml": null, ...approve(...ids) });
    expect([heldNames(both), both.writes]).toEqual([ids.toSorted(), []]);
    const { writes } = await fleet.change({ "w.yaml": null });
    expect([writes[0], writes.slice(1).sort()]).toEqual([
      "DELETE w",
      ["DELETE inner", "DELETE widgets.inner.example.com"],
    ]);
  });

  test("hazard: a Namespace stays while it holds something protected that is not even ours", async () => {
    const fleet = await syncedPair(() => ({ "ns.yaml": namespace("shared") }));
    await cluster.create(`/apis/${CAPI}/namespaces/shared/clusters`, custom(CAPI, "Cluster", ["theirs", "shared"]));
    const { status, writes } = await fleet.change({ "ns.yaml": null, ...approve("Namespace/shared") });
    expect([writes, status.held[0].reason]).toEqual([
      [],
      expect.stringContaining("Cluster.cluster.x-k8s.io/shared/theirs"),
    ]);
  });

  test("hazard: a daemon killed half-way leaves no orphan after a revert", async () => {
    const fleet = await syncedPair();
    fleet.push({ "many.yaml": Array.from({ length: 8 }, (_, n) => configMap(`new-${n}`, fleet.ns)) });
    let passed = 0;
    // Three creations get through, and the rest hang.
    fleet.proxy.intercept = ({ method }) => method === "PATCH" && ++passed > 3;
    const daemon = await fleet.run();
    const names = async () => (await fleet.live("configmaps")).items.map(({ metadata }) => metadata.name);
    await expect.poll(names).toHaveLength(5);
    await daemon.stop("SIGKILL");
    fleet.proxy.intercept = undefined;
    expect((await fleet.change({ "many.yaml": null })).code).toBe(0);
    expect(await names()).toEqual(["c", "keep"]);
  });

  test("hazard: a deletion that is denied is tried again", async () => {
    const fleet = await syncedPair();
    fleet.proxy.intercept = ({ method }, response) => method === "DELETE" && answer(response, 403, "denied by policy");
    expect((await fleet.change({ "app/c.yaml": null })).status.failed[0].reason).toContain("denied by policy");
    fleet.proxy.intercept = undefined;
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: ["DELETE c"] });
  });

  test("hazard: a terminating object is reported and left alone, then created again once it is gone", async () => {
    const fleet = await syncedPair();
    const path = fleet.path("configmaps", "c");
    const { metadata } = await cluster.patch(path, { metadata: { finalizers: ["example.com/slow"] } });
    expect((await fleet.change({ "app/c.yaml": null })).status.state).toBe("waiting");
    const back = await fleet.change({
      "app/c.yaml": configMap("c", fleet.ns),
      "app/keep.yaml": configMap("keep", fleet.ns, { mode: "b" }),
    });
    expect([back.code, back.status.state, back.writes]).toEqual([1, "waiting", ["PATCH keep"]]);
    expect(back.status.units[0]).toMatchObject({
      health: "deleting",
      message: expect.stringMatching(/since 20.*example\.com\/slow/),
    });

    await cluster.patch(path, { metadata: { finalizers: null } });
    expect((await fleet.sync()).status.state).toBe("synced");
    expect((await cluster.get(path)).metadata.uid).not.toBe(metadata.uid);
  });

  test("hazard: without an inventory nothing is pruned, and a cluster that has vanished is not built again unasked", async () => {
    const fleet = await syncedPair((ns) => ({ "shop.yaml": capiCluster("shop", ns) }));
    await forgetInventory(cluster);
    await cluster.remove(fleet.path("clusters", "shop", CAPI));
    await cluster.remove(fleet.path("machinedeployments", "shop-workers", CAPI));
    const held = await fleet.change({ "app/c.yaml": null });
    expect([held.writes, heldNames(held)]).toEqual([
      [],
      [`Cluster.cluster.x-k8s.io/${fleet.ns}/shop`, `ConfigMap/${fleet.ns}/c`],
    ]);
    expect((await fleet.sync()).writes).toEqual([]);
    const approved = await fleet.change(
      settings({ approvals: held.status.held.flatMap(({ approval }) => parse(approval)) }),
    );
    expect([approved.code, approved.writes.sort()]).toEqual([0, ["DELETE c", "PATCH shop", "PATCH shop-workers"]]);
  });

  test("hazard: a force-push to before a cluster existed is fetched, and the deletion held", async () => {
    const fleet = await syncedPair();
    await fleet.change({ "shop.yaml": capiCluster("shop", fleet.ns), "extra.yaml": configMap("extra", fleet.ns) });
    git(fleet.work, "reset", "--hard", fleet.first);
    const tip = fleet.push({ "app/keep.yaml": configMap("keep", fleet.ns, { mode: "rewritten" }) });

    // A new cache cannot have the commit that was overwritten.
    const lost = await fleet.sync("--cache-dir", scratch());
    expect([lost.status.revision, lost.writes]).toEqual([tip, ["PATCH keep"]]);
    expect(lost.status.held.find(({ object }) => object.endsWith("/extra")).reason).toContain("lost");
    const known = await fleet.sync();
    expect(known.writes).toEqual(["DELETE extra"]);
    expect(heldNames(known)).toContain(`Cluster.cluster.x-k8s.io/${fleet.ns}/shop`);
  });

  test("hazard: a dead API group and an unserved version are unknown, not absent, and the rest goes on", async () => {
    const definition = crd("dormant.example.com", "Widget");
    await install(cluster, [definition]);
    const fleet = await syncedPair((ns) => ({ "w.yaml": custom("dormant.example.com/v1", "Widget", ["w", ns]) }));
    const serve = async (served) => {
      const versions = definition.spec.versions.map((version) => ({ ...version, served }));
      await cluster.patch(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${definition.metadata.name}`, {
        spec: { versions },
      });
      await expect
        .poll(async () => (await cluster.servedResources()).includes("dormant.example.com/v1/widgets"))
        .toBe(served);
    };
    await serve(false);
    // The Service does not exist, so the API server contacts nothing.
    const spec = {
      group: "dead.example.com",
      version: "v1",
      groupPriorityMinimum: 1,
      versionPriority: 1,
      service: { name: "none", namespace: fleet.ns },
    };
    await cluster.create("/apis/apiregistration.k8s.io/v1/apiservices", {
      metadata: { name: "v1.dead.example.com" },
      spec,
    });

    await fleet.change({ "dead.yaml": custom("dead.example.com/v1", "Thing", ["t", fleet.ns]) });
    const blind = await fleet.change({ "w.yaml": null, "app/c.yaml": null });
    expect(blind.writes).toEqual(["DELETE c"]);
    expect(blind.status.failed.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/unknown.*does not answer/),
      expect.stringMatching(/unknown.*serves no version/),
    ]);
    await cluster.remove("/apis/apiregistration.k8s.io/v1/apiservices/v1.dead.example.com");
    await serve(true);
    expect((await fleet.change({ "dead.yaml": null })).writes).toEqual(["DELETE w"]);
  });
});
