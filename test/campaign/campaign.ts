// Runs the histories of some seeds, and counts what happened in them.

import { join } from "node:path";
import { scratch } from "../support/programs.ts";
import { historyOf } from "./history.ts";
import { runHistory } from "./run.ts";
import { describeFailure, shrink } from "./shrink.ts";
import { STEP_GROUPS, STEPS } from "./steps/index.ts";
import { embeddedStore } from "./world/embedded-store.ts";

export function embeddedStores() {
  const folder = scratch();
  return { west: embeddedStore(join(folder, "west")), east: embeddedStore(join(folder, "east")) };
}

function add(counts, key, amount = 1) {
  counts[key] = (counts[key] ?? 0) + amount;
}

function tally(figures, { setup }, { taken, verdicts }) {
  figures.histories++;
  figures.syncs += verdicts.length;
  figures.ordinarySyncs += verdicts.filter(({ isOrdinary }) => isOrdinary).length;
  for (const provider of setup.providers) add(figures.providers, provider);
  for (const [group, steps] of Object.entries(STEP_GROUPS)) {
    add(figures.steps, group, taken.filter((kind) => kind in steps).length);
  }
  figures.kindsNotTaken = figures.kindsNotTaken.filter((kind) => !taken.includes(kind));
  for (const { verb, effects } of verdicts.flatMap(({ writes }) => writes)) {
    add(figures.writes, verb);
    for (const { type, machines } of effects) add(figures.machines, type, machines);
  }
}

/** Each of the `failures` is a text with the seed, the history and the breach. */
export async function runCampaign(seeds, { shrinks = true, onFailure, ...options }) {
  const failures = [];
  const counts = { providers: {}, steps: {}, writes: {}, machines: {} };
  const figures = { histories: 0, syncs: 0, ordinarySyncs: 0, ...counts, kindsNotTaken: Object.keys(STEPS) };

  function fail(text) {
    failures.push(text);
    onFailure?.(text);
  }

  for (const seed of seeds) {
    const history = historyOf(seed);
    try {
      const run = await runHistory(history, options);
      tally(figures, history, run);
      if (run.breach) fail(describeFailure(shrinks ? await shrink(history, run, options) : { history, run }));
    } catch (error) {
      // One error must not end a run of many minutes.
      fail(`Seed ${seed} could not be run: ${error.stack}`);
    }
  }
  return { failures, figures };
}
