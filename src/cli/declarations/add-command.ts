// Adds a command to the program, with its flags and the examples that its help ends with.

import type { Command, Option } from "commander";
import type { Context, ExitCode } from "../context.ts";
import { EXAMPLES } from "./examples.ts";

/** What each group of commands is declared with. */
export interface Declaring {
  program: Command;
  context: Context;
  exit(code: ExitCode): void;
}

export function addCommand(parent: Command, usage: string, summary: string, options: readonly Option[]): Command {
  const added = withExamples(parent.command(usage)).description(summary);
  for (const option of options) added.addOption(option);
  return added;
}

export function withExamples(command: Command): Command {
  const lines = (EXAMPLES[command.name()] ?? []).map((example) => `  fleetwright ${example}`);
  return command.addHelpText("after", ["", "Examples:", ...lines].join("\n"));
}
