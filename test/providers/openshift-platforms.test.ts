// Checks the platform blocks of an install-config.

import { describe, expect, test } from "vitest";
import { check } from "../support/check.ts";
import { edited } from "../support/editing.ts";
import { installConfigCases } from "../support/install-config-cases.ts";
import { DUAL_STACK, installConfig, UUID } from "../support/openshift.ts";

const within = (block) => (edits) =>
  Object.fromEntries(Object.entries(edits).map(([key, value]) => [`${block}/${key}`, value]));
const blocksOf = (platform) => [within(`platform/${platform}`), within(`compute/0/platform/${platform}`)];

describe("azure", () => {
  const [site, worker] = blocksOf("azure");
  const NETWORK = { virtualNetwork: "a", networkResourceGroupName: "b", controlPlaneSubnet: "c", computeSubnet: "d" };
  const STACK = site({ cloudName: "AzureStackCloud", armEndpoint: "https://arm.example.com" });
  const OWN_LOGS = { type: "UserManaged", resourceGroup: "a", storageAccountName: "b" };
  const CONFIDENTIAL = worker({
    "osDisk/securityProfile/securityEncryptionType": "DiskWithVMGuestState",
    settings: { securityType: "ConfidentialVM", confidentialVM: { uefiSettings: { secureBoot: "Enabled" } } },
  });
  const dataDisk = (more) => ({
    "compute/0/diskSetup": [{ type: "swap", swap: { platformDiskID: "swap" } }],
    ...worker({ dataDisks: [{ nameSuffix: "swap", diskSizeGB: 8, lun: 0, ...more }] }),
  });
  installConfigCases(installConfig("shop", "azure"), [
    [worker({ osDisk: { diskSizeGB: 0, diskType: "" }, osImage: { offer: "" }, zones: [1, 2] }), ""],
    [site({ region: undefined }), "region is required"],
    [site({ baseDomainResourceGroupName: undefined }), "unless publish is Internal"],
    [{ ...site({ baseDomainResourceGroupName: undefined }), publish: "Internal" }, ""],
    [{ "metadata/name": "my-windows" }, "Azure reserves"],
    [{ "metadata/name": "office" }, "?Azure reserves"],
    [site({ ...NETWORK, outboundType: "UserDefinedRouting" }), ""],
    [site({ ...NETWORK, computeSubnet: undefined }), "needs a compute subnet"],
    [site({ ...NETWORK, computeSubnet: "c" }), "?names subnet c again"],
    [site({ ...NETWORK, subnets: [{ name: "e", role: "control-plane" }] }), "second subnet"],
    [site({ ...NETWORK, outboundType: "NATGatewayMultiZone" }), "several compute subnets"],
    [site({ outboundType: "UserDefinedRouting" }), "existing virtualNetwork"],
    [site({ outboundType: "NatGateway" }), ""],
    [{ ...site({ outboundType: "NATGatewaySingleZone" }), publish: "Internal" }, "published as Internal"],
    [{ publish: "Mixed", operatorPublishingStrategy: { ingress: "Internal", apiserver: "Internal" } }, "both parts"],
    [{ ...site({ ipFamily: "DualStackIPv6Primary" }), networking: DUAL_STACK }, ""],
    [site({ ipFamily: "DualStackIPv4Primary" }), "needs an IPv6 range"],
    [site({ userTags: { team: "a@b" } }), ""],
    [site({ userTags: { team: "a b" } }), "without spaces"],
    [site({ userTags: { AzureTeam: "a" } }), "reserved tag"],
    [site({ userTags: { team: "a", Team: "b" } }), "ignores letter case"],
    [site({ armEndpoint: "https://arm.example.com" }), "only with cloudName"],
    [STACK, ""],
    [site({ cloudName: "AzureStackCloud" }), "required on Azure Stack"],
    [{ ...STACK, ...worker({ "osDisk/diskSizeGB": 1024 }) }, "from 128 to 1023"],
    [{ ...STACK, ...worker({ "osDisk/diskSizeGB": 120 }) }, "?from 128 to 1023"],
    [{ ...STACK, ...worker({ encryptionAtHost: true }) }, "cannot be set on Azure Stack"],
    [worker({ "osDisk/diskType": "Standard_LRS" }), ""],
    [site({ "defaultMachinePlatform/osDisk/diskType": "Standard_LRS" }), "for the control plane"],
    [worker({ osImage: { publisher: "a", offer: "b", sku: "c" } }), "needs version"],
    [worker({ bootDiagnostics: { type: "Managed", resourceGroup: "a" } }), "needs type: UserManaged"],
    [
      {
        ...site({ "defaultMachinePlatform/bootDiagnostics": OWN_LOGS }),
        ...worker({ "bootDiagnostics/type": "Disabled" }),
      },
      "",
    ],
    [worker({ identity: { type: "None", userAssignedIdentities: [] } }), "needs type: UserAssigned"],
    [CONFIDENTIAL, ""],
    [{ ...CONFIDENTIAL, ...worker({ encryptionAtHost: true }) }, "cannot be true with DiskWithVMGuestState"],
    [{ ...CONFIDENTIAL, ...worker({ settings: undefined }) }, "needs settings.securityType"],
    [worker({ settings: { securityType: "TrustedLaunch" } }), "needs trustedLaunch"],
    [dataDisk({}), ""],
    [dataDisk({ lun: 64 }), "from 0 to 63"],
    [dataDisk({ nameSuffix: "other" }), "the platformDiskID"],
  ]);

  test.each([
    ["diskSizeGB", 1],
    ["DiskSizeGB", 0],
  ])("with %s, the number of worker pools is %i", async (key, pools) => {
    const edits = { "c/platform/azure/defaultMachinePlatform/osDisk": { [key]: 128 } };
    const { targets } = await check(edited({ "c.yaml": installConfig("shop", "azure") }, edits));
    const [{ members }] = targets.get("default").units();
    expect(members.filter(({ object }) => object.kind === "MachinePool")).toHaveLength(pools);
  });
});

describe("vsphere", () => {
  const [site, worker] = blocksOf("vsphere");
  const domain = within("platform/vsphere/failureDomains/0");
  const topology = { datacenter: "dc", computeCluster: "/dc/host/a", datastore: "/dc/datastore/a", networks: ["n"] };
  const HALL = { name: "hall", region: "r", zone: "z", server: "vc.example.com", topology };
  const vcenters = [{ server: "vc.example.com", user: "a", password: "pw-marker", datacenters: ["dc"] }];
  const vsphere = { apiVIPs: ["192.0.2.5"], ingressVIPs: ["192.0.2.6"], vcenters, failureDomains: [HALL] };
  const older = { vCenter: "vc.example.com", username: "a", password: "pw-marker", datacenter: "dc" };
  const hosts = ["bootstrap", "control-plane", "control-plane", "control-plane", "compute", "compute"].map(
    (role, index) => ({ role, networkDevice: { ipAddrs: [`192.0.2.2${index}/24`] } }),
  );
  installConfigCases(installConfig("shop", "vsphere", { platform: { vsphere } }), [
    [{}, ""],
    [{ "platform/vsphere": { ...older, defaultDatastore: "a" } }, ""],
    [{ "platform/vsphere": older }, "defaultDatastore is required"],
    [{ "platform/vsphere": {} }, "?agent-based installer"],
    [site({ ingressVIPs: undefined }), "needs ingressVIPs"],
    [site({ dnsRecordsType: "External" }), "needs loadBalancer.type"],
    [site({ "vcenters/0/password": undefined }), "password is required"],
    [site({ "vcenters/0/password": ["pw-marker"] }), "password must be"],
    [site({ "vcenters/0/password": undefined, "vcenters/0/user": undefined }), "?added before the install"],
    [site({ "vcenters/1": { ...vcenters[0], server: "https://a:pw-marker@vc" } }), "without a scheme"],
    [site({ "failureDomains/1": { ...HALL, zone: "y" } }), "?name is a duplicate"],
    [site({ "failureDomains/1": { ...HALL, name: "b" } }), "?used twice"],
    [domain({ server: "other.example.com" }), "one of the vcenters"],
    [domain({ regionType: "ComputeCluster", zoneType: "HostGroup" }), "needs topology.hostGroup"],
    [domain({ zoneType: "ComputeCluster" }), "needs regionType"],
    [domain({ "topology/datastore": "bare", "topology/resourcePool": "/dc/host/a/Resources" }), ""],
    [domain({ "topology/datastore": "/dc/a" }), "starts with /dc/datastore/"],
    [domain({ "topology/computeCluster": "/far/host/a" }), "not in the datacenter"],
    [domain({ "topology/resourcePool": "/dc/host/b/Resources" }), "below its compute cluster"],
    [domain({ "topology/networks": [] }), "must name a network"],
    [worker({ cpus: 6, coresPerSocket: 2, zones: ["hall"] }), ""],
    [worker({ cpus: 6, coresPerSocket: 4 }), "no multiple of coresPerSocket"],
    [worker({ cpus: 2 }), "?default coresPerSocket"],
    [worker({ zones: ["z"] }), "one of the failureDomains"],
    [site({ hosts }), ""],
    [site({ hosts: hosts.slice(1) }), "role bootstrap"],
    [site({ hosts, "hosts/0/networkDevice/gateway": "router" }), "not an IP address"],
    [site({ "nodeNetworking/internal/network": "other" }), "not among the networks"],
  ]);
});

describe("aws and gcp", () => {
  const [site, worker] = blocksOf("aws");
  const subnet = (id, ...types) => ({ id, roles: types.map((type) => ({ type })) });
  const PRIVATE = subnet("a", "ClusterNode", "BootstrapNode", "IngressControllerLB", "ControlPlaneInternalLB");
  const subnets = (...more) => site({ "vpc/subnets": [PRIVATE, ...more] });
  const PUBLIC = subnet("b", "ControlPlaneExternalLB");
  const dualStack = (ipFamily) => ({ ...site({ ipFamily }), networking: DUAL_STACK });
  installConfigCases(installConfig(), [
    [subnets(PUBLIC), ""],
    [{ ...subnets(), publish: "Internal" }, ""],
    [subnets(), "role ControlPlaneExternalLB"],
    [{ ...subnets(PUBLIC), publish: "Internal" }, "as publish is Internal"],
    [subnets(PUBLIC, { id: "c" }), "other subnets have roles"],
    [subnets(PUBLIC, subnet("c", "EdgeNode", "ClusterNode")), "beside EdgeNode"],
    [site({ "userTags/team": "a&b" }), "?may have only letters"],
    [site({ "userTags/team": "a&b", propagateUserTags: true }), "may have only letters"],
    [site({ region: "cn-north-1", defaultMachinePlatform: undefined }), "needs an amiID"],
    [dualStack("DualStackIPv4Primary"), ""],
    [
      {
        ...dualStack("DualStackIPv6Primary"),
        networking: {
          ...DUAL_STACK,
          machineNetwork: [{ cidr: "fd00::/56" }],
          serviceNetwork: DUAL_STACK.serviceNetwork.toReversed(),
          clusterNetwork: DUAL_STACK.clusterNetwork.toReversed(),
        },
      },
      "needs an IPv4 range",
    ],
    [{ ...dualStack("DualStackIPv4Primary"), ...site({ lbType: "Classic" }) }, "cannot be Classic"],
    [
      { ...dualStack("DualStackIPv4Primary"), "networking/serviceNetwork": ["fd02::/112", "172.30.0.0/16"] },
      "IPv4 first",
    ],
    [worker({ "metadataService/authentication": "required" }), "Required, Optional"],
    [worker({ hostPlacement: { affinity: "DedicatedHost", dedicatedHost: [{ id: "h" }] } }), ""],
    [worker({ hostPlacement: { affinity: "DedicatedHost" } }), "must list dedicatedHost"],
  ]);
  installConfigCases(installConfig("shop", "gcp"), [
    [{ "compute/0/platform/gcp/osDisk/DiskSizeGB": 0 }, ""],
    [{ "platform/gcp/endpoint/name": "a" }, "needs an existing network"],
    [{ "platform/gcp/dns/privateZone/name": "a" }, "needs networkProjectID"],
  ]);
});

describe("openstack", () => {
  const [site, worker] = blocksOf("openstack");
  installConfigCases(installConfig("shop", "openstack"), [
    [site({ machinesSubnet: UUID }), ""],
    [site({ machinesSubnet: "nodes" }), 'machinesSubnet "nodes" is not a UUID'],
    [site({ "controlPlanePort/fixedIPs": [{ subnet: { name: "nodes" } }] }), ""],
    [site({ "controlPlanePort/network/name": "a" }), "needs a subnet"],
    [site({ apiFloatingIP: "api" }), "not an IP address"],
    [site({ "loadBalancer/type": "UserManaged" }), "needs apiVIPs and ingressVIPs"],
    [worker({ additionalNetworkIDs: ["storage"] }), "?not a UUID"],
    [worker({ zones: ["a", "b", "c"], rootVolume: { types: ["a", "b"], zones: ["a"] } }), "2 types for 3 zones"],
  ]);
});

describe("baremetal", () => {
  const [site] = blocksOf("baremetal");
  installConfigCases(installConfig("shop", "baremetal"), [
    [site({ provisioningNetwork: "Disabled", clusterProvisioningIP: "10.0.0.9" }), ""],
    [site({ provisioningNetwork: "Disabled", provisioningHostIP: "172.22.0.3" }), "must be in a machine network"],
    [site({ provisioningNetworkCIDR: "172.22.0.1/24" }), "host bits"],
    [site({ provisioningNetworkCIDR: "fd09::/48" }), "/64 or smaller"],
    [site({ provisioningNetworkCIDR: "fd09::/48", provisioningDHCPExternal: true }), ""],
    [site({ clusterProvisioningIP: "172.22.0.50" }), "?default DHCP range"],
    [site({ provisioningNetworkGateway: "172.22.0.3" }), "is the clusterProvisioningIP"],
    [site({ externalMACAddress: "01:00:00:00:00:01" }), "multicast"],
    [site({ clusterOSImage: `https://example.com/a?sha256=${"a".repeat(64)}` }), ""],
    [site({ clusterOSImage: "https://a:pw-marker@example.com/a" }), "sha256"],
    [site({ additionalNTPServers: ["ntp example"] }), "no address"],
    [site({ "hosts/0/bootMode": "UEFISecureBoot" }), ""],
    [site({ "hosts/0/bootMode": "UEFISecureBoot", "hosts/0/bmc/address": "ipmi://198.51.100.1" }), "secure boot"],
    [site({ "hosts/0/bmc/address": "https://198.51.100.1" }), "?no BMC driver"],
    [site({ "hosts/0/networkConfig/interfaces": [{ mtu: "9000" }] }), "?not a number"],
    [{ networking: DUAL_STACK, ...site({ apiVIPs: ["fd00::5"] }) }, "starts with an IPv6 address"],
    [{ networking: DUAL_STACK, ...site({ apiVIPs: ["fd00::5", "10.0.0.5"] }) }, "?starts with an IPv6 address"],
  ]);
});
