// Installs an operator on a real API server, with OLM's CRDs and without.

import { beforeAll, describe, expect, test } from "vitest";
import { answer } from "../../support/api-proxy.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { condition, rollOut, unitOf } from "../../support/controllers.ts";
import { edited } from "../../support/editing.ts";
import { crd, custom, namespace, settings } from "../../support/objects.ts";
import { OLM, operatorFiles, operatorGroup, STRATEGY, strategyDeployment, UPGRADE } from "../../support/olm.ts";
import { playOlm } from "../../support/olm-stand-in.ts";
import { deletions, fleetOn } from "../../support/on-cluster.ts";
import { tellOperatorStory } from "../../support/operator-story.ts";
import { hasCluster } from "../../support/programs.ts";
import { REFERENCE, upstreamCrds } from "../../support/reference.ts";

const csvId = ({ ns }, version = "v1") => `ClusterServiceVersion.operators.coreos.com/${ns}/vault.${version}`;
const deploymentPath = (fleet, name = "vault") => fleet.path("deployments", name, "apps/v1");
const withoutHashes = (writes) => writes.map((write) => write.replace(/-[\da-f]{8}$/, ""));

describe.runIf(hasCluster)("without OLM", () => {
  const cluster = useControlPlane();

  test("the strategy is installed in order, healed, and cleaned up after its successor is ready", async () => {
    const helper = {
      [`${STRATEGY}/deployments/1`]: strategyDeployment("helper"),
      "csv/metadata/annotations": { team: "a" },
    };
    const fleet = await fleetOn(cluster, (ns) => edited(operatorFiles(ns), helper));
    const first = await fleet.sync();
    expect([first.code, first.writes[0], first.writes.slice(-2).sort()]).toEqual([
      0,
      `PATCH vaults.${fleet.ns}.example.com`,
      ["PATCH helper", "PATCH vault"],
    ]);
    expect(unitOf(first, csvId(fleet)).message).toMatch(/^Waiting: deployment vault/);
    const annotations = {
      team: "a",
      "olm.operatorGroup": "group",
      "olm.operatorNamespace": fleet.ns,
      "olm.targetNamespaces": fleet.ns,
    };
    expect((await cluster.get(deploymentPath(fleet))).spec.template.metadata.annotations).toEqual(annotations);
    await cluster.patch(deploymentPath(fleet), { spec: { template: { metadata: { annotations: { team: null } } } } });
    expect((await fleet.sync()).writes).toEqual(["PATCH vault"]);
    for (const name of ["vault", "helper"]) await rollOut(cluster, deploymentPath(fleet, name));
    const idle = await fleet.sync();
    expect([idle.writes, unitOf(idle, csvId(fleet)).health]).toEqual([[], "ready"]);

    const next = {
      ...UPGRADE,
      "csv/metadata/annotations": { team: "a" },
      [`${STRATEGY}/deployments/0/spec/replicas`]: 2,
    };
    const upgraded = await fleet.change({
      "next.yaml": edited(operatorFiles(fleet.ns), next)["csv.yaml"],
      ...settings({ deletion: { limit: 0 } }),
    });
    expect([deletions(upgraded), upgraded.status.state]).toEqual([[], "waiting"]);
    await rollOut(cluster, deploymentPath(fleet));
    expect(withoutHashes(deletions(await fleet.sync()))).toEqual([
      "DELETE helper",
      ...Array(4).fill("DELETE vault.v1-vault"),
    ]);
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: [] });
  });

  test("roles follow the namespaces that a group selects, and the account default is never deleted", async () => {
    const accounts = { [`${STRATEGY}/clusterPermissions/0/serviceAccountName`]: "default" };
    const fleet = await fleetOn(cluster, (ns) =>
      edited(operatorFiles(ns), {
        ...accounts,
        group: operatorGroup(ns, { selector: { matchLabels: { watched: ns } } }),
      }),
    );
    expect((await fleet.sync()).status.held[0].reason).toContain("no namespace to watch");
    for (const name of ["one", "two"])
      await cluster.create(
        "/api/v1/namespaces",
        edited({ "a.yaml": namespace(name) }, { "a/metadata/labels": { watched: fleet.ns } })["a.yaml"],
      );
    expect((await fleet.sync()).code).toBe(0);
    expect(
      cluster.kubectl([
        "auth",
        "can-i",
        "get",
        "secrets",
        "-n",
        "two",
        "--as",
        `system:serviceaccount:${fleet.ns}:vault`,
      ]),
    ).toBe("yes\n");
    const removed = await fleet.change({ "csv.yaml": null });
    expect([removed.code, deletions(removed).length, deletions(removed).includes("DELETE default")]).toEqual([
      0,
      10,
      false,
    ]);
  });

  test.each([
    [
      {
        "csv/webhookdefinitions": [
          {
            type: "ConversionWebhook",
            generateName: "a",
            sideEffects: "None",
            admissionReviewVersions: [],
            deploymentName: "vault",
          },
        ],
      },
      "InvalidStrategy",
    ],
    [{ "csv/minKubeVersion": "9.0.0" }, "needs Kubernetes 9.0.0"],
    [{ "csv/nativeAPIs": [{ group: "apps", version: "v9", kind: "Deployment" }] }, "needs Deployment in apps/v9"],
    [
      { "csv/customresourcedefinitions/required": [{ name: "as.example.com", version: "v1", kind: "A" }] },
      "CRD as.example.com",
    ],
  ])("nothing is made for %j", async (edits, reason) => {
    const fleet = await fleetOn(cluster, (ns) => edited(operatorFiles(ns), edits));
    const result = await fleet.sync();
    expect([result.code, result.writes.length, unitOf(result, csvId(fleet)).message]).toEqual([
      1,
      1,
      expect.stringContaining(reason),
    ]);
  });

  test("an unrecoverable error is not tried again until the commit changes", async () => {
    const fleet = await fleetOn(cluster, operatorFiles);
    fleet.proxy.intercept = ({ method, url }, response) =>
      method === "PATCH" && url.includes("/deployments/") && answer(response, 403, "no");
    expect((await fleet.sync()).status.failed).toMatchObject([
      { final: true, reason: expect.stringMatching(/^InsufficientPermissions/) },
    ]);
    fleet.proxy.intercept = undefined;
    expect(await fleet.sync()).toMatchObject({ code: 1, writes: [] });
    expect(await fleet.change({})).toMatchObject({ code: 0, writes: ["PATCH vault"] });
    await cluster.patch(`${deploymentPath(fleet)}/status`, {
      status: { observedGeneration: 1, conditions: [condition("Progressing", "False", "ProgressDeadlineExceeded")] },
    });
    expect(unitOf(await fleet.sync(), csvId(fleet))).toMatchObject({
      health: "failed",
      message: expect.stringMatching(/^Timeout/),
    });
  });

  test("a Subscription is blocked", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({
      "a.yaml": custom(OLM, "Subscription", ["a", ns], { name: "a", source: "b", sourceNamespace: "c" }),
    }));
    expect((await fleet.sync()).status.held[0].reason).toContain("needs OLM");
  });
});

describe.runIf(hasCluster)(`with ${REFERENCE ? "OLM's" : "stand-in"} CRDs`, () => {
  const cluster = useControlPlane();
  const standIns = [
    crd("operators.coreos.com", "ClusterServiceVersion", { versions: ["v1alpha1"] }),
    crd("operators.coreos.com", "OperatorGroup"),
  ];
  beforeAll(() => install(cluster, REFERENCE ? upstreamCrds("olm") : standIns));

  test.each(["olm", "direct"])(
    "an operator gets through upgrades, reverts and fixes in the mode %s",
    { timeout: 240_000 },
    (mode) => tellOperatorStory(cluster, mode, (ns) => playOlm(cluster, ns)),
  );

  test("roles come before the CSV, and OLM's rewrites, copies and deletions are left alone", async () => {
    const fleet = await fleetOn(cluster, operatorFiles);
    const path = (version) => fleet.path("clusterserviceversions", `vault.${version}`, OLM);
    const first = await fleet.sync();
    expect([first.code, first.writes.length, first.writes.at(-1)]).toEqual([0, 8, "PATCH vault.v1"]);

    const container = `${STRATEGY}/deployments/0/spec/template/spec/containers/0`;
    const rewritten = edited(
      { "csv.yaml": await cluster.get(path("v1")) },
      {
        "csv/cleanup": { enabled: false },
        "csv/apiservicedefinitions": {},
        [`${STRATEGY}/deployments/0/spec/strategy`]: {},
        [`${container}/resources/limits/cpu`]: "1",
        [`${container}/stdin`]: undefined,
        "csv/metadata/annotations": { "olm.operatorNamespace": fleet.ns },
      },
    )["csv.yaml"];
    expect((await cluster.call("PUT", path("v1"), rewritten)).status).toBe(200);
    const copy = { ...rewritten, metadata: { name: "vault.v1", labels: { "olm.copiedFrom": fleet.ns } } };
    await cluster.create(`/apis/${OLM}/namespaces/default/clusterserviceversions`, copy);
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: [], status: { drift: [] } });

    expect(
      await fleet.change(settings({ targets: [{ name: "default", providers: { olm: { mode: "direct" } } }] })),
    ).toMatchObject({ status: { state: "held" }, writes: [] });
    const upgraded = await fleet.change({
      "fleetwright.yaml": null,
      "next.yaml": edited(operatorFiles(fleet.ns), UPGRADE)["csv.yaml"],
    });
    expect([deletions(upgraded), upgraded.writes.at(-1)]).toEqual([[], "PATCH vault.v2"]);
    await cluster.patch(`${path("v2")}/status`, { status: { phase: "Succeeded" } });
    await cluster.remove(path("v1"));
    const done = await fleet.sync();
    expect([done.code, withoutHashes(done.writes)]).toEqual([0, Array(4).fill("DELETE vault.v1-vault")]);
    const beside = await fleet.change({
      "copy.yaml": edited(operatorFiles(fleet.ns), { "csv/metadata/namespace": "default", "csv/displayName": "Other" })[
        "csv.yaml"
      ],
    });
    expect(beside.status.held[0].reason).toContain("OLM's copy");
  });
});
