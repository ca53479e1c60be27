// Parses YAML into the same values as kubectl does, with limits on nesting and on aliases.

import { FAILSAFE_SCHEMA, loadAll, type State, Type } from "js-yaml";
import { isObject, type Json, type JsonObject } from "../lib/json.ts";
import { readPlainScalar } from "../lib/kube/scalars.ts";

export const MAX_DEPTH = 200;
/** The aliases of one file may expand to this many values. */
export const MAX_EXPANSION = 1_000_000;
/** A string counts as one more value each time it is this much longer. */
const CHARACTERS_PER_VALUE = 32;

/** The documents of one file share a budget, which starts at MAX_EXPANSION. */
export interface ExpansionBudget {
  remaining: number;
}

/** The state that js-yaml passes to a listener. Its published type lacks some of these fields. */
export interface ParserState {
  position: number;
  depth: number;
  tag: string | null;
  kind: "scalar" | "sequence" | "mapping" | null;
  result: Json;
}

export type Listener = (event: "open" | "close", state: ParserState) => void;

/** This is thrown for valid YAML that kubectl would refuse, or that is over one of our limits. */
export class RefusedYaml extends Error {
  readonly offset: number;
  readonly overLimit: boolean;

  constructor(message: string, offset: number, overLimit = false) {
    super(message);
    this.offset = offset;
    this.overLimit = overLimit;
  }
}

/** Our schema gives this tag to every unquoted scalar. */
const PLAIN_TAG = "tag:fleetwright.dev,2026:plain";
/** Matches the tags !!int, !!float, !!bool and !!null. */
const TYPED_TAG = /^tag:yaml.org,2002:(?:int|float|bool|null)$/;
const BINARY_TAG = "tag:yaml.org,2002:binary";
/** `markKey` renames a `<<` key to this prefix and its offset, so that a map can have several. */
const MERGE_KEY = "\0<<";
/** `markKey` puts this prefix before a numeric key, because JavaScript would move such a key to the front. */
const ORDERED_KEY = "\0=";
const COLON_AFTER_KEY = /\s*:(?:\s|$)/y;
const ONLY_DIGITS = /^\d+$/;
/** js-yaml turns a key that is itself a map into this string. */
const MAP_AS_KEY = "[object Object]";

function readTagged(text: string | null, tag = ""): Json {
  if (tag === BINARY_TAG) return Buffer.from(text ?? "", "base64").toString();
  return TYPED_TAG.test(tag) ? readPlainScalar(text ?? "") : (text ?? "");
}

const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [new Type(PLAIN_TAG, { kind: "scalar", construct: readPlainScalar })],
  // An empty prefix catches every other tag, which kubectl ignores.
  explicit: [
    new Type("", { kind: "scalar", multi: true, construct: readTagged }),
    new Type("", { kind: "sequence", multi: true }),
    new Type("", { kind: "mapping", multi: true }),
  ],
});

/** Parses the documents in a text, and reads scalars as kubectl does. It expands neither aliases nor merge keys. */
export function parse(text: string, listener: Listener, allowsRepeatedKeys = false): Json[] {
  const options = {
    json: allowsRepeatedKeys,
    schema: KUBECTL_SCHEMA,
    // js-yaml needs one level more, because it first tries to read every value as a key.
    maxDepth: MAX_DEPTH + 1,
    listener: listener as unknown as (event: string, state: State) => void,
  };
  return loadAll(text, undefined, options) as Json[];
}

/** The scalars that are written without quotes, and not as a block. It throws js-yaml's error. */
export function plainScalarsIn(text: string): string[] {
  const scalars: string[] = [];
  const listener: Listener = (event, { tag, result }) => {
    if (event === "close" && tag === PLAIN_TAG && typeof result === "string") scalars.push(result);
  };
  parse(text, listener, true);
  return scalars;
}

export interface Leniency {
  /** Accepts a repeated key, for text that the user did not write and cannot correct. */
  lastKeyWins?: boolean;
  /** Also accepts what JSON cannot express, to find out whose file it is. */
  isTolerant?: boolean;
}

/** Reads a text as kubectl does, except that it refuses a repeated key. It throws RefusedYaml or js-yaml's error. */
export function readYaml(text: string, budget: ExpansionBudget, { lastKeyWins, isTolerant }: Leniency = {}): Json[] {
  const mayMerge = text.includes("<<");
  let needsExpansion = false;
  const listener: Listener = (event, state) => {
    if (event === "open") return;
    if (!isTolerant) refuseUnsupportedNode(text, state);
    const isAlias = state.kind === null && state.result !== null;
    if (isAlias) needsExpansion = true;
    if (mayMerge && needsMark(text, state)) {
      markKey(state);
      needsExpansion = true;
    }
  };
  const documents = parse(text, listener, lastKeyWins || isTolerant);
  return needsExpansion ? documents.map((document) => expand(document, budget, 0)) : documents;
}

/** Tells whether the node that the parser has just closed is the key of a map. */
function isKey(text: string, state: ParserState): boolean {
  COLON_AFTER_KEY.lastIndex = state.position;
  return COLON_AFTER_KEY.test(text);
}

/** Throws for a node that JSON cannot express. */
function refuseUnsupportedNode(text: string, state: ParserState): void {
  const { result, position } = state;
  if (typeof result === "number" && !Number.isFinite(result)) {
    throw new RefusedYaml("infinity and NaN are not valid values; put the text in quotes", position - 1);
  }
  if (typeof result !== "object" || state.kind === null) return;
  const hasMapAsKey = result !== null && Object.hasOwn(result, MAP_AS_KEY);
  if (!hasMapAsKey && !isKey(text, state)) return;
  // To YAML, `{{ name }}` is a map whose key is another map.
  const braces = text.lastIndexOf("{{", position);
  if (braces >= 0 && result !== null) throw new RefusedYaml("{{ ... }} is an unfilled template, not YAML", braces);
  throw new RefusedYaml("a key cannot be null, a list or a map", position - 1);
}

function isMergeMarker(state: ParserState): boolean {
  return state.result === "<<" && state.tag === PLAIN_TAG;
}

function needsMark(text: string, state: ParserState): boolean {
  const isNumeric = state.kind === "scalar" && ONLY_DIGITS.test(String(state.result));
  return (isMergeMarker(state) || isNumeric) && isKey(text, state);
}

/** Renames a merge key or a numeric key, so that `expand` sees all keys in the order in which they are written. */
function markKey(state: ParserState): void {
  state.result = isMergeMarker(state) ? `${MERGE_KEY}${state.position}` : `${ORDERED_KEY}${state.result}`;
}

/** Returns a copy in which each alias is a value of its own, merge keys are applied, and marked keys are restored. */
function expand(value: Json, budget: ExpansionBudget, depth: number): Json {
  budget.remaining -= typeof value === "string" ? 1 + Math.floor(value.length / CHARACTERS_PER_VALUE) : 1;
  if (budget.remaining < 0) throw new RefusedYaml(`aliases expand to over ${MAX_EXPANSION} values`, 0, true);
  if (depth > MAX_DEPTH) throw new RefusedYaml(`an alias holds itself, or nests over ${MAX_DEPTH} levels`, 0, true);
  if (Array.isArray(value)) return value.map((item) => expand(item, budget, depth + 1));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, child]) => entriesFor(key, expand(child, budget, depth + 1)));
  return Object.fromEntries(entries);
}

/** Returns what one key adds to its map. A later entry overwrites an earlier one with the same key. */
function entriesFor(key: string, value: Json): [string, Json][] {
  if (key.startsWith(MERGE_KEY)) {
    const endOfKey = Number(key.slice(MERGE_KEY.length));
    return mergedEntries(value, endOfKey - "<<".length);
  }
  const writtenKey = key.startsWith(ORDERED_KEY) ? key.slice(ORDERED_KEY.length) : key;
  return [[writtenKey, value]];
}

/** As in kubectl, a merge overwrites the keys that are written above it. In a list of maps, the first map wins. */
function mergedEntries(value: Json, offset: number): [string, Json][] {
  const maps = Array.isArray(value) ? value.toReversed() : [value];
  if (!maps.every(isObject)) throw new RefusedYaml("<< takes a map or a list of maps", offset);
  return maps.flatMap((map: JsonObject) => Object.entries(map));
}
