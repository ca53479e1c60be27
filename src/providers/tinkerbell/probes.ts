// Lists the BMCs and addresses that `preflight` should check.

import { isDeepStrictEqual } from "node:util";
import { numberAt, objectAt, stringAt } from "../../lib/json.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import type { AddressProbe, BmcProbe, Probe } from "../../model/probe.ts";
import { nearestFinder } from "../shared/nearest.ts";
import { type Cluster, clustersIn, endpointOf } from "./clusters.ts";
import { BMC_MACHINE } from "./kinds.ts";
import { credentialsOf } from "./servers.ts";

export function probes(manifests: Manifests, before: Manifests | undefined): Probe[] {
  const known = new Map(before ? bmcProbes(before).map((probe) => [probe.subject, probe]) : []);
  const isNew = (probe: BmcProbe) => !isDeepStrictEqual({ ...known.get(probe.subject), at: probe.at }, probe);
  const newClusters = clustersIn(manifests).filter(({ manifest }) => !before?.get(manifest.id));
  return [...bmcProbes(manifests).filter(isNew), ...newClusters.flatMap(addressProbes)];
}

function addressProbes(cluster: Cluster): AddressProbe[] {
  const { name, datacenter, isSelfManaged } = cluster;
  const endpoint: AddressProbe = {
    type: "address",
    subject: `the endpoint of ${name}`,
    host: endpointOf(cluster),
    at: cluster.at("controlPlaneConfiguration", "endpoint", "host"),
  };
  // A workload cluster uses its management cluster's Tinkerbell, which is meant to answer.
  if (!datacenter || !isSelfManaged) return [endpoint];
  const tinkerbell: AddressProbe = {
    type: "address",
    subject: `the tinkerbellIP of ${name}`,
    host: datacenter.spec.tinkerbellIP,
    at: datacenter.at("tinkerbellIP"),
  };
  return [endpoint, tinkerbell];
}

function bmcProbes(manifests: Manifests): BmcProbe[] {
  const find = nearestFinder(manifests.ofKind("Secret"));
  return manifests.ofKind(BMC_MACHINE).map(({ object, document, file }) => {
    const redfish = objectAt(object, "spec", "connection", "providerOptions", "redfish");
    return {
      type: "bmc",
      subject: object.metadata.name,
      host: stringAt(object, "spec", "connection", "host") ?? "",
      // `connection.port` is IPMI's.
      port: numberAt(redfish, "port") || 443,
      login: loginIn(find(credentialsOf(object)[0], file)),
      basicAuth: redfish.useBasicAuth === true,
      systemName: stringAt(redfish, "systemName"),
      at: document.locate(["spec", "connection", "host"]),
    };
  });
}

function loginIn(secret: Manifest | undefined): BmcProbe["login"] {
  const read = (key: string) => Buffer.from(stringAt(secret?.object, "data", key) ?? "", "base64").toString();
  return secret && { username: read("username"), password: read("password") };
}
