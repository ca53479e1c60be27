// Runs the built command, once or as a daemon.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { devNull } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { ROOT, scratch } from "./programs.ts";
import { createRepo, GIT_ENV } from "./repo.ts";

export const CLI = join(ROOT, "dist", "cli.js");

/** Otherwise Node parses all of its public root certificates when it first meets a test's CA, which takes 50 ms. */
const NO_PUBLIC_ROOTS = { NODE_OPTIONS: "--use-openssl-ca", SSL_CERT_FILE: devNull };

/** Starts the built command. It gets no kubeconfig, proxy or credentials from whoever runs the tests. */
export function start(args, env = {}, cli = CLI) {
  const child = spawn(process.execPath, [cli, ...args], {
    env: { ...GIT_ENV, ...NO_PUBLIC_ROOTS, HOME: scratch(), ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const running = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (chunk) => {
      running[stream] += chunk;
    });
  }
  const done = once(child, "close").then(([code]) => ({ code, stdout: running.stdout, stderr: running.stderr }));
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return done;
  };
  onTestFinished(() => stop("SIGKILL"));
  return Object.assign(running, { done, stop, pid: child.pid, signal: (name) => child.kill(name) });
}

export function fleetwright(args, env, cli) {
  return start(args, env, cli).done;
}

/** The JSON of `plan`, for the edits in a working tree that are not committed yet. */
export async function planOf(folder, ...flags) {
  return JSON.parse((await fleetwright(["plan", folder, "--base", "HEAD", "--format", "json", ...flags])).stdout);
}

export async function startDaemon(args, env, cli) {
  // On leap days only, so that no full pass falls into a test that counts requests.
  const daemon = start(["run", "--listen", "127.0.0.1:0", "--schedule", "0 0 29 2 *", ...args], env, cli);
  const logs = () =>
    daemon.stderr
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await expect.poll(() => daemon.stderr).toContain('"started"');
  const { port } = logs().find(({ msg }) => msg === "started");
  return Object.assign(daemon, {
    logs,
    url: `http://127.0.0.1:${port}`,
    probe: async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).status,
  });
}

/** A repository, and the commands on it. `where` are the flags that choose the target. */
export function createFleet(files, where) {
  const repo = createRepo(files);
  const cache = scratch();
  const flags = ["--repo", repo.origin, "--cache-dir", cache, ...where];
  return Object.assign(repo, {
    cache,
    env: {},
    sync: async (...extra) => ({
      ...(await fleetwright(["sync", ...flags, ...extra], repo.env)),
      status: repo.status(),
    }),
    diff: (...extra) => fleetwright(["diff", repo.work, ...where, ...extra]),
    run: (...extra) => startDaemon([...flags, ...extra], repo.env),
    /** Pushes, then syncs. */
    change(changes, ...extra) {
      repo.push(changes);
      return repo.sync(...extra);
    },
  });
}
