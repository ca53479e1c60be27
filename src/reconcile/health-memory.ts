// Gives health a memory. A unit that stops being ready is `degraded`, unless a change is under way.

import { digest } from "../lib/digest.ts";
import { formatTime } from "../lib/time.ts";
import { presentObject } from "../model/backend.ts";
import type { ReadyWith } from "../model/status.ts";
import { type Health, isAiling, rootOf, type Unit } from "../model/unit.ts";
import type { PlanInput } from "../plan/input.ts";
import { START_GRACE_MS } from "../plan/under-way.ts";

export interface Sighting {
  /** As its provider sees it now. */
  health: Health;
  /** From `specDigest`. */
  digest: string | undefined;
  /** Its controller says that it is replacing machines. */
  isRolling: boolean;
  now: Date;
}

export interface Remembered {
  health: Health;
  readyWith: ReadyWith | undefined;
}

/**
 * Changes whenever anyone edits the unit's spec, or that of a class or a template that it is built from.
 * `sizes` are those of its groups, which an autoscaler sets on objects that are not ours.
 * Undefined if the unit does not exist, or no controller reports on it.
 */
export function specDigest({ live, traits }: PlanInput, unit: Unit, sizes: readonly number[]): string | undefined {
  const root = presentObject(live.get(rootOf(unit), unit.members[0].object.apiVersion));
  if (!root?.status) return undefined;
  const ids = new Set(unit.members.map(({ id }) => id));
  const generations: number[] = [];
  // The loop also visits the ids that it adds.
  for (const id of ids) {
    const object = presentObject(live.get(id));
    if (!object) continue;
    generations.push(object.metadata.generation ?? 0);
    if (unit.machines) for (const needed of traits.needs(object)) ids.add(needed);
  }
  return digest([root.metadata.uid ?? "", generations, [...sizes]]);
}

/** `last` is what the previous status remembered. */
export function withMemory(sighting: Sighting, last: ReadyWith | undefined): Remembered {
  const { health, digest, now } = sighting;
  if (health.health === "ready")
    return { health, readyWith: digest === undefined ? undefined : whileReady(digest, last, now) };
  // A unit that is paused or cannot be read may come back as it was.
  if (health.health !== "progressing" && !isAiling(health)) return { health, readyWith: last };
  if (!last || digest === undefined) return { health, readyWith: undefined };
  // A change that is pushed during an outage does not end the outage.
  if (!last.lost && isChanging(sighting, last)) return { health, readyWith: undefined };
  return { health: isAiling(health) ? health : { ...health, health: "degraded" }, readyWith: { ...last, lost: true } };
}

function whileReady(digest: string, last: ReadyWith | undefined, now: Date): ReadyWith {
  if (!last || last.lost) return { digest };
  return last.digest === digest ? last : { digest, changedAt: formatTime(now) };
}

function isChanging({ health, digest, isRolling, now }: Sighting, last: ReadyWith): boolean {
  const isJustEdited = now.getTime() - Date.parse(last.changedAt ?? "") < START_GRACE_MS;
  return digest !== last.digest || isJustEdited || isRolling || health.until !== undefined;
}
