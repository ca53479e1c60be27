// Checks the hosts of an install-config for bare metal.

import { repeats } from "../../../lib/collections.ts";
import { canonicalMac } from "../../../lib/ip.ts";
import { listAt, type Path, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { count, didYouMean, quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { FORMATS } from "../../../validate/formats.ts";
import { isDisabled } from "../capabilities.ts";
import type { Cluster } from "../clusters.ts";
import type { Host } from "../types.ts";
import { type Flaw, info, inSite, onCluster, under, WARNING } from "./define.ts";

const ROLES = ["master", "arbiter", "worker"];
const BMC_DRIVERS = [
  ...["ipmi", "libvirt", "ibmc", "irmc", "idrac", "ilo4", "ilo5"],
  ...["redfish", "idrac-redfish", "ilo5-redfish"],
  ...["redfish-virtualmedia", "idrac-virtualmedia", "ilo4-virtualmedia", "ilo5-virtualmedia"],
];
/** Matches the BMC drivers that cannot turn secure boot on. An address without a scheme is IPMI's. */
const WITHOUT_SECURE_BOOT = /^(?:ipmi|libvirt|idrac|ibmc)(?:\+https?)?:\/\/|^[^/]*$/;

export const hostRules: Rule[] = [
  onCluster(
    info("too-few-hosts", "error", "Every replica is installed on a host of its own.", "Add hosts, or lower replicas."),
    function* (cluster) {
      // Without the Machine API, the installer does not count the hosts.
      const severity = isDisabled(cluster.config, "MachineAPI") ? WARNING : {};
      const [hosts, path] = [hostsOf(cluster), inSite(cluster, "hosts")];
      let free = hosts.filter(({ role = "" }) => !ROLES.includes(role)).length;
      if (hosts.length === 0) {
        yield [path, "is empty: only the agent-based installer can work without hosts", WARNING];
        return;
      }
      for (const { name, replicas } of cluster.pools) {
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
