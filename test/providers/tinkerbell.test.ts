// Checks the Tinkerbell provider's rules on clusters and servers.

import fc from "fast-check";
import { expect, test } from "vitest";
import { toYaml } from "../../src/lib/kube/yaml-text.ts";
import { tinkerbell } from "../../src/providers/tinkerbell/index.ts";
import { allocate } from "../../src/providers/tinkerbell/matching.ts";
import { check, errors, findings, objects } from "../support/check.ts";
import { edited, testCases } from "../support/editing.ts";
import {
  CP,
  eksa,
  image,
  inMode,
  KEY,
  machineConfig,
  machineRef,
  OTHER_KEY,
  RACK,
  SITE,
  servers,
  upgradeTo,
  WEB,
} from "../support/eksa.ts";
import { csv, row, settings } from "../support/objects.ts";

const NETWORK = "cluster/clusterNetwork";
const GPU = "cluster/workerNodeGroupConfigurations/1";
const hardware = (...args) => ({ "hardware.csv": servers(...args) });
const rolling = (maxSurge, more) => ({ type: "RollingUpdate", rollingUpdate: { maxSurge, ...more } });
const inPlace = {
  [`${CP}/upgradeRolloutStrategy`]: { type: "InPlace" },
  [`${WEB}/upgradeRolloutStrategy`]: { type: "InPlace" },
};
const lastOutOfService = servers(RACK)
  .replace("\n", ",out_of_service\n")
  .replaceAll("login\n", "login,\n")
  .replace(/\n$/, "dead disk\n");
const affinity = (...selectors) => ({
  "web/hardwareSelector": undefined,
  "web/hardwareAffinity": { required: selectors.map((labelSelector) => ({ labelSelector })) },
});
const ownImages = (cp, web) => ({
  "dc/osImageURL": undefined,
  "cp/osImageURL": image(cp),
  "web/osImageURL": image(web),
  [`${WEB}/kubernetesVersion`]: web,
});
const taint = [{ key: "a", effect: "NoSchedule" }];
const rendered = inMode("rendered");
const action = {
  name: "write",
  image: "127.0.0.1/embedded/image2disk",
  timeout: 60,
  environment: { IMG_URL: image("1.32"), DEST_DISK: "{{ index .Hardware.Disks 0 }}" },
};
const TASK = "template/template/tasks/0";
const template = {
  template: eksa("TinkerbellTemplateConfig", "own", {
    template: {
      version: "0.1",
      id: "",
      name: "own",
      global_timeout: 60,
      tasks: [{ name: "install", worker: "{{.device_1}}", actions: [action] }],
    },
  }),
  "web/templateRef": { kind: "TinkerbellTemplateConfig", name: "own" },
};
const second = (spec) => ({
  second: { ...SITE["cluster.yaml"], metadata: { name: "lab", namespace: "fra" } },
  "second/controlPlaneConfiguration/endpoint/host": "10.20.0.201",
  ...hardware([...RACK, ...RACK.slice(1, 4)]),
  ...spec,
});

const covered = testCases("tinkerbell", SITE, [
  [{}, ""],
  [{ "cluster/datacenterRef/kind": "VSphereDatacenterConfig", [`${CP}/count`]: 2 }, ""],
  [{ "cluster/metadata/name": "a".repeat(36) }, "name"],
  [upgradeTo("1.20"), "version"],
  [upgradeTo("1.32.4"), "version"],
  [{ [`${CP}/count`]: 2 }, "control-plane"],
  [{ "cluster/externalEtcdConfiguration": { count: 3 } }, "control-plane"],
  [{ [`${CP}/count`]: 1 }, "control-plane-size?"],
  [{ [`${NETWORK}/pods/cidrBlocks/1`]: "172.16.0.0/16" }, "network"],
  [{ [`${NETWORK}/pods/cidrBlocks/0`]: "192.168.0.0/24" }, "network"],
  [{ [`${NETWORK}/services/cidrBlocks/0`]: "192.168.4.0/24" }, "network"],
  [{ [`${NETWORK}/cniConfig`]: { kindnetd: {} } }, "cni"],
  [{ [`${NETWORK}/cniConfig/cilium/routingMode`]: "direct" }, "cni"],
  [{ [`${NETWORK}/cniConfig`]: undefined, [`${NETWORK}/cni`]: "cilium" }, "", true],
  [{ [`${CP}/certSans`]: ["10.0.0.1", "api.example.com", "a b"] }, "cluster-setting"],
  [{ [`${CP}/auditPolicyContent`]: "a: [" }, "cluster-setting"],
  [{ "cluster/registryMirrorConfiguration": { endpoint: "mirror.example.com", port: 1234 } }, ""],
  [{ "cluster/registryMirrorConfiguration": { endpoint: "mirror.example.com", port: 70000 } }, "cluster-setting"],
  [{ "cluster/packages": { cronjob: {} } }, "cluster-setting"],
  [
    { "cluster/proxyConfiguration": { httpProxy: "http://proxy.example.com:3128", httpsProxy: "proxy.example.com" } },
    "cluster-setting datacenter-use",
  ],
  [{ [`${CP}/apiServerExtraArgs`]: { a: "b" } }, "api-server-arguments?"],
  [{ [`${WEB}/autoscalingConfiguration`]: { minCount: 3, maxCount: 4 } }, "group"],
  [{ [`${WEB}/labels`]: { "a b": "c" } }, "group"],
  [{ [GPU]: { count: 0, machineGroupRef: machineRef("web") } }, "group"],
  [{ [`${WEB}/taints`]: taint }, ""],
  [{ [`${WEB}/taints`]: taint, "cluster/managementCluster": undefined }, "no-room-for-pods"],
  [{ [`${CP}/upgradeRolloutStrategy`]: rolling(2) }, "no-spare? rollout"],
  [{ [`${WEB}/upgradeRolloutStrategy`]: rolling(0, { maxUnavailable: 0 }) }, "rollout"],
  [{ [`${WEB}/upgradeRolloutStrategy`]: { type: "InPlace" } }, "rollout"],
  [ownImages("1.32", "1.30"), ""],
  [ownImages("1.32", "1.29"), "version-skew"],
  [{ [`${WEB}/kubeletConfiguration`]: { maxPod: 1 } }, "kubelet"],
  [{ "dc/metadata/namespace": "other" }, "missing-config"],
  [{ "web/templateRef": {} }, ""],
  [{ "web/templateRef": template["web/templateRef"] }, "missing-config"],
  [{ "dc/hookIsoURL": "https://images.example.com/hook.iso" }, "datacenter"],
  [{ [`${CP}/endpoint/host`]: "10.20.0.5" }, "datacenter-use"],
  [{ "web/hardwareAffinity": { required: [{ labelSelector: { matchLabels: { type: "web" } } }] } }, "machine-config"],
  [{ "web/hostOSConfiguration": { certBundles: [] } }, "machine-config"],
  [{ "web/users/0/sshAuthorizedKeys/0": KEY.slice(0, -8) }, "machine-config"],
  [{ "web/users": undefined }, "no-ssh-key?"],
  [{ "web/osFamily": "redhat" }, "operating-system"],
  [{ "web/osImageURL": image("1.32") }, "image"],
  [{ [`${WEB}/kubernetesVersion`]: "1.31" }, "image"],
  [template, ""],
  [{ ...template, [`${TASK}/actions/1`]: action }, "template"],
  [{ ...template, [`${TASK}/actions/0/image`]: "Write Image" }, "template"],
  [
    { ...template, [`${TASK}/actions/0/environment/CONTENTS`]: "metadata_urls: [http://10.20.0.55:7172]" },
    "template-mismatch?",
  ],
  [second({}), "no-spare?"],
  [second({ "second/workerNodeGroupConfigurations/0/count": 3 }), "no-spare? too-few-servers"],
  [second({ "second/controlPlaneConfiguration/endpoint/host": "10.20.0.200" }), "duplicate-address no-spare?"],
  [second({ "second/managementCluster/name": "other" }), "no-hardware? pool"],
  [
    second({
      dc2: eksa("TinkerbellDatacenterConfig", "two", { tinkerbellIP: "10.20.0.6", osImageURL: image("1.32") }),
      "second/datacenterRef/name": "two",
    }),
    "no-spare? tinkerbell-address",
  ],
  [
    second({
      "second/metadata/name": "shop-a",
      "second/workerNodeGroupConfigurations/0/name": "b",
      [`${WEB}/name`]: "a-b",
    }),
    "duplicate-name no-spare?",
  ],
  [hardware(RACK, { 1: { bmc_ip: "10.20.0.12" } }), "duplicate-address"],
  [hardware(RACK, { 1: { ip_address: "10.20.0.255" } }), "subnet"],
  [{ [`${NETWORK}/services/cidrBlocks/0`]: "10.20.0.0/24" }, "range-covers-servers"],
  [{ [`${NETWORK}/services/cidrBlocks/0`]: "10.20.8.0/24" }, "range-covers-bmcs?"],
  [{ [`${CP}/endpoint/host`]: "10.21.0.1" }, "endpoint-subnet?"],
  [{ "more.csv": csv(row(20, { labels: "type=web" })) }, "clear-text-password?"],
  [{ "hardware.csv": undefined }, "no-hardware?"],
  [{ [`${WEB}/count`]: 5 }, "too-few-servers"],
  [{ [`${WEB}/count`]: 4 }, "no-spare?"],
  [{ [`${WEB}/autoscalingConfiguration`]: { minCount: 1, maxCount: 5 } }, "autoscaling-limit?"],
  [hardware([...RACK, "type=wbe"]), "unused-server?"],
  [
    {
      ...affinity({ matchLabels: { rack: "a" } }),
      ...hardware([...RACK.slice(0, 3), "type=cp|rack=a", "rack=a", "rack=a", "rack=a"]),
    },
    "ambiguous-server",
  ],
  [affinity({ matchExpressions: [{ key: "type", operator: "Exists" }] }), ""],
  [
    {
      ...affinity({ matchExpressions: [{ key: "type", operator: "NotIn", values: ["cp"] }] }),
      "hardware.csv": lastOutOfService,
    },
    "out-of-service-selected",
  ],
  [{ "hardware.csv": lastOutOfService }, "", true],
  [rendered, ""],
  [{ ...rendered, "cluster/registryMirrorConfiguration": { endpoint: "mirror.example.com" } }, ""],
  [{ ...rendered, "cluster/eksaVersion": "v0.24.0" }, "not-renderable"],
  [{ ...rendered, ...inPlace }, "prerequisite?"],
  [{ ...rendered, ...upgradeTo("1.34") }, "no-release"],
  [{ ...rendered, "dc/loadBalancerInterface": "eth0" }, "stack-setting?"],
  [upgradeTo("1.33"), "machines-replaced?", true],
  [upgradeTo("1.34"), "machines-replaced? version-step", true],
  [upgradeTo("1.31"), "machines-replaced? version-step", true],
  [{ "cluster/eksaVersion": undefined }, "machines-replaced? version-step", { "cluster/eksaVersion": "v0.24.0" }],
  [
    { ...ownImages("1.33", "1.33"), "cluster/kubernetesVersion": "1.33", [`${WEB}/kubernetesVersion`]: undefined },
    "machines-replaced? version-step",
    ownImages("1.32", "1.32"),
  ],
  [{ ...upgradeTo("1.33"), [`${WEB}/count`]: 1 }, "machines-replaced? upgrade-and-scale", true],
  [upgradeTo("1.33"), "machines-replaced? no-spare-for-rollout no-spare?", { [`${WEB}/count`]: 4 }],
  [
    upgradeTo("1.33"),
    "machines-replaced?",
    { [`${WEB}/count`]: 4, [`${WEB}/upgradeRolloutStrategy`]: rolling(0, { maxUnavailable: 1 }) },
  ],
  [upgradeTo("1.33"), "", { [`${WEB}/count`]: 4, ...inPlace }],
  [{ [`${CP}/endpoint/host`]: "10.20.0.201" }, "immutable", true],
  [{ [`${WEB}/taints`]: taint }, "immutable machines-replaced?", true],
  [{ "web/users/0/sshAuthorizedKeys/0": `${KEY} another comment` }, "", true],
  [{ "web/users/0/sshAuthorizedKeys/0": OTHER_KEY }, "immutable-config machines-replaced?", true],
  [{ "web/users/0/sshAuthorizedKeys/1": OTHER_KEY }, "immutable-config", true],
  [{ [`${WEB}/name`]: "www" }, "group-removed?", true],
  [hardware(RACK.slice(0, 7), { 1: { disk: "/dev/sdb" } }), "server-changed?", true],
]);

/** These have their cases in tinkerbell-nodes.test.ts and tinkerbell-companions.test.ts. */
const ELSEWHERE =
  /^(?:csv|node-|kubelet-value|ignored-by-|old-image|datacenter-kind|oidc-|iam-|gitops-|immutable-companion)/;

test("every rule has a case, here or in a file beside this one", () => {
  const uncovered = tinkerbell.rules
    .map(({ id }) => id.split("/")[1])
    .filter((name) => !covered.includes(name) && !ELSEWHERE.test(name));
  expect(uncovered).toEqual(["incomplete-hardware", "duplicate-mac", "missing-bmc"]);
});

test("a bare number is taken as written, and null as absent", async () => {
  const text = toYaml(edited(SITE, { [`${WEB}/labels`]: null })["cluster.yaml"]).replace('"1.32"', "1.30 # bare");
  const [{ spec }] = await objects({ "cluster.yaml": text });
  expect(spec.kubernetesVersion).toBe("1.30");
  expect(spec.workerNodeGroupConfigurations[0]).not.toHaveProperty("labels");
});

test("a template without a namespace goes with the config in its file", async () => {
  const homeless = { ...template.template, metadata: { name: "own" } };
  const files = {
    ...SITE,
    "web.yaml": [
      machineConfig("web", { hardwareSelector: { type: "web" }, templateRef: template["web/templateRef"] }),
      homeless,
    ],
  };
  expect(await findings(files)).toEqual([]);
  expect((await objects(files)).at(-1).metadata.namespace).toBe("fra");
});

test("sites may reuse names and addresses, but one target cannot take both", async () => {
  const site = (name, mac) => {
    const files = edited(SITE, {
      "cluster/managementCluster/name": name,
      "hardware.csv": SITE["hardware.csv"].replaceAll("02:00:00", mac),
    });
    return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${name}/${path}`, content]));
  };
  const both = { ...site("ams", "02:00:01"), ...site("lis", "02:00:02") };
  const { findings, targets } = await check(both);
  expect(findings).toEqual([]);
  expect(targets.get("default").units()[0].blockedBy()).toContain("2 pools (ams, lis)");
  expect((await errors({ ...both, ...settings({ targets: [{ name: "one" }] }) })).map(({ rule }) => rule)).toContain(
    "tinkerbell/pool",
  );
});

test("a pool is filled as fully as trying every assignment would fill it", () => {
  const SERVERS = 6;
  const demand = fc.record({
    count: fc.nat(3),
    candidates: fc.subarray([...Array(SERVERS).keys()]).map((list) => new Set(list)),
  });
  function most(demands, server = 0) {
    if (server === SERVERS) return 0;
    const taking = demands.flatMap((each, index) =>
      each.count > 0 && each.candidates.has(server) ? [demands.with(index, { ...each, count: each.count - 1 })] : [],
    );
    return Math.max(most(demands, server + 1), ...taking.map((rest) => 1 + most(rest, server + 1)));
  }
  const property = fc.property(fc.array(demand, { minLength: 1, maxLength: 4 }), (demands) => {
    const { filled, spare } = allocate(demands, SERVERS);
    const total = filled.reduce((sum, count) => sum + count);
    const greedyForFirst = demands.map((each, index) => ({ ...each, count: index === 0 ? SERVERS : filled[index] }));
    expect(total).toBe(most(demands));
    expect(total + spare(0)).toBe(most(greedyForFirst));
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});

test("a row that is renamed is reported as the same server, at its new line", async () => {
  const renamed = { ...SITE, "hardware.csv": SITE["hardware.csv"].replace("node-3,", "top-3,") };
  expect((await findings(renamed, SITE)).filter(({ rule }) => rule === "tinkerbell/server-changed")).toMatchObject([
    { line: 4, message: expect.stringContaining("node-3 is renamed to top-3, which has the same MAC") },
  ]);
});
