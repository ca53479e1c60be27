// Checks on a real API server that a deletion takes nothing that is used, owned, or someone else's.

import { beforeAll, describe, expect, test } from "vitest";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { setFinalizers } from "../../support/controllers.ts";
import { configMap, crd, custom, deployment, secret, settings } from "../../support/objects.ts";
import { deletions, fleetOn, heldNames } from "../../support/on-cluster.ts";
import { printedApprovals } from "../../support/pasting.ts";
import { hasCluster } from "../../support/programs.ts";

describe.runIf(hasCluster)("deletions on a real API server", () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, [crd("example.com", "Backup")]));

  async function synced(files) {
    const fleet = await fleetOn(cluster, (ns) => ({ "keep.yaml": configMap("keep", ns), ...files(ns) }));
    expect((await fleet.sync()).code).toBe(0);
    return fleet;
  }

  test("the old ConfigMap and Secret stay until the last pod that uses them has ended", async () => {
    const envFrom = (suffix) => [{ configMapRef: { name: `map-${suffix}` } }, { secretRef: { name: `key-${suffix}` } }];
    const app = (ns, suffix) => ({
      "app.yaml": [
        deployment("web", ns, { envFrom: envFrom(suffix) }),
        configMap(`map-${suffix}`, ns),
        secret(`key-${suffix}`, ns, { key: "example" }),
      ],
    });
    const fleet = await synced((ns) => app(ns, "a"));
    const { spec } = await fleet.live("deployments", "web", "apps/v1");
    const ownerReferences = [
      { apiVersion: "apps/v1", kind: "ReplicaSet", name: "web-a", uid: "of-the-old-replica-set" },
    ];
    await cluster.create(fleet.path("serviceaccounts"), { metadata: { name: "default" } });
    await cluster.create(fleet.path("pods"), { metadata: { name: "old", ownerReferences }, spec: spec.template.spec });

    const rolling = await fleet.change(app(fleet.ns, "b"));
    expect([deletions(rolling), rolling.status.waiting.length]).toEqual([[], 2]);
    await cluster.patch(`${fleet.path("pods", "old")}/status`, { status: { phase: "Succeeded" } });
    expect(deletions(await fleet.sync()).sort()).toEqual(["DELETE key-a", "DELETE map-a"]);
  });

  test("what someone else's account and Ingress use stays", async () => {
    const service = custom("v1", "Service", ["web"], { ports: [{ port: 80 }] });
    const fleet = await synced((ns) => ({
      "used.yaml": [
        ...["pull", "tls", "spare"].map((name) => secret(name, ns, { key: "example" })),
        { ...service, metadata: { name: "web", namespace: ns } },
      ],
    }));
    await cluster.create(fleet.path("serviceaccounts"), {
      metadata: { name: "ci" },
      imagePullSecrets: [{ name: "pull" }],
    });
    await cluster.create(fleet.path("ingresses", "", "networking.k8s.io/v1"), {
      metadata: { name: "web" },
      spec: { tls: [{ secretName: "tls" }], defaultBackend: { service: { name: "web", port: { number: 80 } } } },
    });
    const pruned = await fleet.change({ "used.yaml": null });
    expect([deletions(pruned), heldNames(pruned).length]).toEqual([["DELETE spare"], 3]);
  });

  test("a workload stays while its successor, in another file, is refused", async () => {
    const fleet = await synced((ns) => ({ "web.yaml": deployment("web", ns) }));
    expect(deletions(await fleet.change({ "web.yaml": null, "shop.yaml": deployment("shop", "not-there") }))).toEqual(
      [],
    );
    expect((await fleet.change({ "shop.yaml": deployment("shop", fleet.ns) })).writes).toEqual([
      "PATCH shop",
      "DELETE web",
    ]);
  });

  test("an operator outlasts the resource whose finalizer it clears", async () => {
    const fleet = await synced((ns) => ({
      "backup.yaml": [deployment("operator", ns), custom("example.com/v1", "Backup", ["daily", ns])],
    }));
    const backup = fleet.path("backups", "daily", "example.com/v1");
    await setFinalizers(cluster, backup, ["example.com/clean-up"]);
    expect(deletions(await fleet.change({ "backup.yaml": null }))).toEqual(["DELETE daily"]);
    await setFinalizers(cluster, backup, []);
    expect(deletions(await fleet.sync())).toEqual(["DELETE operator"]);
  });

  test("the owner of a claim that is not even ours is held, until its waiver is pasted", async () => {
    const fleet = await synced((ns) => ({ "db.yaml": deployment("db", ns) }));
    const { uid } = (await fleet.live("deployments", "db", "apps/v1")).metadata;
    await cluster.create(fleet.path("persistentvolumeclaims"), {
      metadata: { name: "data", ownerReferences: [{ apiVersion: "apps/v1", kind: "Deployment", name: "db", uid }] },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    });
    const held = await fleet.change({ "db.yaml": null });
    expect([deletions(held), held.status.held[0].reason]).toEqual([
      [],
      expect.stringContaining(`It owns PersistentVolumeClaim/${fleet.ns}/data`),
    ]);
    expect(deletions(await fleet.change(settings({ approvals: printedApprovals(held) })))).toEqual(["DELETE db"]);
  });

  test("reverting an addition to someone else's object does not delete that object", async () => {
    const fleet = await synced(() => ({}));
    await cluster.create(fleet.path("configmaps"), configMap("dns", fleet.ns, { zones: "theirs" }));
    await fleet.change({ "dns.yaml": configMap("dns", fleet.ns, { extra: "ours" }) });
    expect(heldNames(await fleet.change({ "dns.yaml": null }))).toEqual([`ConfigMap/${fleet.ns}/dns`]);
    expect((await fleet.live("configmaps", "dns")).data.zones).toBe("theirs");
  });

  test("hazard: a key and a container that kubectl set before us go when git drops them", async () => {
    const sidecar = { name: "sidecar", image: "images.example.com/sidecar:1" };
    const objects = (ns, data, more) => {
      const web = deployment("web", ns);
      web.spec.template.spec.containers.push(...more);
      return [configMap("flags", ns, data), web];
    };
    const fleet = await fleetOn(cluster, (ns) => ({ "app.yaml": objects(ns, { mode: "a", debug: "on" }, [sidecar]) }));
    for (const object of objects(fleet.ns, { mode: "a", debug: "on", own: "kept" }, [sidecar]))
      cluster.kubectl(["apply", "--validate=false", "-f", "-"], JSON.stringify(object));
    await fleet.sync();

    expect((await fleet.change({ "app.yaml": objects(fleet.ns, { mode: "a" }, []) })).code).toBe(0);
    expect((await fleet.live("configmaps", "flags")).data).toEqual({ mode: "a", own: "kept" });
    expect((await fleet.live("deployments", "web", "apps/v1")).spec.template.spec.containers).toHaveLength(1);
    expect((await fleet.sync()).writes).toEqual([]);
  });

  test("a lost part of the inventory is reported, and what git dropped meanwhile is held", async () => {
    const fleet = await synced((ns) => ({ "dropped.yaml": configMap("dropped", ns) }));
    await cluster.remove("/api/v1/namespaces/fleetwright-system/configmaps/inventory-1");
    const lost = await fleet.change({ "dropped.yaml": null });
    expect(lost.status.failed).toMatchObject([{ object: "ConfigMap/fleetwright-system/inventory-1" }]);
    expect([deletions(lost), heldNames(lost)]).toEqual([[], [`ConfigMap/${fleet.ns}/dropped`]]);
    const approved = await fleet.change(settings({ approvals: printedApprovals(lost) }));
    expect([approved.status.state, deletions(approved)]).toEqual(["synced", ["DELETE dropped"]]);
  });

  test("an ignored image stays with its container when a sidecar is put first", async () => {
    const ignore = [{ objects: "Deployment.apps/*", fields: ["/spec/template/spec/containers/*/image"] }];
    const fleet = await synced((ns) => ({ ...settings({ ignore }), "web.yaml": deployment("web", ns) }));
    cluster.kubectl(["set", "image", "--namespace", fleet.ns, "deployment/web", "main=images.example.com/web:7"]);
    const withSidecar = deployment("web", fleet.ns);
    withSidecar.spec.template.spec.containers.unshift({ name: "proxy", image: "images.example.com/proxy:1" });
    await fleet.change({ "web.yaml": withSidecar });
    const { containers } = (await fleet.live("deployments", "web", "apps/v1")).spec.template.spec;
    expect(containers.map(({ image }) => image.split("/")[1])).toEqual(["proxy:1", "web:7"]);
  });
});
