// Turns a row of hardware.csv into its Hardware, BMC Machine and Secret.

import { canonicalMac } from "../../../lib/ip.ts";
import type { Path } from "../../../lib/json.ts";
import type { KubeObject } from "../../../lib/kube/object.ts";
import { OUT_OF_SERVICE } from "../../../model/marks.ts";
import { EKSA_NAMESPACE as namespace } from "../kinds.ts";
import { splitLabels, splitNameservers } from "./cells.ts";
import type { Cells, Column } from "./columns.ts";

/** The objects that a valid row becomes: the same that `eksctl anywhere` makes of it. */
export function objectsOf(cells: Cells): KubeObject[] {
  if (!cells.bmc_ip) return [hardware(cells)];
  return [hardware(cells), machine(cells), ...(cells.bmc_secret ? [] : [secret(cells)])];
}

const COLUMN_OF_FIELD: Readonly<Record<string, Column>> = {
  labels: "labels",
  annotations: "out_of_service",
  mac: "mac",
  id: "mac",
  address: "ip_address",
  netmask: "netmask",
  gateway: "gateway",
  name_servers: "nameservers",
  vlan_id: "vlan_id",
  disks: "disk",
  host: "bmc_ip",
  authSecretRef: "bmc_secret",
  password: "bmc_password",
};

/** The column that a field of one of those objects comes from. */
export function columnOf(path: Path): Column {
  return path.map((step) => COLUMN_OF_FIELD[step]).find(Boolean) ?? "hostname";
}

function hardware(cells: Cells): KubeObject {
  const { hostname, netmask, gateway } = cells;
  const mac = canonicalMac(cells.mac) ?? cells.mac;
  const ip = { address: cells.ip_address, netmask, gateway, family: 4 };
  const dhcp = {
    arch: "x86_64",
    mac,
    hostname,
    uefi: true,
    lease_time: 4_294_967_294,
    name_servers: splitNameservers(cells.nameservers),
    ...(cells.vlan_id && { vlan_id: String(Number(cells.vlan_id)) }),
    ip,
  };
  const instance = {
    id: mac,
    hostname,
    allow_pxe: true,
    always_pxe: true,
    operating_system: {},
    ips: [{ ...ip, public: true }],
  };
  return {
    apiVersion: "tinkerbell.org/v1alpha1",
    kind: "Hardware",
    metadata: {
      name: hostname,
      namespace,
      // Tinkerbell picks servers by their labels, and knows no other way to set one aside.
      ...(cells.out_of_service
        ? { annotations: { [OUT_OF_SERVICE]: cells.out_of_service } }
        : cells.labels && { labels: Object.fromEntries(splitLabels(cells.labels)) }),
    },
    spec: {
      ...(cells.bmc_ip && { bmcRef: { kind: "Machine", name: `bmc-${hostname}` } }),
      disks: [{ device: cells.disk }],
      metadata: { facility: { facility_code: "onprem", plan_slug: "c2.medium.x86" }, instance },
      interfaces: [{ netboot: { allowPXE: true, allowWorkflow: true }, dhcp }],
    },
  };
}

function machine({ hostname, bmc_ip, bmc_secret }: Cells): KubeObject {
  const authSecretRef = { name: bmc_secret || `bmc-${hostname}-auth`, namespace };
  return {
    apiVersion: "bmc.tinkerbell.org/v1alpha1",
    kind: "Machine",
    metadata: { name: `bmc-${hostname}`, namespace },
    spec: {
      connection: { host: bmc_ip, insecureTLS: true, authSecretRef, providerOptions: { preferredOrder: ["gofish"] } },
    },
  };
}

function secret({ hostname, bmc_username, bmc_password }: Cells): KubeObject {
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: `bmc-${hostname}-auth`, namespace, labels: { "clusterctl.cluster.x-k8s.io/move": "true" } },
    type: "kubernetes.io/basic-auth",
    stringData: { username: bmc_username, password: bmc_password },
  };
}
