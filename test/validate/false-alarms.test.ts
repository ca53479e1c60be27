// Checks that what real repositories hold beside their manifests raises no alarm, and that true errors still do.

import { describe, expect, test } from "vitest";
import { check, findings, objects } from "../support/check.ts";
import { annotated, CAPI, configMap, crd, custom, deployment, namespace } from "../support/objects.ts";

const HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";

async function verdicts(files) {
  return (await findings(files)).map(({ severity, rule }) => `${severity} ${rule}`);
}

async function expectPassedOver(files, expected = []) {
  const fleet = await check(files);
  expect(fleet.findings.map(({ severity, rule }) => `${severity} ${rule}`)).toEqual(expected);
  expect(fleet.counts.documents).toBe(0);
}

describe("another tool's settings", () => {
  const named = (apiVersion, kind, name = "Harbor") => ({ apiVersion, kind, metadata: { name, region: "north" } });

  test.each([
    ["eksctl", named("eksctl.io/v1alpha5", "ClusterConfig")],
    ["eksctl, with a variable", named("eksctl.io/v1alpha5", "ClusterConfig", "$CLUSTER")],
    ["kind", { apiVersion: "kind.x-k8s.io/v1alpha4", kind: "Cluster", name: "a" }],
    ["k3d", named("k3d.io/v1alpha5", "Simple")],
    ["kubeadm", named("kubeadm.k8s.io/v1beta4", "ClusterConfiguration")],
    ["the kubelet", named("kubelet.config.k8s.io/v1beta1", "KubeletConfiguration")],
    ["an audit policy", named("audit.k8s.io/v1", "Policy")],
    ["a kubeconfig", { apiVersion: "v1", kind: "Config", clusters: [] }],
    ["Talos", { apiVersion: "v1alpha1", kind: "UserVolumeConfig", name: "data" }],
    ["OpenShift's agent installer", named("v1beta1", "AgentConfig")],
    ["Skaffold", named("skaffold/v4beta11", "Config")],
    ["kuttl", { apiVersion: "kuttl.dev/v1beta1", kind: "TestSuite", metadata: { creationTimestamp: null } }],
    ["Chainsaw", named("chainsaw.kyverno.io/v1alpha1", "Configuration")],
    ["Kyverno's tests", named("cli.kyverno.io/v1alpha1", "Test")],
    ["Backstage", named("backstage.io/v1alpha1", "Component")],
    ["a transformer of kustomize", named("builtin", "LabelTransformer")],
    ["a plugin of Argo CD", named("argoproj.io/v1alpha1", "ConfigManagementPlugin")],
    ["Zarf", { kind: "ZarfPackageConfig", metadata: { name: "a" } }],
    ["sops", { creation_rules: [{ path_regex: "a", age: "b" }] }],
    ["Renovate", '{ "extends": ["config:recommended"], "labels": [], "labels": ["a"] }'],
    ["Task", "tasks:\n  a:\n    dir: {{.ROOT_DIR}}/a\n"],
    ["a tool that takes directives", "%YAML 1.2\n--- !ruby/object\nlimit: .inf\n"],
    ["kind, with a repeated key", "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nname: a\nname: b\n"],
  ])("of %s are passed over", async (_, content) => {
    await expectPassedOver({ "a.yaml": content });
  });

  test("are objects after all, if the repository has a CRD for them", async () => {
    const files = { "crd.yaml": crd("k3d.io", "Simple"), "a.yaml": custom("k3d.io/v1", "Simple", ["a"]) };
    expect(await objects(files)).toMatchObject([{ kind: "Simple" }, { kind: "CustomResourceDefinition" }]);
  });

  test("leave the objects in the same file to be checked", async () => {
    const files = { "a.yaml": [named("eksctl.io/v1alpha5", "ClusterConfig"), configMap("A")] };
    expect(await verdicts(files)).toEqual(["error kubernetes/name"]);
  });

  test.each([
    ["a known kind without its group", { apiVersion: "v1beta1", kind: "Deployment" }],
    ["a named object without its group", { apiVersion: "v1alpha1", kind: "Widget", metadata: { name: "a" } }],
    ["a misspelt kind without metadata", { apiVersion: "v1", kind: "ConfigMpa" }],
  ])("do not include %s", async (_, content) => {
    expect(await verdicts({ "a.yaml": content })).toEqual(["error schema/unknown-kind"]);
  });

  test.each([
    ["a Rancher Fleet bundle", { "web/fleet.yaml": "defaultNamespace: shop\n" }, "syntax/other-tool"],
    ["jsonnet", { "main.jsonnet": "{}", "a.libsonnet": "{}", "vendor/b/b.jsonnet": "{}" }, "syntax/template"],
  ])("%s gets one warning", async (_, files, rule) => {
    await expectPassedOver(files, [`warning ${rule}`]);
  });
});

describe("the files of a test", () => {
  const partial = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "a" }, spec: { replicas: 1 } };
  const kuttl = (kind, fields) => ({ apiVersion: "kuttl.dev/v1beta1", kind, ...fields });
  const chainsaw = (...files) =>
    custom("chainsaw.kyverno.io/v1alpha1", "Test", ["a"], {
      steps: [{ try: files.map((file) => ({ assert: { file } })) }],
    });

  test.each([
    ["kuttl's steps", { "t/a/00-install.yaml": deployment("a"), "t/a/00-assert.yaml": [kuttl("TestAssert"), partial] }],
    ["a kuttl suite", { "kuttl-test.yaml": kuttl("TestSuite", { testDirs: ["./t/"] }), "t/a/01-assert.yaml": partial }],
    ["Chainsaw's", { "t/chainsaw-test.yaml": chainsaw("ready.yaml"), "t/ready.yaml": partial }],
  ])("get one warning: %s", async (_, files) => {
    await expectPassedOver(files, ["warning schema/test-data"]);
  });

  test.each([
    ["numbered files elsewhere", { "t/00-step.yaml": kuttl("TestStep"), "web/10-errors.yaml": configMap("a") }],
    ["the manifests that it tests", { "web/t/test.yaml": chainsaw("../a.yaml"), "web/a.yaml": configMap("a") }],
  ])("do not include %s", async (_, files) => {
    expect(await objects(files)).toMatchObject([{ kind: "ConfigMap" }]);
  });
});

describe("Helm values", () => {
  test.each([
    ["a repeated key", "settings/metrics.yaml", "alerts: {enabled: false}\nalerts: {enabled: true}\n"],
    ["an expression", "values.yaml", "host: {{ .Environment.Name }}.example.com\n"],
    ["a kind and metadata", "prod-values.yaml", "kind: DaemonSet\nmetadata:\n  labels: {a: b}\n"],
    ["a kind and an apiVersion", "values/prod.yaml", "apiVersion: apps/v1\nkind: Deployment\nreplicaCount: 2\n"],
  ])("with %s are passed over", async (_, path, content) => {
    await expectPassedOver({ [path]: content });
  });

  test.each([
    ["an object with a repeated key", `${HEAD}data: {}\ndata: {}\n`, "syntax/duplicate-key"],
    ["an object after values with a repeated key", `a: 1\na: 2\n---\n${HEAD}`, "syntax/duplicate-key"],
    ["a broken object with a repeated key", "kind: Secret\nmetadata: {name: a}\na: 1\na: 2\n", "syntax/duplicate-key"],
    ["an object without an apiVersion", "kind: ConfigMap\nmetadata: {name: a}\n", "schema/not-an-object"],
    ["an object without metadata", "apiVersion: v1\nkind: ConfigMap\ndata: {}\n", "schema/identity"],
    ["text that no tool can read", "a: [\n", "syntax/yaml"],
  ])("do not excuse %s", async (_, content, rule) => {
    expect(await verdicts({ "values.yaml": content })).toEqual([`error ${rule}`]);
  });
});

describe("templates", () => {
  test.each(["$TEAM", "team-$team_name", "$(TEAM)", "{{ team }}", "$" + "{TEAM:=red}"])(
    "%s in a name or a namespace gets one warning",
    async (text) => {
      await expectPassedOver({ "a.yaml": [configMap("b"), configMap(text)] }, ["warning syntax/template"]);
      await expectPassedOver({ "a.yaml": configMap("a", text) }, ["warning syntax/template"]);
    },
  );

  test("such text in a value is applied as it is", async () => {
    const data = { script: "echo $HOME $(date) {{ a }}" };
    expect(await objects({ "a.yaml": configMap("a", "a", data) })).toMatchObject([{ data }]);
  });

  test("a template inside a string does not excuse a repeated key", async () => {
    const content = `${HEAD}data:\n  page: |\n    {{ if .a }}\n  page: b\n`;
    expect(await verdicts({ "a.yaml": content })).toEqual(["error syntax/duplicate-key"]);
  });

  test("a dollar sign that starts no variable is an error", async () => {
    expect(await verdicts({ "a.yaml": configMap("price-$5") })).toEqual(["error kubernetes/name"]);
  });
});

describe("a Job with generateName", () => {
  const job = { apiVersion: "batch/v1", kind: "Job", metadata: { generateName: "migrate-" } };

  test.each([{ "argocd.argoproj.io/hook": "PreSync" }, { "helm.sh/hook": "pre-upgrade" }])(
    "is a warning with %j",
    async (annotations) => {
      await expectPassedOver({ "a.yaml": annotated(job, annotations) }, ["warning schema/identity"]);
    },
  );

  test("is an error if it is no hook", async () => {
    expect(await verdicts({ "a.yaml": job })).toEqual(["error schema/identity"]);
  });
});

describe("a committed status", () => {
  const BUCKET = custom("example.com/v1", "Bucket", ["a", "a"]);

  function bucketCrd(subresources) {
    const definition = crd("example.com", "Bucket");
    const [version] = definition.spec.versions;
    version.subresources = subresources;
    version.schema.openAPIV3Schema.properties.status = { type: "object", properties: { at: { type: "string" } } };
    return definition;
  }

  test.each([
    ["a built-in kind", { ...deployment("a"), status: { replica: "1" } }],
    ["a kind that has none", { ...configMap("a"), status: {} }],
    ["a provider's kind", { ...custom(CAPI, "Cluster", ["a"], { paused: true }), status: "Ready" }],
    ["a custom resource", { ...BUCKET, status: { at: null, unheardOf: 1 } }],
  ])("of %s is neither checked nor applied", async (_, object) => {
    const files = { "a.yaml": object, "crd.yaml": bucketCrd({ status: {} }) };
    expect((await findings(files)).filter(({ message }) => message.includes("status"))).toEqual([]);
    expect((await objects(files))[0]).not.toHaveProperty("status");
  });

  test("is checked and applied, if the CRD makes it an ordinary field", async () => {
    const files = (status) => ({ "a.yaml": { ...BUCKET, status }, "crd.yaml": bucketCrd({}) });
    expect(await verdicts(files({ at: 1 }))).toEqual(["error schema/type"]);
    expect((await objects(files({ at: "noon" })))[0].status).toEqual({ at: "noon" });
  });
});

describe("a null in a custom resource", () => {
  const text = { type: "string" };
  const properties = {
    name: text,
    note: { ...text, nullable: true },
    labels: { type: "object", additionalProperties: text },
    tags: { type: "array", items: text },
    values: { "x-kubernetes-preserve-unknown-fields": true },
  };
  const files = (spec, required) => ({
    "a.yaml": custom("example.com/v1", "Widget", ["a", "a"], spec),
    "crd.yaml": crd("example.com", "Widget", { spec: { type: "object", properties, ...(required && { required }) } }),
  });

  test("is dropped only where the schema does not allow it", async () => {
    const written = files({ name: null, note: null, labels: { a: null }, tags: null, values: { a: null } });
    expect(await verdicts(written)).toEqual([]);
    expect((await objects(written))[0].spec).toEqual({ note: null, labels: {}, values: { a: null } });
  });

  test.each([
    ["a required field", files({ name: null }, ["name"]), "schema/required"],
    ["an unknown field", files({ nmae: null }), "schema/unknown-field"],
    ["a list", files({ tags: [null] }), "schema/type"],
  ])("is an error in %s", async (_, written, rule) => {
    expect(await verdicts(written)).toEqual([`error ${rule}`]);
  });
});

describe("a duplicate", () => {
  const group = (name) => custom("operators.coreos.com/v1", "OperatorGroup", [name, "logging"]);
  const controlPlaneRef = { apiVersion: "controlplane.example.com/v1", kind: "HostedPlane", name: "alder" };
  const cluster = (name) => custom("cluster.x-k8s.io/v1beta1", "Cluster", [name, "fleet"], { controlPlaneRef });
  const rulesOf = async (files) => (await findings(files)).map(({ rule }) => rule);

  test.each([
    ["olm/two-groups", group],
    ["cluster-api/shared", cluster],
  ])("is not echoed by %s, which still reports two different objects", async (rule, make) => {
    const copies = { "a.yaml": make("a"), "b.yaml": make("a"), "c.yaml": make("a") };
    expect(await rulesOf(copies)).toContain("kubernetes/duplicate-object");
    expect(await rulesOf(copies)).not.toContain(rule);
    expect(await rulesOf({ ...copies, "d.yaml": make("d") })).toContain(rule);
  });

  test("does not hide a mistake in one of its copies", async () => {
    const files = { "a.yaml": deployment("a"), "b.yaml": deployment("a", undefined, {}, { replica: 1 }) };
    expect(await rulesOf(files)).toEqual(["kubernetes/duplicate-object", "schema/unknown-field"]);
  });
});

describe("a kind that its group's known kinds do not include", () => {
  const route = (kind) => ({ "a.yaml": custom("gateway.example.com/v1", kind, ["a", "a"]) });
  const policy = { "a.yaml": custom("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", ["a"]) };
  const inGit = { "crd.yaml": crd("gateway.example.com", "HTTPRoute") };

  function pulled(file, apiVersion, kind) {
    const $defs = { a: { "x-fleetwright-kind": { apiVersion, kind, namespaced: true, hasStatus: true } } };
    return { [`.fleetwright/schemas/default/${file}.json`]: JSON.stringify({ $defs }) };
  }

  test.each([
    ["git has only some CRDs of the group", { ...inGit, ...route("TCPRoute") }],
    ["a newer Kubernetes has it", policy],
  ])("only lacks a schema if %s", async (_, files) => {
    expect(await verdicts(files)).toEqual(["warning schema/no-schema"]);
  });

  test.each([
    ["it is a slip for a CRD in git", { ...inGit, ...route("HttpRoute") }],
    [
      "the group was pulled",
      { ...pulled("gateway.example.com", "gateway.example.com/v1", "HTTPRoute"), ...route("TCPRoute") },
    ],
    ["the built-in kinds were pulled", { ...pulled("kubernetes", "v1", "Pod"), ...policy }],
    ["no Kubernetes has it", { "a.yaml": custom("networking.k8s.io/v1", "HTTPRoute", ["a"]) }],
  ])("is an error if %s", async (_, files) => {
    expect(await verdicts(files)).toEqual(["error schema/unknown-kind"]);
  });
});

describe("a Subscription without an OperatorGroup", () => {
  const spec = { name: "logs", channel: "stable", source: "catalog", sourceNamespace: "openshift-marketplace" };
  const subscription = (ns) => custom("operators.coreos.com/v1alpha1", "Subscription", ["logs", ns], spec);

  test.each([
    ["that OpenShift brings", [namespace("openshift-operators"), subscription("openshift-operators")], []],
    ["that is made elsewhere", [subscription("logging")], []],
    ["that the repository makes", [namespace("logging"), subscription("logging")], ["warning olm/no-group"]],
  ])("in a namespace %s", async (_, content, expected) => {
    expect(await verdicts({ "a.yaml": content })).toEqual(expected);
  });
});
