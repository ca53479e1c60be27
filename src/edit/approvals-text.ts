// Adds approvals to the text of `fleetwright.yaml`, and removes them. All else in the file stays as it is written.

import { isMap, isNode, isSeq, type Node, type Pair, parseDocument, type YAMLMap } from "yaml";
import { type Json, listAt, sameJson } from "../lib/json.ts";
import { withField } from "../lib/json-pointer.ts";
import { type Approval, approvalLine } from "../model/approvals.ts";
import { CONFIG_FILE } from "../model/fleet.ts";
import { CannotEdit } from "./edited-files.ts";

interface Splice {
  start: number;
  end?: number;
  text: string;
}

const PATH = ["spec", "approvals"];

export function withApprovals(text: string, approvals: readonly Approval[]): string {
  const root = parseDocument(text).contents;
  const edited = isMap(root) ? spliced(text, [addTo(root, PATH, text, approvals)]) : text;
  return checked(text, edited, (listed) => [...listed, ...(approvals as unknown as Json[])]);
}

/** `indexes` are the places of the approvals in the list. */
export function withoutApprovals(text: string, indexes: readonly number[]): string {
  const list = parseDocument(text).getIn(PATH, true);
  const items = isSeq(list) ? indexes.map((index) => list.items[index] as Node) : [];
  const splices = items.map((item): Splice => {
    const [start, end] = rangeOf(item);
    if (isSeq(list) && list.flow)
      return { start, end: end + (/^\s*,[ ]*/.exec(text.slice(end))?.[0].length ?? 0), text: "" };
    const dash = text.lastIndexOf("-", start - 1);
    return { start: text.lastIndexOf("\n", dash) + 1, end: nextLine(text, end), text: "" };
  });
  return checked(text, spliced(text, splices), (listed) => listed.filter((_, index) => !indexes.includes(index)));
}

function rangeOf(node: unknown): [start: number, end: number] {
  const [start = 0, end = 0] = (isNode(node) && node.range) || [];
  return [start, end];
}

/** The start of the line after the one on which a node ends. A block's range has its last line break in it. */
function nextLine(text: string, end: number): number {
  const lineBreak = text.indexOf("\n", end - 1);
  return lineBreak < 0 ? text.length : lineBreak + 1;
}

function indentAt(text: string, offset: number): string {
  return /^ */.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
}

function addTo(
  map: YAMLMap,
  [key = "", ...deeper]: readonly string[],
  text: string,
  approvals: readonly Approval[],
): Splice {
  const pair = map.items.find((each: Pair) => String(each.key) === key);
  const value = pair?.value;
  if (isMap(value) && deeper.length > 0 && value.items.length > 0) return addTo(value, deeper, text, approvals);
  if (isSeq(value) && value.items.length > 0) {
    const [, end] = rangeOf(value.items.at(-1));
    if (value.flow) return { start: end, text: `, ${inFlow([], approvals).slice(1, -1)}` };
    return asLines(text, end, inBlock([], approvals, indentAt(text, rangeOf(value)[0])));
  }
  if (map.flow) {
    const [start, end] = rangeOf(value);
    return pair
      ? { start, end, text: inFlow(deeper, approvals) }
      : { start: rangeOf(map.items.at(-1)?.value)[1], text: `, "${key}": ${inFlow(deeper, approvals)}` };
  }
  const indent = indentAt(text, rangeOf(map.items[0]?.key)[0]);
  if (!pair) return asLines(text, rangeOf(map)[1], inBlock([key, ...deeper], approvals, indent));
  // The key has no value, or an empty one, which goes. A comment on its line stays.
  const afterColon = text.indexOf(":", rangeOf(pair.key)[1]) + 1;
  const [start, end] = rangeOf(value);
  const afterValue = end > start ? end : afterColon;
  const lines = asLines(text, afterValue, inBlock(deeper, approvals, `${indent}  `));
  return { start: afterColon, end: lines.start, text: text.slice(afterValue, lines.start) + lines.text };
}

function inFlow(keys: readonly string[], approvals: readonly Approval[]): string {
  const list = `[${approvals.map((approval) => JSON.stringify(approval)).join(", ")}]`;
  return keys.reduceRight((inner, key) => `{ "${key}": ${inner} }`, list);
}

function inBlock([key, ...deeper]: readonly string[], approvals: readonly Approval[], indent: string): string[] {
  if (key === undefined) return approvals.map((approval) => indent + approvalLine(approval));
  return [`${indent}${key}:`, ...inBlock(deeper, approvals, `${indent}  `)];
}

function asLines(text: string, after: number, lines: readonly string[]): Splice {
  const lineBreak = text.includes("\r\n") ? "\r\n" : "\n";
  const start = nextLine(text, after);
  return { start, text: (text[start - 1] === "\n" ? "" : lineBreak) + lines.join(lineBreak) + lineBreak };
}

function spliced(text: string, splices: readonly Splice[]): string {
  return splices
    .toSorted((a, b) => b.start - a.start)
    .reduce((result, { start, end = start, text: added }) => result.slice(0, start) + added + result.slice(end), text);
}

/** YAML has more layouts than the code above knows, so the result is read back. */
function checked(before: string, after: string, change: (approvals: Json[]) => Json[]): string {
  const [old, edited] = [parseDocument(before), parseDocument(after)];
  if (edited.errors.length === 0) {
    const [was, is]: Json[] = [old.toJS(), edited.toJS()];
    const rest = (value: Json | undefined) => withField(value ?? null, PATH, []);
    if (sameJson(rest(was), rest(is)) && sameJson(change(listAt(was, ...PATH)), listAt(is, ...PATH))) return after;
  }
  throw new CannotEdit(`${CONFIG_FILE} has a layout that cannot be edited safely. Change spec.approvals by hand.`);
}
