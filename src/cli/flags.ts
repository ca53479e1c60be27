// The flags that several commands share.

import { InvalidArgumentError, Option } from "commander";
import { isCidr } from "../lib/ip.ts";
import { SOPS_KEY_KINDS } from "../manifest/sops.ts";
import type { ForgeKind } from "../report/links.ts";
import { FORGES } from "../report/links.ts";
import {
  parseAge,
  parseAuthor,
  parseBranch,
  parseDelay,
  parseFolder,
  parseHttpUrl,
  parseKeyKinds,
  parseList,
  parseListen,
} from "./flag-values.ts";

export interface FormatFlag {
  format: "text" | "json";
}

export interface FollowFlag {
  follow?: boolean | undefined;
}

export interface TargetFlag extends FollowFlag {
  target: string[];
}

export interface ClusterFlags extends TargetFlag {
  kubeconfig?: string;
  context?: string;
  directory?: string;
  sopsKeys?: string[];
  adopt?: boolean;
  allowNetwork?: string[];
}

export interface RepoFlags {
  repo: string;
  branch?: string;
  statusBranch: string;
  gitCaFile?: string;
  sshKeyFile?: string;
  sshKnownHosts?: string;
}

export interface StatusSourceFlags extends Omit<RepoFlags, "repo"> {
  repo?: string;
}

export const LISTS = ["clusters", "servers", "operators", "targets", "drift", "rollouts"] as const;

export const SHELLS = ["bash", "zsh", "fish"] as const;

export interface ReconcileFlags extends RepoFlags, ClusterFlags {
  forge?: ForgeKind;
  forgeUrl?: string;
  forgeApiUrl?: string;
  statusAuthor?: { name: string; email: string };
  statusSigningKey?: string;
  commitStatus?: boolean;
  trustedKeys?: string;
  path: string;
  cacheDir?: string;
  reportOnly?: boolean;
}

export function duration(flags: string, description: string, fallback: string): Option {
  return new Option(flags, description).argParser(parseDelay).default(parseDelay(fallback), fallback);
}

export function format(...more: readonly string[]): Option {
  return new Option("--format <format>", "how to print the result").choices(["text", "json", ...more]).default("text");
}

export function target(): Option {
  return new Option("--target <name>", "only this target; repeat it, or separate names with commas")
    .argParser((names: string, earlier: string[]) => [...earlier, ...parseList(names)])
    .default([], "all");
}

export function follow(): Option {
  return new Option("--follow", "read what Flux or Argo CD would apply, if fleetwright.yaml lists no targets");
}

export function allowNetwork(what = "addresses"): Option {
  return new Option(
    "--allow-network <cidr>",
    `contact only ${what} in this range; repeat it, or separate ranges with commas`,
  ).argParser((text: string, earlier: string[] = []) => {
    const ranges = parseList(text);
    if (!ranges.every(isCidr)) throw new InvalidArgumentError("Write a range such as 10.20.8.0/24.");
    return [...earlier, ...ranges];
  });
}

export function dir(): Option {
  return new Option("--dir <dir>", "the folder that holds the fleet").default(".");
}

export function vendor(): Option[] {
  return [
    new Option("--check", "only verify the stored copies, offline").conflicts("update"),
    new Option("--update", "resolve version ranges and branches anew, and accept changed content"),
    new Option("--allow-host <host>", "download only from this host; repeat it for more").argParser(
      (hosts: string, earlier: string[] = []) => [...earlier, ...parseList(hosts)],
    ),
    new Option("--credentials <file>", "logins by host, as in Docker's config.json; default: helm's registry file"),
    new Option("--ca-file <file>", "the CA certificates to trust in place of the system's"),
  ];
}

export function listen(): Option {
  const address = "127.0.0.1:8080";
  return new Option("--listen <host:port>", "where to serve health, metrics and the webhook")
    .argParser(parseListen)
    .default(parseListen(address), address);
}

export function pageAddress(name: string, description: string, fallback?: string): Option {
  const option = new Option(`${name} <host:port>`, description).argParser(parseListen);
  return fallback ? option.default(parseListen(fallback), fallback) : option;
}

export function pageHosts(name: string): Option {
  const description = "a name under which a proxy serves the web page; repeat it, or separate names with commas";
  return new Option(`${name} <name>`, description).argParser((text: string, earlier: string[] = []) => {
    const names = parseList(text);
    if (!names.every((each) => /^[\w.-]+$/.test(each))) {
      throw new InvalidArgumentError("Write a name such as fleet.example.com, without https:// or a port.");
    }
    return [...earlier, ...names];
  });
}

export function cluster(): Option[] {
  return [
    ...kubeconfig(),
    new Option("--directory <dir>", "use a folder in place of a cluster"),
    new Option(
      "--sops-keys <kinds>",
      `the kinds of key to decrypt with, of ${SOPS_KEY_KINDS.join(", ")}; default: age, if its key is in the environment`,
    ).argParser(parseKeyKinds),
    allowNetwork("workload clusters"),
    new Option("--adopt", "take over from another fleet, Flux or Argo CD"),
  ];
}

export function kubeconfig(): Option[] {
  return [
    target(),
    follow(),
    new Option("--kubeconfig <file>", "default: KUBECONFIG, ~/.kube/config, or the pod's service account"),
    new Option("--context <name>", "the kubeconfig context of targets that name none"),
  ];
}

export function repo(): Option[] {
  return [
    new Option("--repo <url|path>", "the config repository").makeOptionMandatory(),
    branch(),
    ...statusBranchAccess(),
  ];
}

export function branch(): Option {
  return new Option("--branch <name>", "default: the remote's HEAD").argParser(parseBranch);
}

/** For the commands that only read the status branch. */
export function statusSource(fallback = "this checkout's origin"): Option[] {
  return [new Option("--repo <url|path>", `the config repository; default: ${fallback}`), ...statusBranchAccess()];
}

export function since(): Option {
  return new Option("--since <duration>", "how far to go back, such as 12h or 30d; default: to the start").argParser(
    parseAge,
  );
}

function statusBranchAccess(): Option[] {
  return [
    new Option("--status-branch <name>", "the branch that holds the reports")
      .argParser(parseBranch)
      .default("fleet-status"),
    gitCaFile(),
    new Option("--ssh-key-file <file>", "the deploy key; default: ssh's own"),
    new Option("--ssh-known-hosts <file>", "the host keys to accept; default: ssh's own"),
  ];
}

export function forge(): Option[] {
  return [
    new Option("--forge <kind>", "default: told from the host's name; Forgejo is gitea").choices(FORGES),
    new Option("--forge-url <url>", "the repository's page, where that does not follow from --repo"),
    new Option("--forge-api-url <url>", "the root of its API, such as https://example.com/gitlab/api/v4").argParser(
      parseHttpUrl,
    ),
  ];
}

export interface StatusFlag extends FollowFlag {
  status?: string;
}

export function status(): Option {
  const description = "compare each unit with the commit that this status branch says it was last applied from";
  return new Option("--status [ref]", description).preset("origin/fleet-status");
}

export function pullRequest(): Option {
  return new Option("--pr <number>", "the pull request; default: the CI job's").argParser((text) => {
    if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Write its number.");
    return Number(text);
  });
}

export function gitCaFile(): Option {
  return new Option("--git-ca-file <file>", "the CA certificates to trust for the repository");
}

export function path(): Option {
  return new Option("--path <folder>", "the repository's sub-folder that holds the fleet")
    .argParser(parseFolder)
    .default("", "its root");
}

export function reconcile(): Option[] {
  return [
    ...repo(),
    path(),
    ...cluster(),
    new Option("--cache-dir <dir>", "where to keep the clone; default: ~/.cache/fleetwright"),
    ...forge(),
    new Option(
      "--commit-status",
      "set a commit status for each target, and post each rollout's outcome on its pull request",
    ),
    new Option("--status-author <name-and-email>", "the author of status commits").argParser(parseAuthor),
    new Option("--status-signing-key <file>", "sign status commits with this private SSH or PGP key"),
    new Option("--trusted-keys <file>", "apply only a commit that one of these SSH or PGP keys has signed"),
    new Option("--report-only", "write the status branch, never the cluster"),
  ];
}
