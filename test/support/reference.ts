// Reads other projects' CRDs and samples from FLEETWRIGHT_REFERENCE.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readYamlFile } from "../../src/manifest/yaml-file.ts";

/** Other projects' CRDs and samples. They are not ours to commit, so the folder is given from outside. */
export const REFERENCE = process.env.FLEETWRIGHT_REFERENCE;

export function readDocuments(path) {
  return readYamlFile({ path, text: readFileSync(path, "utf8") }).documents.map(({ value }) => value);
}

const crdsByProject = new Map();

/** They are megabytes of YAML, so a worker reads them once. Do not change what this returns. */
export function upstreamCrds(...projects) {
  return projects.flatMap((project) => {
    if (!crdsByProject.has(project)) {
      const folder = join(REFERENCE, "upstream", project, "crds");
      crdsByProject.set(
        project,
        readdirSync(folder).flatMap((file) => readDocuments(join(folder, file))),
      );
    }
    return crdsByProject.get(project);
  });
}

/** Without a conversion webhook, a CRD with two versions loses fields. This keeps one, where it has it. */
export function servingOnly(name, crds) {
  return crds.map((crd) => {
    const version = crd.spec.versions.find((each) => each.name === name);
    return version ? { ...crd, spec: { ...crd.spec, versions: [{ ...version, storage: true }] } } : crd;
  });
}

/** The files under a folder, by relative path. */
export function filesIn(...path) {
  const folder = join(REFERENCE, ...path);
  const names = readdirSync(folder, { recursive: true }).filter((name) => /\.(?:ya?ml|csv)$/.test(name));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}
