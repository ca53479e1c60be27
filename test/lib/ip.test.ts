// Checks address ranges against plain arithmetic.

import fc from "fast-check";
import { expect, test } from "vitest";
import { inRange, rangesOverlap } from "../../src/lib/ip.ts";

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
