// Asks a build for what scripts and dashboards rely on. Recording and testing use the same questions.

import { expect } from "vitest";
import { PASSWORD, startBmc } from "../bmc.ts";
import { fleetwright, startDaemon } from "../cli.ts";
import { custom, secret, settings } from "../objects.ts";
import { freePort, scratch } from "../programs.ts";
import { createRepo, git, writeFiles } from "../repo.ts";
import { tanzuFiles } from "../tanzu.ts";
import { startTmc } from "../tmc.ts";

function checkOut({ origin }, branch) {
  const folder = scratch();
  git(folder, "clone", "--quiet", "--branch", branch, origin, ".");
  return folder;
}

async function withLocalBmc(folder) {
  const { port } = await startBmc();
  const connection = {
    host: "127.0.0.1",
    insecureTLS: true,
    authSecretRef: { name: "local" },
    providerOptions: { redfish: { port } },
  };
  return writeFiles(folder, {
    "native/local-bmc.yaml": [
      custom("bmc.tinkerbell.org/v1alpha1", "Machine", ["local", "eksa-system"], { connection }),
      secret("local", "eksa-system", { username: "admin", password: PASSWORD }),
    ],
  });
}

/** By command, the arguments with which its JSON is asked for, given the embedded fleet's repository and folder. */
export const JSON_COMMANDS = {
  validate: (repo) => [checkOut(repo, "broken"), "--base", "origin/main"],
  plan: (repo) => [checkOut(repo, "proposal"), "--base", "origin/main"],
  diff: (repo, directory) => [checkOut(repo, "proposal"), "--directory", directory],
  status: (repo) => ["--repo", repo.origin],
  // Only the stand-in is in this range, so the fleet's own addresses are skipped.
  preflight: async (repo) => [
    await withLocalBmc(checkOut(repo, "main")),
    ...["--target", "native", "--allow-network", "127.0.0.1/32"],
  ],
};

export async function jsonOf(command, { repo, directory }, cli) {
  const args = await JSON_COMMANDS[command](repo, directory);
  const { code, stdout } = await fleetwright([command, ...args, "--format", "json"], {}, cli);
  return { exitCode: code, output: JSON.parse(stdout) };
}

export async function ruleIdsOf(cli) {
  const { stdout } = await fleetwright(["explain"], {}, cli);
  return stdout.match(/(?<=^ *)[a-z-]+\/[a-z-]+(?= )/gm).sort();
}

/** The items under a heading of a help text, each on one line. */
function helpItems(help, heading) {
  const section = help.split(`${heading}:\n`)[1]?.split("\n\n")[0] ?? "";
  return section.split(/^ {2}(?=\S)/m).flatMap((item) => item.replace(/\s+/g, " ").trim() || []);
}

function flagIn(item) {
  const [, name, value] = /(--[\w-]+)( <)?/.exec(item);
  const variable = /env: (\w+)/.exec(item)?.[1];
  const choices = /choices: ((?:"[^"]+"(?:, )?)+)/.exec(item)?.[1].match(/[^", ]+/g) ?? [];
  return [`${name}${value ? " VALUE" : ""}`, ...choices.map((choice) => `${name} ${choice}`), variable ?? []].flat();
}

/** One line for each command, and for each of its flags, their choices and their twins in the environment. */
export async function usageOf(cli, command = []) {
  const { stdout } = await fleetwright([...command, "--help"], {}, cli);
  const lines = helpItems(stdout, "Options")
    .flatMap(flagIn)
    .map((flag) => ["fleetwright", ...command, flag].join(" "));
  for (const item of helpItems(stdout, "Commands")) {
    const [name] = item.split(" ");
    if (name !== "help") lines.push(...(await usageOf(cli, [...command, name])));
  }
  return lines;
}

function metricsIn(text) {
  const metrics = {};
  for (const [, name, type] of text.matchAll(/^# TYPE (fleetwright_\w+) (\w+)$/gm)) {
    const sample = new RegExp(`^${name}(?:_count)?(\\{.*\\})? `, "m").exec(text);
    const labels = sample && ((sample[1] ?? "").match(/\w+(?==")/g) ?? []).sort();
    metrics[name] = { type, labels };
  }
  return metrics;
}

/**
 * Starts a daemon that gives every metric a sample: it applies a commit through an API, and fails to notify.
 * Returns a function that reads each metric's type and labels. The labels are null until there is a sample.
 */
export async function metricsReaderOf(cli) {
  const tmc = await startTmc();
  const repo = createRepo({
    ...settings({ targets: [{ name: "default", backend: "tmc" }] }),
    "cluster.yaml": tanzuFiles()["cluster.yaml"],
  });
  const env = { ...tmc.saas, FLEETWRIGHT_NOTIFY_URL: `http://127.0.0.1:${await freePort()}/` };
  const daemon = await startDaemon(["--repo", repo.origin], env, cli);
  // The time until a commit is applied is measured only from the second commit on.
  await expect.poll(() => repo.status()?.appliedRevision).toBe(repo.first);
  repo.push();
  return async () => metricsIn(await (await fetch(`${daemon.url}/metrics`)).text());
}
