// `npm start`: the real daemon on a temporary git copy of example-repo/, with a folder in place of the clusters.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, mkdtempSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const root = join(import.meta.dirname, "..");
const cli = join(root, "dist", "cli.js");
const home = mkdtempSync(join(tmpdir(), "fleetwright-demo-"));
const [origin, work, live, log] = ["fleet.git", "work", "live", "daemon.log"].map((name) => join(home, name));
const siteFile = join(work, "sites", "ams", "site.yaml");
const liveSite = join(live, "ams", "ConfigMap", "platform", "site.yaml");

// The user's own git settings, such as signing or hooks, have no business here.
const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
const identity = ["-c", "user.name=Demo", "-c", "user.email=demo@example.com"];
const git = (folder, ...args) =>
  execFileSync("git", ["-C", folder, ...identity, ...args], { env, encoding: "utf8", stdio: "pipe" }).trim();
const edit = (file, from, to) => writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
const indent = (text) => text.replace(/^(?=.)/gm, "   ");

function push(message) {
  git(work, "add", "--all");
  git(work, "commit", "--message", message);
  git(work, "push", origin, "main");
  return git(work, "rev-parse", "HEAD");
}

/** Waits until a target's status on the branch passes a test. */
async function statusWhere(target, test) {
  for (let tries = 0; tries < 300 && daemon.exitCode === null; tries++) {
    const file = `fleet-status:targets/${target}/status.json`;
    const exists =
      git(origin, "branch", "--list", "fleet-status") && git(origin, "ls-tree", "fleet-status", `targets/${target}`);
    const status = exists && JSON.parse(git(origin, "show", file));
    if (status && test(status)) return status;
    await sleep(100);
  }
  throw new Error(`The daemon did not get there. Its log is ${log}`);
}

function liveLevel() {
  return /LOG_LEVEL: .*/.exec(readFileSync(liveSite, "utf8"))[0];
}

async function tour(first) {
  console.log("1. First sync");
  for (const target of ["ams", "lis"]) {
    const { state, units } = await statusWhere(target, (status) => status.appliedRevision === first);
    console.log(indent(`${target}: ${state}, ${units.length} units`));
  }

  console.log("2. A pushed change: LOG_LEVEL becomes debug in ams");
  edit(siteFile, "LOG_LEVEL: info", "LOG_LEVEL: debug");
  const change = push("Log more in Amsterdam");
  await statusWhere("ams", (status) => status.appliedRevision === change);
  console.log(indent(`the live object now has ${liveLevel()}`));

  console.log("3. A hand edit: someone sets the live LOG_LEVEL to error");
  edit(liveSite, "LOG_LEVEL: debug", "LOG_LEVEL: error");
  const { drift } = await statusWhere("ams", (status) => status.drift[0]?.corrected);
  console.log(indent(`drift at ${drift[0].fields[0].path} was corrected; the live object has ${liveLevel()} again`));

  console.log("4. A new row in cloud/google.csv: the cluster search");
  appendFileSync(join(work, "cloud", "google.csv"), "search,10.131.0.0/16,10.31.0.0/22,4\n");
  const row = push("Add a cluster for search");
  const { units } = await statusWhere("ams", (status) => status.appliedRevision === row);
  const { name, machines } = units.find((unit) => unit.name.endsWith("/search"));
  console.log(indent(`${name} exists, and wants ${machines.wanted} machines`));
  const addons = await statusWhere("ams.clusters.search", (status) => status.appliedRevision === row);
  console.log(indent(`it is the target ${addons.target}, and has its add-on ${addons.units[0].name}`));

  console.log("5. A bad commit: one server gets another's MAC, and LOG_LEVEL becomes warn");
  edit(join(work, "sites", "ams", "hardware.csv"), "02:00:00:10:00:22", "02:00:00:10:00:21");
  edit(siteFile, "LOG_LEVEL: debug", "LOG_LEVEL: warn");
  const bad = push("Replace a network card");
  const { findings } = await statusWhere("ams", (status) => status.state === "invalid");
  await statusWhere("lis", (status) => status.appliedRevision === bad);
  console.log(indent(`refused: ${findings[0].file}:${findings[0].line}: ${findings[0].message}`));
  console.log(indent(`nothing of it was applied; the live object still has ${liveLevel()}`));
}

cpSync(join(root, "example-repo"), work, { recursive: true });
git(home, "init", "--bare", "--initial-branch=main", origin);
git(work, "init", "--initial-branch=main");
const first = push("Describe the fleet");
const flags = ["--repo", origin, "--directory", live, "--cache-dir", join(home, "cache"), "--listen", "127.0.0.1:0"];
const daemon = spawn(process.execPath, [cli, "run", ...flags], {
  env,
  stdio: ["ignore", "ignore", openSync(log, "w")],
});
const exited = once(daemon, "exit");
try {
  await tour(first);
} finally {
  daemon.kill("SIGTERM");
  await exited;
}

console.log(`\nThe status branch's README.md:\n\n${indent(git(origin, "show", "fleet-status:README.md"))}`);
console.log(`\nIts history:\n\n${indent(git(origin, "log", "--format=%s", "fleet-status"))}`);
console.log(`
The files are in ${home}:
   work/        the config repository's working copy
   fleet.git/   its remote, with the branch fleet-status
   live/        the embedded target: one YAML file per object
   daemon.log   what the daemon logged

Try:  node dist/cli.js validate ${work}
      node dist/cli.js status --repo ${origin}`);
