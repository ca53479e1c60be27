// Compares our rendering, by meaning, with every result that EKS Anywhere's tests expected before it deleted them.
// EKSA_SOURCE names a checkout of aws/eks-anywhere at the parent of commit fce8f18e2.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { describe, expect, test } from "vitest";
import { mapChildren } from "../../src/lib/json.ts";
import { withoutFields } from "../../src/lib/json-pointer.ts";
import { splitOffLogin } from "../../src/providers/tinkerbell/render/containerd.ts";
import { opened } from "../../src/providers/tinkerbell/render/sameness.ts";
import { inV1beta1 } from "../../src/providers/tinkerbell/render/v1beta1.ts";
import { check } from "../support/check.ts";
import { edited } from "../support/editing.ts";
import { inMode, WEB } from "../support/eksa.ts";

const SOURCE = process.env.EKSA_SOURCE;
const sourceText = (path) => readFileSync(join(SOURCE, "pkg/providers", path), "utf8");
const CP = "cluster/controlPlaneConfiguration";
const KUBELET = { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", maxPods: 20 };

const DNS = { "cluster/clusterNetwork/dns": { resolvConf: { path: "test-path" } } };

const input = (name) => `cluster_tinkerbell_${name}`;
const result = (name) => `expected_results_cluster_tinkerbell_${name}`;
const bothResults = (name, prefix = "") => [result(`${prefix}cp_${name}`), result(`${prefix}md_${name}`)];
const suffixed = (name) => [`expected_results_${name}_cp`, `expected_results_${name}_md`];
const MIRRORS = ["minimal_registry_mirror", "registry_mirror_with_cert", "registry_mirror_with_auth"];

/** The input, its results, and what upstream's test changes in it. */
const CASES = [
  ...["stacked_etcd", "full_oidc", "minimal_oidc", "awsiam"].map((name) => [
    input(name),
    [result(`cp_${name}`), result("md")],
  ]),
  ...["node_labels", "node_taints", "proxy", ...MIRRORS].map((name) => [input(name), bothResults(name)]),
  ...MIRRORS.map((name) => [input(`bottlerocket_${name}`), bothResults(name, "bottlerocket_")]),
  ...["single_node", "single_node_skip_lb"].map((name) => [input(name), [result(`cp_${name}`)]]),
  ...["ip", "domain_name"].map((name) => [
    input(`api_server_cert_san_${name}`),
    [`expected_${input(`api_server_cert_san_${name}`)}`],
  ]),
  ...[
    "ubuntu_ntp_config",
    "bottlerocket_ntp_config",
    "bottlerocket_settings_config",
    "bottlerocket_cert_bundles_config",
  ].map((name) => [`cluster_${name}`, suffixed(name)]),
  ["cluster_bottlerocket_kernel_settings_config", suffixed("bottlerocket_kernel_config")],
  // It refers to an AWSIamConfig that it lacks, which eksctl passes over and the controller does not.
  [
    "cluster_osimage_machine_config",
    ["expected_results_cp_template", "expected_results_md_template"],
    { "cluster/identityProviderRefs": undefined },
  ],
  [
    input("worker_version"),
    [result("cp_node_labels"), result("md_node_worker_version")],
    { [`${WEB}/kubernetesVersion`]: "1.20" },
  ],
  [input("multiple_node_groups"), ["expected_results_tinkerbell_md_multiple_node_groups"]],
  [input("stacked_upgrade_registry_mirror"), [result("upgrade_registry_mirror")]],
  [input("disable_kube_vip"), [result("disable_kube_vip")]],
  [
    "cluster_hook_iso_boot",
    ["expected_kcp_with_hook_iso_boot_bootstrap", "expected_md_with_hook_iso_boot_bootstrap"],
    {},
    { bootstrapIP: "0.0.0.0" },
  ],
  [
    input("stacked_etcd"),
    [result("autoscaler_md")],
    { [`${WEB}/autoscalingConfiguration`]: { minCount: 3, maxCount: 5 }, [`${WEB}/count`]: 3 },
  ],
  [
    input("single_node"),
    [result("cp_single_node_in_place")],
    { [`${CP}/upgradeRolloutStrategy`]: { type: "InPlace" } },
  ],
  [
    input("awsiam"),
    ["expected_results_tinkerbell_pod_iam_config"],
    { "cluster/podIamConfig": { serviceAccountIssuer: "https://test" } },
  ],
  [input("api_server_cert_san_ip"), ["expected_kcp"], { [`${CP}/kubeletConfiguration`]: KUBELET, ...DNS }],
];

function read(name) {
  const text = sourceText(`tinkerbell/testdata/${name}.yaml`).replaceAll("<no value>", "test-control-plane-1");
  return loadAll(text, undefined, { json: true }).filter(Boolean);
}

/** Upstream takes these from a bundle of its tests. */
function releasesOf(expected) {
  const text = JSON.stringify(expected);
  const config = expected.find(({ kind }) => kind === "KubeadmControlPlane")?.spec.kubeadmConfigSpec;
  const { imageRepository = "a", etcd, dns, pause, bottlerocketBootstrap } = config?.clusterConfiguration ?? {};
  const image = (fields, name = "") =>
    fields?.imageTag ? `${fields.imageRepository}${name}:${fields.imageTag}` : "a/b:c";
  const images = {
    imageRepository,
    etcdImage: image(etcd?.local, "/etcd"),
    corednsImage: image(dns, "/coredns"),
    kubeVipImage: /image: (\S*kube-vip:[\w.-]+)/.exec(text)?.[1] ?? "a/b:c",
    pauseImage: image(pause),
    bottlerocketBootstrapImage: image(bottlerocketBootstrap),
  };
  return [...new Set(text.match(/(?<="version":")v1\.[^"]+/g))].map((version) => ({ version, ...images }));
}

/** Two inputs have an empty custom template. Go fills in its required fields. */
const EMPTY_WORKFLOW = { global_timeout: 0, id: "", name: "", version: "", tasks: [] };

async function render(name, expected, edits = {}, settings = {}) {
  const documents = read(name).map((document) =>
    document.kind === "TinkerbellTemplateConfig"
      ? { ...document, spec: { template: { ...EMPTY_WORKFLOW, ...document.spec?.template } } }
      : document,
  );
  const files = {
    "cluster.yaml": documents.find(({ kind }) => kind === "Cluster"),
    "configs.yaml": documents.filter(({ kind }) => kind !== "Cluster"),
    ...inMode("rendered", {}, { releases: releasesOf(expected), metadataPort: 50061, ...settings }),
  };
  const control = expected.find(({ kind }) => kind === "KubeadmControlPlane");
  const audit = control?.spec.kubeadmConfigSpec.files.find(({ path }) => path.endsWith("audit-policy.yaml"));
  const fixes = {
    // Our default audit policy is our own.
    [`${CP}/auditPolicyContent`]: audit?.content,
    // There is no such field, which upstream's tests overlook.
    [`${CP}/upgradeRolloutStrategy/rollingUpdate/maxUnavailable`]: undefined,
  };
  const { findings, targets } = await check(edited(files, { ...fixes, ...edits }));
  const [unit] = targets.get("default").units();
  const errors = findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule);
  return { errors, unit, objects: unit.members.map(({ object }) => inV1beta1(object)) };
}

/** Undoes what upstream has changed since: the mirror's API path, a label, and a timeout. */
function asUpstreamWasThen(object) {
  const text = JSON.stringify(object)
    .replace(/(:\d+)\/v2(\\?")/g, "$1$2")
    .replaceAll("  override_path = true\\n", "");
  return withoutFields(JSON.parse(text), [
    "/spec/machineTemplate/metadata",
    "/spec/machineTemplate/nodeDeletionTimeout",
    "/spec/template/spec/nodeDeletionTimeout",
  ]);
}

/** Empty fields, the default strategy and an object's own namespace mean the same as no field. */
function withoutDefaults(value) {
  return mapChildren(value, (child, key) => {
    const inner = withoutDefaults(child);
    const isEmpty = inner === null || (typeof inner === "object" && Object.keys(inner).length === 0);
    const isDefault = (key === "type" && inner === "RollingUpdate") || (key === "namespace" && inner === "eksa-system");
    return isDefault || (isEmpty && key !== "taints") ? undefined : inner;
  });
}

function meaning({ kind, metadata: { labels, annotations }, spec }) {
  // Their results keep the key's comment, which their controller strips.
  const bare = JSON.parse(JSON.stringify(spec).replace(/(ssh-rsa [^ "]+) [^"]*/, "$1"));
  const { login, rest } = splitOffLogin(bare.kubeadmConfigSpec ?? bare.template?.spec);
  const others = withoutFields(bare, ["/kubeadmConfigSpec", "/template/spec"]);
  const bounds = kind === "MachineDeployment" ? annotations : undefined;
  return { labels, bounds, logsIn: login !== "none", spec: withoutDefaults(opened({ others, rest })) };
}

/** Upstream's tests number templates by a clock. */
function byName(objects) {
  const renamed = JSON.parse(JSON.stringify(objects).replace(/(?:-template)?-1234567890000/g, "-1"));
  return Object.fromEntries(renamed.map((object) => [`${object.kind}/${object.metadata.name}`, meaning(object)]));
}

/** Upstream's tests skip its validation, so some inputs break rules that it has too. */
const UPSTREAMS_RULES = ["no-room-for-pods", "template", "version", "image"].map((name) => `tinkerbell/${name}`);

describe.runIf(SOURCE)("EKS Anywhere's test inputs", () => {
  test.each(CASES)("%s renders as %s", async (name, results, edits, settings) => {
    // The Secret with the mirror's login is the user's to deliver.
    const expected = results.flatMap(read).filter(({ kind }) => kind !== "Secret");
    const { errors, objects } = await render(name, expected, edits, settings);
    expect(errors.filter((rule) => !UPSTREAMS_RULES.includes(rule))).toEqual([]);
    const theirs = byName(expected);
    const ours = byName(objects.map(asUpstreamWasThen));
    expect(Object.fromEntries(Object.keys(theirs).map((key) => [key, ours[key]]))).toEqual(theirs);
  });

  const kubeadmOf = (objects) => objects.find(({ kind }) => kind === "KubeadmControlPlane").spec.kubeadmConfigSpec;

  // Upstream's test makes up a machine config that no file could hold, so only the kubelet's part is compared.
  test("a worker's kubelet settings render as expected_kct", async () => {
    const expected = read("expected_kct");
    const { objects } = await render(input("stacked_etcd"), expected, {
      [`${WEB}/kubeletConfiguration`]: KUBELET,
      ...DNS,
    });
    const kubeletOf = (all) => {
      const { files, joinConfiguration } = all.find(({ kind }) => kind === "KubeadmConfigTemplate").spec.template.spec;
      return opened({ files, joinConfiguration });
    };
    expect(kubeletOf(objects)).toEqual(kubeletOf(expected));
  });

  test("the admission exclusions are upstream's", async () => {
    const { objects } = await render(input("stacked_etcd"), [], { [`${CP}/skipAdmissionForSystemResources`]: true });
    const { apiServer } = kubeadmOf(read("admission_exclusion_enabled")).clusterConfiguration;
    const { extraEnvs, extraVolumes } = kubeadmOf(objects).clusterConfiguration.apiServer;
    expect({ extraEnvs, extraVolumes: extraVolumes.slice(-1) }).toEqual(apiServer);
    const { content } = kubeadmOf(objects).files.find(({ path }) => path.endsWith(".json"));
    expect(opened(content, "content")).toEqual(
      opened(sourceText("common/config/admission-plugin-exclusion-rules.json"), "content"),
    );
  });

  test("Bottlerocket's boot settings, for which upstream has no result, reach the node unchanged", async () => {
    const name = "cluster_bottlerocket_boot_settings_config";
    const { spec } = read(name).find(({ kind }) => kind === "TinkerbellMachineConfig");
    const { clusterConfiguration } = kubeadmOf((await render(name, [])).objects);
    expect(clusterConfiguration.bottlerocket).toEqual(spec.hostOSConfiguration.bottlerocketConfiguration);
  });

  test("a cluster for which upstream makes up a key pair is not applied", async () => {
    const { unit } = await render(input("missing_ssh_keys"), read(result("missing_ssh_keys")));
    expect(unit.blockedBy()).toContain("has no user with an SSH key");
  });

  test.each([
    input("external_etcd"),
    input("mismatched_external_etcd"),
    "cluster_osimage_machine_config_external_etcd",
  ])("%s is refused, as upstream refuses it", async (name) => {
    expect((await render(name, [])).errors).toContain("tinkerbell/control-plane");
  });

  test("a missing machine config is refused, as upstream refuses it", async () => {
    expect((await render(input("mismatched_machine_config"), [])).errors).toContain("tinkerbell/missing-config");
  });
});
