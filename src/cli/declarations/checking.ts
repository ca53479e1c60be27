// Declares the commands that check a working tree, and apply nothing.

import { existsSync } from "node:fs";
import { Option } from "commander";
import { OperationalError } from "../../lib/errors.ts";
import { quote } from "../../lib/text.ts";
import * as flags from "../flags.ts";
import { addCommand, type Declaring } from "./add-command.ts";

export function declareChecking({ program, context, exit }: Declaring): void {
  addCommand(program, "validate [dir]", "check every manifest against its schema and the fleet's rules", [
    new Option("--base <rev>", "also check the change from this git revision"),
    flags.status(),
    flags.follow(),
    flags.format("github", "sarif", "junit", "gitlab", "markdown"),
    new Option("--strict", "fail on warnings too"),
    new Option("--watch", "check again whenever a file changes"),
    new Option("--no-cache", "reuse nothing from an earlier check"),
  ]).action(async (dir, given) => {
    const { validate } = await import("../commands/validate.ts");
    exit(await validate(folderOf(dir, given), given, context));
  });

  addCommand(program, "plan [dir]", "validate, then say what merging would do to clusters and machines", [
    new Option("--base <rev>", "the git revision that it would merge into").makeOptionMandatory(),
    flags.status(),
    flags.follow(),
    flags.format("markdown"),
  ]).action(async (dir, given) => {
    const { plan } = await import("../commands/plan.ts");
    exit(await plan(folderOf(dir, given), given, context));
  });

  addCommand(program, "comment [dir]", "post the plan on a pull request, or update it there", [
    new Option("--base <rev>", "the branch that it would merge into; default: the CI job's"),
    flags.status(),
    flags.follow(),
    flags.pullRequest(),
    new Option("--repo <url>", "default: the CI job's, or the remote origin"),
    ...flags.forge(),
    flags.gitCaFile(),
  ]).action(async (dir, given) => {
    const { comment } = await import("../commands/comment.ts");
    exit(await comment(folderOf(dir, given), given, context));
  });

  addCommand(program, "preflight [dir]", "check BMC credentials and power state, and that new addresses are free", [
    flags.allowNetwork().makeOptionMandatory(),
    new Option("--base <rev>", "check only what is new since this git revision"),
    flags.duration("--timeout <duration>", "how long one BMC may take", "1m"),
    flags.follow(),
    flags.target(),
    flags.format(),
  ]).action(async (dir, given) => {
    const { preflight } = await import("../commands/preflight.ts");
    exit(await preflight(dir ?? ".", given, context));
  });

  addCommand(program, "render [dir]", "print the objects that would be applied, with secret values masked", [
    flags.target(),
    flags.follow(),
    flags.format(),
    new Option("--list", "say what became of each entry point and each file instead"),
  ]).action(async (dir, given) => {
    const { render } = await import("../commands/render.ts");
    exit(await render(dir ?? ".", given, context));
  });

  addCommand(program, "diff [dir]", "compare a working tree with the live objects, writing nothing", [
    ...flags.cluster(),
    flags.format(),
  ]).action(async (dir, given) => {
    const { diff } = await import("../commands/diff.ts");
    exit(await diff(dir ?? ".", given, context));
  });
}

/** The value of `--status` is optional, so a folder that is written after it would be taken for the branch. */
function folderOf(dir: string | undefined, { status }: flags.StatusFlag): string {
  if (dir === undefined && status !== undefined && existsSync(status)) {
    throw new OperationalError(
      `${quote(status)} is a path, but --status takes it for the status branch. Put the folder before --status; for the current one, write ".".`,
    );
  }
  return dir ?? ".";
}
