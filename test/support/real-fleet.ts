// A daemon beside real Cluster API, and a view of what the controllers do that does not rely on the daemon's health.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI } from "./cli.ts";
import { scratch, startExecutable } from "./programs.ts";
import { createRepo, GIT_ENV } from "./repo.ts";

const CORE = "/apis/cluster.x-k8s.io/v1beta2";
const CONTROL = "/apis/controlplane.cluster.x-k8s.io/v1beta2";
const POLL_MS = 1000;
const PATIENCE_MS = 600_000;

/** Puts a cluster's files in a folder. Files that only `earlier` has are removed. */
export function inFolder(folder, files, earlier = {}) {
  const paths = Object.keys({ ...earlier, ...files });
  return Object.fromEntries(paths.map((path) => [`${folder}/${path}`, files[path] ?? null]));
}

/** Unlike the daemon of `createFleet`, this one may serve several tests. Call `stop` at the end. */
export function startFleet(cluster, files) {
  const repo = createRepo(files);
  const commits = [repo.first];
  const folder = scratch();
  const flags = ["--repo", repo.origin, "--kubeconfig", cluster.kubeconfig, "--cache-dir", scratch()];
  const stop = startExecutable(process.execPath, [CLI, "run", "--listen", "127.0.0.1:0", ...flags], folder, {
    ...GIT_ENV,
    HOME: folder,
  });
  return {
    stop,
    work: repo.work,
    status: repo.status,
    log: () => readFileSync(join(folder, "node.log"), "utf8"),
    push(changes) {
      commits.push(repo.push(changes));
      return commits.at(-1);
    },
    /** What the daemon says of a namespace's cluster. Undefined until it has reported on the commit or a later one. */
    reportOn(ns, commit) {
      const status = repo.status();
      if (commits.indexOf(status?.revision) < commits.indexOf(commit)) return undefined;
      // A pass that a newer commit cuts short reports the writes that it has not made as pending.
      const stops = [...status.held, ...status.failed, ...status.waiting, ...status.pending].filter(({ object }) =>
        object.includes(`/${ns}/`),
      );
      return { ...status.units.find(({ name }) => name === `Cluster.cluster.x-k8s.io/${ns}/shop`), stops };
    },
  };
}

export function conditionStatus(object, type) {
  return object.status?.conditions?.find((condition) => condition.type === type)?.status;
}

/** Of one namespace, or of all. */
export async function machinesIn(cluster, ns) {
  return (await cluster.get(`${CORE}${ns ? `/namespaces/${ns}` : ""}/machines`)).items;
}

/** Every part has seen its spec, and has as many running machines as it wants. Some may be out of date on purpose. */
export async function isAtRest(cluster, ns, machines) {
  const parts = [
    ...(await cluster.get(`${CONTROL}/namespaces/${ns}/kubeadmcontrolplanes`)).items,
    ...(await cluster.get(`${CORE}/namespaces/${ns}/machinedeployments`)).items,
  ];
  const wanted = parts.reduce((sum, { spec }) => sum + spec.replicas, 0);
  const isExcused = parts.some(({ spec }) => spec.paused || spec.rollout?.strategy?.type === "OnDelete");
  const isDone = (machine) =>
    !machine.metadata.deletionTimestamp &&
    conditionStatus(machine, "Ready") === "True" &&
    (isExcused || conditionStatus(machine, "UpToDate") === "True");
  return (
    parts.length > 0 &&
    parts.every(({ metadata, status }) => status?.observedGeneration === metadata.generation) &&
    machines.length === wanted &&
    machines.every(isDone)
  );
}

/** Calls `look` until it has returned true for `quietMs` on end. Only waiting can show that a controller does nothing. */
export async function untilQuiet(look, quietMs, describe) {
  const deadline = Date.now() + PATIENCE_MS;
  let lastBusy = Date.now();
  while (Date.now() - lastBusy <= quietMs) {
    if (Date.now() > deadline) throw new Error(`The controllers did not come to rest: ${describe()}`);
    await sleep(POLL_MS);
    if (!(await look())) lastBusy = Date.now();
  }
}
