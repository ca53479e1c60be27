// Recognizes the files of other tools, so that what those tools accept is not reported as a broken manifest.

import { posix } from "node:path";
import { isObject, stringAt } from "../lib/json.ts";
import { isSettingsType } from "../lib/kube/tool-settings.ts";
import { type FileContents, failedContents, type TextFile } from "../model/document.ts";
import { type Finding, finding, startOf } from "../model/finding.ts";
import { READING } from "./rules.ts";
import { readYamlFile, type YamlDocument, type YamlFile } from "./yaml-file.ts";

export const JSONNET_EXTENSION = ".jsonnet";

/** Matches the start of a line comment or a block comment in the style of JavaScript. */
const JSON_COMMENT = /(?:^|\s)\/[/*]/;
/** Matches paths such as `values.yaml`, `prod-values.yaml`, `values.prod.yaml` and `values/prod.yaml`. */
const VALUES_PATH = /(?:^|[-_./])values(?:[-_.][^/]*|\/[^/]+)$/i;
/** The fields in which most kinds of object have their content. */
const CONTENT_FIELDS = ["spec", "data", "stringData", "items"];
/** Matches `{{ x }}`, but not the `${{ x }}` of a CI file, which is valid YAML. */
const INLINE_EXPRESSION = /(?<!\$)\{\{[^{}\n]*\}\}/g;
/** Matches a directive such as `%YAML 1.2`, and a tag such as `!ruby/object` after the `---` that starts a document. */
const DIRECTIVE_OR_DOCUMENT_TAG = /^%(?:YAML|TAG) .*|(?<=^--- )!\S+/gm;
const BUNDLE_FILES = ["fleet.yaml", "fleet.yml"];
/** Matches the settings of a bundle that change what is applied. */
const BUNDLE_FIELD = /^(?:namespace|defaultNamespace|helm|kustomize|yaml|targetCustomizations)$/;
/** jsonnet-bundler copies whole libraries into a folder of this name. */
const LIBRARY_FOLDER = "vendor";

/** Settings such as tsconfig.json may have comments. They do not parse, but they are not broken manifests either. */
export function isCommentedJson({ path, text }: TextFile): boolean {
  return path.endsWith(".json") && JSON_COMMENT.test(text) && !text.includes('"apiVersion"');
}

/**
 * Reads a file as other tools do, which accept repeated keys, directives and `{{ x }}` in the place of a value.
 * The result only serves to tell whether the file holds an object. Its values must never be applied.
 */
export function readTolerantly(file: TextFile): YamlFile {
  const text = file.text.replace(INLINE_EXPRESSION, "expression").replace(DIRECTIVE_OR_DOCUMENT_TAG, "");
  return readYamlFile({ ...file, text }, { isTolerant: true });
}

/** Whether a document only shares some field names with an object. One that has a full type is judged by that, later. */
export function isLookalike({ file, value }: YamlDocument): boolean {
  if (!isObject(value)) return false;
  const { apiVersion, kind, metadata } = value;
  if (apiVersion === undefined && typeof kind === "string" && isSettingsType({ apiVersion: "", kind })) return true;

  // A chart may have values such as `kind: DaemonSet`. But a ConfigMap that holds values often has such a file name too.
  const typeFields = [apiVersion, kind, metadata].filter((field) => field !== undefined);
  if (typeFields.length !== 2 || !VALUES_PATH.test(file)) return false;
  return !stringAt(metadata, "name") && !CONTENT_FIELDS.some((field) => field in value);
}

/** Warns of the settings of a Rancher Fleet bundle. They change what the files beside them mean, and we do not. */
export function bundleFindings({ file, value, locate }: YamlDocument): Finding[] {
  if (!isObject(value) || "kind" in value || !BUNDLE_FILES.includes(posix.basename(file))) return [];
  const field = Object.keys(value).find((name) => BUNDLE_FIELD.test(name));
  if (field === undefined) return [];
  const message =
    "the settings of a Rancher Fleet bundle are not followed, so the files beside them are read as they are";
  return [finding(READING.otherTool, { at: locate([field], "key"), message })];
}

/** Returns undefined for a library's file, which nobody expects to be applied. */
export function jsonnetProgram({ path }: TextFile): FileContents | undefined {
  if (posix.dirname(path).split("/").includes(LIBRARY_FOLDER)) return undefined;
  const message = "jsonnet is not run, so any objects that this file makes are neither checked nor applied";
  return failedContents([finding(READING.template, { at: startOf(path), message })]);
}
