// Measures, for each command, what the saved bytecode saves. Run it after `npm run build`.
// It compares processor time in interleaved runs, so that other load on the machine hits every build alike.

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "..");
const RUNS = Number(process.env.BENCH_RUNS ?? 21);

const home = mkdtempSync(join(tmpdir(), "fleetwright-bench-"));
const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };

/** It counts all threads of the command, but not the git programs that the command starts. */
const REPORT_TIME = `process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  require("node:fs").writeSync(2, "microseconds " + (user + system));
});`;
const preload = join(home, "report-time.cjs");

const SYNC = "sync --repo fleet --directory live";
/** The commands that need no server. */
const COMMANDS = [
  "validate --no-cache fleet",
  "validate fleet",
  "render fleet",
  "explain",
  "init unconfigured",
  "plan fleet --base HEAD",
  "diff fleet --directory live",
  SYNC,
  "status --repo fleet",
];

/** Each changes the bytecode files of its own copy of the build. The others are compared with the first. */
const BUILDS = {
  "as built": () => {},
  "none for the bundle": ({ bundle }) => remove(bundle),
  "none for the validators": ({ validators }) => remove(validators),
  "the other variant": ({ bundle: [one, other] }) => {
    renameSync(one, `${one}.swap`);
    renameSync(other, one);
    renameSync(`${one}.swap`, other);
  },
};

function remove(files) {
  for (const file of files) rmSync(file);
}

/** Returns the folder of the copy. */
function copyBuild(name, change) {
  const copy = join(home, name);
  for (const part of ["dist", "schemas", "package.json"]) {
    cpSync(join(ROOT, part), join(copy, part), { recursive: true });
  }
  const dist = join(copy, "dist");
  const bytecode = readdirSync(dist, { recursive: true }).filter((path) => path.endsWith(".bytecode"));
  const startingWith = (start) => bytecode.filter((path) => path.startsWith(start)).map((path) => join(dist, path));
  change({ bundle: startingWith("main.js"), validators: startingWith("validators") });
  return copy;
}

function createFleets() {
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
  const git = (...args) => execFileSync("git", ["-C", "fleet", ...identity, ...args], { cwd: home, env });
  cpSync(join(ROOT, "example-repo"), join(home, "fleet"), { recursive: true });
  git("init", "--quiet");
  git("add", "--all");
  git("commit", "--quiet", "--message", "Describe the fleet");
  cpSync(join(ROOT, "example-repo"), join(home, "unconfigured"), { recursive: true });
  rmSync(join(home, "unconfigured", "fleetwright.yaml"));
}

function millisecondsOf(build, command) {
  const args = ["--require", preload, join(build, "dist", "cli.js"), ...command.split(" ")];
  // In a shared cache, each build would replace the verdict of the one before.
  const call = { cwd: home, env: { ...env, XDG_CACHE_HOME: join(build, "cache") }, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, call);
  if (status !== 0) throw new Error(`${command} ended with ${status}:\n${stdout}${stderr}`);
  return Number(/microseconds (\d+)/.exec(stderr)[1]) / 1000;
}

function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** A build is compared with the first within each round, because the machine's speed drifts between rounds. */
function compare(builds, command) {
  const round = () => builds.map((build) => millisecondsOf(build, command));
  // This round fills the caches, and is not counted.
  round();
  const rounds = Array.from({ length: RUNS }, round);
  const [first, ...others] = Object.keys(BUILDS);
  console.log(`${command}, median of ${RUNS}`);
  console.log(`  ${first.padEnd(24)} ${median(rounds.map(([time]) => time)).toFixed(0)} ms`);
  for (const [index, name] of others.entries()) {
    const ratios = rounds.map((times) => times[index + 1] / times[0]);
    const slower = ratios.filter((ratio) => ratio > 1).length;
    console.log(`  ${name.padEnd(24)} ${median(ratios).toFixed(2)}x, slower in ${slower} rounds`);
  }
}

try {
  writeFileSync(preload, REPORT_TIME);
  createFleets();
  const builds = Object.entries(BUILDS).map(([name, change]) => copyBuild(name, change));
  // The first sync writes every object. The measured commands find nothing left to do.
  millisecondsOf(builds[0], SYNC);
  for (const command of COMMANDS) compare(builds, command);
} finally {
  rmSync(home, { recursive: true, force: true });
}
