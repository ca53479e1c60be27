// Reads YAML that has placeholders such as `${NAME}`, so that what fills them can never change its structure.

import type { TextFile } from "../model/document.ts";
import { finding, isError, startOf } from "../model/finding.ts";
import type { Span } from "./positions.ts";
import { READING } from "./rules.ts";
import { plainScalarsIn } from "./yaml.ts";
import { readYamlFile, type YamlFile } from "./yaml-file.ts";

export interface WithPlaceholders<Placeholder> extends YamlFile {
  /** Splits a string or a key of the documents into its text and its placeholders. */
  piecesOf(text: string): (string | Placeholder)[];
  /** Whether it stands in a scalar that has no quotes, and is no block. */
  isUnquoted(placeholder: Placeholder): boolean;
}

const MOST_PLACEHOLDERS = 6000;
/** Unicode's private use area. YAML gives none of these characters a meaning. */
const PRIVATE_USE = { first: 0xe000, count: 6400, pattern: /[\ue000-\uf8ff]/g };

/**
 * Each placeholder is parsed as a private character of its own, padded to its length so that all positions stay right.
 * `placeholders` are in the order of the text.
 */
export function readWithPlaceholders<Placeholder extends Span>(
  file: TextFile,
  placeholders: readonly Placeholder[],
): WithPlaceholders<Placeholder> {
  const inUse = new Set(file.text.match(PRIVATE_USE.pattern));
  const all = Array.from({ length: PRIVATE_USE.count }, (_, index) => String.fromCharCode(PRIVATE_USE.first + index));
  const [padding = "", ...marks] = all.filter((character) => !inUse.has(character));
  if (placeholders.length > Math.min(MOST_PLACEHOLDERS, marks.length)) {
    const message = `the file has over ${MOST_PLACEHOLDERS} placeholders`;
    const findings = [finding(READING.limit, { at: startOf(file.path), message, fix: "Split the file." })];
    return { documents: [], findings, piecesOf: (text) => [text], isUnquoted: () => false };
  }

  const byMark = new Map<string, Placeholder>();
  let text = "";
  for (const [index, placeholder] of placeholders.entries()) {
    const mark = marks[index] ?? "";
    byMark.set(mark, placeholder);
    text += file.text.slice(text.length, placeholder.start) + mark.padEnd(placeholder.end - placeholder.start, padding);
  }
  text += file.text.slice(text.length);

  function piecesOf(parsed: string): (string | Placeholder)[] {
    const parts = parsed.replaceAll(padding, "").split(/([\ue000-\uf8ff])/);
    return parts.filter((part) => part !== "").map((part) => byMark.get(part) ?? part);
  }

  const yaml = readYamlFile({ ...file, text }, {}, file.text);
  // Objects in JSON may follow each other with nothing between them, which is no YAML. Their strings all have quotes.
  const hasPlainScalars = !yaml.findings.some(isError) && !/^\s*\{\s*"/.test(text);
  const unquoted = new Set(hasPlainScalars ? plainScalarsIn(text).flatMap(piecesOf) : []);
  return { ...yaml, piecesOf, isUnquoted: (placeholder) => unquoted.has(placeholder) };
}
