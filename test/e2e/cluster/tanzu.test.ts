// Applies a Tanzu manifest to a real API server, playing the Supervisor.

import { beforeAll, describe, expect, test } from "vitest";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { settle, unitOf } from "../../support/controllers.ts";
import { edited } from "../../support/editing.ts";
import { CAPI, configMap, crd, secret, settings } from "../../support/objects.ts";
import { deletions, fleetOn, heldNames } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";
import { REFERENCE, servingOnly, upstreamCrds } from "../../support/reference.ts";
import { POOL, tanzuFiles } from "../../support/tanzu.ts";

const versions = ["v1beta2"];
const STAND_INS = [
  crd("cluster.x-k8s.io", "Cluster", { versions }),
  crd("cluster.x-k8s.io", "ClusterClass", { versions, plural: "clusterclasses" }),
];
const upstream = (version) => ["upstream's", version, servingOnly(version, upstreamCrds("cluster-api"))];
const SERVERS = REFERENCE ? ["v1beta2", "v1beta1"].map(upstream) : [["stand-in", "v1beta2", STAND_INS]];

describe.runIf(hasCluster).each(SERVERS)("a Tanzu manifest, with %s CRDs at %s", (crdsOf, version, crds) => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, crds));

  test("is created, scaled, healed and torn down", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ ...tanzuFiles(ns), "keep.yaml": configMap("keep", ns) }));
    const [unit, path] = [
      `Cluster.cluster.x-k8s.io/${fleet.ns}/orders`,
      fleet.path("clusters", "orders", `cluster.x-k8s.io/${version}`),
    ];
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: ["PATCH keep", "PATCH orders"] });

    // The Supervisor's webhook rewrites the version within our own request, so the field stays ours.
    const { apiVersion, kind, spec } = await cluster.get(path);
    const resolved = {
      apiVersion,
      kind,
      spec: { ...spec, topology: { ...spec.topology, version: "v1.28.8+vmware.1" } },
    };
    await cluster.call("PATCH", `${path}?fieldManager=fleetwright`, resolved, "application/apply-patch+yaml");
    await settle(cluster, path);
    const idle = await fleet.sync();
    expect([idle.code, idle.writes, unitOf(idle, unit).message]).toEqual([0, [], "waiting for its kubeconfig"]);
    await cluster.create(fleet.path("secrets"), {
      ...secret("orders-kubeconfig", fleet.ns, { value: "admin" }),
      type: "cluster.x-k8s.io/secret",
    });
    expect(unitOf(await fleet.sync(), unit).health).toBe("ready");

    const scaled = await fleet.change(edited(tanzuFiles(fleet.ns), { [`${POOL}/spec/replicas`]: 6 }));
    expect(scaled).toMatchObject({ code: 0, writes: ["PATCH orders"] });
    const grown = {
      [`${POOL}/spec/replicas`]: 6,
      "cluster/topology/nodePools/2": { info: { name: "gpu" }, spec: { class: "node-pool", replicas: 1 } },
    };
    expect(await fleet.change(edited(tanzuFiles(fleet.ns), grown))).toMatchObject({
      code: 0,
      writes: ["PATCH orders"],
    });
    await cluster.patch(path, { spec: { topology: { controlPlane: { replicas: 5 } } } });
    expect(await fleet.sync()).toMatchObject({
      writes: ["PATCH orders"],
      status: { drift: [{ by: "human", corrected: true }] },
    });
    expect((await cluster.get(path)).spec.topology).toMatchObject({
      version: "v1.28.8+vmware.1",
      controlPlane: { replicas: 3 },
    });
    expect((await fleet.sync()).writes).toEqual([]);

    const held = await fleet.change({ "cluster.yaml": null });
    expect([deletions(held), heldNames(held)]).toEqual([[], [unit]]);
    expect(await fleet.change(settings({ approvals: [{ delete: unit }] }))).toMatchObject({
      code: 0,
      writes: ["DELETE orders"],
    });
  });

  test.runIf(crdsOf === "stand-in")("a class that becomes a reference copy is left where it is", async () => {
    const ownClass = (ns) => edited(tanzuFiles(ns), { cluster: undefined, "class/metadata/annotations": undefined });
    const fleet = await fleetOn(cluster, (ns) => ({ ...ownClass(ns), "keep.yaml": configMap("keep", ns) }));
    expect((await fleet.sync()).writes).toContain("PATCH standard");
    expect(await fleet.change({ "class.yaml": tanzuFiles(fleet.ns)["class.yaml"] })).toMatchObject({
      code: 0,
      writes: [],
    });
    expect(await fleet.live("clusterclasses", "standard", CAPI)).toBeDefined();
  });
});
