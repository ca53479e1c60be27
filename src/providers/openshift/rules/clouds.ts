// Checks the zones of an install-config, and its settings for Google Cloud.

import { listAt, stringAt, valueAt } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster } from "../clusters.ts";
import { type Flaw, info, inSite, onCluster, WARNING } from "./define.ts";

const SMALLEST_GCP_DISK = 16;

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
    info("gcp", "error", "The installer or Google Cloud would refuse it.", "Correct the setting."),
    (cluster) => [...gcpFlaws(cluster), ...gcpEndpointFlaws(cluster), ...gcpDiskFlaws(cluster)],
    ["gcp"],
  ),
];

export function needsOwnCredentials({ config }: Cluster): boolean {
  return config.credentialsMode !== "Manual" && config.credentialsMode !== "Passthrough";
}

function* gcpFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site } = cluster;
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
  for (const [index, label] of listAt(site, "userLabels").entries()) {
    if (/^(?:kubernetes|openshift)-io/.test(stringAt(label, "key") ?? ""))
      yield [inSite(cluster, "userLabels", index, "key"), "starts with a reserved prefix"];
  }
}

function* gcpEndpointFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site } = cluster;
  if (valueAt(site, "dns", "privateZone") && !site.networkProjectID)
    yield [inSite(cluster, "dns", "privateZone"), "needs networkProjectID"];
  if (site.endpoint && !site.network) yield [inSite(cluster, "endpoint"), "needs an existing network"];
  if (site.endpoint && site.userProvisionedDNS === "Enabled")
    yield [inSite(cluster, "userProvisionedDNS"), "cannot be Enabled beside endpoint"];
}

function* gcpDiskFlaws({ pools }: Cluster): Iterable<Flaw> {
  for (const { name, machine, machinePath } of pools) {
    const { diskType, diskSizeGB } = machine.osDisk ?? {};
    if (name === "master" && diskType === "pd-standard")
      yield [[...machinePath, "osDisk", "diskType"], "cannot be pd-standard for the control plane"];
    if (diskSizeGB && diskSizeGB < SMALLEST_GCP_DISK)
      yield [[...machinePath, "osDisk", "diskSizeGB"], `must be at least ${SMALLEST_GCP_DISK}`];
  }
}
