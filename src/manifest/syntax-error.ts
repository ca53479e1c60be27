// Explains the YAML parser's errors in words that tell the user what to change.

import { YAMLException } from "js-yaml";
import type { RuleInfo } from "../model/finding.ts";
import { outline, type Span, skipBlanks } from "./positions.ts";
import { READING } from "./rules.ts";
import { MAX_DEPTH, RefusedYaml } from "./yaml.ts";

interface Explanation {
  span: Span;
  message: string;
  fix?: string;
}

export interface SyntaxProblem extends Explanation {
  rule: RuleInfo;
}

/** Matches a key at the start of a text, with its quotes if it has any. */
const KEY = /^["']?[\w./-]*["']?/;
const LONGEST_KEY = 80;
const TAB_INDENTATION = /^ *\t/;
/** Matches a non-breaking space after a colon or in indentation. Text that is pasted from a web page often has one. */
const MISPLACED_NO_BREAK_SPACE = /\u00a0(?<=(?::|^ *).)/m;
const OPENING_CHARACTERS = ['"', "'", "[", "{"];
/** Matches the reasons that js-yaml gives when a quote or a bracket is not closed. */
const UNCLOSED_REASON = /^unexpected end|^missed comma/;
/** Matches the end of js-yaml's reason, from a colon, a quote or a tag on. That part repeats text from the file. */
const QUOTED_FROM_FILE = /:.*| ["!].*/s;

/** The explanation quotes nothing from the file except a key. An error that is not the parser's is thrown again. */
export function explainSyntaxError(error: unknown, text: string): SyntaxProblem {
  if (error instanceof RefusedYaml) {
    const rule = error.overLimit ? READING.limit : READING.yaml;
    return { rule, span: spanAt(skipBlanks(text, error.offset)), message: error.message };
  }
  if (!(error instanceof YAMLException)) throw error;
  const { reason, mark } = error;
  if (reason === "duplicated mapping key") {
    const start = skipBlanks(text, mark.position);
    const key = KEY.exec(text.slice(start, start + LONGEST_KEY))?.[0] ?? "";
    return { rule: READING.duplicateKey, span: spanAt(start, key.length), message: `duplicate key ${key}` };
  }
  if (reason.startsWith("nesting exceeded")) {
    return { rule: READING.limit, span: spanAt(mark.position), message: `nesting is deeper than ${MAX_DEPTH} levels` };
  }
  return { rule: READING.yaml, ...explainGrammar(reason, mark.position, text) };
}

/** Looks for the common mistakes first, and falls back on js-yaml's own reason. */
function explainGrammar(reason: string, position: number, text: string): Explanation {
  const lineStart = text.lastIndexOf("\n", position - 1) + 1;
  const line = text.slice(lineStart, position + 1);
  const span = spanAt(Math.min(position, text.trimEnd().length));
  if (reason.startsWith("tab char") || TAB_INDENTATION.test(line)) {
    return { span, message: "a tab is used for indentation", fix: "Indent with spaces." };
  }
  const noBreakSpace = text.search(MISPLACED_NO_BREAK_SPACE);
  if (noBreakSpace >= 0) {
    const message = "a non-breaking space stands where a space belongs";
    return { span: spanAt(noBreakSpace), message, fix: "Type the space again." };
  }
  if (line.startsWith("`")) return { span, message: "a Markdown code fence is no YAML", fix: "Remove the line." };
  const unclosed = explainUnclosed(reason, text);
  if (unclosed) return unclosed;
  if (reason.includes("alias")) {
    return { span, message: "* starts an alias, but no anchor has that name", fix: "Put the value in quotes." };
  }
  if (reason.includes("escape")) {
    return { span, message: "unknown escape sequence in double quotes", fix: "Use single quotes, or double the \\." };
  }
  const message = `invalid YAML: ${reason.replace(QUOTED_FROM_FILE, "")}`;
  const fix = "Check the indentation here and just above, and quote values that hold ': ' or start with a symbol.";
  return reason.includes("mapping") ? { span, message, fix } : { span, message };
}

/** Points at the quote or bracket that was left open. The parser notices the mistake only much further down. */
function explainUnclosed(reason: string, text: string): Explanation | undefined {
  if (!UNCLOSED_REASON.test(reason)) return undefined;
  const opener = outline(text).open.findLast((node) => OPENING_CHARACTERS.includes(text.charAt(node.start)));
  if (!opener) return undefined;
  const alternative = reason.startsWith("missed") ? ", or a comma is missing" : "";
  const message = `this ${text[opener.start]} is never closed${alternative}`;
  return { span: spanAt(opener.start), message, fix: "Close it, or put the whole value in quotes." };
}

function spanAt(start: number, length = 1): Span {
  return { start, end: start + length };
}
