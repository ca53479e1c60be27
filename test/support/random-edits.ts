// A small fleet with one of everything that the loader treats specially, and seeded sequences of edits to it.

import { cloudClusters } from "../../bench/fleets.ts";
import { sha256 } from "../../src/lib/digest.ts";
import { bootstrap, kustomization } from "./entry-points.ts";
import { capiCluster, configMap, crd, csv, custom, deployment, row, secret, settings } from "./objects.ts";
import { programs } from "./programs.ts";
import { textOf } from "./repo.ts";
import { clusterSet, storeTemplate } from "./sets.ts";

/** Every secret in these files has this in it. */
export const PLANTED = "hunter2";

const cloud = cloudClusters(2);

const TARGETS = [
  { name: "a", context: "a", paths: ["common", "a"], addons: [{ paths: ["addons"] }] },
  { name: "b", context: "b", paths: ["common", "b"], namespace: "shop" },
  { name: "c", context: "c", paths: ["c"] },
  ...(programs.kustomize ? [{ name: "flux", context: "flux", follow: ["site"] }] : []),
];

function pulledWidgets(type) {
  const marker = { apiVersion: "example.com/v1", kind: "Widget", namespaced: true };
  const spec = { type: "object", properties: { size: { type } } };
  return JSON.stringify({ $defs: { Widget: { "x-fleetwright-kind": marker, type: "object", properties: { spec } } } });
}

const widgets = (size, scope) =>
  crd("example.com", "Widget", { scope, spec: { type: "object", properties: { size } } });
const widget = (size) => custom("example.com/v1", "Widget", ["w"], { size });
const FIXED = { type: "integer", "x-kubernetes-validations": [{ rule: "self == oldSelf" }] };
const edited = (text, ...pairs) => [text, ...pairs.map(([from, to]) => text.replaceAll(from, to))];
const fleetFile = (spec) => settings({ targets: TARGETS, catalog: ["catalog"], ...spec })["fleetwright.yaml"];

/** The forms that each file may take. It starts with the first, and null is its absence. */
const FORMS = {
  "fleetwright.yaml": [
    fleetFile({}),
    fleetFile({ rules: { "cluster-api/missing-reference": "warning" }, exclude: ["a/web.yaml"] }),
    fleetFile({ approvals: [{ target: "b", delete: "ConfigMap/shop/shared" }] }),
    fleetFile({ targets: TARGETS.map((each) => ({ ...each, namespace: "other", rollout: { first: ["*/reports"] } })) }),
  ],
  ".sourceignore": [null, "b/team-0/workers.yaml\n"],
  ".fleetwright/schemas/b/example.com.json": [null, pulledWidgets("string"), pulledWidgets("integer"), "{}"],
  "common/shared.yaml": [configMap("shared"), [configMap("shared"), configMap("twice")], configMap("Bad_Name")],
  "common/widget.yaml": [widget(1), widget(2), widget("large")],
  "a/crd.yaml": [widgets(FIXED), widgets({ type: "string" }), widgets(FIXED, "Cluster")],
  "a/web.yaml": [
    deployment("web"),
    deployment("web", undefined, { imagePullPolicy: "Sometimes" }),
    [deployment("web"), configMap("twice")],
    deployment("web", undefined, { env: [{ name: "API_TOKEN", value: `${PLANTED}-env` }] }),
  ],
  "a/login.yaml": [1, 2].map((each) => [configMap("beside"), secret("login", "shop", { word: `${PLANTED}-${each}` })]),
  "a/cluster.yaml": ["v1.33.1", "v1.32.1", "v1.35.0"].map((version) => capiCluster("edge", "shop", { version })),
  "a/hardware.csv": [1, 2].map((last) => csv(...[0, last].map((each) => row(each + 1, { bmc_password: PLANTED })))),
  "a/tests/00-assert.yaml": [null, custom("kuttl.dev/v1beta1", "TestAssert", ["test"])],
  "a/tests/00-data.yaml": [configMap("test-data")],
  "addons/facts.yaml": ["name", "version", "nothing"].map((name) =>
    configMap("facts", "a", { v: `\${cluster.${name}}` }),
  ),
  "b/team-0/cluster.yaml": edited(
    cloud["team-0/cluster.yaml"],
    ["GCPCluster, name", "GCPCluste, name"],
    ["west4\n", "west1\n"],
  ),
  "b/team-0/control-plane.yaml": edited(
    cloud["team-0/control-plane.yaml"],
    ["v1.33.4", "v1.31.4"],
    ["subnet: nodes", "subnet: x"],
  ),
  "b/team-0/workers.yaml": edited(
    cloud["team-0/workers.yaml"],
    ["replicas: 2", "replicas: 3"],
    ["west4-a", "north1-a"],
    ["external", "gce"],
  ),
  // With the project of the cluster in b, a rule on the whole fleet reports both.
  "c/team-1/cluster.yaml": edited(cloud["team-1/cluster.yaml"], ["example-team-1", "example-team-0"]),
  "c/team-1/control-plane.yaml": [cloud["team-1/control-plane.yaml"]],
  "c/team-1/workers.yaml": edited(cloud["team-1/workers.yaml"], ["n2-standard-4", "n2-standard-8"]),
  "c/set/set.yaml": ["v1.33.1", "v1.34.0"].map((VERSION) =>
    clusterSet({ template: "c/set/template.yaml", table: "c/set/stores.csv", variables: { VERSION } }),
  ),
  "c/set/template.yaml": [storeTemplate("shops"), storeTemplate("stores")],
  "c/set/stores.csv": ["CLUSTER_NAME,GPU\none,a\n", "CLUSTER_NAME,GPU\none,a\ntwo,b\n", "CLUSTER_NAME\none\n"],
  // Two clusters share this template, so it is in neither's unit.
  "c/shared.yaml": [1, 2].map((size) => ({
    ...capiCluster("x", "shop", { template: "shared" })[3],
    spec: { template: { spec: { size } } },
  })),
  "c/sharing.yaml": [["one", "two"].flatMap((name) => capiCluster(name, "shop", { template: "shared" }).slice(0, 3))],
  "catalog/one/map.yaml": [configMap("one"), configMap("One")],
  ...(programs.kustomize && {
    "b/app/kustomization.yaml": [{ resources: ["map.yaml"] }, { resources: ["map.yaml"], namePrefix: "x-" }],
    "b/app/map.yaml": [configMap("built"), configMap("built", undefined, { mode: "b" })],
    ...Object.fromEntries(Object.entries(bootstrap("site")).map(([path, content]) => [path, [content]])),
    "site/apps.yaml": [kustomization("apps", "./apps"), kustomization("apps", "./apps", { targetNamespace: "shop" })],
    "apps/map.yaml": [configMap("followed", "shop"), configMap("followed", "shop", { mode: "b" })],
  }),
};

/** The text of each file, by its path. */
export function firstFiles(): Record<string, string> {
  const present = Object.entries(FORMS).filter(([, [first]]) => first !== null);
  return Object.fromEntries(present.map(([path, [first]]) => [path, textOf(first)]));
}

/** Gives a function that picks an item. The same seed gives the same picks. */
export function picker(seed) {
  let picks = 0;
  return (items) => items[Number.parseInt(sha256(`${seed} ${picks++}`).slice(0, 8), 16) % items.length];
}

/** Returns the files with one added, changed, broken, moved or deleted, or with those put back that are in no known form. */
export function withRandomEdit(files, pick) {
  const path = pick(Object.keys(FORMS));
  const { [path]: text = "", ...others } = files;
  const isKnown = ([name, own]) => FORMS[name]?.some((form) => form !== null && textOf(form) === own);

  function change() {
    const form = pick(FORMS[path].filter((each) => each === null || textOf(each) !== text));
    return form ? { ...others, [path]: textOf(form) } : others;
  }

  const edits = [
    ...Array(6).fill(change),
    () => ({ ...files, [path]: `# A comment moves each line.\n${text}` }),
    () => ({ ...files, [path]: `${text}\n}{: [` }),
    () => ({ ...others, [`${pick(["a", "b", "common", "unused"])}/moved-${path.split("/").at(-1)}`]: text }),
    () => others,
    () => ({ ...firstFiles(), ...Object.fromEntries(Object.entries(files).filter(isKnown)) }),
  ];
  return pick(edits)();
}
