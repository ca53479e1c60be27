// Writes the workflow that installs a server's operating system.
// Everything in {{ }} is a Go template that Tinkerbell fills in for each server.

import type { Json } from "../../../lib/json.ts";
import { type Cluster, type Group, imageOf } from "../clusters.ts";
import type { Action, Settings, Workflow } from "../types.ts";
import { isBottlerocket } from "./bottlerocket.ts";
import { yamlText } from "./node-parts.ts";
import { bypassedByInstaller, proxyVariables } from "./proxy.ts";

const EMBEDDED = "127.0.0.1/embedded";
const ROOT_PARTITION: Readonly<Record<string, number>> = { ubuntu: 2, redhat: 1, bottlerocket: 12 };
const NIC = "{{ $nic := (index .Hardware.Interfaces 0).DHCP }}";
const ADDRESS = "{{ $nic.IP.Address }}/{{ netmaskToPrefixLength $nic.IP.Netmask }}";

/** With a VLAN, the last three settings land under that; without one, under the card itself. */
const NETPLAN = `${NIC}network:
  version: 2
  renderer: networkd
  ethernets:
    primary:
      match: {macaddress: "{{ $nic.MAC }}"}
  {{ if $nic.VLANID }}vlans:
    vlan{{ $nic.VLANID }}:
      id: {{ $nic.VLANID }}
      link: primary{{ end }}
      addresses: ["${ADDRESS}"]
      nameservers: {addresses: [{{ range $nic.NameServers }}"{{ . }}", {{ end }}]}
      routes: [{{ with $nic.IP.Gateway }}{to: default, via: "{{ . }}"}{{ end }}]
`;

const NETWORK_MANAGER = `${NIC}[connection]
id=static-connection
type={{ if $nic.VLANID }}vlan{{ else }}ethernet{{ end }}
[ethernet]
mac-address={{ $nic.MAC }}
{{ if $nic.VLANID }}[vlan]
id={{ $nic.VLANID }}{{ end }}
[ipv4]
method=manual
address1=${ADDRESS}{{ with $nic.IP.Gateway }},{{ . }}{{ end }}
dns={{ range $nic.NameServers }}{{ . }};{{ end }}
`;

/** The Tinkerbell that serves a new machine. A self-managed cluster's own does not run until its machines do. */
export function firstTinkerbell({ datacenter, isSelfManaged }: Cluster, { bootstrapIP }: Settings): string {
  return (isSelfManaged && bootstrapIP) || (datacenter?.spec.tinkerbellIP ?? "");
}

export function metadataPortOf({ metadataPort }: Settings): number {
  return metadataPort ?? 7172;
}

export function workflowOf(cluster: Cluster, group: Group, settings: Settings): Workflow {
  if (group.template) return group.template.spec.template;
  const tinkerbells = [firstTinkerbell(cluster, settings), cluster.datacenter?.spec.tinkerbellIP ?? ""];
  const metadataUrls = tinkerbells.map((address) => `http://${address}:${metadataPortOf(settings)}`);
  const image = {
    IMG_URL: imageOf(cluster, group) ?? "",
    COMPRESSED: "true",
    DEST_DISK: "{{ index .Hardware.Disks 0 }}",
    ...proxyVariables(cluster, bypassedByInstaller(cluster, tinkerbells)),
  };
  const actions: Action[] = [
    { name: "write the image", image: `${EMBEDDED}/image2disk`, timeout: 600, environment: image },
    ...(isBottlerocket(group) ? bottlerocketActions(group, metadataUrls) : cloudInitActions(group, metadataUrls)),
    { name: "reboot", image: `${EMBEDDED}/reboot`, timeout: 90, pid: "host", volumes: ["/worker:/worker"] },
  ];
  const volumes = ["/dev:/dev", "/dev/console:/dev/console", "/lib/firmware:/lib/firmware:ro"];
  return {
    version: "0.1",
    id: "",
    name: cluster.name,
    global_timeout: 6000,
    tasks: [{ name: cluster.name, worker: "{{.device_1}}", volumes, actions }],
  };
}

function writeFile({ machine }: Group, name: string, variables: Record<string, string>): Action {
  const partition = ROOT_PARTITION[machine?.spec.osFamily ?? ""];
  return {
    name,
    image: `${EMBEDDED}/writefile`,
    timeout: 90,
    environment: {
      DEST_DISK: `{{ formatPartition ( index .Hardware.Disks 0 ) ${partition} }}`,
      FS_TYPE: "ext4",
      UID: "0",
      GID: "0",
      MODE: "0600",
      DIRMODE: "0700",
      ...variables,
    },
  };
}

function cloudInitActions(group: Group, metadataUrls: string[]): Action[] {
  const network =
    group.machine?.spec.osFamily === "redhat"
      ? {
          DEST_PATH: "/etc/NetworkManager/system-connections/static-connection.nmconnection",
          CONTENTS: NETWORK_MANAGER,
        }
      : { DEST_PATH: "/etc/netplan/config.yaml", CONTENTS: NETPLAN, MODE: "0644" };
  const writeYaml = (name: string, path: string, value: Json) =>
    writeFile(group, name, { DEST_PATH: `/etc/cloud/${path}`, CONTENTS: yamlText(value) });
  return [
    { ...writeFile(group, "configure the network", { ...network, DIRMODE: "0755" }), pid: "host" },
    writeYaml("keep cloud-init off the network", "cloud.cfg.d/99-disable-network-config.cfg", {
      network: { config: "disabled" },
    }),
    writeYaml("point cloud-init at Tinkerbell", "cloud.cfg.d/10_tinkerbell.cfg", {
      datasource: { Ec2: { metadata_urls: metadataUrls, strict_id: false } },
      manage_etc_hosts: "localhost",
      warnings: { dsid_missing_source: false },
    }),
    writeYaml("choose the datasource", "ds-identify.cfg", { datasource: "Ec2" }),
  ];
}

/** The action makes these files' contents itself. The network comes last, because it adds to the user data. */
function bottlerocketActions(group: Group, metadataUrls: string[]): Action[] {
  const write = (name: string, variables: Record<string, string>): Action => ({
    ...writeFile(group, name, { MODE: "0644", ...variables }),
    pid: "host",
  });
  return [
    write("configure the kernel", { DEST_PATH: "/bootconfig.data", BOOTCONFIG_CONTENTS: "kernel {}" }),
    write("fetch the user data", { DEST_PATH: "/user-data.toml", HEGEL_URLS: metadataUrls.join(",") }),
    write("configure the network", {
      DEST_PATH: "/net.toml",
      STATIC_BOTTLEROCKET: "true",
      IFNAME: "eno1",
      DIRMODE: "0755",
    }),
  ];
}
