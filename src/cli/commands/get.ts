// `fleetwright get`: lists one kind of thing from the status branch.

import type { Heartbeats } from "../../model/heartbeat.ts";
import type { TargetStatus } from "../../model/status.ts";
import { driftRows, rolloutRows, targetRows, unitRows } from "../../report/rows.ts";
import {
  clusterLines,
  driftLines,
  operatorLines,
  rolloutLines,
  serverLines,
  type Terminal,
  targetLines,
} from "../../report/rows-text.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import type { LISTS } from "../flags.ts";
import { withStatusReader } from "../wiring/status-reader.ts";
import { type AskingFlags, ofTargets, warnIfStopped } from "./asking.ts";

type List = (typeof LISTS)[number];

interface Listing {
  rows: readonly unknown[];
  lines(terminal: Terminal): string[];
}

const LISTINGS: Record<List, (statuses: readonly TargetStatus[], heartbeats: Heartbeats) => Listing> = {
  clusters: (statuses) => listing(unitRows(statuses, "cluster"), clusterLines),
  servers: (statuses) => listing(unitRows(statuses, "server"), serverLines),
  operators: (statuses) => listing(unitRows(statuses, "operator"), operatorLines),
  targets: (statuses, heartbeats) => listing(targetRows(statuses, heartbeats), targetLines),
  drift: (statuses) => listing(driftRows(statuses), driftLines),
  rollouts: (statuses) => listing(rolloutRows(statuses), rolloutLines),
};

function listing<Row>(rows: readonly Row[], format: (rows: readonly Row[], terminal: Terminal) => string[]): Listing {
  return { rows, lines: (terminal) => format(rows, terminal) };
}

export async function get(list: List, flags: AskingFlags, context: Context): Promise<ExitCode> {
  const { statuses, heartbeats } = await withStatusReader(flags, context, (reader) => reader.read());
  // Nothing watches a retired target, so what it holds is listed only on request.
  const keepsRetired = list === "targets" || flags.target.length > 0;
  const chosen = ofTargets(statuses, flags.target).filter(({ retired }) => keepsRetired || !retired);
  const warnings = warnIfStopped(chosen, heartbeats, context);
  if (list !== "targets") warnIfOutOfDate(chosen, context);

  const { rows, lines } = LISTINGS[list](chosen, heartbeats);
  if (flags.format === "json") context.print(toJson({ ...warnings, [list]: rows }));
  else if (rows.length === 0) context.complain(`The status branch reports no ${list}.`);
  else context.print(lines({ paint: context.paint, now: context.clock.now() }));
  return EXIT.fine;
}

function warnIfOutOfDate(statuses: readonly TargetStatus[], { complain }: Context): void {
  for (const { target, state, retired, message } of statuses) {
    if (retired) complain(`Target ${target} is retired, so its rows are out of date.`);
    else if (state === "unreachable")
      complain(`Target ${target} is unreachable, so its rows may be out of date. ${message}`);
  }
}
