// Reads the values that are given to a chart, and finds the line at which one of them is written.

import { posix } from "node:path";
import { lazy } from "../../lib/collections.ts";
import { canonicalJson, childrenOf, isObject, type Json, type Path, valueAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import { quote } from "../../lib/text.ts";
import { mayBeEncrypted } from "../../manifest/encrypted.ts";
import { READING } from "../../manifest/rules.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import { type Finding, finding, isError, type Location, startOf } from "../../model/finding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Chart, readHelmYaml, textOf, VALUES_FILE } from "./chart-tree.ts";
import { readBytes } from "./load-chart.ts";
import type { ChartRequest, Values } from "./request.ts";
import { CHART } from "./rules.ts";

type ValuesFile = Extract<Values, { file: string }>;

/** One source of values. */
export type Layer = Pick<YamlDocument, "value" | "locate">;

export interface ChartValues {
  /** The files that helm gets, in their order. */
  texts: string[];
  /** What the declaration sets, with the one that wins first. */
  given: Layer[];
  /** The chart's own values, if they are in the repository. */
  defaults: Layer[];
  inputs: string[];
  findings: Finding[];
}

/** One value of a layer, or one map or list of them. */
export interface ValueNode {
  layer: Layer;
  path: Path;
  value: Json;
}

export async function readValues(request: ChartRequest, chart: Chart | undefined, snapshot: Snapshot) {
  const result: ChartValues = { texts: [], given: [], defaults: [], inputs: [], findings: [] };
  for (const values of request.values) {
    if ("inline" in values) addInline(result, values);
    else if (!values.isInChart) await addFile(result, values, ".", snapshot);
    else if (chart?.folder !== undefined) await addFile(result, values, chart.folder, snapshot);
    else if (chart) addFromArchive(result, values, chart);
  }
  for (const { name, value, at } of request.parameters) {
    result.given.unshift({ value: withField({}, stepsOfParameter(name), value), locate: () => at() });
  }
  if (chart?.folder !== undefined) {
    const own = readHelmYaml(posix.join(chart.folder, VALUES_FILE), textOf(chart.files.get(VALUES_FILE)));
    result.defaults.push(...own.documents);
    result.findings.push(...own.findings.filter(isError));
  }
  return result;
}

function addInline(result: ChartValues, { inline, locate, mergeInto }: Extract<Values, { inline: Json }>): void {
  if (mergeInto) result.texts = [canonicalJson(mergeInto(result.given[0]?.value ?? {}))];
  else result.texts.push(canonicalJson(inline ?? {}));
  addLayer(result, { value: inline ?? {}, locate });
}

function addLayer(result: ChartValues, layer: Layer): void {
  if (!isObject(layer.value)) {
    result.findings.push(finding(CHART.unrenderable, { at: layer.locate([]), message: "values must be a map" }));
  }
  result.given.unshift(layer);
}

async function addFile(result: ChartValues, values: ValuesFile, base: string, snapshot: Snapshot): Promise<void> {
  const path = posix.isAbsolute(values.file) ? values.file : posix.join(base, values.file);
  if (!snapshot.has(path)) return addMissing(result, values, `${quote(path)} is not in the repository`);
  result.inputs.push(path);
  const bytes = await readBytes(path, snapshot);
  if ("rule" in bytes) result.findings.push(bytes);
  else addText(result, path, textOf(bytes));
}

function addFromArchive(result: ChartValues, values: ValuesFile, chart: Chart): void {
  const bytes = chart.files.get(posix.normalize(values.file));
  if (!bytes) {
    addMissing(result, values, `${quote(values.file)} is not in the chart`);
    return;
  }
  result.texts.push(textOf(bytes));
  const { documents } = readHelmYaml(values.file, textOf(bytes));
  for (const { value } of documents) addLayer(result, { value, locate: () => values.at() });
}

function addMissing(result: ChartValues, { isOptional, at }: ValuesFile, problem: string): void {
  if (isOptional) return;
  const message = `the values file ${problem}`;
  result.findings.push(finding(CHART.unrenderable, { at: at(), message, fix: "Correct the path." }));
}

function addText(result: ChartValues, path: string, text: string): void {
  const { documents, findings } = readHelmYaml(path, text);
  result.texts.push(text);
  result.findings.push(...findings.filter(isError));
  for (const document of documents) addLayer(result, document);
  if (mayBeEncrypted(text)) {
    const message = "a chart would turn these encrypted values into objects full of ciphertext";
    const fix = "Write a Secret, encrypt that, and give the chart its name.";
    result.findings.push(finding(READING.encrypted, { at: startOf(path), message, fix }));
  }
}

/** Splits `a.b\.c[0]` into `a`, `b.c` and `0`. */
function stepsOfParameter(name: string): string[] {
  return (name.match(/(?:\\.|[^.[\]\\])+/g) ?? []).map((step) => step.replace(/\\(.)/g, "$1"));
}

/** Where the value at this path of the merged values is written. For a missing one, that is its nearest parent. */
export function locateValue({ given, defaults }: ChartValues, path: Path, part?: "key"): Location | undefined {
  for (let length = path.length; length > 0; length--) {
    const known = path.slice(0, length);
    const layer = [...given, ...defaults].find(({ value }) => valueAt(value, ...known) !== undefined);
    if (layer) return layer.locate(known, length === path.length ? part : "key");
  }
  return undefined;
}

/** Lists everything in the layers on its first call. */
export function nodesOf(layers: readonly Layer[]): () => ValueNode[] {
  function below(layer: Layer, value: Json, path: Path): ValueNode[] {
    if (typeof value !== "object" || value === null) return [];
    return childrenOf(value).flatMap(([key, child]) => {
      const childPath = [...path, key];
      return [{ layer, path: childPath, value: child }, ...below(layer, child, childPath)];
    });
  }
  return lazy(() => layers.flatMap((layer) => below(layer, layer.value, [])));
}
