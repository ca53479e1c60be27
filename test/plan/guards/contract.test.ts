// What every guard in the list must keep to.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { GUARDS } from "../../../src/plan/guards/index.ts";
import { entry, remove, runGuard, stop, unit, update } from "../../support/planning.ts";

const UNITS = { "Cluster/a/x": ["Pool/a/x"], "Cluster/b/y": ["Pool/b/y"], "Namespace/a": [], "Secret/a/z": [] };
const unitOf = (id) => Object.keys(UNITS).find((root) => root === id || UNITS[root].includes(id));
const IDS = Object.entries(UNITS).flat(2);

/** Some units are in git and the others are being removed. Each object has any step that fits. */
const worlds = fc
  .record({
    inGit: fc.subarray(Object.keys(UNITS)),
    choices: fc.array(fc.nat(4), { minLength: IDS.length, maxLength: IDS.length }),
    refused: fc.subarray(IDS, { maxLength: 2 }),
    isHealingOnly: fc.boolean(),
  })
  .map(({ inGit, choices, refused, isHealingOnly }) => {
    const steps = IDS.flatMap((id, index) => {
      const upgrade = (cause) => update(id, { from: { version: 1 }, to: { version: 2 }, cause });
      const writes = inGit.includes(unitOf(id)) ? [upgrade("git"), upgrade("drift")] : [remove(id), remove(id)];
      return [...writes, stop("hold", id), stop("wait", id)][choices[index]] ?? [];
    });
    const facts = {
      units: inGit.map((root) => unit([root, ...UNITS[root]])),
      entries: IDS.map((id) => entry(id, { unit: unitOf(id) })),
      refusals: refused.map((id) => stop("fail", id)),
      backoffs: new Map(refused.map((id) => [id, stop("block", id)])),
      target: { windows: [{ start: "0 2 * * *", duration: "1h" }] },
      isHealingOnly,
    };
    return { steps, facts };
  });

const holdsForAll = (check) => fc.assert(fc.asyncProperty(worlds, check), { seed: 14, numRuns: 100 });

describe.each(GUARDS.map((guard) => [guard.name, guard]))("guard %s", (name, guard) => {
  test("has a table of its own", () => {
    const tests = readdirSync(import.meta.dirname).map((file) => readFileSync(join(import.meta.dirname, file), "utf8"));
    expect(tests.filter((text) => text.includes(`describe("${name}"`))).toHaveLength(1);
  });

  test("loses no object, repeats none, and makes no write of its own", () =>
    holdsForAll(async ({ steps, facts }) => {
      const result = (await runGuard(guard, steps, facts)).steps;
      const ids = result.map(({ id }) => id);
      expect(ids).toEqual(expect.arrayContaining(steps.map(({ id }) => id)));
      expect(new Set(ids).size).toBe(ids.length);
      expect(steps).toEqual(expect.arrayContaining(result.filter((step) => !step.reason)));
    }));

  if (guard.scope === "unit") {
    test("gives a unit the same steps when it sees that unit alone", () =>
      holdsForAll(async ({ steps, facts }) => {
        const together = (await runGuard(guard, steps, facts)).steps;
        for (const root of Object.keys(UNITS)) {
          const isMember = ({ id }) => unitOf(id) === root;
          expect((await runGuard(guard, steps.filter(isMember), facts)).steps).toEqual(together.filter(isMember));
        }
      }));
  }
});
