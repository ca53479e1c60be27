// Guards that keep an object while something still depends on it. No approval lifts them.

import { groupBy } from "../../lib/collections.ts";
import { idOf, kindOfId, parseId } from "../../lib/kube/object.ts";
import { isPrune, type Step, type Stop } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { membersIn, type PlanInput } from "../input.ts";
import { keepBehind, stepsById, waitUntilGone } from "../steps.ts";

/** When a unit is removed, its root goes first and alone, because the teardown may read the other members. */
export const rootsFirst: Guard = {
  name: "roots-first",
  scope: "unit",
  apply(steps, input) {
    const byId = stepsById(steps);
    return steps.map((step) => {
      if (step.action !== "delete" && step.action !== "hold") return step;
      const unit = recordedUnit(input, step.id);
      if (unit === step.id || input.desired.has(unit)) return step;
      const root = byId.get(unit);
      return root ? keepBehind(root, step.id, `It goes with ${unit}`) : step;
    });
  },
};

/** An object stays while a live or desired object refers to it. */
export const stillNeeded: Guard = {
  name: "still-needed",
  scope: "target",
  apply(steps, input) {
    if (!steps.some((step) => step.action === "delete")) return steps;
    const unreadableKind = input.traits.needingKinds.find((kind) => input.live.list(kind) === undefined);
    const users = firstUsers(input);
    const byId = stepsById(steps);

    return steps.map((step): Step => {
      if (!isPrune(step)) return step;
      const { id } = step;
      if (unreadableKind) {
        return { action: "wait", id, reason: `A ${unreadableKind} may still need it, and those cannot be read.` };
      }
      const user = users.get(id);
      if (user === undefined) return step;
      const relation = `It is needed by ${user}`;
      const isOurs = input.desired.has(user) || byId.has(user);
      return isOurs ? keepBehind(byId.get(user), id, relation) : waitForUnmanaged(id, relation);
    });
  },
};

/** What a controller has made, such as an old MachineSet, goes by itself. A pool that a person has made does not. */
function waitForUnmanaged(id: string, relation: string): Stop {
  const wait = waitUntilGone(id, relation);
  const advice = "Git does not manage that object. If it does not go by itself, delete it or put this one back in git.";
  return { ...wait, reason: `${wait.reason} ${advice}` };
}

/** Maps the id of each object that is needed to the id of the first object that needs it. */
export function firstUsers(input: PlanInput): Map<string, string> {
  const { traits, live } = input;
  const liveObjects = traits.needingKinds.flatMap((kind) => live.list(kind) ?? []);
  const desiredObjects = [...membersIn(input.units, input)].map(({ object }) => object);
  const users = new Map<string, string>();
  for (const object of [...liveObjects, ...desiredObjects]) {
    for (const needed of traits.needs(object)) {
      if (!users.has(needed)) users.set(needed, idOf(object));
    }
  }
  return users;
}

/**
 * While a cluster is being removed, the plain objects in its namespace stay. Its teardown may read any of them,
 * such as credentials that nothing in git refers to.
 */
export const clustersFirst: Guard = {
  name: "clusters-first",
  scope: "target",
  apply(steps, input) {
    const { traits, desired } = input;
    const isCluster = (id: string) => traits.of(kindOfId(id)).isCluster;
    const ofRemovedClusters = steps.filter(({ id }) => {
      const unit = recordedUnit(input, id);
      return isCluster(unit) && !desired.has(unit);
    });
    const byNamespace = groupBy(ofRemovedClusters, ({ id }) => parseId(id).namespace);

    function mustGoBefore(id: string): Step | undefined {
      const { kind, namespace } = parseId(id);
      const members = byNamespace.get(namespace) ?? [];
      const roots = members.filter((member) => isCluster(member.id));
      // A Secret also stays for a cluster that is held, and for the members that outlive their root.
      if (kind === "Secret") return roots[0] ?? members[0];
      return roots.find(({ action }) => action === "delete" || action === "wait");
    }

    return steps.map((step) => {
      const { action, id } = step;
      if (action !== "delete" || recordedUnit(input, id) !== id || traits.carriesMachines(id)) return step;
      const earlier = mustGoBefore(id);
      return earlier ? keepBehind(earlier, id, `It may be needed by ${earlier.id}`) : step;
    });
  },
};

/** The unit that the inventory has for an object. An object without an entry is its own unit. */
function recordedUnit({ inventory }: PlanInput, id: string): string {
  return inventory?.entries.get(id)?.unit ?? id;
}
