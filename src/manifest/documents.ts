import type { Document, FileContents, FileFormat, TextFile } from "../model/document.ts";
import { type Finding, finding, isError } from "../model/finding.ts";
import { isObject, type Json, type JsonObject, listAt, valueAt } from "../model/json.ts";
import type { Provider } from "../model/provider.ts";
import { nearest, quote } from "../model/wording.ts";
import { READING } from "./rules.ts";
import { readYamlFile, type YamlDocument } from "./yaml-file.ts";

/** Kubernetes objects in YAML or JSON, told from other tools' files by their content. */
export function manifestFormat(providers: readonly Provider[]): FileFormat {
  function recognize({ value, ...rest }: YamlDocument): (Document | Finding)[] | undefined {
    if (!isObject(value)) return undefined;
    return providers.map((provider) => provider.recognize?.({ ...rest, value })).find(Boolean);
  }
  return {
    extensions: [".yaml", ".yml", ".json"],
    read: (file) => readManifests(file, (each) => recognize(each) ?? objectsIn(each)),
  };
}

function readManifests(file: TextFile, interpret: typeof objectsIn): FileContents | undefined {
  const yaml = readYamlFile(file);
  if (yaml.findings.some(isError) && isCommentedJson(file)) return undefined;
  const results = [...yaml.findings, ...yaml.documents.flatMap(interpret)];
  const findings = results.filter((result) => "rule" in result);
  const documents = results.filter((result) => "value" in result);
  return { documents, findings, partial: findings.length > 0 };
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
  if (valueAt(value, "sops", "mac") !== undefined) {
    return finding(READING.encrypted, { at: document.locate(["sops"]), message: "the object is encrypted with SOPS" });
  }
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
