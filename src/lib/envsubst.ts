// Substitutes variables as Flux and clusterctl do: `${NAME}`, with defaults and string operators. It is not quite bash.

/** Undefined leaves the expression as it is written. `hasDefault` is true if it copes with an unset variable. */
export type Lookup = (name: string, hasDefault: boolean) => string | undefined;

/** Its message names the mistake, and quotes nothing of the text. */
export class BadExpression extends Error {}

export interface Expression {
  written: string;
  name: string;
  operator: string;
  parameters: (string | Expression)[];
}

const LONGEST_RESULT = 1024 * 1024;
const DEEPEST = 32;
const DEFAULTS = ["=", ":=", ":-", ":?", ":+"];
const NAME = /[\p{L}\p{Nd}_]+/uy;
/** Matches `$$`, a `$` that starts no expression, or text without any. */
const LITERAL = /\$\$|\$(?!\{)|[^$]+/y;
const OPERATOR = /:[=?+-]?|=|[,^]{1,2}|\/[/#%]?|#{1,2}|%{1,2}/y;

/** `onResult` is called with the value of each expression. It throws BadExpression. */
export function envsubst(text: string, lookup: Lookup, onResult: (text: string) => void = () => {}): string {
  let result = "";
  for (const part of parse(text)) {
    if (typeof part === "string") {
      result += part;
      continue;
    }
    const value = evaluate(part, lookup);
    if (value !== undefined) onResult(value);
    result += value ?? part.written;
  }
  return result;
}

function parse(text: string): (string | Expression)[] {
  const parts: (string | Expression)[] = [];
  for (let position = 0; position < text.length; ) {
    LITERAL.lastIndex = position;
    const [literal] = LITERAL.exec(text) ?? [];
    const part = literal ?? expressionAt(text, position);
    position += typeof part === "string" ? part.length : part.written.length;
    parts.push(part === "$$" ? "$" : part);
  }
  return parts;
}

/** The variables that an expression reads, with those in its arguments. */
export function variablesIn({ name, parameters }: Expression): string[] {
  return [name, ...parameters.flatMap((each) => (typeof each === "string" ? [] : variablesIn(each)))];
}

/** Parses the expression whose `${` stands at this offset. It throws BadExpression. */
export function expressionAt(text: string, offset: number): Expression {
  let position = offset;

  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = position;
    const [match] = pattern.exec(text) ?? [];
    position += match?.length ?? 0;
    return match;
  }

  function expect(pattern: RegExp, mistake: string): string {
    const match = take(pattern);
    if (!match) throw new BadExpression(mistake);
    return match;
  }

  /** One nested expression, or one run of text that `pattern` accepts. */
  function parameter(pattern: RegExp, depth: number): string | Expression {
    if (text.startsWith("${", position)) return expression(depth + 1);
    return expect(pattern, "an operator lacks its argument, or the closing brace is missing");
  }

  function replacement(depth: number): Expression["parameters"] {
    const search = unescaped(parameter(/(?:\$\$|\\[/\\]|(?!\$\{)[^/])+/y, depth));
    expect(/\/+/y, "a replacement needs a slash after what it looks for");
    if (text[position] === "}") return [search];
    return [search, unescaped(parameter(/(?:\$\$|\\[/\\]|(?!\$\{)[^}])+/y, depth))];
  }

  function parametersOf(operator: string, depth: number): Expression["parameters"] {
    const untilBrace = () => parameter(/(?:(?!\$\{)[^}])+/y, depth);
    if (DEFAULTS.includes(operator)) {
      const parameters = [];
      while (text[position] !== "}") parameters.push(untilBrace());
      return parameters;
    }
    if (operator === ":") {
      const offset = parameter(/(?:(?!\$\{)[^:}])+/y, depth);
      return take(/:+/y) ? [offset, untilBrace()] : [offset];
    }
    if (operator.startsWith("/")) return replacement(depth);
    return /^[#%]/.test(operator) ? [untilBrace()] : [];
  }

  function expression(depth: number): Expression {
    if (depth > DEEPEST) throw new BadExpression(`expressions are nested more than ${DEEPEST} deep`);
    const start = position;
    position += "${".length;
    const isLength = take(/#/y) !== undefined;
    const name = expect(NAME, "${ is not followed by a variable's name");
    const operator = isLength ? "length" : (take(OPERATOR) ?? "");
    const parameters = parametersOf(operator, depth);
    expect(/\}/y, "the closing brace is missing, or the name has a character that is not allowed");
    return { written: text.slice(start, position), name, operator, parameters };
  }

  return expression(0);
}

function unescaped(parameter: string | Expression): string | Expression {
  return typeof parameter === "string" ? parameter.replace(/\$(\$)|\\([/\\])/g, "$1$2") : parameter;
}

/** It throws BadExpression. */
export function evaluate({ name, operator, parameters }: Expression, lookup: Lookup): string | undefined {
  const evaluated = parameters.map((each) => (typeof each === "string" ? each : evaluate(each, lookup)));
  const value = lookup(name, DEFAULTS.includes(operator));
  const known = evaluated.filter((each) => each !== undefined);
  if (value === undefined || known.length < evaluated.length) return undefined;
  if (DEFAULTS.includes(operator)) return value || known.join("");
  const [first = "", second] = known;
  if (value.length * Math.max(1, second?.length ?? 0) > LONGEST_RESULT && operator === "//") {
    throw new BadExpression("a replacement could grow to more than 1 MiB");
  }
  return OPERATIONS[operator]?.(value, first, second) ?? value;
}

type Operation = (value: string, first: string, second: string | undefined) => string;

const OPERATIONS: Record<string, Operation> = {
  length: (value) => String(Buffer.byteLength(value)),
  ",": (value) => value.replace(/^./u, (letter) => letter.toLowerCase()),
  "^": (value) => value.replace(/^./u, (letter) => letter.toUpperCase()),
  ",,": (value) => value.toLowerCase(),
  "^^": (value) => value.toUpperCase(),
  ":": substring,
  "/": (value, search, by = "") => value.replace(search, () => by),
  "//": (value, search, by = "") => value.replaceAll(search, () => by),
  "/#": (value, start, by) => (by !== undefined && value.startsWith(start) ? by + value.slice(start.length) : value),
  "/%": (value, end, by) =>
    by !== undefined && value.endsWith(end) ? value.slice(0, value.length - end.length) + by : value,
  "#": (value, pattern) => withoutPrefix(value, pattern, "shortest"),
  "##": (value, pattern) => withoutPrefix(value, pattern, "longest"),
  "%": (value, pattern) => reversed(withoutPrefix(reversed(value), reversed(pattern), "shortest")),
  "%%": (value, pattern) => reversed(withoutPrefix(reversed(value), reversed(pattern), "longest")),
};

/** It counts bytes. An offset or a length that is no number leaves the value as it is. */
function substring(value: string, offset: string, length: string | undefined): string {
  if (![offset, length ?? "0"].every((number) => /^[+-]?\d+$/.test(number))) return value;
  const bytes = Buffer.from(value);
  const start = Number(offset) < 0 ? Math.max(0, bytes.length + Number(offset)) : Number(offset);
  if (Number(length) < 0 && start + Number(length) < bytes.length) {
    throw new BadExpression("a substring's length is negative");
  }
  return bytes.subarray(start, length === undefined ? undefined : start + Number(length)).toString();
}

function reversed(text: string): string {
  return [...text].reverse().join("");
}

/** Drops the shortest or the longest prefix that matches a shell pattern. */
function withoutPrefix(value: string, pattern: string, which: "shortest" | "longest"): string {
  const letters = [...value];
  // The lengths of the prefixes that match the pattern so far. A regular expression could backtrack for very long.
  let lengths = [0];
  for (const [token] of pattern.matchAll(/\[\^?(?:\\.|[^\]\\])+\]|\\?./gsu)) {
    const [shortest = letters.length + 1] = lengths;
    lengths =
      token === "*"
        ? Array.from({ length: letters.length + 1 - shortest }, (_, index) => shortest + index)
        : lengths.filter((length) => accepts(token, letters[length])).map((length) => length + 1);
  }
  const matching = lengths.filter((length) => length > 0);
  const dropped = which === "shortest" ? matching[0] : matching.at(-1);
  return letters.slice(dropped ?? 0).join("");
}

function accepts(token: string, letter: string | undefined): boolean {
  if (letter === undefined || token === "[" || token === "\\") return false;
  if (!token.startsWith("[")) return token === "?" || token.replace(/^\\/, "") === letter;
  const ranges = [...token.replace(/^\[\^?|\]$/g, "").matchAll(/\\?(.)(?:-\\?(.))?/gsu)];
  return ranges.some(([, low = "", high = low]) => low <= letter && letter <= high) !== token.startsWith("[^");
}
