// `fleetwright describe`: shows one unit or target from the status branch, as a tree.

import { describeUnit } from "../../report/description.ts";
import { targetTree, unitTree } from "../../report/description-text.ts";
import { candidatesIn, findByName } from "../../report/find-name.ts";
import { heartbeatOf } from "../../report/heartbeats.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import { withStatusReader } from "../wiring/status-reader.ts";
import { type AskingFlags, ofTargets, warnIfStopped } from "./asking.ts";

export async function describe(name: string, flags: AskingFlags, context: Context): Promise<ExitCode> {
  const { statuses, heartbeats } = await withStatusReader(flags, context, (reader) => reader.read());
  const candidates = candidatesIn(ofTargets(statuses, flags.target));
  const { status, unit } = findByName(
    name,
    candidates,
    "For a pool or a template, name its cluster. If it is gone, ask `fleetwright history`.",
  );
  const warnings = warnIfStopped([status], heartbeats, context);
  const terminal = { paint: context.paint, now: context.clock.now() };
  const isJson = flags.format === "json";
  if (unit) {
    const description = describeUnit(status, unit);
    context.print(isJson ? toJson({ ...warnings, ...description }) : unitTree(description, terminal));
  } else {
    const heartbeat = heartbeatOf(heartbeats, status.target);
    context.print(isJson ? toJson({ ...warnings, status, heartbeat }) : targetTree(status, heartbeat, terminal));
  }
  return EXIT.fine;
}
