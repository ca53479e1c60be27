// Fills in `${cluster.name}` and the like, in the add-ons of one cluster. What is filled in is always text.

import { memoized, remember } from "../lib/collections.ts";
import { canonicalJson, isObject, type Json, mapChildren, type Path } from "../lib/json.ts";
import { didYouMean, quote } from "../lib/text.ts";
import { readWithPlaceholders } from "../manifest/placeholders.ts";
import { placeholderTemplate } from "../manifest/templates.ts";
import { readYamlFile, type YamlFile } from "../manifest/yaml-file.ts";
import { type Document, type FileContents, failedContents, type TextFile } from "../model/document.ts";
import { type Finding, finding, type RowLabel, type RuleInfo } from "../model/finding.ts";

export const CLUSTER_VARIABLE: RuleInfo = {
  id: "addons/variable",
  severity: "error",
  reason: "An add-on with a value missing could break the network of a whole cluster.",
  fix: "Use name, namespace, version, endpoint, podCidr, serviceCidr or labels.KEY. For the text itself, write $${cluster.…}.",
  mandatory: true,
  hidesObjects: true,
};

export interface ClusterValues {
  label: RowLabel;
  /** By the name after `cluster.`. */
  values: ReadonlyMap<string, string | undefined>;
}

/** Captures a second `$`, which makes it literal, the name, and the closing brace. */
const VARIABLE = /\$(\$?)\{cluster\.([^{}\n]*)(\}?)/g;

/** In braces or brackets, such a variable would be no valid YAML. */
export function readWithClusterVariables(file: TextFile): YamlFile {
  const matches = [...file.text.matchAll(VARIABLE)].filter((match) => match[3]);
  if (matches.length === 0) return readYamlFile(file);
  const placeholders = matches.map(({ 0: written, index }) => ({ written, start: index, end: index + written.length }));
  const { documents, findings, piecesOf } = readWithPlaceholders(file, placeholders);
  const asWritten = (text: string) =>
    piecesOf(text)
      .map((piece) => (typeof piece === "string" ? piece : piece.written))
      .join("");
  return {
    findings,
    documents: documents.map((document) => ({ ...document, value: mapTexts(document.value, [], asWritten) })),
  };
}

/** Changes each string and each key. */
function mapTexts(value: Json, path: Path, change: (text: string, path: Path) => string): Json {
  if (typeof value === "string") return change(value, path);
  const mapped = mapChildren(value, (child, key) => mapTexts(child, [...path, key], change));
  if (!isObject(mapped)) return mapped;
  return Object.fromEntries(Object.entries(mapped).map(([key, child]) => [change(key, [...path, key]), child]));
}

const namesIn = memoized(({ value }: Document) =>
  [...canonicalJson(value).matchAll(VARIABLE)].map(([, , name = ""]) => name),
);

/** The names after `cluster.` that the file uses. */
export function variablesUsedIn(contents: FileContents | undefined): string[] {
  return (contents?.unfilled ?? contents)?.documents.flatMap(namesIn) ?? [];
}

/** Checks and diffs are cached by a document's identity, so an unchanged document is filled in only once. */
const filledForms = memoized((_document: Document) => new Map<string, { document: Document; findings: Finding[] }>());

export function withClusterValues(given: FileContents | undefined, cluster: ClusterValues): FileContents | undefined {
  if (!given || variablesUsedIn(given).length === 0) return given;
  const contents = given.unfilled ?? given;
  const filled = contents.documents.map((document) => {
    const names = namesIn(document);
    if (names.length === 0) return { document, findings: [] };
    const key = JSON.stringify([cluster.label, names.map((name) => cluster.values.get(name))]);
    return remember(filledForms(document), key, () => fill(document, cluster));
  });
  const findings = filled.flatMap((each) => each.findings);
  if (findings.length > 0) return failedContents(findings);
  const documents = filled.map(({ document }) => document);
  return placeholderTemplate(documents) ?? { ...contents, documents };
}

function fill(document: Document, { label, values }: ClusterValues): { document: Document; findings: Finding[] } {
  const findings: Finding[] = [];
  const locate: Document["locate"] = (path, part) => ({ ...document.locate(path, part), row: label });

  function textFor(name: string, isClosed: boolean, path: Path): string {
    const value = values.get(name);
    if (value !== undefined && isClosed) return value;
    if (isClosed && (values.has(name) || /^labels\.[\w./-]+$/.test(name))) {
      const fix = "Write it in the cluster's manifest, or give these add-ons a selector that leaves the cluster out.";
      findings.push(
        finding(CLUSTER_VARIABLE, { at: locate(path), message: `git has no value for \${cluster.${name}}`, fix }),
      );
    } else {
      const message = isClosed
        ? `there is no variable ${quote(`cluster.${name}`)}`
        : "${cluster. lacks its closing brace";
      findings.push(
        finding(CLUSTER_VARIABLE, {
          at: document.locate(path),
          message,
          fix: isClosed ? didYouMean(name, values.keys()) : undefined,
        }),
      );
    }
    return "";
  }

  // A command without the key cannot look into an encrypted value, so none does.
  const value = mapTexts(document.value, [], (text, path) =>
    document.encryption?.values.includes(text)
      ? text
      : text.replace(VARIABLE, (written, isLiteral, name, brace) =>
          isLiteral ? written.slice(1) : textFor(name, brace !== "", path),
        ),
  );
  return { document: { ...document, value: value as Document["value"], locate }, findings };
}
