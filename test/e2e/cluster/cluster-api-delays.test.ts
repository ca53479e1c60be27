// Meets the delays and passing states of Cluster API's controllers on a real API server, with stand-ins playing them.

import { beforeAll, describe, expect, test } from "vitest";
import { answer } from "../../support/api-proxy.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { deferringVersions, playClusterApi, unitOf } from "../../support/controllers.ts";
import { plainCluster, topologyCluster } from "../../support/dev-clusters.ts";
import { edited } from "../../support/editing.ts";
import { CAPI, crd, INFRA, settings } from "../../support/objects.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";
import { inFolder } from "../../support/real-fleet.ts";

const versions = ["v1beta2"];
const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const withFields = (properties) => ({ ...open, properties });
/** As in the real CRD, the variables are merged by name, so that one which the webhook has added stays. */
const variables = {
  type: "array",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["name"],
  items: { ...withFields({ name: { type: "string" } }), required: ["name"] },
};
const kindsOf = (group, ...kinds) => kinds.map((kind) => crd(group, kind, { versions }));
const CRDS = [
  crd("cluster.x-k8s.io", "Cluster", { versions, spec: withFields({ topology: withFields({ variables }) }) }),
  crd("cluster.x-k8s.io", "ClusterClass", { versions, plural: "clusterclasses" }),
  ...kindsOf("cluster.x-k8s.io", "MachineDeployment", "MachineSet", "Machine"),
  ...kindsOf("controlplane.cluster.x-k8s.io", "KubeadmControlPlaneTemplate"),
  ...kindsOf("bootstrap.cluster.x-k8s.io", "KubeadmConfigTemplate"),
  ...kindsOf(INFRA, "DevCluster", "DevClusterTemplate", "DevMachineTemplate"),
];

const withoutControlPlane = (ns) =>
  edited(plainCluster(ns), { cp: undefined, masters: undefined, "cluster/controlPlaneRef": undefined });
const GREETING = { "cluster/topology/variables/1": { name: "greeting", value: "hi" } };

describe.runIf(hasCluster)("Cluster API's delays", () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, CRDS));

  /** A fleet whose cluster is ready. */
  async function built(make, others = () => ({})) {
    const filesOf = (ns, edits = {}) => edited(make(ns), { namespace: undefined, ...edits });
    const fleet = await fleetOn(cluster, (ns) => ({ ...filesOf(ns), ...others(ns) }));
    expect(await fleet.sync()).toMatchObject({ code: 0 });
    const controllers = playClusterApi(cluster, fleet.ns);
    await controllers.build();
    const health = (result) => unitOf(result, `Cluster.cluster.x-k8s.io/${fleet.ns}/shop`).health;
    expect(health(await fleet.sync())).toBe("ready");
    return Object.assign(fleet, { controllers, health, edit: (edits) => fleet.change(filesOf(fleet.ns, edits)) });
  }

  test.each([
    ["with a topology", topologyCluster, GREETING],
    ["without a topology", withoutControlPlane, { "md/template/spec/failureDomain": "east" }],
  ])("a cluster %s keeps its turn until its last controller is done", async (_, make, edits) => {
    const ahead = (ns, more) => inFolder("ahead", edited(make(`${ns}-ahead`), more));
    const oneAtATime = settings({ targets: [{ name: "default", rollout: { maxConcurrent: 1 } }] });
    const fleet = await built(make, (ns) => ({ ...ahead(ns, {}), ...oneAtATime }));
    const first = playClusterApi(cluster, `${fleet.ns}-ahead`);
    await first.build();
    await fleet.sync();

    // Turns go by name, and "-" sorts before "/".
    fleet.push(ahead(fleet.ns, edits));
    expect((await fleet.edit(edits)).writes).toHaveLength(1);
    for await (const state of first.replaceWorker()) {
      const result = await fleet.sync();
      expect(result.writes, state).toEqual([]);
      expect(unitOf(result, `Cluster.cluster.x-k8s.io/${fleet.ns}-ahead/shop`).health, state).toBe("progressing");
    }
    expect((await fleet.sync()).writes).toHaveLength(1);
  });

  test("a cluster has not failed while its class is being reconciled", async () => {
    const fleet = await built(topologyCluster);
    await fleet.edit({ "class/variables/2/schema/openAPIV3Schema/maxLength": 20 });
    for await (const state of fleet.controllers.reconcileClass()) {
      expect(fleet.health(await fleet.sync()), state).toBe("progressing");
    }
  });

  test("a version that the webhook defers waits, and is applied when the webhook takes it", async () => {
    const fleet = await built(topologyCluster);
    fleet.proxy.intercept = deferringVersions;
    const deferred = await fleet.edit({ "cluster/topology/version": "v1.33.2" });
    expect(deferred.status).toMatchObject({ state: "waiting", failed: [] });
    fleet.proxy.intercept = undefined;
    expect((await fleet.sync()).writes).toEqual(["PATCH shop"]);
  });

  test("a variable may be set in git although its stored default has another place in the live list", async () => {
    const fleet = await built(topologyCluster);
    await fleet.controllers.storeDefault("greeting", "hello");
    const owner = { "cluster/topology/variables/1": { name: "owner", value: "ops" } };
    await fleet.edit(owner);
    const result = await fleet.edit({ ...owner, "cluster/topology/variables/2": { name: "greeting", value: "hi" } });
    expect(result).toMatchObject({ code: 0, writes: ["PATCH shop"] });
  });

  test("a variable that was edited by hand is not set back because git changes another", async () => {
    const fleet = await built(topologyCluster);
    const byHand = [{ name: "logs", value: { folder: "/tmp" } }];
    await cluster.patch(fleet.path("clusters", "shop", CAPI), { spec: { topology: { variables: byHand } } });
    const result = await fleet.edit({ "cluster/topology/variables/1": { name: "owner", value: "ops" } });
    expect(result).toMatchObject({ writes: [], status: { state: "held" } });
  });

  test("without the right to list Machines, a cluster is still ready, and its target has not failed", async () => {
    const fleet = await built(topologyCluster);
    fleet.proxy.intercept = ({ url }, response) => url.includes("/machines?") && answer(response, 403, "forbidden");
    const result = await fleet.sync();
    expect(fleet.proxy.requests.some(({ url }) => url.includes("/machines?"))).toBe(true);
    expect(result.status).toMatchObject({ state: "synced", failed: [] });
    expect(fleet.health(result)).toBe("ready");
  });
});
