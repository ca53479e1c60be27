// Says what a scalar of the template becomes once its text is filled in. It never becomes a map with keys.

import { BadExpression } from "../../lib/envsubst.ts";
import { isObject, type Json } from "../../lib/json.ts";
import { readPlainScalar } from "../../lib/kube/scalars.ts";
import { MAX_EXPANSION, readYaml } from "../../manifest/yaml.ts";
import type { Slot } from "./slots.ts";

/** Matches a text that starts as a list, a map or a quoted string does. */
const YAML_START = /^[[{"']/;

/** As with clusterctl, a scalar without quotes may become a number or a list. It throws BadExpression. */
export function scalarValue(text: string, { isUnquoted, isKey, fillsList }: Slot): Json {
  if (!isUnquoted && !isKey) return text;
  if (/[\r\n]/.test(text)) throw new BadExpression("it has a line break, and would break out of its field");
  if (isKey) return text;
  if (!fillsList && !YAML_START.test(text)) {
    const value = readPlainScalar(text);
    return typeof value === "number" && !Number.isFinite(value) ? text : value;
  }
  const value = parsed(fillsList ? `[${text}]` : text);
  if (value === undefined && fillsList) throw new BadExpression("it is no list of items with commas between them");
  if (hasKeys(value)) throw new BadExpression("it is a map, and would add keys to its field");
  return value ?? text;
}

function parsed(text: string): Json | undefined {
  try {
    return readYaml(text, { remaining: MAX_EXPANSION })[0];
  } catch {
    return undefined;
  }
}

function hasKeys(value: Json | undefined): boolean {
  return Array.isArray(value) ? value.some(hasKeys) : isObject(value) && Object.keys(value).length > 0;
}
