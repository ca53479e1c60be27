// Recognizes files that are templates for another tool, and so must not be applied as they are.

import { canonicalJson, stringAt } from "../lib/json.ts";
import { isSettingsType } from "../lib/kube/tool-settings.ts";
import { quote } from "../lib/text.ts";
import type { Document, FileContents, TextFile } from "../model/document.ts";
import type { Finding, Location } from "../model/finding.ts";
import { finding, isError } from "../model/finding.ts";
import { createLocator } from "./lines.ts";
import { READING } from "./rules.ts";
import { readYamlFile, type YamlFile } from "./yaml-file.ts";

/** Matches `#@ code` or `#@data/values`, at the start of a line or in the place of a value. */
const YTT_DIRECTIVE = /(?:^[ \t]*|[:-] +)#@(?: |[a-z]+\/)/gm;
/** Matches a line that starts with a Go template action such as `{{ if`, or with Jinja's `{%`. */
const CONTROL_LINE = /^[ \t]*(?:\{\{-?\s*(?:if|range|with|end|define|include|template)\b|\{%)/m;
/** Matches `${NAME}` with or without a default value, `$NAME`, `$(NAME)` and `{{ name }}`. */
const PLACEHOLDER = /\$\{\w[^}]*\}|\$[A-Za-z_]\w*|\$\(\w[^)]*\)|\{\{[^{}]+\}\}/;

/** Returns the contents of a file that is skipped as a template. `what` is the first half of the message. */
export function template(at: Location, what: string): FileContents {
  return {
    documents: [],
    findings: [finding(READING.template, { at, message: `${what}, so it is neither checked nor applied` })],
    partial: true,
  };
}

/**
 * Recognizes ytt, Go and Jinja templates by their markers, and returns undefined for any other file.
 * A marker inside a string does not count, because a ConfigMap may hold a template as its data.
 */
export function markedTemplate(file: TextFile, { documents, findings }: YamlFile): FileContents | undefined {
  const { path, text } = file;

  function locationAt(start: number): Location {
    const locate = createLocator(path, text);
    return locate({ start, end: start }, "nothing");
  }

  // If the file parses, any control line in it is inside a string.
  if (findings.some(isError)) {
    const controlLine = text.search(CONTROL_LINE);
    if (controlLine >= 0 && !onlyRepeatsKeys(file, findings))
      return template(locationAt(controlLine), "this file is a template");
  }

  if (!text.includes("#@")) return undefined;
  const directives = [...text.matchAll(YTT_DIRECTIVE)];
  const [first] = directives;
  if (!first) return undefined;
  // A real directive is a YAML comment, so it does not appear in the parsed values.
  const parsedValues = canonicalJson(documents.map(({ value }) => value));
  const markersInStrings = parsedValues.split("#@").length - 1;
  if (directives.length <= markersInStrings) return undefined;
  return template(locationAt(first.index), "this file is a ytt template");
}

/** Such a file parses but for its repeated keys. Those are a mistake, and no sign of a template. */
function onlyRepeatsKeys(file: TextFile, findings: readonly Finding[]): boolean {
  if (findings.some((found) => isError(found) && found.rule !== READING.duplicateKey.id)) return false;
  return !readYamlFile(file, { isTolerant: true }).findings.some(isError);
}

/**
 * Recognizes a template by a placeholder in a name or a namespace, and returns undefined for any other file.
 * In any other field, such text may be meant for another program, so it is applied as it is.
 */
export function placeholderTemplate(documents: readonly Document[]): FileContents | undefined {
  for (const { value, locate } of documents) {
    // Another tool's settings are passed over anyway, and that tool may fill in their placeholders.
    if (isSettingsType(value)) continue;
    for (const field of ["name", "namespace"]) {
      const placeholder = PLACEHOLDER.exec(stringAt(value, "metadata", field) ?? "")?.[0];
      if (!placeholder) continue;
      const what = `this file is a template, with ${quote(placeholder)} in a ${field}`;
      return template(locate(["metadata", field]), what);
    }
  }
  return undefined;
}
