// Checks an install-config for AWS.

import { repeats } from "../../../lib/collections.ts";
import { listAt, objectAt, stringAt } from "../../../lib/json.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster, Pool } from "../clusters.ts";
import { needsOwnCredentials } from "./clouds.ts";
import { type Flaw, info, inSite, onCluster, under, WARNING } from "./define.ts";

const WITH_IOPS = ["gp3", "io1", "io2"];
const MOST_TAGS = 25;
const TAG_TEXT = /^[\w+,./:;<=>?@\p{Z}-]*$/u;
const MOST_INGRESS_SUBNETS = 10;
const EXTERNAL_LB = "ControlPlaneExternalLB";
const INTERNAL_LB = "ControlPlaneInternalLB";
const NEEDED_ROLES = ["ClusterNode", "BootstrapNode", "IngressControllerLB", INTERNAL_LB];
/** Red Hat publishes no image in the secret regions, or in China. */
const WITHOUT_IMAGES = ["us-iso-east-1", "us-iso-west-1", "us-isob-east-1", "cn-north-1", "cn-northwest-1"];

export const awsRules: Rule[] = [
  onCluster(
    info("aws", "error", "The installer or AWS would refuse it.", "Correct the setting."),
    (cluster) => [
      ...awsNetworkFlaws(cluster),
      ...under(inSite(cluster, "vpc", "subnets"), subnetRoleFlaws(cluster)),
      ...awsTagFlaws(cluster),
      ...imageFlaws(cluster),
      ...cluster.pools.flatMap((pool) => [...volumeFlaws(pool), ...under(pool.machinePath, placementFlaws(pool))]),
    ],
    ["aws"],
  ),
];

function* awsNetworkFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site, pools } = cluster;
  const subnets = listAt(site, "vpc", "subnets");
  for (const [[index, subnet]] of repeats(subnets.entries(), ([, each]) => stringAt(each, "id")))
    yield [inSite(cluster, "vpc", "subnets", index, "id"), `is a duplicate of ${stringAt(subnet, "id")}`];
  const needingSubnets = [
    ...(site.hostedZone ? [inSite(cluster, "hostedZone")] : []),
    ...pools
      .filter(({ machine }) => machine.additionalSecurityGroupIDs?.length)
      .map(({ machinePath }) => [...machinePath, "additionalSecurityGroupIDs"]),
  ];
  for (const path of subnets.length === 0 ? needingSubnets : [])
    yield [path, "needs existing subnets, under platform.aws.vpc.subnets"];
  if (site.hostedZoneRole && (!site.hostedZone || needsOwnCredentials(cluster)))
    yield [inSite(cluster, "hostedZoneRole"), "needs hostedZone, and credentialsMode Manual or Passthrough"];
  if (site.lbType === "Classic" && String(site.ipFamily).startsWith("DualStack"))
    yield [inSite(cluster, "lbType"), "cannot be Classic with dual stack"];

  const endpoints = listAt(site, "serviceEndpoints");
  for (const [[index]] of repeats(endpoints.entries(), ([, each]) => stringAt(each, "name")))
    yield [inSite(cluster, "serviceEndpoints", index, "name"), "is a duplicate"];
  for (const [index, endpoint] of endpoints.entries()) {
    // The installer reads a bare host as https.
    if (!/^(?:https:\/\/)?[\w.-]+(?::\d+)?\/?$/.test(stringAt(endpoint, "url") ?? ""))
      yield [inSite(cluster, "serviceEndpoints", index, "url"), "must be an https URL without a path"];
  }
}

function* awsTagFlaws(cluster: Cluster): Iterable<Flaw> {
  const tags = Object.entries(objectAt(cluster.site, "userTags"));
  if (tags.length > MOST_TAGS)
    yield [inSite(cluster, "userTags"), `has ${tags.length} tags, and the limit is ${MOST_TAGS}`];
  for (const [key, value] of tags) {
    const path = inSite(cluster, "userTags", key);
    if (/^name$|^(?:[^/]*\.)?(?:kubernetes|openshift)\.io\//i.test(key)) yield [path, "is a reserved tag"];
    if (key === "" || key.length > 128) yield [path, "must have a key of 1 to 128 characters"];
    if (value === "" || String(value).length > 256) yield [path, "must have a value of 1 to 256 characters"];
    // Older releases check the characters only of tags that are propagated.
    if (!TAG_TEXT.test(key + String(value)))
      yield [
        path,
        "may have only letters, digits, spaces and _+,-./:;<=>?@",
        cluster.site.propagateUserTags ? {} : WARNING,
      ];
  }
}

function* volumeFlaws({ machine, machinePath }: Pool): Iterable<Flaw> {
  const { type = "gp3", iops, throughput } = machine.rootVolume ?? {};
  const at = (field: string) => [...machinePath, "rootVolume", field];
  if (iops && !WITH_IOPS.includes(type)) yield [at("iops"), `cannot be set for volume type ${type}`];
  if (throughput && type !== "gp3") yield [at("throughput"), `cannot be set for volume type ${type}, only for gp3`];
  else if (throughput && throughput * 4 > (iops || 3000))
    yield [at("throughput"), `may be at most a quarter of iops, which is ${iops || 3000}`];
}

function* subnetRoleFlaws({ site, config }: Cluster): Iterable<Flaw> {
  const subnets = listAt(site, "vpc", "subnets").map((subnet) =>
    listAt(subnet, "roles").map((role) => stringAt(role, "type")),
  );
  const given = subnets.flat();
  if (given.length === 0) return;
  const isPrivate = config.publish === "Internal";
  for (const [index, roles] of subnets.entries()) {
    const fault = rolesFault(roles, isPrivate);
    if (fault) yield [[index, "roles"], fault];
  }
  const missing = [...NEEDED_ROLES, ...(isPrivate ? [] : [EXTERNAL_LB])].filter((role) => !given.includes(role));
  if (missing.length > 0) yield [[], `needs a subnet with the role ${missing.join(", and one with ")}`];
  if (given.filter((role) => role === "IngressControllerLB").length > MOST_INGRESS_SUBNETS)
    yield [[], `may have at most ${MOST_INGRESS_SUBNETS} subnets with the role IngressControllerLB`];
}

function rolesFault(roles: readonly (string | undefined)[], isPrivate: boolean): string | undefined {
  if (roles.length === 0) return "is required, as other subnets have roles";
  if (new Set(roles).size < roles.length) return "has a role twice";
  if (roles.includes("EdgeNode") && roles.length > 1) return "cannot have another role beside EdgeNode";
  if (!roles.includes(EXTERNAL_LB)) return undefined;
  if (isPrivate) return `cannot have ${EXTERNAL_LB}, as publish is Internal`;
  return roles.includes(INTERNAL_LB) ? `cannot have both ${EXTERNAL_LB} and ${INTERNAL_LB}` : undefined;
}

function* imageFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site, pools } = cluster;
  if (WITHOUT_IMAGES.includes(String(site.region)) && pools.some(({ machine }) => !machine.amiID))
    yield [inSite(cluster, "region"), "has no published image, so every pool needs an amiID"];
}

function* placementFlaws({ name, machine }: Pool): Iterable<Flaw> {
  const { cpuOptions, hostPlacement } = machine;
  if (cpuOptions && Object.keys(cpuOptions).length === 0) yield [["cpuOptions"], "is empty", { fix: "Remove it." }];
  if (!hostPlacement) return;
  if (name !== "worker") yield [["hostPlacement"], "can be set only on the pool worker"];
  const hasHosts = listAt(hostPlacement, "dedicatedHost").length > 0;
  if (hasHosts !== (hostPlacement.affinity === "DedicatedHost"))
    yield [["hostPlacement"], "must list dedicatedHost with the affinity DedicatedHost, and only then"];
}
