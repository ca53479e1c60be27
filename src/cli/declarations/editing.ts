// Declares the commands that write to a working tree.

import { Option } from "commander";
import { STARTERS } from "../commands/starters.ts";
import * as flags from "../flags.ts";
import { addCommand, type Declaring } from "./add-command.ts";
import { withVariables } from "./variables.ts";

export function declareEditing({ program, context, exit }: Declaring): void {
  const editingFlags = () => [flags.dir(), flags.status(), flags.target(), flags.follow(), flags.format()];

  addCommand(program, "upgrade", "raise the version of clusters in the working tree, and print the plan", [
    new Option("--to <version>", "the version of Kubernetes, such as v1.34.1").makeOptionMandatory(),
    new Option(
      "--base <rev>",
      "the git revision that the plan compares with; default: HEAD, or with --status the upstream branch",
    ),
    ...editingFlags(),
  ])
    .argument("[names...]", "the clusters; default: all")
    .action(async (names, given) => {
      const { upgrade } = await import("../commands/upgrade.ts");
      exit(await upgrade(names, given, context));
    });

  addCommand(
    program,
    "approve",
    "add the approvals that plan prints to fleetwright.yaml, or remove those that are spent",
    [
      new Option("--base <rev>", "the git revision that it would merge into"),
      new Option("--expedite", "add the approvals that skip stages, turns and windows instead"),
      new Option("--prune", "remove the approvals that the status branch shows as spent").conflicts("expedite"),
      ...editingFlags(),
      ...withVariables(flags.statusSource()),
    ],
  )
    .argument("[names...]", "the clusters, servers or objects, such as store-05 or shop/web")
    .action(async (names, given) => {
      const { approve } = await import("../commands/approve.ts");
      exit(await approve(names, given, context));
    });

  addCommand(program, "init [dir]", "write a starter repository, or propose settings for one that has manifests", [
    new Option("--provider <name>", "what the starter describes; default: kubernetes").choices(Object.keys(STARTERS)),
    new Option("--write", "save the proposed settings"),
  ]).action(async (dir, given) => {
    const { init } = await import("../commands/init.ts");
    exit(await init(dir ?? ".", given, context));
  });

  addCommand(program, "vendor [dir]", "download the remote charts and resources, and store them in the repository", [
    ...flags.vendor(),
    flags.follow(),
    flags.format(),
  ]).action(async (dir, given) => {
    const { vendorRemotes } = await import("../commands/vendor.ts");
    exit(await vendorRemotes(dir ?? ".", given, context));
  });
}
