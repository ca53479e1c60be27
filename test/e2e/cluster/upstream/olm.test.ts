// Installs public operator bundles on a real API server, and compares our verdicts with those of OLM's CRD.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { valueAt } from "../../../../src/lib/json.ts";
import { withField } from "../../../../src/lib/json-pointer.ts";
import { readYamlFile } from "../../../../src/manifest/yaml-file.ts";
import { errors } from "../../../support/check.ts";
import { install, useControlPlane } from "../../../support/control-plane.ts";
import { rollOut } from "../../../support/controllers.ts";
import { fleetOn } from "../../../support/on-cluster.ts";
import { hasCluster } from "../../../support/programs.ts";
import { filesIn, REFERENCE, upstreamCrds } from "../../../support/reference.ts";

const bundles = [
  ...readFileSync(join(REFERENCE, "upstream", "olm", "SOURCES.md"), "utf8").matchAll(/^\| (\S+) \| `.*?` \| (\w+)/gm),
];
const filesOf = (name) => filesIn("upstream", "olm", "valid", name);
const csvOf = (name) =>
  Object.entries(filesOf(name))
    .flatMap(([path, text]) => readYamlFile({ path, text }).documents.map(({ value }) => value))
    .find(({ kind }) => kind === "ClusterServiceVersion");

function pathsIn(value, path) {
  if (typeof value !== "object" || value === null) return [path];
  const children = Array.isArray(value) ? [...value.entries()].slice(0, 1) : Object.entries(value);
  return [path, ...children.flatMap(([key, child]) => pathsIn(child, [...path, key]))];
}

describe.runIf(hasCluster)("public operator bundles on a real API server", () => {
  const cluster = useControlPlane();
  const direct = bundles.filter(([, , verdict]) => verdict === "yes").map(([, name]) => name);

  test("13 with CRDs and 2 without are marked for direct install", () =>
    expect([direct.length, bundles.length]).toEqual([15, 25]));

  test.each(direct)("%s is installed without OLM, and a second pass writes nothing", async (name) => {
    const { metadata, spec } = csvOf(name);
    const ns = metadata.namespace ?? "default";
    await cluster.call("POST", "/api/v1/namespaces", { metadata: { name: ns } });
    const fleet = await fleetOn(cluster, () => filesOf(name));
    expect((await fleet.sync()).status).toMatchObject({ failed: [], held: [], waiting: [], state: "synced" });
    for (const deployment of spec.install.spec.deployments)
      await rollOut(cluster, `/apis/apps/v1/namespaces/${ns}/deployments/${deployment.name}`);
    const { writes, status } = await fleet.sync();
    expect([writes, status.units.filter(({ health }) => health !== "ready")]).toEqual([[], []]);
    await cluster.remove(`/apis/apps/v1/namespaces/${ns}/deployments`);
  });

  /** We drop a null as the server does on a plain create. Server-side apply would refuse it. */
  function tryOut(csv, hasNull) {
    const url = "/apis/operators.coreos.com/v1alpha1/namespaces/default/clusterserviceversions";
    if (hasNull) return cluster.call("POST", `${url}?fieldValidation=Strict&dryRun=All`, csv);
    return cluster.call("PATCH", `${url}/a?fieldManager=test&dryRun=All`, csv, "application/apply-patch+yaml");
  }

  test("our schema gives the verdict of OLM's CRD, on broken files too", { timeout: 180_000 }, async () => {
    await install(cluster, upstreamCrds("olm"));
    const breaks = [
      () => undefined,
      () => null,
      () => true,
      () => ["a"],
      (old) => (old?.constructor === Object ? { ...old, stray: "a" } : { a: 1 }),
    ];
    const seen = { true: 0, false: 0 };
    for (const [index, [, name]] of bundles.entries()) {
      const csv = withField(csvOf(name), ["metadata"], { name: "a", namespace: "default" });
      // The CRD takes any pod labels. We refuse those that the Deployment would fail on.
      const paths = pathsIn(csv.spec, ["spec"]).filter((path) => !path.join().includes("template,metadata"));
      const choices = fc.sample(fc.tuple(fc.constantFrom(...paths), fc.constantFrom(...breaks)), {
        seed: index,
        numRuns: 10,
      });
      for (const [path, change] of [[["spec"], (same) => same], ...choices]) {
        const object = withField(csv, path, change(valueAt(csv, ...path)));
        const reply = await tryOut(object, valueAt(object, ...path) === null);
        const ours = (await errors({ "csv.json": JSON.stringify(object) })).filter(({ rule }) =>
          rule.startsWith("schema/"),
        );
        expect
          .soft(ours.length === 0, `${name} ${path.join(".")} ${change}: ${ours[0]?.message ?? reply.body.message}`)
          .toBe(reply.status < 300);
        seen[reply.status < 300]++;
      }
    }
    expect(Math.min(seen.true, seen.false)).toBeGreaterThan(30);
  });
});
