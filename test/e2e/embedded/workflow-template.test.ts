// Fills in the workflow that rendered mode gives Tinkerbell, with kubectl as a Go template engine.

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { programs } from "../../support/programs.ts";
import { render } from "../../support/rendered.ts";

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
