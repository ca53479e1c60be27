// Building kustomizations, and which files of a repository are read at all.

import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readWorkingTree } from "../../src/source/working-tree.ts";
import { check, checkFolder, findings, loaderWith, objects } from "../support/check.ts";
import { configMap, deployment, settings } from "../support/objects.ts";
import { programs, scratch } from "../support/programs.ts";
import { writeFiles } from "../support/repo.ts";

const SITE = {
  "base/kustomization.yaml": { resources: ["web.yaml"] },
  "base/web.yaml": deployment("web"),
  "base/unused.yaml": configMap("unused"),
  "prod/kustomization.yaml": {
    namespace: "prod",
    namePrefix: "p-",
    resources: ["../base"],
    patches: [{ path: "../patches/size.yaml" }],
  },
  "patches/size.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 3\n",
  "plain.yaml": configMap("plain"),
};
const ids = async (files, target = "default") =>
  (await check(files)).targets.get(target).manifests.all.map(({ id }) => id);

describe.runIf(programs.kustomize)("a kustomization", () => {
  test("yields its output and nothing else; bases and patches are not applied on their own", async () => {
    expect(await objects(SITE)).toMatchObject([
      { metadata: { name: "p-web", namespace: "prod" }, spec: { replicas: 3 } },
      { metadata: { name: "plain" } },
    ]);
    expect((await objects(SITE))[0].metadata.annotations).toBeUndefined();
    expect(await ids({ ...SITE, ...settings({ targets: [{ name: "default", paths: ["base"] }] }) })).toEqual([
      "Deployment.apps/default/web",
    ]);
  });

  test("may use components, generators and built-in transformers", async () => {
    const prefixer = {
      apiVersion: "builtin",
      kind: "PrefixTransformer",
      metadata: { name: "a" },
      prefix: "x-",
      fieldSpecs: [{ path: "metadata/name" }],
    };
    expect(
      await ids({
        "app/kustomization.yml": { components: ["../part"], transformers: ["prefix.yaml"] },
        "app/prefix.yaml": prefixer,
        "part/kustomization.yaml": {
          kind: "Component",
          configMapGenerator: [{ name: "a", files: ["key=../data/a.txt"], options: { disableNameSuffixHash: true } }],
        },
        "data/a.txt": "{{ [",
      }),
    ).toEqual(["ConfigMap/default/x-a"]);
  });

  test.each([
    [{ "base/web.yaml": deployment("web", undefined, { imagePolicy: "a" }) }, "base/web.yaml", "imagePolicy"],
    [{ "patches/size.yaml": SITE["patches/size.yaml"].replace("3", "many") }, "patches/size.yaml", "many"],
    [
      { "prod/kustomization.yaml": { ...SITE["prod/kustomization.yaml"], namespace: "Prod" } },
      "prod/kustomization.yaml",
      "Prod",
    ],
    [{ "base/web.yaml": "a: 1\nb: [\n" }, "base/web.yaml", "b: ["],
    [{ "base/kustomization.yaml": { resources: ["wbe.yaml"] } }, "base/kustomization.yaml", "wbe"],
    [
      { "patches/size.yaml": SITE["patches/size.yaml"].replace("web", "other") },
      "prod/kustomization.yaml",
      "namespace",
    ],
  ])("a fault in %j is reported at its source", async (changes, file, text) => {
    const folder = writeFiles(scratch(), { ...SITE, ...changes });
    const [found, ...others] = (await checkFolder(folder)).findings;
    expect(others).toEqual([]);
    expect(found.file).toEqual(file);
    expect(readFileSync(join(folder, file), "utf8").split("\n")[found.line - 1]).toEqual(expect.stringContaining(text));
  });

  const URL = "http://127.0.0.1:9/a.yaml";
  test.each([
    [{ resources: [URL] }, /remote/],
    [{ Resources: ["github.com/org/repo//a?ref=v1"] }, /remote/],
    [{ patchesStrategicMerge: [URL] }, /remote/],
    [{ configMapGenerator: [{ name: "a", files: [`a=${URL}`] }] }, /remote/],
    [{ transformers: [`apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\npath: ${URL}`] }, /remote/],
    [{ secretGenerator: [{ name: "a", files: ["../../marker"] }] }, /outside/],
    [{ secretGenerator: [{ name: "a", envs: ["link"] }] }, /leads out/],
    [{ generators: ["apiVersion: example.com/v1\nkind: Exec\nmetadata: {name: a}"] }, /built-in/],
    [{ helmCharts: [{ name: "../../../a" }] }, /outside/],
    [{ secretGenerator: [{ name: "a", literals: ["secret-marker"] }] }, /not shown/],
  ])("%j is refused", async (kustomization, message) => {
    const folder = writeFiles(scratch(), { marker: "A=secret-marker", "repo/app/kustomization.yaml": kustomization });
    symlinkSync("../../marker", join(folder, "repo/app/link"));
    const { findings: found, counts } = await checkFolder(join(folder, "repo"));
    expect(counts.documents).toBe(0);
    expect(found.map((each) => each.message)).toEqual([expect.stringMatching(message)]);
    expect(JSON.stringify(found)).not.toContain("secret-marker");
  });

  test("is built again only when an input changes; kubectl will do, and without either it says so", async () => {
    let [builds, command] = [0, undefined];
    const loader = loaderWith({ reuse: true, kustomize: () => ++builds && command });
    const folder = writeFiles(scratch(), SITE);
    const after = async (changes) => [
      (await loader.load(await readWorkingTree(writeFiles(folder, changes)))).findings
        .map(({ message }) => message)
        .join(),
      builds,
    ];
    expect(await after({})).toEqual([expect.stringContaining("neither kustomize nor kubectl"), 1]);
    command = [programs.kubectl, "kustomize"];
    expect(await after({})).toEqual(["", 2]);
    expect(await after({ "base/unused.yaml": "" })).toEqual(["", 2]);
    expect(await after({ "base/web.yaml": deployment("web", undefined, { args: [] }) })).toEqual(["", 3]);
  });
});

test(".sourceignore is honoured, the deeper one last", async () => {
  const files = {
    ".sourceignore": "*.draft.yaml\n/old/\n",
    "a/.sourceignore": "!b.draft.yaml",
    "a/b.draft.yaml": configMap("b"),
    "c.draft.yaml": "[",
    "old/d.yaml": "[",
  };
  expect(await ids(files)).toEqual(["ConfigMap/default/b"]);
  expect(await findings(files)).toEqual([]);
});

test("a template inside a string is just text", async () => {
  expect(await ids({ "a.yaml": configMap("a", undefined, { file: '#@ load("x")\na: #@ b\n{{- if .a }}\n' }) })).toEqual(
    ["ConfigMap/default/a"],
  );
});
