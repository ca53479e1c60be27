import { isValid } from "../desired/load.ts";
import type { Inventory } from "../model/inventory.ts";
import type { Stop, Write } from "../model/step.ts";
import { afterTheirSuccessors } from "../plan/guards/dependents.ts";
import type { PlanInput } from "../plan/input.ts";
import { nextInventory } from "../plan/next-inventory.ts";
import type { ObjectDiff, Plan } from "../plan/plan.ts";
import { dueWrites } from "../plan/plan.ts";
import { execute } from "./apply.ts";
import type { Outcome, Pass } from "./context.ts";
import { inventoryFault, type Observation, observe } from "./observe.ts";
import { planRound } from "./round.ts";

/** Enough for a teardown's chain: root, members, what those need, and their namespace. */
const MOST_ROUNDS = 8;

/**
 * Plans and writes in rounds until nothing more can be done now. A deletion that waited for another
 * runs in the next round, and the last round writes nothing, so the outcome is what was seen, not what was meant.
 */
export async function runPass(pass: Pass): Promise<Outcome> {
  const written: Write[] = [];
  const applied = new Map<string, ObjectDiff>();
  let { readOnly } = pass;
  let refusals: readonly Stop[] = [];
  for (let round = 1; ; round++) {
    const seen = await observe(pass, pass.refresh && round === 1, applied);
    const { input } = seen;
    applied.clear();
    const whole = await planRound(pass, input, refusals);
    const foreignOwner = foreignOwnerOf(input);
    readOnly ||= foreignOwner !== undefined || (!input.inventory && (await pass.confirm?.(whole)) === false);
    if (readOnly) return { input, plan: whole, written, foreignOwner, unfinished: false };

    const plan = { ...whole, steps: afterTheirSuccessors(input, whole.steps) };
    const due = dueWrites(input, plan.steps);
    const writes = round === MOST_ROUNDS || pass.superseded() ? [] : due;
    const inventory = await record(pass, seen, plan, writes);
    if (writes.length === 0)
      return { input: { ...input, inventory }, plan, written, foreignOwner, unfinished: due.length > 0 };

    const before = written.length;
    const stops = await execute(writes, {
      ...pass,
      input,
      onWritten(write, result) {
        if (result) applied.set(write.id, pass.differ.applied(input, write.id, result));
        pass.onWritten(write, written.push(write), before + writes.length);
      },
    });
    // What was refused may have lacked something that has just been written.
    refusals = written.length > before ? [] : [...refusals, ...stops];
  }
}

function foreignOwnerOf({ inventory, fleet, target, adopt }: PlanInput): string | undefined {
  const owner = inventory?.header;
  if (!owner || (owner.fleet === fleet.name && owner.target === target.name)) return undefined;
  const isSibling = owner.fleet === fleet.name && fleet.targets.some(({ name }) => name === owner.target);
  if (isSibling)
    return `This cluster is already target ${owner.target}. Give each target the context of its own cluster.`;
  const advice = "If that is out of date, stop the other installation and run once with --adopt.";
  return adopt ? undefined : `This cluster belongs to fleet ${owner.fleet}, target ${owner.target}. ${advice}`;
}

async function record(
  pass: Pass,
  { input, stored }: Observation,
  plan: Plan,
  writes: readonly Write[],
): Promise<Inventory | undefined> {
  const commit = isValid(pass.head.targets.get(input.target.name)) ? pass.commit : undefined;
  const inventory = nextInventory(input, { plan, writes, commit });
  if (inventory && inventory !== stored) {
    await pass.target.saveInventory(inventory, pass.signal).catch(inventoryFault(pass.target, "write"));
  }
  return inventory;
}
