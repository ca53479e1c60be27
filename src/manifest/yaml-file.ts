// Splits a YAML or JSON file into documents, each of which can say where its fields are written.

import { memoized } from "../lib/collections.ts";
import type { Json, Path } from "../lib/json.ts";
import { isSecretObject, secrecyOf } from "../lib/kube/secrecy.ts";
import { maskSecretsInText } from "../lib/secret-names.ts";
import type { Document, TextFile } from "../model/document.ts";
import { type Finding, finding, type Location } from "../model/finding.ts";
import { censorFor } from "./censor.ts";
import { createLocator, type Exposure, type Locator, mayHoldSecrets } from "./lines.ts";
import { findSpan, outline, type Span } from "./positions.ts";
import { READING } from "./rules.ts";
import { explainSyntaxError } from "./syntax-error.ts";
import { type ExpansionBudget, type Leniency, MAX_EXPANSION, readYaml } from "./yaml.ts";

/** One YAML document of any shape. */
export interface YamlDocument extends Omit<Document, "value"> {
  value: Json;
}

export interface YamlFile {
  documents: YamlDocument[];
  findings: Finding[];
}

/** The part of a file that holds one document. */
interface Part {
  file: string;
  text: string;
  /** Where it starts in the file. */
  offset: number;
  fileLocator: Locator;
  fileText: string;
}

/** Matches the line with which git starts a merge conflict. */
const CONFLICT_MARKER = /^<{7}(?: |\r?$)/m;
const CONFLICT_MARKER_LENGTH = 7;
/** Matches `---` at the start of a line, and captures the rest of that line. */
const SEPARATOR = /^---(.*)/gm;
const BLANK_OR_COMMENT = /^\s*(?:#|$)/;
/** Matches the `...` that ends a YAML document. */
const END_MARKER = /^\.\.\./m;
const LEADING_ANCHOR = /^&\S+/;
const JSON_OBJECT_START = /^\s*\{\s*"/;
/** Matches a brace or a whole string, so that the braces inside strings are skipped. */
const JSON_TOKEN = /"(?:[^"\\]+|\\.)*"|[{}]/g;
/** Matches the paths of the fields that may be shown even in a document with secrets. */
const PUBLIC_FIELD = /^(?:apiVersion|kind|metadata\/(?:name|namespace))$/;

/**
 * Reads YAML or JSON. Like kubectl, it first cuts the file into documents, and then parses each one alone.
 * `shown` is what the user has written, if that is not the text. It must have the same length.
 */
export function readYamlFile({ path, text, undecodable }: TextFile, leniency: Leniency = {}, shown = text): YamlFile {
  if (undecodable) return { documents: [], findings: [undecodable] };
  const locator = createLocator(path, shown);
  const conflict = CONFLICT_MARKER.exec(text);
  if (conflict) {
    const at = locator({ start: conflict.index, end: conflict.index + CONFLICT_MARKER_LENGTH }, "line");
    return { documents: [], findings: [finding(READING.conflict, { at, message: "unresolved git merge conflict" })] };
  }
  const file: YamlFile = { documents: [], findings: [] };
  const budget = { remaining: MAX_EXPANSION };
  const spans = splitJson(text) ?? splitYaml(text, locator, file.findings);
  for (const span of spans) {
    const own = text.slice(span.start, span.end);
    const part = { file: path, text: own, offset: span.start, fileLocator: locator, fileText: text };
    const { document, problem } = readDocument(part, budget, leniency);
    if (document) file.documents.push(document);
    if (problem) file.findings.push(problem);
    if (problem?.rule === READING.limit.id) break;
  }
  return file;
}

/** The result has no document if the part is empty, or if it does not parse. */
function readDocument(
  part: Part,
  budget: ExpansionBudget,
  leniency: Leniency,
): { document: YamlDocument | undefined; problem: Finding | undefined } {
  try {
    // A part holds more than one value only if it has a `...` line.
    const [value = null, ...furtherValues] = readYaml(part.text, budget, leniency);
    const dropsValues = furtherValues.some((other) => other !== null);
    return {
      document: value === null ? undefined : toDocument(value, part),
      problem: dropsValues ? droppedDocument(part) : undefined,
    };
  } catch (error) {
    const { rule, span, message, fix } = explainSyntaxError(error, part.text);
    // In broken text, even what looks like a key may be part of a secret.
    const exposure = mayHoldSecrets(part.fileText) || maskSecretsInText(part.text) !== part.text ? "nothing" : "line";
    const at = locateIn(part, span, exposure);
    return { document: undefined, problem: finding(rule, { at, message, fix }) };
  }
}

function locateIn({ offset, fileLocator }: Part, { start, end }: Span, exposure: Exposure): Location {
  return fileLocator({ start: offset + start, end: offset + end }, exposure);
}

const rootOf = memoized(({ text }: Part) => outline(text).root);

/** A daemon keeps every document, so each gets as few functions of its own as possible. */
function toDocument(value: Json, part: Part): YamlDocument {
  const sensitive = mayHoldSecrets(part.text) || isSecretObject(value);
  return {
    file: part.file,
    value,
    sensitive,
    locate(path, which) {
      const span = findSpan(part.text, rootOf(part), path, which);
      return { ...locateIn(part, span, exposureOf({ value, sensitive }, part, path)), ...censorFor(value, path) };
    },
    sourceText(path) {
      const { start, end } = findSpan(part.text, rootOf(part), path);
      const written = part.text.slice(start, end).replace(LEADING_ANCHOR, "").trim();
      const [firstWord = ""] = written.split(/\s/, 1);
      return firstWord;
    },
  };
}

function exposureOf({ value, sensitive }: Pick<YamlDocument, "value" | "sensitive">, part: Part, path: Path): Exposure {
  const { hasMaskedKey, isSecret } = secrecyOf(value, path);
  if (hasMaskedKey) return "nothing";
  if (isSecret) return "key";
  if (!sensitive) return "line";
  if (!PUBLIC_FIELD.test(path.join("/"))) return "key";
  // In flow style, the line of a public field may hold secret fields too.
  const mayBeFlowStyle = part.text.includes("{");
  return mayBeFlowStyle ? "key" : "line";
}

function droppedDocument(part: Part): Finding {
  const start = Math.max(0, part.text.search(END_MARKER));
  const at = locateIn(part, { start, end: start + "...".length }, "line");
  return finding(READING.skipped, { at, message: "what follows ... without a --- is dropped, as kubectl drops it" });
}

/** Returns the spans between the `---` lines. It adds to `findings` if such a line has more than a comment on it. */
function splitYaml(text: string, locator: Locator, findings: Finding[]): Span[] {
  const spans: Span[] = [];
  let start = 0;
  for (const separator of text.matchAll(SEPARATOR)) {
    spans.push({ start, end: separator.index });
    start = separator.index + separator[0].length;
    const restOfLine = separator[1] ?? "";
    if (BLANK_OR_COMMENT.test(restOfLine)) continue;
    const at = locator({ start: separator.index, end: start }, "nothing");
    const message = "only a comment may follow --- on its line";
    findings.push(finding(READING.yaml, { at, message, fix: "Move the rest to the next line, or indent it." }));
  }
  spans.push({ start, end: text.length });
  return spans;
}

/** Returns the spans of JSON objects that follow one another, as `jq` writes them, or undefined for any other text. */
function splitJson(text: string): Span[] | undefined {
  if (!JSON_OBJECT_START.test(text)) return undefined;
  const spans: Span[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (token === "{") {
      const followsOtherText = depth === 0 && text.slice(start, index).trim() !== "";
      if (followsOtherText) return undefined;
      depth++;
    } else if (token === "}") {
      depth--;
      if (depth > 0) continue;
      spans.push({ start, end: index + 1 });
      start = index + 1;
    }
  }
  return text.slice(start).trim() === "" ? spans : undefined;
}
