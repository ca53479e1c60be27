// Checks address ranges against plain arithmetic.

import fc from "fast-check";
import { expect, test } from "vitest";
import { inRange, overlapsAmong, rangesOverlap } from "../../src/lib/ip.ts";

const RUNS = { seed: 2, numRuns: 500 };

test("ranges hold and overlap as their numbers do", () => {
  const address = fc.nat(0xfff).map((number) => number * 0x100001);
  const text = (number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join(".");
  const share = (a, b, bits) => Math.floor(a / 2 ** (32 - bits)) === Math.floor(b / 2 ** (32 - bits));
  const property = fc.property(address, fc.nat(32), address, fc.nat(32), (a, aBits, b, bBits) => {
    expect(inRange(text(b), `${text(a)}/${aBits}`)).toBe(share(a, b, aBits));
    expect(rangesOverlap(`${text(a)}/${aBits}`, `${text(b)}/${bBits}`)).toBe(share(a, b, Math.min(aBits, bBits)));
    expect(rangesOverlap(`${text(a)}/${aBits}`, "::/0")).toBe(false);
  });
  fc.assert(property, RUNS);
});

test("the sweep finds an overlap exactly where some pair has one", () => {
  const range = fc.tuple(fc.nat(3), fc.nat(255), fc.integer({ min: 14, max: 24 }));
  const ranges = fc.array(
    range.map(([b, c, bits]) => ({ cidr: `10.${b}.${c}.0/${bits}` })),
    { maxLength: 6 },
  );
  const holds = (items) => {
    const overlapping = items.filter((a) => items.some((b) => a !== b && rangesOverlap(a.cidr, b.cidr)));
    expect(new Set([...overlapsAmong(items)].flat())).toEqual(new Set(overlapping));
  };
  fc.assert(fc.property(ranges, holds), { seed: 7 });
});
