// Statuses made by hand, and a real status branch that holds them.

import { execFileSync } from "node:child_process";
import { createRepo, GIT_ENV } from "./repo.ts";

export const UPGRADE = { revision: "b".repeat(40), subject: "Upgrade the stores", author: "Ana Lima" };
export const clusterId = (name) => `Cluster.x/shops/${name}`;

export function clusterStatus(name, fields = {}) {
  return {
    name: clusterId(name),
    provider: "x",
    category: "cluster",
    health: "ready",
    message: "",
    since: "2020-01-01T00:00:00Z",
    version: { running: ["1.33"], wanted: "1.33" },
    machines: { ready: 3, wanted: 3 },
    ...fields,
  };
}

export function targetStatus(fields = {}) {
  return {
    formatVersion: 1,
    fleet: "stores",
    target: "ams",
    path: "",
    revision: "a".repeat(40),
    appliedRevision: "a".repeat(40),
    state: "synced",
    message: "Everything in git is applied.",
    units: [],
    drift: [],
    held: [],
    failed: [],
    waiting: [],
    pending: [],
    findings: [],
    ...fields,
  };
}

/** An upgrade to 1.34 in which two clusters wait for store-05. `canary` are the fields of that one. */
export function upgrading(canary = { health: "progressing", message: "replacing a machine" }) {
  const reason = "It waits for the canary store-05.";
  const waiters = ["store-01", "store-02"];
  const hasFailed = canary.health === "failed";
  const waitingFields = { version: { running: ["1.33"], wanted: "1.34" }, applying: { state: "waiting", reason } };
  const rollout = {
    ...UPGRADE,
    state: hasFailed ? "halted" : "running",
    message: hasFailed ? "The canary has failed. Push a fix." : "The canary is upgrading.",
    startedAt: "2020-01-02T00:00:00Z",
    progressedAt: "2020-01-02T00:00:00Z",
    clusters: [
      { name: clusterId("store-05"), wave: 1, canary: true, state: hasFailed ? "failed" : "running" },
      ...waiters.map((name, index) => ({ name: clusterId(name), wave: index + 2, state: "waiting", reason })),
    ],
  };
  return targetStatus({
    ...UPGRADE,
    state: "waiting",
    message: "2 objects waiting. Nothing to do, unless it lasts.",
    units: [
      ...waiters.map((name) => clusterStatus(name, waitingFields)),
      clusterStatus("store-05", {
        version: { running: ["1.33", "1.34"], wanted: "1.34" },
        machines: { ready: 1, wanted: 3 },
        change: UPGRADE,
        ...canary,
      }),
    ],
    waiting: waiters.map((name) => ({ object: clusterId(name), reason })),
    rollouts: [rollout],
  });
}

export const FAILED_CANARY = { health: "failed", message: "a node did not join" };

/** The files of one commit, for these statuses. */
export function filesOf(...statuses) {
  return Object.fromEntries(
    statuses.map((each) => [`targets/${each.target}/status.json`, JSON.stringify(each, null, 2)]),
  );
}

/** A repository whose status branch has these commits, the oldest first. Each has `files`, and may have a time `at`. */
export function repoWithStatuses(commits) {
  const repo = createRepo({ "README.md": "config\n" });
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const stream = commits.map(({ files, at = Date.now() }) => {
    const changes = Object.entries(files).map(([path, text]) =>
      text === null ? `D ${path}\n` : `M 100644 inline ${path}\n${data(text)}`,
    );
    const committer = `committer Test <test@example.com> ${Math.floor(at / 1000)} +0000`;
    return `commit refs/heads/fleet-status\n${committer}\n${data("status")}${changes.join("")}\n`;
  });
  execFileSync("git", ["-C", repo.origin, "fast-import", "--quiet"], { env: GIT_ENV, input: stream.join("") });
  return repo;
}
