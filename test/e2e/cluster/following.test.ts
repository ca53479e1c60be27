// Takes over from Flux and Argo CD on a real API server. Flux's own CRDs and build are real; no controller runs.

import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { useControlPlane } from "../../support/control-plane.ts";
import { condition, rollOut } from "../../support/controllers.ts";
import { application, bootstrap, kustomization, PRUNING } from "../../support/entry-points.ts";
import { applyAsFlux, installFlux } from "../../support/flux.ts";
import { annotated, configMap, deployment, secret, settings } from "../../support/objects.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster, programs, scratch } from "../../support/programs.ts";
import { git, writeFiles } from "../../support/repo.ts";

const FOLLOW = settings({ targets: [{ name: "default", follow: ["site"] }] });
const RBAC = "rbac.authorization.k8s.io/v1";

describe.runIf(hasCluster && programs.flux && programs.kustomize)("entry points on a real API server", () => {
  const cluster = useControlPlane();
  beforeAll(() => installFlux(cluster));

  function applyEntryPoint(files, entry) {
    const folder = writeFiles(scratch(), { ...files, "entry.yaml": entry });
    applyAsFlux(cluster, {
      name: entry.metadata.name,
      path: join(folder, entry.spec.path),
      file: join(folder, "entry.yaml"),
    });
  }

  test("a Flux repository goes from report-only to adopted, and no object is made anew", async () => {
    let files = {};
    const fleet = await fleetOn(cluster, (ns) => {
      const patches = [
        { target: { kind: "Deployment" }, patch: '[{"op": "add", "path": "/spec/replicas", "value": "${COPIES}"}]' },
      ];
      const app = {
        targetNamespace: ns,
        patches,
        dependsOn: [{ name: "infra" }],
        postBuild: { substitute: { COPIES: "3" } },
      };
      files = {
        ...bootstrap("site"),
        "site/infra.yaml": kustomization("infra", "./infra", { targetNamespace: ns }),
        "site/app.yaml": kustomization("app", "./app", {
          ...app,
          images: [{ name: "images.example.com/web", newTag: "2" }],
        }),
        "infra/settings.yaml": configMap("settings"),
        "app/kustomization.yaml": {
          resources: ["web.yaml"],
          configMapGenerator: [{ name: "made", literals: ["a=b"] }],
        },
        "app/web.yaml": deployment("web", undefined, { envFrom: [{ configMapRef: { name: "made" } }] }),
      };
      return files;
    });
    for (const entry of [files["site/flux-system/gotk-sync.yaml"][1], files["site/infra.yaml"], files["site/app.yaml"]])
      applyEntryPoint(files, entry);
    const everything = () =>
      JSON.parse(cluster.kubectl(["get", "configmaps,deployments,kustomizations,gitrepositories", "-A", "-o", "json"]))
        .items.filter(({ metadata }) => [fleet.ns, "flux-system"].includes(metadata.namespace))
        .map(({ metadata: { name, uid }, spec, data }) => ({ name, uid, spec, data }));
    const before = everything();
    expect(before).toHaveLength(7);

    expect((await fleet.sync("--follow", "--report-only")).writes).toEqual([]);
    expect(fleet.status("site").held.map(({ reason }) => reason)).toEqual(
      Array(4).fill(expect.stringMatching(/^Flux manages it.* would change none of its fields/)),
    );

    expect((await fleet.sync("--follow", "--adopt")).code).toBe(0);
    expect([fleet.status("site").state, everything()]).toEqual(["synced", before]);
    expect((await fleet.sync("--follow")).writes).toEqual([]);
    const { metadata } = await fleet.live("deployments", "web", "apps/v1");
    expect(metadata.managedFields.map(({ manager }) => manager)).toEqual(["fleetwright"]);
    expect(
      (await fleet.change({ "infra/settings.yaml": configMap("settings", undefined, { mode: "b" }) }, "--follow"))
        .writes,
    ).toEqual(["PATCH settings"]);
  });

  test("the daemon waits for a dependency's health, and reads variables from the cluster", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({
      ...FOLLOW,
      "site/db.yaml": kustomization("db", "./db", { wait: true }, ns),
      "site/web.yaml": kustomization(
        "web",
        "./web",
        { dependsOn: [{ name: "db" }], postBuild: { substituteFrom: [{ kind: "Secret", name: "vars" }] } },
        ns,
      ),
      "db/db.yaml": deployment("db", ns),
      "web/web.yaml": configMap("web", ns, { url: "https://${HOST}/" }),
    }));
    await cluster.create(fleet.path("secrets"), secret("vars", fleet.ns, { HOST: "marker.example.com" }));
    const daemon = await fleet.run();
    await expect
      .poll(() => fleet.status()?.waiting[0]?.reason)
      .toMatch(/waits for Kustomization .*\/db.* is progressing/);
    expect(await fleet.live("configmaps", "web")).toBeUndefined();
    await rollOut(cluster, fleet.path("deployments", "db", "apps/v1"));
    await expect
      .poll(async () => (await fleet.live("configmaps", "web"))?.data)
      .toEqual({ url: "https://marker.example.com/" });
    await cluster.patch(fleet.path("configmaps", "web"), { data: { url: "by hand" } });
    await expect.poll(() => fleet.status().drift).toMatchObject([{ corrected: true }]);
    const inventory = await cluster.get("/api/v1/namespaces/fleetwright-system/configmaps");
    expect(
      JSON.stringify([await daemon.stop(), inventory, git(fleet.origin, "log", "-p", "fleet-status")]),
    ).not.toContain("marker");
  });

  test("a tenant's objects are written and deleted with the tenant's rights", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({
      ...FOLLOW,
      "site/tenant.yaml": kustomization("tenant", "./tenant", { serviceAccountName: "tenant" }, ns),
      "tenant/own.yaml": configMap("own", ns),
      "tenant/outside.yaml": configMap("outside", "default"),
      "tenant/children.yaml": [
        kustomization("child", "./child", {}, ns),
        kustomization("escape", "./escape", { serviceAccountName: "admin" }),
      ],
      "child/inherited.yaml": configMap("inherited", "default"),
      "escape/escaped.yaml": configMap("escaped", ns),
    }));
    const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["create", "patch"] }];
    await cluster.create(fleet.path("roles", "", RBAC), { metadata: { name: "tenant" }, rules });
    cluster.kubectl([
      "create",
      "rolebinding",
      "tenant",
      "-n",
      fleet.ns,
      "--role=tenant",
      `--serviceaccount=${fleet.ns}:tenant`,
    ]);
    const forbidden = expect.stringMatching(`"system:serviceaccount:${fleet.ns}:tenant" cannot`);

    const { status } = await fleet.sync();
    expect(status).toMatchObject({
      failed: ["inherited", "outside"].map((name) => ({ object: `ConfigMap/default/${name}`, reason: forbidden })),
      held: [
        {
          object: `ConfigMap/${fleet.ns}/escaped`,
          reason: expect.stringContaining("only a service account of that namespace"),
        },
      ],
    });
    const dropped = await fleet.change({ "tenant/own.yaml": null });
    expect(dropped.status.failed).toContainEqual({ object: `ConfigMap/${fleet.ns}/own`, reason: forbidden });
    expect(await fleet.live("configmaps", "own")).toBeDefined();
  });

  test("an Application's hook runs first, once for each change to it", async () => {
    const hook = (image) => {
      const template = { spec: { restartPolicy: "Never", containers: [{ name: "run", image }] } };
      return annotated(
        { apiVersion: "batch/v1", kind: "Job", metadata: { name: "migrate" }, spec: { template } },
        { "argocd.argoproj.io/hook": "PreSync" },
      );
    };
    const fleet = await fleetOn(cluster, (ns) => ({
      ...FOLLOW,
      "site/app.yaml": application("app", "app", {
        destination: { name: "in-cluster", namespace: `${ns}-made` },
        syncPolicy: { ...PRUNING.syncPolicy, syncOptions: ["CreateNamespace=true"] },
      }),
      "app/all.yaml": [hook("tool:1"), configMap("web")],
    }));
    const now = new Date().toISOString();
    const finish = () =>
      cluster.patch(`/apis/batch/v1/namespaces/${fleet.ns}-made/jobs/migrate/status`, {
        status: {
          startTime: now,
          completionTime: now,
          succeeded: 1,
          conditions: [condition("SuccessCriteriaMet"), condition("Complete")],
        },
      });

    const first = await fleet.sync();
    expect([first.writes, first.status.waiting[0].reason]).toEqual([
      [`PATCH ${fleet.ns}-made`, "PATCH migrate"],
      expect.stringContaining("the PreSync hooks"),
    ]);
    await finish();
    expect((await fleet.sync()).writes).toEqual(["PATCH web"]);
    const upgrade = await fleet.change({
      "app/all.yaml": [hook("tool:2"), configMap("web", undefined, { mode: "b" })],
    });
    expect(upgrade.writes).toEqual(["DELETE migrate", "PATCH migrate"]);
    await finish();
    expect([(await fleet.sync()).writes, (await fleet.sync()).writes]).toEqual([["PATCH web"], []]);
  });
});
