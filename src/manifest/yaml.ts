import { FAILSAFE_SCHEMA, loadAll, type State, Type } from "js-yaml";
import { isObject, type Json, type JsonObject } from "../lib/json.ts";
import { readPlainScalar } from "../lib/kube/scalars.ts";

export const MAX_DEPTH = 200;
/** Values that one file's aliases may expand to. Long text counts once per 32 characters. */
export const MAX_EXPANSION = 1_000_000;

/** What js-yaml's listener really gets; its published type lacks these fields. */
export interface ParserState {
  position: number;
  depth: number;
  tag: string | null;
  kind: "scalar" | "sequence" | "mapping" | null;
  result: Json;
}

export type Listener = (event: "open" | "close", state: ParserState) => void;

/** Valid YAML that kubectl, or one of our limits, refuses. */
export class RefusedYaml extends Error {
  readonly offset: number;
  readonly overLimit: boolean;

  constructor(message: string, offset: number, overLimit = false) {
    super(message);
    this.offset = offset;
    this.overLimit = overLimit;
  }
}

const PLAIN = "tag:fleetwright.dev,2026:plain";
const TYPED_TAG = /^tag:yaml.org,2002:(?:int|float|bool|null)$/;
const BINARY_TAG = "tag:yaml.org,2002:binary";
const MERGE_KEY = "\0<<";
const ORDERED_KEY = "\0=";
const COLON = /\s*:(?:\s|$)/y;

function readTagged(text: string | null, tag = ""): Json {
  if (tag === BINARY_TAG) return Buffer.from(text ?? "", "base64").toString();
  return TYPED_TAG.test(tag) ? readPlainScalar(text ?? "") : (text ?? "");
}

const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [new Type(PLAIN, { kind: "scalar", construct: readPlainScalar })],
  // An empty prefix catches every other tag, which kubectl ignores.
  explicit: [
    new Type("", { kind: "scalar", multi: true, construct: readTagged }),
    new Type("", { kind: "sequence", multi: true }),
    new Type("", { kind: "mapping", multi: true }),
  ],
});

/** The documents in a text, with kubectl's scalars but with aliases and merge keys left as they are. */
export function parse(text: string, listener: Listener): Json[] {
  const options = {
    schema: KUBECTL_SCHEMA,
    // One level more, as js-yaml first tries every value as a key.
    maxDepth: MAX_DEPTH + 1,
    listener: listener as unknown as (event: string, state: State) => void,
  };
  return loadAll(text, undefined, options) as Json[];
}

/** Reads a text as kubectl does, except that a repeated key is refused. Throws RefusedYaml or js-yaml's own error. */
export function readYaml(text: string, budget: { expansion: number }): Json[] {
  const mayMerge = text.includes("<<");
  let shared = false;
  const documents = parse(text, (event, state) => {
    if (event === "open") return;
    refuseOddNode(text, state);
    const isAlias = state.kind === null && state.result !== null;
    shared = (mayMerge && markKey(text, state)) || isAlias || shared;
  });
  return shared ? documents.map((document) => expand(document, budget, 0)) : documents;
}

function isKey(text: string, state: ParserState): boolean {
  COLON.lastIndex = state.position;
  return COLON.test(text);
}

function refuseOddNode(text: string, state: ParserState): void {
  const { result, position } = state;
  if (typeof result === "number" && !Number.isFinite(result)) {
    throw new RefusedYaml("infinity and NaN are not valid values; put the text in quotes", position - 1);
  }
  if (typeof result !== "object" || state.kind === null) return;
  if (isKey(text, state) || (result !== null && Object.hasOwn(result, "[object Object]"))) {
    const at = text.lastIndexOf("{{", position);
    if (at >= 0 && result !== null) throw new RefusedYaml("{{ ... }} is an unfilled template, not YAML", at);
    throw new RefusedYaml("a key cannot be null, a list or a map", position - 1);
  }
}

/** Renames keys for `expand`, which must see them in written order. JavaScript would move numeric ones first. */
function markKey(text: string, state: ParserState): boolean {
  const isMerge = state.result === "<<" && state.tag === PLAIN;
  const isNumeric = state.kind === "scalar" && /^\d+$/.test(String(state.result));
  if (!(isMerge || isNumeric) || !isKey(text, state)) return false;
  state.result = isMerge ? `${MERGE_KEY}${state.position}` : `${ORDERED_KEY}${state.result}`;
  return true;
}

function expand(value: Json, budget: { expansion: number }, depth: number): Json {
  budget.expansion -= typeof value === "string" ? 1 + (value.length >> 5) : 1;
  if (budget.expansion < 0) throw new RefusedYaml(`aliases expand to over ${MAX_EXPANSION} values`, 0, true);
  if (depth > MAX_DEPTH) throw new RefusedYaml(`an alias holds itself, or nests over ${MAX_DEPTH} levels`, 0, true);
  if (Array.isArray(value)) return value.map((item) => expand(item, budget, depth + 1));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, raw]): [string, Json][] => {
    const child = expand(raw, budget, depth + 1);
    if (key.startsWith(MERGE_KEY)) return merged(child, Number(key.slice(MERGE_KEY.length)));
    return [[key.startsWith(ORDERED_KEY) ? key.slice(ORDERED_KEY.length) : key, child]];
  });
  return Object.fromEntries(entries);
}

/** A merge overwrites the keys written above it; within its own list, the first map wins. */
function merged(value: Json, offset: number): [string, Json][] {
  const maps = Array.isArray(value) ? value.toReversed() : [value];
  if (!maps.every(isObject)) throw new RefusedYaml("<< takes a map or a list of maps", offset - 2);
  return maps.flatMap((map: JsonObject) => Object.entries(map));
}
