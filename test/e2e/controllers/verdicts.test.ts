// Compares our verdicts on seeded mutations with those of Cluster API's real webhooks. MUTATION_SEED picks others.

import { describe, expect, test } from "vitest";
import { groupBy } from "../../../src/lib/collections.ts";
import { STRICTER_RULES, storeSamples, trialsOf, verdictOf } from "../../support/capi-verdicts.ts";
import { tally } from "../../support/mutations.ts";
import { hasControllers, useRealControllers } from "../../support/real-controllers.ts";

const SEED = Number(process.env.MUTATION_SEED ?? 1);
const AT_ONCE = 4;

describe.runIf(hasControllers)("Cluster API's real webhooks, on mutations", () => {
  const cluster = useRealControllers("cluster-api-with-alpha-features");

  test("we raise no false alarm, and catch at least 98% of their refusals", async () => {
    await storeSamples(cluster);
    const trials = trialsOf(SEED);
    const verdicts = [];
    async function work() {
      for (let trial = trials.pop(); trial; trial = trials.pop()) verdicts.push(await verdictOf(cluster, trial));
    }
    await Promise.all(Array.from({ length: AT_ONCE }, work));

    const { mutations, refused, caughtShare, missed, falseAlarms } = tally(verdicts, STRICTER_RULES);
    const ourOwn = verdicts.filter(({ refusal, errors }) => !refusal && errors.length > 0);
    const byRule = groupBy(ourOwn, ({ errors }) => errors[0].rule);
    const refusedOnlyByUs = Object.fromEntries([...byRule].map(([rule, { length }]) => [rule, length]));
    console.log({ seed: SEED, mutations, refused, caught: refused - missed.length, refusedOnlyByUs, falseAlarms });
    console.log(`Missed:\n${missed.map((line) => line.slice(0, 240)).join("\n")}`);
    expect(mutations).toBeGreaterThanOrEqual(2000);
    expect(falseAlarms).toEqual([]);
    expect(caughtShare).toBeGreaterThanOrEqual(0.98);
  });
});
