import { canonicalJson, stringAt } from "../lib/json.ts";
import { quote } from "../lib/text.ts";
import type { Document, FileContents, TextFile } from "../model/document.ts";
import type { Location } from "../model/finding.ts";
import { finding, isError } from "../model/finding.ts";
import { createLocator } from "./lines.ts";
import { READING } from "./rules.ts";
import type { YamlFile } from "./yaml-file.ts";

const YTT_DIRECTIVE = /(?:^[ \t]*|[:-] +)#@(?: |[a-z]+\/)/gm;
const CONTROL_LINE = /^[ \t]*(?:\{\{-?\s*(?:if|range|with|end|define|include|template)\b|\{%)/m;
const PLACEHOLDER = /\$\{\w+[^}]*\}/;

export function template(at: Location, what: string): FileContents {
  return {
    documents: [],
    findings: [finding(READING.template, { at, message: `${what}, so it is neither checked nor applied` })],
    partial: true,
  };
}

/** ytt, Go or Jinja. Their marks count only outside strings: a ConfigMap may well hold a template. */
export function markedTemplate({ path, text }: TextFile, { documents, findings }: YamlFile): FileContents | undefined {
  const at = (start: number) => createLocator(path, text)({ start, end: start }, "nothing");
  const control = findings.some(isError) ? text.search(CONTROL_LINE) : -1;
  if (control >= 0) return template(at(control), "this file is a template");
  const directives = text.includes("#@") ? [...text.matchAll(YTT_DIRECTIVE)] : [];
  if (directives.length === 0) return undefined;
  const quoted = canonicalJson(documents.map(({ value }) => value)).split("#@").length - 1;
  return directives.length > quoted
    ? template(at(directives[0]?.index ?? 0), "this file is a ytt template")
    : undefined;
}

/** Anywhere else than in a name, `${VAR}` may be meant for another program, and is applied as it is. */
export function placeholderTemplate(documents: readonly Document[]): FileContents | undefined {
  for (const { value, locate } of documents) {
    for (const field of ["name", "namespace"]) {
      const [placeholder] = PLACEHOLDER.exec(stringAt(value, "metadata", field) ?? "") ?? [];
      if (placeholder)
        return template(
          locate(["metadata", field]),
          `this file is a template, with ${quote(placeholder)} in a ${field}`,
        );
    }
  }
  return undefined;
}
