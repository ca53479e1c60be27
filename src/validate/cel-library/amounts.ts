// The functions that Kubernetes adds to CEL for quantities and semantic versions.

import type SemVer from "semver/classes/semver.js";
import parseSemver from "semver/functions/parse.js";
import { parseQuantity } from "../../lib/kube/quantity.ts";
import { compare, fail, type Of, Quantity, Version } from "./values.ts";

/** The functions that order two values of a type. */
function ordering<Value>(type: string, order: (a: Value, b: Value) => number) {
  type Wrapped = { value: Value };
  return {
    [`${type}.compareTo(${type}): int`]: (a: Wrapped, b: Wrapped) => BigInt(order(a.value, b.value)),
    [`${type}.isLessThan(${type}): bool`]: (a: Wrapped, b: Wrapped) => order(a.value, b.value) < 0,
    [`${type}.isGreaterThan(${type}): bool`]: (a: Wrapped, b: Wrapped) => order(a.value, b.value) > 0,
  };
}

const amountOf = (other: Of<typeof Quantity> | bigint) => (typeof other === "bigint" ? Number(other) : other.value);
const isWhole = ({ value }: Of<typeof Quantity>) => Number.isInteger(value) && Math.abs(value) < 2 ** 63;
const strictQuantity = (text: string) => (text === text.trim() ? parseQuantity(text) : undefined);

export const QUANTITIES = {
  "isQuantity(string): bool": (text: string) => strictQuantity(text) !== undefined,
  "quantity(string): Quantity": (text: string) => new Quantity(strictQuantity(text) ?? fail("that is no quantity")),
  "sign(Quantity): int": ({ value }: Of<typeof Quantity>) => BigInt(Math.sign(value)),
  "Quantity.isInteger(): bool": isWhole,
  "Quantity.asInteger(): int": (amount: Of<typeof Quantity>) =>
    isWhole(amount) ? BigInt(amount.value) : fail("the quantity is no integer"),
  "Quantity.asApproximateFloat(): double": ({ value }: Of<typeof Quantity>) => value,
  "Quantity.add(dyn): Quantity": ({ value }: Of<typeof Quantity>, other: bigint) =>
    new Quantity(exactly(value + amountOf(other))),
  "Quantity.sub(dyn): Quantity": ({ value }: Of<typeof Quantity>, other: bigint) =>
    new Quantity(exactly(value - amountOf(other))),
  ...ordering("Quantity", compare),
};

/** A quantity has nine decimals, so that 100m and 200m make 300m. */
function exactly(amount: number): number {
  return Number(amount.toFixed(9));
}

/** Normalizing drops a leading v and leading zeros, and adds the numbers that are missing. */
function versionOf(text: string, normalizes = false): SemVer | null {
  if (!normalizes) return /^\d\S*$/.test(text) ? parseSemver(text) : null;
  const parts = text
    .replace(/^v/, "")
    .split(".")
    .map((part, index) => (index < 3 ? part.replace(/^0+(?=\d)/, "") : part));
  return versionOf([...parts, "0", "0"].slice(0, Math.max(3, parts.length)).join("."));
}

const toVersion = (text: string, normalizes?: boolean) =>
  new Version(versionOf(text, normalizes) ?? fail("that is no semantic version"));
const isVersion = (text: string, normalizes?: boolean) => versionOf(text, normalizes) !== null;

export const VERSIONS = {
  "isSemver(string): bool": isVersion,
  "isSemver(string, bool): bool": isVersion,
  "semver(string): Semver": toVersion,
  "semver(string, bool): Semver": toVersion,
  "Semver.major(): int": ({ value }: Of<typeof Version>) => BigInt(value.major),
  "Semver.minor(): int": ({ value }: Of<typeof Version>) => BigInt(value.minor),
  "Semver.patch(): int": ({ value }: Of<typeof Version>) => BigInt(value.patch),
  ...ordering("Semver", (a: SemVer, b: SemVer) => a.compare(b)),
};
