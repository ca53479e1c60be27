// Flux writes an object as YAML, substitutes in that text, and parses it again. This does the same for one string.

import { BadExpression } from "../../lib/envsubst.ts";
import { type Json, valueAt } from "../../lib/json.ts";
import { MAX_EXPANSION, readYaml } from "../../manifest/yaml.ts";

/** Matches what Go's YAML library writes only as an escape: tabs, controls, and all beyond the first plane. */
const NEEDS_ESCAPE = /[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufffd]|[\ufeff\u2028\u2029]/u;
const SPACE_AT_LINE_END = / \n| $/;
/** Matches a string on one line that would mean something else without quotes. */
const NEEDS_QUOTES = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[?:-](?: |$))|:(?: |$)| #| $/;

/**
 * The result depends on how the string is quoted on the way: `${N}` has no quotes, and so can become a number.
 * It throws BadExpression if the result is no YAML.
 */
export function throughYaml(text: string, substitute: (written: string) => string): Json {
  const written = asWritten(text);
  const result = substitute(written);
  if (result === written) return text;
  try {
    const [document] = readYaml(`key: ${result}`, { remaining: MAX_EXPANSION }, { lastKeyWins: true });
    return valueAt(document, "key") ?? null;
  } catch {
    // The parser's message may quote a secret.
    throw new BadExpression("with the variable's value in its place, this is no longer valid YAML");
  }
}

function asWritten(text: string): string {
  const hasLines = text.includes("\n");
  if (NEEDS_ESCAPE.test(text) || (hasLines && SPACE_AT_LINE_END.test(text))) return JSON.stringify(text);
  if (hasLines) return asBlock(text);
  return NEEDS_QUOTES.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

function asBlock(text: string): string {
  const indentation = /^[ \n]/.test(text) ? "2" : "";
  const chomping = text.endsWith("\n\n") ? "+" : "";
  const lines = text.replace(/^(?=.)/gm, "  ");
  return text.endsWith("\n") ? `|${indentation}${chomping}\n${lines}` : `|${indentation}-\n${lines}\n`;
}
