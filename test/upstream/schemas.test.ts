// Compares our schemas with other projects' CRDs, and validates those projects' samples.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROVIDERS } from "../../src/providers/index.ts";
import { openBundledSchemas } from "../../src/validate/bundled.ts";
import { resourceSchema } from "../../src/validate/openapi.ts";
import { checkFolder, errors } from "../support/check.ts";
import { ROOT } from "../support/programs.ts";
import { filesIn, REFERENCE, upstreamCrds } from "../support/reference.ts";
import { textOf } from "../support/repo.ts";

const PROJECTS = ["cluster-api", "gcp", "olm", "openshift", "tinkerbell"];
const crds = upstreamCrds(...PROJECTS);
const ours = openBundledSchemas(
  ROOT,
  PROVIDERS.flatMap(({ schemas }) => schemas ?? []),
)
  .kinds.filter(({ origin }) => origin === "provider")
  // Tanzu's manifest and OpenShift's install-config have no CRD.
  .filter(({ apiVersion }) => !apiVersion.includes("fleetwright.dev"))
  // The reference folder has no CRDs of Flux or Argo CD. test/providers/flux.test.ts gets Flux's from its program.
  .filter(({ apiVersion }) => !/(?:fluxcd|argoproj)\.io\//.test(apiVersion))
  // Nor does it have the CRDs of EKS Anywhere's two GitOps configs.
  .filter(({ kind }) => kind !== "FluxConfig" && kind !== "GitOpsConfig");

/** Where OLM embeds a built-in type, ours is the built-in schema, which also knows its choices. */
const BUILT_IN =
  /^spec\.(?:install\.spec\.deployments\[\]\.spec|config\.\w+|grpcPodConfig\.(?:affinity|tolerations)|webhookdefinitions\[\]\.rules)[.[]/;

/** One line for each field: its path, its type, whether it is required, and its choices. */
function outline(schema, path = "spec", required = false) {
  const type = schema.format === "quantity" ? "integer,string" : schema.type;
  const children = [
    ...Object.entries(schema.properties ?? {}).map(([key, child]) => [
      child,
      `${path}.${key}`,
      schema.required?.includes(key),
    ]),
    ...(schema.items ? [[schema.items, `${path}[]`]] : []),
    ...(typeof schema.additionalProperties === "object" ? [[schema.additionalProperties, `${path}.*`]] : []),
  ];
  return [
    `${path}: ${type}${required ? " required" : ""} ${(schema.enum ?? schema.allOf?.[0].enum)?.toSorted() ?? ""}`,
    ...children.flatMap((child) => outline(...child)),
  ];
}

test.each(ours.map((kind) => [kind.kind, kind.apiVersion, kind]))(
  "%s of %s has the fields of upstream's CRD",
  (name, apiVersion, kind) => {
    const [group, version] = apiVersion.split("/");
    const crd = crds.find(({ spec }) => spec.group === group && spec.names.kind === name);
    const theirs = resourceSchema(crd.spec.versions.find((each) => each.name === version).schema.openAPIV3Schema);
    const fields = (schema) =>
      outline(schema.properties.spec)
        .filter((line) => !group.startsWith("operators.") || !BUILT_IN.test(line))
        .sort();
    expect(fields(kind.compiled().schema)).toEqual(fields(theirs));
    expect(kind.namespaced).toBe(crd.spec.scope === "Namespaced");
  },
);

test.each(PROJECTS)("the CRDs of %s raise no finding", async (project) => {
  expect((await checkFolder(join(REFERENCE, "upstream", project, "crds"))).findings).toEqual([]);
});

const samples = ["cluster-api", "olm", "tinkerbell"].flatMap((project) =>
  readdirSync(join(REFERENCE, "upstream", project, "valid")).map((name) => [project, name]),
);

test.each(samples)("the sample %s/%s has no error", async (project, name) => {
  expect(await errors(filesIn("upstream", project, "valid", name))).toEqual([]);
});

const olmCrds = textOf(upstreamCrds("olm"));

test.each(samples.filter(([project]) => project === "olm"))(
  "%s/%s has no error against upstream's own CRDs",
  async (project, name) => {
    expect(await errors({ ...filesIn("upstream", project, "valid", name), "crds.yaml": olmCrds })).toEqual([]);
  },
);
