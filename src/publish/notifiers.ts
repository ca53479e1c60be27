// Tells other systems how each target is doing: the forge through commit statuses, and a chat through a webhook.

import { type Json, sameJson } from "../lib/json.ts";
import { shortRevision, someOf } from "../lib/text.ts";
import { isUnderWay, type TargetState, type TargetStatus } from "../model/status.ts";
import { withoutReferences } from "../report/escapes.ts";
import { fileUrl, type Site } from "../report/links.ts";
import { healthTally } from "../report/tally.ts";
import { printable } from "../report/terminal.ts";
import type { CommitStatus, Forge } from "./forge.ts";

export interface Announcement {
  target: string;
  /** The newest commit. */
  revision: string;
  /** This is undefined until the first pass has ended. It may describe an older commit than `revision`. */
  status: TargetStatus | undefined;
  /** The status that the status branch had when this process started. */
  first: TargetStatus | undefined;
}

/** Tells another system about a target. It sends nothing if that system already knows. */
export type Announce = (announcement: Announcement, signal: AbortSignal) => Promise<void>;

type Verdict = Pick<CommitStatus, "state" | "description">;

const FAILURE_STATES: readonly TargetState[] = ["unreachable", "invalid", "failed", "blocked", "held"];
const APPLYING: Verdict = { state: "pending", description: "Applying" };

/** Sets one commit status for each target on the newest commit, and sets it again whenever its state changes. */
export function commitStatuses({ forge, site }: { forge: Forge; site: Site }, statusBranch: string): Announce {
  const lastSent = new Map<string, { revision: string; state: Verdict["state"] }>();
  return async ({ target, revision, status }, signal) => {
    const verdict = status?.revision === revision ? verdictOn(status) : APPLYING;
    const last = lastSent.get(target);
    if (last?.revision === revision && last.state === verdict.state) return;
    const url = fileUrl(site, statusBranch, `targets/${target}/README.md`);
    await forge.setStatus(revision, { ...verdict, context: `fleetwright/${target}`, url }, signal);
    lastSent.set(target, { revision, state: verdict.state });
  };
}

function verdictOn(status: TargetStatus): Verdict {
  const { state, message, units, revision, appliedRevision } = status;
  if (FAILURE_STATES.includes(state)) return { state: "failure", description: message };
  const failedUnit = units.find(({ health }) => health === "failed");
  if (failedUnit) return { state: "failure", description: `${failedUnit.name} has failed: ${failedUnit.message}` };
  if (appliedRevision !== revision) return { state: "pending", description: message };

  // The commit is applied, so only the health of the units matters now, whatever the target's state is.
  const isBecomingReady = isUnderWay({ ...status, state: "synced" });
  return { state: isBecomingReady ? "pending" : "success", description: `Applied. Units: ${healthTally(status)}.` };
}

/** Posts a JSON message when a target's state changes, or when a unit starts or stops failing. */
export function notifications(
  post: (body: Json, signal: AbortSignal) => Promise<void>,
  pageOf: (target: string) => string | undefined,
): Announce {
  const lastSent = new Map<string, TargetStatus>();
  return async ({ target, status, first }, signal) => {
    if (!status) return;
    const before = lastSent.get(target) ?? first;
    const failed = failedUnitNames(status);
    const isUnchanged = before?.state === status.state && sameJson(failedUnitNames(before), failed);
    if (isUnchanged) return;

    const url = pageOf(target);
    const text = slackText(target, status, failed);
    // Slack reads `text` and `mrkdwn`. The other fields are for other receivers.
    const body = {
      text: url ? `${text} ${url}` : text,
      mrkdwn: false,
      fleet: status.fleet,
      target,
      state: status.state,
      previousState: before?.state ?? null,
      revision: status.revision,
      message: printable(status.message),
      failed: failed.map(printable),
      url: url ?? null,
    };
    await post(body, signal);
    lastSent.set(target, status);
  };
}

function failedUnitNames({ units }: TargetStatus): string[] {
  return units.filter(({ health }) => health === "failed").map(({ name }) => name);
}

function slackText(target: string, { fleet, state, revision, message }: TargetStatus, failed: string[]): string {
  const sentences = [`${fleet}/${target} is ${state} at ${shortRevision(revision)}.`];
  if (message) sentences.push(message);
  if (failed.length > 0) sentences.push(`Failed: ${someOf(failed)}.`);
  // Slack uses these three characters for links and mentions, so they are escaped.
  return withoutReferences(sentences.join(" "))
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}
