// Declares the commands that answer questions about a running fleet.

import { Argument, Option } from "commander";
import * as flags from "../flags.ts";
import { addCommand, type Declaring } from "./add-command.ts";
import { withVariables } from "./variables.ts";

export function declareAsking({ program, context, exit }: Declaring): void {
  addCommand(program, "status", "say what is wrong, from the status branch", [
    ...withVariables([...flags.statusSource(), flags.branch()]),
    flags.format(),
    new Option("--wait <rev>", "wait until this commit is applied and ready, or has failed"),
    flags.duration("--timeout <duration>", "how long to wait", "10m"),
  ]).action(async (given) => {
    const { status } = await import("../commands/status.ts");
    exit(await status(given, context));
  });

  const askingFlags = () => [...withVariables(flags.statusSource()), flags.target(), flags.format()];

  addCommand(program, "get", "list clusters, servers, operators, targets, drift or rollouts", askingFlags())
    .addArgument(new Argument("<list>", "what to list").choices(flags.LISTS))
    .action(async (list, given) => {
      const { get } = await import("../commands/get.ts");
      exit(await get(list, given, context));
    });

  addCommand(program, "describe", "show one cluster, other unit or target in full", askingFlags())
    .argument("<name>", "a target, or the end of a unit's name, such as store-05 or shop/web")
    .action(async (name, given) => {
      const { describe } = await import("../commands/describe.ts");
      exit(await describe(name, given, context));
    });

  addCommand(program, "history", "tell what has happened, as far back as the status branch goes", [
    new Option("--drift", "only changes that were made by hand"),
    flags.since(),
    ...askingFlags(),
  ])
    .argument("[name]", "only this target, unit or object, which may be gone")
    .action(async (name, given) => {
      const { history } = await import("../commands/history.ts");
      exit(await history(name, given, context));
    });

  // FLEETWRIGHT_LISTEN is the daemon's, and often means every address. It must not open this page to the network.
  addCommand(program, "ui", "serve a web page that shows the fleet, from the status branch", [
    ...withVariables([...flags.statusSource(), ...flags.forge().filter((option) => option.name() !== "forge-api-url")]),
    flags.pageAddress("--listen", "where to serve the page", "127.0.0.1:8081"),
    flags.pageHosts("--allow-host"),
    flags.duration("--interval <duration>", "how often to poll a remote repository while the page is open", "15s"),
  ]).action(async (given) => {
    const { ui } = await import("../commands/ui.ts");
    exit(await ui(given, context));
  });

  addCommand(program, "kubeconfig", "print the kubeconfig of a cluster, which is a credential", [
    flags.dir(),
    ...withVariables([...flags.statusSource("the files in --dir"), flags.branch(), flags.path()]),
    ...flags.kubeconfig(),
  ])
    .argument("<name>", "the end of a cluster's name, such as store-05")
    .action(async (name, given) => {
      const { kubeconfig } = await import("../commands/kubeconfig.ts");
      exit(await kubeconfig(name, given, context));
    });
}
