import { repeats } from "../../../lib/collections.ts";
import { listAt, objectAt, stringAt } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster, Pool } from "../clusters.ts";
import type { Flaw } from "./define.ts";
import { info, inSite, onCluster, WARNING } from "./define.ts";

const WITH_IOPS = ["gp3", "io1", "io2"];
const MOST_TAGS = 25;

export const cloudRules: Rule[] = [
  onCluster(
    info("zone", "error", "A zone belongs to one region.", "Use the zones of the cluster's region."),
    function* ({ pools, site }) {
      for (const { machine, machinePath } of pools) {
        for (const [index, zone] of (machine.zones ?? []).entries()) {
          if (!zone.startsWith(String(site.region)))
            yield [[...machinePath, "zones", index], `${quote(zone)} is not a zone of region ${site.region}`];
        }
      }
    },
    ["aws", "gcp"],
  ),
  onCluster(
    info("aws", "error", "The installer or AWS would refuse it.", "Correct the setting."),
    (cluster) => [
      ...awsNetworkFlaws(cluster),
      ...awsTagFlaws(cluster),
      ...cluster.pools.flatMap((pool) => [...volumeFlaws(pool)]),
    ],
    ["aws"],
  ),
  onCluster(info("gcp", "error", "The installer or Google Cloud would refuse it.", "Correct the setting."), gcpFlaws, [
    "gcp",
  ]),
];

function needsOwnCredentials({ config }: Cluster): boolean {
  return config.credentialsMode !== "Manual" && config.credentialsMode !== "Passthrough";
}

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

function* gcpFlaws(cluster: Cluster): Iterable<Flaw> {
  const {
    site,
    pools: [controlPlane],
  } = cluster;
  if (!site.projectID)
    yield [
      inSite(cluster),
      "has no projectID, so the project of the credentials is used",
      { ...WARNING, fix: "Add projectID." },
    ];
  const together = ["network", "controlPlaneSubnet", "computeSubnet"];
  const missing = together.filter((field) => !site[field]);
  const given = [...together, "networkProjectID"].find((field) => site[field]);
  if (given && missing.length > 0) yield [inSite(cluster, given), `needs ${missing.join(" and ")} too`];
  if (site.networkProjectID && needsOwnCredentials(cluster))
    yield [inSite(cluster, "networkProjectID"), "needs credentialsMode Manual or Passthrough"];
  if (controlPlane?.machine.osDisk?.diskType === "pd-standard")
    yield [[...controlPlane.machinePath, "osDisk", "diskType"], "cannot be pd-standard for the control plane"];
  for (const [index, label] of listAt(site, "userLabels").entries()) {
    if (/^(?:kubernetes|openshift)-io/.test(stringAt(label, "key") ?? ""))
      yield [inSite(cluster, "userLabels", index, "key"), "starts with a reserved prefix"];
  }
}
