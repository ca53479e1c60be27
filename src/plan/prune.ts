import { groupBy } from "../lib/collections.ts";
import { type KubeObject, PRUNE_ANNOTATION } from "../lib/kube/object.ts";
import { presentObject } from "../model/backend.ts";
import type { Entry } from "../model/inventory.ts";
import type { Step } from "../model/step.ts";

import type { PlanInput } from "./input.ts";
import { isOurs, terminating, unreadable } from "./preconditions.ts";

/** What git says about an object that it no longer has. */
export interface RemovedObject {
  /** The object at the commit that it was applied from; "lost" if that cannot be read, "assumed" if it need not be. */
  before: KubeObject | "lost" | "assumed" | undefined;
  /** A file that this target does not read, and that has the object or may have it. */
  stillIn: string | undefined;
  /** Git still has it, but only for reference. */
  isReference?: boolean;
}

export interface Removals {
  /** For each object to be removed, before the guards. */
  steps: Step[];
  /** Entries to drop without deleting anything. */
  forget: string[];
}

export function unwantedEntries({ inventory, desired }: PlanInput): Entry[] {
  return [...(inventory?.entries.values() ?? [])].filter(({ id }) => !desired.has(id));
}

export function isMarkedToKeep(object: RemovedObject["before"]): boolean {
  return typeof object === "object" && object.metadata.annotations?.[PRUNE_ANNOTATION] === "false";
}

/** Only what the inventory lists is ever proposed: a label proves nothing, as controllers copy labels. */
export function proposeRemovals(input: PlanInput, departures: ReadonlyMap<string, RemovedObject>): Removals {
  const removals: Removals = { steps: [], forget: [] };
  const entries = unwantedEntries(input);
  if (entries.length === 0) return removals;
  const liveOf = (id: string) => presentObject(input.live.get(id));
  // One object can be served under two groups, as Events are.
  const wantedUids = new Set([...input.desired.keys()].map((id) => liveOf(id)?.metadata.uid));
  const isKept = (id: string) =>
    !input.desired.has(id) &&
    (isMarkedToKeep(liveOf(id)) || isMarkedToKeep(departures.get(id)?.before) || departures.get(id)?.isReference);

  function propose(entry: Entry): Step | "forget" {
    const { id } = entry;
    const observed = input.live.get(id, entry.apiVersion);
    if (observed.state === "unknown") return unreadable(id, observed.cause);
    if (observed.state === "absent") return "forget";
    const live = observed.object;
    if (!isOurs(entry, live) || wantedUids.has(live.metadata.uid) || isKept(id) || isKept(entry.unit)) return "forget";
    return terminating(id, live) ?? { action: "delete", id, live, exact: false };
  }

  for (const members of groupBy(entries, (entry) => entry.unit).values()) {
    const proposals = members.map((entry) => [entry.id, propose(entry)] as const);
    const blind = proposals.find(([, step]) => step !== "forget" && step.action === "fail")?.[0];
    for (const [id, step] of proposals) {
      const mustWait = blind !== undefined && (step === "forget" || step.action === "delete");
      if (mustWait)
        removals.steps.push({ action: "wait", id, reason: `It goes with ${blind}, whose state is unknown.` });
      else if (step === "forget") removals.forget.push(id);
      else removals.steps.push(step);
    }
  }
  return removals;
}
