// A temporary git repository with the real daemon on it, and a folder in place of the clusters.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const root = join(import.meta.dirname, "..", "..");

// The user's own git settings, such as signing or hooks, have no business here.
const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
const identity = ["-c", "user.name=Demo", "-c", "user.email=demo@example.com"];
const PATIENCE_MS = 120_000;

export function git(folder, ...args) {
  return execFileSync("git", ["-C", folder, ...identity, ...args], { env, encoding: "utf8", stdio: "pipe" }).trim();
}

export function edit(file, from, to) {
  writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
}

export function createWorkspace() {
  const home = mkdtempSync(join(tmpdir(), "fleetwright-demo-"));
  const [origin, work, live, log] = ["fleet.git", "work", "live", "daemon.log"].map((name) => join(home, name));
  git(home, "init", "--bare", "--initial-branch=main", origin);
  git(home, "init", "--initial-branch=main", work);
  git(work, "remote", "add", "origin", origin);
  let daemon;

  function statusOf(target) {
    try {
      return JSON.parse(git(origin, "show", `fleet-status:targets/${target}/status.json`));
    } catch {
      // The daemon has not reported on it yet.
      return undefined;
    }
  }

  /** Waits until `find` returns something. */
  async function until(find) {
    const deadline = Date.now() + PATIENCE_MS;
    while (Date.now() < deadline && daemon.exitCode === null) {
      const found = find();
      if (found) return found;
      await sleep(100);
    }
    throw new Error(`The daemon did not get there. Its log is ${log}`);
  }

  return {
    home,
    origin,
    work,
    live,
    log,
    until,
    push(message) {
      git(work, "add", "--all");
      git(work, "commit", "--message", message);
      git(work, "push", "--set-upstream", "origin", "main");
      return git(work, "rev-parse", "HEAD");
    },
    /** Waits until a target's status on the branch passes a test. */
    statusWhere: (target, test) =>
      until(() => {
        const status = statusOf(target);
        return status && test(status) ? status : undefined;
      }),
    /** Returns the function that stops it. */
    startDaemon(...more) {
      const flags = [
        "--repo",
        origin,
        "--directory",
        live,
        "--cache-dir",
        join(home, "cache"),
        "--listen",
        "127.0.0.1:0",
      ];
      const stdio = ["ignore", "ignore", openSync(log, "w")];
      daemon = spawn(process.execPath, [join(root, "dist", "cli.js"), "run", ...flags, ...more], { env, stdio });
      const exited = once(daemon, "exit");
      return async () => {
        daemon.kill("SIGTERM");
        await exited;
      };
    },
  };
}
