// Writes a value as YAML.

import { Document, type ToStringOptions, visit } from "yaml";
import type { Json } from "../json.ts";
import { readPlainScalar } from "./scalars.ts";

/** Matches DEL and the C1 control characters. */
const HIGH_CONTROLS = /[\x7f-\x9f]/g;

/** Returns YAML that kubectl, YAML 1.1 readers and YAML 1.2 readers all read back as the same value. */
export function toYaml(value: Json): string {
  return writeYaml(value, needsQuotes, {});
}

/** Like `toYaml`. Each string that `isChosen` accepts is put in double quotes on one line, where it can be escaped. */
export function toYamlQuoting(value: Json, isChosen: (text: string) => boolean): string {
  const onOneLine = { doubleQuotedMinMultiLineLength: Number.POSITIVE_INFINITY };
  return writeYaml(value, (text) => needsQuotes(text) || isChosen(text), onOneLine);
}

function writeYaml(value: Json, isQuoted: (text: string) => boolean, options: ToStringOptions): string {
  const document = new Document(value, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "string" && isQuoted(node.value)) node.type = "QUOTE_DOUBLE";
    },
  });
  const text = document.toString({ lineWidth: 0, ...options });
  // The library does not escape these characters. It does put their strings in double quotes, where an escape is safe.
  return text.replace(HIGH_CONTROLS, (control) => `\\x${control.charCodeAt(0).toString(16)}`);
}

/** Tells whether kubectl would take the unquoted text for a merge key, or for a value that is not a string. */
function needsQuotes(text: string): boolean {
  return text === "<<" || readPlainScalar(text) !== text;
}
