import { isObject, type Json, type JsonObject, listAt } from "../lib/json.ts";
import { nearest, quote } from "../lib/text.ts";
import type { Document, FileContents, FileFormat, TextFile, UntypedDocument } from "../model/document.ts";
import type { Plaintexts } from "../model/encryption.ts";
import { type Finding, finding, isError } from "../model/finding.ts";
import type { Provider } from "../model/provider.ts";
import { mayBeEncrypted, opened } from "./encrypted.ts";
import { READING } from "./rules.ts";
import { markedTemplate, placeholderTemplate } from "./templates.ts";
import type { YamlFile } from "./yaml-file.ts";
import { readYamlFile, type YamlDocument } from "./yaml-file.ts";

/** Finds the objects among documents. `encrypted` is given if they may hold ciphertext. */
export type Interpret = (yaml: YamlFile, encrypted?: { plaintexts: Plaintexts | undefined }) => FileContents;

export function createInterpreter(providers: readonly Provider[]): Interpret {
  function interpret(document: YamlDocument | Finding): (Document | Finding)[] {
    if ("rule" in document) return [document];
    const { value } = document;
    for (const { recognize } of isObject(value) ? providers : []) {
      const own = recognize?.(document as UntypedDocument);
      if (own) return own;
    }
    return objectsIn(document);
  }

  return (yaml, encrypted) => {
    const readable = encrypted
      ? yaml.documents.map((document) => opened(document, encrypted.plaintexts))
      : yaml.documents;
    const results = [...yaml.findings, ...readable.flatMap(interpret)];
    const findings = results.filter((result) => "rule" in result);
    const documents = results.filter((result) => "value" in result);
    // An object may have been cut out of a file that does not decrypt.
    const isProvisional = documents.some(({ encryption }) => encryption?.failure);
    return (
      placeholderTemplate(documents) ?? {
        documents,
        findings,
        partial: findings.length > 0 || isProvisional,
        isProvisional,
      }
    );
  };
}

/** Kubernetes objects in YAML or JSON, told from other tools' files by their content. */
export function manifestFormat(interpret: Interpret): FileFormat {
  function read(file: TextFile): FileContents | undefined {
    const yaml = readYamlFile(file);
    if (yaml.findings.some(isError) && isCommentedJson(file)) return undefined;
    return (
      markedTemplate(file, yaml) ??
      interpret(yaml, mayBeEncrypted(file.text) ? { plaintexts: file.plaintexts } : undefined)
    );
  }
  return { extensions: [".yaml", ".yml", ".json"], read };
}

/** Editors' and compilers' settings, such as tsconfig.json. */
function isCommentedJson({ path, text }: TextFile): boolean {
  return path.endsWith(".json") && /(?:^|\s)\/[/*]/.test(text) && !text.includes('"apiVersion"');
}

function objectsIn(document: YamlDocument): (Document | Finding)[] {
  const { value } = document;
  if (Array.isArray(value) && value.some(hasType)) {
    const message = "objects in a bare list are not applied, as kubectl cannot read them";
    return [finding(READING.skipped, { at: document.locate([]), message })];
  }
  if (!isObject(value)) return [];
  const typeFields = ["apiVersion", "kind"].filter((key) => key in value).length;
  if (typeFields === 0 || (typeFields === 1 && !("metadata" in value))) return [];
  if (!hasType(value) || !isList(value)) return [asObject(document, value)];
  return listAt(value, "items").map((item, index) => listItem({ ...document, value }, item, index));
}

function listItem(list: Document, item: Json, index: number): Document | Finding {
  const document: YamlDocument = {
    ...list,
    locate: (path, part) => list.locate(["items", index, ...path], part),
    sourceText: (path) => list.sourceText?.(["items", index, ...path]) ?? "",
  };
  if (!isObject(item) || isList(item)) {
    const message = `items[${index}] must be one object, not ${isObject(item) ? "another List" : "a plain value"}`;
    return finding(READING.notAnObject, { at: document.locate([]), message, fix: "List the objects one by one." });
  }
  const { apiVersion, kind } = list.value;
  return asObject(document, kind === "List" ? item : { apiVersion, kind: kind.slice(0, -"List".length), ...item });
}

function asObject(document: YamlDocument, value: JsonObject): Document | Finding {
  if (hasType(value)) return { ...document, value };
  const field = isText(value.kind) ? "apiVersion" : "kind";
  const slip = field in value ? undefined : nearest(field, Object.keys(value));
  return finding(READING.notAnObject, {
    at: document.locate([slip ?? field], "key"),
    message: field in value ? `${field} must be a string that is not empty` : `${field} is missing`,
    fix: slip && `Rename ${quote(slip)} to ${quote(field)}.`,
  });
}

function isText(value: Json | undefined): boolean {
  return typeof value === "string" && value !== "";
}

function hasType(value: Json): value is Document["value"] {
  return isObject(value) && isText(value.apiVersion) && isText(value.kind);
}

function isList({ kind, items }: JsonObject): boolean {
  return typeof kind === "string" && kind.endsWith("List") && (Array.isArray(items) || items === null);
}
