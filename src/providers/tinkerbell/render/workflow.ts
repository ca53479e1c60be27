import { dump } from "js-yaml";
import type { Json } from "../../../lib/json.ts";
import { type Cluster, type Group, imageOf } from "../clusters.ts";
import type { Action, Settings, Workflow } from "../types.ts";

// Everything in {{ }} is a Go template that Tinkerbell fills in for each server.

const EMBEDDED = "127.0.0.1/embedded";
const ROOT_PARTITION: Readonly<Record<string, number>> = { ubuntu: 2, redhat: 1 };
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

/** Sorted and never folded, so that equal input gives equal bytes and no template is cut in two. */
export function yamlText(value: Json): string {
  return dump(value, { sortKeys: true, lineWidth: -1, noRefs: true });
}

export function workflowOf(cluster: Cluster, group: Group, settings: Settings): Workflow {
  if (group.template) return group.template.spec.template;
  const family = group.machine?.spec.osFamily ?? "";
  const write = (name: string, path: string, contents: string, modes = {}): Action => ({
    name,
    image: `${EMBEDDED}/writefile`,
    timeout: 90,
    environment: {
      DEST_DISK: `{{ formatPartition ( index .Hardware.Disks 0 ) ${ROOT_PARTITION[family]} }}`,
      FS_TYPE: "ext4",
      DEST_PATH: path,
      CONTENTS: contents,
      UID: "0",
      GID: "0",
      MODE: "0600",
      DIRMODE: "0700",
      ...modes,
    },
  });
  const network =
    family === "redhat"
      ? write(
          "configure the network",
          "/etc/NetworkManager/system-connections/static-connection.nmconnection",
          NETWORK_MANAGER,
          { DIRMODE: "0755" },
        )
      : write("configure the network", "/etc/netplan/config.yaml", NETPLAN, { MODE: "0644", DIRMODE: "0755" });
  const image = {
    IMG_URL: imageOf(cluster, group) ?? "",
    COMPRESSED: "true",
    DEST_DISK: "{{ index .Hardware.Disks 0 }}",
  };
  const actions: Action[] = [
    { name: "write the image", image: `${EMBEDDED}/image2disk`, timeout: 600, environment: image },
    { ...network, pid: "host" },
    write(
      "keep cloud-init off the network",
      "/etc/cloud/cloud.cfg.d/99-disable-network-config.cfg",
      yamlText({ network: { config: "disabled" } }),
    ),
    write("point cloud-init at Tinkerbell", "/etc/cloud/cloud.cfg.d/10_tinkerbell.cfg", cloudInit(cluster, settings)),
    write("choose the datasource", "/etc/cloud/ds-identify.cfg", yamlText({ datasource: "Ec2" })),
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

function cloudInit({ datacenter, isSelfManaged }: Cluster, { bootstrapIP, metadataPort = 7172 }: Settings): string {
  const tinkerbell = datacenter?.spec.tinkerbellIP ?? "";
  const urls = [(isSelfManaged && bootstrapIP) || tinkerbell, tinkerbell].map(
    (address) => `http://${address}:${metadataPort}`,
  );
  return yamlText({
    datasource: { Ec2: { metadata_urls: urls, strict_id: false } },
    manage_etc_hosts: "localhost",
    warnings: { dsid_missing_source: false },
  });
}
