// Reads from one TypeScript file what check-imports.mjs judges: its imports, its strings and the globals that it uses.

import { posix } from "node:path";
import { runInNewContext } from "node:vm";
import { transformSync } from "esbuild";
import { parseAst } from "vitest/node";

/** A new context has the language's own globals, and none of Node's. */
const LANGUAGE_GLOBALS = new Set(runInNewContext("Object.getOwnPropertyNames(globalThis)"));
/** A new context has these too, but they reach outside the program or hide what does. */
const ESCAPE_GLOBALS = ["console", "eval", "Function", "globalThis"];
/** The bundle or a later version of Node has these, though this script may not. */
const OTHER_GLOBALS = ["require", "navigator", "localStorage", "EventSource", "WebSocket"];

const HOST_GLOBALS = [
  ...Object.getOwnPropertyNames(globalThis).filter((name) => !LANGUAGE_GLOBALS.has(name)),
  ...ESCAPE_GLOBALS,
  ...OTHER_GLOBALS,
];
const MARKED_GLOBALS = Object.fromEntries(HOST_GLOBALS.map((name) => [name, `__host_${name}`]));

/**
 * Returns the host's globals that the code uses. For `process` it includes the member, as in "process.pid".
 * esbuild knows the scopes, so it marks no local variable, property, type or comment of the same name.
 */
function globalsIn(text, loader) {
  const { code } = transformSync(text, { loader, define: MARKED_GLOBALS });
  return [...new Set([...code.matchAll(/\b__host_(process\.\w+|\w+)/g)].map(([, name]) => name))];
}

/** Not a generator: nested ones would take most of the script's time. */
function visitNodes(node, visit) {
  if (typeof node !== "object" || node === null) return;
  if (node.type) visit(node);
  for (const key in node) visitNodes(node[key], visit);
}

/** Returns the value of a string literal, or of a template without placeholders. */
function stringOf(node) {
  if (node.type === "Literal" && typeof node.value === "string") return node.value;
  if (node.type === "TemplateLiteral" && node.expressions.length === 0) return node.quasis[0].value.cooked;
  return undefined;
}

/** Returns the names that an import takes, without types. "*" stands for the whole module. */
function namesTakenBy({ specifiers = [] }) {
  if (specifiers.length === 0) return ["*"];
  const values = specifiers.filter(({ importKind, exportKind }) => importKind !== "type" && exportKind !== "type");
  return values.map(({ type, imported, local }) => (type === "ExportSpecifier" ? local.name : (imported?.name ?? "*")));
}

/**
 * Any node with a `source` is an import: static, dynamic, type-only or a re-export.
 * A file of ours is named from the root of src/. A computed import has neither `file` nor `module`.
 */
function importOf(importer, node) {
  const specifier = stringOf(node.source);
  const isTypeOnly = node.importKind === "type" || node.exportKind === "type" || node.type === "TSImportType";
  if (specifier?.startsWith(".")) return { file: posix.join(posix.dirname(importer), specifier), isTypeOnly };
  return { module: specifier, names: namesTakenBy(node), isTypeOnly };
}

function lineUpTo(text, offset) {
  return text.slice(text.lastIndexOf("\n", offset) + 1, offset);
}

export function factsOf(file, text) {
  const imports = [];
  const strings = [];
  const lang = file.endsWith(".tsx") ? "tsx" : "ts";
  let mayUseGlobals = false;
  visitNodes(parseAst(text, { lang }, file), (node) => {
    if (node.source) imports.push(importOf(file, node));
    if (node.type === "Identifier" && Object.hasOwn(MARKED_GLOBALS, node.name)) mayUseGlobals = true;
    const value = stringOf(node);
    if (value !== undefined) strings.push({ value, before: lineUpTo(text, node.start) });
  });
  // Most files have no name in common with a global, and are spared the second parse.
  return { text, imports, strings, globals: mayUseGlobals ? globalsIn(text, lang) : [] };
}
