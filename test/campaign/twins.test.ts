// Work that is saved never changes a result.

import { expect, test } from "vitest";
import { GUARDS } from "../../src/plan/guards/index.ts";
import { historyOf } from "./history.ts";
import { traceOf } from "./twins.ts";

const [first, last = first] = (process.env.TWIN_SEEDS ?? "1-8").split("-").map(Number);

test("histories have the same writes and statuses with full and with incremental passes", { timeout: 0 }, async () => {
  const work = { examined: 0, there: 0, skipped: 0 };
  for (let seed = first; seed <= last; seed++) {
    const full = await traceOf(historyOf(seed), "full", GUARDS);
    const incremental = await traceOf(historyOf(seed), "incremental", GUARDS);

    expect.soft(incremental.trace, `seed ${seed}`).toEqual(full.trace);
    expect.soft(full.trace.breach, `seed ${seed}`).toBeUndefined();
    for (const key in work) work[key] += incremental.figures[key];
  }
  if (process.env.TWIN_SEEDS) console.log(work);
  expect(work.examined).toBeLessThan(work.there * 0.75);
  expect(work.skipped).toBeGreaterThan(0);
});
