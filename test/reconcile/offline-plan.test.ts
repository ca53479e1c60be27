// What `plan` says of a change: the machines that it touches, its holds and its waivers.

import { expect, test } from "vitest";
import { parse } from "yaml";
import { planOffline } from "../../src/reconcile/offline-plan.ts";
import { CLASSIC, TO_V1BETA2, TOPOLOGY } from "../support/capi.ts";
import { check, loader } from "../support/check.ts";
import { fleetwright } from "../support/cli.ts";
import { edited } from "../support/editing.ts";
import { inMode, RACK, SITE, servers, upgradeTo, WEB } from "../support/eksa.ts";
import { settings } from "../support/objects.ts";
import { createRepo, writeFiles } from "../support/repo.ts";

async function plan(files, edits) {
  const head = await check(edited(files, edits), files);
  return { ...(await planOffline(loader, head, await check(files))), findings: head.findings };
}

/** "unit +added ~replaced -removed" for each change that touches machines. */
const summary = ({ changes }) =>
  changes
    .filter(({ groups }) => groups.length > 0)
    .map(
      ({ unit, machines }) => `${unit.split("/").at(-1)} +${machines.added} ~${machines.replaced} -${machines.removed}`,
    )
    .sort();

const POOLS = "cluster/topology/workers/machineDeployments";
const renamed = (object, name) => ({ ...object, metadata: { ...object.metadata, name } });

test.each([
  ["a control plane's version", CLASSIC, { "cp/version": "v1.33.1" }, ["shop +0 ~3 -0"]],
  ["its DNS image", CLASSIC, { "cp/kubeadmConfigSpec/clusterConfiguration/dns/imageTag": "v1.12.0" }, []],
  [
    "a rotated template, and more workers",
    CLASSIC,
    {
      next: renamed(CLASSIC["machines.yaml"], "next"),
      "md/template/spec/infrastructureRef/name": "next",
      "md/replicas": 5,
    },
    ["shop +1 ~4 -0"],
  ],
  ["a template edited in place", CLASSIC, { "machines/template/spec/size": 2 }, []],
  ["a forced rollout", CLASSIC, { "md/rolloutAfter": "2030-01-01T00:00:00Z" }, ["shop +0 ~4 -0"]],
  ["a topology's version", TOPOLOGY, { "cluster/topology/version": "v1.33.1" }, ["shop +0 ~9 -0"]],
  [
    "a class's template",
    TOPOLOGY,
    { "class/workers/machineDeployments/1/infrastructure/templateRef/name": "small" },
    ["lab +0 ~2 -0", "shop +0 ~2 -0"],
  ],
  [
    "a default that running clusters have stored already",
    TOPOLOGY,
    { "class/variables/1/schema/openAPIV3Schema/default": 50 },
    [],
  ],
  [
    "a variable that no patch reads",
    TOPOLOGY,
    { "cluster/topology/variables/1": { name: "ports", value: { last: 2 } } },
    [],
  ],
  [
    "a class's health check",
    TOPOLOGY,
    { "class/workers/machineDeployments/0/healthCheck/checks/nodeStartupTimeoutSeconds": 60 },
    [],
  ],
  ["a bare-metal upgrade", SITE, upgradeTo("1.33"), ["shop +0 ~5 -0"]],
  ["the same, rendered", { ...SITE, ...inMode("rendered") }, upgradeTo("1.33"), ["shop +0 ~5 -0"]],
  [
    "a certificate name",
    SITE,
    { "cluster/controlPlaneConfiguration/certSans": ["api.example.com"] },
    ["shop +0 ~3 -0"],
  ],
  ["a smaller group", SITE, { [`${WEB}/count`]: 1 }, ["shop +0 ~0 -1"]],
  ["a cluster's removal", SITE, { cluster: undefined }, ["shop +0 ~0 -5"]],
])("%s", async (_, files, edits, expected) => {
  expect(summary(await plan(files, edits))).toEqual(expected);
});

test.each([
  ["a moved file", CLASSIC, { md: undefined, "elsewhere.yaml": CLASSIC["md.yaml"] }],
  ["a conversion to v1beta2", CLASSIC, TO_V1BETA2],
  [
    "a version without its v, and a duration in other units",
    CLASSIC,
    { "cp/version": "1.32.4", "cp/machineTemplate/nodeDrainTimeout": "600s" },
  ],
  [
    "defaults written out",
    SITE,
    {
      "dc/isoBoot": false,
      [`${WEB}/upgradeRolloutStrategy`]: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
    },
  ],
  [
    "hardware.csv saved by a spreadsheet",
    SITE,
    { "hardware.csv": `\ufeff${SITE["hardware.csv"].replaceAll(",", ";").replaceAll(":0a:", ":0A:")}` },
  ],
])("%s is no change", async (_, files, edits) => {
  expect(await plan(files, edits)).toMatchObject({ changes: [], held: [], unplanned: [] });
});

test.each([
  [TOPOLOGY, { [`${POOLS}/1`]: undefined }, "Cluster.cluster.x-k8s.io/retail/shop#gpu"],
  [CLASSIC, { md: undefined, mhc: undefined }, "MachineDeployment.cluster.x-k8s.io/retail/web"],
  [SITE, { [`${WEB}/name`]: "www" }, "Cluster.anywhere.eks.amazonaws.com/fra/shop#web"],
  [SITE, { "hardware.csv": servers(RACK.slice(0, 7)) }, "Hardware.tinkerbell.org/eksa-system/node-8"],
])("%#: what will be held comes with the line that releases it", async (files, edits, name) => {
  const approvals = (await plan(files, edits)).held.flatMap(({ approval }) => (approval ? parse(approval) : []));
  expect(approvals).toEqual([{ target: "default", delete: name }]);
  expect((await plan(files, { ...edits, ...settings({ approvals }) })).held).toEqual([]);
  expect((await check({ ...files, ...settings({ approvals }) })).findings.map(({ rule }) => rule)).toContain(
    "config/approval-in-wait",
  );
});

test("a waiver that is written for a downgrade lets that value through, and no other", async () => {
  const lowered = (version, more) => plan(TOPOLOGY, { "cluster/topology/version": version, ...more });
  const found = ({ findings }) => findings.find(({ rule }) => rule === "cluster-api/version-lowered");
  const waiver = {
    target: "default",
    waive: "cluster-api/version-lowered",
    unit: "Cluster.cluster.x-k8s.io/retail/shop",
    to: "v1.32.3",
  };
  const waived = settings({ approvals: [waiver] });
  expect([found(await lowered("v1.32.3", waived)).severity, found(await lowered("v1.32.2", waived)).severity]).toEqual([
    "warning",
    "error",
  ]);
});

const RENDERED = { ...SITE, ...inMode("rendered") };
const RELABELLED = { [`${WEB}/labels`]: { tier: "front" } };
const NEW_ENDPOINT = { "cluster/controlPlaneConfiguration/endpoint/host": "10.20.0.201" };

test.each([
  ["tinkerbell/version-step", SITE, upgradeTo("1.31"), "Pin it at 1.32"],
  ["tinkerbell/version-step", SITE, upgradeTo("1.34"), "Go through each minor"],
  ["tinkerbell/immutable", SITE, RELABELLED, "Keep the old value"],
  ["tinkerbell/immutable", RENDERED, NEW_ENDPOINT, "Keep the old value"],
  ["cluster-api/version-lowered", TOPOLOGY, { "cluster/topology/version": "v1.32.3" }, "Pin it at v1.32.4"],
  ["cluster-api/version-skipped", CLASSIC, { "cp/version": "v1.34.1" }, "Go through each minor"],
])("%#: %s is refused by the system, so its fix offers no waiver", async (rule, files, edits, advice) => {
  const { fix } = (await plan(files, edits)).findings.find((found) => found.rule === rule);
  expect(fix).toContain(advice);
  expect(fix).not.toContain("spec.approvals");
});

test("a rendered cluster meets no webhook of EKS Anywhere, so the waiver is offered, and works", async () => {
  const immutable = ({ findings }) => findings.find(({ rule }) => rule === "tinkerbell/immutable");
  const approvals = parse(immutable(await plan(RENDERED, RELABELLED)).fix.split("spec.approvals: ")[1]);
  const waived = await plan(RENDERED, { ...RELABELLED, ...inMode("rendered", { approvals }) });
  expect(immutable(waived).severity).toBe("warning");
});

test("a file that cannot be read plans no deletion", async () => {
  expect(await plan(SITE, { cluster: "a: [" })).toMatchObject({ changes: [], held: [], unplanned: ["default"] });
});

test("the command says what is reinstalled, which spares are left, and which servers may be wiped", async () => {
  const repo = createRepo(edited(SITE, { [`${WEB}/count`]: 4 }));
  const run = (format) => fleetwright(["plan", repo.work, "--base", "HEAD", "--format", format]);
  expect(await run("text")).toMatchObject({ code: 0, stdout: expect.stringMatching(/No changes\.\n$/) });
  writeFiles(
    repo.work,
    edited(SITE, { [`${WEB}/count`]: 4, ...upgradeTo("1.33"), "hardware.csv": servers([...RACK, "type=cp"]) }),
  );

  const { code, stdout } = await run("json");
  const { changes, pools } = JSON.parse(stdout);
  expect([code, changes.at(-1)]).toMatchObject([
    1,
    {
      target: "default",
      unit: "Cluster.anywhere.eks.amazonaws.com/fra/shop",
      action: "update",
      machines: { added: 0, replaced: 7, removed: 0 },
      reasons: expect.arrayContaining(["kubernetesVersion 1.32 to 1.33"]),
    },
  ]);
  const spares = [
    { group: "shop/control plane", spare: 2 },
    { group: "shop/web", spare: 0 },
  ];
  const racks = [{ name: "", servers: Array.from({ length: 9 }, (_, index) => `node-${index + 1}`) }];
  expect(pools).toEqual([
    {
      target: "default",
      name: "mgmt",
      racks,
      outOfService: [],
      servers: 9,
      used: 7,
      spares,
      becomeClaimable: ["node-9"],
    },
  ]);
  expect((await run("text")).stdout).toMatch(
    /web: 4 machines replaced \(kubernetesVersion 1\.32 to 1\.33.*none for shop\/web.*wiped: node-9/s,
  );
  expect((await run("markdown")).stdout).toMatch(/^\*\*1 error; 2 units change: 7 machines replaced\.\*\*\n/);
});
