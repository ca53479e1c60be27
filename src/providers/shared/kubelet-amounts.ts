// Judges the amounts that a kubelet is given, in its flags or in its settings: reserves, thresholds and sizes.

import { parseQuantity } from "../../lib/kube/quantity.ts";

/** "invalid" stops the kubelet. It accepts the other two, which are probably in the wrong unit. */
export type AmountMistake = { mistake: "invalid" } | { mistake: "too-many-cores" | "too-few-bytes"; amount: number };

/** Where the amount is written. */
type Place = "flag" | "setting";

const LOG_SIZES = ["container-log-max-size", "containerLogMaxSize"];
/** The resources and eviction signals that are measured in bytes. The others are counts. */
const IN_BYTES = /^(?:memory|ephemeral-storage|(?!pid\.)\w+\.available)$/;
const MOST_PLAUSIBLE_CORES = 64;
const LEAST_PLAUSIBLE_BYTES = 100_000;
const MEBIBYTE = 1024 ** 2;

/** `name` is a resource, an eviction signal, or the flag or field for the size of a log. */
export function amountMistake(name: string, text: string, place: Place): AmountMistake | undefined {
  const amount = parseQuantity(text);
  if (amount === undefined) return { mistake: "invalid" };
  const isLogSize = LOG_SIZES.includes(name);
  // A negative size turns the rotation of logs off.
  if (amount < 0) return isLogSize ? undefined : { mistake: "invalid" };
  if (name === "cpu" && amount > MOST_PLAUSIBLE_CORES) return { mistake: "too-many-cores", amount };
  const isInBytes = isLogSize || IN_BYTES.test(name);
  return isInBytes && isTooFewBytes(amount, text, place) ? { mistake: "too-few-bytes", amount } : undefined;
}

/** A flag is judged by its size alone, and a setting by its unit too. */
function isTooFewBytes(amount: number, text: string, place: Place): boolean {
  if (amount === 0) return false;
  if (place === "flag") return amount < LEAST_PLAUSIBLE_BYTES;
  return text.endsWith("m") || (/^\d+$/.test(text) && amount < MEBIBYTE);
}

/** Takes a threshold that ends in `%`. */
export function isValidPercentage(text: string): boolean {
  const share = Number(text.slice(0, -1) || Number.NaN);
  return share >= 0 && share <= 100;
}
