// Checks the vCenters, machines and static addresses of an install-config for vSphere.

import { repeats } from "../../../lib/collections.ts";
import { isAddress } from "../../../lib/ip.ts";
import { listAt, numberAt, type Path, stringAt, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { count, didYouMean, quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster, Pool } from "../clusters.ts";
import { type Flaw, info, inSite, onCluster, under, WARNING } from "./define.ts";
import { failureDomainFlaws, failureDomainsOf, type VCenter, vCentersOf } from "./vsphere-topology.ts";

/** What newer releases assume for cpus and for coresPerSocket. */
const DEFAULT_CORES = 4;

export const vsphereRules: Rule[] = [
  onCluster(
    info("vsphere", "error", "The installer or vCenter would refuse it.", "Correct the setting."),
    (cluster) => [
      ...vCenterFlaws(cluster),
      ...failureDomainFlaws(cluster),
      ...cluster.pools.flatMap((pool) => under(pool.machinePath, [...cpuFlaws(pool), ...zoneFlaws(cluster, pool)])),
      ...hostCountFlaws(cluster),
      ...under(inSite(cluster), [...hostFlaws(cluster), ...nodeNetworkFlaws(cluster)]),
    ],
    ["vsphere"],
  ),
];

/** A server that is mistaken for a URL may hold a password, so it is never quoted. */
function* vCenterFlaws(cluster: Cluster): Iterable<Flaw> {
  const vCenters = vCentersOf(cluster);
  if (vCenters.length === 0)
    yield [inSite(cluster, "vcenters"), "is not set: only the agent-based installer can work without it", WARNING];
  for (const vCenter of vCenters) {
    const { server, datacenters, pathOf } = vCenter;
    if (!server) yield [pathOf("server"), "is required"];
    else if (!isAddress(server) && checkDnsSubdomain(server))
      yield [pathOf("server"), "must be a lower-case host name or an address, without a scheme or port"];
    yield* credentialFlaws(vCenter);
    if (datacenters.length === 0) yield [pathOf("datacenters"), "must name a datacenter"];
  }
}

function* credentialFlaws({ hasUser, hasPassword, pathOf }: VCenter): Iterable<Flaw> {
  if (!hasUser && !hasPassword)
    yield [pathOf("user"), "and the password are not set, so they must be added before the install", WARNING];
  else if (!hasUser || !hasPassword) yield [pathOf(hasUser ? "password" : "user"), "is required"];
}

function* cpuFlaws({ ownMachine }: Pool): Iterable<Flaw> {
  const cpus = numberAt(ownMachine, "cpus");
  const cores = numberAt(ownMachine, "coresPerSocket");
  if ((cpus || DEFAULT_CORES) % (cores || DEFAULT_CORES) === 0) return;
  // The defaults differ between releases.
  const unsure = { ...WARNING, fix: "Write both cpus and coresPerSocket." };
  if (cpus && cores) yield [["cpus"], `is ${cpus}, which is no multiple of coresPerSocket, ${cores}`];
  else if (cpus) yield [["cpus"], `is no multiple of the default coresPerSocket, ${DEFAULT_CORES}`, unsure];
  else yield [["coresPerSocket"], `does not divide the default cpus, ${DEFAULT_CORES}`, unsure];
}

function* domainReferenceFlaws(cluster: Cluster, path: Path, name: string): Iterable<Flaw> {
  const known = failureDomainsOf(cluster).map((domain) => domain.name);
  // The installer gives this name to the failure domain that it makes from the older fields.
  if (known.length === 0) known.push("generated-failure-domain");
  if (!known.includes(name))
    yield [path, `${quote(name)} is not the name of one of the failureDomains`, { fix: didYouMean(name, known) }];
}

function* zoneFlaws(cluster: Cluster, { ownMachine }: Pool): Iterable<Flaw> {
  const zones = listAt(ownMachine, "zones").map(String);
  for (const [index, zone] of zones.entries()) {
    yield* domainReferenceFlaws(cluster, ["zones", index], zone);
    if (checkDnsSubdomain(zone) || /^\d/.test(zone))
      yield [["zones", index], `${quote(zone)} must be a lower-case DNS name that starts with a letter`];
  }
  for (const [[index]] of repeats(zones.entries(), ([, zone]) => zone))
    yield [["zones", index], "is a duplicate, which newer releases refuse", WARNING];
}

function* hostCountFlaws(cluster: Cluster): Iterable<Flaw> {
  if (!cluster.site.hosts) return;
  const { controlPlane, compute } = cluster.config;
  const wanted = {
    bootstrap: 1,
    "control-plane": controlPlane.replicas,
    compute: compute.reduce((sum, { replicas }) => sum + replicas, 0),
  };
  for (const [role, replicas] of Object.entries(wanted)) {
    const hosts = listAt(cluster.site, "hosts").filter((host) => stringAt(host, "role") === role).length;
    if (hosts !== replicas)
      yield [
        inSite(cluster, "hosts"),
        `has ${count(hosts, "host")} with the role ${role}, and needs exactly ${replicas}`,
      ];
  }
}

function* hostFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site } = cluster;
  for (const path of findFields(site, ["/hosts/*/failureDomain"]))
    yield* domainReferenceFlaws(cluster, path, String(valueAt(site, ...path)));
  for (const path of findFields(site, ["/hosts/*/networkDevice/gateway", "/hosts/*/networkDevice/nameservers/*"])) {
    const address = String(valueAt(site, ...path));
    if (address && !isAddress(address)) yield [path, `${quote(address)} is not an IP address`];
  }
}

function* nodeNetworkFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site } = cluster;
  const known = [site.network, ...failureDomainsOf(cluster).flatMap(({ topology }) => topology.networks ?? [])];
  for (const path of findFields(site, ["/nodeNetworking/*/network"])) {
    if (!known.includes(valueAt(site, ...path))) yield [path, "is not among the networks of the failureDomains"];
  }
}
