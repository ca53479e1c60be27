// Edited maps and list changes, against plain maps and lists.

import fc from "fast-check";
import { expect, test } from "vitest";
import { changedKeys, changeOfList, edited } from "../../src/lib/edited-map.ts";

const key = fc.constantFrom(..."abcdefgh");
const edits = fc.array(fc.tuple(key, fc.option(fc.nat(2), { nil: undefined })), { maxLength: 3 });
const sorted = (items) => [...items].sort();

test("a map that is edited many times reads as a plain one, and leaves the earlier ones as they were", () => {
  const property = fc.property(fc.array(edits, { minLength: 1 }), (rounds) => {
    const first = new Map([..."abcdef"].map((name) => [name, 0]));
    const versions = [{ map: first, plain: new Map(first) }];
    for (const round of rounds) {
      const { map, plain } = versions.at(-1);
      const next = new Map([...plain, ...round].reduce((all, [name, value]) => all.set(name, value), new Map()));
      for (const [name, value] of next) if (value === undefined) next.delete(name);
      versions.push({ map: edited(map, new Map(round)), plain: next });
    }
    const last = versions.at(-1);
    for (const { map, plain } of versions) {
      expect(new Map(map)).toEqual(plain);
      expect(map.size).toBe(plain.size);
      for (const name of "abcdefgh") expect([map.has(name), map.get(name)]).toEqual([plain.has(name), plain.get(name)]);
      const differing = [..."abcdefgh"].filter((name) => plain.get(name) !== last.plain.get(name));
      expect(sorted(changedKeys(map, last.map))).toEqual(differing);
    }
  });
  fc.assert(property, { seed: 1 });
});

const list = fc.uniqueArray(fc.record({ name: key, version: fc.nat(1) }), { selector: ({ name }) => name });

function changeOf(before, after) {
  return changeOfList(before, after, {
    keyOf: ({ name }) => name,
    isSame: (a, b) => a.name === b.name && a.version === b.version,
    hadKey: (name) => before.some((item) => item.name === name),
  });
}

test("removing and adding what a list change names turns the one list into the other", () => {
  const property = fc.property(list, list, (before, after) => {
    const { items, removed, added } = changeOf(before, after);
    expect(items).toEqual(after);
    expect(items.filter((item) => !added.includes(item))).toEqual(before.filter((item) => !removed.includes(item)));
    expect(items.every((item) => added.includes(item) || before.includes(item))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("an insertion, a removal and an edit that lie far apart name only themselves", () => {
  const listOf = (text) => [...text].map((name) => ({ name: name.toLowerCase(), version: name < "a" ? 1 : 0 }));
  const { removed, added } = changeOf(listOf("bcdefg"), listOf("abceFg"));
  expect({ removed, added }).toEqual({ removed: listOf("df"), added: listOf("aF") });
});
