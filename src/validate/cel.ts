import {
  type ASTNode,
  Environment,
  EvaluationError,
  Optional,
  ParseError,
  type ParseResult,
} from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { compareText, remember } from "../lib/collections.ts";
import { isAddress, isCidr } from "../lib/ip.ts";
import { isObject, type Json, mapChildren, sameJson } from "../lib/json.ts";
import { type CelRule, childSchema, type Schema } from "./schema.ts";
import { itemKey } from "./structure.ts";

const RESERVED =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const ESCAPES: Record<string, string> = { __: "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__" };
const SYNTAX_ERRORS = /^(?:unexpected_|unterminated_|expected_)/;
const ABSENT_ERRORS = /^(?:no_such_key|index_out_of_)/;

interface Values {
  self: Json;
  oldSelf: Json | undefined;
}

export interface Cel {
  /** Why the API server would not compile the rule, as far as we can be sure. */
  compileError(rule: CelRule, schema: Schema): string | undefined;
  usesOldSelf(rule: CelRule): boolean;
  /** The rule's message if it refuses the value; an Error if we cannot evaluate it. */
  refusal(rule: CelRule, schema: Schema, values: Values): string | Error | undefined;
}

export function createCel(): Cel {
  const environment = createEnvironment();
  const programs = new Map<string, ParseResult | Error>();
  const compile = (source: string) =>
    remember(programs, source, () => {
      try {
        // The library's own `matches` runs JavaScript patterns, which lack (?i) and can be made to hang.
        return environment.parse(source.replace(/\.\s*matches\s*\(/g, ".matchesRe2("));
      } catch (error) {
        return error as Error;
      }
    });

  function evaluate(source: string, context: object): unknown {
    const program = compile(source);
    try {
      return program instanceof Error ? program : program(context);
    } catch (error) {
      return error;
    }
  }

  return {
    usesOldSelf: ({ rule }) => /\boldSelf\b/.test(rule),
    compileError({ rule }, schema) {
      const program = compile(rule);
      if (!(program instanceof Error)) return unknownField(program.ast, schema);
      return program instanceof ParseError && SYNTAX_ERRORS.test(program.code) ? program.summary : undefined;
    },
    refusal(rule, schema, values) {
      const context = variables(rule, schema, values);
      const result = evaluate(rule.rule, context);
      const readAbsent = result instanceof EvaluationError && ABSENT_ERRORS.test(result.code);
      if (result !== false && !readAbsent) return result instanceof Error ? result : undefined;
      const computed = rule.messageExpression && evaluate(rule.messageExpression, context);
      const message = (typeof computed === "string" && computed) || rule.message || `failed rule ${rule.rule.trim()}`;
      return readAbsent ? `${message} (the rule reads a field that is not set)` : message;
    },
  };
}

function variables(rule: CelRule, schema: Schema, { self, oldSelf }: Values): object {
  if (oldSelf === undefined) return { self: toCel(schema, self), oldSelf: Optional.none() };
  const old = toCel(schema, sameJson(unordered(schema, self), unordered(schema, oldSelf)) ? self : oldSelf);
  return { self: toCel(schema, self), oldSelf: rule.optionalOldSelf ? Optional.of(old) : old };
}

function createEnvironment(): Environment {
  const patterns = new Map<string, RE2JS>();
  const pattern = (source: string) => remember(patterns, source, () => RE2JS.compile(source));
  return new Environment({
    unlistedVariablesAreDyn: true,
    enableOptionalTypes: true,
    homogeneousAggregateLiterals: false,
  })
    .registerFunction("string.matchesRe2(string): bool", (text: string, source: string) => pattern(source).test(text))
    .registerFunction("isIP(string): bool", isAddress)
    .registerFunction("isCIDR(string): bool", isCidr);
}

function celName(field: string): string {
  return RESERVED.test(field) ? `__${field}__` : field.replace(/__|[./-]/g, (found) => ESCAPES[found] ?? found);
}

function toCel(schema: Schema | undefined, value: Json): unknown {
  if (typeof value === "number") return Number.isInteger(value) && schema?.type !== "number" ? BigInt(value) : value;
  if (typeof value === "string") return schema?.format === "date-time" ? new Date(value) : value;
  if (Array.isArray(value)) return value.map((item) => toCel(schema?.items, item));
  if (!isObject(value)) return value;
  const fields = Object.entries(value).flatMap(([key, child]) => {
    if (!schema?.properties) return [[key, toCel(childSchema(schema, key), child)]];
    // Since 1.31 a reserved word may be written either way. A null field counts as absent.
    const names = child === null ? [] : [celName(key), ...(RESERVED.test(key) ? [key] : [])];
    return names.map((name) => [name, toCel(childSchema(schema, key), child)]);
  });
  return Object.fromEntries(fields);
}

/** Kubernetes compares `set` and `map` lists without regard to order. */
function unordered(schema: Schema | undefined, value: Json): Json {
  const inner = mapChildren(value, (child, key) => unordered(childSchema(schema, key), child));
  const key = (item: Json) => (schema && itemKey(schema, item)) ?? "";
  return Array.isArray(inner) ? inner.toSorted((a, b) => compareText(key(a), key(b))) : inner;
}

/** The first `self.a.b` in an expression that the schema has no field for. */
function unknownField(node: unknown, self: Schema): string | undefined {
  if (Array.isArray(node)) return node.map((child) => unknownField(child, self)).find(Boolean);
  if (typeof node !== "object" || node === null || !("op" in node)) return undefined;
  const ast = node as ASTNode;
  const isUnknown =
    ast.op === "." && schemaOf(ast.args[0], self)?.additionalProperties === false && !schemaOf(ast, self);
  return isUnknown ? `undefined field '${ast.args[1]}'` : unknownField(ast.args, self);
}

function schemaOf(node: ASTNode, self: Schema): Schema | undefined {
  if (node.op === "id") return node.args === "self" || node.args === "oldSelf" ? self : undefined;
  if (node.op !== ".") return undefined;
  const fields = Object.entries(schemaOf(node.args[0], self)?.properties ?? {});
  return fields.find(([name]) => name === node.args[1] || celName(name) === node.args[1])?.[1];
}
