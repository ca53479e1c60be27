// What servers, their BMCs and EKS Anywhere's clusters are known by on the network.

import { canonicalAddress, canonicalMac } from "../../lib/ip.ts";
import { listAt, numberAt, stringAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import type { Identity } from "../../model/identity.ts";
import { endpointIdentity } from "../cluster-api/traits.ts";

/** The port of IPMI, which a BMC Machine gets if it names none. */
const DEFAULT_BMC_PORT = 623;

export function identitiesOfHardware(hardware: KubeObject): Identity[] {
  const identities: Identity[] = [];
  for (const networkInterface of listAt(hardware, "spec", "interfaces")) {
    const mac = stringAt(networkInterface, "dhcp", "mac");
    const address = stringAt(networkInterface, "dhcp", "ip", "address");
    if (mac) identities.push(`MAC ${canonicalMac(mac) ?? mac}`);
    if (address) identities.push(`address ${canonicalAddress(address)}`);
  }
  return identities;
}

/** Virtual BMCs share a host, and differ in their port. */
export function identitiesOfBmc(machine: KubeObject): Identity[] {
  const host = stringAt(machine, "spec", "connection", "host");
  if (!host) return [];
  const port = numberAt(machine, "spec", "connection", "port") || DEFAULT_BMC_PORT;
  const suffix = port === DEFAULT_BMC_PORT ? "" : `:${port}`;
  return [`BMC ${canonicalAddress(host)}${suffix}`];
}

/** The endpoint is a virtual address on the servers' network, so no server may have it either. */
export function identitiesOfCluster(cluster: KubeObject): Identity[] {
  const host = stringAt(cluster, "spec", "controlPlaneConfiguration", "endpoint", "host");
  return host ? [endpointIdentity(host), `address ${canonicalAddress(host)}`] : [];
}
