// Gives the command input that is past its limits.

import { expect, test } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { OVER_LIMITS } from "../../support/over-limits.ts";

test.each(Object.entries(OVER_LIMITS))("input past the limit on %s is refused within a small heap", async (_, make) => {
  const { code, stdout, stderr } = await fleetwright(["validate", make()], {
    NODE_OPTIONS: "--max-old-space-size=512",
  });
  expect([code, stderr]).toEqual([1, ""]);
  expect(stdout).toMatch(/syntax\/(?:limit|unreadable)/);
});
