// Checks that an object whose file is now passed over is not taken for removed.

import { expect, test } from "vitest";
import { fleetInDirectory } from "../../support/in-directory.ts";
import { annotated, configMap, custom } from "../../support/objects.ts";

const hook = { apiVersion: "v1", kind: "ConfigMap", metadata: { generateName: "a-", namespace: "shop" } };
const PATH = "t/00-values.yaml";

test.each([
  ["a tool's settings", { [PATH]: custom("eksctl.io/v1alpha5", "ClusterConfig", ["a"]) }],
  ["values with a repeated key", { [PATH]: "a: 1\na: 2\n" }],
  ["values that look like an object", { [PATH]: "apiVersion: v1\nkind: ConfigMap\n" }],
  ["a template", { [PATH]: configMap("a", "$NAMESPACE") }],
  ["a hook without a name", { [PATH]: annotated(hook, { "argocd.argoproj.io/hook": "Sync" }) }],
  ["part of a test", { "t/01-step.yaml": { apiVersion: "kuttl.dev/v1beta1", kind: "TestStep" } }],
])("hazard: an object stays when its file becomes %s", async (_, changes) => {
  const others = Array.from({ length: 9 }, (_unused, index) => configMap(`other-${index}`, "shop"));
  const fleet = fleetInDirectory({ [PATH]: configMap("a", "shop"), "others.yaml": others });
  await fleet.sync();
  const { status } = await fleet.change(changes);
  expect(status.findings.filter(({ severity }) => severity === "error")).toEqual([]);
  expect(status.held).toMatchObject([{ object: "ConfigMap/shop/a" }]);
  expect(fleet.live("ConfigMap/shop/a")).toBeDefined();
});
