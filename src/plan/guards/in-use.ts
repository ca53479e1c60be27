// Keeps an object while a pod, a workload or a cluster uses it, whether the user is ours or not.

import { remember } from "../../lib/collections.ts";
import { ApiError } from "../../lib/errors.ts";
import { listAt } from "../../lib/json.ts";
import { idOf, type KubeObject, kindOf, kindOfId } from "../../lib/kube/object.ts";
import { type Delete, isPrune, isStop, type Step, type Stop } from "../../model/step.ts";
import { SYNC_RULES } from "../../model/sync-rules.ts";
import type { Guard } from "../guard.ts";
import { membersIn, type PlanInput } from "../input.ts";
import type { Lookups } from "../lookups.ts";
import { listNear } from "../nearby.ts";
import { stepsById } from "../steps.ts";
import { holdUnlessWaived } from "../waivers.ts";

interface Users {
  /** Maps the id of each used object to its users. */
  byUsed: Map<string, KubeObject[]>;
  unreadable: Map<string, ApiError>;
}

export const inUse: Guard = {
  name: "in-use",
  scope: "target",
  async apply(steps, input, lookups) {
    const deletions = steps.filter(isPrune);
    if (deletions.length === 0) return steps;
    const users = await findUsers(input, deletions, lookups);
    const byId = stepsById(steps);
    return steps.map((step) => (isPrune(step) ? (keepForUsers(input, step, users, byId) ?? step) : step));
  },
};

async function findUsers(input: PlanInput, deletions: readonly Delete[], lookups: Lookups): Promise<Users> {
  const { traits, units, desired, live } = input;
  const users: Users = { byUsed: new Map(), unreadable: new Map() };

  function note(user: KubeObject): void {
    const { uses, needs } = traits.of(kindOf(user));
    for (const id of new Set((uses ?? needs)?.(user))) remember(users.byUsed, id, () => []).push(user);
  }

  const kinds = new Set(deletions.flatMap(({ id }) => traits.usersOf(kindOfId(id))));
  for (const kind of kinds) {
    const usable = deletions.filter(({ id }) => traits.usersOf(kindOfId(id)).includes(kind));
    // A pod uses objects of its own namespace. What a cluster needs, such as its class, may be in any.
    const objects = traits.of(kind).uses ? await listNear(lookups, kind, usable) : await lookups.list(kind);
    if (objects instanceof ApiError) users.unreadable.set(kind, objects);
    else objects.forEach(note);
  }
  for (const { id, object } of membersIn(units, { desired })) {
    if (kinds.has(kindOfId(id)) && live.get(id).state !== "present") note(object);
  }
  return users;
}

function keepForUsers(
  input: PlanInput,
  { id }: Delete,
  users: Users,
  steps: ReadonlyMap<string, Step>,
): Stop | undefined {
  function keep(action: "hold" | "wait", reason: string): Stop | undefined {
    const hold = holdUnlessWaived(input, id, { rule: SYNC_RULES.inUse, unit: id, change: id, reason });
    // We watch no pods, so only a timer can tell us that the last user has gone.
    return hold && { ...hold, action, isPolled: true };
  }

  const using = users.byUsed.get(id) ?? [];
  const staying = using.find((user) => !isChangingOrLeaving(input, user, steps));
  if (staying) {
    return keep("hold", `It is used by ${idOf(staying)}, which stays. Put it back in git, or stop using it there.`);
  }
  if (using[0]) return keep("wait", `It is used by ${idOf(using[0])}, and is deleted once nothing uses it.`);

  const error = input.traits
    .usersOf(kindOfId(id))
    .map((kind) => users.unreadable.get(kind))
    .find(Boolean);
  return error && keep("hold", `It is kept, because what uses it is unknown: ${error.message}`);
}

/** Whether a user is about to change or go. What a controller has made follows the object that it was made from. */
function isChangingOrLeaving({ desired }: PlanInput, user: KubeObject, steps: ReadonlyMap<string, Step>): boolean {
  const step = steps.get(idOf(user));
  if (step) return !isStop(step) || step.action === "wait";
  if (desired.has(idOf(user))) return false;
  return user.metadata.deletionTimestamp !== undefined || listAt(user, "metadata", "ownerReferences").length > 0;
}
