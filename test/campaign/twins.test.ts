// Work that is saved never changes a result.

import { expect, test } from "vitest";
import { GUARDS } from "../../src/plan/guards/index.ts";
import { historyOf } from "./history.ts";
import { traceOf } from "./twins.ts";

const [first, last = first] = (process.env.TWIN_SEEDS ?? "1-3").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

test.each(seeds)("history %i has the same writes and statuses with full and with incremental passes", async (seed) => {
  const full = await traceOf(historyOf(seed), "full", GUARDS);
  const incremental = await traceOf(historyOf(seed), "skipping", GUARDS);

  expect(incremental.trace).toEqual(full.trace);
  expect(full.message).toBeUndefined();
  expect(full.figures.examined).toBe(full.figures.there);
  console.log(seed, incremental.figures);
});
