// Checks objects against built-in schemas and CRDs.

import { describe, expect, test } from "vitest";
import { errors, findings, objects } from "../support/check.ts";
import { annotated, configMap, crd, custom, deployment, secret } from "../support/objects.ts";
import { BUILT_IN_CASES, CRD_CASES, CUSTOM_CASES, WIDGET_CRD, widget } from "../support/schema-cases.ts";

test.each([...BUILT_IN_CASES, ...CUSTOM_CASES, ...CRD_CASES])("%s", async (_, object, rule) => {
  const rules = new Set((await findings({ "crd.yaml": WIDGET_CRD, "a.yaml": object })).map((found) => found.rule));
  expect([...rules]).toEqual(rule ? [rule] : []);
});

describe("advice", () => {
  test.each([
    [deployment("a", undefined, { imagePullPolcy: "Always" }), 'Did you mean "imagePullPolicy"?'],
    [deployment("a", undefined, { imagePullPolicy: "always" }), 'Did you mean "Always"?'],
    [deployment("a", undefined, { limits: {} }), "It belongs under resources: check its indentation."],
    [{ ...deployment("a"), kind: "Deploymnet" }, 'Did you mean "Deployment"?'],
    [{ ...deployment("a"), apiVersion: "v1" }, "Use apps/v1."],
    [{ ...widget({}), apiVersion: "cases.example.com/v2" }, "Use cases.example.com/v1."],
    [{ ...widget({}), kind: "Widgte" }, 'Did you mean "Widget"?'],
    [annotated(configMap("a"), { "fleetwright.dev/prun": "false" }), 'Did you mean "fleetwright.dev/prune"?'],
  ])("%#", async (object, fix) => {
    expect(await errors({ "crd.yaml": WIDGET_CRD, "a.yaml": object })).toMatchObject([{ fix }]);
  });
});

test("hazard: an object in two files names both, whatever its version and however its namespace is given", async () => {
  const scaler = (version, ns) =>
    custom(`autoscaling/${version}`, "HorizontalPodAutoscaler", ["a", ns], {
      maxReplicas: 1,
      scaleTargetRef: { apiVersion: "example.com/v1", kind: "A", name: "a" },
    });
  expect(await findings({ "a.yaml": scaler("v1"), "b.yaml": scaler("v2", "default") })).toMatchObject([
    { rule: "kubernetes/duplicate-object", file: "b.yaml", line: 4, column: 9, related: [{ file: "a.yaml", line: 4 }] },
  ]);
});

test("git cannot manage the inventory", async () => {
  expect(await findings({ "a.yaml": configMap("inventory-1", "fleetwright-system") })).toMatchObject([
    { rule: "kubernetes/reserved" },
  ]);
});

test("an unknown group is one warning, though its metadata is still checked", async () => {
  const routes = ["a", "b", "C"].map((name) => custom("gateway.networking.k8s.io/v1", "HTTPRoute", [name]));
  expect(await findings({ "a.yaml": routes })).toMatchObject([
    { rule: "schema/no-schema", severity: "warning", message: expect.stringContaining("3 objects") },
    { rule: "kubernetes/name", severity: "error" },
  ]);
});

test("fields that the server would drop silently get a warning", async () => {
  const files = {
    "crd.yaml": crd("a.example.com", "A", { spec: { type: "object" } }),
    "a.yaml": custom("a.example.com/v1", "A", ["a"], { lost: 1 }),
  };
  expect(await findings(files)).toMatchObject([{ rule: "schema/dropped-field", severity: "warning" }]);
});

test("what an export brings along is left out, with a warning where it would do harm", async () => {
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "{}", own: "kept" };
  const harmful = { uid: "1", resourceVersion: "2", managedFields: [], ownerReferences: [] };
  const files = {
    "a.yaml": {
      ...secret("a", undefined, { a: "b" }),
      metadata: { name: "a", generation: 1, annotations, ...harmful },
    },
  };
  expect((await findings(files)).map(({ rule, severity }) => `${severity} ${rule}`)).toEqual(
    Array(4).fill("warning kubernetes/exported-field"),
  );
  const metadata = { name: "a", namespace: "default", annotations: { own: "kept" } };
  expect(await objects(files)).toEqual([{ apiVersion: "v1", kind: "Secret", metadata, data: { a: "Yg==" } }]);
});

describe("on a change", () => {
  const withSelector = (selector) => ({ "a.yaml": deployment("a", undefined, {}, { selector }) });
  const frozen = (value) => ({ "crd.yaml": WIDGET_CRD, "a.yaml": widget(value ? { frozen: value } : {}) });

  test("a selector is immutable", async () => {
    const changed = withSelector({ matchExpressions: [{ key: "app", operator: "Exists" }] });
    expect(await findings(changed)).toEqual([]);
    expect(await findings(changed, { "moved.yaml": deployment("a") })).toMatchObject([
      { rule: "kubernetes/selector-changed" },
    ]);
  });

  test("a CEL rule with oldSelf runs only where the base has a value", async () => {
    expect(await findings(frozen("b"), frozen("a"))).toMatchObject([{ message: "spec.frozen: it is frozen", line: 6 }]);
    expect([await findings(frozen("a"), frozen("a")), await findings(frozen("b"), frozen())]).toEqual([[], []]);
  });
});

test.each([
  "stringData:\n  a: 8675309",
  "data:\n  a: 8675309!",
  "stringData: {a:8675309}",
  "stringData:\n  a:8675309",
  "stringData:\na: '8675309'",
  'stringData:\n  a: "8675309',
  "stringData:\n  a: *8675309",
  "stringData:\n  a: !8675309! x",
  "stringData:\n  a: |\n    x\n 8675309: z",
  "stringData: {a: '8675309', a: x}",
])("a finding in a Secret never shows its value: %j", async (body) => {
  const found = await errors({ "a.yaml": `apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n${body}\n` });
  expect(found).not.toEqual([]);
  expect(JSON.stringify(found)).not.toContain("8675309");
});
