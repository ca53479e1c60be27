// Charts in kustomizations. `kustomize build --enable-helm` is the oracle.

import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { GENERATED_ANNOTATION } from "../../src/model/marks.ts";
import { chartFiles, DEPLOYMENT, ECHO, objectsInYaml, packaged, storeWith, under } from "../support/charts.ts";
import { check, checkFolder, errors } from "../support/check.ts";
import { configMap } from "../support/objects.ts";
import { programs, scratch } from "../support/programs.ts";
import { writeFiles } from "../support/repo.ts";

const NO_NAMESPACE =
  "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {{ .Release.Name }}-{{ .Release.Namespace }}\n";
const hook = (occasion) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${occasion}\n  annotations: {helm.sh/hook: ${occasion}}\n`;
const WEB = chartFiles("web", {
  "values.yaml": { replicas: 1, resources: {}, size: { cpu: 1, memory: 1 }, list: [1, 2], unset: null },
  "templates/web.yaml": DEPLOYMENT,
  "templates/echo.yaml": `${ECHO}  kube: {{ .Capabilities.KubeVersion }}\n  has: "{{ .Capabilities.APIVersions.Has "a.io/v1" }}"\n`,
  "templates/account.yaml": NO_NAMESPACE,
  "crds/a.yaml": configMap("from-crds"),
});

const withChart = (chart, kustomization = {}, files = {}) => ({
  ...under("app/charts/web", WEB),
  "app/kustomization.yaml": { helmCharts: [{ name: "web", ...chart }], ...kustomization },
  ...files,
});

function oracle(folder) {
  const flags = ["--enable-helm", "--helm-command", programs.helm, "--load-restrictor", "LoadRestrictionsNone"];
  const call = { cwd: folder, env: { HOME: scratch() }, encoding: "utf8", stdio: "pipe" };
  return objectsInYaml(execFileSync(programs.kustomize, ["build", ...flags, "app"], call));
}

function builtIn({ targets }) {
  return targets.get("default").files.get("app/kustomization.yaml");
}

async function expectAsKustomize(files) {
  const folder = writeFiles(scratch(), files);
  const { documents, findings } = builtIn(await checkFolder(folder));
  expect(findings).toEqual([]);
  expect(documents.map(({ value }) => value)).toEqual(oracle(folder));
}

describe.skipIf(!programs.helm || !programs.kustomize)("helmCharts", () => {
  const VALUES = { "app/a.yaml": { size: { cpu: 2 }, list: [3], own: 1 }, "app/b.yaml": { size: { memory: null } } };
  const valuesInline = { size: { cpu: 3, disk: 3 }, list: [4], own: null, replicas: null };
  const BASE = { ...under("base/charts/web", WEB), "base/kustomization.yaml": { helmCharts: [{ name: "web" }] } };

  test.each([
    ["only a name", withChart({})],
    [
      "its switches",
      withChart({
        releaseName: "shop",
        namespace: "store",
        includeCRDs: true,
        kubeVersion: "1.30.0",
        apiVersions: ["a.io/v1"],
      }),
    ],
    ["keys in another case", withChart({ ReleaseName: "shop", includeCrds: true })],
    ["a nameTemplate", withChart({ nameTemplate: "shop" })],
    ["values files", withChart({ valuesFile: "a.yaml", additionalValuesFiles: ["b.yaml"] }, {}, VALUES)],
    ...["override", "merge", "replace"].flatMap((valuesMerge) => [
      [`valuesMerge: ${valuesMerge}`, withChart({ valuesInline, valuesMerge })],
      [
        `valuesMerge: ${valuesMerge}, and a file`,
        withChart({ valuesInline, valuesMerge, valuesFile: "a.yaml" }, {}, VALUES),
      ],
    ]),
    ["an install hook", withChart({}, {}, { "app/charts/web/templates/hook.yaml": hook("pre-install") })],
    ["skipHooks", withChart({ skipHooks: true }, {}, { "app/charts/web/templates/hook.yaml": hook("pre-install") })],
    ["skipTests", withChart({ skipTests: true }, {}, { "app/charts/web/templates/hook.yaml": hook("test") })],
    [
      "a patch that removes its test",
      withChart(
        {},
        { patches: [{ patch: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: test}\n$patch: delete" }] },
        { "app/charts/web/templates/hook.yaml": hook("test") },
      ),
    ],
    [
      "transformers and other resources",
      withChart(
        { namespace: "own" },
        {
          namespace: "outer",
          namePrefix: "p-",
          resources: ["plain.yaml"],
          images: [{ name: "registry.example.com/web", newTag: "9" }],
          patches: [
            { target: { kind: "Deployment" }, patch: '[{"op": "replace", "path": "/spec/replicas", "value": 5}]' },
          ],
        },
        { "app/plain.yaml": configMap("plain") },
      ),
    ],
    ["the namespace of its kustomization", withChart({}, { namespace: "outer" })],
    [
      "a chart that renders to nothing",
      {
        ...under("app/charts/web", chartFiles("web", { "values.yaml": "{}", "templates/a.yaml": "" })),
        "app/plain.yaml": configMap("plain"),
        "app/kustomization.yaml": { resources: ["plain.yaml"], helmCharts: [{ name: "web" }] },
      },
    ],
    [
      "a chartHome elsewhere",
      {
        ...under("lib/web", WEB),
        "app/kustomization.yaml": { helmGlobals: { chartHome: "../lib" }, helmCharts: [{ name: "web" }] },
      },
    ],
    [
      "a remote chart that is committed where kustomize would put it",
      {
        ...under("app/charts/web-1.0.0/web", WEB),
        "app/kustomization.yaml": { helmCharts: [{ name: "web", version: "1.0.0", repo: "http://127.0.0.1:9" }] },
      },
    ],
    [
      "the namespace of an overlay",
      { ...BASE, "app/kustomization.yaml": { namespace: "outer", resources: ["../base"] } },
    ],
    [
      "one base in two namespaces",
      {
        ...BASE,
        "middle/kustomization.yaml": { resources: ["../base", "plain.yaml"] },
        "middle/plain.yaml": configMap("plain"),
        "app/a/kustomization.yaml": { namespace: "a", resources: ["../../middle"] },
        "app/b/kustomization.yaml": { namespace: "b", resources: ["../../middle"] },
        "app/kustomization.yaml": { resources: ["a", "b"] },
      },
    ],
    [
      "a component",
      {
        ...BASE,
        "base/kustomization.yaml": {
          apiVersion: "kustomize.config.k8s.io/v1alpha1",
          kind: "Component",
          helmCharts: [{ name: "web" }],
        },
        "app/kustomization.yaml": { namespace: "outer", components: ["../base"] },
      },
    ],
  ])("builds as kustomize does, with %s", (_, files) => expectAsKustomize(files));

  test("merges random values as kustomize does", async () => {
    // kustomize refuses to merge a list with a scalar.
    const scalar = fc.constantFrom(null, 1, "a", false);
    const list = fc.constantFrom(null, [], [7]);
    const someOf = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
    const inner = fc.option(someOf({ cpu: scalar, memory: scalar, disk: scalar }), { freq: 3 });
    const values = someOf({ size: inner, other: inner, unset: scalar, list });
    const cases = fc.record({ file: fc.option(values), inline: values, mode: fc.constantFrom("override", "merge") });
    const sameAsKustomize = fc.asyncProperty(cases, ({ file, inline, mode }) => {
      const chart = { valuesInline: inline, valuesMerge: mode, ...(file && { valuesFile: "a.yaml" }) };
      return expectAsKustomize(withChart(chart, {}, { "app/a.yaml": file ?? {} }));
    });
    await fc.assert(sameAsKustomize, { seed: 1, numRuns: 6, endOnFailure: true });
  });

  test("a stored chart gives what the same chart gives from a folder", async () => {
    const remote = { repository: "oci://registry.example.com/charts", name: "web", version: "1.0.0" };
    const chart = { name: "web", valuesInline };
    const desired = await check({
      ...storeWith([remote, packaged(WEB)]),
      "app/kustomization.yaml": { helmCharts: [{ ...chart, repo: remote.repository, version: "1.0.0" }] },
    });
    expect(builtIn(desired).documents.map(({ value }) => value)).toEqual(
      oracle(writeFiles(scratch(), withChart(chart))),
    );
    expect(builtIn(desired).remotes).toEqual([{ type: "chart", ...remote }]);
  });

  test("only a chart that nothing declares gets the warning, and is not applied", async () => {
    const { findings, counts } = await check({
      ...under("lib/web", WEB),
      ...under("lib/spare", WEB),
      "app/kustomization.yaml": { helmGlobals: { chartHome: "../lib" }, helmCharts: [{ name: "web" }] },
    });
    expect(findings.filter(({ rule }) => rule === "syntax/template")).toMatchObject([{ file: "lib/spare/Chart.yaml" }]);
    expect(counts.documents).toBe(3);
  });

  test("a test hook is not among the objects", async () => {
    const { documents } = builtIn(
      await check(withChart({}, {}, { "app/charts/web/templates/hook.yaml": hook("test") })),
    );
    expect(documents.map(({ value }) => value.metadata.name)).not.toContain("test");
    expect(documents).toHaveLength(3);
  });

  test.each([
    ["inline values", withChart({ valuesInline: { replicas: "many" } }), "app/kustomization.yaml:4"],
    ["a values file", withChart({ valuesFile: "a.yaml" }, {}, { "app/a.yaml": "\nreplicas: many" }), "app/a.yaml:2"],
    [
      "a template",
      withChart({}, {}, { "app/charts/web/templates/web.yaml": DEPLOYMENT.replace("replicas:", "replica:") }),
      "app/charts/web/templates/web.yaml:7",
    ],
    [
      "a patch",
      withChart(
        { namespace: "a" },
        { patches: [{ path: "p.yaml" }] },
        {
          "app/p.yaml":
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: release-name, namespace: a}\nspec: {replicas: many}",
        },
      ),
      "app/p.yaml:4",
    ],
  ])("a mistake in %s is reported there", async (_, files, place) => {
    expect((await errors(files)).map(({ file, line }) => `${file}:${line}`)).toEqual([place]);
  });

  test.each([
    [{ helmCharts: [{ name: "web", valuesFiles: "a" }] }, /unknown field "valuesFiles"/],
    [{ helmCharts: [{ name: "web", version: 1.5 }] }, /version must be text/],
    [{ helmCharts: [{ name: "web", valuesMerge: "mix" }] }, /valuesMerge must be one of/],
    [{ helmCharts: [{ name: "web", nameTemplate: "{{ randAlpha 5 }}" }] }, /plain name/],
    [{ helmCharts: [{ name: "web", valuesFile: "none.yaml" }] }, /not in the repository/],
    [{ helmCharts: [{ name: "web", additionalValuesFiles: ["../../a.yaml"] }] }, /outside/],
    [{ helmCharts: [{ name: "web", valuesFile: "http://127.0.0.1:9/a.yaml" }] }, /vendor has not stored/],
    [{ helmCharts: [{ name: "other", repo: "http://127.0.0.1:9" }] }, /vendor has not stored/],
    [{ helmCharts: [{ name: "other" }] }, /no folder of the repository with a Chart.yaml/],
    [{ helmCharts: [{ version: "1" }] }, /no name/],
    [{ helmCharts: ["web"] }, /must hold a map/],
    [{ helmCharts: { name: "web" } }, /must be a list/],
    [{ helmCharts: [{ name: "web" }], helmGlobals: { chartHome: "/tmp" } }, /outside/],
    [{ helmChartInflationGenerator: [] }, /deprecated/],
  ])("%j is refused", async (kustomization, message) => {
    const { findings, counts } = await check({ ...withChart({}), "app/kustomization.yaml": kustomization });
    expect(findings).toMatchObject([
      { file: "app/kustomization.yaml", hidesObjects: true, message: expect.stringMatching(message) },
    ]);
    expect(counts.documents).toBe(0);
  });

  test("a random value is marked where a patch has moved it to, and hides no object", async () => {
    const template = `${DEPLOYMENT}          env:\n            - { name: SEED, value: "x{{ randAlpha 20 }}" }\n`;
    const patch =
      '[{"op": "add", "path": "/spec/template/spec/containers/0/env/0", "value": {"name": "A", "value": "a"}}]';
    const { documents, findings, partial } = builtIn(
      await check(
        withChart(
          {},
          { patches: [{ target: { kind: "Deployment" }, patch }] },
          { "app/charts/web/templates/web.yaml": template },
        ),
      ),
    );
    const marks = documents.flatMap(({ value }) => value.metadata.annotations?.[GENERATED_ANNOTATION] ?? []);
    expect(marks).toEqual(['["/spec/template/spec/containers/0/env/1/value"]']);
    expect(findings).toMatchObject([{ rule: "config/chart-generated", file: "app/charts/web/templates/web.yaml" }]);
    expect(partial).toBeFalsy();
  });
});
