// Puts the program together from its commands.

import { Command } from "commander";
import type { Context, ExitCode } from "./context.ts";
import { withExamples } from "./declarations/add-command.ts";
import { declareAsking } from "./declarations/asking.ts";
import { declareChecking } from "./declarations/checking.ts";
import { declareEditing } from "./declarations/editing.ts";
import { declareHelping } from "./declarations/helping.ts";
import { declareSyncing } from "./declarations/syncing.ts";
import { readSwitchVariables } from "./declarations/variables.ts";

/** In the order in which `--help` lists their commands. */
const GROUPS = [declareChecking, declareSyncing, declareAsking, declareEditing, declareHelping];

/** Each command's code is imported when it runs, so that `validate` loads neither git nor the Kubernetes client. */
export function createProgram(context: Context, exit: (code: ExitCode) => void): Command {
  const program = withExamples(new Command("fleetwright"))
    .description("A GitOps reconciler for fleets of Kubernetes clusters")
    .version(context.version)
    .exitOverride();
  program.configureOutput({ outputError: (message) => context.complain(asComplaint(message)) });

  for (const declare of GROUPS) declare({ program, context, exit });
  return program.hook("preAction", (_, chosen) => readSwitchVariables(chosen, context));
}

/** Commander's message may repeat a URL that was given, so any credentials in that are dropped. */
function asComplaint(message: string): string {
  return message
    .replace(/^error: /, "")
    .replace(/\/\/\S*@/g, "//")
    .trim();
}
