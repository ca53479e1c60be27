// Builds one folder as Flux does: it scans a folder without a kustomization, and adds the entry point's edits.

import { posix } from "node:path";
import { type Json, listAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { FOLLOWING } from "../../manifest/follow-rules.ts";
import { joinReadings, type Reading } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { fromRoot, isWithin } from "../../manifest/selection.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import type { Document } from "../../model/document.ts";
import { type Finding, finding, isError, type Location, startOf } from "../../model/finding.ts";
import { foldersAbove } from "../../model/snapshot.ts";
import type { Editor, Source } from "../kustomize/edited-build.ts";
import { kustomizationIn } from "../kustomize/inputs.ts";
import type { Toolkit } from "../kustomize/toolkit.ts";
import { PARTIAL_IMAGE } from "./rules.ts";

export interface FluxBuild {
  source: Source;
  folder: string;
  /** Undefined for a root that has no Kustomization in git. */
  entry: Document | undefined;
  at(): Location;
}

/** By field of the entry point: the field of the kustomization that it replaces. */
const REPLACED = { targetNamespace: "namespace", namePrefix: "namePrefix", nameSuffix: "nameSuffix" };

export async function buildFolder(request: FluxBuild, toolkit: Toolkit, repository: RepositoryView): Promise<Reading> {
  const { source, folder, entry, at } = request;
  const scan = kustomizationIn(folder, source.snapshot) ? undefined : await scanned(request, toolkit, repository);
  const isEmpty = scan?.resources.length === 0 && listAt(entry?.value, "spec", "components").length === 0;
  if (scan && scan.findings.length > 0) return joinReadings([{ ...scan, partial: true }]);
  if (isEmpty) return joinReadings([{ ...scan, partial: false }]);

  const warnings: Finding[] = [];
  function edit(editor: Editor): void {
    if (!entry) return;
    warnings.push(...partialImages(entry, listAt(editor.current(), "images")));
    editFor(entry, editor, request);
  }
  const built = await toolkit.build({ source, folder, resources: scan?.resources, at, entry, edit }, repository);
  if (!built.withCharts) return joinReadings([built, { inputs: scan?.inputs ?? [], findings: warnings }]);
  const message = "Flux does not run Helm for a kustomization's helmCharts";
  const fix = "Install the chart with a HelmRelease.";
  const findings = [finding(FOLLOWING.broken, { at: startOf(source.realPath(built.withCharts)), message, fix })];
  return joinReadings([{ inputs: built.inputs, findings, partial: true }]);
}

/** Every YAML file below the folder is a resource. So is a folder with a kustomization, which is not entered. */
async function scanned({ source, folder }: FluxBuild, toolkit: Toolkit, { excluded }: RepositoryView) {
  const resources = new Set<string>();
  const inputs: string[] = [];
  const findings: Finding[] = [];
  for (const file of source.filesIn(folder).toSorted()) {
    if (excluded.has(source.realPath(file))) continue;
    const inner = foldersAbove(file).filter((each) => each !== folder && isWithin(folder, each));
    const base = inner.findLast((each) => kustomizationIn(each, source.snapshot));
    if (base) resources.add(base);
    const isUnreadable = source.snapshot.get(file)?.type === "unreadable";
    if (base || !(isUnreadable || /\.ya?ml$/.test(file))) continue;

    const yaml = await toolkit.readYaml(file, source.snapshot);
    const problems = [...yaml.findings.filter(isError), ...yaml.documents.flatMap(notAnObject)];
    findings.push(...problems.map((found) => ({ ...found, file: source.realPath(file) })));
    inputs.push(source.realPath(file));
    if (yaml.documents.length > 0) resources.add(file);
  }
  return { resources: [...resources].map((path) => `./${posix.relative(folder, path)}`), inputs, findings };
}

function notAnObject({ value, locate }: YamlDocument): Finding[] {
  const isEmpty = typeof value === "object" && Object.keys(value ?? {}).length === 0;
  const kind = stringAt(value, "kind");
  if (isEmpty || (kind && (kind.endsWith("List") || stringAt(value, "metadata", "name")))) return [];
  const message = `Flux applies every YAML file in this folder, and this document has no ${kind ? "metadata.name" : "kind"}`;
  const fix = "If it is no manifest, move it, list it in .sourceignore, or give the folder a kustomization.yaml.";
  return [finding(FOLLOWING.broken, { at: locate([]), message, fix })];
}

function editFor({ value }: Document, editor: Editor, { source, folder }: FluxBuild): void {
  const spec = objectAt(value, "spec");
  for (const [field, key] of Object.entries(REPLACED)) {
    const text = stringAt(spec, field);
    if (text) editor.set([key], text, ["spec", field]);
  }
  const each = (field: string, edit: (item: Json, from: (string | number)[]) => void) => {
    for (const [index, item] of listAt(spec, field).entries()) edit(item, ["spec", field, index]);
  };
  each("patches", (patch, from) => editor.append("patches", patch, from));
  each("components", (component, from) => {
    const isMissing = source.filesIn(fromRoot(posix.join(folder, String(component)))).length === 0;
    if (!isMissing || spec.ignoreMissingComponents !== true) editor.append("components", component, from);
  });
  each("patchesStrategicMerge", (patch, from) => editor.append("patchesStrategicMerge", JSON.stringify(patch), from));
  each("patchesJson6902", (patch, from) => {
    editor.append("patchesJson6902", { ...objectAt(patch), patch: JSON.stringify(valueAt(patch, "patch")) }, from);
  });
  each("images", (image, from) => editor.setByName("images", image, from));
  each("buildMetadata", (option, from) => editor.append("buildMetadata", option, from));
}

/** `written` are the images of the folder's own kustomization. */
function partialImages({ value, locate }: Document, written: readonly Json[]): Finding[] {
  const partsOf = (image: Json | undefined) => ({
    name: stringAt(image, "newName"),
    version: stringAt(image, "newTag") ?? stringAt(image, "digest"),
  });
  return listAt(value, "spec", "images").flatMap((image, index) => {
    const replaced = partsOf(written.find((each) => stringAt(each, "name") === stringAt(image, "name")));
    const lost = (["name", "version"] as const).find((part) => replaced[part] && !partsOf(image)[part]);
    const message = `this drops the ${lost} that the folder's kustomization gives the image`;
    return lost ? [finding(PARTIAL_IMAGE, { at: locate(["spec", "images", index, "name"]), message })] : [];
  });
}
