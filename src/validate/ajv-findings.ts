// Checks a value against its JSON Schema, and turns ajv's errors into findings that people can act on.

import type { ErrorObject } from "ajv";
import { formatPath, isObject, type Json, type Path, valueAt } from "../lib/json.ts";
import { parsePointer } from "../lib/json-pointer.ts";
import { didYouMean, nearest, quote, shorten, someOf } from "../lib/text.ts";
import { type Document, safeKey } from "../model/document.ts";
import { type Finding, finding, type RuleInfo } from "../model/finding.ts";
import type { Compiled } from "./bundled.ts";
import { FORMATS } from "./formats.ts";
import { mayBeNewerChoice, mayBeNewerField, removalAdvice } from "./growing.ts";
import { SHAPE } from "./rules.ts";
import { type Schema, schemaAt } from "./schema.ts";

/** The value to check. It is a whole document, or the part of the document at the path `base`. */
export interface Subject {
  document: Document;
  value: Json;
  base: Path;
}

/** One of ajv's errors, with the value and the schema that it is about. */
interface Violation {
  document: Document;
  /** The path from the root of the document. */
  path: Path;
  value: Json | undefined;
  schema: Schema | undefined;
  params: ErrorObject["params"];
}

const TYPE_NAMES: Record<string, string> = { array: "a list", object: "a map", integer: "an integer", null: "null" };
/** Matches the schema path of an error inside one alternative of an `anyOf` or `oneOf`. */
const INSIDE_ALTERNATIVE = /\/(?:anyOf|oneOf)\/\d/;
const LOOKS_LIKE_BOOLEAN_OR_NUMBER = /^(?:true|false|-?[\d.]+)$/;

export function ajvFindings({ schema, validate }: Compiled, { document, value, base }: Subject): Finding[] {
  if (validate(value)) return [];
  // ajv also reports an `anyOf` or `oneOf` as a whole, and that one error is enough.
  const errors = (validate.errors ?? []).filter(({ schemaPath }) => !INSIDE_ALTERNATIVE.test(schemaPath));
  const mistyped = new Set(errors.filter((error) => error.keyword === "type").map((error) => error.instancePath));
  // If a value has the wrong type, its other errors only follow from that.
  const reported = errors.filter((error) => error.keyword === "type" || !mistyped.has(error.instancePath));
  return reported.map(({ keyword, instancePath, params }) => {
    const innerPath = pointerToPath(value, instancePath);
    const violation = {
      document,
      path: [...base, ...innerPath],
      value: valueAt(value, ...innerPath),
      schema: schemaAt(schema, innerPath),
      params,
    };
    switch (keyword) {
      case "additionalProperties":
        return unknownField(violation, unknownFieldRule(schema, innerPath, String(params.additionalProperty)));
      case "required":
      case "dependencies":
        return missingField(violation);
      case "type":
        return wrongType(violation);
      default:
        return wrongValue(keyword, violation);
    }
  });
}

/** A pointer does not tell a list index from a key, so this looks at the value to decide. */
function pointerToPath(root: Json, pointer: string): Path {
  const path: (string | number)[] = [];
  for (const step of parsePointer(pointer)) {
    const isIndex = Array.isArray(valueAt(root, ...path));
    path.push(isIndex ? Number(step) : step);
  }
  return path;
}

/** Tells whether the API server drops an unknown field at this path, where it would normally refuse it. */
function dropsUnknownFields(root: Schema, path: Path): boolean {
  return path.some((_, index) => schemaAt(root, path.slice(0, index + 1))?.["x-fleetwright-lenient"]);
}

function unknownFieldRule(root: Schema, path: Path, key: string): RuleInfo {
  if (dropsUnknownFields(root, path)) return SHAPE.droppedField;
  return mayBeNewerField(root, path, key) ? SHAPE.maybeNewer : SHAPE.unknownField;
}

function unknownField({ document, path, schema, params }: Violation, rule: RuleInfo): Finding {
  const key = String(params.additionalProperty);
  const fields = schema?.properties ?? {};
  const rightParent = Object.keys(fields).find((name) => Object.hasOwn(fields[name]?.properties ?? {}, key));
  const indentationFix = rightParent && `It belongs under ${rightParent}: check its indentation.`;
  return finding(rule, {
    at: document.locate([...path, key], "key"),
    message: `unknown field ${quote(safeKey(document, key))} in ${formatPath(path) || document.value.kind}`,
    fix: removalAdvice(schema, key) ?? didYouMean(key, Object.keys(fields)) ?? indentationFix,
  });
}

function missingField({ document, path, value, schema, params }: Violation): Finding {
  const key = String(params.missingProperty);
  const writtenKeys = isObject(value) ? Object.keys(value) : [];
  const unknownKeys = writtenKeys.filter((name) => !schema?.properties?.[name]);
  const misspelt = nearest(key, unknownKeys);
  return finding(SHAPE.required, {
    at: document.locate(path, "key"),
    message: `${formatPath([...path, key])} is required`,
    fix: misspelt && `Rename ${quote(safeKey(document, misspelt))} to ${quote(key)}.`,
  });
}

function wrongType({ document, path, value, params }: Violation): Finding {
  const expectedTypes: string[] = Array.isArray(params.type) ? params.type : [params.type];
  const expected = expectedTypes.map((type) => TYPE_NAMES[type] ?? `a ${type}`).join(" or ");
  const message = `${formatPath(path)} must be ${expected}, not ${describe(document, value)}`;
  return finding(SHAPE.type, { at: document.locate(path), message, fix: typeFix(expectedTypes, value) });
}

function typeFix(expectedTypes: readonly string[], value: Json | undefined): string | undefined {
  if (value === null) return "Give it a value, or remove the line.";
  if (expectedTypes.includes("string") && typeof value !== "object") {
    if (typeof value === "boolean") return "Put it in quotes: without them, yes, no, on and off are booleans.";
    return "Put it in quotes.";
  }
  if (typeof value === "string" && LOOKS_LIKE_BOOLEAN_OR_NUMBER.test(value)) return "Remove the quotes.";
  if (expectedTypes.includes("array")) return 'Start each item with "- ".';
  if (expectedTypes.includes("object")) return 'Write its fields as "key: value", each on an indented line.';
  return undefined;
}

/** Describes a value for a message. In a document that may hold secrets, it names only the type. */
function describe(document: Document, value: Json | undefined): string {
  if (value === null || value === undefined) return "null";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a map";
  if (document.sensitive) return `a ${typeof value}`;
  return `the ${typeof value} ${typeof value === "string" ? quote(value) : value}`;
}

function wrongValue(keyword: string, violation: Violation): Finding {
  const { document, path, value, schema, params } = violation;
  const mayQuote = !document.sensitive && typeof value !== "object";
  const actual = mayQuote ? `, not ${shorten(JSON.stringify(value), 80)}` : "";
  if (mayBeNewerChoice(schema, value)) {
    const choice = mayQuote ? quote(String(value)) : "a value";
    const message = `${formatPath(path)} is ${choice}, which is none of the choices that we know`;
    return finding(SHAPE.maybeNewer, { at: document.locate(path), message, fix: valueFix(violation) });
  }
  return finding(SHAPE.value, {
    at: document.locate(path),
    message: `${formatPath(path) || document.value.kind} must ${expectation(keyword, params)}${actual}`,
    fix: valueFix(violation),
  });
}

function valueFix({ document, value, params, schema }: Violation): string | undefined {
  if (typeof value === "string" && !document.sensitive) {
    const choices: Json[] = params.allowedValues ?? [];
    const suggestion = didYouMean(value, choices.map(String));
    if (suggestion) return suggestion;
  }
  if (params.format === "byte") return "Encode it as base64. In a Secret, plain text goes under stringData.";
  return schema?.description;
}

/** Says what a keyword requires, in words that follow "must". */
function expectation(keyword: string, params: Violation["params"]): string {
  // All of minimum, maximum and their exclusive forms give a comparison such as ">=".
  if (params.comparison) return `be ${params.comparison} ${params.limit}`;
  switch (keyword) {
    case "minLength":
      return `have at least ${params.limit} characters`;
    case "maxLength":
      return `have at most ${params.limit} characters`;
    case "minItems":
      return `have at least ${params.limit} items`;
    case "maxItems":
      return `have at most ${params.limit} items`;
    case "minProperties":
      return `have at least ${params.limit} fields`;
    case "maxProperties":
      return `have at most ${params.limit} fields`;
    case "enum": {
      const choices = params.allowedValues.filter((choice: Json) => choice !== "");
      return `be one of ${someOf(choices.map(String), 12)}`;
    }
    case "const":
      return `be ${params.allowedValue}`;
    case "pattern":
      return `match ${shorten(params.pattern, 120)}`;
    case "format":
      return `be ${FORMATS[params.format]?.expected}`;
    case "multipleOf":
      return `be a multiple of ${params.multipleOf}`;
    case "uniqueItems":
      return "have no item twice";
    case "not":
      return "not have a form that its schema rules out";
    case "oneOf":
      return "fit exactly one of the forms that its schema allows";
    default:
      return "fit one of the forms that its schema allows";
  }
}
