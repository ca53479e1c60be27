// Draws a history from its seed: the setup of a fleet, and the steps that happen to it.

import { firstFleet, ITEMS_OF } from "./fleet/first.ts";
import { createRandom } from "./random.ts";
import { STEP_GROUPS, suitsFleet } from "./steps/index.ts";

const PROVIDERS = Object.keys(ITEMS_OF);
const GROUP_WEIGHTS = { edits: 8, renames: 3, settings: 2, rewrites: 2, handEdits: 6, earlierOwner: 1, losses: 2 };
const KINDS_IN_A_HISTORY = 6;
const STEPS_IN_A_HISTORY = 12;

function setupOf(seed, random) {
  // The providers take turns, so that a few seeds meet them all.
  const first = PROVIDERS[seed % PROVIDERS.length];
  const second = random.pick(PROVIDERS.filter((other) => other !== first && !areBothBareMetal(first, other)));
  const secondTarget = random.chance(0.3);
  return {
    providers: random.chance(0.25) ? [first, second] : [first],
    clusterCount: 1 + random.int(3),
    secondTarget,
    stages: secondTarget && random.chance(0.5),
    windows: random.chance(0.4),
    maxConcurrent: random.chance(0.4) ? 1 + random.int(2) : 0,
    canary: random.chance(0.25),
    ignore: random.chance(0.35),
    lowLimit: random.chance(0.3),
    withoutOlm: random.chance(0.5),
    earlierOwner: random.chance(0.2) && random.pick(["Flux", "kubectl"]),
  };
}

/** A target has one mode for Tinkerbell. */
function areBothBareMetal(...providers) {
  return providers.every((provider) => ["native", "rendered"].includes(provider));
}

/** A history repeats a few kinds of step. With all kinds in each, two steps would seldom meet on one object. */
function kindsFor(setup, random) {
  const suits = suitsFleet(firstFleet(setup));
  const kinds = [];
  while (kinds.length < KINDS_IN_A_HISTORY) {
    const names = Object.keys(STEP_GROUPS[random.weighted(GROUP_WEIGHTS)]);
    kinds.push(random.pick(names.filter(suits)));
  }
  return kinds;
}

/** Each step has a seed of its own, so it makes the same choices when other steps are taken away. */
export function historyOf(seed) {
  const random = createRandom(seed);
  const setup = setupOf(seed, random);
  const kinds = kindsFor(setup, random);
  const steps = Array.from({ length: STEPS_IN_A_HISTORY }, (_, index) => ({
    kind: random.pick(random.chance(0.25) ? Object.keys(STEP_GROUPS.responses) : kinds),
    seed: `${seed}.${index}`,
    isSynced: random.chance(0.65),
  }));
  return { seed, setup, steps };
}
