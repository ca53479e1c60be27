// Checks the virtual addresses and hosts of a cluster in the user's own data centre.

import { groupBy, repeats } from "../../../lib/collections.ts";
import { canonicalAddress, canonicalMac, inRange, isAddress } from "../../../lib/ip.ts";
import { listAt, type Path, stringAt, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { count, didYouMean, quote, someOf } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { FORMATS } from "../../../validate/formats.ts";
import { isDisabled } from "../capabilities.ts";
import type { Cluster } from "../clusters.ts";
import type { Host } from "../types.ts";
import { type Flaw, info, inSite, onCluster, under, WARNING } from "./define.ts";
import { familyOf } from "./families.ts";
import { networksOf } from "./networks.ts";

export const VIP_LISTS = ["apiVIPs", "ingressVIPs"] as const;
const ROLES = ["master", "arbiter", "worker"];
const BMC_DRIVERS = [
  ...["ipmi", "libvirt", "ibmc", "irmc", "idrac", "ilo4", "ilo5"],
  ...["redfish", "idrac-redfish", "ilo5-redfish"],
  ...["redfish-virtualmedia", "idrac-virtualmedia", "ilo4-virtualmedia", "ilo5-virtualmedia"],
];
/** Matches the BMC drivers that cannot turn secure boot on. An address without a scheme is IPMI's. */
const WITHOUT_SECURE_BOOT = /^(?:ipmi|libvirt|idrac|ibmc)(?:\+https?)?:\/\/|^[^/]*$/;

export const siteRules: Rule[] = [
  onCluster(
    info(
      "vip",
      "error",
      "The API and ingress each get an address that moves between the nodes.",
      "Choose free addresses in the machine network.",
    ),
    (cluster) => [...vipFlaws(cluster), ...under(inSite(cluster), [...pairFlaws(cluster), ...vipOrderFlaws(cluster)])],
    ["baremetal", "openstack", "vsphere", "nutanix"],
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
      // Without the Machine API, the installer does not count the hosts.
      const severity = isDisabled(cluster.config, "MachineAPI") ? WARNING : {};
      const [hosts, path] = [hostsOf(cluster), inSite(cluster, "hosts")];
      let free = hosts.filter(({ role = "" }) => !ROLES.includes(role)).length;
      if (hosts.length === 0) yield [path, "is empty: only the agent-based installer can work without hosts", WARNING];
      for (const { name, replicas } of hosts.length > 0 ? cluster.pools : []) {
        const gap = Math.max(0, replicas - hosts.filter(({ role }) => role === name).length);
        if (gap > free)
          yield [
            path,
            `has ${count(replicas - gap + free, "host")} for ${count(replicas, `${name} replica`)}`,
            severity,
          ];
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
    (cluster) => [...hostFlaws(cluster), ...under(inSite(cluster), hostSettingFlaws(cluster))],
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

/** The settings that must agree with each other. */
function* pairFlaws({ site, platform }: Cluster): Iterable<Flaw> {
  const isManaged = stringAt(site, "loadBalancer", "type") !== "UserManaged";
  if (site.dnsRecordsType === "External" && isManaged)
    yield [
      ["dnsRecordsType"],
      "is External, which needs loadBalancer.type: UserManaged",
      { fix: "Set that, or remove it." },
    ];
  // On baremetal, the installer looks a missing address up in DNS.
  if (platform === "baremetal") return;
  const missing = VIP_LISTS.filter((list) => listAt(site, list).length === 0);
  const given = VIP_LISTS.find((list) => !missing.includes(list));
  if (given && missing.length > 0) yield [[given], `needs ${missing[0]} too`];
  if (!given && platform === "openstack" && !isManaged)
    yield [["loadBalancer", "type"], "is UserManaged, which needs apiVIPs and ingressVIPs"];
}

/** With dual stack, the addresses and every list of networks start with the same family. */
function* vipOrderFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site, platform, config } = cluster;
  if (new Set(config.networking.serviceNetwork.map(familyOf)).size < 2) return;
  const primaries = [...groupBy(networksOf(cluster), ({ list }) => list).values()].map(([first]) => first);
  for (const list of VIP_LISTS) {
    const families = listAt(site, list).map((vip) => familyOf(String(vip)));
    const other = primaries.find(({ cidr }) => familyOf(cidr) !== families[0]);
    if (families.length === 0 || !other) continue;
    // On nutanix the installer moves IPv4 to the front, as older releases do everywhere.
    const maySort = families.length === 2 && families[0] === "IPv6";
    if (maySort && platform === "nutanix") continue;
    const fault = `starts with an ${families[0]} address, and ${other.list} with an ${familyOf(other.cidr)} range`;
    yield [[list], fault, { fix: "List the same IP family first everywhere.", ...(maySort && WARNING) }];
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
    if (cluster.site.provisioningNetwork === "Disabled" && !/^[\w-]+-virtualmedia(?:\+https?)?:\/\//i.test(bmc.address))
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

function* hostSettingFlaws(cluster: Cluster): Iterable<Flaw> {
  for (const [index, { bootMode, bmc }] of hostsOf(cluster).entries()) {
    const driver = /^([\w-]+)(?:\+https?)?:\/\//.exec(bmc.address.toLowerCase())?.[1];
    if (driver && !BMC_DRIVERS.includes(driver))
      yield [
        ["hosts", index, "bmc", "address"],
        "has a scheme that names no BMC driver that we know",
        { ...WARNING, fix: didYouMean(driver, BMC_DRIVERS) ?? "Use a driver such as redfish-virtualmedia or ipmi." },
      ];
    if (bootMode === "UEFISecureBoot" && WITHOUT_SECURE_BOOT.test(bmc.address))
      yield [["hosts", index, "bootMode"], "needs a BMC driver that can turn secure boot on, such as redfish"];
  }
  for (const path of findFields(cluster.site, ["/hosts/*/networkConfig/interfaces/*/mtu"])) {
    if (typeof valueAt(cluster.site, ...path) !== "number")
      yield [path, "is not a number, which newer releases refuse", { ...WARNING, fix: "Write it without quotes." }];
  }
}
