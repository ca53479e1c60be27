// Applies Cluster API clusters to a real API server, playing their controllers.

import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { setFinalizers, settle, unitOf } from "../../support/controllers.ts";
import { edited } from "../../support/editing.ts";
import {
  CAPI,
  CAPI_CRDS,
  capiCluster,
  configMap,
  crd,
  custom,
  INFRA,
  secret,
  settings,
} from "../../support/objects.ts";
import { deletions, fleetOn, heldNames } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";

const CONTROL = "controlplane.cluster.x-k8s.io";

describe.runIf(hasCluster)("Cluster API on a real API server", () => {
  const cluster = useControlPlane();
  beforeAll(() =>
    install(cluster, [
      ...CAPI_CRDS,
      crd(CONTROL, "KubeadmControlPlane", { versions: ["v1beta2"] }),
      crd("cluster.x-k8s.io", "ClusterClass", { versions: ["v1beta2"], plural: "clusterclasses" }),
    ]),
  );

  function shop(ns, options) {
    const [root, infra, md, template] = capiCluster("shop", ns, options);
    return { "cluster.yaml": root, "infra.yaml": infra, "md.yaml": md, "template.yaml": template };
  }

  async function syncedShop(edits = () => ({})) {
    let files = {};
    const fleet = await fleetOn(cluster, (ns) => {
      files = edited(shop(ns), edits(ns));
      return files;
    });
    expect(await fleet.sync()).toMatchObject({ code: 0 });
    return Object.assign(fleet, {
      unit: `Cluster.cluster.x-k8s.io/${fleet.ns}/shop`,
      root: fleet.path("clusters", "shop", CAPI),
      workers: fleet.path("machinedeployments", "shop-workers", CAPI),
      edit(more, others = {}) {
        files = edited(files, more);
        return fleet.change({ ...files, ...others });
      },
    });
  }

  const approving = ({ status }) => settings({ approvals: parse(status.held[0].approval) });

  test("an API server that does not serve its CRDs yet is unreachable, and a cluster keeps its time through that", async () => {
    const fleet = await syncedShop();
    const { since, health } = unitOf(await fleet.sync(), fleet.unit);
    const established = { type: "Established", status: "True", lastTransitionTime: "2020-01-01T00:00:00Z" };
    fleet.proxy.intercept = ({ url }, response) => {
      const oldCrd = {
        metadata: { name: url.split("/").at(-1) },
        spec: { versions: [{ served: true }] },
        status: { conditions: [established] },
      };
      if (url === "/apis") return response.end(JSON.stringify({ items: [] }));
      return url.includes("/customresourcedefinitions/") && response.end(JSON.stringify(oldCrd));
    };
    expect((await fleet.sync()).status).toMatchObject({
      state: "unreachable",
      message: expect.stringContaining("still starting"),
    });
    fleet.proxy.intercept = undefined;
    expect(unitOf(await fleet.sync(), fleet.unit)).toMatchObject({ since, health });
  });

  test("hazard: the Cluster goes first and alone, and its Secret last", async () => {
    const fleet = await syncedShop((ns) => ({
      "infra/credentialsRef": { name: "cloud", namespace: ns },
      login: secret("cloud", ns, { key: "cloud-key-1" }),
      keep: configMap("keep", ns),
    }));
    await setFinalizers(cluster, fleet.root, ["cluster.cluster.x-k8s.io"]);
    const held = await fleet.change(
      Object.fromEntries(["cluster", "infra", "md", "template", "login"].map((name) => [`${name}.yaml`, null])),
    );
    expect([held.code, deletions(held)]).toEqual([1, []]);
    expect(heldNames(held)).toContain(fleet.unit);

    expect(deletions(await fleet.change(settings({ approvals: [{ delete: fleet.unit }] })))).toEqual(["DELETE shop"]);
    expect(deletions(await fleet.sync())).toEqual([]);
    await setFinalizers(cluster, fleet.root, []);
    const rest = deletions(await fleet.sync());
    expect([rest.length, rest.at(-1)]).toEqual([4, "DELETE cloud"]);
  });

  test("hazard: the old template stays until its MachineSet is gone", async () => {
    const fleet = await syncedShop();
    const { template } = (await cluster.get(fleet.workers)).spec;
    await cluster.create(
      fleet.path("machinesets", "", CAPI),
      custom(CAPI, "MachineSet", ["old", fleet.ns], { clusterName: "shop", template }),
    );
    const rotated = await fleet.change(shop(fleet.ns, { template: "larger" }));
    expect(rotated.writes).toEqual(["PATCH larger", "PATCH shop-workers"]);
    await cluster.remove(fleet.path("machinesets", "old", CAPI));
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: ["DELETE shop-machines"] });
  });

  test("hazard: an autoscaled pool keeps its size through another edit", async () => {
    const bounds = { "min-size": "1", "max-size": "9" };
    const annotations = Object.fromEntries(
      Object.entries(bounds).map(([key, value]) => [
        `cluster.x-k8s.io/cluster-api-autoscaler-node-group-${key}`,
        value,
      ]),
    );
    const fleet = await syncedShop();
    await fleet.edit({ "md/metadata/annotations": annotations, "md/replicas": undefined });
    expect((await cluster.get(fleet.workers)).spec.replicas).toBe(2);
    await cluster.patch(fleet.workers, { spec: { replicas: 7 } });
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: [] });
    expect(await fleet.edit({ "md/metadata/labels": { team: "web" } })).toMatchObject({
      writes: ["PATCH shop-workers"],
    });
    expect((await cluster.get(fleet.workers)).spec.replicas).toBe(7);
  });

  test("hazard: a Ready from before an upgrade does not count", async () => {
    const fleet = await syncedShop();
    const healthNow = async () => unitOf(await fleet.sync(), fleet.unit).health;
    expect(await healthNow()).toBe("progressing");
    await settle(cluster, fleet.root);
    await settle(cluster, fleet.workers);
    expect(await healthNow()).toBe("ready");
    await fleet.edit({ "md/template/spec/version": "v1.33.2" });
    expect(await healthNow()).toBe("progressing");
    await settle(cluster, fleet.workers, { upToDateReplicas: 1 });
    expect(await healthNow()).toBe("progressing");
    await settle(cluster, fleet.workers, { upToDateReplicas: 2 });
    expect(await healthNow()).toBe("ready");
  });

  test("a cluster that someone has paused is left alone", async () => {
    const fleet = await syncedShop();
    await cluster.patch(fleet.root, { spec: { paused: true } });
    const paused = await fleet.edit({ "md/replicas": 3 });
    expect([paused.writes, unitOf(paused, fleet.unit).health]).toEqual([[], "suspended"]);
    await cluster.patch(fleet.root, { spec: { paused: null } });
    expect((await fleet.sync()).writes).toEqual(["PATCH shop-workers"]);
  });

  test("a push that breaks a rule on a change stops its unit alone, until it is waived", async () => {
    const infrastructureRef = { apiGroup: INFRA, kind: "DevMachineTemplate", name: "shop-machines" };
    const spec = { replicas: 3, version: "v1.33.1", machineTemplate: { spec: { infrastructureRef } } };
    const fleet = await syncedShop((ns) => ({
      cp: custom(`${CONTROL}/v1beta2`, "KubeadmControlPlane", ["shop-cp", ns], spec),
      "cluster/controlPlaneRef": { apiGroup: CONTROL, kind: "KubeadmControlPlane", name: "shop-cp" },
    }));
    const stopped = await fleet.edit(
      { "cp/version": "v1.35.1", "infra/note": "new" },
      { "keep.yaml": configMap("keep", fleet.ns) },
    );
    expect([stopped.code, stopped.writes]).toEqual([1, ["PATCH keep"]]);
    // A later commit is still compared with what was applied, not with its parent.
    const later = await fleet.change({ "keep.yaml": configMap("keep", fleet.ns, { mode: "b" }) });
    expect(later.writes).toEqual(["PATCH keep"]);
    expect(later.status.held).toMatchObject([{ object: fleet.unit, reason: expect.stringMatching(/^cp\.yaml:\d+: /) }]);
    // The real webhook refuses a skipped minor, so no waiver is offered. One that is written still counts.
    expect(later.status.held[0]).not.toHaveProperty("approval");
    const waiver = { target: "default", waive: "cluster-api/version-skipped", unit: fleet.unit, to: "v1.35.1" };
    expect(await fleet.change(settings({ approvals: [waiver] }))).toMatchObject({
      code: 0,
      writes: expect.arrayContaining(["PATCH shop-infra", "PATCH shop-cp"]),
    });
    // The waiver was for that change.
    expect(await fleet.edit({ "cp/version": "v1.33.1" })).toMatchObject({ code: 1, writes: [] });
  });

  test("healing drift may rescale a pool, but not replace its machines unasked", async () => {
    const fleet = await syncedShop();
    await cluster.patch(fleet.workers, { spec: { replicas: 5 } });
    expect((await fleet.sync()).writes).toEqual(["PATCH shop-workers"]);
    await cluster.patch(fleet.workers, { spec: { template: { spec: { version: "v1.33.5" } } } });
    const held = await fleet.sync();
    expect([held.code, held.writes, heldNames(held)]).toEqual([1, [], [fleet.unit]]);
    expect(await fleet.change(approving(held))).toMatchObject({ code: 0, writes: ["PATCH shop-workers"] });
  });

  test("a pool that is dropped from a topology needs an approval", async () => {
    const pools = ["web", "gpu"].map((name) => ({ name, class: "general", replicas: 2 }));
    const withPools = (ns, machineDeployments) => ({
      "cluster.yaml": custom(CAPI, "Cluster", ["shop", ns], {
        topology: { classRef: { name: "standard" }, version: "v1.33.1", workers: { machineDeployments } },
      }),
      "class.yaml": custom(CAPI, "ClusterClass", ["standard", ns], {
        infrastructure: holder,
        controlPlane: holder,
        workers: { machineDeployments: [{ class: "general", bootstrap: holder, infrastructure: holder }] },
      }),
      "template.yaml": custom(`${INFRA}/v1`, "DevMachineTemplate", ["any", ns]),
    });
    const holder = { templateRef: { apiVersion: `${INFRA}/v1`, kind: "DevMachineTemplate", name: "any" } };
    const fleet = await fleetOn(cluster, (ns) => withPools(ns, pools));
    expect((await fleet.sync()).code).toBe(0);
    const held = await fleet.change(withPools(fleet.ns, [pools[0]]));
    expect([held.writes, held.status.held[0].approval]).toEqual([[], expect.stringContaining("/shop#gpu")]);
    expect(await fleet.change(approving(held))).toMatchObject({ code: 0, writes: ["PATCH shop"] });
  });
});
