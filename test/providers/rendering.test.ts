// Checks the Cluster API objects that Tinkerbell's rendered mode makes.

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { canonicalJson } from "../../src/lib/json.ts";
import { check } from "../support/check.ts";
import { edited } from "../support/editing.ts";
import { inMode, KEY, SITE, WEB } from "../support/eksa.ts";
import { programs } from "../support/programs.ts";

async function render(edits) {
  const units = (await check(edited({ ...SITE, ...inMode("rendered") }, edits))).targets.get("default").units();
  const members = units
    .find(({ sources }) => sources)
    .members.map(({ object }) => [`${object.kind}/${object.metadata.name}`, object]);
  return Object.fromEntries(members);
}

test("a cluster becomes Cluster API objects, and none of its own files is applied", async () => {
  const units = (await check({ ...SITE, ...inMode("rendered") })).targets.get("default").units();
  expect(units.flatMap(({ members }) => members).filter(({ id }) => id.includes("anywhere"))).toEqual([]);
  expect(Object.keys(await render({}))).toEqual([
    "Cluster/shop",
    "TinkerbellCluster/shop",
    "KubeadmControlPlane/shop",
    "TinkerbellMachineTemplate/shop-control-plane-1",
    "MachineDeployment/shop-web",
    "TinkerbellMachineTemplate/shop-web-1",
    "KubeadmConfigTemplate/shop-web-1",
  ]);
});

test("a group's settings reach its nodes, whatever their order in the file", async () => {
  const settings = (labels) => ({
    [`${WEB}/labels`]: labels,
    [`${WEB}/kubeletConfiguration`]: { maxPods: 50 },
    [`${WEB}/autoscalingConfiguration`]: { minCount: 1, maxCount: 3 },
    "web/hostOSConfiguration": { ntpConfiguration: { servers: ["time.example.com"] } },
  });
  const objects = await render(settings({ b: "2", a: "1" }));
  expect(canonicalJson(objects)).toBe(canonicalJson(await render(settings({ a: "1", b: "2" }))));
  expect(objects["MachineDeployment/shop-web"].spec.replicas).toBeUndefined();
  expect(objects["KubeadmConfigTemplate/shop-web-1"].spec.template.spec).toMatchObject({
    joinConfiguration: {
      nodeRegistration: { kubeletExtraArgs: [{ name: "provider-id" }, { name: "node-labels", value: "a=1,b=2" }] },
      patches: { directory: "/etc/kubernetes/patches" },
    },
    files: [{ content: expect.stringContaining("maxPods: 50") }],
    users: [{ sshAuthorizedKeys: [KEY] }],
    ntp: { enabled: true, servers: ["time.example.com"] },
  });
});

/** Fills the workflow in with Go's own template engine. Tinkerbell's two functions are not there, and give way to `print`. */
function networkFile(objects, VLANID) {
  const template = objects["TinkerbellMachineTemplate/shop-web-1"].spec.template.spec.templateOverride.replace(
    /netmaskToPrefixLength|formatPartition/g,
    "print",
  );
  const DHCP = {
    MAC: "02:00:00:00:00:01",
    VLANID,
    NameServers: ["10.0.1.1", "10.0.1.2"],
    IP: { Address: "10.0.0.9", Netmask: "24", Gateway: "10.0.0.1" },
  };
  const input = JSON.stringify({
    apiVersion: "example.com/v1",
    kind: "A",
    metadata: { name: "a" },
    device_1: "a",
    Hardware: { Disks: ["/dev/sda"], Interfaces: [{ DHCP }] },
  });
  const filled = execFileSync(
    programs.kubectl,
    ["label", "--local", "-f", "-", "a=b", "-o", `go-template=${template}`],
    { input, encoding: "utf8", env: {} },
  );
  return parse(filled).tasks[0].actions[1].environment.CONTENTS;
}

test.runIf(programs.kubectl)("the default workflow gives a static address, with or without a VLAN", async () => {
  const [ubuntu, redHat] = [await render({}), await render({ "cp/osFamily": "redhat", "web/osFamily": "redhat" })];
  const match = { macaddress: "02:00:00:00:00:01" };
  const address = {
    addresses: ["10.0.0.9/24"],
    nameservers: { addresses: ["10.0.1.1", "10.0.1.2"] },
    routes: [{ to: "default", via: "10.0.0.1" }],
  };
  const base = { version: 2, renderer: "networkd" };
  expect(parse(networkFile(ubuntu, "")).network).toEqual({ ...base, ethernets: { primary: { match, ...address } } });
  expect(parse(networkFile(ubuntu, "120")).network).toEqual({
    ...base,
    ethernets: { primary: { match } },
    vlans: { vlan120: { id: 120, link: "primary", ...address } },
  });
  expect(networkFile(redHat, "120")).toMatch(
    /type=vlan\n.*\[vlan\]\nid=120\n.*address1=10\.0\.0\.9\/24,10\.0\.0\.1\ndns=10\.0\.1\.1;10\.0\.1\.2;/s,
  );
  expect(networkFile(redHat, "")).not.toContain("vlan");
});
