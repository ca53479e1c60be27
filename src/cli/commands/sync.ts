// `fleetwright sync`: fetches, validates, applies, prunes and reports, once.

import { createInterface } from "node:readline/promises";
import type { Notifier } from "../../controller/status-notifier.ts";
import type { SyncOptions } from "../../controller/sync-once.ts";
import { syncOnce } from "../../controller/sync-once.ts";
import { messageOf } from "../../lib/errors.ts";
import type { TargetStatus } from "../../model/status.ts";
import { isUnderWay } from "../../model/status.ts";
import { isWrite } from "../../model/step.ts";
import type { Plan } from "../../plan/plan.ts";
import { publish } from "../../publish/status-branch.ts";
import { parseStatuses } from "../../publish/status-files.ts";
import type { Result } from "../../reconcile/context.ts";
import { changeLines, changesIn, planLines } from "../../report/changes.ts";
import { createProgress, type Progress } from "../../report/progress.ts";
import { capped, detailLines, headline } from "../../report/status-text.ts";
import { ailingUnits } from "../../report/tally.ts";
import { type Context, debugLog, EXIT, type ExitCode } from "../context.ts";
import type { ReconcileFlags } from "../flags.ts";
import { checkSigningKey, wireReconciler } from "../wiring/git.ts";

export interface SyncFlags extends ReconcileFlags {
  wait?: boolean;
  timeout: number;
  yes?: boolean;
}

export async function sync(flags: SyncFlags, context: Context): Promise<ExitCode> {
  await checkSigningKey(flags);
  const progress = createProgress(process.stderr);
  const { results, unpublished } = await syncAndPublish(flags, context, progress).finally(progress.clear);
  for (const result of results) report(result, context);
  if (unpublished) context.complain(`The status branch was not updated. ${unpublished}`);
  if (results.some(({ status }) => status.state === "unreachable")) return EXIT.couldNotRun;
  const late = flags.wait ? results.filter(({ status }) => isUnderWay(status)) : [];
  for (const { status } of late) context.complain(`${status.target}: not ready when --timeout had passed.`);
  const isAiling = flags.wait && results.some(({ status }) => ailingUnits(status).length > 0);
  return results.every(isDone) && late.length === 0 && !isAiling && !unpublished ? EXIT.fine : EXIT.problems;
}

/** `unpublished` says why the status branch could not be read or written. That does not stop the sync. */
async function syncAndPublish(flags: SyncFlags, context: Context, progress: Progress) {
  const { signal } = context;
  const wired = wireReconciler(flags, context, await debugLog(context));
  const { dependencies, commits, targets, statusBranch, site } = wired;
  let unpublished: string | undefined;

  progress.show("Fetching and validating");
  const head = await commits.latest(signal);
  let published: SyncOptions["published"] = "unreadable";
  try {
    published = parseStatuses(await statusBranch.read(signal));
  } catch (error) {
    unpublished = messageOf(error);
  }

  progress.show(flags.wait ? "Syncing, and waiting for readiness" : "Comparing");
  const asks = process.stdin.isTTY && process.stderr.isTTY && !flags.yes && !flags.directory;
  const results = await syncOnce(dependencies, {
    head,
    targets,
    published,
    signal,
    waitMs: flags.wait ? flags.timeout : undefined,
    confirm: asks ? (target, plan) => confirm(target, plan, context, progress) : undefined,
    onProgress: (target, done, total) =>
      progress.show(done === total && flags.wait ? "Waiting for readiness" : `Applying to ${target}`, done, total),
  });

  progress.show("Writing the status branch");
  const statuses = results.map(({ status }) => status);
  // A branch that could not be read must not be written over.
  if (published !== "unreadable") {
    // Broken settings do not say which targets are gone, so none is retired then.
    const declared = head.desired.fleet ? targets.declared() : undefined;
    unpublished = await publish(statusBranch, { statuses, declared, site }, signal).then(() => undefined, messageOf);
  }
  await notify(wired.notifiers, statuses, published === "unreadable" ? undefined : published, context);
  return { results, unpublished };
}

async function notify(
  notifiers: readonly Notifier[],
  statuses: readonly TargetStatus[],
  before: ReadonlyMap<string, TargetStatus> | undefined,
  { signal, complain }: Context,
): Promise<void> {
  const announcements = statuses.map((status) => {
    const { target, revision } = status;
    return { target, revision, status, first: before?.get(target) };
  });
  for (const { activity, announce } of notifiers) {
    try {
      await Promise.all(announcements.map((announcement) => announce(announcement, signal)));
    } catch (error) {
      complain(`The ${activity.replace("-", " ")} was not sent. ${messageOf(error)}`);
    }
  }
}

async function confirm(target: string, { steps }: Plan, context: Context, progress: Progress): Promise<boolean> {
  if (!steps.some(isWrite)) return true;
  progress.clear();
  context.print([`This is the first sync of target ${target}. It would do this:`, ...planLines(steps, context)]);
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([
    terminal.question("Go ahead? [y/N] ", { signal: context.signal }),
    closed,
  ]).finally(() => terminal.close());
  return /^y(?:es)?$/i.test(answer.trim());
}

function report({ status, outcome }: Result, context: Context): void {
  const { paint, redactor } = context;
  if (status.state === "unreachable") {
    context.complain(`${status.target}: ${status.message}`);
    return;
  }
  const changes = changesIn(outcome?.written ?? [], redactor);
  context.print([
    headline(status, paint),
    ...capped(changes, (change) => changeLines([change], paint)),
    ...detailLines(status, paint),
  ]);
}

/** Whether nothing differs between git and the target. A cluster that is still being built has nothing to differ. */
function isDone({ status, outcome }: Result): boolean {
  const { state, held, failed, waiting, pending } = status;
  const isQuiet = [held, failed, waiting, pending, outcome?.plan.drift ?? []].every((list) => list.length === 0);
  return state === "synced" || status.awaitsCluster || (state === "suspended" && isQuiet);
}
