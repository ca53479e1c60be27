// Declares the commands that help with the others: rules, schemas and completion.

import { Argument } from "commander";
import * as flags from "../flags.ts";
import { addCommand, type Declaring } from "./add-command.ts";

export function declareHelping({ program, context, exit }: Declaring): void {
  addCommand(program, "explain [rule]", "give a rule's reason and fix, or list the rules", []).action(async (rule) => {
    const { explain } = await import("../commands/explain.ts");
    exit(explain(rule, context));
  });

  const schemas = program.command("schemas").description("work with a cluster's own schemas");
  addCommand(
    schemas,
    "pull [dir]",
    "save them in the repository, so that any CRD is checked offline",
    flags.kubeconfig(),
  ).action(async (dir, given) => {
    const { pullSchemas } = await import("../commands/schemas.ts");
    exit(await pullSchemas(dir ?? ".", given, context));
  });

  addCommand(program, "completion", "print the script that completes commands, flags and names in a shell", [])
    .addArgument(new Argument("<shell>", "the shell").choices(flags.SHELLS))
    .action(async (shell) => {
      const { completion } = await import("../commands/completion.ts");
      exit(completion(shell, context));
    });

  // The scripts of `completion` call this on every Tab.
  program.command("__complete [words...]", { hidden: true }).action(async (words) => {
    const { complete } = await import("../commands/completion.ts");
    exit(await complete(program, words, context));
  });
}
