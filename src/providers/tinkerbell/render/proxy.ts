// Says how a cluster's HTTP proxy reaches the installer and the container runtime, and which addresses bypass it.

import { type Cluster, endpointOf } from "../clusters.ts";

const LOCAL = ["localhost", "127.0.0.1", ".svc"];

function rangesOf({ spec: { clusterNetwork } }: Cluster): string[] {
  return [...(clusterNetwork?.pods?.cidrBlocks ?? []), ...(clusterNetwork?.services?.cidrBlocks ?? [])];
}

/** What an installed node reaches directly. */
export function bypassedOnNode(cluster: Cluster): string[] {
  const own = cluster.spec.proxyConfiguration?.noProxy ?? [];
  return [...rangesOf(cluster), ...own, ...LOCAL, endpointOf(cluster), cluster.datacenter?.spec.tinkerbellIP ?? ""];
}

/** What the action that downloads the image reaches directly. `tinkerbells` are the addresses that serve the install. */
export function bypassedByInstaller(cluster: Cluster, tinkerbells: readonly string[]): string[] {
  const own = cluster.spec.proxyConfiguration?.noProxy ?? [];
  return [...own, ...rangesOf(cluster), endpointOf(cluster), ...tinkerbells];
}

/** Empty if the cluster has no proxy. */
export function proxyVariables({ spec }: Cluster, bypassed: readonly string[]): Record<string, string> {
  if (!spec.proxyConfiguration) return {};
  const { httpProxy = "", httpsProxy = "" } = spec.proxyConfiguration;
  return { HTTP_PROXY: httpProxy, HTTPS_PROXY: httpsProxy, NO_PROXY: bypassed.join(",") };
}
