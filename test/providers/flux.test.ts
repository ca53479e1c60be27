// Checks the schemas of Flux's kinds, and compares them with the CRDs that the flux program installs.

import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { lazy } from "../../src/lib/collections.ts";
import { withField } from "../../src/lib/json-pointer.ts";
import { readYamlFile } from "../../src/manifest/yaml-file.ts";
import { openBundledSchemas } from "../../src/validate/bundled.ts";
import { check, findings } from "../support/check.ts";
import { crd, custom } from "../support/objects.ts";
import { programs, ROOT } from "../support/programs.ts";
import { schemaDifferences } from "../support/schema-differences.ts";

const ours = openBundledSchemas(ROOT, ["flux.json"]).kinds;

function kustomization(spec = {}, version = "v1") {
  const base = { interval: "10m", prune: true, sourceRef: { kind: "GitRepository", name: "fleet" } };
  return custom(`kustomize.toolkit.fluxcd.io/${version}`, "Kustomization", ["apps", "flux"], { ...base, ...spec });
}

const CHART = { spec: { chart: "web", sourceRef: { kind: "HelmRepository", name: "charts" } } };

function release(spec = {}, version = "v2") {
  const base = { interval: "1h", chart: CHART };
  return custom(`helm.toolkit.fluxcd.io/${version}`, "HelmRelease", ["web", "shop"], { ...base, ...spec });
}

function notifier(type) {
  return custom("notification.toolkit.fluxcd.io/v1beta3", "Provider", ["chat", "flux"], { type });
}

async function verdicts(object) {
  return (await findings({ "a.yaml": object })).map(({ severity, rule }) => `${severity} ${rule}`);
}

describe.runIf(programs.flux)("the CRDs of `flux install --export`", () => {
  /** How the controllers that follow Flux 2.8 differ from it. Our schemas accept what either accepts. */
  const AFTER_2_8 = {
    ArtifactGenerator: ["we add .spec.commonMetadata", "we add .spec.pathPattern"],
    GitRepository: ["we add .spec.provider=aws"],
    HelmRelease: [
      ".spec.healthCheckExprs[].kind is required",
      "we add .spec.postRenderStrategy",
      "we add .spec.upgrade.chartNameChangeStrategy",
      "we add .spec.valuesFrom[].literal",
    ],
    ImageUpdateAutomation: ["we add .spec.git.commit.signingKey.type"],
    Kustomization: [
      ".spec.healthCheckExprs[].kind is required",
      "we add .spec.buildMetadata",
      "we add .spec.ignore",
      "we add .spec.postBuild.substituteStrategy",
    ],
    OCIRepository: ["we add .spec.verify.trustedRootSecretRef"],
    Provider: ["we add .spec.type=incident.io", "we add .spec.type=zoom"],
    Receiver: [
      ".spec.secretRef is required",
      "we add .spec.oidcProviders",
      "we add .spec.resources[].filter",
      "we add .spec.type=generic-oidc",
    ],
  };

  /** The Flux Operator adds its own kinds to these two CRDs when it installs them. */
  const OPERATOR_KINDS = /^we add \.spec\.(?:eventSources|resources)\[\]\.kind=(?:FluxInstance|ResourceSet\w*)$/;

  const exported = lazy(() => {
    const extras = "--components-extra=image-reflector-controller,image-automation-controller,source-watcher";
    return execFileSync(programs.flux, ["install", "--export", extras], { encoding: "utf8" });
  });
  const crds = lazy(() =>
    readYamlFile({ path: "flux.yaml", text: exported() })
      .documents.map(({ value }) => value)
      .filter(({ kind }) => kind === "CustomResourceDefinition"),
  );

  test("define the same kinds as we do", () => {
    const theirs = crds().map(({ spec }) => spec.names.kind);
    expect(new Set(ours.map(({ kind }) => kind))).toEqual(new Set(theirs));
  });

  test.each([...new Set(ours.map(({ kind }) => kind))])("give each version of %s the fields that we do", (name) => {
    const { spec } = crds().find((each) => each.spec.names.kind === name);
    for (const version of spec.versions) {
      const kind = ours.find((each) => each.kind === name && each.apiVersion === `${spec.group}/${version.name}`);
      const hasStatus = version.subresources?.status !== undefined;
      expect(kind, version.name).toMatchObject({ namespaced: spec.scope === "Namespaced", hasStatus });
      const unexpected = schemaDifferences(kind, version).filter(
        (line) => !AFTER_2_8[name]?.includes(line) && !OPERATOR_KINDS.test(line),
      );
      expect(unexpected, version.name).toEqual([]);
    }
  });

  test("raise no finding, together with objects of their kinds", async () => {
    expect(await findings({ "flux.yaml": exported(), "a.yaml": [kustomization(), release()] })).toEqual([]);
  });
});

test.each([
  ["a Kustomization", kustomization()],
  ["a Kustomization of v1beta1", kustomization({ validation: "client" }, "v1beta1")],
  ["a HelmRelease with any values", release({ values: { a: [1, { b: null }] } })],
  ["a HelmRelease of v2beta1", release({ postRenderers: [{ kustomize: { patchesStrategicMerge: [{}] } }] }, "v2beta1")],
  ["a chart that is verified by the default provider", release({ chart: withField(CHART, ["spec", "verify"], {}) })],
  ["a notification provider", notifier("slack")],
])("%s has no finding", async (_, object) => {
  expect(await verdicts(object)).toEqual([]);
});

test.each([
  ["a misspelt field", kustomization({ targetNamspace: "a" }), "schema/unknown-field"],
  ["a field one level too high", kustomization({ substitute: {} }), "schema/unknown-field"],
  ["a field one level too deep", kustomization({ postBuild: { path: "a" } }), "schema/unknown-field"],
  ["a field of a list's parent", kustomization({ dependsOn: [{ name: "a", wait: true }] }), "schema/unknown-field"],
  ["an unknown field beside spec", { ...kustomization(), unheardOf: 1 }, "schema/unknown-field"],
  ["a missing prune", withField(kustomization(), ["spec", "prune"], undefined), "schema/required"],
  ["an interval without a unit", kustomization({ interval: "10" }), "schema/value"],
  ["a number as a variable", kustomization({ postBuild: { substitute: { N: 3 } } }), "schema/type"],
  ["a source of the wrong kind", kustomization({ sourceRef: { kind: "HelmRepository", name: "a" } }), "schema/value"],
  ["both chart and chartRef", release({ chartRef: { kind: "OCIRepository", name: "a" } }), "schema/value"],
  ["a misspelt choice", notifier("slakc"), "schema/value"],
  ["a misspelt kind", { ...release(), kind: "HelmRelaese" }, "schema/unknown-kind"],
  ["a version that never was", release({}, "v1"), "schema/unknown-kind"],
])("%s is an error", async (_, object, rule) => {
  expect(await verdicts(object)).toEqual([`error ${rule}`]);
});

test("a field of an older version is an error that says what took its place", async () => {
  expect(await findings({ "a.yaml": kustomization({ patchesStrategicMerge: [] }) })).toMatchObject([
    { severity: "error", fix: "Move the patch to patches." },
  ]);
});

test.each([
  ["field", kustomization({ unheardOf: true })],
  ["choice", notifier("carrier-pigeon")],
])("a %s that may be newer than our schema is a warning", async (_, object) => {
  expect(await verdicts(object)).toEqual(["warning schema/maybe-newer"]);
});

test.each([
  ["a newer version", release({}, "v3")],
  ["the HelmRelease of Flux 1", { ...release(), apiVersion: "helm.fluxcd.io/v1" }],
])("%s only lacks a schema", async (_, object) => {
  expect(await verdicts(object)).toEqual(["warning schema/no-schema"]);
});

describe("the cluster's own schema wins", () => {
  const object = custom("kustomize.toolkit.fluxcd.io/v1", "Kustomization", ["apps", "flux"], { own: 1, unheardOf: 1 });
  const spec = { type: "object", properties: { own: { type: "integer" } } };
  const expected = [{ rule: "schema/unknown-field", message: expect.stringContaining("unheardOf") }];

  test("as a CRD in the repository", async () => {
    const files = { "crd.yaml": crd("kustomize.toolkit.fluxcd.io", "Kustomization", { spec }), "a.yaml": object };
    expect(await findings(files)).toMatchObject(expected);
  });

  test("as a pulled schema", async () => {
    const type = { apiVersion: object.apiVersion, kind: object.kind, namespaced: true, hasStatus: true };
    const pulled = { "x-fleetwright-kind": type, properties: { spec: { ...spec, additionalProperties: false } } };
    const path = ".fleetwright/schemas/default/kustomize.toolkit.fluxcd.io.json";
    expect(await findings({ [path]: JSON.stringify({ $defs: { a: pulled } }), "a.yaml": object })).toMatchObject(
      expected,
    );
  });
});

test("hazard: an object has the id and the unit that it would have without a schema", async () => {
  const withoutNamespace = withField(release(), ["metadata", "namespace"], undefined);
  const target = (await check({ "a.yaml": [kustomization(), withoutNamespace] })).targets.get("default");
  expect(target.units()).toMatchObject([
    { provider: "kubernetes", name: "Kustomization.kustomize.toolkit.fluxcd.io/flux/apps" },
    { provider: "kubernetes", name: "HelmRelease.helm.toolkit.fluxcd.io/web", members: [{ scoped: false }] },
  ]);
});
