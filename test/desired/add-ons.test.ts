// Which clusters become targets, and what their add-ons hold.

import { join } from "node:path";
import { expect, test } from "vitest";
import { planOffline } from "../../src/reconcile/offline-plan.ts";
import { check, checkFolder, errors, loader, objects } from "../support/check.ts";
import { inMode, SITE } from "../support/eksa.ts";
import { configMap, settings } from "../support/objects.ts";
import { programs, ROOT } from "../support/programs.ts";
import { stores } from "../support/sets.ts";

const GPU = { paths: ["addons/gpu"], selector: { matchLabels: { gpu: "true" } } };
const withData = (data) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: for-\${cluster.name} }\ndata: ${data}\n`;

function fleet(table = "CLUSTER_NAME,GPU\na,true\nb,\n", addons = [{ paths: ["addons/base"] }, GPU]) {
  return {
    ...stores(table),
    ...settings({ targets: [{ name: "ams", addons }] }),
    "addons/base/a.yaml": configMap("base"),
    "addons/gpu/a.yaml": configMap("gpu"),
  };
}

test("each cluster gets the paths that select it, and the management cluster gets none", async () => {
  const names = async (target) =>
    (await objects(fleet(), target)).filter(({ kind }) => kind === "ConfigMap").map(({ metadata }) => metadata.name);
  expect([await names("ams"), await names("ams.shops.a"), await names("ams.shops.b")]).toEqual([
    [],
    ["base", "gpu"],
    ["base"],
  ]);
});

const misses = (difference) => [`the selector misses cluster a, which has ${difference}`];

test.each([
  ["a spreadsheet's TRUE", "a,TRUE\nb,true", GPU.selector, misses("gpu=TRUE, not gpu=true")],
  ["one slip in many rows", "a,TRUE\nb,TRUE", GPU.selector, misses("gpu=TRUE, not gpu=true, and 1 more like it")],
  ["a key in capitals", "a,true\nb,", { matchLabels: { GPU: "true" } }, misses("gpu=true, not GPU=true")],
  [
    "two swapped letters",
    "a,true",
    { matchExpressions: [{ key: "gup", operator: "Exists" }] },
    misses("gpu=true, not gup Exists"),
  ],
  ["a value that no cluster has yet", "a,false", GPU.selector, []],
  ["a value that differs by a digit", "a,rack-1", { matchLabels: { gpu: "rack-2" } }, []],
  ["a key that no cluster has yet", "a,true", { matchLabels: { edge: "true" } }, []],
  ["a cluster that is left out anyway", "a,TRUE", { matchLabels: { gpu: "true", edge: "true" } }, []],
  ["an exclusion", "a,true", { matchExpressions: [{ key: "gpu", operator: "NotIn", values: ["true"] }] }, []],
])("a selector and %s", async (_, rows, selector, messages) => {
  const { findings } = await check(fleet(`CLUSTER_NAME,GPU\n${rows}\n`, [{ ...GPU, selector }]));
  const warnings = findings.filter(({ rule }) => rule === "config/misspelt-selector");
  expect(warnings.map(({ message }) => message)).toEqual(messages);
});

test.each(["native", "rendered"])(
  "the variables of EKS Anywhere in %s mode are filled in as text, even in braces",
  async (mode) => {
    const config = inMode(mode);
    Object.assign(config["fleetwright.yaml"].spec.targets[0], { name: "fra", addons: [{ paths: ["addons"] }] });
    const data =
      "{ v: ${cluster.version}, e: ${cluster.endpoint}, net: ${cluster.podCidr} ${cluster.serviceCidr}, other: '${HOME} $$ $${cluster.x}' }";
    expect(await objects({ ...SITE, ...config, "addons/a.yaml": withData(data) }, "fra.fra.shop")).toMatchObject([
      {
        metadata: { name: "for-shop" },
        data: { v: "1.32", e: "10.20.0.200", net: "192.168.0.0/16 10.96.0.0/12", other: "${HOME} $$ ${cluster.x}" },
      },
    ]);
  },
);

test("clusters of every provider become targets", async () => {
  const { targets } = await checkFolder(join(ROOT, "example-repo"));
  const kinds = [...targets.values()].flatMap(({ config }) => config.parent?.cluster.root.split("/")[0] ?? []);
  expect([kinds.length, new Set(kinds)]).toEqual([
    5,
    new Set(["Cluster.anywhere.eks.amazonaws.com", "Cluster.cluster.x-k8s.io", "ClusterDeployment.hive.openshift.io"]),
  ]);
});

test.runIf(programs.kustomize)("what kustomize builds is filled in too", async () => {
  const built = {
    "addons/base/a.yaml": configMap("for-${cluster.name}", undefined, { gpu: "${cluster.labels.gpu}" }),
    "addons/base/kustomization.yaml": { resources: ["a.yaml"] },
  };
  expect(await objects({ ...fleet(), ...built }, "ams.shops.b")).toMatchObject([
    { metadata: { name: "for-b" }, data: { gpu: "false" } },
  ]);
});

test.runIf(programs.helm && programs.kustomize)("a chart takes a cluster's variable as a value", async () => {
  const chart = {
    "addons/base/kustomization.yaml": {
      helmCharts: [{ name: "cni", releaseName: "cni", valuesInline: { cluster: "${cluster.name}" } }],
    },
    "addons/base/charts/cni/Chart.yaml": { apiVersion: "v2", name: "cni", version: "1.0.0" },
    "addons/base/charts/cni/values.yaml": { cluster: "" },
    "addons/base/charts/cni/templates/a.yaml": withData("{ name: {{ .Values.cluster | quote }} }").replace(
      "for-${cluster.name}",
      "cni",
    ),
  };
  expect(await objects({ ...fleet(), ...chart }, "ams.shops.b")).toMatchObject([{ data: { name: "b" } }]);
});

test.each([
  ["${cluster.nme}", 'there is no variable "cluster.nme"'],
  ["${cluster.labels.zone}", "git has no value for ${cluster.labels.zone} (in every cluster of target ams)"],
])("%s is one error, which leaves the management cluster alone", async (variable, message) => {
  const { findings, targets } = await check({ ...fleet(), "addons/base/a.yaml": withData(`{ a: ${variable} }`) });
  expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([
    { file: "addons/base/a.yaml", line: 4, message },
  ]);
  expect(targets.get("ams").findings.filter(({ severity }) => severity === "error")).toEqual([]);
});

test("a misspelt path is an error for the clusters too", async () => {
  const { targets } = await check(fleet(undefined, [{ paths: ["addons/bse"] }]));
  expect(targets.get("ams.shops.a").findings).toMatchObject([{ rule: "config/empty-path" }]);
});

test.each([
  ["one of its selectors", undefined],
  ["any selector", [GPU]],
])("a cluster that stops matching %s has its removals held", async (_, addons) => {
  const before = fleet(undefined, addons);
  const { held } = await planOffline(
    loader,
    await check(fleet("CLUSTER_NAME,GPU\na,\nb,\n", addons), before),
    await check(before),
  );
  expect(held).toMatchObject([{ target: "ams.shops.a", object: "ConfigMap/default/gpu" }]);
});

test.each([
  [{ target: "ams.shops.gone", delete: "ConfigMap/default/gpu" }, 1],
  [{ expedite: "Cluster.cluster.x-k8s.io/shops/c", to: "x" }, 1],
  [{ replace: "node-9", was: "x" }, 1],
  [{ expedite: "Cluster.cluster.x-k8s.io/shops/a", to: "x" }, 0],
  [{ delete: "Cluster.cluster.x-k8s.io/shops/earlier" }, 0],
])("the approval %j gives %i warnings that it names nothing", async (approval, warnings) => {
  const files = fleet();
  files["fleetwright.yaml"].spec.approvals = [approval];
  expect(await errors(files)).toEqual([]);
  expect((await check(files)).findings.filter(({ rule }) => rule === "config/unused-approval")).toHaveLength(warnings);
});
