// Parses an object's file as YAML 1.2. Large integers stay exact.

import { FAILSAFE_SCHEMA, load, type State, Type } from "js-yaml";
import { parse } from "yaml";
import { readPlainScalar } from "../../lib/kube/scalars.ts";

/** Every version of YAML reads these scalars alike, and so does kubectl. */
const UNAMBIGUOUS = /^(?:true|false|null|0|-?[1-9]\d{0,14})$/;

const SIMPLE_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [new Type("tag:fleetwright.dev,2026:simple", { kind: "scalar", construct: readSimpleScalar })],
});

/** js-yaml is several times faster, but has no exact integers and no limit on aliases. So it gets only simple files. */
export function parseObjectFile(text: string): unknown {
  try {
    return load(text, { schema: SIMPLE_SCHEMA, listener: refuseAlias });
  } catch {
    return parse(text, smallIntegersAsNumbers, { intAsBigInt: true, logLevel: "error" });
  }
}

function readSimpleScalar(text: string): unknown {
  const value = readPlainScalar(text);
  if (value !== text && !UNAMBIGUOUS.test(text)) throw new Error("not a simple scalar");
  return value;
}

function refuseAlias(event: string, { kind, result }: State): void {
  if (event === "close" && kind === null && result !== null) throw new Error("an alias");
}

function smallIntegersAsNumbers(_key: unknown, value: unknown): unknown {
  return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
}
