// Finds where in the text of a YAML document a field is written.

import { isObject, type Json, type Path } from "../lib/json.ts";
import { parse } from "./yaml.ts";

/** A range of offsets in a text. The end is not included. */
export interface Span {
  start: number;
  end: number;
}

/** A YAML value and its place. The children of a map are its keys and its values, in the order of the text. */
export interface Node extends Span {
  value: Json;
  children: Node[];
}

interface Entry {
  key: Node;
  value: Node;
}

const BLANKS_AND_COMMENTS = /(?:\s+|#.*)*/y;

/** Returns the first offset, at or after the given one, that is neither white space nor part of a comment. */
export function skipBlanks(text: string, offset: number): number {
  BLANKS_AND_COMMENTS.lastIndex = offset;
  const skipped = BLANKS_AND_COMMENTS.exec(text)?.[0] ?? "";
  return offset + skipped.length;
}

/**
 * Parses a document a second time, and this time records the offsets. Only files with findings need that.
 * If the text has a syntax error, `open` lists the nodes that were unfinished at that point, the outermost first.
 */
export function outline(text: string): { root: Node; open: Node[] } {
  const top: Node = { start: 0, end: 0, value: null, children: [] };
  // The node that is open at each depth.
  const stack = [top];
  try {
    parse(text, (event, { depth, position, result }) => {
      const [previous] = stack.splice(depth);
      if (event === "open") {
        const node = { start: skipBlanks(text, position), end: position, value: null, children: [] };
        stack[depth - 1]?.children.push(node);
        stack.push(node);
      } else if (previous) {
        previous.end = position;
        previous.value = result;
      }
    });
  } catch {
    // The first parse has already reported this error.
  }
  return { root: top.children[0] ?? top, open: stack.slice(1) };
}

/**
 * Returns the span of a field's value. It returns the span of the key instead if `part` asks for that, or if the
 * value is a map, a list or null. For a missing field, it returns the key of the nearest parent that exists.
 */
export function findSpan(text: string, root: Node, path: Path, part?: "key"): Span {
  let node = unwrap(root);
  let keySpan: Span = node;
  for (const step of path) {
    const entry = typeof step === "number" ? itemOf(node, step) : fieldOf(text, node, step);
    if (!entry) return keySpan;
    keySpan = entry.key;
    node = unwrap(entry.value);
  }
  return part === "key" || typeof node.value === "object" ? keySpan : node;
}

/** js-yaml first tries to read a block value as a key. That leaves the value wrapped in a node with the same value. */
function unwrap(node: Node): Node {
  const [child] = node.children;
  const isWrapper = child !== undefined && node.children.length === 1 && child.value === node.value;
  return isWrapper ? unwrap(child) : node;
}

/** A list item has no key, so the item serves as its own key. */
function itemOf(node: Node, index: number): Entry | undefined {
  if (!Array.isArray(node.value) || node.value[index] === null) return undefined;
  // An item that is left empty has no node, so null items are not counted on either side.
  const itemsBefore = node.value.slice(0, index).filter((item) => item !== null).length;
  const item = node.children.filter((child) => child.value !== null)[itemsBefore];
  return item ? { key: item, value: item } : undefined;
}

function fieldOf(text: string, node: Node, name: string): Entry | undefined {
  if (!isObject(node.value)) return undefined;
  let index = 0;
  while (index < node.children.length) {
    const key = node.children[index] as Node;
    // A key without a colon, as in `{a, b}`, has no node for its value.
    const hasValue = text[skipBlanks(text, key.end)] === ":";
    const value = hasValue ? node.children[index + 1] : undefined;
    if (String(key.value) === name) return { key, value: value ?? key };
    index += hasValue ? 2 : 1;
  }
  return undefined;
}
