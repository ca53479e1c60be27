// Every kind of step, by group. A step's `take` says what it did, or returns nothing if it found nothing to act on.

import { kindOf } from "../checker/objects.ts";
import { wantedAt } from "../checker/wanted.ts";
import { filesOf } from "../fleet/files.ts";
import { createRandom } from "../random.ts";
import { followReport } from "../way-forward/index.ts";
import { HAND_EDITS } from "./by-hand.ts";
import { EARLIER_OWNER_STEPS } from "./earlier-owner.ts";
import { APPLICATION_EDITS, CLUSTER_EDITS, SERVER_EDITS } from "./edits.ts";
import { APPROVAL_STEPS, GIT_STEPS } from "./git.ts";
import { LOSSES } from "./losses.ts";
import { RENAMES, SETTING_EDITS } from "./renames.ts";

function mapValues(table, convert) {
  return Object.fromEntries(Object.entries(table).map(([name, value]) => [name, convert(value)]));
}

function committing(edits) {
  return mapValues(edits, (edit) => ({
    edit,
    take: (world, random) => world.commit((fleet) => edit(fleet, random)),
  }));
}

function plain(steps) {
  return mapValues(steps, (take) => ({ take }));
}

async function wait(world, random) {
  const minutes = random.pick([5, 4 * 60, 20 * 60]);
  await world.passTime(minutes);
  return `wait ${minutes} minutes, in which rollouts and teardowns end`;
}

function upgradeFleetwright(world) {
  world.upgradeFleetwright();
  return "install a release of fleetwright that gives plain objects one more label";
}

export const STEP_GROUPS = {
  edits: committing({ ...CLUSTER_EDITS, ...SERVER_EDITS, ...APPLICATION_EDITS }),
  renames: committing(RENAMES),
  settings: { ...committing(SETTING_EDITS), ...plain({ upgradeFleetwright }) },
  rewrites: plain(GIT_STEPS),
  handEdits: HAND_EDITS,
  earlierOwner: plain(EARLIER_OWNER_STEPS),
  losses: plain(LOSSES),
  responses: plain({ ...APPROVAL_STEPS, followReport, wait }),
};

export const STEPS = Object.assign({}, ...Object.values(STEP_GROUPS));

/** Returns a function that says whether a kind of step finds something to act on in this fleet. */
export function suitsFleet(fleet) {
  const liveKinds = [...wantedAt({ files: filesOf(fleet) }, "west").objects.keys()].map(kindOf);
  return (name) => {
    const { edit, kinds } = STEPS[name];
    if (edit) return Boolean(edit(structuredClone(fleet), createRandom(0)));
    return kinds?.some((kind) => liveKinds.includes(kind)) ?? true;
  };
}
