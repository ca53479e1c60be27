import { isObject, type Json, type Path } from "../lib/json.ts";
import { parse } from "./yaml.ts";

export interface Span {
  start: number;
  end: number;
}

export interface Node extends Span {
  value: Json;
  children: Node[];
}

const BLANKS = /(?:\s+|#.*)*/y;

export function skipBlanks(text: string, offset: number): number {
  BLANKS.lastIndex = offset;
  return offset + (BLANKS.exec(text)?.[0].length ?? 0);
}

/**
 * Parses a document again, this time keeping offsets: only files with findings pay for that.
 * For broken text, `open` has the nodes that were unfinished at the fault.
 */
export function outline(text: string): { root: Node; open: Node[] } {
  const top: Node = { start: 0, end: 0, value: null, children: [] };
  const open = [top];
  try {
    parse(text, (event, { depth, position, result }) => {
      if (event === "open") {
        const node = { start: skipBlanks(text, position), end: position, value: null, children: [] };
        open[depth - 1]?.children.push(node);
        open.splice(depth, open.length, node);
      } else {
        Object.assign(open.splice(depth)[0] ?? {}, { end: position, value: result });
      }
    });
  } catch {
    // The first reading has reported the fault.
  }
  return { root: top.children[0] ?? top, open: open.slice(1) };
}

/** The span of a field's value. It is the key's if that is asked for, or if the value is no scalar or is missing. */
export function findSpan(text: string, root: Node, path: Path, part?: "key"): Span {
  let node = unwrap(root);
  let label: Span = node;
  for (const step of path) {
    const entry = typeof step === "number" ? itemOf(node, step) : fieldOf(text, node, step);
    if (!entry) return label;
    label = entry.key;
    node = unwrap(entry.value);
  }
  return part === "key" || typeof node.value === "object" ? label : node;
}

/** js-yaml tries a block value as a key first, which leaves it wrapped in a node of the same value. */
function unwrap(node: Node): Node {
  const [only] = node.children;
  return only && node.children.length === 1 && only.value === node.value ? unwrap(only) : node;
}

function itemOf(node: Node, index: number): { key: Node; value: Node } | undefined {
  if (!Array.isArray(node.value) || node.value[index] === null) return undefined;
  // An item left empty has no node.
  const before = node.value.slice(0, index).filter((item) => item !== null).length;
  const item = node.children.filter((child) => child.value !== null)[before];
  return item && { key: item, value: item };
}

function fieldOf(text: string, node: Node, name: string): { key: Node; value: Node } | undefined {
  if (!isObject(node.value)) return undefined;
  const children = node.children.values();
  for (const key of children) {
    const hasValue = text[skipBlanks(text, key.end)] === ":";
    const value = (hasValue && children.next().value) || key;
    if (String(key.value) === name) return { key, value };
  }
  return undefined;
}
