// Declares the commands and their flags.

import { existsSync } from "node:fs";
import { Argument, Command, Option } from "commander";
import { OperationalError } from "../lib/errors.ts";
import { quote } from "../lib/text.ts";
import { STARTERS } from "./commands/starters.ts";
import type { Context, ExitCode } from "./context.ts";
import { EXAMPLES } from "./examples.ts";
import * as flags from "./flags.ts";

/** Each command's code is imported when it runs, so that `validate` loads neither git nor the Kubernetes client. */
export function createProgram(context: Context, exit: (code: ExitCode) => void): Command {
  const program = withExamples(new Command("fleetwright"))
    .description("A GitOps reconciler for fleets of Kubernetes clusters")
    .version(context.version)
    .exitOverride();
  program.configureOutput({ outputError: (message) => context.complain(asComplaint(message)) });

  function command(usage: string, summary: string, options: readonly Option[], parent = program): Command {
    const added = withExamples(parent.command(usage)).description(summary);
    for (const option of options) added.addOption(option);
    return added;
  }

  command("validate [dir]", "check every manifest against its schema and the fleet's rules", [
    new Option("--base <rev>", "also check the change from this git revision"),
    flags.status(),
    flags.follow(),
    flags.format("github", "sarif", "junit", "gitlab", "markdown"),
    new Option("--strict", "fail on warnings too"),
    new Option("--watch", "check again whenever a file changes"),
    new Option("--no-cache", "reuse nothing from an earlier check"),
  ]).action(async (dir, given) => {
    const { validate } = await import("./commands/validate.ts");
    exit(await validate(folderOf(dir, given), given, context));
  });

  command("plan [dir]", "validate, then say what merging would do to clusters and machines", [
    new Option("--base <rev>", "the git revision that it would merge into").makeOptionMandatory(),
    flags.status(),
    flags.follow(),
    flags.format("markdown"),
  ]).action(async (dir, given) => {
    const { plan } = await import("./commands/plan.ts");
    exit(await plan(folderOf(dir, given), given, context));
  });

  command("comment [dir]", "post the plan on a pull request, or update it there", [
    new Option("--base <rev>", "the branch that it would merge into; default: the CI job's"),
    flags.status(),
    flags.follow(),
    flags.pullRequest(),
    new Option("--repo <url>", "default: the CI job's, or the remote origin"),
    ...flags.forge(),
    flags.gitCaFile(),
  ]).action(async (dir, given) => {
    const { comment } = await import("./commands/comment.ts");
    exit(await comment(folderOf(dir, given), given, context));
  });

  command("preflight [dir]", "check BMC credentials and power state, and that new addresses are free", [
    flags.allowNetwork().makeOptionMandatory(),
    new Option("--base <rev>", "check only what is new since this git revision"),
    flags.duration("--timeout <duration>", "how long one BMC may take", "1m"),
    flags.follow(),
    flags.target(),
    flags.format(),
  ]).action(async (dir, given) => {
    const { preflight } = await import("./commands/preflight.ts");
    exit(await preflight(dir ?? ".", given, context));
  });

  command("render [dir]", "print the objects that would be applied, with secret values masked", [
    flags.target(),
    flags.follow(),
    flags.format(),
    new Option("--list", "say what became of each entry point and each file instead"),
  ]).action(async (dir, given) => {
    const { render } = await import("./commands/render.ts");
    exit(await render(dir ?? ".", given, context));
  });

  command("diff [dir]", "compare a working tree with the live objects, writing nothing", [
    ...flags.cluster(),
    flags.format(),
  ]).action(async (dir, given) => {
    const { diff } = await import("./commands/diff.ts");
    exit(await diff(dir ?? ".", given, context));
  });

  command(
    "sync",
    "fetch, validate, apply, prune and report, once",
    withVariables([
      ...flags.reconcile(),
      new Option("--wait", "wait until every unit is ready"),
      flags.duration("--timeout <duration>", "how long to wait", "10m"),
      new Option("--yes", "do not ask before the first sync to a cluster"),
    ]),
  ).action(async (given) => {
    const { sync } = await import("./commands/sync.ts");
    exit(await sync(given, context));
  });

  command(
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
    const { run } = await import("./commands/run.ts");
    exit(await run(given, context));
  });

  command("status", "say what is wrong, from the status branch", [
    ...withVariables([...flags.statusSource(), flags.branch()]),
    flags.format(),
    new Option("--wait <rev>", "wait until this commit is applied and ready, or has failed"),
    flags.duration("--timeout <duration>", "how long to wait", "10m"),
  ]).action(async (given) => {
    const { status } = await import("./commands/status.ts");
    exit(await status(given, context));
  });

  const askingFlags = () => [...withVariables(flags.statusSource()), flags.target(), flags.format()];

  command("get", "list clusters, servers, operators, targets, drift or rollouts", askingFlags())
    .addArgument(new Argument("<list>", "what to list").choices(flags.LISTS))
    .action(async (list, given) => {
      const { get } = await import("./commands/get.ts");
      exit(await get(list, given, context));
    });

  command("describe", "show one cluster, other unit or target in full", askingFlags())
    .argument("<name>", "a target, or the end of a unit's name, such as store-05 or shop/web")
    .action(async (name, given) => {
      const { describe } = await import("./commands/describe.ts");
      exit(await describe(name, given, context));
    });

  command("history", "tell what has happened, as far back as the status branch goes", [
    new Option("--drift", "only changes that were made by hand"),
    flags.since(),
    ...askingFlags(),
  ])
    .argument("[name]", "only this target, unit or object, which may be gone")
    .action(async (name, given) => {
      const { history } = await import("./commands/history.ts");
      exit(await history(name, given, context));
    });

  // FLEETWRIGHT_LISTEN is the daemon's, and often means every address. It must not open this page to the network.
  command("ui", "serve a web page that shows the fleet, from the status branch", [
    ...withVariables([...flags.statusSource(), ...flags.forge().filter((option) => option.name() !== "forge-api-url")]),
    flags.pageAddress("--listen", "where to serve the page", "127.0.0.1:8081"),
    flags.pageHosts("--allow-host"),
    flags.duration("--interval <duration>", "how often to poll a remote repository while the page is open", "15s"),
  ]).action(async (given) => {
    const { ui } = await import("./commands/ui.ts");
    exit(await ui(given, context));
  });

  command("kubeconfig", "print the kubeconfig of a cluster, which is a credential", [
    flags.dir(),
    ...withVariables([...flags.statusSource("the files in --dir"), flags.branch(), flags.path()]),
    ...flags.kubeconfig(),
  ])
    .argument("<name>", "the end of a cluster's name, such as store-05")
    .action(async (name, given) => {
      const { kubeconfig } = await import("./commands/kubeconfig.ts");
      exit(await kubeconfig(name, given, context));
    });

  const editingFlags = () => [flags.dir(), flags.status(), flags.target(), flags.follow(), flags.format()];

  command("upgrade", "raise the version of clusters in the working tree, and print the plan", [
    new Option("--to <version>", "the version of Kubernetes, such as v1.34.1").makeOptionMandatory(),
    new Option("--base <rev>", "the git revision that the plan compares with; default: HEAD"),
    ...editingFlags(),
  ])
    .argument("[names...]", "the clusters; default: all")
    .action(async (names, given) => {
      const { upgrade } = await import("./commands/upgrade.ts");
      exit(await upgrade(names, given, context));
    });

  command("approve", "add the approvals that plan prints to fleetwright.yaml, or remove those that are spent", [
    new Option("--base <rev>", "the git revision that it would merge into"),
    new Option("--expedite", "add the approvals that skip stages, turns and windows instead"),
    new Option("--prune", "remove the approvals that the status branch shows as spent").conflicts("expedite"),
    ...editingFlags(),
    ...withVariables(flags.statusSource()),
  ])
    .argument("[names...]", "the clusters, servers or objects, such as store-05 or shop/web")
    .action(async (names, given) => {
      const { approve } = await import("./commands/approve.ts");
      exit(await approve(names, given, context));
    });

  command("init [dir]", "write a starter repository, or propose settings for one that has manifests", [
    new Option("--provider <name>", "what the starter describes; default: kubernetes").choices(Object.keys(STARTERS)),
    new Option("--write", "save the proposed settings"),
  ]).action(async (dir, given) => {
    const { init } = await import("./commands/init.ts");
    exit(await init(dir ?? ".", given, context));
  });

  command("vendor [dir]", "download the remote charts and resources, and store them in the repository", [
    ...flags.vendor(),
    flags.follow(),
    flags.format(),
  ]).action(async (dir, given) => {
    const { vendorRemotes } = await import("./commands/vendor.ts");
    exit(await vendorRemotes(dir ?? ".", given, context));
  });

  command("explain [rule]", "give a rule's reason and fix, or list the rules", []).action(async (rule) => {
    const { explain } = await import("./commands/explain.ts");
    exit(explain(rule, context));
  });

  const schemas = program.command("schemas").description("work with a cluster's own schemas");
  command(
    "pull [dir]",
    "save them in the repository, so that any CRD is checked offline",
    flags.kubeconfig(),
    schemas,
  ).action(async (dir, given) => {
    const { pullSchemas } = await import("./commands/schemas.ts");
    exit(await pullSchemas(dir ?? ".", given, context));
  });

  command("completion", "print the script that completes commands, flags and names in a shell", [])
    .addArgument(new Argument("<shell>", "the shell").choices(flags.SHELLS))
    .action(async (shell) => {
      const { completion } = await import("./commands/completion.ts");
      exit(completion(shell, context));
    });

  // The scripts of `completion` call this on every Tab.
  program.command("__complete [words...]", { hidden: true }).action(async (words) => {
    const { complete } = await import("./commands/completion.ts");
    exit(await complete(program, words, context));
  });

  return program.hook("preAction", (_, chosen) => readSwitchVariables(chosen, context));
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

/** Commander's message may repeat a URL that was given, so any credentials in that are dropped. */
function asComplaint(message: string): string {
  return message
    .replace(/^error: /, "")
    .replace(/\/\/\S*@/g, "//")
    .trim();
}

/** `--status-branch` may be given as FLEETWRIGHT_STATUS_BRANCH. A flag wins over its variable. */
function withVariables(options: readonly Option[]): Option[] {
  return options.map((option) => option.env(`FLEETWRIGHT_${option.name().toUpperCase().replaceAll("-", "_")}`));
}

/** Commander takes a switch for on whenever its variable exists, so FLEETWRIGHT_ADOPT=false would adopt. */
function readSwitchVariables(command: Command, { env }: Context): void {
  for (const option of command.options) {
    if (!option.isBoolean() || command.getOptionValueSource(option.attributeName()) !== "env") continue;
    const value = env[option.envVar ?? ""] ?? "";
    if (!/^(?:true|false|1|0|)$/i.test(value)) throw new OperationalError(`${option.envVar} must be true or false.`);
    command.setOptionValue(option.attributeName(), /^(?:true|1)$/i.test(value));
  }
}

function withExamples(command: Command): Command {
  const lines = (EXAMPLES[command.name()] ?? []).map((example) => `  fleetwright ${example}`);
  return command.addHelpText("after", ["", "Examples:", ...lines].join("\n"));
}
