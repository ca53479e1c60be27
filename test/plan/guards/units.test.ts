// The guards that treat a unit as one change.

import { describe } from "vitest";
import { providerSteps, wholeUnit } from "../../../src/plan/guards/units.ts";
import { entry, guardTable, remove, stop, TOY_PROVIDER, unit, update } from "../../support/planning.ts";

const [CLUSTER, POOL, OLD, MAP] = ["Cluster/ns/shop", "Pool/ns/web", "Pool/ns/old", "Map/ns/a"];
const facts = {
  units: [unit([CLUSTER, POOL], { policy: { from: "git" } }), unit([MAP])],
  entries: [entry(OLD, { unit: CLUSTER })],
};

describe("whole-unit", () => {
  const WAITS = /^wait: It changes together with Pool\/ns\/web/;
  guardTable(wholeUnit, [
    [
      "a stopped member makes its unit wait, and no other",
      [update(CLUSTER), stop("fail", POOL), update(MAP), remove(OLD)],
      facts,
      { [CLUSTER]: WAITS, [POOL]: "fail: given", [MAP]: "update", [OLD]: WAITS },
    ],
    [
      "a stopped member that git has dropped makes nothing wait",
      [update(CLUSTER), stop("wait", OLD)],
      facts,
      { [CLUSTER]: "update", [OLD]: "wait: given" },
    ],
  ]);
});

describe("provider-steps", () => {
  /** A provider that blocks every step, with the answer to one question as the reason. */
  function asking(question) {
    const steps = (proposed, context) =>
      proposed.map(({ id }) => stop("block", id, { reason: String(question(context)) }));
    return [{ ...TOY_PROVIDER, steps }];
  }
  const gone = { entries: [entry(OLD, { policy: { from: "inventory" } })] };
  guardTable(providerSteps, [
    ["a provider without steps changes nothing", [update(POOL)], facts, { [POOL]: "update" }],
    [
      "it is told the members in git and in the inventory",
      [update(POOL)],
      { ...facts, providers: asking(({ members }) => members()) },
      { [POOL]: `block: ${CLUSTER},${POOL},${OLD}` },
    ],
    [
      "it is told the names of all units",
      [update(POOL)],
      { ...facts, providers: asking(({ known }) => known()) },
      { [POOL]: `block: ${CLUSTER},${MAP}` },
    ],
    [
      "it can ask about other units' steps",
      [update(POOL), update(MAP)],
      { ...facts, providers: asking(({ hasStep }) => [hasStep(MAP), hasStep(OLD)]) },
      { [POOL]: "block: true,false", [MAP]: "block: true,false" },
    ],
    [
      "a desired unit's policy comes from git",
      [update(POOL)],
      { ...facts, providers: asking(({ policy }) => policy.from) },
      { [POOL]: "block: git" },
    ],
    [
      "a removed unit's policy comes from the inventory",
      [remove(OLD)],
      { ...gone, providers: asking(({ policy }) => policy.from) },
      { [OLD]: "block: inventory" },
    ],
  ]);
});
