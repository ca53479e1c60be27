// Sums up the turns of a rollout as one state and one message.

import { capitalize, count, someOf } from "../lib/text.ts";
import type { RolloutState, Turn, TurnState } from "../model/rollout.ts";
import { bareName } from "../model/short-names.ts";
import { HALT_ADVICE } from "../plan/guards/delays.ts";
import { waitingSentence } from "./state-message.ts";

export function isUnfinished({ state }: Turn): boolean {
  return state === "waiting" || state === "running" || state === "soaking";
}

export function rolloutState(turns: readonly Turn[]): RolloutState {
  const has = (wanted: TurnState) => turns.some(({ state }) => state === wanted);
  const isOpen = turns.some(isUnfinished);
  if (has("failed")) return isOpen ? "halted" : "failed";
  if (has("running") || has("soaking")) return "running";
  if (isOpen) return "waiting";
  if (has("cancelled")) return "cancelled";
  return has("done") ? "done" : "superseded";
}

/** The cause of a failure comes first. */
export function rolloutMessage(state: RolloutState, turns: readonly Turn[]): string {
  const inState = (wanted: TurnState) => turns.filter((turn) => turn.state === wanted);
  const listed = (wanted: TurnState, label: string) => {
    const names = inState(wanted).map(({ name }) => bareName(name));
    return names.length > 0 ? [`${capitalize(label)}: ${someOf(names)}.`] : [];
  };
  const [firstFailed, ...otherFailed] = inState("failed");
  const failedNames = someOf(inState("failed").map(({ name }) => bareName(name)));
  const cause = firstFailed?.reason
    ? `: ${otherFailed.length > 0 ? `${bareName(firstFailed.name)}: ` : ""}${firstFailed.reason.replace(/\.$/, "")}`
    : "";
  const waiting = inState("waiting");
  const waits = waiting.map(({ name, reason = "" }) => ({ unit: name, reason }));

  const sentences = [
    ...(firstFailed ? [`${failedNames} failed${cause}.`] : []),
    `${inState("done").length} of ${count(turns.length, "cluster")} done.`,
    ...listed("running", "under way"),
    ...listed("soaking", "ready and soaking"),
    ...listed("cancelled", "cancelled"),
    ...listed("superseded", "changed again by a later commit"),
  ];
  if (state === "halted" && waiting.length > 0) sentences.push(`${waiting.length} not started.`, HALT_ADVICE);
  else if (waiting.length > 0) sentences.push(waitingSentence(waits));
  return sentences.join(" ");
}
