// Checks the Cluster API objects that Tinkerbell's rendered mode makes.

import { expect, test } from "vitest";
import { canonicalJson } from "../../src/lib/json.ts";
import { check } from "../support/check.ts";
import { inMode, KEY, SITE, WEB } from "../support/eksa.ts";
import { render } from "../support/rendered.ts";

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
