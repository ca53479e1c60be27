// `fleetwright upgrade` and `approve`, on working trees as people keep them.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { SITE } from "../../support/eksa.ts";
import { capiCluster } from "../../support/objects.ts";
import { programs } from "../../support/programs.ts";
import { createRepo, git, textOf } from "../../support/repo.ts";
import { stores, storeTemplate } from "../../support/sets.ts";
import { ageKey } from "../../support/sops.ts";

async function run(files, ...args) {
  const { work } = createRepo(files);
  const result = await fleetwright([...args, "--dir", work]);
  const changed = git(work, "diff", "--name-only").split("\n").filter(Boolean);
  return {
    ...result,
    edited: Object.fromEntries(changed.map((path) => [path, readFileSync(join(work, path), "utf8")])),
  };
}

const upgrade = (files, to, ...names) => run(files, "upgrade", "--to", to, ...names);

function writtenOut(name, template = `${name}-machines`) {
  const objects = capiCluster(name, "shops", { template });
  objects[3].spec = { template: { spec: { image: "ubuntu-v1-33-1", subnet: "net-1-33" } } };
  return objects;
}

test("all rows: the set's variable and each cell that overrules it", async () => {
  const files = stores("CLUSTER_NAME,VERSION\na,\nb,v1.33.0\n");
  const { code, stdout, edited } = await upgrade(files, "1.34.2");
  expect([code, stdout]).toEqual([0, expect.stringContaining("4 machines replaced")]);
  expect(edited).toEqual({
    "set.yaml": textOf(files["set.yaml"]).replace("1.33.1", "1.34.2"),
    "stores.csv": "CLUSTER_NAME,VERSION\na,\nb,v1.34.2\n",
  });
});

test.each([
  [
    "an empty cell",
    'CLUSTER_NAME,VERSION,WORKERS\na,"",1\nb,,1\n',
    "CLUSTER_NAME,VERSION,WORKERS\na,v1.34.2,1\nb,,1\n",
  ],
  [
    "a new column",
    "\ufeffStores\r\nCLUSTER_NAME;WORKERS\r\na;1\r\n\r\nb;1",
    "\ufeffStores\r\nCLUSTER_NAME;WORKERS;VERSION\r\na;1;v1.34.2\r\n\r\nb;1;",
  ],
])("one row gets %s", async (_, before, after) => {
  expect((await upgrade(stores(before), "v1.34.2", "a")).edited).toEqual({ "stores.csv": after });
});

test("after the canary, the set's variable is raised for the others", async () => {
  expect(Object.keys((await upgrade(stores("CLUSTER_NAME,VERSION\na,v1.34.2\nb,\n"), "v1.34.2")).edited)).toEqual([
    "set.yaml",
  ]);
});

test("two upgrades in one commit cannot skip a minor", async () => {
  const { work } = createRepo(SITE);
  const codeOf = async (to) => (await fleetwright(["upgrade", "--to", to, "--dir", work])).code;
  expect([await codeOf("1.33"), await codeOf("1.34")]).toEqual([0, 1]);
});

test("rows in the set get a field", async () => {
  const set =
    "apiVersion: fleetwright.dev/v1\nkind: ClusterSet\nmetadata: { name: s }\nspec:\n  template: template.yaml\n  variables: { VERSION: v1.33.1 }\n  rows:\n    - { CLUSTER_NAME: a }\n    - CLUSTER_NAME: b # north\n    - CLUSTER_NAME: c\n";
  const { edited } = await upgrade({ "set.yaml": set, "template.yaml": storeTemplate() }, "v1.34.2", "a", "b");
  expect(edited["set.yaml"]).toBe(
    set.replace(": a }", ': a, VERSION: "v1.34.2" }').replace("north", 'north\n      VERSION: "v1.34.2"'),
  );
});

test("a cluster that is written out gets a new image, in a template with a new name", async () => {
  const text = `# ours\n${textOf(writtenOut("a"))}`;
  const { edited } = await upgrade({ "a.yaml": text, "b.yaml": writtenOut("b") }, "v1.34.2", "a");
  expect(edited).toEqual({
    "a.yaml": text
      .replace("v1.33.1", "v1.34.2")
      .replace("v1-33-1", "v1-34-2")
      .replaceAll("a-machines", "a-machines-v1-34-2"),
  });
});

test("EKS Anywhere gets a minor version, and its image follows", async () => {
  const { edited } = await upgrade(SITE, "v1.33.4");
  expect(edited).toEqual(
    Object.fromEntries(["cluster.yaml", "dc.yaml"].map((path) => [path, textOf(SITE[path]).replace("1.32", "1.33")])),
  );
});

test.each([
  ["a downgrade", stores("CLUSTER_NAME\na\n"), ["v1.32.0"], "cannot go back"],
  ["a skipped minor", SITE, ["1.34"], "would be refused"],
  ["a version without its patch", stores("CLUSTER_NAME\na\n"), ["1.34"], "needs a full version"],
  [
    "a template that another cluster uses",
    { "a.yaml": writtenOut("a", "shared"), "b.yaml": writtenOut("b", "shared").slice(0, 3) },
    ["v1.34.2", "a"],
    "would also change b",
  ],
  [
    "a version in the template",
    { ...stores("CLUSTER_NAME\na\nb\n"), "template.yaml": storeTemplate().replaceAll("${VERSION}", "v1.33.1") },
    ["v1.34.2", "a"],
    "Make it a variable",
  ],
  [
    "a table in UTF-16",
    stores(Buffer.from("\ufeffCLUSTER_NAME,VERSION\na,v1.33.1\n", "utf16le")),
    ["v1.34.2"],
    "not UTF-8",
  ],
])("%s changes no file", async (_, files, args, cause) => {
  expect(await upgrade(files, ...args)).toMatchObject({ code: 1, edited: {}, stderr: expect.stringContaining(cause) });
});

test.runIf(programs.sops)("a file with encrypted values is left to sops", async () => {
  const cluster = { ...SITE["cluster.yaml"], spec: { ...SITE["cluster.yaml"].spec, licenseToken: "a-license" } };
  const files = { ...SITE, "cluster.yaml": ageKey().encrypt(cluster, "^licenseToken$") };
  expect(await upgrade(files, "1.33")).toMatchObject({
    code: 1,
    edited: {},
    stderr: expect.stringContaining("with sops"),
  });
});

test("approve adds the line for the name that it is given, and for no other", async () => {
  const repo = createRepo(stores("CLUSTER_NAME\nstore-5\nstore-15\nstore-2\n"));
  repo.push({ "stores.csv": "CLUSTER_NAME\nstore-2\n" });
  const approve = (name) =>
    fleetwright(["approve", name, "--base", repo.first, "--dir", repo.work, "--format", "json"]);
  expect(await approve("15")).toMatchObject({ code: 2, stderr: expect.stringContaining("store-15") });
  const { edited, plan } = JSON.parse((await approve("store-5")).stdout);
  expect([edited, new Set(plan.held.map(({ unit }) => unit))]).toEqual([
    ["fleetwright.yaml"],
    new Set(["Cluster.cluster.x-k8s.io/shops/store-15"]),
  ]);
});
