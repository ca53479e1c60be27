// Checks how YAML files become documents, and where findings point.

import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { canonicalJson } from "../../src/lib/json.ts";
import { toYaml } from "../../src/lib/kube/yaml-text.ts";
import { readYamlFile } from "../../src/manifest/yaml-file.ts";
import { check, checkFolder, errors, findings, objects } from "../support/check.ts";
import { configMap, settings } from "../support/objects.ts";
import { scratch } from "../support/programs.ts";
import { writeFiles } from "../support/repo.ts";

const read = (text) => readYamlFile({ path: "a.yaml", text });
const HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";

describe("as kubectl 1.34 reads it", () => {
  // Measured with kubectl. The expected JSON is kept as text, because JSON.parse would round 64-bit integers.
  const rows = JSON.parse(readFileSync(join(import.meta.dirname, "../fixtures/kubectl-scalars.json"), "utf8"));

  test.each(rows.map(({ yaml, json }) => [yaml, json]))("%j", (yaml, json) => {
    const { documents, findings } = read(yaml.replace(/^\ufeff/, ""));
    // The one difference: kubectl lets the last of two equal keys win.
    if (json === '{"error":true}' || /^a: .*\na: /.test(yaml))
      return expect(findings).toMatchObject([{ severity: "error" }]);
    const text = canonicalJson(documents[0].value);
    expect([findings, JSON.parse(text)]).toEqual([[], JSON.parse(json)]);
    if (/^\{"v":\d{16,19}\}$/.test(json)) expect(text).toBe(json);
  });

  test.each([
    [
      "numeric keys before and after a merge",
      "a: &p {80: x, 81: x}\nb: {81: own, <<: *p, 80: own}",
      { 80: "own", 81: "x" },
    ],
    ["two merges in one map", "a: [&p {x: 1}, &q {x: 2, z: 2}]\nb:\n  <<: *p\n  <<: *q", { x: 2, z: 2 }],
    ["tags", "b: [!!binary aGk=, !!int '7', !Ref [1], !Sub {a: 1}]", ["hi", 7, [1], { a: 1 }]],
    ["a hundred and fifty aliases", `a: &p 1\nb: [${Array(150).fill("*p")}]`, Array(150).fill(1)],
  ])("%s", (_, yaml, expected) => {
    expect(read(yaml).documents[0].value.b).toEqual(expected);
  });
});

test("whatever we write, we read back, and can point at every field", () => {
  const tricky = fc.constantFrom(
    "yes",
    "0o17",
    "0X1F",
    "1_0",
    "<<",
    "~",
    "12:30",
    "a: b",
    "- x",
    "\n",
    " a\n",
    "\x7f",
    "---",
  );
  const text = fc.oneof(tricky, fc.string());
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(
      text.filter((key) => key !== "__proto__"),
      tie("value"),
      { maxKeys: 4, noNullPrototype: true },
    ),
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.integer(),
      fc.boolean(),
      fc.array(tie("value"), { maxLength: 3 }),
      tie("map"),
    ),
  }));
  const property = fc.property(map, (value) => {
    const yaml = toYaml({ ...value, nested: { list: [value, { last: "needle" }] } });
    const [document] = read(yaml).documents;
    expect(document.value.nested.list[0]).toEqual(value);
    const { line, column } = document.locate(["nested", "list", 1, "last"]);
    expect(yaml.split("\n")[line - 1].slice(column - 1)).toBe("needle");
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("damaged text gives findings inside the file, never an exception", () => {
  const sample = `${HEAD}data: &d\n  a: "x"\n  b: |\n    text\n  c: [1, {d: e}]\nmore:\n  <<: *d\n---\n${HEAD}`;
  const edit = fc.tuple(
    fc.nat(sample.length),
    fc.nat(3),
    fc.constantFrom(..."\t\n :-[]{}\"'*&!|>%#?,", "", "<<", "---\n"),
  );
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
    const text = edits.reduce(
      (result, [at, cut, insert]) => result.slice(0, at) + insert + result.slice(at + cut),
      sample,
    );
    for (const { line, column } of read(text).findings) {
      expect(column).toBeLessThanOrEqual(text.split("\n")[line - 1].length + 1);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 2000 });
});

describe("files", () => {
  const clean = `${HEAD}data:\n  text: |\n    é\n    two\n`;
  const json = JSON.stringify(configMap("a", undefined, { text: "é\ntwo\n" }), undefined, "\t");

  test.each([
    ["a byte-order mark and CRLF", `\ufeff${clean.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\ufeff${clean}`, "utf16le")],
    ["UTF-16, big-endian", Buffer.from(`\ufeff${clean}`, "utf16le").swap16()],
    ["empty documents and commented separators", `--- # one\n# nothing\n---#two\nnull\n---\n${clean}---\n`],
    ["JSON with tabs", json],
    ["JSON objects in a row", `{"other": "}"}\n${json}{"a": 1}`],
    ["a List", `{"apiVersion": "v1", "kind": "List", "items": [${json}]}`],
    [
      "a typed list",
      toYaml({
        apiVersion: "v1",
        kind: "ConfigMapList",
        items: [{ metadata: { name: "a" }, data: { text: "é\ntwo\n" } }],
      }),
    ],
  ])("%s gives the same object as a clean file", async (_, content) => {
    expect(await findings({ "a.yaml": content })).toEqual([]);
    expect(await objects({ "a.yaml": content })).toEqual(await objects({ "a.yaml": clean }));
  });

  test.each([
    ["a tab", `${HEAD}data:\n\ta: b\n`, "syntax/yaml", 6, /tab/],
    ["a conflict", `${HEAD}<<<<<<< HEAD\na: 1\n=======\n>>>>>>> x\n`, "syntax/conflict", 5, /conflict/],
    ["a forgotten ---", HEAD + HEAD, "syntax/duplicate-key", 5, /apiVersion/],
    ["an open quote", `${HEAD}data:\n  a: "x\n  b: z\n`, "syntax/yaml", 6, /never closed/],
    ["an open bracket", `${HEAD}data:\n  a: [x\n  b: z\n`, "syntax/yaml", 6, /never closed/],
    ["a pasted space", `${HEAD}data:\u00a0{}\nb: 1\n`, "syntax/yaml", 5, /non-breaking/],
    ["a template", `${HEAD}data:\n  a: {{ .Values.a }}\n`, "syntax/yaml", 6, /template/],
    ["text after ---", `${HEAD}--- {a: 1}\n`, "syntax/yaml", 5, /comment/],
    ["a %YAML line", `%YAML 1.1\n---\n${HEAD}`, "syntax/yaml", 1, /directive/],
    ["Latin-1", Buffer.from(clean, "latin1"), "syntax/encoding", 7, /UTF-8/],
    ["UTF-16 without a mark", Buffer.from(HEAD, "utf16le"), "syntax/encoding", 1, /UTF-8/],
    ["a missing kind", "apiVersion: v1\nKind: Secret\nmetadata: {name: a}\n", "schema/not-an-object", 2, /kind/],
    [
      "a missing name",
      "apiVersion: v1\nkind: Pod\nmetadata:\n  generateName: a-\n",
      "schema/identity",
      3,
      /generateName/,
    ],
    [
      "a nested List",
      "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: List, items: []}\n",
      "schema/not-an-object",
      4,
      /List/,
    ],
    [
      "a fault in a List's item",
      "apiVersion: v1\nkind: ConfigMapList\nitems:\n-\n  metadata: {name: a}\n  dat: {}\n",
      "schema/unknown-field",
      6,
      /dat/,
    ],
    [
      "an encrypted kind",
      "apiVersion: v1\nkind: ENC[AES256_GCM,data:a,type:str]\nmetadata: {}\n",
      "syntax/encrypted",
      2,
      /encrypted/,
    ],
    ["an LFS pointer", "version https://git-lfs.github.com/spec/v1\n", "syntax/unreadable", 1, /LFS/],
    ["deep nesting", `a: ${"[".repeat(100_000)}`, "syntax/limit", 1, /nesting/],
    [
      "an alias bomb",
      Array.from({ length: 30 }, (_, n) => `k${n}: &a${n} [${n ? `*a${n - 1}, *a${n - 1}` : 1}]`).join("\n"),
      "syntax/limit",
      1,
      /aliases/,
    ],
    ["a huge file", Buffer.alloc(33 << 20, "#"), "syntax/limit", 1, /32 MiB/],
  ])("%s is an error at its line", async (_, content, ...expected) => {
    const [rule, line, message] = expected;
    expect(await errors({ "a.yaml": content })).toMatchObject([
      { rule, line, message: expect.stringMatching(message) },
    ]);
  });

  test("other tools' files are no manifests", async () => {
    const files = {
      "Chart.yaml": "apiVersion: v2\nname: shop\n",
      "kind.yaml": "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nnodes: []\n",
      "list.yml": "- a\n- b\n",
      "tsconfig.json": '{\n  // a comment: [\n  "a": 1 }',
      "costs.csv": Buffer.from("month,amount\né,1\n", "latin1"),
      "README.md": HEAD,
    };
    expect(await check(files)).toMatchObject({ findings: [], counts: { documents: 0 } });
  });

  test.each([
    ["a document after ... without ---", { "a.yaml": `a: 1\n...\n${HEAD}` }, "syntax/skipped"],
    [
      "a Helm chart",
      { "chart/Chart.yaml": "name: a\n", "chart/templates/a.yaml": "{{ a }}: [", "chart/crds/a.yaml": HEAD },
      "syntax/template",
    ],
    ["a Go template", { "a.yaml": `{{- if .Values.a }}\n${HEAD}---\n{{ b }}: [\n{{- end }}\n` }, "syntax/template"],
    ["a ytt template", { "a.yaml": `#@ load("@ytt:data", "data")\n${HEAD}data: #@ data.values\n` }, "syntax/template"],
    ["a placeholder in a name", { "a.yaml": [configMap("a"), configMap("$" + "{CLUSTER_NAME}-a")] }, "syntax/template"],
  ])("%s is not applied, and says so", async (_, files, rule) => {
    expect(await check(files)).toMatchObject({ findings: [{ rule, severity: "warning" }], counts: { documents: 0 } });
  });
});

describe("hazard: symbolic links", () => {
  function linked(links, files = {}) {
    const home = writeFiles(scratch(), {
      "outside.yaml": "MARKER: [",
      "repo/common/a.yaml": HEAD,
      "repo/site/README.md": "",
      ...files,
    });
    for (const [path, target] of Object.entries(links))
      symlinkSync(target.replace("HOME", home), join(home, "repo", path));
    return checkFolder(join(home, "repo"));
  }

  test.each([
    [{ "site/b.yaml": "../../outside.yaml" }],
    [{ "site/b.yaml": "HOME/outside.yaml" }],
    [{ "site/up": "../.." }],
    [{ "site/in": "../common", "site/b.yaml": "in/../../outside.yaml" }],
    [{ "site/b.yaml": "b.yaml" }],
    [{ "site/again": "." }],
  ])("%j is refused, and nothing outside is shown", async (links) => {
    const { findings } = await linked(links);
    expect(findings).toMatchObject([{ rule: "syntax/unreadable", severity: "error" }]);
    expect(JSON.stringify(findings)).not.toContain("MARKER");
  });

  test("a link inside brings its files to a target, once", async () => {
    const targets = [
      { name: "site", paths: ["site"] },
      { name: "all", context: "all" },
    ];
    const revision = await linked(
      { "site/common": "../common" },
      { "repo/fleetwright.yaml": settings({ targets })["fleetwright.yaml"] },
    );
    const files = [...revision.targets.values()].map(({ manifests }) => manifests.all.map(({ file }) => file));
    expect([revision.findings, files]).toEqual([[], [["site/common/a.yaml"], ["common/a.yaml"]]]);
  });
});
