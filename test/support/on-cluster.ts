// A fleet whose target is a real API server, behind a recording proxy.

import { startApiProxy } from "./api-proxy.ts";
import { createFleet } from "./cli.ts";

let fleets = 0;

/** A fleet with a namespace of its own, on a cluster that no longer knows the previous test's. `files` gets that namespace. */
export async function fleetOn(cluster, files) {
  const ns = `test-${++fleets}`;
  await forgetInventory(cluster);
  await cluster.create("/api/v1/namespaces", { metadata: { name: ns } });
  const proxy = await startApiProxy(cluster);
  const fleet = createFleet(files(ns), ["--kubeconfig", proxy.kubeconfig]);
  const path = (plural, name = "", api = "v1") =>
    `/${api === "v1" ? "api" : "apis"}/${api}/namespaces/${ns}/${plural}${name && `/${name}`}`;
  const { sync } = fleet;
  return Object.assign(fleet, {
    ns,
    proxy,
    path,
    live: (...where) => cluster.get(path(...where)),
    /** Also returns this pass's writes. */
    async sync(...extra) {
      proxy.requests.length = 0;
      return { ...(await sync(...extra)), writes: proxy.writes() };
    },
  });
}

export function forgetInventory(cluster) {
  return cluster.remove("/api/v1/namespaces/fleetwright-system/configmaps");
}

export function deletions({ writes }) {
  return writes.filter((write) => write.startsWith("DELETE"));
}

export function heldNames({ status }) {
  return status.held.map(({ object }) => object);
}
