// Proposes what to do with each object that is in the inventory and no longer in git. The guards come afterwards.

import { groupBy, lazy } from "../lib/collections.ts";
import { directManagers } from "../lib/kube/field-sets.ts";
import { formatId, type KubeObject, kindOfId, parseId } from "../lib/kube/object.ts";
import { someOf } from "../lib/text.ts";
import { presentObject } from "../model/backend.ts";
import type { Entry } from "../model/inventory.ts";
import { isMarkedToKeep } from "../model/marks.ts";
import type { Step } from "../model/step.ts";
import { desiredKinds } from "./desired-kinds.ts";
import { firstUsers } from "./guards/dependents.ts";
import { managedElsewhere } from "./guards/ownership.ts";
import { type PlanInput, unwantedEntries } from "./input.ts";
import type { Lookups, RemovalHistory, RemovedObject } from "./lookups.ts";
import { isOurs, terminating, unreadable } from "./preconditions.ts";
import { createSupersededCheck } from "./rotated.ts";

export interface Pruning {
  steps: Step[];
  /** The inventory entries to drop without deleting anything. */
  forget: string[];
  removed: RemovalHistory;
}

type Proposal = Step | { action: "forget"; id: string };

/** Only what the inventory lists is ever proposed. A label proves nothing, because controllers copy labels. */
export async function proposePruning(input: PlanInput, lookups: Lookups): Promise<Pruning> {
  // A commit with errors does not tell what is still wanted.
  const entries = input.isHealingOnly ? [] : unwantedEntries(input);
  const removed = new Map<string, RemovedObject>();
  const pruning: Pruning = { steps: [], forget: [], removed };
  if (entries.length === 0) return pruning;

  for (const entry of entries) removed.set(entry.id, await lookups.removed(entry));
  const propose = proposer(input, removed);
  for (const members of groupBy(entries, ({ unit }) => unit).values()) {
    for (const proposal of waitForUnknownMember(holdForKeptMachines(input, members.flatMap(propose)))) {
      if (proposal.action === "forget") pruning.forget.push(proposal.id);
      else pruning.steps.push(proposal);
    }
  }
  return pruning;
}

function proposer(input: PlanInput, removed: RemovalHistory): (entry: Entry) => Proposal | [] {
  const { live, desired } = input;
  const liveObject = (id: string) => presentObject(live.get(id));
  const isSuperseded = createSupersededCheck(input);
  const users = lazy(() => firstUsers(input));

  /** One object can be served under two groups, as Events are. Its name and its UID are the same under both. */
  function isDesiredAsOtherKind(id: string, { metadata }: KubeObject): boolean {
    const namesakes = [...desiredKinds(desired).keys()].map((kind) => formatId({ ...parseId(id), kind }));
    return namesakes.some((other) => desired.has(other) && liveObject(other)?.metadata.uid === metadata.uid);
  }

  function isKept(id: string): boolean {
    if (desired.has(id)) return false;
    const history = removed.get(id);
    const isMarked = [liveObject(id), history?.before].some(
      (object) => typeof object === "object" && isMarkedToKeep(object),
    );
    return isMarked || history?.isKept === true;
  }

  function deletion(id: string, object: KubeObject): Proposal | [] {
    const step = { action: "delete", id, live: object, exact: false } as const;
    if (!isSuperseded(object)) return step;
    // An old MachineSet may keep its template for good. That is nothing to wait for, and the entry stays.
    return users().has(id) ? [] : { ...step, routine: true };
  }

  return (entry) => {
    const { id } = entry;
    const observed = live.get(id, entry.apiVersion);
    if (observed.state === "unknown") return unreadable(id, observed.cause);
    if (observed.state === "absent") return { action: "forget", id };
    const { object } = observed;
    const mayBeOurs = isOurs(entry, object) || (entry.recovered && isUnclaimed(input, id, object));
    if (!mayBeOurs || isDesiredAsOtherKind(id, object)) return { action: "forget", id };
    if (isKept(id) || isKept(entry.unit)) return { action: "forget", id };
    return terminating(id, object) ?? deletion(id, object);
  };
}

/** A manifest that sets no field, as that of a Namespace often does, leaves no field manager to show who applied it. */
function isUnclaimed(input: PlanInput, id: string, live: KubeObject): boolean {
  return directManagers(live).length === 0 && !managedElsewhere(input, id, live);
}

/** A cluster takes its pools down with it, whatever their marks say. A held pool stays in the inventory. */
function holdForKeptMachines(input: PlanInput, proposals: readonly Proposal[]): readonly Proposal[] {
  const root = proposals.find(({ action, id }) => action === "delete" && input.unitOf(id).unit === id);
  const kept = proposals.filter(({ action, id }) => {
    if (action !== "forget" || !input.traits.of(kindOfId(id)).holdsMachines) return false;
    const object = presentObject(input.live.get(id));
    return object !== undefined && isMarkedToKeep(object);
  });
  if (!root || kept.length === 0) return proposals;
  const names = someOf(kept.map(({ id }) => id));
  const reason = `Deleting ${root.id} would take ${names} along, which is marked to be kept. Put it back in git, and remove that mark first.`;
  return proposals.map((each) =>
    each === root || kept.includes(each) ? { action: "hold", id: each.id, reason } : each,
  );
}

/** While one member of a unit cannot be read, no other member is deleted or forgotten. */
function waitForUnknownMember(proposals: readonly Proposal[]): readonly Proposal[] {
  const unknown = proposals.find(({ action }) => action === "fail");
  if (!unknown) return proposals;
  return proposals.map((proposal) => {
    if (proposal.action !== "forget" && proposal.action !== "delete") return proposal;
    return { action: "wait", id: proposal.id, reason: `It goes with ${unknown.id}, whose state is unknown.` };
  });
}
