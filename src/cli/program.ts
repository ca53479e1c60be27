import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import { Fault } from "../model/fault.ts";
import type { Context, ExitCode } from "./context.ts";
import * as flags from "./flags.ts";

/** Each command's code is imported when it runs, so that `validate` loads neither git nor the Kubernetes client. */
export function createProgram(context: Context, exit: (code: ExitCode) => void): Command {
  const { version, description } = JSON.parse(readFileSync(join(context.packageRoot, "package.json"), "utf8"));
  const program = new Command("fleetwright").description(description).version(version).exitOverride();
  program.configureOutput({
    outputError: (message) =>
      context.complain(
        message
          .replace(/^error: /, "")
          .replace(/\/\/\S*@/g, "//")
          .trim(),
      ),
  });
  const command = (usage: string, summary: string, options: readonly Option[]) =>
    options.reduce((added, option) => added.addOption(option), program.command(usage).description(summary));

  command("validate [dir]", "check every manifest against its schema and the fleet's rules", [
    new Option("--base <rev>", "also check the change from this git revision"),
    flags.format(),
    new Option("--strict", "fail on warnings too"),
    new Option("--watch", "check again whenever a file changes"),
    new Option("--no-cache", "reuse nothing from an earlier check"),
  ]).action(async (dir, given) => exit(await (await import("./validate.ts")).validate(dir ?? ".", given, context)));

  command("render [dir]", "print the objects that would be applied, with secret values masked", [
    flags.target(),
  ]).action(async (dir, given) => exit(await (await import("./render.ts")).render(dir ?? ".", given, context)));

  command("diff [dir]", "compare a working tree with the live objects, writing nothing", [
    ...flags.cluster(),
    flags.format(),
  ]).action(async (dir, given) => exit(await (await import("./diff.ts")).diff(dir ?? ".", given, context)));

  const sync = command("sync", "fetch, validate, apply, prune and report, once", [
    ...flags.reconcile(),
    new Option("--wait", "wait until every unit is ready"),
    flags.duration("--timeout <duration>", "how long to wait", "10m"),
    new Option("--yes", "do not ask before the first sync to a cluster"),
  ]).action(async (given) => exit(await (await import("./sync.ts")).sync(given, context)));

  const run = command("run", "keep syncing: on every commit, on drift and on a schedule", [
    ...flags.reconcile(),
    flags.duration("--interval <duration>", "how often to poll a remote repository", "15s"),
    new Option("--schedule <cron>", "when to list everything again").default("*/10 * * * *"),
    flags.listen(),
    new Option("--log-level <level>", "how much to log").choices(["debug", "info", "warn", "error"]).default("info"),
  ]).action(async (given) => exit(await (await import("./run.ts")).run(given, context)));

  const status = command("status", "read the status branch", [
    ...flags.repo(),
    flags.format(),
    new Option("--wait <rev>", "wait until this commit is applied and ready, or has failed"),
    flags.duration("--timeout <duration>", "how long to wait", "10m"),
  ]).action(async (given) => exit(await (await import("./status.ts")).status(given, context)));

  for (const each of [sync, run]) addEnvironmentTwins(each, each.options, context);
  addEnvironmentTwins(status, status.options.slice(0, flags.repo().length), context);
  return program;
}

/** `--status-branch` may be given as FLEETWRIGHT_STATUS_BRANCH. A flag wins over its twin. */
function addEnvironmentTwins(command: Command, options: readonly Option[], { env }: Context): void {
  const twin = (option: Option) => `FLEETWRIGHT_${option.name().toUpperCase().replaceAll("-", "_")}`;
  for (const option of options) option.env(twin(option));
  // To commander, a switch's variable is on whenever it exists, so FLEETWRIGHT_ADOPT=false would adopt.
  command.hook("preAction", () => {
    for (const option of options.filter(
      (each) => each.isBoolean() && command.getOptionValueSource(each.attributeName()) === "env",
    )) {
      const value = env[twin(option)] ?? "";
      if (!/^(?:true|false|1|0|)$/i.test(value)) throw new Fault(`${twin(option)} must be true or false.`);
      command.setOptionValue(option.attributeName(), /^(?:true|1)$/i.test(value));
    }
  });
}
