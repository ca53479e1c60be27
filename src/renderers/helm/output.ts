// Turns what helm prints into documents that point back at a values line or at a template.

import { posix } from "node:path";
import { lazy } from "../../lib/collections.ts";
import { type Json, listAt, type Path, sameJson, valueAt } from "../../lib/json.ts";
import { censorFor } from "../../manifest/censor.ts";
import { createLocator } from "../../manifest/lines.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import { type Finding, finding, isError, type Location } from "../../model/finding.ts";
import { findByHelmName, readHelmYaml, textOf } from "./chart-tree.ts";
import { CHART } from "./rules.ts";
import type { Release } from "./run-helm.ts";
import { nodesOf, type ValueNode } from "./values.ts";

export interface RenderedDocument extends YamlDocument {
  /** As helm names it, such as `web/templates/service.yaml`. */
  template: string;
}

interface Template {
  text: string;
  /** Undefined if it is inside an archive. */
  file: string | undefined;
}

/** Captures the name of the template in the comment that helm puts before each document. */
const SOURCE_COMMENT = /^---\r?\n# Source: (.*)$/m;
/** A shorter value would be found inside too many others. */
const SHORTEST_PART = 3;

export function readOutput(output: string, release: Release): { documents: RenderedDocument[]; findings: Finding[] } {
  const { request, values } = release;
  const { file } = request.at();
  const nodes = nodesOf([...values.given, ...values.defaults]);
  const documents: RenderedDocument[] = [];
  const findings: Finding[] = [];
  const [, ...parts] = output.split(SOURCE_COMMENT);
  for (let index = 0; index < parts.length; index += 2) {
    const [name = "", text = ""] = parts.slice(index, index + 2);
    const template = lazy(() => templateCalled(name, release));
    const parsed = readHelmYaml(file, text);
    for (const { value, sensitive } of parsed.documents.flatMap(withoutList)) {
      const locate: YamlDocument["locate"] = (path, part) => {
        const { excerpt, ...place } = trace({ value, path, part }, template(), nodes()) ?? request.at();
        const at = { ...place, ...censorFor(value, path) };
        // A value that ends in a Secret need not look like a secret where it is written.
        return sensitive || !excerpt ? at : { ...at, excerpt };
      };
      documents.push({ file, value, sensitive, locate, template: name });
    }
    for (const { message } of parsed.findings.filter(isError)) {
      const at = lineInTemplate(template(), [])?.at ?? request.at();
      findings.push(finding(CHART.unrenderable, { at, message: `${name} renders to broken YAML: ${message}` }));
    }
  }
  return { documents, findings };
}

/** Each item of a List gets its own marks. */
function withoutList(document: YamlDocument): YamlDocument[] {
  if (valueAt(document.value, "kind") !== "List") return [document];
  return listAt(document.value, "items").map((value) => ({ ...document, value }));
}

function templateCalled(name: string, { chart }: Release): Template {
  const found = findByHelmName(chart, name);
  const bytes = found?.chart.files.get(found.path);
  const folder = bytes && found?.chart.folder;
  return { text: textOf(bytes), file: folder && posix.join(folder, found?.path ?? "") };
}

/** helm does not say which value set a field, so this is a best guess. */
function trace(
  { value, path, part }: { value: Json; path: Path; part: "key" | undefined },
  template: Template,
  nodes: readonly ValueNode[],
): Location | undefined {
  const line = lineInTemplate(template, path);
  const isLiteral = line?.isExact && (part === "key" || !line.text.includes("{{"));
  const rendered = valueAt(value, ...path);
  if (isLiteral || rendered === undefined || path.length === 0) return line?.at;

  const lastKey = (steps: Path) => steps.findLast((step) => typeof step === "string");
  const isUsedIn = (text: string, node: ValueNode) => text.includes(`.${lastKey(node.path)}`);
  const isEqual = (node: ValueNode) => sameJson(node.value, rendered) || isSameText(node.value, rendered);
  const isUsedOnLine = (node: ValueNode) => line?.isExact && isUsedIn(line.text, node);
  const node =
    nodes.find((each) => isUsedOnLine(each) && (isEqual(each) || isPartOf(each.value, rendered))) ??
    nodes.find((each) => lastKey(each.path) === lastKey(path) && isEqual(each)) ??
    nodes.find((each) => isUsedIn(template.text, each) && (isEqual(each) || isPartOf(each.value, rendered)));
  return node?.layer.locate(node.path, part) ?? line?.at;
}

/** A template may quote a number, and a parameter is always text. */
function isSameText(a: Json, b: Json): boolean {
  return typeof a !== "object" && typeof b !== "object" && String(a) === String(b);
}

function isPartOf(part: Json, whole: Json): boolean {
  const text = typeof part === "object" ? "" : String(part);
  return typeof whole === "string" && text.length >= SHORTEST_PART && whole.includes(text);
}

/** Follows the keys of a path down the template, as far as they are written there. */
function lineInTemplate({ text, file }: Template, path: Path) {
  const keys = path.filter((step) => typeof step === "string");
  let span = { start: 0, end: 0 };
  let indentation = -1;
  let found = 0;
  for (const key of keys) {
    const lines = text.slice(span.end).matchAll(/^([ \t-]*)["']?([^\s"':]+)["']?:(?=\s|$)/gm);
    const match = [...lines].find(([, before = "", name]) => name === key && before.length > indentation);
    if (!match) break;
    indentation = match[1]?.length ?? 0;
    span = { start: span.end + match.index + indentation, end: span.end + match.index + match[0].length - 1 };
    found++;
  }
  const [line = ""] = text.slice(span.start).split("\n", 1);
  const at = file === undefined ? undefined : createLocator(file, text)(span, "line");
  return { at, text: line, isExact: found > 0 && found === keys.length };
}
