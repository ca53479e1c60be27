// Declares the commands that apply commits.

import { Option } from "commander";
import * as flags from "../flags.ts";
import { addCommand, type Declaring } from "./add-command.ts";
import { withVariables } from "./variables.ts";

export function declareSyncing({ program, context, exit }: Declaring): void {
  addCommand(
    program,
    "sync",
    "fetch, validate, apply, prune and report, once",
    withVariables([
      ...flags.reconcile(),
      new Option("--wait", "wait until every unit is ready"),
      flags.duration("--timeout <duration>", "how long to wait", "10m"),
      new Option("--yes", "do not ask before the first sync to a cluster"),
    ]),
  ).action(async (given) => {
    const { sync } = await import("../commands/sync.ts");
    exit(await sync(given, context));
  });

  addCommand(
    program,
    "run",
    "keep syncing: on every commit, on drift and on a schedule",
    withVariables([
      ...flags.reconcile(),
      flags.duration("--interval <duration>", "how often to poll a remote repository, and Mission Control", "15s"),
      new Option("--schedule <cron>", "when to list everything again").default("*/10 * * * *"),
      flags.listen(),
      flags.pageAddress("--ui-listen", "where to serve the web page; default: nowhere"),
      flags.pageHosts("--ui-allow-host"),
      new Option("--leader-elect", "share a Lease with other replicas, and write only while holding it"),
      flags.duration("--stall-timeout <duration>", "fail /healthz when work makes no progress for this long", "15m"),
      flags.duration(
        "--heartbeat <duration>",
        "commit the time to the status branch after this long without a commit",
        "24h",
      ),
      new Option("--log-level <level>", "how much to log").choices(["debug", "info", "warn", "error"]).default("info"),
    ]),
  ).action(async (given) => {
    const { run } = await import("../commands/run.ts");
    exit(await run(given, context));
  });
}
