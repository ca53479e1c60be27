// Rewrites schemas/kubernetes.json from the cluster that kubectl points at, which should have no CRDs.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { importSource, root } from "./bundle.mjs";

const { bundleFromOpenApi } = await importSource("validate/built-in.ts");
const get = (path) => JSON.parse(execFileSync("kubectl", ["get", "--raw", path], { maxBuffer: 1 << 26 }));

const components = {};
const kinds = [];
for (const path of Object.keys(get("/openapi/v3").paths)
  .filter((each) => /^api\/v1$|^apis\/.+\/./.test(each))
  .sort()) {
  const { schemas } = get(`/openapi/v3/${path}`).components;
  Object.assign(components, schemas);
  const { groupVersion, resources } = get(`/${path}`);
  for (const { name, kind, namespaced } of resources.filter((resource) => !resource.name.includes("/"))) {
    const isKind = (each) =>
      each.kind === kind && [each.group, each.version].filter(Boolean).join("/") === groupVersion;
    const component = Object.keys(schemas).find((key) => schemas[key]["x-kubernetes-group-version-kind"]?.some(isKind));
    const hasStatus = resources.some((resource) => resource.name === `${name}/status`);
    kinds.push({ component, apiVersion: groupVersion, kind, namespaced, hasStatus });
  }
}

// One definition a line keeps the file small and its diffs readable.
const { $defs, allOf, ...head } = bundleFromOpenApi(components, kinds);
const description = `Generated from the OpenAPI of Kubernetes ${get("/version").gitVersion} (Apache-2.0).`;
const definitions = Object.keys($defs)
  .sort()
  .map((name) => `${JSON.stringify(name)}:${JSON.stringify($defs[name])}`);
const lines = [
  `${JSON.stringify({ ...head, description }).slice(0, -1)},`,
  `"allOf":[\n${allOf.map((each) => JSON.stringify(each)).join(",\n")}\n],`,
  `"$defs":{\n${definitions.join(",\n")}\n}}\n`,
];
writeFileSync(join(root, "schemas", "kubernetes.json"), lines.join("\n"));
