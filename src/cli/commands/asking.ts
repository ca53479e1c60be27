// What `get`, `describe` and `history` share: their flags, the choice of targets, and the warning of a stopped daemon.

import { OperationalError } from "../../lib/errors.ts";
import { didYouMean, quote, someOf } from "../../lib/text.ts";
import type { Heartbeats } from "../../model/heartbeat.ts";
import type { TargetStatus } from "../../model/status.ts";
import { type Daemon, stoppedDaemons, stoppedWarning } from "../../report/heartbeats.ts";
import type { Context } from "../context.ts";
import type { FormatFlag, StatusSourceFlags, TargetFlag } from "../flags.ts";

export interface AskingFlags extends StatusSourceFlags, TargetFlag, FormatFlag {}

/** Applies `--target`. Without it, all statuses are kept. */
export function ofTargets(statuses: readonly TargetStatus[], names: readonly string[]): TargetStatus[] {
  checkTargets(statuses, names);
  return statuses.filter(({ target }) => names.length === 0 || names.includes(target));
}

/** Fails if one of the names is that of no status. */
export function checkTargets(statuses: readonly TargetStatus[], names: readonly string[]): void {
  const known = statuses.map(({ target }) => target);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, known) ?? `It has ${someOf(known, 10)}.`;
    throw new OperationalError(`The status branch has no target ${quote(unknown)}. ${hint}`);
  }
}

/** Warns on stderr of each daemon that has stopped. Returns the field that says so in JSON, if there is any. */
export function warnIfStopped(
  statuses: readonly TargetStatus[],
  heartbeats: Heartbeats,
  context: Context,
): { stopped?: Daemon[] } {
  const now = context.clock.now();
  const stopped = stoppedDaemons(statuses, heartbeats, now);
  for (const daemon of stopped) context.complain(stoppedWarning(daemon, now));
  return stopped.length > 0 ? { stopped } : {};
}
