// Works out a target's state of applying, and the message that says what it means and what to do.

import { groupBy } from "../lib/collections.ts";
import { capitalize, count, shortRevision } from "../lib/text.ts";
import { type Finding, isError } from "../model/finding.ts";
import { describeIds } from "../model/short-names.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Stop } from "../model/step.ts";
import type { Outcome } from "./context.ts";

export interface StateFacts {
  findings: readonly Finding[];
  revision: string;
  /** The reason, while the target is suspended. */
  suspend: string | undefined;
  /** Why the commit was not even read. */
  refusal: string | undefined;
  stops: readonly Stop[];
  /** How many changes in git are only reported. */
  pending: number;
}

type State = Pick<TargetStatus, "state" | "message">;

/** The words with which most reasons for a wait begin. */
const IT_WAITS = "It waits ";

export function stateOf(facts: StateFacts, outcome: Outcome): State {
  const { findings, revision, suspend, refusal, pending } = facts;
  const { foreignOwner, unfinished, plan } = outcome;
  if (refusal) return { state: "blocked", message: refusal };
  const errors = findings.filter(isError).length;
  if (errors > 0) {
    const message = `Commit ${shortRevision(revision)} has ${count(errors, "error")}, so nothing of it was applied. Push a fix.`;
    return { state: "invalid", message };
  }
  if (foreignOwner) return { state: "blocked", message: foreignOwner };
  if (suspend !== undefined) {
    return { state: "suspended", message: `Suspended: ${suspend}. Remove suspend from fleetwright.yaml to resume.` };
  }
  const stopped = stateOfStops(facts.stops, outcome);
  if (stopped) return stopped;
  if (unfinished) return { state: "waiting", message: "Some changes are still being applied." };
  if (pending > 0) {
    return { state: "drifted", message: `${count(pending, "change")} in git not applied, as this run only reports.` };
  }
  if (plan.drift.length > 0) {
    const message = `${count(plan.drift.length, "object")} changed by hand, and only reported. Undo the change, or make it in git.`;
    return { state: "drifted", message };
  }
  return { state: "synced", message: "Everything in git is applied." };
}

/** People think in units: a cluster with five held objects is one decision. */
function stateOfStops(stops: readonly Stop[], { input }: Outcome): State | undefined {
  const byAction = groupBy(stops, ({ action }) => action);
  const reasonsFor = (action: Stop["action"]) =>
    (byAction.get(action) ?? []).map(({ id, reason }) => ({ unit: input.unitOf(id).unit, reason }));
  const subject = (action: Stop["action"]) => describeIds([...new Set(reasonsFor(action).map(({ unit }) => unit))]);

  if (byAction.has("fail")) {
    return { state: "failed", message: `Could not apply or read ${subject("fail")}. Correct the cause that is given.` };
  }
  if (byAction.has("block")) {
    const message = `${capitalize(subject("block"))} cannot be changed now. The reason says what has to happen first.`;
    return { state: "blocked", message };
  }
  if (byAction.has("hold")) {
    const advice = byAction.get("hold")?.some(({ approval }) => approval)
      ? "Undo the change in git, or paste the approval into fleetwright.yaml."
      : "The reason says what you can do.";
    return { state: "held", message: `Your decision is needed on ${subject("hold")}. ${advice}` };
  }
  return byAction.has("wait") ? { state: "waiting", message: waitingSentence(reasonsFor("wait")) } : undefined;
}

/** Returns text such as "8 clusters are waiting for the canary store-05 to be ready." */
export function waitingSentence(waits: readonly { unit: string; reason: string }[]): string {
  const units = [...new Set(waits.map(({ unit }) => unit))];
  const start = `${capitalize(describeIds(units))} ${units.length === 1 ? "is" : "are"} waiting`;
  const [reason = "", ...others] = new Set(waits.map((wait) => wait.reason));
  if (others.length > 0) return `${start}, for ${count(others.length + 1, "reason")}.`;
  return reason.startsWith(IT_WAITS) ? `${start} ${reason.slice(IT_WAITS.length)}` : `${start}. ${reason}`.trim();
}
