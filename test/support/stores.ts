// A chain of stores: nine equal bare-metal clusters on one target, of which store-05 is the canary.

import { fleetwright } from "./cli.ts";
import { eksa, image, machineConfig, machineRef } from "./eksa.ts";
import { fleetInDirectory } from "./in-directory.ts";
import { CSV_HEADER, row, settings } from "./objects.ts";
import { scratch } from "./programs.ts";
import { git, writeFiles } from "./repo.ts";

export const STORES = Array.from({ length: 9 }, (_, index) => `store-0${index + 1}`);
export const CANARY = "store-05";
export const OTHERS = STORES.filter((name) => name !== CANARY);
export const storeId = (name) => `Cluster.anywhere.eks.amazonaws.com/fra/${name}`;

function store(name, version, workers) {
  const ranges = { pods: { cidrBlocks: ["192.168.0.0/16"] }, services: { cidrBlocks: ["10.96.0.0/12"] } };
  const endpoint = { host: `10.20.0.2${name.slice(-2)}` };
  return [
    eksa("Cluster", name, {
      kubernetesVersion: version,
      managementCluster: { name: "mgmt" },
      datacenterRef: { kind: "TinkerbellDatacenterConfig", name },
      clusterNetwork: { cniConfig: { cilium: {} }, ...ranges },
      controlPlaneConfiguration: { count: 1, endpoint, machineGroupRef: machineRef(`${name}-cp`) },
      workerNodeGroupConfigurations: [{ name: "web", count: workers, machineGroupRef: machineRef(`${name}-web`) }],
    }),
    eksa("TinkerbellDatacenterConfig", name, { tinkerbellIP: "10.20.0.250", osImageURL: image(version) }),
    ...["cp", "web"].map((type) => machineConfig(`${name}-${type}`, { hardwareSelector: { type } })),
  ];
}

/** The files of these stores. Each has four machines, unless it is given fewer workers. */
export function storesAt(version, names = STORES, workers = 3) {
  return Object.fromEntries(names.map((name) => [`${name}.yaml`, store(name, version, workers)]));
}

/** 12 servers for control planes, and 30 for workers. `changes` are by row number, and null leaves a row out. */
export function storeServers(changes = {}) {
  const rows = Array.from({ length: 42 }, (_, index) => index + 1)
    .filter((number) => changes[number] !== null)
    .map((number) => {
      const labels = number <= 12 ? "type=cp" : "type=web";
      return `${row(number, { labels, bmc_username: "", bmc_password: "", ...changes[number] })},login`;
    });
  return { "hardware.csv": `${[`${CSV_HEADER},bmc_secret`, ...rows].join("\n")}\n` };
}

export function storeSettings(target = {}, spec = {}) {
  const rollout = { first: [`*/${CANARY}`], maxConcurrent: 3 };
  return settings({ targets: [{ name: "ams", rollout, ...target }], ...spec });
}

export const CHAIN = { ...storeSettings(), ...storeServers(), ...storesAt("1.33") };

/** The chain on the embedded target, applied by `sync`. `inCheckout` runs a command as a pull request's job would. */
export async function runningChain(files = CHAIN) {
  const fleet = fleetInDirectory(files);
  await fleet.sync();
  git(fleet.work, "remote", "add", "origin", fleet.origin);
  function inCheckout(command, edits, ...flags) {
    git(fleet.work, "fetch", "origin");
    writeFiles(fleet.work, edits);
    return fleetwright([command, fleet.work, "--base", "origin/main", ...flags]);
  }
  async function plan(edits) {
    const { code, stdout } = await inCheckout("plan", edits, "--status", "--format", "json");
    return { code, ...JSON.parse(stdout) };
  }
  return Object.assign(fleet, { inCheckout, plan });
}

/** Commits another status.json to the status branch. `change` gets the present one, and returns the next. */
export function rewriteStatus(fleet, change, target = "ams") {
  const clone = scratch();
  git(clone, "clone", "--branch", "fleet-status", fleet.origin, ".");
  writeFiles(clone, {
    [`targets/${target}/status.json`]: JSON.stringify(change(structuredClone(fleet.status(target)))),
  });
  git(clone, "commit", "--all", "--allow-empty", "--message", "rewrite");
  git(clone, "push");
}

/** Plays the controller: the store has finished its last change, or has failed at it. */
export function finishStore(fleet, name, failureMessage = undefined) {
  const conditions = [{ type: "Ready", status: failureMessage ? "False" : "True" }];
  const report = (cluster) => {
    cluster.status = {
      observedGeneration: cluster.metadata.generation ?? 0,
      conditions,
      ...(failureMessage && { failureMessage }),
    };
  };
  fleet.edit(storeId(name), report, "ams");
}
