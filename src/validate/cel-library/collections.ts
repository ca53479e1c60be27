// The functions that Kubernetes adds to CEL for lists, sets, text and patterns.

import { isDeepStrictEqual } from "node:util";
import { RE2JS } from "re2js";
import { memoized } from "../../lib/collections.ts";
import { compare, fail, type Ordered } from "./values.ts";

const includes = (list: readonly unknown[], item: unknown) => list.some((each) => isDeepStrictEqual(each, item));
const sorted = (list: readonly Ordered[]) => list.toSorted(compare);

export const LISTS = {
  "list.isSorted(): bool": (list: Ordered[]) => isDeepStrictEqual(list, sorted(list)),
  "list.sum(): dyn": (list: number[]) => (list.length === 0 ? 0n : list.reduce((sum, item) => sum + item)),
  "list.min(): dyn": (list: Ordered[]) => sorted(list).at(0) ?? fail("min called on an empty list"),
  "list.max(): dyn": (list: Ordered[]) => sorted(list).at(-1) ?? fail("max called on an empty list"),
  "list.indexOf(dyn): int": (list: unknown[], item: unknown) =>
    BigInt(list.findIndex((each) => isDeepStrictEqual(each, item))),
  "list.lastIndexOf(dyn): int": (list: unknown[], item: unknown) =>
    BigInt(list.findLastIndex((each) => isDeepStrictEqual(each, item))),
  "list.sort(): list": sorted,
  "list.reverse(): list": (list: unknown[]) => list.toReversed(),
  "list.flatten(): list": (list: unknown[]) => list.flat(),
  "list.distinct(): list": (list: unknown[]) => list.filter((item, index) => !includes(list.slice(0, index), item)),
  "list.slice(int, int): list": (list: unknown[], from: bigint, to: bigint) =>
    0 <= from && from <= to && to <= list.length ? list.slice(Number(from), Number(to)) : fail("slice is out of range"),
  "Namespace.contains(list, list): bool": (_: unknown, a: unknown[], b: unknown[]) =>
    b.every((item) => includes(a, item)),
  "Namespace.intersects(list, list): bool": (_: unknown, a: unknown[], b: unknown[]) =>
    b.some((item) => includes(a, item)),
  "Namespace.equivalent(list, list): bool": (_: unknown, a: unknown[], b: unknown[]) =>
    a.every((item) => includes(b, item)) && b.every((item) => includes(a, item)),
};

export function textFunctions() {
  const pattern = memoized((source: string) => RE2JS.compile(source), new Map());
  function findAll(text: string, source: string, most = -1n): string[] {
    const matcher = pattern(source).matcher(text);
    const found: string[] = [];
    while (found.length !== Number(most) && matcher.find()) found.push(matcher.group() ?? "");
    return found;
  }
  function replace(text: string, old: string, replacement: string, most = -1n): string {
    const parts = old === "" ? ["", ...text, ""] : text.split(old);
    const count = most < 0 ? parts.length : Number(most) + 1;
    return [parts.slice(0, count).join(replacement), ...parts.slice(count)].join(old);
  }
  return {
    "string.lowerAsciiAsInGo(): string": (text: string) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
    "string.upperAsciiAsInGo(): string": (text: string) => text.replace(/[a-z]/g, (letter) => letter.toUpperCase()),
    "string.matchesAsInGo(string): bool": (text: string, source: string) => pattern(source).test(text),
    "string.find(string): string": (text: string, source: string) => findAll(text, source, 1n)[0] ?? "",
    "string.findAll(string): list<string>": findAll,
    "string.findAll(string, int): list<string>": findAll,
    "string.replace(string, string): string": replace,
    "string.replace(string, string, int): string": replace,
    "string.charAt(int): string": (text: string, index: bigint) =>
      [...text, ""][Number(index)] ?? fail("charAt is out of range"),
  };
}
