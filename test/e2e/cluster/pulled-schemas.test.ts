// Pulls schemas from a real API server, and validates with them.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkFolder } from "../../support/check.ts";
import { fleetwright } from "../../support/cli.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { crd, custom, deployment } from "../../support/objects.ts";
import { hasCluster, ROOT, scratch } from "../../support/programs.ts";
import { writeFiles } from "../../support/repo.ts";

describe.runIf(hasCluster)("schemas pull", () => {
  const cluster = useControlPlane();

  test("lets validate check a cluster's CRDs and its own kinds offline", async () => {
    const spec = {
      type: "object",
      properties: { size: { type: "integer" } },
      "x-kubernetes-validations": [{ rule: "self.size < 9" }],
    };
    await install(cluster, [crd("example.com", "Widget", { spec })]);
    const widgets = [{ size: 1 }, { size: "a" }, { size: 10 }].map((each, index) =>
      custom("example.com/v1", "Widget", [`w-${index}`], each),
    );
    const folder = writeFiles(scratch(), { "a.yaml": [...widgets, deployment("a", "a", { imagePolicy: "a" })] });
    const rules = async () => (await checkFolder(folder)).findings.map(({ rule }) => rule);
    expect(await rules()).toEqual(["schema/no-schema", "schema/unknown-field"]);
    expect((await fleetwright(["schemas", "pull", folder, "--kubeconfig", cluster.kubeconfig])).code).toBe(0);
    expect(await rules()).toEqual(["schema/type", "schema/cel", "schema/unknown-field"]);

    const path = ".fleetwright/schemas/default/kubernetes.json";
    const [pulled, bundled] = [join(folder, path), join(ROOT, "schemas", "kubernetes.json")].map((file) =>
      readFileSync(file, "utf8"),
    );
    expect(JSON.parse(pulled).$defs).toEqual(JSON.parse(bundled).$defs);
    writeFiles(folder, {
      [path]: pulled
        .replaceAll('"imagePullPolicy"', '"imagePolicy"')
        .replace(/"enum":\[[^\]]*IfNotPresent[^\]]*\]/g, '"title":""'),
    });
    expect(await rules()).toEqual(["schema/type", "schema/cel"]);
    writeFiles(folder, { [path]: "<<<<<<<" });
    expect(await rules()).toContain("schema/invalid-crd");
  });
});
