// Checks the syntax of a Go template as `text/template` does, and lists the fields that it reads. It runs nothing.

import { quote } from "../../lib/text.ts";

export interface ParsedTemplate {
  /** Why Go would refuse to parse it. */
  fault: string | undefined;
  /** Paths from the template's data, such as `cluster.name`. Fields of a dot that `range` or `with` set are left out. */
  fields: string[];
}

class TemplateError extends Error {}

type TokenType = "space" | "literal" | "field" | "variable" | "word" | "sign";
interface Token {
  type: TokenType;
  text: string;
}

interface Block {
  keyword: string;
  variables: string[];
  hasElse: boolean;
}

const NAME = String.raw`[\p{L}\p{Nd}_]`;
const TOKENS: readonly [TokenType, RegExp][] = [
  ["space", /[ \t\r\n]+/y],
  ["literal", /"(?:[^"\\\n]|\\[abfnrtv\\"0-7xuU])*"|`[^`]*`|'(?:[^'\\\n]|\\[^'\n]+|\\')'/uy],
  ["literal", /[+-]?(?:0[xXoObB][\da-fA-F_.pP]+|(?:\d[\d_]*\.?|\.\d)[\d_]*(?:[eE][+-]?\d+)?)i?(?!\w)/y],
  ["field", new RegExp(String.raw`\.${NAME}*`, "uy")],
  ["variable", new RegExp(String.raw`\$${NAME}*`, "uy")],
  ["word", new RegExp(`${NAME}+`, "uy")],
  ["sign", /:=|[=|(),]/y],
];
const ACTION_START = /\{\{(?:-[ \t\r\n])?/g;
const ACTION_END = /(?:[ \t\r\n]+-)?\}\}/y;
const COMMENT = /\/\*(?:(?!\*\/).)*\*\/(?:[ \t\r\n]-)?\}\}/sy;
/** What may follow a name. So `.a-b` is a mistake, and not a subtraction. */
const AFTER_NAME = /[ \t\r\n.,|:()]|\}\}|$/y;
const CONSTANTS = ["true", "false", "nil"];
const GO_FUNCTIONS = "and call html index slice js len not or print printf println urlquery eq ge gt le lt ne".split(
  " ",
);

function matchAt(pattern: RegExp, text: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(text)?.[0];
}

function tokenAt(text: string, position: number): Token {
  for (const [type, pattern] of TOKENS) {
    const found = matchAt(pattern, text, position);
    if (found === undefined) continue;
    const end = position + found.length;
    const isName = type === "field" || type === "variable" || type === "word";
    if (isName && matchAt(AFTER_NAME, text, end) === undefined)
      throw new TemplateError(`${quote(text.charAt(end))} cannot follow ${found}`);
    return { type, text: found };
  }
  const character = text.charAt(position);
  if (character === "" || character === "}") throw new TemplateError("a {{ is not closed with }}");
  const isQuote = "\"'`".includes(character);
  throw new TemplateError(isQuote ? "a quoted text is not closed, or has a bad escape" : `unexpected ${character}`);
}

/** The tokens between each pair of double braces. */
function* actionsOf(text: string): Iterable<Token[]> {
  let position = 0;
  for (let start = matchAt(ACTION_START, text, 0); start; start = matchAt(ACTION_START, text, position)) {
    position = ACTION_START.lastIndex;
    if (text.startsWith("/*", position)) {
      const comment = matchAt(COMMENT, text, position);
      if (!comment) throw new TemplateError("a comment must end with */}} or */ -}}");
      position += comment.length;
      continue;
    }
    const tokens: Token[] = [];
    while (matchAt(ACTION_END, text, position) === undefined) {
      const token = tokenAt(text, position);
      tokens.push(token);
      position += token.text.length;
    }
    position = ACTION_END.lastIndex;
    yield tokens;
  }
}

/** Takes the tokens of one action from the front, and keeps track of the open blocks. */
interface Parser {
  tokens: Token[];
  /** The first stands for the whole template. */
  blocks: Block[];
  functions: ReadonlySet<string>;
  fields: string[];
}

/** Skips spaces, and shows the next token. */
function peek({ tokens }: Parser): Token | undefined {
  if (tokens[0]?.type === "space") tokens.shift();
  return tokens[0];
}

function takes(parser: Parser, text: string): boolean {
  if (peek(parser)?.text !== text) return false;
  parser.tokens.shift();
  return true;
}

function readDeclaration(parser: Parser): void {
  const words = parser.tokens.filter(({ type }) => type !== "space");
  const block = parser.blocks.at(-1);
  const sign = words[block?.keyword === "range" && words[1]?.text === "," ? 3 : 1];
  if (words[0]?.type !== "variable" || (sign?.text !== ":=" && sign?.text !== "=")) return;
  const declared = parser.tokens.splice(0, parser.tokens.indexOf(sign) + 1);
  block?.variables.push(...declared.filter(({ type }) => type === "variable").map(({ text }) => text));
}

function isDotTheData({ blocks }: Parser): boolean {
  return blocks.every(({ keyword, hasElse }) => keyword === "" || keyword === "if" || hasElse);
}

function requireDefined({ functions, blocks }: Parser, { type, text }: Token): void {
  if (type === "sign") throw new TemplateError(`unexpected ${text}`);
  if (type === "word" && !CONSTANTS.includes(text) && !GO_FUNCTIONS.includes(text) && !functions.has(text))
    throw new TemplateError(`there is no function ${text}`);
  if (type === "variable" && !blocks.some(({ variables }) => variables.includes(text)))
    throw new TemplateError(`variable ${text} is not declared`);
}

/** Reads one value with the fields after it. Returns whether a pipe can lead into it. */
function readOperand(parser: Parser, isRooted: boolean): boolean {
  const { type, text } = parser.tokens.shift() as Token;
  const isConstant = type === "literal" || text === "." || CONSTANTS.includes(text);
  if (text === "(") {
    readPipeline(parser, isRooted);
    if (!takes(parser, ")")) throw new TemplateError("a ( is not closed");
  } else {
    requireDefined(parser, { type, text });
  }
  let path = type === "field" ? text : "";
  while (parser.tokens[0]?.type === "field") {
    const field = (parser.tokens.shift() as Token).text;
    if (isConstant || field === ".") throw new TemplateError(`unexpected . after ${text}`);
    path += field;
  }
  const isOfData = type === "field" ? isRooted : text === "$" && !isInside(parser, "define", "block");
  if (isOfData && path.length > 1) parser.fields.push(path.slice(1));
  return !isConstant;
}

function isInside({ blocks }: Parser, ...keywords: string[]): boolean {
  return blocks.some(({ keyword }) => keywords.includes(keyword));
}

function readPipeline(parser: Parser, isRooted: boolean): void {
  readDeclaration(parser);
  const isOver = () => [undefined, ")"].includes(peek(parser)?.text);
  if (isOver()) throw new TemplateError("a value is missing");
  let isAfterPipe = false;
  while (!isOver()) {
    const isCallable = readOperand(parser, isRooted);
    if (isAfterPipe && !isCallable) throw new TemplateError("a | must lead to a function");
    const next = parser.tokens[0];
    if (next && next.type !== "space" && next.text !== "|" && next.text !== ")")
      throw new TemplateError(`unexpected ${next.text}`);
    isAfterPipe = takes(parser, "|");
  }
}

function readElse(parser: Parser): void {
  const block = parser.blocks.at(-1);
  if (!block || !["if", "range", "with"].includes(block.keyword) || block.hasElse)
    throw new TemplateError("unexpected {{ else }}");
  block.hasElse = true;
  if (block.keyword === "range" || !takes(parser, block.keyword)) return;
  readPipeline(parser, isDotTheData(parser));
  block.hasElse = false;
}

function readNamedTemplate(parser: Parser, keyword: string): void {
  if (!/^["`]/.test(peek(parser)?.text ?? "")) throw new TemplateError(`${keyword} needs a name in quotes`);
  parser.tokens.shift();
  if (keyword !== "define" && peek(parser)) readPipeline(parser, isDotTheData(parser));
  if (keyword !== "template") parser.blocks.push({ keyword, variables: [], hasElse: false });
}

function readAction(parser: Parser): void {
  const isRooted = isDotTheData(parser);
  const keyword = peek(parser)?.text ?? "";
  if (["if", "range", "with"].some((each) => takes(parser, each))) {
    parser.blocks.push({ keyword, variables: [], hasElse: false });
    readPipeline(parser, isRooted);
  } else if (["define", "block", "template"].some((each) => takes(parser, each))) {
    readNamedTemplate(parser, keyword);
  } else if (takes(parser, "else")) {
    readElse(parser);
  } else if (takes(parser, "end")) {
    if (parser.blocks.length === 1) throw new TemplateError("unexpected {{ end }}");
    parser.blocks.pop();
  } else if (takes(parser, "break") || takes(parser, "continue")) {
    if (!isInside(parser, "range")) throw new TemplateError(`${keyword} stands outside a range`);
  } else {
    readPipeline(parser, isRooted);
  }
  const rest = peek(parser);
  if (rest) throw new TemplateError(`unexpected ${rest.text}`);
}

/** `functions` are those that the template has beside Go's own. */
export function parseTemplate(text: string, functions: ReadonlySet<string> = new Set()): ParsedTemplate {
  const blocks = [{ keyword: "", variables: ["$"], hasElse: false }];
  const fields: string[] = [];
  try {
    for (const tokens of actionsOf(text)) readAction({ tokens, blocks, functions, fields });
  } catch (error) {
    if (error instanceof TemplateError) return { fault: error.message, fields: [] };
    if (error instanceof RangeError) return { fault: "its parentheses are nested too deeply", fields: [] };
    throw error;
  }
  const unclosed = blocks[1]?.keyword;
  return { fault: unclosed && `{{ ${unclosed} }} has no {{ end }}`, fields };
}

const PLAIN_FIELD = /\s*\{\{- +\.([\w.]+) *\}\}|\s*\{\{- +\.([\w.]+) +-\}\}\s*|\{\{ *\.([\w.]+)(?: *\}\}| +-\}\}\s*)/g;

/** Fills in each action that only reads a field, if `read` knows that field. Other actions stay as they are. */
export function fillFields(text: string, read: (field: string) => string | undefined): string {
  return text.replace(PLAIN_FIELD, (action, ...groups: string[]) => read(groups.find(Boolean) ?? "") ?? action);
}
