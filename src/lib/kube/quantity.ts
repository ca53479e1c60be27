// Parses and compares Kubernetes resource quantities, such as `250m` or `1Gi`.

import { type Json, valueAt } from "../json.ts";
import { findFields, withField } from "../json-pointer.ts";

/** Captures the amount, and then at most one of a binary suffix, a decimal suffix and an exponent. */
const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d+))?$/;

const POWERS_OF_1024 = { Ki: 1, Mi: 2, Gi: 3, Ti: 4, Pi: 5, Ei: 6 };
const POWERS_OF_TEN = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** Returns the number that a quantity stands for, or undefined if the text is not a quantity. */
export function parseQuantity(text: string): number | undefined {
  const [, amount, binarySuffix, decimalSuffix, exponent = "0"] = QUANTITY.exec(text.trim()) ?? [];
  if (amount === undefined) return undefined;
  if (binarySuffix) return Number(amount) * 1024 ** POWERS_OF_1024[binarySuffix as keyof typeof POWERS_OF_1024];
  const power = decimalSuffix ? POWERS_OF_TEN[decimalSuffix as keyof typeof POWERS_OF_TEN] : exponent;
  // Multiplying would round twice, and then two spellings of one quantity could give different numbers.
  return Number(`${amount}e${power}`);
}

/** Returns `now`, with each quantity that has kept its value written as `before` has it. */
export function withEarlierSpelling<Value extends Json>(now: Value, before: Json, pointers: readonly string[]): Value {
  return findFields(now, pointers).reduce((result, path) => {
    const [written, earlier] = [valueAt(now, ...path), valueAt(before, ...path)];
    const amount = parseQuantity(String(written));
    const isRespelt = written !== earlier && amount !== undefined && amount === parseQuantity(String(earlier));
    return isRespelt ? withField(result, path, earlier) : result;
  }, now);
}
