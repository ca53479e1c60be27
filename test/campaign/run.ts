// Runs one history, up to its first breach.

import { firstFleet } from "./fleet/first.ts";
import { isOrdinaryChange } from "./ordinary.ts";
import { createRandom } from "./random.ts";
import { runByEarlierOwner } from "./steps/earlier-owner.ts";
import { STEPS } from "./steps/index.ts";
import { followReport, whatRemains } from "./way-forward/index.ts";
import { createWorld } from "./world/index.ts";

/** Three clusters that go one at a time, on each of two stages, and each behind an approval, fit well within this. */
const MOST_TURNS = 30;
/** A turn may be idle because a controller or an earlier stage has yet to be noticed. */
const MOST_IDLE_TURNS = 3;

/**
 * `options` has the `stores` and the `guards`. The result has the `story` in lines, the kinds of the steps that were
 * `taken`, the checker's `verdicts`, and the `breach` if there was one.
 */
export async function runHistory({ seed, setup, steps }, options) {
  const world = await createWorld(setup, options);
  const run = { story: [], taken: [], verdicts: [], breach: undefined };
  let stepsSynced = 0;

  function isOrdinaryNow() {
    const [earlier, latest] = [run.taken.slice(0, stepsSynced), run.taken.slice(stepsSynced)];
    return isOrdinaryChange({ earlier, latest, statuses: world.statuses });
  }

  async function sync(isOrdinary = isOrdinaryNow()) {
    const verdict = await world.sync({ isOrdinary });
    stepsSynced = run.taken.length;
    const states = Object.entries(world.statuses).map(([site, { state }]) => `${site} is ${state}`);
    run.story.push(`  sync ${world.repository.tip().name}: ${verdict.writes.length} writes, ${states.join(", ")}`);
    run.verdicts.push(verdict);
    run.breach = verdict.breaches[0];
    return verdict;
  }

  world.repository.push(firstFleet(setup));
  const found = setup.earlierOwner && (await runByEarlierOwner(world, setup.earlierOwner, createRandom(seed)));
  if (found) run.story.push(found.story);
  // A first sync is ordinary on an empty target, and onto objects that match git and that no other tool manages.
  await sync(!found || (found.isAsInGit && setup.earlierOwner !== "Flux"));
  // Rendered workers and an operator's pods come only once something else is ready.
  if (!run.breach && Object.values(world.statuses).some(({ state }) => state === "waiting")) await sync();

  for (const step of steps) {
    if (run.breach) return run;
    const story = await STEPS[step.kind].take(world, createRandom(step.seed));
    if (!story) continue;
    run.story.push(story);
    run.taken.push(step.kind);
    if (step.isSynced) await sync();
  }
  if (!run.breach) await findWayForward(world, run, sync);
  return run;
}

/** Does what the reports say, and nothing else, until every target is synced. */
async function findWayForward(world, run, sync) {
  let idleTurns = 0;
  await sync();
  for (let turn = 0; !run.breach && whatRemains(world); turn++) {
    if (turn === MOST_TURNS || idleTurns === MOST_IDLE_TURNS) {
      run.breach = { rule: "no-way-forward", message: whatRemains(world) };
      return;
    }
    const story = await followReport(world);
    if (story) run.story.push(story);
    await world.passTime(5);
    const { writes } = await sync();
    idleTurns = story || writes.length > 0 ? 0 : idleTurns + 1;
  }
}
