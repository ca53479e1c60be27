import { repeats } from "../../../lib/collections.ts";
import {
  canonicalAddress,
  canonicalMac,
  compareAddresses,
  inRange,
  isAddress,
  isCidr,
  rangesOverlap,
} from "../../../lib/ip.ts";
import type { Path } from "../../../lib/json.ts";
import { listAt, stringAt } from "../../../lib/json.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { count, quote, someOf } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { FORMATS } from "../../../validate/formats.ts";
import type { Cluster } from "../clusters.ts";
import type { Host } from "../types.ts";
import type { Flaw } from "./define.ts";
import { info, inSite, onCluster, WARNING } from "./define.ts";
import { networksOf, overlapFlaw } from "./networks.ts";

// The platforms that stand in the user's own data centre.
export const VIP_LISTS = ["apiVIPs", "ingressVIPs"] as const;
const ROLES = ["master", "arbiter", "worker"];

export const siteRules: Rule[] = [
  onCluster(
    info(
      "vip",
      "error",
      "The API and ingress each get an address that moves between the nodes.",
      "Choose free addresses in the machine network.",
    ),
    vipFlaws,
    ["baremetal", "openstack", "vsphere", "nutanix"],
  ),
  onCluster(
    info("openstack", "error", "The installer or OpenStack would refuse it.", "Correct the setting."),
    function* (cluster) {
      for (const [index, server] of listAt(cluster.site, "externalDNS").entries()) {
        if (!isAddress(String(server)))
          yield [inSite(cluster, "externalDNS", index), `${quote(String(server))} is not an IP address`];
      }
      for (const {
        machine: { rootVolume, zones },
        machinePath,
      } of cluster.pools) {
        if (rootVolume && !rootVolume.types?.length) yield [[...machinePath, "rootVolume"], "needs types"];
        if (rootVolume && zones?.length && !rootVolume.zones?.length)
          yield [[...machinePath, "rootVolume"], "needs zones of its own, as its pool has zones"];
      }
    },
    ["openstack"],
  ),
  onCluster(
    info("libvirt", "error", "The installer connects to this URI.", "Write it like qemu+tcp://192.168.122.1/system."),
    function* (cluster) {
      if (!/^[a-z][a-z\d+.-]*:/i.test(String(cluster.site.URI))) yield [inSite(cluster, "URI"), "needs a scheme"];
    },
    ["libvirt"],
  ),
  onCluster(
    info("too-few-hosts", "error", "Every replica is installed on a host of its own.", "Add hosts, or lower replicas."),
    function* (cluster) {
      const [hosts, path] = [hostsOf(cluster), inSite(cluster, "hosts")];
      let free = hosts.filter(({ role = "" }) => !ROLES.includes(role)).length;
      if (hosts.length === 0) yield [path, "is empty: only the agent-based installer can work without hosts", WARNING];
      for (const { name, replicas } of hosts.length > 0 ? cluster.pools : []) {
        const gap = Math.max(0, replicas - hosts.filter(({ role }) => role === name).length);
        if (gap > free)
          yield [path, `has ${count(replicas - gap + free, "host")} for ${count(replicas, `${name} replica`)}`];
        free = Math.max(0, free - gap);
      }
    },
    ["baremetal"],
  ),
  onCluster(
    info(
      "host",
      "error",
      "A host is found by its MAC address and driven through its BMC. A wrong one reinstalls another server.",
      "Correct the host.",
    ),
    hostFlaws,
    ["baremetal"],
  ),
  onCluster(
    info(
      "provisioning-network",
      "error",
      "Hosts boot from this network, which must be apart from the machine network.",
      "Correct the provisioning settings.",
    ),
    provisioningFlaws,
    ["baremetal"],
  ),
];

export function hostsOf({ platform, site }: Cluster): Host[] {
  return platform === "baremetal" ? (listAt(site, "hosts") as Host[]) : [];
}

function* vipFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site, platform } = cluster;
  const isManaged = stringAt(site, "loadBalancer", "type") !== "UserManaged";
  for (const list of VIP_LISTS) {
    const vips = listAt(site, list).map(String);
    if (vips.length === 0 && platform === "baremetal")
      yield [
        inSite(cluster, list),
        "is not set, so the installer looks it up in DNS",
        { ...WARNING, fix: "Write the address." },
      ];
    if (new Set(vips.map((vip) => vip.includes(":"))).size < vips.length)
      yield [inSite(cluster, list), "may have one address, or one of each IP family"];
    for (const [index, vip] of vips.entries()) {
      const fault = isAddress(vip) ? isManaged && placementFault(cluster, list, vip) : "is not an IP address";
      if (fault) yield [inSite(cluster, list, index), `${quote(vip)} ${fault}`];
    }
  }
}

function placementFault(cluster: Cluster, list: string, vip: string): string | undefined {
  const { site, platform, config } = cluster;
  const isTheApis = listAt(site, "apiVIPs").some((other) => canonicalAddress(String(other)) === canonicalAddress(vip));
  if (list === "ingressVIPs" && isTheApis) return "is the API's VIP too";
  const ranges = config.networking.machineNetwork.map(({ cidr }) => cidr);
  if (!["baremetal", "openstack"].includes(platform) || ranges.some((cidr) => inRange(vip, cidr))) return undefined;
  return `is outside ${cluster.isWritten(["networking", "machineNetwork"]) ? "every machine network" : "the default machineNetwork"}: ${someOf(ranges)}`;
}

function* hostFlaws(cluster: Cluster): Iterable<Flaw> {
  const hosts = hostsOf(cluster);
  const at = (index: number, ...path: Path) => inSite(cluster, "hosts", index, ...path);
  for (const [index, { name, bootMACAddress, bmc }] of hosts.entries()) {
    if (checkDnsSubdomain(name)) yield [at(index, "name"), `${quote(name)} ${checkDnsSubdomain(name)}`];
    if (!FORMATS.mac?.validate(bootMACAddress))
      yield [at(index, "bootMACAddress"), `${quote(bootMACAddress)} is not a MAC address`];
    if (cluster.site.provisioningNetwork === "Disabled" && !/^[\w-]+-virtualmedia(?:\+https?)?:\/\//.test(bmc.address))
      yield [
        at(index, "bmc", "address"),
        "needs a virtualmedia scheme, as provisioningNetwork is Disabled",
        { fix: "Write it like redfish-virtualmedia://…." },
      ];
  }
  const keys: [Path, (host: Host) => string | undefined][] = [
    [["name"], ({ name }) => name],
    [["bootMACAddress"], ({ bootMACAddress }) => canonicalMac(bootMACAddress)],
    [["bmc", "address"], ({ bmc }) => bmc.address],
  ];
  for (const [path, keyOf] of keys) {
    for (const [[index], [first, { name }]] of repeats(hosts.entries(), ([, host]) => keyOf(host)))
      yield [
        at(index, ...path),
        `is a duplicate: host ${name} has it too`,
        { related: [cluster.at(at(first, ...path))] },
      ];
  }
}

function* provisioningFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site } = cluster;
  const own = { cidr: String(site.provisioningNetworkCIDR), path: inSite(cluster, "provisioningNetworkCIDR") };
  if (site.provisioningNetwork === "Disabled") return;
  if (!isCidr(own.cidr)) return yield [own.path, `${quote(own.cidr)} is not a CIDR`];
  for (const network of networksOf(cluster)) {
    if (network.list === "machineNetwork" && rangesOverlap(network.cidr, own.cidr))
      yield overlapFlaw(cluster, own, network);
  }
  yield* provisioningAddressFlaws(cluster, own.cidr);
}

function* provisioningAddressFlaws(cluster: Cluster, cidr: string): Iterable<Flaw> {
  const { site } = cluster;
  const ends = stringAt(site, "provisioningDHCPRange")
    ?.split(",")
    .map((end) => end.trim());
  const [start = "", end = ""] = ends ?? [];
  const hasRange = ends?.length === 2 && ends.every((each) => inRange(each, cidr));
  if (ends && !hasRange)
    yield [inSite(cluster, "provisioningDHCPRange"), `must be two addresses in ${cidr}, joined by a comma`];
  for (const field of ["bootstrapProvisioningIP", "clusterProvisioningIP"]) {
    const [address, path] = [String(site[field]), inSite(cluster, field)];
    if (!inRange(address, cidr)) yield [path, `${quote(address)} is not an address in ${cidr}`];
    else if (hasRange && compareAddresses(start, address) <= 0 && compareAddresses(address, end) <= 0)
      yield [inSite(cluster, "provisioningDHCPRange"), `holds ${address}, which is the ${field}`];
  }
}
