// Compiles and evaluates the CEL rules of a CRD, as closely as we can to how the API server does.

import {
  type ASTNode,
  Environment,
  EvaluationError,
  Optional,
  ParseError,
  type ParseResult,
} from "@marcbachmann/cel-js";
import { remember } from "../lib/collections.ts";
import type { Json } from "../lib/json.ts";
import { addKubernetesLibrary } from "./cel-library/index.ts";
import { FUNCTION_FAILED } from "./cel-library/values.ts";
import { celName, sameIgnoringOrder, toCel, withSortedLists } from "./cel-values.ts";
import type { CelRule, Schema } from "./schema.ts";

/** Matches the library's codes for bad syntax. Its other parse errors may be about features that only it lacks. */
const SYNTAX_ERROR_CODE = /^(?:unexpected_|unterminated_|expected_)/;
/** Matches the library's codes for reading a field or a list item that does not exist. */
const ABSENT_VALUE_CODE = /^(?:no_such_key|index_out_of_)/;
/**
 * Matches the start of a call for which we have a function of our own. The library's `matches` uses JavaScript's
 * patterns, which lack (?i) and can be made to hang. Its `lowerAscii` and `upperAscii` change other letters too.
 */
const REPLACED_CALL = /\.\s*(matches|lowerAscii|upperAscii)\s*\(/g;

interface Values {
  self: Json;
  oldSelf: Json | undefined;
}

/** A rule is skipped if we cannot evaluate it, for example because it uses a macro with two variables. */
export type CelOutcome = { result: "passed" } | { result: "failed"; message: string } | { result: "skipped" };

const PASSED: CelOutcome = { result: "passed" };
const SKIPPED: CelOutcome = { result: "skipped" };

export interface Cel {
  /** Returns why the API server would not compile the rule. It returns undefined unless we are sure of that. */
  compileError(rule: CelRule, schema: Schema): string | undefined;
  usesOldSelf(rule: CelRule): boolean;
  run(rule: CelRule, schema: Schema, values: Values): CelOutcome;
}

export function createCel(): Cel {
  const environment = createEnvironment();
  const programs = new Map<string, ParseResult | Error>();

  function compile(source: string): ParseResult | Error {
    return remember(programs, source, () => {
      try {
        return environment.parse(source.replace(REPLACED_CALL, ".$1AsInGo("));
      } catch (error) {
        return error as Error;
      }
    });
  }

  /** Returns the value of an expression, or the error if it cannot be compiled or evaluated. */
  function evaluate(source: string, variables: object): unknown {
    const program = compile(source);
    if (program instanceof Error) return program;
    try {
      return program(variables);
    } catch (error) {
      return error;
    }
  }

  function failureMessage(rule: CelRule, variables: object): string {
    if (rule.messageExpression) {
      const computed = evaluate(rule.messageExpression, variables);
      if (typeof computed === "string" && computed !== "") return computed;
    }
    return rule.message || `failed rule ${rule.rule.trim()}`;
  }

  return {
    usesOldSelf: ({ rule }) => /\boldSelf\b/.test(rule),
    compileError({ rule }, schema) {
      const program = compile(rule);
      if (!(program instanceof Error)) return findUnknownField(program.ast, schema);
      const isSyntaxError = program instanceof ParseError && SYNTAX_ERROR_CODE.test(program.code);
      return isSyntaxError ? program.summary : undefined;
    },
    run(rule, schema, values) {
      const variables = variablesFor(rule, schema, values);
      const value = evaluate(rule.rule, variables);
      // The library compares lists in order, where Kubernetes ignores that of a set or a map.
      const sorted = () => variablesFor(rule, schema, { ...values, self: withSortedLists(schema, values.self) });
      if (value === false && evaluate(rule.rule, sorted()) === true) return PASSED;
      if (value === false) return { result: "failed", message: failureMessage(rule, variables) };
      // The API server also refuses an object when a rule reads something that the object does not have.
      if (value instanceof EvaluationError && ABSENT_VALUE_CODE.test(value.code)) {
        const message = `${failureMessage(rule, variables)} (the rule reads a field that is not set)`;
        return { result: "failed", message };
      }
      if (value instanceof EvaluationError && value.code === FUNCTION_FAILED) {
        return { result: "failed", message: `${failureMessage(rule, variables)} (${value.summary})` };
      }
      return value instanceof Error ? SKIPPED : PASSED;
    },
  };
}

function variablesFor(rule: CelRule, schema: Schema, { self, oldSelf }: Values): object {
  if (oldSelf === undefined) return { self: toCel(schema, self), oldSelf: Optional.none() };
  // The library compares lists in order. If only the order has changed, `self == oldSelf` must still hold.
  const old = toCel(schema, sameIgnoringOrder(schema, self, oldSelf) ? self : oldSelf);
  return { self: toCel(schema, self), oldSelf: rule.optionalOldSelf ? Optional.of(old) : old };
}

function createEnvironment(): Environment {
  const options = { unlistedVariablesAreDyn: true, enableOptionalTypes: true, homogeneousAggregateLiterals: false };
  return addKubernetesLibrary(new Environment(options));
}

/** Returns a message for the first access in a syntax tree, such as `self.a.b`, to a field that the schema lacks. */
function findUnknownField(node: unknown, self: Schema): string | undefined {
  if (Array.isArray(node)) {
    return node.map((child) => findUnknownField(child, self)).find((message) => message !== undefined);
  }
  if (typeof node !== "object" || node === null || !("op" in node)) return undefined;
  const ast = node as ASTNode;
  if (ast.op === ".") {
    const [parent, field] = ast.args;
    const parentListsAllFields = schemaOf(parent, self)?.additionalProperties === false;
    if (parentListsAllFields && !schemaOf(ast, self)) return `undefined field '${field}'`;
  }
  return findUnknownField(ast.args, self);
}

/** Returns the schema of `self`, of `oldSelf` or of a field below them, and undefined for any other expression. */
function schemaOf(node: ASTNode, self: Schema): Schema | undefined {
  if (node.op === "id") return node.args === "self" || node.args === "oldSelf" ? self : undefined;
  if (node.op !== ".") return undefined;
  const [parent, field] = node.args;
  for (const [name, schema] of Object.entries(schemaOf(parent, self)?.properties ?? {})) {
    if (name === field || celName(name) === field) return schema;
  }
  return undefined;
}
