// Reads the vCenters and failure domains of an install-config, in both their forms, and checks the failure domains.

import { repeats } from "../../../lib/collections.ts";
import { listAt, type Path, stringAt, valueAt } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Cluster } from "../clusters.ts";
import type { FailureDomain, Topology } from "../types.ts";
import { type Flaw, inSite, under, WARNING } from "./define.ts";

/** The fields of the platform block that stood for the one vCenter, before there was a list. */
const OLDER_VCENTER = { server: "vCenter", user: "username", password: "password", datacenters: "datacenter" };
/** Likewise for the one topology. */
const OLDER_TOPOLOGY: Readonly<Record<string, string>> = { computeCluster: "cluster", datastore: "defaultDatastore" };
/** The folder of the inventory that each kind of object is in, below its datacenter. */
const INVENTORY_FOLDERS = [
  ["computeCluster", "host"],
  ["datastore", "datastore"],
  ["folder", "vm"],
  ["resourcePool", "host"],
] as const;

export interface VCenter {
  server: string | undefined;
  hasUser: boolean;
  hasPassword: boolean;
  datacenters: string[];
  pathOf(field: keyof typeof OLDER_VCENTER): Path;
}

export function failureDomainsOf({ site }: Cluster): FailureDomain[] {
  return listAt(site, "failureDomains") as FailureDomain[];
}

export function vCentersOf(cluster: Cluster): VCenter[] {
  const { site } = cluster;
  const listed = listAt(site, "vcenters").map(
    (vCenter, index): VCenter => ({
      server: stringAt(vCenter, "server"),
      hasUser: valueAt(vCenter, "user") !== undefined,
      hasPassword: valueAt(vCenter, "password") !== undefined,
      datacenters: listAt(vCenter, "datacenters").map(String),
      pathOf: (field) => inSite(cluster, "vcenters", index, field),
    }),
  );
  if (listed.length > 0 || !Object.values(OLDER_VCENTER).some((field) => site[field])) return listed;
  const datacenters = [
    stringAt(site, "datacenter"),
    ...failureDomainsOf(cluster).map((each) => each.topology.datacenter),
  ];
  return [
    {
      server: stringAt(site, "vCenter"),
      hasUser: site.username !== undefined,
      hasPassword: site.password !== undefined,
      datacenters: datacenters.filter((name) => name !== undefined),
      pathOf: (field) => inSite(cluster, OLDER_VCENTER[field]),
    },
  ];
}

export function* failureDomainFlaws(cluster: Cluster): Iterable<Flaw> {
  const domains = failureDomainsOf(cluster);
  const at = (index: number, ...path: Path) => inSite(cluster, "failureDomains", index, ...path);
  if (domains.length === 0) yield* under(inSite(cluster), olderTopologyFlaws(cluster));
  for (const [index, domain] of domains.entries()) {
    yield* under(at(index), [...serverFlaws(cluster, domain), ...typeFlaws(domain)]);
    yield* under(at(index, "topology"), topologyFlaws(cluster, domain.topology));
  }
  for (const [[index]] of repeats(domains.entries(), ([, { name }]) => name))
    yield [at(index, "name"), "is a duplicate, which newer releases refuse", WARNING];
  for (const [[index]] of repeats(domains.entries(), ([, { region, zone }]) => `${region}\n${zone}`))
    yield [at(index, "zone"), "is used twice in its region, which newer releases refuse", WARNING];
}

function* olderTopologyFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site } = cluster;
  if (!site.datacenter) {
    if (site.vcenters)
      yield [["failureDomains"], "is not set: only the agent-based installer can work without it", WARNING];
    return;
  }
  if (!site.defaultDatastore) yield [["defaultDatastore"], "is required, unless failureDomains is set"];
  if (site.network && !site.cluster)
    yield [["cluster"], "is not set, which newer releases refuse beside network", WARNING];
  const topology = Object.fromEntries(
    INVENTORY_FOLDERS.map(([field]) => [field, stringAt(site, OLDER_TOPOLOGY[field] ?? field)]),
  );
  for (const [field, fault] of pathFaults(topology, String(site.datacenter)))
    yield [[OLDER_TOPOLOGY[field] ?? field], fault];
}

function* serverFlaws(cluster: Cluster, { server, topology: { datacenter } }: FailureDomain): Iterable<Flaw> {
  const vCenters = vCentersOf(cluster);
  const vCenter = vCenters.find((each) => each.server === server);
  if (!server) {
    if (!cluster.site.vCenter) yield [["server"], "is required"];
  } else if (!vCenter) {
    yield [["server"], "is not the server of one of the vcenters"];
  } else if (datacenter && vCenter.datacenters.length > 0 && !vCenter.datacenters.includes(datacenter)) {
    const fault = `${quote(datacenter)} is not among its vCenter's datacenters, which newer releases refuse`;
    yield [["topology", "datacenter"], fault, WARNING];
  }
}

function* typeFlaws({ regionType, zoneType, topology }: FailureDomain): Iterable<Flaw> {
  if (regionType && !zoneType) yield [["regionType"], "needs zoneType too"];
  else if (regionType === "ComputeCluster" && zoneType !== "HostGroup")
    yield [["zoneType"], "must be HostGroup, as the region is a ComputeCluster"];
  if (zoneType && !regionType) yield [["zoneType"], "needs regionType too"];
  if (zoneType === "HostGroup" && !topology.hostGroup)
    yield [["zoneType"], "is HostGroup, which needs topology.hostGroup"];
}

function* topologyFlaws({ site }: Cluster, topology: Topology): Iterable<Flaw> {
  const datacenter = topology.datacenter ?? stringAt(site, "datacenter");
  if (!datacenter) yield [["datacenter"], "is required"];
  if (!topology.datastore) yield [["datastore"], "is required"];
  // With the older fields, the machines may be the user's own, or the network may be given there.
  if (!site.vCenter && !topology.computeCluster) yield [["computeCluster"], "is required"];
  if (!site.vCenter && !topology.networks?.length) yield [["networks"], "must name a network"];
  if (topology.template && site.clusterOSImage) yield [["template"], "cannot stand beside clusterOSImage"];
  for (const [field, fault] of datacenter ? pathFaults(topology, datacenter) : []) yield [[field], fault];
}

/** A datacenter may be in a folder, so the installer compares these names by containment. */
function* pathFaults(topology: Topology, datacenter: string): Iterable<[field: string, fault: string]> {
  for (const [field, folder] of INVENTORY_FOLDERS) {
    const path = topology[field];
    // The installer completes a bare name, except that of a resource pool.
    if (!path || (!path.startsWith("/") && field !== "resourcePool")) continue;
    const [, owner = "", rest] = new RegExp(`^/(.*?)/${folder}/(.*)$`).exec(path) ?? [];
    const isInDatacenter = folder === "host" ? datacenter.includes(owner) : path.includes(datacenter);
    if (rest === undefined) yield [field, `must be a full path that starts with /${datacenter}/${folder}/`];
    else if (!isInDatacenter) yield [field, `is not in the datacenter ${quote(datacenter)}`];
    else if (field === "resourcePool" && !isInCluster(rest, topology))
      yield [field, "must be a path below its compute cluster, such as /DATACENTER/host/CLUSTER/Resources"];
  }
}

function isInCluster(pathBelowHost: string, { computeCluster }: Topology): boolean {
  const [cluster = "", ...pool] = pathBelowHost.split("/");
  // A bare name may lie in any folder, which only vCenter can tell.
  if (!computeCluster?.startsWith("/")) return pool.length > 0;
  return pool.length > 0 && computeCluster.includes(cluster);
}
