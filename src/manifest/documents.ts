// Finds the Kubernetes objects among the documents of a YAML or JSON file.

import { isObject, type Json, type JsonObject, listAt } from "../lib/json.ts";
import { nearest, quote } from "../lib/text.ts";
import type { Document, FileContents, FileFormat, TextFile, UntypedDocument } from "../model/document.ts";
import type { Plaintexts } from "../model/encryption.ts";
import { type Finding, finding, isError } from "../model/finding.ts";
import type { Provider } from "../model/provider.ts";
import { mayBeEncrypted, resolveCiphertext } from "./encrypted.ts";
import { READING } from "./rules.ts";
import { markedTemplate, placeholderTemplate } from "./templates.ts";
import type { YamlFile } from "./yaml-file.ts";
import { readYamlFile, type YamlDocument } from "./yaml-file.ts";

export interface InterpretOptions {
  /**
   * Text such as `${X}`, `$NAME` or `{{ x }}` does not make the documents a template. This is for a caller that knows
   * that the text is final, or that it stands for a variable whose value is unknown.
   */
  keepPlaceholders?: boolean;
}

/** Finds the objects among a file's documents. `encrypted` is given if the documents may hold ciphertext. */
export type Interpret = (
  yaml: YamlFile,
  encrypted?: { plaintexts: Plaintexts | undefined },
  options?: InterpretOptions,
) => FileContents;

/** Matches the start of a line comment or a block comment in the style of JavaScript. */
const JSON_COMMENT = /(?:^|\s)\/[/*]/;

/** The interpreter offers each document to the providers first, as some read files that are not Kubernetes objects. */
export function createInterpreter(providers: readonly Provider[]): Interpret {
  function interpretDocument(document: YamlDocument | Finding): (Document | Finding)[] {
    if ("rule" in document) return [document];
    if (isObject(document.value)) {
      for (const { recognize } of providers) {
        const recognized = recognize?.(document as UntypedDocument);
        if (recognized) return recognized;
      }
    }
    return objectsIn(document);
  }

  return (yaml, encrypted, { keepPlaceholders = false } = {}) => {
    const readable = encrypted
      ? yaml.documents.map((document) => resolveCiphertext(document, encrypted.plaintexts))
      : yaml.documents;
    const results = [...yaml.findings, ...readable.flatMap(interpretDocument)];
    const findings = results.filter((result) => "rule" in result);
    const documents = results.filter((result) => "value" in result);
    const asTemplate = keepPlaceholders ? undefined : placeholderTemplate(documents);
    if (asTemplate) return asTemplate;
    // A file that fails to decrypt is partial, because someone may have cut an object out of it.
    const decryptFailed = documents.some(({ encryption }) => encryption?.failure);
    return { documents, findings, partial: findings.length > 0 || decryptFailed, isProvisional: decryptFailed };
  };
}

/** Returns the format of Kubernetes manifests. It tells them from other tools' YAML and JSON files by their content. */
export function manifestFormat(interpret: Interpret): FileFormat {
  function read(file: TextFile): FileContents | undefined {
    const yaml = readYamlFile(file);
    if (yaml.findings.some(isError) && isCommentedJson(file)) return undefined;
    const asTemplate = markedTemplate(file, yaml);
    if (asTemplate) return asTemplate;
    const encrypted = mayBeEncrypted(file.text) ? { plaintexts: file.plaintexts } : undefined;
    return interpret(yaml, encrypted);
  }
  return { extensions: [".yaml", ".yml", ".json"], read };
}

/** Settings such as tsconfig.json may have comments. They do not parse, but they are not broken manifests either. */
function isCommentedJson({ path, text }: TextFile): boolean {
  return path.endsWith(".json") && JSON_COMMENT.test(text) && !text.includes('"apiVersion"');
}

/** Returns the document's object, or the items of a List. It returns nothing for another tool's document. */
function objectsIn(document: YamlDocument): (Document | Finding)[] {
  const { value } = document;
  if (Array.isArray(value) && value.some(hasType)) {
    const message = "objects in a bare list are not applied, as kubectl cannot read them";
    return [finding(READING.skipped, { at: document.locate([]), message })];
  }
  if (!isObject(value) || !isMeantAsObject(value)) return [];
  if (hasType(value) && isList(value)) {
    return listAt(value, "items").map((item, index) => listItem({ ...document, value }, item, index));
  }
  return [asObject(document, value)];
}

/** A map is taken for a Kubernetes object, though perhaps a broken one, if it has at least two of these fields. */
function isMeantAsObject(value: JsonObject): boolean {
  const presentFields = ["apiVersion", "kind", "metadata"].filter((field) => field in value);
  return presentFields.length >= 2;
}

function listItem(list: Document, item: Json, index: number): Document | Finding {
  const document: YamlDocument = {
    ...list,
    locate: (path, part) => list.locate(["items", index, ...path], part),
    sourceText: (path) => list.sourceText?.(["items", index, ...path]) ?? "",
  };
  if (!isObject(item) || isList(item)) {
    const actual = isObject(item) ? "another List" : "a plain value";
    const message = `items[${index}] must be one object, not ${actual}`;
    return finding(READING.notAnObject, { at: document.locate([]), message, fix: "List the objects one by one." });
  }
  const { apiVersion, kind } = list.value;
  if (kind === "List") return asObject(document, item);
  // The items of a typed list, such as a ConfigMapList, may leave out their own type.
  const itemKind = kind.slice(0, -"List".length);
  return asObject(document, { apiVersion, kind: itemKind, ...item });
}

/** Returns the value as a document, or a finding if it lacks a usable apiVersion or kind. */
function asObject(document: YamlDocument, value: JsonObject): Document | Finding {
  if (hasType(value)) return { ...document, value };
  const field = isNonEmptyString(value.kind) ? "apiVersion" : "kind";
  if (field in value) {
    const message = `${field} must be a string that is not empty`;
    return finding(READING.notAnObject, { at: document.locate([field], "key"), message });
  }
  const misspelt = nearest(field, Object.keys(value));
  return finding(READING.notAnObject, {
    at: document.locate([misspelt ?? field], "key"),
    message: `${field} is missing`,
    fix: misspelt ? `Rename ${quote(misspelt)} to ${quote(field)}.` : undefined,
  });
}

function isNonEmptyString(value: Json | undefined): boolean {
  return typeof value === "string" && value !== "";
}

function hasType(value: Json): value is Document["value"] {
  return isObject(value) && isNonEmptyString(value.apiVersion) && isNonEmptyString(value.kind);
}

function isList({ kind, items }: JsonObject): boolean {
  return typeof kind === "string" && kind.endsWith("List") && (Array.isArray(items) || items === null);
}
