import type { Json } from "../lib/json.ts";
import { sameJson } from "../lib/json.ts";
import { shortRevision, someOf } from "../lib/text.ts";
import type { TargetStatus } from "../model/status.ts";
import { isUnderWay } from "../model/status.ts";
import type { Site } from "../report/links.ts";
import { fileUrl } from "../report/links.ts";
import { healthTally } from "../report/tally.ts";
import { printable } from "../report/terminal.ts";
import type { CommitStatus, Forge } from "./forge.ts";

export interface Announcement {
  target: string;
  /** The newest commit. */
  revision: string;
  /** Undefined until the first pass; it may be of an older commit. */
  status: TargetStatus | undefined;
  /** What the status branch said when we started. */
  first: TargetStatus | undefined;
}

/** Tells someone outside of a target, if there is news. */
export type Announce = (announcement: Announcement, signal: AbortSignal) => Promise<void>;

export function commitStatuses({ forge, site }: { forge: Forge; site: Site }, statusBranch: string): Announce {
  const told = new Map<string, string>();
  return async ({ target, revision, status }, signal) => {
    const verdict =
      status?.revision === revision ? verdictOn(status) : ({ state: "pending", description: "Applying" } as const);
    if (told.get(target) === revision + verdict.state) return;
    const url = fileUrl(site, statusBranch, `targets/${target}/README.md`);
    await forge.setStatus(revision, { ...verdict, context: `fleetwright/${target}`, url }, signal);
    told.set(target, revision + verdict.state);
  };
}

function verdictOn(status: TargetStatus): Pick<CommitStatus, "state" | "description"> {
  const { state, message, units, revision, appliedRevision } = status;
  const failed = units.find(({ health }) => health === "failed");
  if (["unreachable", "invalid", "failed", "blocked", "held"].includes(state))
    return { state: "failure", description: message };
  if (failed) return { state: "failure", description: `${failed.name} has failed: ${failed.message}` };
  if (appliedRevision !== revision) return { state: "pending", description: message };
  return {
    state: isUnderWay({ ...status, state: "synced" }) ? "pending" : "success",
    description: `Applied. Units: ${healthTally(status)}.`,
  };
}

/** Posts JSON when a target's state changes, or a unit's failure begins or ends. Slack reads `text`, and ignores the rest. */
export function notifications(
  post: (body: Json, signal: AbortSignal) => Promise<void>,
  pageOf: (target: string) => string | undefined,
): Announce {
  const told = new Map<string, TargetStatus>();
  const failedIn = ({ units }: TargetStatus) =>
    units.filter(({ health }) => health === "failed").map(({ name }) => name);
  return async ({ target, status, first }, signal) => {
    const before = told.get(target) ?? first;
    if (!status || (before?.state === status.state && sameJson(failedIn(before), failedIn(status)))) return;
    const { fleet, state, revision, message } = status;
    const [failed, url] = [failedIn(status), pageOf(target)];
    const sentences = [
      `${fleet}/${target} is ${state} at ${shortRevision(revision)}.`,
      message,
      failed.length > 0 && `Failed: ${someOf(failed)}.`,
    ];
    // In Slack these three make links and mentions.
    const text = printable(sentences.filter(Boolean).join(" "))
      .replaceAll("&", "&amp;")
      .replaceAll("<", "&lt;")
      .replaceAll(">", "&gt;");
    await post(
      {
        text: url ? `${text} ${url}` : text,
        mrkdwn: false,
        fleet,
        target,
        state,
        previousState: before?.state ?? null,
        revision,
        message,
        failed,
        url: url ?? null,
      },
      signal,
    );
    told.set(target, status);
  };
}
