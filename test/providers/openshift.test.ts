// Checks the rules and the rendering of OpenShift's install-config.

import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { openshift } from "../../src/providers/openshift/index.ts";
import { check, findings } from "../support/check.ts";
import { condition } from "../support/controllers.ts";
import { edited, testCases } from "../support/editing.ts";
import { custom, secret } from "../support/objects.ts";
import { DUAL_STACK, ED25519, host, installConfig, PULL_SECRET } from "../support/openshift.ts";

const on = (platform) => ({ "c.yaml": installConfig("shop", platform) });
const net = (networking) => ({ "c/networking": networking });
const setting = (name) => `c/metadata/annotations/fleetwright.dev~1${name}`;
const pods = (cidr, hostPrefix) => ({ cidr, hostPrefix });
const pool = (name, spec) =>
  custom("hive.openshift.io/v1", "MachinePool", [name, "shop"], { clusterDeploymentRef: { name: "shop" }, ...spec });
const covered = [];

describe("on aws", () => {
  const [AWS, MACHINE] = ["c/platform/aws", "c/platform/aws/defaultMachinePlatform"];
  covered.push(
    ...testCases("openshift", on("aws"), [
      [{}, ""],
      [
        {
          "c/kind": "InstallConfig",
          "c/metadata/creationTimestamp": null,
          "c/controlPlane": { name: "any", platform: {} },
          "c/publish": "",
        },
        "",
      ],
      [{ "c/baseDomain": undefined, "c/BASEDOMAIN": "example.com.", "c/osImageStream": 4 }, ""],
      [{ "c/basedomain": "example.org" }, "unknown-field"],
      [{ "c/apiVersion": "v2" }, "api-version"],
      [{ "c/compute/0/replica": 1 }, "unknown-field?"],
      [{ "c/compute/0/replicas": "6" }, "schema/type"],
      [{ "c/compute/0/replicas": -1 }, "schema/value"],
      [{ "c/metadata/name": "1.shop" }, ""],
      [{ "c/metadata/name": "Shop" }, "name"],
      [{ "c/metadata/name": "a".repeat(55) }, "name"],
      [{ "c/baseDomain": "Example.com" }, "name"],
      [{ [setting("imageset")]: "a" }, "setting"],
      [{ [setting("namespace")]: "a.b" }, "setting"],
      [{ [setting("image-set")]: undefined }, "not-applied?"],
      [{ "c/platform": { none: null } }, "platform"],
      [{ "c/compute/0/platform": { gcp: {} } }, "platform"],
      [{ "c/compute/1": { name: "edge" } }, ""],
      [{ "c/compute/1": { name: "worker" } }, "pool"],
      [{ "c/compute/0/architecture": "s390x" }, "pool"],
      [{ "c/controlPlane/replicas": 2 }, "control-plane-size"],
      [{ "c/controlPlane/replicas": 4 }, "control-plane-size?"],
      [{ "c/publish": "Mixed" }, "unsupported-choice"],
      [{ "c/imageContentSources": [{ source: "a" }], "c/imageDigestSources": [{ source: "b" }] }, "unsupported-choice"],
      [{ "c/proxy": { httpsProxy: "http://user:pw@proxy:3128", noProxy: ".example.com,10.0.0.0/8,fd00::1" } }, ""],
      [{ "c/proxy": { httpProxy: "https://proxy" } }, "proxy"],
      [{ "c/proxy": { httpProxy: "http://172.30.0.9" } }, "proxy"],
      [{ "c/proxy": { httpProxy: "http://proxy", noProxy: "a.com, *.b.com" } }, "proxy"],
      [{ "c/pullSecret": "mypullsecret" }, ""],
      [{ "c/pullSecret": PULL_SECRET }, "pull-secret-in-git?"],
      [{ "c/pullSecret": "{}" }, "pull-secret"],
      [{ "c/sshKey": `command="a b" ${ED25519} me\n\n${ED25519}\n` }, ""],
      [{ "c/sshKey": `'${ED25519} me'` }, "ssh-key?"],
      [{ "c/sshKey": ED25519.slice(0, -4) }, "ssh-key"],
      [{ "c/fips": true }, "ssh-key"],
      [{ "c/additionalTrustBundle": "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----" }, "trust-bundle"],
      [net({ machineCIDR: "10.1.0.0/16", machineNetwork: [{ cidr: "10.2.0.0/16" }] }), "two-spellings?"],
      [net({ machineCIDR: "10.30.4.0/16" }), "cidr"],
      [net({ serviceCIDR: "172.32.0.0/11" }), "cidr"],
      [net({ serviceCIDR: "10.0.8.0/24" }), "overlap"],
      [net({ machineCIDR: "100.64.0.0/20" }), "overlap"],
      [net({ machineCIDR: "100.64.0.0/20", type: "calico" }), ""],
      [
        net({ machineCIDR: "100.64.0.0/20", ovnKubernetesConfig: { ipv4: { internalJoinSubnet: "100.65.0.0/16" } } }),
        "",
      ],
      [net({ machineCIDR: "172.17.0.0/20" }), "docker-bridge?"],
      [net({ clusterNetwork: [{ cidr: "10.128.0.0/14" }] }), "host-prefix"],
      [net({ clusterNetwork: [{ cidr: "10.128.0.0/14" }], networkType: "Cilium" }), ""],
      [net({ clusterNetwork: [pods("10.128.0.0/14", 23), pods("10.132.0.0/14", 24)] }), "host-prefix"],
      [net({ clusterNetwork: [pods("10.128.0.0/21", 23)] }), "host-prefix"],
      [net(DUAL_STACK), "ip-family"],
      [{ ...net({ ...DUAL_STACK, machineNetwork: [] }), [`${AWS}/ipFamily`]: "DualStackIPv4Primary" }, ""],
      [net({ serviceNetwork: ["fd02::/112"] }), "ip-family"],
      [net({ clusterNetworkMTU: 9000 }), "mtu"],
      [net({ type: "openshiftsdn" }), "old-network-type?"],
      [{ [`${MACHINE}/zones/0`]: "us-west-2a" }, "zone"],
      [{ [`${AWS}/subnets`]: ["a"], [`${AWS}/vpc`]: { subnets: [{ id: "a" }] } }, "two-spellings"],
      [{ [`${AWS}/subnets`]: ["a", "a"] }, "aws"],
      [{ [`${AWS}/hostedZone`]: "Z1" }, "aws"],
      [{ [`${AWS}/userTags/Name`]: "a" }, "aws"],
      [{ [`${AWS}/serviceEndpoints`]: [{ name: "ec2", url: "https://ec2.example.com/v1" }] }, "aws"],
      [{ "c/compute/0/platform/aws/rootVolume/type": "gp2" }, "aws"],
      [{ [`${MACHINE}/rootVolume/throughput`]: 1001 }, "aws"],
      [{ other: installConfig("shop", "gcp") }, "kubernetes/duplicate-object"],
      [{ other: installConfig("shop", "gcp", { baseDomain: "example.org" }) }, "kubernetes/duplicate-object"],
      [{ other: secret("shop-install-config", "shop", {}) }, "duplicate"],
      [{ other: installConfig("inner", "gcp", { baseDomain: "apps.shop.example.com" }) }, "nested-domain?"],
      [{ other: pool("gpu", { name: "gpu" }) }, "machine-pool"],

      [
        { "c/compute/0/replicas": 9, "c/publish": "External", "c/pullSecret": "other", "c/baseDomain": "example.com." },
        "",
        true,
      ],
      [{ "c/compute/0/platform/aws/type": "m6i.xlarge", [setting("ssh-key-secret")]: "key" }, "", true],
      [
        { "c/apiVersion": "v1", ...net({ serviceNetwork: ["172.31.0.0/16"] }) },
        "",
        { "c/apiVersion": "v1beta3", ...net({ serviceCIDR: "172.31.0.0/16" }) },
      ],
      [{ [`${AWS}/userTags/team`]: "other" }, "immutable", true],
      [{ [setting("image-set")]: "newer" }, "immutable", true],
      [{ "c/compute/0/platform/aws/type": "m6i.4xlarge" }, "immutable", true],
      [{ "c/platform": { none: {} } }, "immutable not-applied?", true],
      [{ "c/controlPlane/replicas": 5 }, "install-only?", true],
      [{ [setting("namespace")]: "other" }, "cluster-removed?", true],
      [
        { "other/platform/aws/type": "b" },
        "immutable",
        { other: pool("shop-gpu", { name: "gpu", platform: { aws: { type: "a" } } }) },
      ],
    ]),
  );
});

describe("on gcp", () => {
  covered.push(
    ...testCases("openshift", on("gcp"), [
      [{}, ""],
      [{ "c/metadata/name": "my-g00gle" }, "name"],
      [{ "c/platform/gcp/projectID": undefined }, "gcp?"],
      [{ "c/platform/gcp/network": "shared" }, "gcp"],
      [{ "c/compute/0/platform/gcp/osDisk/diskType": "pd-standard" }, ""],
      [{ "c/platform/gcp/defaultMachinePlatform/osDisk/diskType": "pd-standard" }, "gcp"],
      [{ "c/platform/gcp/defaultMachinePlatform/osDisk/DiskSizeGB": 8 }, "gcp"],
    ]),
  );
});

describe("on premises", () => {
  const SITE = "c/platform/baremetal";
  covered.push(
    ...testCases("openshift", on("baremetal"), [
      [{}, ""],
      [net(DUAL_STACK), ""],
      [{ "c/controlPlane/replicas": 2, "c/arbiter": { replicas: 1 } }, ""],
      [{ "c/credentialsMode": "Manual" }, "unsupported-choice"],
      [{ [`${SITE}/apiVIP`]: "10.0.0.9" }, "two-spellings"],
      [{ [`${SITE}/ingressVIPs/0`]: "10.0.0.5" }, "vip"],
      [{ [`${SITE}/ingressVIPs/0`]: "192.0.2.1", [`${SITE}/loadBalancer/type`]: "UserManaged" }, ""],
      [{ [`${SITE}/apiVIPs`]: undefined }, "vip?"],
      [{ "c/compute/0/replicas": 3 }, "too-few-hosts"],
      [{ [`${SITE}/hosts`]: undefined }, "too-few-hosts?"],
      [{ [`${SITE}/hosts/1/bootMACAddress`]: "02:00:00:00:0A:01" }, "host"],
      [{ [`${SITE}/provisioningNetwork`]: "Disabled", [`${SITE}/hosts/0/bmc/address`]: "ipmi://198.51.100.1" }, "host"],
      [{ [`${SITE}/hosts/0/rootDeviceHints/deviceName`]: "/dev/disk/by-id/a" }, "schema/value"],
      [{ [`${SITE}/provisioningNetworkCIDR`]: "10.0.9.0/24" }, "provisioning-network"],
      [{ [`${SITE}/provisioningDHCPRange`]: "172.22.0.10,172.22.0.99" }, ""],
      [{ [`${SITE}/provisioningDHCPRange`]: "172.22.0.3,172.22.0.99" }, "provisioning-network"],
      [{ other: installConfig("two", "baremetal") }, "duplicate shared-address?"],
      [{ "c/compute/0/replicas": 3, [`${SITE}/hosts/5`]: host(6) }, "install-only?", true],
    ]),
    ...testCases("openshift", on("openstack"), [
      [{}, ""],
      [{ "c/platform/openstack/defaultMachinePlatform/type": "m1.small" }, "two-spellings"],
      [{ "c/platform/openstack/externalDNS": ["dns.example.com"] }, "openstack"],
      [{ "c/compute/0/platform/openstack/zones": ["a"] }, "openstack"],
    ]),
    ...testCases("openshift", on("libvirt"), [
      [{ "c/platform/libvirt/uri": "192.168.122.1" }, "libvirt not-applied?"],
      [{ "c/baseDomain": "example.org" }, "immutable? not-applied?", true],
      [{ "c/platform": { nutanix: { anything: [1], apiVIP: "192.0.2.1", ingressVIP: "192.0.2.2" } } }, "not-applied?"],
    ]),
  );
});

test("every rule has a case", () => {
  const inOtherFiles = ["fencing", "mirror", "capability", "feature-gate", "azure", "vsphere"];
  const names = openshift.rules.map(({ id }) => id.split("/")[1]);
  expect(names.filter((name) => !covered.includes(name))).toEqual(inOtherFiles);
});

test("a finding has the line and the name that the user wrote, and quotes no secret", async () => {
  const lines = [
    "apiVersion: v1beta3",
    "metadata: {name: a}",
    "baseDomain: example.com",
    "platform: {none: {}}",
    "Networking:",
    "  clusterNetworks:",
    "    - cidr: 10.128.0.0/14",
    "      HostSubnetLength: 23",
    "sshKey:",
    "  key-marker",
    "pullSecret:",
    `  '{"pull-marker'`,
  ];
  const found = (await findings({ "a.yaml": lines.join("\n") })).filter(({ severity }) => severity === "error");
  expect(found).toMatchObject([
    { line: 8, message: expect.stringMatching(/^Networking.clusterNetworks\[0\].HostSubnetLength/) },
    { line: 9 },
    { line: 11 },
  ]);
  expect(JSON.stringify(found)).not.toContain("marker");
});

const unitsOf = async (files) => (await check(files)).targets.get("default").units();

test("the install-config reaches Hive as written, without the pull secret and our annotations", async () => {
  const written = installConfig("a.b", "aws", { apiVersion: "v1beta3", PullSecret: PULL_SECRET, extra: 1 });
  const [{ members }] = await unitsOf({ "a.yaml": written });
  expect(members.map(({ id }) => id)).toEqual([
    ...["ClusterDeployment.hive.openshift.io/a-b/a-b", "Secret/a-b/a-b-install-config", "Secret/a-b/a-b-pull-secret"],
    ...["MachinePool.hive.openshift.io/a-b/a-b-worker", "Namespace/a-b"],
  ]);
  expect(parse(atob(members[1].object.data["install-config.yaml"]))).toEqual({
    ...written,
    PullSecret: undefined,
    metadata: { name: "a.b" },
  });
  expect(members[3].object.spec.platform.aws).toEqual({
    type: "m6i.xlarge",
    zones: ["us-east-2a"],
    rootVolume: { type: "gp3", size: 120, iops: 4000 },
  });
});

test.each([
  ["today's", { clusterNetwork: [pods("10.132.0.0/14", 23)], serviceNetwork: ["172.31.0.0/16"] }],
  ["the old", { clusterNetworks: [pods("10.132.0.0/14", 23)], serviceCIDR: "172.31.0.0/16" }],
])("add-ons get the ranges that are written under %s field names", async (_, networking) => {
  const { manifests } = (await check(edited(on("aws"), net(networking)))).targets.get("default");
  const [{ kind, object }] = manifests.all;
  expect(openshift.kinds[kind].clusterFacts(object)).toEqual({
    podCidr: "10.132.0.0/14",
    serviceCidr: "172.31.0.0/16",
  });
});

test("a namespace that was chosen is a unit of its own, and a pool of the user's replaces ours", async () => {
  const own = pool("shop-worker", { name: "worker", replicas: 7 });
  const files = edited(
    { ...on("aws"), "pool.yaml": own },
    { [setting("namespace")]: "hive", "pool/metadata/namespace": "hive" },
  );
  const units = await unitsOf(files);
  expect(units.map(({ members }) => members.at(-1))).toMatchObject([{ file: "pool.yaml" }, { id: "Namespace/hive" }]);
});

test.each([
  [{}, [condition("Ready", "Unknown")], "progressing", "installing"],
  [{}, [condition("ProvisionFailed", "True", "Quota")], "progressing", "after Quota"],
  [
    {},
    [condition("ProvisionFailed", "True", "Quota"), condition("ProvisionStopped", "True", "Limit")],
    "failed",
    "Limit: Quota",
  ],
  [{}, [condition("RequirementsMet", "False", "ClusterImageSetNotFound")], "blocked", "ClusterImageSetNotFound"],
  [{ installed: true, powerState: "Hibernating" }, [condition("Unreachable")], "suspended", "hibernating"],
  [{ installed: true }, [condition("Unreachable"), condition("Ready")], "degraded", "Unreachable"],
  [{ installed: true }, [condition("AuthenticationFailure"), condition("Ready")], "ready", "shop.example.com"],
])("a ClusterDeployment with %j and %j is %s", async (spec, conditions, health, message) => {
  const [unit] = await unitsOf(on("baremetal"));
  const { object } = unit.members[0];
  const root = { ...object, spec: { ...object.spec, ...spec }, status: { conditions } };
  expect(openshift.health(root, unit, { get: () => ({ state: "absent" }) })).toMatchObject({
    health,
    message: expect.stringContaining(message),
  });
});
