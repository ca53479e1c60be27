// Keeps a MAC, an address or an endpoint from existing twice. That happens when a server or a cluster is renamed or
// moved: the new object would be created while the old one is kept, and a running server would look free.

import { remember } from "../../lib/collections.ts";
import { ApiError } from "../../lib/errors.ts";
import { listAt } from "../../lib/json.ts";
import { idOf, type KubeObject, kindOfId } from "../../lib/kube/object.ts";
import { earlierStages } from "../../model/fleet.ts";
import { type Identity, isWorldwide } from "../../model/identity.ts";
import { type Apply, isApply, isStop, type Step, type Stop } from "../../model/step.ts";
import { SYNC_RULES } from "../../model/sync-rules.ts";
import { resultOf } from "../effects.ts";
import type { Guard } from "../guard.ts";
import type { PlanInput } from "../input.ts";
import type { Lookups, ReportedHolder } from "../lookups.ts";
import { dueWrites, stepsById, withUnitsStopped } from "../steps.ts";
import { holdUnlessWaived } from "../waivers.ts";

/** An object that is about to get an identity which it does not have now. */
interface Claim {
  id: string;
  unit: string;
  identity: Identity;
}

export const duplicates: Guard = {
  name: "duplicates",
  scope: "target",
  async apply(steps, input, lookups, notes) {
    const claims = dueWrites(input, steps)
      .filter(isApply)
      .flatMap((write) => claimsOf(input, write));
    if (claims.length === 0) return steps;
    const { holders, unreadable } = await liveHolders(input, claims, lookups);
    const byId = stepsById(steps);
    const holderOf = ({ unit, identity }: Claim) => holders.get(identity)?.find((id) => input.unitOf(id).unit !== unit);
    const waitsFor = new Map<string, string>();
    for (const claim of claims) {
      const holder = holderOf(claim);
      if (holder) waitsFor.set(claim.unit, input.unitOf(holder).unit);
    }

    async function stopFor(claim: Claim): Promise<Stop | undefined> {
      const error = unreadable.get(kindOfId(claim.id));
      if (error)
        return {
          action: "fail",
          id: claim.id,
          reason: `It is not written, because another object may have its ${claim.identity}: ${error.message}`,
        };
      const holder = holderOf(claim);
      if (holder === undefined) return againstReports(input, claim, await lookups.reportedHolders(claim.identity));
      if (isInCycle(claim.unit, waitsFor)) return swapped(claim, holder);
      const step = byId.get(input.unitOf(holder).unit) ?? byId.get(holder);
      return step ? behindOurs(claim, holder, step) : againstUnmanaged(input, claim, holder);
    }

    const stops = new Map<string, Stop>();
    for (const claim of claims) {
      const stop = stops.has(claim.unit) ? undefined : await stopFor(claim);
      if (stop) stops.set(claim.unit, stop);
    }
    for (const unit of stops.keys()) notes.awaitingPredecessor.add(unit);
    return withUnitsStopped(steps, input, stops);
  },
};

function claimsOf(input: PlanInput, write: Apply): Claim[] {
  const { traits } = input;
  if (!traits.of(kindOfId(write.id)).identities) return [];
  const had = write.action === "update" ? traits.identities(write.live) : [];
  const gained = traits.identities(resultOf(write)).filter((identity) => !had.includes(identity));
  return gained.map((identity) => ({ id: write.id, unit: input.unitOf(write.id).unit, identity }));
}

/** By identity, the live objects that have it although git does not give it to them. Validation judges the rest. */
async function liveHolders(input: PlanInput, claims: readonly Claim[], lookups: Lookups) {
  const { traits, live } = input;
  const claimedKinds = new Set(claims.map(({ id }) => kindOfId(id)));
  const holders = new Map<Identity, string[]>();
  const unreadable = new Map<string, ApiError>();
  for (const kind of new Set([...claimedKinds, ...traits.identityKinds])) {
    const objects = claimedKinds.has(kind) ? await lookups.list(kind) : (live.list(kind) ?? []);
    if (objects instanceof ApiError) {
      unreadable.set(kind, objects);
      continue;
    }
    for (const object of objects) {
      for (const identity of ungranted(input, object)) remember(holders, identity, () => []).push(idOf(object));
    }
  }
  return { holders, unreadable };
}

function ungranted({ traits, desired, inventory }: PlanInput, object: KubeObject): Identity[] {
  const id = idOf(object);
  // A controller copies a cluster's endpoint into the objects that it makes for that cluster.
  const isCopy = !traits.carriesMachines(id) && listAt(object, "metadata", "ownerReferences").length > 0;
  if (isCopy && !inventory?.entries.has(id)) return [];
  const inGit = desired.get(id)?.object;
  const granted = inGit ? traits.identities(inGit) : [];
  return traits.identities(object).filter((identity) => !granted.includes(identity));
}

function isInCycle(unit: string, waitsFor: ReadonlyMap<string, string>): boolean {
  const seen = new Set<string>();
  for (let next = waitsFor.get(unit); next !== undefined && !seen.has(next); next = waitsFor.get(next)) seen.add(next);
  return seen.has(unit);
}

function describe({ identity }: Claim, holder: string): string {
  const sameServer = isWorldwide(identity) ? ", so it is the same server" : "";
  return `It has the ${identity} of ${holder}${sameServer}.`;
}

function swapped(claim: Claim, holder: string): Stop {
  const reason = `${describe(claim, holder)} Each waits for another to give up its value. Move one of them to a free value first.`;
  return { action: "hold", id: claim.id, reason };
}

/** `step` is that of the holder's root, or of the holder itself. */
function behindOurs(claim: Claim, holder: string, step: Step): Stop {
  if (!isStop(step) || step.action === "wait") return waitForHolder(claim, holder);
  return heldWithHolder(claim, holder, step.approval);
}

function waitForHolder(claim: Claim, holder: string): Stop {
  return {
    action: "wait",
    id: claim.id,
    reason: `${describe(claim, holder)} It is written once that has given it up.`,
  };
}

function isInLaterStage({ fleet, target }: PlanInput, name: string): boolean {
  const other = fleet.targets.find((each) => each.name === name);
  return other !== undefined && earlierStages(fleet.targets, other).some((each) => each.name === target.name);
}

/** Waiting would never end, since the holder's target gets the commit only once this one has applied it. */
function beforeItsStage(claim: Claim, holder: string): Stop {
  const reason = `${describe(claim, holder)} That target is in a later stage, and so waits for this one. Take this change out of git, and bring it back once that has given it up.`;
  return { action: "hold", id: claim.id, reason };
}

function heldWithHolder(claim: Claim, holder: string, approval: string | undefined): Stop {
  const reason = `${describe(claim, holder)} That object stays for now, and two must not exist. Undo the rename or the move, or have the old one removed first.`;
  return { action: "hold", id: claim.id, reason, ...(approval && { approval }) };
}

function againstUnmanaged(input: PlanInput, claim: Claim, holder: string): Stop | undefined {
  return holdUnlessWaived(input, claim.id, {
    rule: SYNC_RULES.duplicateIdentity,
    unit: claim.unit,
    change: holder,
    reason: `${describe(claim, holder)} Git does not manage that value. Delete that object, or describe it in git under its own name. Approve only if the two cannot clash.`,
  });
}

/** No watch tells us when another target changes, so these stops are looked at again on a timer. */
function againstReports(input: PlanInput, claim: Claim, reported: readonly ReportedHolder[]): Stop | undefined {
  for (const holder of reported) {
    const stop = againstReport(input, claim, holder);
    if (stop) return { ...stop, isPolled: true };
  }
  return undefined;
}

function againstReport(
  input: PlanInput,
  claim: Claim,
  { target, id, state, approval }: ReportedHolder,
): Stop | undefined {
  const isHere = target === input.target.name;
  // On this target the live objects have the last word. The report only adds the objects that have vanished.
  if (isHere) {
    const hasVanished = state === "vanished" && input.live.get(id).state !== "present";
    if (!hasVanished || input.unitOf(id).unit === claim.unit) return undefined;
  }
  const holder = isHere ? id : `${id} on target ${target}`;
  switch (state) {
    case "unreported":
      return {
        action: "wait",
        id: claim.id,
        reason: `It waits for the first report of target ${target}, which may have its ${claim.identity}.`,
      };
    case "leaving":
      return isInLaterStage(input, target) ? beforeItsStage(claim, holder) : waitForHolder(claim, holder);
    case "held":
      return heldWithHolder(claim, holder, approval);
    case "unmanaged":
      return againstUnmanaged(input, claim, holder);
    case "vanished": {
      const reason = `${describe(claim, holder)} That object has vanished, and its machines may still run. If they are gone, approve its deletion.`;
      return { action: "hold", id: claim.id, reason, ...(approval && { approval }) };
    }
  }
}
