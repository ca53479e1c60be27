// Fills in the installer's defaults.

import { parseRange } from "../../lib/ip.ts";
import { isObject, type Json, type JsonObject, listAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import type { Config } from "./types.ts";

const PLUGINS = ["OVNKubernetes", "OpenShiftSDN", "Kuryr"];
export const DEFAULT_POD_RANGE = "10.128.0.0/14";
export const DEFAULT_SERVICE_RANGE = "172.30.0.0/16";
const MACHINE_NETWORKS: Record<string, string[]> = { libvirt: ["192.168.126.0/24"], powervs: [] };

/** `base` where `given` says nothing. Maps are filled in key by key, and an empty list says nothing. */
function filledIn(base: Json | undefined, given: Json | undefined): Json {
  if (given === undefined || (Array.isArray(given) && given.length === 0)) return base ?? given ?? null;
  if (!isObject(base) || !isObject(given)) return given;
  return Object.fromEntries(
    Object.keys({ ...base, ...given }).map((key) => [key, filledIn(valueAt(base, key), valueAt(given, key))]),
  );
}

export function platformOf(fields: JsonObject): string {
  return Object.keys(objectAt(fields, "platform"))[0] ?? "";
}

/** Whether the cluster runs its own load balancer. Takes the block of its platform. */
export function managesLoadBalancer(site: JsonObject): boolean {
  return stringAt(site, "loadBalancer", "type") !== "UserManaged";
}

/** What the installer would fill in. None of it is ever written to a cluster: defaults belong to the release. */
export function withDefaults(fields: JsonObject, apiVersion: Json | undefined): Config {
  const platform = platformOf(fields);
  const plugin =
    stringAt(fields, "networking", "networkType") ?? (apiVersion === "v1beta3" ? "OpenShiftSDN" : "OVNKubernetes");
  const networking = {
    ...objectAt(
      filledIn(
        {
          machineNetwork: (MACHINE_NETWORKS[platform] ?? ["10.0.0.0/16"]).map((cidr) => ({ cidr })),
          serviceNetwork: [DEFAULT_SERVICE_RANGE],
          clusterNetwork: [{ cidr: DEFAULT_POD_RANGE, hostPrefix: 23 }],
        },
        fields.networking,
      ),
    ),
    networkType: PLUGINS.find((each) => each.toLowerCase() === plugin.toLowerCase()) ?? plugin,
  };
  const inherited = objectAt(fields, "platform", platform, "defaultMachinePlatform");
  const pool = (given: Json | undefined, replicas: number) =>
    objectAt(
      filledIn(
        { name: "", replicas, hyperthreading: "Enabled", architecture: "amd64", platform: { [platform]: inherited } },
        given,
      ),
    );
  const listed = listAt(fields, "compute");
  const compute = listed.some((each) => stringAt(each, "name") === "worker") ? listed : [...listed, { name: "worker" }];
  const general = {
    publish: "External",
    fips: false,
    additionalTrustBundlePolicy: "Proxyonly",
    cpuPartitioningMode: "None",
  };
  return {
    ...objectAt(filledIn({ ...general, platform: platformDefaults(platform, fields, networking) }, fields)),
    networking,
    controlPlane: { ...pool(fields.controlPlane, 3), name: "master" },
    ...(fields.arbiter && { arbiter: { ...pool(fields.arbiter, 0), name: "arbiter" } }),
    compute: compute.map((each) => pool(each, stringAt(each, "name") === "edge" ? 0 : 3)),
  } as unknown as Config;
}

function platformDefaults(platform: string, fields: JsonObject, networking: JsonObject): JsonObject {
  if (platform === "libvirt") return { libvirt: { URI: "qemu+tcp://192.168.122.1/system", network: { if: "tt0" } } };
  if (platform === "openstack") {
    const range = parseRange(stringAt(networking, "machineNetwork", 0, "cidr") ?? "");
    const isManaged = managesLoadBalancer(objectAt(fields, "platform", platform));
    return {
      openstack: {
        cloud: "openstack",
        ...(range && isManaged && { apiVIPs: [range.nth(5)], ingressVIPs: [range.nth(7)] }),
      },
    };
  }
  if (platform !== "baremetal") return {};
  const given = objectAt(fields, "platform", platform);
  const hosts = listAt(given, "hosts");
  if (given.provisioningNetwork === "Disabled") return { baremetal: { hosts } };
  const provisioningNetworkCIDR = stringAt(given, "provisioningNetworkCIDR") ?? "172.22.0.0/24";
  const range = parseRange(provisioningNetworkCIDR);
  const addresses = range && { bootstrapProvisioningIP: range.nth(2), clusterProvisioningIP: range.nth(3) };
  const provisioningNetwork = given.provisioningDHCPExternal ? "Unmanaged" : "Managed";
  return { baremetal: { hosts, provisioningNetwork, provisioningNetworkCIDR, ...addresses } };
}
