// Lists the BMCs and addresses that `preflight` should check.

import { isDeepStrictEqual } from "node:util";
import { numberAt, objectAt, stringAt } from "../../lib/json.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import type { AddressProbe, BmcProbe, Probe } from "../../model/probe.ts";
import { nearestFinder } from "../shared/nearest.ts";
import { clustersIn } from "./clusters.ts";
import { BMC_MACHINE } from "./kinds.ts";
import { credentialsOf } from "./servers.ts";

export function probes(manifests: Manifests, before: Manifests | undefined): Probe[] {
  const known = new Map(before ? bmcProbes(before).map((probe) => [probe.subject, probe]) : []);
  const isNew = (probe: BmcProbe) => !isDeepStrictEqual({ ...known.get(probe.subject), at: probe.at }, probe);
  const newClusters = clustersIn(manifests).filter(({ manifest }) => !before?.get(manifest.id));
  const addresses = newClusters.flatMap(
    ({ name, groups: [{ spec, path }], at, datacenter, isSelfManaged }): AddressProbe[] => [
      {
        type: "address",
        subject: `the endpoint of ${name}`,
        host: spec.endpoint?.host ?? "",
        at: at(...path, "endpoint", "host"),
      },
      // A workload cluster uses its management cluster's, which is meant to answer.
      ...(datacenter && isSelfManaged
        ? [
            {
              type: "address",
              subject: `the tinkerbellIP of ${name}`,
              host: datacenter.spec.tinkerbellIP,
              at: datacenter.at("tinkerbellIP"),
            } as const,
          ]
        : []),
    ],
  );
  return [...bmcProbes(manifests).filter(isNew), ...addresses];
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
