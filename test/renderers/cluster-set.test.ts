// What a ClusterSet makes of its template and its rows, and what it says about bad ones.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { planOffline } from "../../src/reconcile/offline-plan.ts";
import { check, errors, findings, loader, objects } from "../support/check.ts";
import { capiCluster, configMap, namespace, settings } from "../support/objects.ts";
import { programs, ROOT } from "../support/programs.ts";
import { textOf } from "../support/repo.ts";
import { clusterSet, stores, storeTemplate } from "../support/sets.ts";

const TWO = "CLUSTER_NAME,WORKERS\na,\nb,5\n";
const WIDGET = "apiVersion: example.com/v1\nkind: Widget\nmetadata: { name: ${CLUSTER_NAME} }\nspec:\n  ";
const widget = (field, V) => ({
  "template.yaml": WIDGET + field,
  "set.yaml": clusterSet({ rows: [{ CLUSTER_NAME: "a", V }] }),
});
const placesOf = (found) => found.map(({ rule, file, line, column }) => `${rule} ${file}:${line}:${column}`);

async function planOf(files, before) {
  const base = await check(before);
  return planOffline(loader, await check(files, before), base);
}

test("a filled cell wins over a default, and neither the set nor its template is applied", async () => {
  const made = await objects(stores(TWO));
  expect(made.map(({ kind }) => kind)).toEqual(
    Array(2).fill(["Cluster", "DevCluster", "MachineDeployment", "DevMachineTemplate"]).flat(),
  );
  expect(made.filter(({ kind }) => kind === "MachineDeployment").map(({ spec }) => spec.replicas)).toEqual([2, 5]);
  expect((await findings(stores(TWO))).filter(({ uncheckedKind }) => !uncheckedKind)).toEqual([]);
});

test.each([
  ["x: ${V}", "3", 3],
  ['x: "${V}"', "3", "3"],
  ["x: ${V}", "a: b # c", "a: b # c"],
  ['x: "${V}"', 'a", y: "b', 'a", y: "b'],
  ["x: ${V}", "[a, b]", ["a", "b"]],
  ["x: [${V}]", "a, b", ["a", "b"]],
  ['x: ${W:=["10.0.0.0/8"]}', "a", ["10.0.0.0/8"]],
  ['x: ${W:=""}', "a", ""],
  ["x: ${ V }-${V//./-} # ${UNSET} ${", "1.2", "1.2-1-2"],
  ["x: $${V} $$ $V", "a", "${V} $ $V"],
  ["x: |\n    say ${V}\n", "a\nb: c", "say a\nb: c\n"],
  ["x: { ${V}-key: 1 }", "a", { "a-key": 1 }],
  ["x: \ue000${V}", "${V}", "\ue000${V}"],
])("%j with %j gives %j", async (field, value, expected) => {
  expect((await objects(widget(field, value))).map(({ spec }) => spec)).toEqual([{ x: expected }]);
});

test("no value adds a key or a document", async () => {
  const piece = fc.constantFrom(
    "\n",
    "---\n",
    "  y: 1",
    ": ",
    '"',
    "'",
    "{",
    "}",
    "[",
    "]",
    ",",
    "#",
    "a",
    "*a",
    "!!map ",
    "$",
  );
  const field = fc.constantFrom("x: ${V}", 'x: "${V}"', "x: '${V}'", "x: [${V}]", "x: a-${V}");
  const property = fc.asyncProperty(field, fc.array(piece, { minLength: 1, maxLength: 5 }), async (written, pieces) => {
    const { targets, findings: found } = await check(widget(written, pieces.join("")));
    const made = targets
      .get("default")
      .manifests.all.map(({ object }) =>
        JSON.stringify(object.spec, (key, value) =>
          ["", "x"].includes(key) || key >= 0 ? value : expect.unreachable(key),
        ),
      );
    expect(made.length + found.filter(({ rule }) => rule === "cluster-set/bad-value").length).toBe(1);
  });
  await fc.assert(property, { seed: 19, numRuns: 150 });
});

test.each([
  ["semicolons and CRLF", "CLUSTER_NAME;WORKERS\r\na;\r\nb;5\r\n"],
  ["a byte order mark, tabs and quotes", '\ufeff"CLUSTER_NAME"\t"WORKERS"\n"a"\t""\n"b"\t"5"'],
  ["UTF-16", Buffer.from(`\ufeff${TWO}`, "utf16le")],
  ["a title, loose headings and empty rows", "Our stores\n\nCluster name , workers,\n a ,,\n,,\nb, 5 ,\n"],
  ["a repeated header", "CLUSTER_NAME,WORKERS\na,\nCLUSTER_NAME,WORKERS\nb,5\n"],
])("a table with %s gives the same clusters", async (_, table) => {
  expect(await objects(stores(table))).toEqual(await objects(stores(TWO)));
});

describe("bad input is an error at its place, and nothing passes for removed", () => {
  test.each([
    ["an empty table", stores(""), "cluster-set/table stores.csv:1:1"],
    ["a table without a header", stores("a,\nb,5\n"), "cluster-set/table stores.csv:1:1"],
    ["a missing table", stores(TWO, { table: "store.csv" }), /^cluster-set\/table set.yaml/],
    ["a missing template", stores(TWO, { template: "nothing" }), /^cluster-set\/invalid set.yaml/],
    ["a misspelt field", stores(TWO, { rotate: true }), /^cluster-set\/invalid set.yaml/],
    ["both a table and rows", stores(TWO, { rows: [] }), /^cluster-set\/invalid set.yaml/],
    ["a short row", stores(`${TWO}c\n`), "cluster-set/table stores.csv:4:1"],
    ["a broken quote", stores(`${TWO}"c,1\n`), "cluster-set/table stores.csv:4:1"],
    ["a merge conflict", stores("CLUSTER_NAME\na\n=======\n"), "cluster-set/table stores.csv:3:1"],
    ["a row that is commented out", stores(`${TWO}#c,1\n`), "cluster-set/table stores.csv:4:1"],
    ["a row without a name", stores(`${TWO},1\n`), "cluster-set/table stores.csv:4:1"],
    ["two rows with one name", stores(`${TWO}a,1\n`), "cluster-set/duplicate-row stores.csv:4:1"],
    ["a missing column", stores(TWO, { variables: {} }), /^cluster-set\/unset-variable template.yaml/],
    [
      "an empty cell",
      stores("CLUSTER_NAME,VERSION\na,v1.33.1\nb,\n", { variables: {} }),
      "cluster-set/unset-variable stores.csv:3:3",
    ],
    ["a value with a line break", stores(`${TWO}c,"1\npaused: true"\n`), "cluster-set/bad-value stores.csv:4:3"],
    ["a number with a leading zero", stores(`${TWO}c,010\n`), "cluster-set/bad-value stores.csv:4:3"],
    ["a value of the wrong type", stores(`${TWO}c,many\n`), "schema/type stores.csv:4:3"],
    ["too many rows", stores(`CLUSTER_NAME\n${"a\n".repeat(10_001)}`), "cluster-set/table stores.csv:1:1"],
  ])("%s", async (_, files, place) => {
    expect(placesOf(await errors(files))).toEqual([expect.stringMatching(place)]);
    expect(await planOf(files, stores(TWO))).toMatchObject({ changes: [], unplanned: ["default"] });
  });
});

test.each([
  ["#REF!", ["cluster-set/table"]],
  ["1.500", ["cluster-set/formatted-number"]],
  ['"1,500"', ["cluster-set/formatted-number"]],
  ["1.23457E+11", ["cluster-set/formatted-number"]],
  ["10.100.200.100", []],
  ["1.33", []],
])("the cell %s, as a spreadsheet may save it, gives %j", async (cell, rules) => {
  const files = { ...stores(`CLUSTER_NAME,V\na,${cell}\n`, { variables: {} }), "template.yaml": `${WIDGET}v: "\${V}"` };
  const found = (await findings(files)).filter(({ rule }) => rule.startsWith("cluster-set/"));
  expect(found.map(({ rule }) => rule)).toEqual(rules);
});

test("a set's table of servers is not taken for a sheet that nothing reads", async () => {
  const table = "CLUSTER_NAME,Host Name,MAC Address,IP Address,Gateway\na,node-1,02:00:00:00:00:01,10.0.0.2,10.0.0.1\n";
  expect((await findings(stores(table))).map(({ rule }) => rule)).not.toContain("tinkerbell/csv-unread");
});

test("a finding names its row, and one that all rows have is shown once, at the template", async () => {
  const [own] = await errors(stores(`${TWO}c,many\n`));
  expect(own.message).toContain("(in row c of ClusterSet stores)");
  const common = await errors({ ...stores(TWO), "template.yaml": storeTemplate().replace("-workers", "_workers") });
  expect(common).toMatchObject([{ file: "template.yaml", message: expect.stringContaining("in every row") }]);
});

test("an unused column is a warning", async () => {
  expect(await findings(stores("CLUSTER_NAME,WORKER\na,1\n"))).toContainEqual(
    expect.objectContaining({ severity: "warning", line: 1, column: 14, fix: 'Did you mean "WORKERS"?' }),
  );
});

test("a secret cell is in no finding", async () => {
  const template = "apiVersion: v1\nkind: Secret\nmetadata: { name: ${CLUSTER_NAME} }\ndata: { key: ${V} }\n";
  const found = await errors({ ...stores("CLUSTER_NAME,V\na,hunter2!!\n"), "template.yaml": template });
  expect(found.length).toBe(1);
  expect(JSON.stringify(found)).toEqual(expect.not.stringContaining("hunter2"));
});

test("rows share an object that is the same in each, and NAMESPACE places those that name none", async () => {
  const template = textOf([namespace("${NAMESPACE}"), configMap("${CLUSTER_NAME}")]);
  const set = clusterSet({ rows: [{ CLUSTER_NAME: "a" }, { CLUSTER_NAME: "b" }] }, { namespace: "shops" });
  const { targets } = await check({ "template.yaml": template, "set.yaml": set });
  expect(targets.get("default").manifests.all.map(({ id }) => id)).toEqual([
    "Namespace/shops",
    "ConfigMap/shops/a",
    "ConfigMap/shops/b",
  ]);
});

test("NAMESPACE also places a provider's kinds that have no schema", async () => {
  const files = {
    ...stores(TWO, { variables: { VERSION: "v1.33.1", NAMESPACE: "north" } }),
    "template.yaml": storeTemplate(""),
  };
  expect(await errors(files)).toEqual([]);
  expect(new Set((await objects(files)).map(({ metadata }) => metadata.namespace))).toEqual(new Set(["north"]));
});

test.runIf(programs.kustomize)("what a kustomization generates or labels stays text", async () => {
  const kustomization = 'configMapGenerator: [{ name: a, literals: ["v=${V}"] }]\nlabels: [{ pairs: { l: "${W}" } }]\n';
  const files = {
    "t/kustomization.yaml": kustomization,
    "set.yaml": clusterSet({ template: "t", rows: [{ V: "1", W: "2" }] }),
  };
  expect(await objects(files)).toMatchObject([{ metadata: { labels: { l: "2" } }, data: { v: "1" } }]);
});

test("a target that has the template and not the set applies nothing of it", async () => {
  const targets = [
    { name: "a", paths: ["set.yaml"], context: "a" },
    { name: "b", paths: ["t"], context: "b" },
  ];
  const files = {
    ...settings({ targets }),
    "t/a.yaml": configMap("fixed"),
    "set.yaml": clusterSet({ template: "t", rows: [{ CLUSTER_NAME: "a" }] }),
  };
  expect((await objects(files, "a")).length).toBe(1);
  expect(await objects(files, "b")).toEqual([]);
});

test.runIf(programs.kustomize)("a kustomization is a template too", async () => {
  const files = {
    ...stores(TWO, { template: "t" }),
    "template.yaml": "",
    "t/all.yaml": storeTemplate(),
    "t/kustomization.yaml": { resources: ["all.yaml"] },
  };
  expect(await objects(files)).toEqual(expect.arrayContaining(await objects(stores(TWO))));
});

test("an install-config is a template too", async () => {
  const written = readFileSync(join(ROOT, "example-repo/cloud/openshift/install-config.yaml"), "utf8");
  const set = {
    "template.yaml": written.replaceAll("payments", "${CLUSTER_NAME}"),
    "set.yaml": clusterSet({ rows: [{ CLUSTER_NAME: "payments" }] }),
  };
  const made = async (files) =>
    (await check(files)).targets
      .get("default")
      .units()
      .flatMap(({ members }) => members.map(({ object }) => object));
  expect(await made(set)).toEqual(await made({ "install-config.yaml": written }));
  expect((await made(set))[0].kind).toBe("ClusterDeployment");
});

describe("rotation", () => {
  test("the suffix never changes between releases, and references follow", async () => {
    const [, , workers, template] = await objects(stores("CLUSTER_NAME\na\n"));
    // The start of: printf '{"template":{"spec":{"image":"ubuntu-v1.33.1"}}}' | sha256sum
    expect([template.metadata.name, workers.spec.template.spec.infrastructureRef.name]).toEqual(
      Array(2).fill("a-machines-caf460d4"),
    );
  });

  test("old templates go without an approval, however many there are", async () => {
    const table = ["CLUSTER_NAME", ..."abcdefghijkl"].join("\n");
    const { changes, held } = await planOf(stores(table, { variables: { VERSION: "v1.33.2" } }), stores(table));
    expect(held).toEqual([]);
    expect(changes.map(({ machines }) => machines.replaced)).toEqual(Array(12).fill(2));
  });

  test("without it, moving clusters into a set is no change", async () => {
    const template = textOf(capiCluster("NAME", "shops")).replaceAll("NAME", "${CLUSTER_NAME}");
    const files = {
      "template.yaml": template,
      "set.yaml": clusterSet({ rows: [{ CLUSTER_NAME: "a" }], rotateTemplates: false }),
    };
    expect(await planOf(files, { "a.yaml": capiCluster("a", "shops") })).toMatchObject({
      changes: [],
      held: [],
      unplanned: [],
    });
  });
});

test("removing a row is held", async () => {
  const { held } = await planOf(stores("CLUSTER_NAME,WORKERS\na,\n"), stores(TWO));
  expect(held[0].approval).toContain('delete: "Cluster.cluster.x-k8s.io/shops/b"');
});
