// Checks the Google Cloud provider without a cluster.

import { describe, expect, test } from "vitest";
import { gcp } from "../../src/providers/gcp/index.ts";
import { check, findings } from "../support/check.ts";
import { edited, testCases } from "../support/editing.ts";
import { google, googleCluster, VM } from "../support/gcp.ts";
import { settings } from "../support/objects.ts";

const SHOP = googleCluster();
const [M, NET] = ["large/template/spec", "infra/network"];
const KEY = "c2VjcmV0LWRpc2sta2V5LTEyMw==";
const supplied = { keyType: "Supplied", suppliedKey: { rawKey: KEY } };
const managed = { keyType: "Managed", managedKey: { kmsKeyName: "projects/a/locations/b/keyRings/c/cryptoKeys/d" } };
const many = (amount, prefix) => Array.from({ length: amount }, (_, index) => `${prefix}${index}`);
const labels = (amount, prefix) => Object.fromEntries(many(amount, prefix).map((key) => [key, ""]));
const firewall = (...firewallRules) => ({ [`${NET}/firewall`]: { firewallRules } });
const confidential = (confidentialCompute, instanceType) => ({
  [M]: { ...VM, confidentialCompute, instanceType, onHostMaintenance: "Terminate" },
});
const named = (name) => ({ "cluster/metadata/name": name, md: undefined });
const template = (spec) => ({
  template: google("GCPClusterTemplate", ["t", "retail"], {
    template: { spec: { project: "", region: "a-b", ...spec } },
  }),
});
const single = { vm: google("GCPMachine", ["gpu", "retail"], VM) };
const covered = [];

const proxySubnet = (more) => ({
  [`${NET}/subnets/1`]: { name: "proxies", cidrBlock: "10.50.0.0/26", purpose: "REGIONAL_MANAGED_PROXY", ...more },
});

describe("one cluster", () => {
  const cases = [
    [{}, ""],
    [{ "infra/apiVersion": "infrastructure.cluster.x-k8s.io/v1alpha4" }, "schema/unknown-kind"],
    [{ [`${M}/confidentialCompute`]: "Disabled" }, ""],
    [confidential("Enabled", "n2d-standard-2"), ""],
    [confidential("IntelTrustedDomainExtensions", "c3d-standard-4"), "confidential-compute"],
    [{ [M]: { ...VM, confidentialCompute: "Enabled", instanceType: "c2d-standard-2" } }, "confidential-compute"],
    [{ [`${M}/rootDiskEncryptionKey`]: managed }, ""],
    [{ [`${M}/rootDiskEncryptionKey`]: { keyType: "Managed" } }, "encryption-key"],
    [{ [`${M}/rootDiskEncryptionKey`]: supplied }, "not-for-templates?"],
    [{ [`${M}/providerID`]: "gce://a/b/c" }, "not-for-templates?"],
    [{ [`${M}/rootDeviceSize`]: 0 }, ""],
    [{ [`${M}/rootDeviceSize`]: 9 }, "disk"],
    [{ [`${M}/rootDeviceType`]: "local-ssd" }, "disk"],
    [{ [`${M}/additionalDisks`]: [{ deviceType: "pd-ssd", size: 5 }] }, "disk"],
    [{ [`${M}/additionalDisks`]: [{ deviceType: "local-ssd", size: 5 }] }, "extra-disk?"],
    [{ [`${M}/additionalDisks`]: [{ size: 50 }] }, "extra-disk?"],
    [{ [`${M}/additionalDisks`]: [{ deviceType: "pd-ssd", encryptionKey: managed }] }, "extra-disk?"],
    [{ [`${M}/image`]: undefined }, "image?"],
    [{ [`${M}/image`]: "node-1" }, "image?"],
    [{ [`${M}/imageFamily`]: "a/b" }, "image?"],
    [{ [`${M}/serviceAccounts`]: { email: "default" } }, "scopes?"],
    [{ [`${M}/preemptible`]: true }, ""],
    [{ "small/template/spec/provisioningModel": "Spot" }, "preemptible-control-plane?"],
    [{ [`${M}/additionalMetadata`]: [{ key: "user-data" }] }, "metadata"],
    [{ [`${M}/additionalMetadata`]: [{ key: "a.b" }] }, "metadata"],
    [{ [`${M}/additionalMetadata`]: [{ key: "a", value: "é".repeat(140_000) }] }, "metadata"],
    [{ "infra/region": "europe-west1-b" }, "zone"],
    [{ "infra/failureDomains/1": "europe-west10-a" }, "zone?"],
    [{ "infra/failureDomains": ["europe-west10-a"] }, "zone"],
    [{ "md/template/spec/failureDomain": "europe-west1-d" }, ""],
    [{ "md/template/spec/failureDomain": "us-east1-b" }, "zone"],
    [{ "md/template/spec/failureDomain": "us-east1-b", [`${M}/subnet`]: undefined, [NET]: undefined }, "zone?"],
    [{ [`${NET}/subnets/1`]: { name: "made-by-hand" } }, ""],
    [{ [`${NET}/subnets/1`]: { name: "nodes", region: "us-east1" } }, ""],
    [{ [`${NET}/subnets/1`]: { name: "nodes" } }, "subnet"],
    [{ [`${NET}/subnets/1`]: { cidrBlock: "10.50.0.0/24" } }, "subnet"],
    [{ [`${NET}/subnets/1`]: { name: "far", region: "us-east1", cidrBlock: "10.10.3.0/24" } }, "subnet"],
    [{ [`${NET}/subnets/0/cidrBlock`]: "10.10.0.0" }, "subnet"],
    [{ [`${NET}/subnets/0/cidrBlock`]: "2001:db8::/64" }, "subnet"],
    [{ [`${NET}/subnets/0/secondaryCidrBlocks/more`]: "2001:db8::/64" }, "subnet"],
    [{ [`${NET}/subnets/0/cidrBlock`]: "169.254.8.0/24" }, "subnet"],
    [{ [`${NET}/subnets/0/cidrBlock`]: "10.10.0.0/30" }, "subnet"],
    [{ [`${NET}/subnets/0/cidrBlock`]: "10.10.0.0/29", [`${NET}/subnets/0/enableFlowLogs`]: true }, ""],
    [{ [`${NET}/subnets/0/cidrBlock`]: "10.10.0.1/24" }, "subnet?"],
    [proxySubnet({ enableFlowLogs: false }), ""],
    [proxySubnet({ enableFlowLogs: true }), "subnet"],
    [proxySubnet({ cidrBlock: "10.50.0.0/27" }), "subnet"],
    [{ [`${M}/subnet`]: undefined }, "machine-subnet"],
    [{ [`${M}/subnet`]: "regions/a/subnetworks/nodes" }, "machine-subnet"],
    [{ [`${NET}/subnets/0/region`]: "us-east1" }, "machine-subnet"],
    [{ [`${M}/subnet`]: "node" }, "machine-subnet?"],
    [{ [`${M}/aliasIPRanges`]: [{ ipCidrRange: "/24", subnetworkRangeName: "pods" }] }, ""],
    [{ [`${M}/aliasIPRanges`]: [{ ipCidrRange: "/24", subnetworkRangeName: "pod" }] }, "machine-subnet?"],
    [{ "cluster/clusterNetwork/pods/cidrBlocks": ["10.0.0.0/11"] }, "pod-range?"],
    [firewall({ allowed: [{ IPProtocol: "TCP", ports: ["80-90"] }], sourceRanges: ["10.0.0.1", "fd00::/8"] }), ""],
    [firewall({ denied: [{ IPProtocol: "ICMP", ports: ["80"] }] }), "firewall"],
    [firewall({ sourceRanges: ["office"] }), "firewall"],
    [firewall({ direction: "Egress", sourceTags: ["a"] }), "firewall"],
    [firewall({ destinationRanges: ["10.0.0.0/8"] }), "firewall-ignored?"],
    [firewall({}, { direction: "Ingress" }), "firewall-ignored?"],
    [{ ...firewall({}), [`${NET}/hostProject`]: "host" }, "firewall-ignored?"],
    [template({ additionalLabels: { "A.b": "" } }), ""],
    [template({ network: { firewall: { firewallRules: [{ sourceRanges: ["office"] }] } } }), "firewall"],
    [{ "infra/loadBalancer": { loadBalancerType: "Internal", internalLoadBalancer: { subnet: "des" } } }, ""],
    [
      { "infra/loadBalancer": { loadBalancerType: "Internal", internalLoadBalancer: { subnet: "x" } } },
      "load-balancer",
    ],
    [{ "infra/loadBalancer": { loadBalancerType: "InternalExternal" }, [NET]: undefined }, "load-balancer"],
    [{ "infra/loadBalancer": { loadBalancerType: "None" } }, "load-balancer"],
    [
      { "infra/loadBalancer": { loadBalancerType: "None" }, "infra/controlPlaneEndpoint": { host: "a" } },
      "load-balancer?",
    ],
    [{ [`${NET}/loadBalancerBackendPort`]: 443 }, "backend-port?"],
    [{ [`${NET}/name`]: "Shop" }, "name"],
    [{ [`${NET}/subnets/0/secondaryCidrBlocks/a_b`]: "10.60.0.0/16" }, "name"],
    [{ [`${M}/additionalNetworkTags`]: ["web-"] }, "name"],
    [{ "md/metadata/name": "web.1" }, "name"],
    [{ ...single, "vm/metadata/name": "1gpu" }, "name"],
    [named("1shop"), "name"],
    [named("a".repeat(38)), ""],
    [named("a".repeat(39)), "cluster-name-length"],
    [{ ...named("a".repeat(39)), "infra/loadBalancer": { apiServerInstanceGroupTagOverride: "master" } }, ""],
    [{ "infra/additionalLabels": { größe: "", on_call: "a-1" } }, ""],
    [{ "infra/additionalLabels": { team: "Web" } }, "label"],
    [{ [`${M}/additionalLabels`]: { "example.com/team": "a" } }, "label"],
    [{ "infra/additionalLabels": labels(40, "a"), [`${M}/additionalLabels`]: labels(62, "a") }, ""],
    [{ "infra/additionalLabels": labels(40, "a"), [`${M}/additionalLabels`]: labels(23, "b") }, "label"],
    [{ "infra/additionalLabels": { "capg-role": "a" } }, "reserved-label?"],
    [{ [`${M}/additionalNetworkTags`]: many(63, "a") }, "many-tags?"],

    [{ [M]: { ...VM, ipForwarding: "Enabled", preemptible: false, rootDeviceSize: 0, additionalDisks: [] } }, "", true],
    [{ [`${NET}/mtu`]: 1460, "infra/loadBalancer": {}, [`${NET}/subnets/0/stackType`]: "IPV4_ONLY" }, "", true],
    [{ [`${M}/publicIP`]: false }, "immutable", true],
    [{ "large/template/metadata": { labels: { a: "b" } } }, "immutable", true],
    [{ [`${M}/additionalLabels`]: { a: "b" } }, "no-effect?", true],
    [{ "vm/additionalLabels": { a: "b" } }, "", single],
    [{ "vm/instanceType": "n2-standard-8" }, "immutable", single],
    [{ "template/template/spec/additionalLabels": { a: "b" } }, "immutable", template({})],
    [{ "infra/credentialsRef": { name: "a", namespace: "b" } }, "immutable", true],
    [{ ...firewall({ name: "a" }), "infra/failureDomains/2": "europe-west1-d" }, "", true],
    [firewall({ name: "a", priority: 5 }), "no-effect?", firewall({ name: "a" })],
    [{ "infra/failureDomains": ["europe-west1-b"] }, "no-effect?", true],
    [{ [`${NET}/name`]: "other" }, "no-effect?", true],
    [{ [`${NET}/mtu`]: 1500 }, "no-effect?", true],
  ];
  covered.push(...testCases("gcp", SHOP, cases));
});

describe("two clusters", () => {
  const shared = { "b-infra/network/name": "shop" };
  const hosted = { ...shared, "b-infra/network/hostProject": "host", [`${NET}/hostProject`]: "host" };
  const cases = [
    [{}, ""],
    [googleCluster("shop", "lab", "b-"), "duplicate-cluster shared-network?"],
    [{ ...googleCluster("shop", "lab", "b-"), "b-infra/project": "other" }, ""],
    [shared, "shared-network?"],
    [hosted, ""],
    [{ ...hosted, "b-infra/network/subnets/0": { name: "nodes" } }, ""],
    [{ ...hosted, "b-infra/network/subnets/0/cidrBlock": "10.90.0.0/20" }, "network-conflict"],
    [
      {
        ...hosted,
        "b-infra/network/subnets/1": { name: "b", cidrBlock: "10.70.0.0/20" },
        [`${NET}/subnets/1`]: { name: "a", cidrBlock: "10.70.1.0/24" },
      },
      "network-conflict",
    ],
  ];
  covered.push(...testCases("gcp", { ...SHOP, ...googleCluster("lab", "lab", "b-") }, cases));

  test("conflict across targets too", async () => {
    const targets = ["a", "b"].map((name) => ({ name, paths: [name], context: name }));
    const files = {
      ...googleCluster("shop", "retail", "a/"),
      ...googleCluster("shop", "retail", "b/"),
      ...settings({ targets }),
    };
    expect(await findings(files)).toContainEqual(
      expect.objectContaining({ rule: "gcp/duplicate-cluster", file: "b/cluster.yaml" }),
    );
  });
});

test("every rule has a case", () => {
  expect(gcp.rules.map(({ id }) => id.split("/")[1]).filter((name) => !covered.includes(name))).toEqual([]);
});

test("a supplied key is in no finding", async () => {
  const before = edited(SHOP, { [`${M}/rootDiskEncryptionKey`]: supplied });
  for (const rawKey of [KEY.replace("c2", "d2"), `${KEY}!`]) {
    const found = await findings(edited(before, { [`${M}/rootDiskEncryptionKey/suppliedKey/rawKey`]: rawKey }), before);
    expect(found.some(({ severity }) => severity === "error")).toBe(true);
    expect(JSON.stringify(found)).not.toContain(KEY.slice(2, 20));
  }
});

test("a cluster is one unit, and a GCPMachine in git counts as a machine", async () => {
  const units = (await check(edited(SHOP, single))).targets.get("default").units();
  const machines = (unit) => unit.machines().map(({ count }) => count);
  expect(units.map((unit) => [unit.provider, unit.members.length, machines(unit)])).toEqual([
    ["gcp", 6, [3, 2]],
    ["gcp", 1, [1]],
  ]);
});

test.each([
  [undefined, "progressing"],
  [{ instanceState: "STAGING" }, "progressing"],
  [{ instanceState: "RUNNING" }, "ready"],
  [{ instanceState: "RUNNING", failureReason: "UpdateError" }, "degraded"],
  [{ instanceState: "REPAIRING", ready: true }, "degraded"],
  [{ instanceState: "TERMINATED", ready: true }, "failed"],
  [{ instanceState: "NEW_STATE" }, "failed"],
])("a VM with status %j is %s", (status, expected) => {
  expect(gcp.health({ ...single.vm, status }, {}, { list: () => [] }).health).toBe(expected);
});
