// Checks an install-config for OpenStack.

import { isAddress } from "../../../lib/ip.ts";
import { listAt, objectAt, stringAt, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { count, quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { FORMATS } from "../../../validate/formats.ts";
import type { Cluster, Pool } from "../clusters.ts";
import { type Flaw, info, inSite, onCluster, under, WARNING } from "./define.ts";

export const openstackRules: Rule[] = [
  onCluster(
    info("openstack", "error", "The installer or OpenStack would refuse it.", "Correct the setting."),
    (cluster) => [
      ...under(inSite(cluster), [...addressFlaws(cluster), ...portFlaws(cluster)]),
      ...cluster.pools.flatMap((pool) => under(pool.machinePath, machineFlaws(pool))),
    ],
    ["openstack"],
  ),
];

function* addressFlaws({ site }: Cluster): Iterable<Flaw> {
  for (const path of findFields(site, ["/externalDNS/*", "/apiFloatingIP", "/ingressFloatingIP"])) {
    const address = String(valueAt(site, ...path));
    if (!isAddress(address)) yield [path, `${quote(address)} is not an IP address`];
  }
}

/** The user may have written a name, where only an ID will do. */
function idFault(id: string): string | undefined {
  if (!FORMATS.uuid?.validate(id)) return `${quote(id)} is not a UUID`;
  const version = id.replaceAll("-", "").charAt(12);
  return version === "4" ? undefined : `${quote(id)} is not a UUID of version 4, as OpenStack's are`;
}

function* portFlaws({ site }: Cluster): Iterable<Flaw> {
  if (!site.controlPlanePort) return;
  const fixedIPs = listAt(site, "controlPlanePort", "fixedIPs");
  if (fixedIPs.length === 0) yield [["controlPlanePort"], "needs a subnet under fixedIPs"];
  for (const [index, fixedIP] of fixedIPs.entries()) {
    const { id, name } = objectAt(fixedIP, "subnet");
    if (!id && !name) yield [["controlPlanePort", "fixedIPs", index], "needs the id or name of a subnet"];
  }
  for (const path of findFields(site, ["/controlPlanePort/network/id", "/controlPlanePort/fixedIPs/*/subnet/id"])) {
    const fault = idFault(stringAt(site, ...path) ?? "");
    if (fault) yield [path, fault, { fix: "Write the ID. A name goes in controlPlanePort, under name." }];
  }
}

function* machineFlaws({ machine }: Pool): Iterable<Flaw> {
  for (const path of findFields(machine, ["/additionalNetworkIDs/*", "/additionalSecurityGroupIDs/*"])) {
    const fault = idFault(stringAt(machine, ...path) ?? "");
    if (fault) yield [path, fault, { ...WARNING, fix: "Write the ID, not the name." }];
  }
  const { rootVolume, zones = [] } = machine;
  if (!rootVolume) return;
  const types = rootVolume.types?.length ?? 0;
  if (types === 0) yield [["rootVolume"], "needs types"];
  if (zones.length > 0 && !rootVolume.zones?.length)
    yield [["rootVolume"], "needs zones of its own, as its pool has zones"];
  if (zones.length > 1 && types > 1 && types !== zones.length)
    yield [["rootVolume", "types"], `has ${types} types for ${count(zones.length, "zone")}: give one, or one for each`];
}
