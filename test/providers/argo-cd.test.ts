// Checks the schemas of Argo CD's kinds.

import { expect, test } from "vitest";
import { check, findings } from "../support/check.ts";
import { custom } from "../support/objects.ts";

const ARGO = "argoproj.io/v1alpha1";
const SOURCE = { repoURL: "https://git.example.com/ops/fleet.git", path: "apps/web" };
const SPEC = { project: "default", destination: { name: "in-cluster", namespace: "shop" }, source: SOURCE };

function application(spec = {}) {
  return custom(ARGO, "Application", ["web", "argocd"], { ...SPEC, ...spec });
}

function applicationSet(generator, spec = {}) {
  const template = { metadata: { name: "{{ .path.basename }}" }, spec: { ...SPEC, ...spec } };
  return custom(ARGO, "ApplicationSet", ["apps", "argocd"], { goTemplate: true, generators: [generator], template });
}

const FOLDERS = { git: { repoURL: SOURCE.repoURL, revision: "HEAD", directories: [{ path: "apps/*" }] } };

async function verdicts(object) {
  return (await findings({ "a.yaml": object })).map(({ severity, rule }) => `${severity} ${rule}`);
}

test.each([
  ["an Application", application({ syncPolicy: { automated: {}, syncOptions: ["CreateNamespace=true"] } })],
  ["an Application with any values", application({ source: { ...SOURCE, helm: { valuesObject: { a: [null] } } } })],
  ["an exported Application", { ...application(), status: { health: null }, operation: { sync: { prune: true } } }],
  ["an ApplicationSet with expressions", applicationSet(FOLDERS, { project: "{{ .project }}" })],
  ["a matrix", applicationSet({ matrix: { generators: [FOLDERS, { list: { elements: [{ any: 1 }] } }] } })],
  ["an AppProject", custom(ARGO, "AppProject", ["shop"], { clusterResourceWhitelist: [{ group: "", kind: "*" }] })],
])("%s has no finding", async (_, object) => {
  expect(await verdicts(object)).toEqual([]);
});

test.each([
  ["a misspelt field", application({ source: { ...SOURCE, targetRevison: "HEAD" } }), "schema/unknown-field"],
  ["prune beside automated", application({ syncPolicy: { automated: {}, prune: true } }), "schema/unknown-field"],
  ["a map as Helm's values", application({ source: { ...SOURCE, helm: { values: { a: 1 } } } }), "schema/type"],
  ["a git generator without a revision", applicationSet({ git: { repoURL: "a" } }), "schema/required"],
  ["a mistake in a template", applicationSet(FOLDERS, { destination: "shop" }), "schema/type"],
  ["a misspelt kind", { ...application(), kind: "Aplication" }, "schema/unknown-kind"],
])("%s is an error", async (_, object, rule) => {
  expect(await verdicts(object)).toEqual([`error ${rule}`]);
});

test("a generator that may be newer than our schema is a warning", async () => {
  expect(await verdicts(applicationSet({ calendar: {} }))).toEqual(["warning schema/maybe-newer"]);
});

test.each([
  [ARGO, "Rollout"],
  [ARGO, "Workflow"],
  [ARGO, "WorkflowTemplate"],
  [ARGO, "UnheardOf"],
  ["argoproj.io/v1beta1", "ArgoCD"],
  ["app.k8s.io/v1beta1", "Application"],
])("%s %s is another project's, and only lacks a schema", async (apiVersion, kind) => {
  expect(await verdicts(custom(apiVersion, kind, ["a", "a"]))).toEqual(["warning schema/no-schema"]);
});

test("hazard: an object has the id and the unit that it would have without a schema", async () => {
  const target = (await check({ "a.yaml": custom(ARGO, "Application", ["web"], SPEC) })).targets.get("default");
  expect(target.units()).toMatchObject([{ provider: "kubernetes", name: "Application.argoproj.io/web" }]);
});
