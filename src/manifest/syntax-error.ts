import { YAMLException } from "js-yaml";
import type { RuleInfo } from "../model/finding.ts";
import { outline, type Span, skipBlanks } from "./positions.ts";
import { READING } from "./rules.ts";
import { MAX_DEPTH, RefusedYaml } from "./yaml.ts";

export interface SyntaxFault {
  rule: RuleInfo;
  span: Span;
  message: string;
  fix?: string;
}

/** Turns a parser's error into words that say what to do, and that repeat nothing from the file but a key. */
export function explainSyntaxError(error: unknown, text: string): SyntaxFault {
  if (error instanceof RefusedYaml) {
    const rule = error.overLimit ? READING.limit : READING.yaml;
    return { rule, span: at(skipBlanks(text, error.offset)), message: error.message };
  }
  if (!(error instanceof YAMLException)) throw error;
  const { reason, mark } = error;
  if (reason === "duplicated mapping key") {
    const start = skipBlanks(text, mark.position);
    const key = /^["']?[\w./-]*["']?/.exec(text.slice(start, start + 80))?.[0] ?? "";
    return { rule: READING.duplicateKey, span: at(start, key.length), message: `duplicate key ${key}` };
  }
  if (reason.startsWith("nesting exceeded")) {
    return { rule: READING.limit, span: at(mark.position), message: `nesting is deeper than ${MAX_DEPTH} levels` };
  }
  return { rule: READING.yaml, ...explainGrammar(reason, mark.position, text) };
}

function explainGrammar(reason: string, position: number, text: string): Omit<SyntaxFault, "rule"> {
  const line = text.slice(text.lastIndexOf("\n", position - 1) + 1, position + 1);
  const span = at(Math.min(position, text.trimEnd().length));
  if (reason.startsWith("tab char") || /^ *\t/.test(line)) {
    return { span, message: "a tab is used for indentation", fix: "Indent with spaces." };
  }
  const pasted = text.search(/\u00a0(?<=(?::|^ *).)/m);
  if (pasted >= 0)
    return {
      span: at(pasted),
      message: "a non-breaking space stands where a space belongs",
      fix: "Type the space again.",
    };
  if (line.startsWith("`")) return { span, message: "a Markdown code fence is no YAML", fix: "Remove the line." };
  const opener = outline(text).open.findLast((node) => "\"'[{".includes(text[node.start] ?? "?"));
  if (opener && /^unexpected end|^missed comma/.test(reason)) {
    const message = `this ${text[opener.start]} is never closed${reason.startsWith("missed") ? ", or a comma is missing" : ""}`;
    return { span: at(opener.start), message, fix: "Close it, or put the whole value in quotes." };
  }
  if (reason.includes("alias")) {
    return { span, message: "* starts an alias, but no anchor has that name", fix: "Put the value in quotes." };
  }
  if (reason.includes("escape")) {
    return { span, message: "unknown escape sequence in double quotes", fix: "Use single quotes, or double the \\." };
  }
  // After a colon or a quote, js-yaml's reason repeats text from the file.
  const message = `invalid YAML: ${reason.replace(/:.*| ["!].*/s, "")}`;
  const fix = "Check the indentation here and just above, and quote values that hold ': ' or start with a symbol.";
  return reason.includes("mapping") ? { span, message, fix } : { span, message };
}

function at(start: number, length = 1): Span {
  return { start, end: start + length };
}
