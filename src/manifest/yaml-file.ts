import { lazy } from "../lib/collections.ts";
import type { Json, Path } from "../lib/json.ts";
import type { Document, TextFile } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import { createLocator, type Exposure, type Locator, mayHoldSecrets } from "./lines.ts";
import { findSpan, outline, type Span } from "./positions.ts";
import { READING } from "./rules.ts";
import { explainSyntaxError } from "./syntax-error.ts";
import { MAX_EXPANSION, readYaml } from "./yaml.ts";

/** One YAML document of any shape. */
export interface YamlDocument extends Omit<Document, "value"> {
  value: Json;
}

export interface YamlFile {
  documents: YamlDocument[];
  findings: Finding[];
}

const CONFLICT_MARKER = /^<{7}(?: |\r?$)/m;
const SEPARATOR = /^---(.*)/gm;
const JSON_TOKEN = /"(?:[^"\\]+|\\.)*"|[{}]/g;
const PUBLIC_FIELD = /^(?:apiVersion|kind|metadata\/(?:name|namespace))$/;

/** Reads YAML or JSON. Like kubectl, it cuts the file into documents first and parses each alone. */
export function readYamlFile({ path, text, undecodable }: TextFile): YamlFile {
  if (undecodable) return { documents: [], findings: [undecodable] };
  const locator = createLocator(path, text);
  const conflict = CONFLICT_MARKER.exec(text);
  if (conflict) {
    const at = locator({ start: conflict.index, end: conflict.index + 7 }, "line");
    return { documents: [], findings: [finding(READING.conflict, { at, message: "unresolved git merge conflict" })] };
  }
  const file: YamlFile = { documents: [], findings: [] };
  const budget = { expansion: MAX_EXPANSION };
  for (const span of splitJson(text) ?? splitYaml(text, locator, file.findings)) {
    const part = text.slice(span.start, span.end);
    const inFile: Locator = ({ start, end }, shown) =>
      locator({ start: span.start + start, end: span.start + end }, shown);
    const { document, problem } = readDocument({ file: path, text: part, locator: inFile, fileText: text }, budget);
    if (document) file.documents.push(document);
    if (problem) file.findings.push(problem);
    if (problem?.rule === READING.limit.id) break;
  }
  return file;
}

interface Part {
  file: string;
  text: string;
  locator: Locator;
  fileText: string;
}

function readDocument(part: Part, budget: { expansion: number }): { document?: YamlDocument; problem?: Finding } {
  try {
    const [value = null, ...dropped] = readYaml(part.text, budget);
    return {
      ...(value !== null && { document: locatable(value, part) }),
      ...(dropped.some((other) => other !== null) && { problem: droppedDocument(part) }),
    };
  } catch (error) {
    const { rule, span, ...problem } = explainSyntaxError(error, part.text);
    // In broken text even what looks like a key may be part of a secret.
    const at = part.locator(span, mayHoldSecrets(part.fileText) ? "nothing" : "line");
    return { problem: finding(rule, { ...problem, at }) };
  }
}

function locatable(value: Json, { file, text, locator }: Part): YamlDocument {
  const root = lazy(() => outline(text).root);
  const sensitive = mayHoldSecrets(text);
  // In flow style, one line holds other fields too.
  const exposure = (path: Path): Exposure =>
    !sensitive || (PUBLIC_FIELD.test(path.join("/")) && !text.includes("{")) ? "line" : "key";
  return {
    file,
    value,
    sensitive,
    locate: (path, part) => locator(findSpan(text, root(), path, part), exposure(path)),
    sourceText(path) {
      const { start, end } = findSpan(text, root(), path);
      return text.slice(start, end).replace(/^&\S+/, "").trim().split(/\s/, 1)[0] ?? "";
    },
  };
}

function droppedDocument({ text, locator }: Part): Finding {
  const start = Math.max(0, text.search(/^\.\.\./m));
  const message = "what follows ... without a --- is dropped, as kubectl drops it";
  return finding(READING.skipped, { at: locator({ start, end: start + 3 }, "line"), message });
}

function splitYaml(text: string, locator: Locator, findings: Finding[]): Span[] {
  const spans: Span[] = [];
  let start = 0;
  for (const { index, 0: line, 1: rest = "" } of text.matchAll(SEPARATOR)) {
    spans.push({ start, end: index });
    start = index + line.length;
    if (/^\s*(?:#|$)/.test(rest)) continue;
    const at = locator({ start: index, end: start }, "nothing");
    const message = "only a comment may follow --- on its line";
    findings.push(finding(READING.yaml, { at, message, fix: "Move the rest to the next line, or indent it." }));
  }
  return [...spans, { start, end: text.length }];
}

/** Several JSON objects in a row, as `jq` writes them. Undefined for any other text. */
function splitJson(text: string): Span[] | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  const spans: Span[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (token === "{" && depth++ === 0 && text.slice(start, index).trim() !== "") return undefined;
    if (token !== "}" || --depth > 0) continue;
    spans.push({ start, end: index + 1 });
    start = index + 1;
  }
  return text.slice(start).trim() === "" ? spans : undefined;
}
