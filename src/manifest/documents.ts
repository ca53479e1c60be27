// Finds the Kubernetes objects among the documents of a YAML or JSON file.

import { compact } from "../lib/collections.ts";
import { isObject, type Json, type JsonObject, listAt } from "../lib/json.ts";
import { isSettingsType } from "../lib/kube/tool-settings.ts";
import { nearest, quote } from "../lib/text.ts";
import type { Document, FileContents, FileFormat, TextFile, UntypedDocument } from "../model/document.ts";
import type { Plaintexts } from "../model/encryption.ts";
import { type Finding, finding, isError } from "../model/finding.ts";
import type { Provider } from "../model/provider.ts";
import { mayBeEncrypted, resolveCiphertext } from "./encrypted.ts";
import {
  bundleFindings,
  isCommentedJson,
  isLookalike,
  JSONNET_EXTENSION,
  jsonnetProgram,
  readTolerantly,
} from "./other-tools.ts";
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
    const candidates = readable.filter((document) => "rule" in document || !isLookalike(document));
    const results = [...yaml.findings, ...candidates.flatMap(interpretDocument)];
    const findings = results.filter((result) => "rule" in result);
    const documents = results.filter((result) => "value" in result);
    const asTemplate = keepPlaceholders ? undefined : placeholderTemplate(documents);
    // A file that fails to decrypt is partial, because someone may have cut an object out of it.
    const decryptFailed = documents.some(({ encryption }) => encryption?.failure);
    const partial = findings.length > 0 || decryptFailed || candidates.length < readable.length;
    const contents = {
      documents: compact(documents),
      findings: compact(findings),
      partial,
      isProvisional: decryptFailed,
    };
    return asTemplate ? { ...asTemplate, unfilled: contents } : contents;
  };
}

/** Returns the format of Kubernetes manifests. It tells them from other tools' YAML and JSON files by their content. */
export function manifestFormat(
  interpret: Interpret,
  readYaml: (file: TextFile) => YamlFile = readYamlFile,
): FileFormat {
  function read(file: TextFile): FileContents | undefined {
    if (file.path.toLowerCase().endsWith(JSONNET_EXTENSION)) return jsonnetProgram(file);
    const yaml = readYaml(file);
    const hasErrors = yaml.findings.some(isError);
    if (hasErrors && isCommentedJson(file)) return undefined;
    const asTemplate = markedTemplate(file, yaml);
    if (asTemplate) return asTemplate;
    if (hasErrors && holdsNoObject(file)) return undefined;
    const encrypted = mayBeEncrypted(file.text) ? { plaintexts: file.plaintexts } : undefined;
    return interpret(yaml, encrypted);
  }

  /** Whether a file that we refuse to read is some other tool's. If no tool could read it, that stays unknown. */
  function holdsNoObject(file: TextFile): boolean {
    const { documents, findings } = interpret(readTolerantly(file));
    return findings.length === 0 && documents.every(({ value }) => isSettingsType(value));
  }

  return { extensions: [".yaml", ".yml", ".json", JSONNET_EXTENSION], read };
}

/** Returns the document's object, or the items of a List. It returns nothing for another tool's document. */
function objectsIn(document: YamlDocument): (Document | Finding)[] {
  const { value } = document;
  if (Array.isArray(value) && value.some(hasType)) {
    const message = "objects in a bare list are not applied, as kubectl cannot read them";
    return [finding(READING.skipped, { at: document.locate([]), message })];
  }
  if (!isObject(value) || !isMeantAsObject(value)) return bundleFindings(document);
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
