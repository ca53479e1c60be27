// Applies a Google Cloud cluster to a real API server, playing its controllers.

import { beforeAll, describe, expect, test } from "vitest";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { setFinalizers, settle, unitOf } from "../../support/controllers.ts";
import { edited } from "../../support/editing.ts";
import { google, googleCluster, VM } from "../../support/gcp.ts";
import { CAPI, CAPI_CRDS, configMap, crd, INFRA, secret, settings } from "../../support/objects.ts";
import { deletions, fleetOn, heldNames } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";
import { REFERENCE, servingOnly, upstreamCrds } from "../../support/reference.ts";

const GOOGLE = `${INFRA}/v1beta1`;
const STAND_INS = [
  ...CAPI_CRDS,
  crd("controlplane.cluster.x-k8s.io", "KubeadmControlPlane", { versions: ["v1beta2"] }),
  ...["GCPCluster", "GCPMachine", "GCPMachineTemplate"].map((kind) => crd(INFRA, kind, { versions: ["v1beta1"] })),
];
const CRDS = REFERENCE ? servingOnly("v1beta2", upstreamCrds("cluster-api", "gcp")) : STAND_INS;

describe.runIf(hasCluster)(`a Google Cloud cluster, with ${REFERENCE ? "upstream's" : "stand-in"} CRDs`, () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, CRDS));

  const filesFor = (ns) =>
    edited(googleCluster("shop", ns), {
      login: secret("google", ns, { credentials: "service-account-key" }),
      "infra/credentialsRef": { name: "google", namespace: ns },
    });

  async function created() {
    const fleet = await fleetOn(cluster, (ns) => ({ ...filesFor(ns), "keep.yaml": configMap("keep", ns) }));
    expect((await fleet.sync()).code).toBe(0);
    return Object.assign(fleet, {
      unit: `Cluster.cluster.x-k8s.io/${fleet.ns}/shop`,
      root: fleet.path("clusters", "shop", CAPI),
      infra: fleet.path("gcpclusters", "shop-infra", GOOGLE),
      workers: fleet.path("machinedeployments", "shop-web", CAPI),
    });
  }

  test("is created, scaled, healed and torn down", async () => {
    const fleet = await created();
    await cluster.patch(fleet.infra, { spec: { controlPlaneEndpoint: { host: "203.0.113.9", port: 443 } } });
    expect((await fleet.sync()).writes).toEqual([]);
    const scaled = await fleet.change(edited(filesFor(fleet.ns), { "md/replicas": 5 }));
    expect(scaled).toMatchObject({ code: 0, writes: ["PATCH shop-web"] });

    await cluster.patch(fleet.infra, { spec: { failureDomains: ["europe-west1-d"] } });
    expect(await fleet.sync()).toMatchObject({
      writes: ["PATCH shop-infra"],
      status: { drift: [{ by: "human", corrected: true }] },
    });
    const { spec, metadata } = await cluster.get(fleet.infra);
    expect(spec.controlPlaneEndpoint.host).toBe("203.0.113.9");
    expect(JSON.stringify(metadata.managedFields.find(({ manager }) => manager === "fleetwright"))).not.toContain(
      "Endpoint",
    );
    expect((await fleet.sync()).writes).toEqual([]);

    await setFinalizers(cluster, fleet.root, ["cluster.cluster.x-k8s.io"]);
    const held = await fleet.change(Object.fromEntries(Object.keys(filesFor(fleet.ns)).map((file) => [file, null])));
    expect([deletions(held), heldNames(held)]).toEqual([[], expect.arrayContaining([fleet.unit])]);
    expect(deletions(await fleet.change(settings({ approvals: [{ delete: fleet.unit }] })))).toEqual(["DELETE shop"]);
    await setFinalizers(cluster, fleet.root, []);
    const rest = deletions(await fleet.sync());
    expect([rest.length, rest.at(-1)]).toEqual([6, "DELETE google"]);
  });

  test("reports where it is, and Google's newest error", async () => {
    const fleet = await created();
    const daemon = await fleet.run();
    const status = () => unitOf({ status: fleet.status() }, fleet.unit);
    await cluster.patch(fleet.infra, { spec: { controlPlaneEndpoint: { host: "203.0.113.9", port: 443 } } });
    await cluster.patch(`${fleet.infra}/status`, { status: { ready: true, failureDomains: { "europe-west1-b": {} } } });
    await settle(cluster, fleet.root);
    const message = "endpoint 203.0.113.9:443; zones europe-west1-b; label capg-cluster-shop=owned";
    await expect.poll(status).toMatchObject({ provider: "gcp", health: "ready", message });

    const vm = google("GCPMachine", ["vm", fleet.ns], VM);
    vm.metadata.labels = { "cluster.x-k8s.io/cluster-name": "shop" };
    const { metadata } = await cluster.create(fleet.path("gcpmachines", "", GOOGLE), vm);
    const involvedObject = {
      apiVersion: GOOGLE,
      kind: "GCPMachine",
      name: "vm",
      namespace: fleet.ns,
      uid: metadata.uid,
    };
    for (const [name, message, hour] of [
      ["a", "Quota CPUS exceeded", 11],
      ["b", "image not found", 10],
    ]) {
      const event = { type: "Warning", reason: "GCPMachineReconcile", lastTimestamp: `2026-01-01T${hour}:00:00Z` };
      await cluster.create(fleet.path("events"), { metadata: { name }, involvedObject, message, ...event });
    }
    await expect
      .poll(status)
      .toMatchObject({ health: "degraded", message: `GCPMachine vm: Quota CPUS exceeded; ${message}` });
    await cluster.patch(`${fleet.path("gcpmachines", "vm", GOOGLE)}/status`, {
      status: { ready: true, instanceState: "TERMINATED" },
    });
    await expect.poll(status).toMatchObject({ health: "failed" });
    await daemon.stop();
    const eventReads = fleet.proxy.requests.filter(({ url }) => url.includes("/events"));
    expect(new Set(eventReads.map(({ url }) => url.includes("fieldSelector=type")))).toEqual(new Set([true]));
  });
});
