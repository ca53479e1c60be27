import type { ErrorObject } from "ajv";
import { formatPath, isObject, type Json, type Path, valueAt } from "../lib/json.ts";
import { parsePointer } from "../lib/json-pointer.ts";
import { didYouMean, nearest, quote, shorten, someOf } from "../lib/text.ts";
import { type Document, safeKey } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { Compiled } from "./bundled.ts";
import { FORMATS } from "./formats.ts";
import { SHAPE } from "./rules.ts";
import { type Schema, schemaAt } from "./schema.ts";

/** One value under check: a whole document, or the part of it at `base`. */
export interface Subject {
  document: Document;
  value: Json;
  base: Path;
}

interface Breach {
  document: Document;
  path: Path;
  value: Json | undefined;
  schema: Schema | undefined;
  params: ErrorObject["params"];
}

const TYPE_NAMES: Record<string, string> = { array: "a list", object: "a map", integer: "an integer", null: "null" };
const UNITS: Record<string, string> = { Length: "characters", Items: "items", Properties: "fields" };

/** ajv's errors in words for people. */
export function ajvFindings({ schema, validate }: Compiled, { document, value, base }: Subject): Finding[] {
  if (validate(value)) return [];
  const errors = (validate.errors ?? []).filter(isWorthReporting);
  const mistyped = new Set(errors.filter((error) => error.keyword === "type").map((error) => error.instancePath));
  return errors.flatMap(({ keyword, instancePath, params }) => {
    if (keyword !== "type" && mistyped.has(instancePath)) return [];
    const inner = pathIn(value, instancePath);
    const breach = {
      document,
      path: [...base, ...inner],
      value: valueAt(value, ...inner),
      schema: schemaAt(schema, inner),
      params,
    };
    if (keyword === "additionalProperties") return unknownField(breach, isLenient(schema, inner));
    if (keyword === "required" || keyword === "dependencies") return missingField(breach);
    return keyword === "type" ? wrongType(breach) : wrongValue(keyword, breach);
  });
}

function isWorthReporting({ keyword, instancePath, schemaPath }: ErrorObject): boolean {
  if (/\/(?:anyOf|oneOf)\/\d/.test(schemaPath)) return false;
  // An exported status is not applied, but the API server still has to parse it.
  return !/^\/status(?:\/|$)/.test(instancePath) || keyword === "additionalProperties" || keyword === "type";
}

function pathIn(root: Json, pointer: string): Path {
  const path: (string | number)[] = [];
  for (const step of parsePointer(pointer)) path.push(Array.isArray(valueAt(root, ...path)) ? Number(step) : step);
  return path;
}

function isLenient(root: Schema, path: Path): boolean {
  return path.some((_, index) => schemaAt(root, path.slice(0, index + 1))?.["x-fleetwright-lenient"]);
}

function unknownField({ document, path, schema, params }: Breach, isDropped: boolean): Finding {
  const key = String(params.additionalProperty);
  const fields = schema?.properties ?? {};
  const home = Object.keys(fields).find((name) => Object.hasOwn(fields[name]?.properties ?? {}, key));
  return finding(isDropped ? SHAPE.droppedField : SHAPE.unknownField, {
    at: document.locate([...path, key], "key"),
    message: `unknown field ${quote(safeKey(document, key))} in ${formatPath(path) || document.value.kind}`,
    fix: didYouMean(key, Object.keys(fields)) ?? (home && `It belongs under ${home}: check its indentation.`),
  });
}

function missingField({ document, path, value, schema, params }: Breach): Finding {
  const key = String(params.missingProperty);
  const strays = Object.keys(isObject(value) ? value : {}).filter((name) => !schema?.properties?.[name]);
  const slip = nearest(key, strays);
  return finding(SHAPE.required, {
    at: document.locate(path, "key"),
    message: `${formatPath([...path, key])} is required`,
    fix: slip && `Rename ${quote(safeKey(document, slip))} to ${quote(key)}.`,
  });
}

function wrongType({ document, path, value, params }: Breach): Finding {
  const wanted: string[] = [params.type].flat();
  const names = wanted.map((type) => TYPE_NAMES[type] ?? `a ${type}`).join(" or ");
  const message = `${formatPath(path)} must be ${names}, not ${describe(document, value)}`;
  return finding(SHAPE.type, { at: document.locate(path), message, fix: typeFix(wanted, value) });
}

function typeFix(wanted: readonly string[], value: Json | undefined): string | undefined {
  if (value === null) return "Give it a value, or remove the line.";
  if (wanted.includes("string") && typeof value !== "object") {
    return `Put it in quotes${typeof value === "boolean" ? ": without them, yes, no, on and off are booleans" : ""}.`;
  }
  if (typeof value === "string" && /^(?:true|false|-?[\d.]+)$/.test(value)) return "Remove the quotes.";
  if (wanted.includes("array")) return 'Start each item with "- ".';
  return wanted.includes("object") ? 'Write its fields as "key: value", each on an indented line.' : undefined;
}

function describe(document: Document, value: Json | undefined): string {
  if (value === null || value === undefined) return "null";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a map";
  if (document.sensitive) return `a ${typeof value}`;
  return `the ${typeof value} ${typeof value === "string" ? quote(value) : value}`;
}

function wrongValue(keyword: string, breach: Breach): Finding {
  const { document, path, value, params, schema } = breach;
  const actual = document.sensitive || typeof value === "object" ? "" : `, not ${shorten(JSON.stringify(value), 80)}`;
  const choices: Json[] = params.allowedValues ?? [];
  const guess = typeof value === "string" && !document.sensitive ? didYouMean(value, choices.map(String)) : undefined;
  const encode =
    params.format === "byte" ? "Encode it as base64. In a Secret, plain text goes under stringData." : undefined;
  return finding(SHAPE.value, {
    at: document.locate(path),
    message: `${formatPath(path) || document.value.kind} must ${expectation(keyword, params)}${actual}`,
    fix: guess ?? encode ?? schema?.description,
  });
}

function expectation(keyword: string, params: Breach["params"]): string {
  const [, end, measure = ""] = /^(min|max)(Length|Items|Properties)$/.exec(keyword) ?? [];
  if (end) return `have at ${end === "min" ? "least" : "most"} ${params.limit} ${UNITS[measure]}`;
  if (params.comparison) return `be ${params.comparison} ${params.limit}`;
  switch (keyword) {
    case "enum":
      return `be one of ${someOf(params.allowedValues.filter((choice: Json) => choice !== "").map(String), 12)}`;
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
    default:
      return `fit ${keyword === "oneOf" ? "exactly " : ""}one of the forms that its schema allows`;
  }
}
