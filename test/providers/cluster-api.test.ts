// Checks the rules of the Cluster API provider, without a cluster.

import { describe, expect, test } from "vitest";
import { clusterApi } from "../../src/providers/cluster-api/index.ts";
import { CLASSIC, TO_V1BETA2, TOPOLOGY } from "../support/capi.ts";
import { completed, SAMPLES } from "../support/capi-samples.ts";
import { findings, objects } from "../support/check.ts";
import { edited, testCases } from "../support/editing.ts";
import { secret } from "../support/objects.ts";

const MIN = "metadata/annotations/cluster.x-k8s.io~1cluster-api-autoscaler-node-group-min-size";
const MAX = MIN.replace("min-", "max-");
const CONFIG = "cp/kubeadmConfigSpec/clusterConfiguration";
const EXTERNAL_ETCD = {
  external: { endpoints: ["https://etcd.example.com"], caFile: "a", certFile: "b", keyFile: "c" },
};
const covered = [];

describe("a classic cluster", () => {
  const twin = (spec) => ({ ...CLASSIC["cluster.yaml"], metadata: { name: "twin", namespace: "retail" }, spec });
  const cases = [
    [{}, ""],
    [TO_V1BETA2, "", true],
    [{ "cp/version": "1.32.4-rc.1+vendor.2" }, ""],
    [{ "cp/version": "v1.32" }, "version"],
    [{ "cluster/apiVersion": "cluster.x-k8s.io/v1alpha4" }, "schema/unknown-kind"],
    [{ "cp/machineTemplate/nodeDrainTimeout": "1d" }, "duration"],
    [{ "mhc/unhealthyConditions": [{ type: "Ready", status: "False", timeout: "300" }] }, "duration"],
    [{ "md/template/metadata/labels/a": "b c" }, "template-metadata"],
    [{ "md/machineNamingStrategy": { template: "{{ .cluster.name }}" } }, "naming-template"],
    [{ "md/metadata/name": "a".repeat(64) }, "name"],
    [{ twin: twin({}) }, "cluster"],
    [{ "cluster/metadata/annotations/topology.cluster.x-k8s.io~1upgrade-concurrency": "0" }, ""],
    [{ "cluster/clusterNetwork/pods/cidrBlocks": ["10.40.0.1/16", "fd00::/48"] }, ""],
    [{ "cluster/clusterNetwork/pods/cidrBlocks/0": "10.0.0.0/8" }, "network"],
    [{ "cp/replicas": 2 }, "control-plane-size"],
    [{ "cp/replicas": 2, [`${CONFIG}/etcd`]: EXTERNAL_ETCD }, ""],
    [{ "cp/replicas": 1, "cp/rolloutStrategy": { rollingUpdate: { maxSurge: 0 } } }, "control-plane-size"],
    [{ [`${CONFIG}/etcd`]: { local: {}, ...EXTERNAL_ETCD } }, "kubeadm"],
    [{ [`${CONFIG}/dns/imageTag`]: "latest" }, "kubeadm"],
    [{ "join/template/spec/files": [{ path: "/a" }, { path: "/a" }] }, "kubeadm"],
    [{ ...TO_V1BETA2, [`${CONFIG}/apiServer/extraArgs/1`]: { name: "a", value: "2" } }, "kubeadm"],
    [{ "md/template/spec/clusterName": "other" }, "worker-template"],
    [{ "md/template/spec/bootstrap": {} }, "worker-template"],
    [{ "md/selector": {} }, ""],
    [{ "md/selector/matchLabels/pool": "www" }, "selector"],
    [{ "md/strategy/rollingUpdate/maxSurge": 0 }, "rollout"],
    [{ "md/strategy/rollingUpdate/maxSurge": "half" }, "rollout"],
    [{ "mhc/nodeStartupTimeout": "10s" }, "health-check"],
    [{ "mhc/selector": {} }, "health-check"],
    [{ "mhc/selector/matchLabels/pool": "www" }, "idle-health-check?"],
    [{ "mhc/selector/matchLabels": { "cluster.x-k8s.io/control-plane": "" } }, ""],
    [{ [`md/${MIN}`]: "1" }, "autoscaler?"],
    [{ machines: undefined }, "missing-reference"],
    [{ "mhc/clusterName": "shopp" }, "missing-reference"],
    [{ "cluster/infrastructureRef/namespace": "other" }, "reference-namespace"],
    [{ "md/template/spec/version": "v1.32.9" }, ""],
    [{ "md/template/spec/version": "v1.28.0" }, "version-skew"],
    [
      {
        "md/template/spec/version": "v1.33.0",
        "md/metadata/annotations/machineset.cluster.x-k8s.io~1skip-preflight-checks": "All",
      },
      "version-skew?",
    ],
    [{ twin: twin({ infrastructureRef: CLASSIC["cluster.yaml"].spec.infrastructureRef }) }, "shared"],
    [{ kubeconfig: secret("shop-kubeconfig", "retail", {}) }, "generated?"],
    [{ "cp/version": "v1.33.1" }, "workers-behind?", true],
    [{ "cp/version": "v1.34.1" }, "version-skipped workers-behind?", true],
    [{ "cp/version": "v1.32.3" }, "version-lowered?", true],
    [{ "cp/version": "v1.31.9", "md/template/spec/version": "v1.31.9" }, "version-lowered version-lowered?", true],
    [{ "cluster/controlPlaneRef": undefined }, "immutable", true],
    [{ [`${CONFIG}/certificatesDir`]: "/pki" }, "immutable", true],
    [{ [`${CONFIG}/etcd`]: EXTERNAL_ETCD }, "immutable", true],
    [{ [`${CONFIG}/dns/imageTag`]: "v1.10.1" }, "dns-lowered", true],
    [{ "machines/template/spec/size": 2 }, "machine-template-edited?", true],
    [{ "join/template/spec/verbosity": 2 }, "bootstrap-template-edited?", true],
    [{ "cluster/clusterNetwork/pods/cidrBlocks/0": "10.50.0.0/16" }, "network-changed?", true],
    [
      { "md/selector/matchLabels/pool": "shop", "md/template/metadata/labels/pool": "shop" },
      "idle-health-check? selector-changed",
      true,
    ],
    [{ "md/template/spec/version": "v1.31.9" }, "version-lowered? workers-behind?", true],
    [{ "md/replicas": undefined }, "replicas-dropped?", true],
    [{ "md/replicas": undefined, [`md/${MIN}`]: "1", [`md/${MAX}`]: "9" }, "", true],
    [{ "md/metadata/name": "www" }, "machines-removed?", true],
    [{ namespace: undefined }, "namespace-removed", true],
  ];
  covered.push(...testCases("cluster-api", CLASSIC, cases));

  test("a finding names the field as v1beta1 spells it, at its line", async () => {
    const files = edited(CLASSIC, { "mhc/nodeStartupTimeout": "10s" });
    expect((await findings(files)).find(({ rule }) => rule === "cluster-api/health-check")).toMatchObject({
      message: expect.stringMatching(/^spec\.nodeStartupTimeout /),
      excerpt: { text: "  nodeStartupTimeout: 10s" },
    });
  });
});

describe("a cluster with a class", () => {
  const [WEB, OPERATION] = [
    "cluster/topology/workers/machineDeployments/0",
    "class/patches/0/definitions/0/jsonPatches/0",
  ];
  const set = (name, value) => ({ "cluster/topology/variables/1": { name, value } });
  const [MAX_PODS, PORTS] = [1, 2].map((index) => `class/variables/${index}/schema/openAPIV3Schema`);
  const withoutMaxPods = { "class/variables/1": undefined, "class/patches": undefined };
  const extension = {
    "class/patches/1": { name: "site", external: { discoverVariablesExtension: "d", generatePatchesExtension: "g" } },
  };
  const oldStyle = {
    "cluster/apiVersion": "cluster.x-k8s.io/v1beta1",
    "cluster/topology/classRef": undefined,
    "cluster/topology/class": "standard",
  };
  const cases = [
    [{}, ""],
    [oldStyle, "", true],
    [{ ...oldStyle, "cluster/topology/variables/0/definitionFrom": "inline" }, "definition-from?"],
    [{ "class/kubernetesVersions": ["v1.32.4", "v1.34.1"] }, "class"],
    [{ "class/variables/1/schema/openAPIV3Schema/default": 251 }, "class-variable"],
    [{ "class/variables/2/name": "a.b" }, "class-variable"],
    [{ "class/variables/2/schema/openAPIV3Schema/properties/last/type": "whole" }, "class-variable"],
    [{ "class/patches/0/definitions": undefined }, "class-patch"],
    [
      { "class/patches/0/definitions/0/selector/matchResources/machineDeploymentClass/names": ["small"] },
      "class-patch",
    ],
    [{ [`${OPERATION}/path`]: "/metadata/name" }, "class-patch"],
    [{ [`${OPERATION}/path`]: "/spec/files/1" }, "class-patch"],
    [{ [`${OPERATION}/value`]: 1 }, "class-patch"],
    [{ [`${OPERATION}/valueFrom/variable`]: "builtin.nodes.count" }, "class-patch"],
    [{ [`${OPERATION}/valueFrom/variable`]: "builtin.cluster.name" }, ""],
    [{ large: undefined }, "missing-template"],
    [{ infra: undefined, cp: undefined, small: undefined, large: undefined, join: undefined }, "missing-template?"],
    [{ "cluster/topology/classRef/namespace": "vendor" }, "class-elsewhere?"],
    [{ [`${WEB}/class`]: "generl" }, "topology"],
    [{ "class/kubernetesVersions": ["v1.32.5"] }, "topology"],
    [{ [`class/workers/machineDeployments/0/${MAX}`]: "9" }, "topology"],
    [{ "cluster/topology/controlPlane/healthCheck": { enabled: true } }, "topology"],
    [{ "cluster/topology/controlPlane/replicas": 2 }, "topology-control-plane-size"],
    [
      {
        "cluster/topology/controlPlane/replicas": 2,
        "cp/template/spec/kubeadmConfigSpec/clusterConfiguration": { etcd: EXTERNAL_ETCD },
      },
      "",
    ],
    [
      {
        "cluster/topology/variables": undefined,
        [`${WEB}/variables`]: { overrides: [{ name: "site", value: "ams" }] },
      },
      "variable",
    ],
    [set("site", "lis"), "schema/duplicate-item"],
    [set("maxPods", "30"), "variable"],
    [set("ports", { last: 2 }), ""],
    [set("ports", { last: 0 }), "variable"],
    [set("ports", { last: 2, middle: 1 }), "variable"],
    [set("rack", 1), "variable"],
    [{ ...set("rack", 1), ...extension }, "variable?"],
    [
      {
        ...set("rack", 1),
        ...extension,
        "class/status/variables": [
          { name: "rack", definitions: [{ schema: { openAPIV3Schema: { type: "string" } } }] },
        ],
      },
      "variable",
    ],
    [
      { "class/variables/0/schema/openAPIV3Schema/x-kubernetes-validations/0/rule": "'%s'.format([self]) != ''" },
      "variable?",
    ],
    [{ "class/variables/2/required": true }, "variable"],
    [{ "cluster/topology/variables/0/value": "lis" }, "variable-changed", true],
    [{ "cluster/topology/version": "v1.32.4-rc.1" }, "", true],
    [{ "cluster/topology/version": "v1.32.3" }, "version-lowered", true],
    [{ "cluster/topology/version": "v1.34.0" }, "version-skipped", true],
    [
      {
        "cluster/topology/version": "v1.34.0",
        "cluster/metadata/annotations/unsafe.topology.cluster.x-k8s.io~1disable-update-version-check": "",
      },
      "version-skipped?",
      true,
    ],
    [{ "cp/template/spec/kubeadmConfigSpec/verbosity": 2 }, "control-plane-template-edited", true],
    [{ class: undefined }, "class-elsewhere? class-incompatible", true],
    [{ "class/workers/machineDeployments/1": undefined }, "class-incompatible topology", true],
    [
      {
        infra: { ...TOPOLOGY["infra.yaml"], kind: "OtherClusterTemplate" },
        "class/infrastructure/templateRef/kind": "OtherClusterTemplate",
      },
      "class-incompatible",
      true,
    ],
    [{ "cluster/topology/workers/machineDeployments/1": undefined }, "machines-removed?", true],
    [{ [`${WEB}/replicas`]: undefined }, "replicas-dropped?", true],
    [withoutMaxPods, "stored-default-refused", true],
    [
      { ...withoutMaxPods, "cluster/topology/variables/1": undefined },
      "",
      { ...set("maxPods", 110), other: undefined },
    ],
    [{ [`${MAX_PODS}/default`]: 90 }, "stored-default-kept?", true],
    [{ [`${MAX_PODS}/default`]: 90 }, "", { ...set("maxPods", 30), other: undefined }],
    [{ [`${MAX_PODS}/maximum`]: 200 }, "", true],
    [{ [`${MAX_PODS}/default`]: 90, [`${MAX_PODS}/maximum`]: 100 }, "stored-default-refused", true],
    [{ [`${PORTS}/properties/first/default`]: 2 }, "stored-default-kept?", set("ports", { last: 2 })],
    [
      { [`${PORTS}/properties/first`]: undefined, [`${PORTS}/x-kubernetes-validations`]: undefined },
      "stored-default-refused",
      set("ports", { last: 2 }),
    ],
    [
      {
        bare: { ...edited(TOPOLOGY, withoutMaxPods)["class.yaml"], metadata: { name: "bare", namespace: "retail" } },
        "cluster/topology/classRef/name": "bare",
      },
      "stored-default-refused",
      true,
    ],
  ];
  covered.push(...testCases("cluster-api", TOPOLOGY, cases));
});

describe("objects that use most of their fields", () => {
  const [NEW_CONFIG, JOIN] = ["cp/kubeadmConfigSpec", "join/template/spec"];
  const FLAG = `${JOIN}/joinConfiguration/nodeRegistration/kubeletExtraArgs/3`;
  const DEFINITION = "class/patches/0/definitions/0";
  const OPERATION = `${DEFINITION}/jsonPatches/0`;
  const schema = (openAPIV3Schema) => ({
    "class/variables/5": { name: "extra", required: false, schema: { openAPIV3Schema } },
  });
  const object = (field) => schema({ type: "object", properties: { a: field } });
  const FLAGS = "/spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs";
  const addFlag = (source) => ({
    "class/patches/0/enabledIf": undefined,
    [OPERATION]: { op: "add", path: `${FLAGS}/-`, ...source },
  });
  const labelsFromVariable = (value) => ({
    ...schema({ type: "string" }),
    ...addFlag({ valueFrom: { template: 'name: node-labels\nvalue: "{{ .extra }}"' } }),
    "topology/topology/variables/3": { name: "extra", value },
  });
  const ROLE = { name: "node-labels", value: "node-role.kubernetes.io/worker=" };

  const cases = [
    [{}, ""],
    [{ "md/selector": undefined, "md/rollout/strategy/type": undefined, "md/template/metadata": {} }, ""],
    [{ "md/selector": { matchLabels: null } }, ""],
    [{ "topology/topology/variables/3": { name: "maxPods" } }, ""],
    [{ "topology/topology/variables/3": { name: "tags" } }, "variable"],
    [{ "md/rollout": "fast" }, "schema/type"],
    [{ "mp/replicas": -1 }, "schema/value"],
    [{ "topology/metadata/annotations/topology.cluster.x-k8s.io~1upgrade-concurrency": "0" }, "cluster"],
    [{ [`${JOIN}/ntp`]: {} }, "schema/value"],
    [{ "cp/rollout/strategy/type": undefined }, ""],
    [{ "cp/rollout/strategy/type": "OnDelete" }, "control-plane-size?"],
    [{ "cp/rollout/strategy/rollingUpdate/maxSurge": "25%" }, "control-plane-size?"],
    [{ "cp-template/template/spec/rollout/strategy/rollingUpdate/maxSurge": 2 }, "control-plane-size"],
    [{ [`${CONFIG}/caCertificateValidityPeriodDays`]: 89 }, "certificate-days"],
    [{ "cp/rollout/before/certificatesExpiryDays": 90 }, "certificate-days"],
    [{ [`${NEW_CONFIG}/joinConfiguration`]: undefined }, "control-plane-timeout"],
    [{ [`${CONFIG}/dns/imageTag`]: "v1.11.3+vendor.1" }, "kubeadm"],
    [{ [`${CONFIG}/dns/imageTag`]: "v1.11.3_vendor.1" }, ""],
    [{ [`${NEW_CONFIG}/initConfiguration/bootstrapTokens/0/token`]: "short" }, "kubeadm"],
    [{ [`${JOIN}/files/0/content`]: "a".repeat(10_241) }, "kubeadm"],
    [{ [`${JOIN}/diskSetup/partitions/1/diskLayout/1/percentage`]: 41 }, "kubeadm"],
    [{ [`${JOIN}/format`]: "ignition" }, "kubeadm"],
    [{ "config/format": undefined }, "kubeadm"],
    [{ "md/machineNaming/template": "{{ .kubeadmControlPlane.name }}-{{ .random }}" }, "naming-template"],
    [{ "md/machineNaming/template": "Web_{{ .random }}" }, "naming-template"],
    [{ "md/machineNaming/template": '{{ printf "%.5s" .cluster.name }}-{{ .random }}' }, ""],
    [{ "class/infrastructure/naming/template": "{{ .cluster.name | lower }}" }, "naming-template"],
    [{ "md/template/spec/taints/0/key": "node.kubernetes.io/unreachable" }, "taint"],
    [{ "md/template/spec/taints/0/key": "node.kubernetes.io/out-of-service" }, ""],
    [{ "md/metadata/annotations/machineset.cluster.x-k8s.io~1skip-preflight-checks": "true" }, "preflight-checks"],
    [{ [`md/${MIN}`]: "two" }, "autoscaler"],
    [{ [`md/${MAX}`]: "-1" }, "autoscaler?"],
    [{ [`md/${MIN}`]: "two", "md/replicas": 2 }, "autoscaler?"],
    [{ "md/remediation/maxInFlight": "some" }, "rollout"],
    [{ "mhc/selector/matchLabels/tier": "a b" }, "health-check idle-health-check?"],
    [{ "topology/topology/workers/machinePools/0/replicas": -1 }, "negative-replicas"],

    [{ "class/controlPlane/machineInfrastructure": undefined }, "class"],
    [{ [`${DEFINITION}/selector/apiVersion`]: "bootstrap.cluster.x-k8s.io/v1beta1" }, "class-patch"],
    [{ [`${DEFINITION}/selector/matchResources/machinePoolClass/names/1`]: "gone" }, "class-patch"],
    [{ "class/patches/2/name": "inline" }, "class-patch"],
    [{ "class/patches/0/enabledIf": "{{ if .site }}true" }, "class-patch"],
    [{ [`${OPERATION}/valueFrom`]: { variable: "builtin.cluster.nme" } }, "class-patch"],
    [{ [`${OPERATION}/valueFrom/template`]: "{{ .builtin.cluster.nme }}" }, "patch-reads-nothing?"],
    [{ [`${OPERATION}/valueFrom/template`]: "{{ .sight }}" }, "patch-reads-nothing?"],
    [{ [`${OPERATION}/valueFrom/template`]: "{{ .builtin.cluster.metadata.labels.tier }}" }, ""],
    [schema({ description: "anything" }), "class-variable"],
    [schema({ "x-kubernetes-preserve-unknown-fields": true }), ""],
    [schema({ type: "object", additionalProperties: true }), "class-variable"],
    [schema({ type: "string", anyOf: [{ type: "string" }] }), "class-variable"],
    [schema({ "x-kubernetes-int-or-string": true, anyOf: [{ type: "integer" }, { type: "string" }] }), ""],
    [schema({ type: "string", "x-kubernetes-validations": [{ rule: "self ==" }] }), "class-variable"],
    [schema({ type: "object", properties: { a: { type: "string" } }, example: { b: 1 } }), "class-variable?"],
    [schema({ type: "string", "x-kubernetes-validations": [{ rule: "slf != ''" }] }), "class-variable"],
    [schema({ type: "string", "x-kubernetes-validations": [{ rule: "self.length > 1" }] }), "class-variable"],
    [schema({ type: "string", "x-kubernetes-validations": [{ rule: "self.size() > 1 || self == 'self.a'" }] }), ""],
    [object({ type: "array" }), "class-variable"],
    [object({ type: "integer", default: "x" }), "class-variable"],
    [object({ type: "integer", example: "ten" }), "class-variable"],
    [object({ type: "string", enum: [1] }), "class-variable"],

    [{ "set/clusterSelector": {} }, "resource-set"],
    [{ "set/resources/0/name": "network" }, "resource-set-source?"],
    [
      { "set/resources/0": { kind: "Secret", name: "plain" }, plain: secret("plain", "default", {}) },
      "resource-set-source?",
    ],
    [{ "set/strategy": undefined }, "resource-set-changed", true],
    [{ "set/strategy": "ApplyOnce" }, "", { "set/strategy": undefined }],
    [{ "set/clusterSelector/matchLabels/cni": "other" }, "resource-set-changed", true],

    [{ "cp-template/template/spec/kubeadmConfigSpec/format": undefined }, "", true],
    [{ [`${NEW_CONFIG}/clusterConfiguration`]: undefined }, "immutable", { [CONFIG]: { imageRepository: "a" } }],
    [{ [`${NEW_CONFIG}/preKubeadmCommands`]: undefined }, "", true],
    [
      { "class/controlPlane/machineInfrastructure": undefined },
      "class-incompatible",
      { topology: undefined, "class/controlPlane/healthCheck": undefined },
    ],

    [{ [FLAG]: { name: "eviction-hard", value: "memory.available<100MB" } }, "kubelet-arguments"],
    [{ [FLAG]: { name: "system-reserved", value: "memory=128m" } }, "kubelet-units?"],
    [addFlag({ value: ROLE }), "kubelet-arguments"],
    [{ ...addFlag({ value: ROLE }), "class/patches/0/enabledIf": "{{ .site }}" }, "kubelet-arguments?"],
    [addFlag({ valueFrom: { template: `name: node-labels\nvalue: ${ROLE.value}{{ .site }}` } }), "kubelet-arguments"],
    [labelsFromVariable(ROLE.value), "kubelet-arguments"],
    [labelsFromVariable("tier=web"), ""],
    [
      {
        ...addFlag({ path: `${FLAGS}/node-labels`, valueFrom: { variable: "logs.folder" } }),
        "topology/topology/variables/0": { name: "logs", value: { folder: ROLE.value } },
      },
      "kubelet-arguments",
    ],
  ];
  covered.push(...testCases("cluster-api", completed(SAMPLES.v1beta2), cases));

  testCases("cluster-api", completed(SAMPLES.v1beta1), [
    [{}, ""],
    [{ "md/template/spec/failureDomain": "", "md/template/spec/taints": [] }, ""],
    [{ "cp/machineTemplate/taints": [] }, "schema/value"],
    [{ "cp/machineTemplate/taints": [], "cp/rolloutStrategy": undefined }, ""],
    [{ "class/patches/1/definitions": [] }, "class-patch"],
    [{ "md/template": {} }, "schema/required"],
    [{ [`${JOIN}/files/1/contentFrom/secret/key`]: "" }, "schema/value"],
    [{ [`${NEW_CONFIG}/initConfiguration`]: undefined, [`${CONFIG}/apiServer`]: undefined }, "immutable?", true],
  ]);

  test("a webhook's defaults are checked, and not applied", async () => {
    const files = edited(completed(SAMPLES.v1beta2), { "md/selector": undefined });
    const pool = (await objects(files)).find(({ kind }) => kind === "MachineDeployment");
    expect(pool.spec).toEqual(files["md.yaml"].spec);
  });

  test("a malformed bootstrap token is not repeated", async () => {
    const token = "abcdef.0123456789abcdef-and-more";
    const files = edited(completed(SAMPLES.v1beta2), {
      [`${NEW_CONFIG}/initConfiguration/bootstrapTokens/0/token`]: token,
    });
    const messages = (await findings(files)).map(({ message }) => message).join("\n");
    expect(messages).toContain("a bootstrap token must be");
    expect(messages).not.toContain(token);
  });
});

describe("a new version on an old image", () => {
  const raised = { "cp/version": "v1.32.5" };
  const image = (name) => ({ "machines/template/spec/image": name });
  const installs = { "cp/kubeadmConfigSpec/preKubeadmCommands": ["apt-get install -y kubelet"] };
  covered.push(
    ...testCases("cluster-api", CLASSIC, [
      [raised, "image-unchanged?", image("node-v1-32-4")],
      [
        { "md/template/spec/version": "v1.32.5" },
        "image-unchanged?",
        { "machines/template/spec/ami": { id: "ami-0f" } },
      ],
      [raised, "", image("node-v1-32")],
      [raised, "", image("node-1.32.5")],
      [raised, "", { ...image("ubuntu-2404"), ...installs }],
      [raised, "", { "machines/template/spec/imageLookupBaseOS": "ubuntu" }],
      [{ ...raised, ...image("node-next") }, "machine-template-edited?", image("node-v1-32-4")],
    ]),
  );

  const pinned = { "small/template/spec/image": "node-v1.32.4" };
  const byVersion = {
    "class/patches/0/definitions/0/jsonPatches/0/valueFrom/variable": "builtin.machineDeployment.version",
  };
  testCases("cluster-api", TOPOLOGY, [
    [{ "cluster/topology/version": "v1.33.0" }, "image-unchanged?", pinned],
    [{ "cluster/topology/version": "v1.33.0" }, "", { ...pinned, ...byVersion }],
  ]);
});

test("every rule has a case", () => {
  expect(clusterApi.rules.map(({ id }) => id.split("/")[1]).filter((name) => !covered.includes(name))).toEqual([]);
});
