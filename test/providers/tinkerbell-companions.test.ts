// Checks EKS Anywhere's identity and GitOps configs, the references to them, and its mirror and proxy settings.

import { describe, expect, test } from "vitest";
import { errors, objects } from "../support/check.ts";
import { edited, testCases } from "../support/editing.ts";
import { CP, eksa, SITE, withIam, withMirror, withOidc, withProxy } from "../support/eksa.ts";

const GITHUB = { owner: "acme", repository: "fleet" };
const withGitOps = (kind, spec) => ({
  gitops: eksa(kind, "fleet", spec),
  "cluster/gitOpsRef": { kind, name: "fleet" },
});
const withFlux = (spec) => withGitOps("FluxConfig", spec);
const SELF_MANAGED = { "cluster/managementCluster/name": "shop" };
const curated = (region) => ({ registry: `783794618700.dkr.ecr.${region}.amazonaws.com`, namespace: "packages" });

describe("an OIDCConfig", () => {
  const annotated = { "oidc/metadata/annotations": { "anywhere.eks.amazonaws.com/managed-by": "mgmt" } };
  testCases("tinkerbell", SITE, [
    [withOidc({ requiredClaims: [{ claim: "team", value: "ops" }] }), ""],
    [withOidc({ clientId: "" }), "oidc-config"],
    [withOidc({ issuerUrl: "http://login.example.com" }), "oidc-config"],
    [withOidc({ issuerUrl: "https://login.example.com/?tenant=a" }), "oidc-config"],
    [withOidc({ requiredClaims: [{ claim: "a" }, { claim: "b" }] }), "oidc-config"],
    [
      { ...withOidc(), [`${CP}/apiServerExtraArgs`]: { "oidc-client-id": "a" } },
      "api-server-arguments? oidc-arguments",
    ],
    [{ ...withOidc(), "oidc/metadata/name": "stuff" }, "missing-config"],
    [{ ...withOidc(), "oidc/metadata/namespace": "other" }, "missing-config"],
    [{ "oidc/clientId": "b" }, "immutable-companion machines-replaced?", { ...withOidc(), ...SELF_MANAGED }],
    [{ "oidc/clientId": "c" }, "immutable-companion? machines-replaced?", withOidc()],
    [{ "oidc/clientId": "d" }, "machines-replaced?", { ...withOidc(), ...annotated }],
  ]);
});

describe("an AWSIamConfig", () => {
  const role = { roleARN: "arn:aws:iam::111122223333:role/ops", username: "ops" };
  testCases("tinkerbell", SITE, [
    [withIam({ backendMode: ["EKSConfigMap"], mapRoles: [role] }), ""],
    [withIam({ backendMode: ["EKSConfigMap"] }), "iam-config?"],
    [withIam({ backendMode: ["ConfigMap"] }), "iam-config?"],
    [withIam({ backendMode: ["MountedFile"] }), "iam-config"],
    [withIam({ backendMode: [] }), "iam-config"],
    [withIam({ mapRoles: [{ ...role, username: "" }] }), "iam-config"],
    [{ "iam/mapRoles": [role], "iam/partition": "aws" }, "", withIam()],
    [{ "iam/backendMode": ["DynamicFile", "CRD"] }, "", withIam({ backendMode: ["CRD", "DynamicFile"] })],
    [{ "iam/awsRegion": "eu-west-1" }, "immutable-companion", withIam()],
  ]);
});

describe("a GitOps config", () => {
  const git = { repositoryUrl: "ssh://git@example.com/acme/fleet.git" };
  const dangling = { "cluster/gitOpsRef": { kind: "FluxConfig", name: "fleet" } };
  testCases("tinkerbell", SITE, [
    [withFlux({ git, branch: "env/prod-1" }), ""],
    [withFlux({}), "gitops-config"],
    [withFlux({ git, github: GITHUB }), "gitops-config"],
    [withFlux({ git: { repositoryUrl: "git@example.com:acme/fleet.git" } }), "gitops-config"],
    [withFlux({ git: { ...git, sshKeyAlgorithm: "dsa" } }), "gitops-config"],
    [withFlux({ github: { ...GITHUB, repository: "acme/fleet" } }), "gitops-config"],
    [withFlux({ github: GITHUB, branch: "a/b/c" }), "gitops-config"],
    [withGitOps("GitOpsConfig", { flux: { github: GITHUB } }), ""],
    [withGitOps("GitOpsConfig", {}), "gitops-config"],
    [dangling, "missing-config?"],
    [{ ...dangling, ...SELF_MANAGED }, "missing-config"],
    [{ "gitops/branch": "main", "gitops/clusterConfigPath": "clusters/mgmt" }, "", withFlux({ git })],
    [{ "gitops/branch": "next" }, "immutable-companion", withFlux({ git })],
  ]);
});

describe("a proxy, a mirror and the datacenter's kind", () => {
  testCases("tinkerbell", SITE, [
    [withProxy("http://ops:example@[fd00::1]:3128/"), ""],
    [withProxy("10.20.1.300:3128"), "cluster-setting"],
    [withProxy("socks5://proxy.example.com:1080"), "cluster-setting"],
    [withMirror({ ociNamespaces: [curated("us-west-2"), { registry: "docker.io", namespace: "" }] }), ""],
    [withMirror({ endpoint: "https://mirror.example.com" }), "cluster-setting"],
    [withMirror({ ociNamespaces: [{ registry: "", namespace: "a" }] }), "cluster-setting"],
    [withMirror({ ociNamespaces: [curated("us-west-2"), curated("eu-west-1")] }), "cluster-setting"],
    [withMirror({ caCertContent: "ca.pem" }), "cluster-setting?"],
    [{ "cluster/datacenterRef/kind": "TinkerbellDataCenterConfig" }, "schema/misspelt-reference"],
    [{ "cluster/datacenterRef/kind": "Tinkerbell" }, "datacenter-kind"],
    [{ "cluster/datacenterRef/kind": "HypervisorDatacenterConfig" }, "datacenter-kind?"],
  ]);
});

describe("a key in another letter case", () => {
  const site = (value, more) => edited(SITE, { [`${CP}/certSANS`]: [value], ...more });

  test("is sent as the API server spells it", async () => {
    const { spec } = (await objects(site("api.example.com"))).find(({ kind }) => kind === "Cluster");
    expect(Object.keys(spec.controlPlaneConfiguration)).toEqual(["count", "endpoint", "machineGroupRef", "certSans"]);
  });

  test("has its findings at its own line", async () => {
    const [found] = await errors(site("a b"));
    expect(found.excerpt.text).toContain("a b");
  });

  test("is an error beside the same key in another case", async () => {
    const both = site("a.example.com", { [`${CP}/certSans`]: ["b.example.com"] });
    expect(await errors(both)).toMatchObject([{ rule: "schema/unknown-field" }]);
  });
});
