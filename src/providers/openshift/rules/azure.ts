// Checks the platform block of an install-config for Azure.

import { repeats } from "../../../lib/collections.ts";
import { parseRange } from "../../../lib/ip.ts";
import { listAt, objectAt, type Path, stringAt } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster } from "../clusters.ts";
import { azureMachineFlaws } from "./azure-machines.ts";
import { type Flaw, info, inSite, onCluster, WARNING } from "./define.ts";

const CLOUDS_WITH_TAGS = ["AzurePublicCloud", "AzureUSGovernmentCloud"];
const TAG_KEY = /^[a-z](?:[\w.-]{0,126}\w)?$/i;
const TAG_VALUE = /^[\w+,./:;<=>?@-]{1,256}$/;
const RESERVED_TAG = /^(?:name$|kubernetes\.io|openshift\.io|microsoft|azure|windows)/i;
const RESERVED_IN_NAME = /^login|microsoft|windows/;
const RESERVED_NAMES = new Set(
  `access azure bing bizspark biztalk cortana directx dotnet dynamics excel exchange forefront groove hololens hyperv
  kinect lync msdn o365 office office365 onedrive onenote outlook powerpoint sharepoint skype visio visualstudio
  web.config xbox`.split(/\s+/),
);

export const azureRules: Rule[] = [
  onCluster(
    info("azure", "error", "The installer or Azure would refuse it.", "Correct the setting."),
    (cluster) =>
      [nameFlaws, networkFlaws, outboundFlaws, ipv6Flaws, tagFlaws, cloudFlaws, azureMachineFlaws].flatMap((check) => [
        ...check(cluster),
      ]),
    ["azure"],
  ),
];

/** Older installers leave these to Azure, which refuses them in the names of public endpoints. */
function* nameFlaws({ name, config }: Cluster): Iterable<Flaw> {
  const word = RESERVED_IN_NAME.exec(name)?.[0];
  if (!word && !RESERVED_NAMES.has(name)) return;
  const isCertain = word !== undefined && config.publish === "External";
  yield [
    ["metadata", "name"],
    `has the word ${word ?? name}, which Azure reserves`,
    { fix: "Choose another name.", ...(!isCertain && WARNING) },
  ];
}

/** The older fields add to the list. */
function subnetsOf(cluster: Cluster): { name: string | undefined; role: string | undefined; path: Path }[] {
  const listed = listAt(cluster.site, "subnets").map((subnet, index) => ({
    name: stringAt(subnet, "name"),
    role: stringAt(subnet, "role"),
    path: inSite(cluster, "subnets", index),
  }));
  const older = Object.entries({ controlPlaneSubnet: "control-plane", computeSubnet: "node" }).map(([field, role]) => ({
    name: stringAt(cluster.site, field),
    role,
    path: inSite(cluster, field),
  }));
  return [...listed, ...older.filter(({ name }) => name)];
}

function* networkFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site, config } = cluster;
  if (config.publish !== "Internal" && !site.baseDomainResourceGroupName)
    yield [
      inSite(cluster, "baseDomainResourceGroupName"),
      "is required unless publish is Internal",
      { fix: "Name the resource group of the base domain's DNS zone." },
    ];
  const subnets = subnetsOf(cluster);
  // Releases with only the older fields let both roles share a subnet.
  for (const [{ name, path }] of repeats(subnets, (subnet) => subnet.name))
    yield [path, `names subnet ${name} again, which newer releases refuse`, site.subnets ? {} : WARNING];
  for (const { path } of subnets.filter(({ role }) => role === "control-plane").slice(1))
    yield [path, "is a second subnet for the control plane, which can have only one"];

  const given = site.virtualNetwork ? inSite(cluster, "virtualNetwork") : subnets[0]?.path;
  if (!given) return;
  const missing = ["virtualNetwork", "networkResourceGroupName"].filter((field) => !site[field]);
  if (!subnets.some(({ role }) => role === "control-plane")) missing.push("a control plane subnet");
  if (!subnets.some(({ role }) => role === "node")) missing.push("a compute subnet");
  if (missing.length > 0) yield [given, `needs ${missing.join(" and ")} too`];
}

function* outboundFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site, config } = cluster;
  const type = site.outboundType;
  const path = inSite(cluster, "outboundType");
  if (type === "UserDefinedRouting" && !site.virtualNetwork)
    yield [path, "is UserDefinedRouting, which needs an existing virtualNetwork"];
  if (type !== "NATGatewaySingleZone" && type !== "NATGatewayMultiZone") return;
  if (config.publish === "Internal" || config.operatorPublishingStrategy?.ingress === "Internal")
    yield [path, `cannot be ${type} while ingress is published as Internal`];
  const nodeSubnets = subnetsOf(cluster).filter(({ role }) => role === "node").length;
  if (type === "NATGatewaySingleZone" && nodeSubnets > 1)
    yield [path, `is ${type}, which takes only one compute subnet`];
  if (type === "NATGatewayMultiZone" && nodeSubnets === 1)
    yield [path, `is ${type}, which needs several compute subnets`];
}

function* ipv6Flaws(cluster: Cluster): Iterable<Flaw> {
  const networks = cluster.config.networking.machineNetwork.map(({ cidr }) => parseRange(cidr));
  const list = ["networking", "machineNetwork"];
  if (networks.every((range) => range?.isIPv6)) yield [list, "needs an IPv4 range on azure"];
  if (String(cluster.site.ipFamily).startsWith("DualStack") && !networks.some((range) => range?.isIPv6))
    yield [inSite(cluster, "ipFamily"), "is dual stack, which needs an IPv6 range in networking.machineNetwork"];
  for (const [index, range] of networks.entries()) {
    if (range?.isIPv6 && (range.bits >= 64 || range.bits % 4 !== 0))
      yield [[...list, index, "cidr"], "must have a prefix that is shorter than /64 and a multiple of 4, such as /56"];
  }
}

function* tagFlaws(cluster: Cluster): Iterable<Flaw> {
  const tags = Object.entries(objectAt(cluster.site, "userTags"));
  const cloud = stringAt(cluster.site, "cloudName") ?? "AzurePublicCloud";
  if (tags.length > 0 && !CLOUDS_WITH_TAGS.includes(cloud))
    yield [inSite(cluster, "userTags"), `cannot be used on ${cloud}`];
  for (const [key, value] of tags) {
    const path = inSite(cluster, "userTags", key);
    if (RESERVED_TAG.test(key)) yield [path, "is a reserved tag"];
    if (!TAG_KEY.test(key))
      yield [
        path,
        "must have a key of up to 128 letters, digits and _.- that starts with a letter, and ends with no . or -",
      ];
    if (!TAG_VALUE.test(String(value)))
      yield [path, "must have a value of 1 to 256 letters, digits and _+,-./:;<=>?@ without spaces"];
  }
  for (const [[key], [first]] of repeats(tags, ([each]) => each.toLowerCase()))
    yield [inSite(cluster, "userTags", key), `is a duplicate of ${quote(first)}, as Azure ignores letter case`];
}

/** Azure Stack has settings of its own, and lacks others. */
function* cloudFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site, config } = cluster;
  if (site.cloudName !== "AzureStackCloud") {
    for (const field of ["armEndpoint", "clusterOSImage"].filter((each) => site[each]))
      yield [inSite(cluster, field), "can be set only with cloudName: AzureStackCloud"];
    return;
  }
  if (!site.armEndpoint) yield [inSite(cluster, "armEndpoint"), "is required on Azure Stack"];
  if (site.outboundType && site.outboundType !== "Loadbalancer")
    yield [inSite(cluster, "outboundType"), "must be Loadbalancer on Azure Stack"];
  for (const field of ["customerManagedKey", "userProvisionedDNS"].filter((each) => site[each]))
    yield [inSite(cluster, field), "cannot be set on Azure Stack"];
  if (site.allowSharedKeyAccess === false)
    yield [inSite(cluster, "allowSharedKeyAccess"), "cannot be false on Azure Stack"];
  if (config.credentialsMode === "Passthrough") yield [["credentialsMode"], "must be Manual on Azure Stack"];
}
