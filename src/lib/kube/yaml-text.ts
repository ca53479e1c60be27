import { Document, visit } from "yaml";
import type { Json } from "../json.ts";
import { readPlainScalar } from "./scalars.ts";

/** YAML that kubectl, YAML 1.1 and YAML 1.2 readers all read back as the same value. */
export function toYaml(value: Json): string {
  const document = new Document(value, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(document, {
    Scalar(_, node) {
      const text = node.value;
      if (typeof text === "string" && (text === "<<" || readPlainScalar(text) !== text)) node.type = "QUOTE_DOUBLE";
    },
  });
  // The library leaves DEL and the C1 controls bare. It does quote their strings, so an escape is safe there.
  return document
    .toString({ lineWidth: 0 })
    .replace(/[\x7f-\x9f]/g, (control) => `\\x${control.charCodeAt(0).toString(16)}`);
}
