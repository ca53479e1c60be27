// Writes YAML that reads back as the same value, and that does nothing to a terminal or a CI runner.

import type { Json } from "../lib/json.ts";
import { toYamlQuoting } from "../lib/kube/yaml-text.ts";
import { escapeInStrings, jsonEscape } from "./printable-json.ts";
import { UNPRINTABLE, withoutCiCommands } from "./terminal.ts";

const LAYOUT = /[\n\t]/g;

export function printableYaml(value: Json): string {
  const mayAct = (text: string) =>
    text.replace(LAYOUT, "").search(UNPRINTABLE) >= 0 || withoutCiCommands(text) !== text;
  return escapeInStrings(toYamlQuoting(value, mayAct), yamlEscape);
}

function yamlEscape(character: string): string {
  if (character.length === 1) return jsonEscape(character);
  return `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, "0")}`;
}
