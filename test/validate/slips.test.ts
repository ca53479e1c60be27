// Checks that a near miss of a known type is an error, and that other projects' types are left alone.

import { describe, expect, test } from "vitest";
import { errors, findings } from "../support/check.ts";
import { edited } from "../support/editing.ts";
import { SITE } from "../support/eksa.ts";
import { CAPI, capiCluster, crd, custom, INFRA } from "../support/objects.ts";
import { tanzuFiles } from "../support/tanzu.ts";

const EKSA = "anywhere.eks.amazonaws.com/v1alpha1";
const RBAC = "rbac.authorization.k8s.io";

async function slipsIn(files) {
  const rules = ["schema/unknown-kind", "schema/misspelt-reference"];
  return (await errors(files)).filter(({ rule }) => rules.includes(rule));
}

const objectOf = (apiVersion, kind) => ({ "a.yaml": custom(apiVersion, kind, ["a", "shop"]) });

describe("an object", () => {
  test.each([
    [EKSA, "CLUSTER", '"Cluster"'],
    [EKSA, "Clsuter", '"Cluster"'],
    [EKSA, "TinkerbellMachineconfig", '"TinkerbellMachineConfig"'],
    [EKSA, "TinkerbellDatacenter", '"TinkerbellDatacenterConfig"'],
    [EKSA, "VsphereMachineConfig", '"VSphereMachineConfig"'],
    [CAPI, "Machine-Deployment", '"MachineDeployment"'],
    [CAPI, "MachineDeploymnet", '"MachineDeployment"'],
    [CAPI, "KubeadmControlPlane", "controlplane.cluster.x-k8s.io/v1beta2"],
    ["controlplane.cluster.x-k8s.io/v1beta2", "KubeadminControlPlane", '"KubeadmControlPlane"'],
    [`${INFRA}/v1beta1`, "GcpCluster", '"GCPCluster"'],
    [`${INFRA}/v1beta1`, "GPCCluster", '"GCPCluster"'],
    [`${INFRA}/v1beta2`, "AWSMachineTemplte", '"AWSMachineTemplate"'],
    ["hive.openshift.io/v1", "Clusterdeployment", '"ClusterDeployment"'],
    ["operators.coreos.com/v1alpha1", "Subscriptions", '"Subscription"'],
    ["cluster.k8s.io/v1beta2", "Cluster", CAPI],
    ["Cluster.X-K8s.io/v1beta2", "Cluster", CAPI],
    ["cluster.x-k8s/v1beta2", "cluster", `"Cluster" in ${CAPI}`],
    ["cluster.x-k8s.io", "Cluster", "cluster.x-k8s.io/v1beta"],
    ["cluster.x-k8s.io.v1beta2", "Cluster", CAPI],
    ["cluster.x-k8s.io/v1betta2", "Cluster", CAPI],
    ["infra.cluster.x-k8s.io/v1beta1", "GCPCluster", `${INFRA}/v1beta1`],
    ["anywhere.eks.amazon.com/v1alpha1", "Cluster", EKSA],
    ["eks.anywhere.amazonaws.com/v1alpha1", "Cluster", EKSA],
    ["tinkerbell.io/v1alpha1", "Hardware", "tinkerbell.org/v1alpha1"],
    ["tinkerbell.org/v1alpha1", "Machine", "bmc.tinkerbell.org/v1alpha1"],
    ["operators.coreos.com/v1", "Subscription", "operators.coreos.com/v1alpha1"],
    ["hive.openshift.io/v1beta1", "ClusterImageSet", "hive.openshift.io/v1"],
    ["rbac.authorisation.k8s.io/v1", "Role", `${RBAC}/v1`],
    ["apps.k8s.io/v1", "Deployment", "apps/v1"],
  ])("of %s, kind %s, is an error that suggests %s", async (apiVersion, kind, meant) => {
    expect(await slipsIn(objectOf(apiVersion, kind))).toMatchObject([{ fix: expect.stringContaining(meant) }]);
  });

  test.each([
    "postgresql.cnpg.io/v1 Cluster",
    "machine.openshift.io/v1beta1 Machine",
    "messaging.knative.dev/v1 Subscription",
    "cluster.k8s.io/v1alpha1 MachineDeployment",
    "apps.kruise.io/v1beta1 StatefulSet",
    "batch.volcano.sh/v1alpha1 Job",
    "serving.knative.dev/v1 Service",
    "crd.projectcalico.org/v1 NetworkPolicy",
    "hive.openshift.io/v1 MachinePool",
    "bmc.tinkerbell.org/v1alpha1 Job",
    "ipam.cluster.x-k8s.io/v1beta2 IPAddress",
    "controlplane.cluster.x-k8s.io/v1beta1 KThreesControlPlane",
    "bootstrap.cluster.x-k8s.io/v1beta1 KubeKeyConfig",
    "cluster.x-k8s.io/v1 Cluster",
    `vmware.${INFRA}/v1beta1 VSphereCluster`,
    `${INFRA}/v1beta2 GCPCluster`,
    ...["OCICluster", "VCDMachineTemplate", "DOCluster", "MetalMachine", "PacketCluster", "IBMVPCMachine"].map(
      (kind) => `${INFRA}/v1beta1 ${kind}`,
    ),
  ])("of %s only lacks a schema", async (type) => {
    expect(await findings(objectOf(...type.split(" ")))).toMatchObject([{ rule: "schema/no-schema" }]);
  });

  test("is right if a CRD in the repository defines it", async () => {
    const files = { ...objectOf("tinkerbell.io/v1", "Hardware"), "crd.yaml": crd("tinkerbell.io", "Hardware") };
    expect(await slipsIn(files)).toEqual([]);
  });

  test("may be in a group that is one letter away from that of a CRD in the repository", async () => {
    const files = { ...objectOf("ecs.example.com/v1", "Cluster"), "crd.yaml": crd("eks.example.com", "Cluster") };
    expect(await slipsIn(files)).toEqual([]);
  });

  test("whose name YAML reads as false is told to quote it", async () => {
    const files = { "a.yaml": "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: off\n" };
    expect(await errors(files)).toMatchObject([{ line: 4, fix: "Put it in quotes." }]);
  });

  test("of Mission Control with a misspelt type.kind is an error", async () => {
    const files = tanzuFiles();
    const cluster = files["cluster.yaml"];
    files["cluster.yaml"] = { ...cluster, type: { ...cluster.type, kind: "TanzuKubernetsCluster" } };
    expect(await slipsIn(files)).toMatchObject([{ fix: "Write TanzuKubernetesCluster." }]);
  });
});

describe("a reference", () => {
  const withInfrastructure = (ref, ...others) => ({
    "a.yaml": [custom(CAPI, "Cluster", ["a", "shop"], { infrastructureRef: { name: "a", ...ref } }), ...others],
  });

  test.each(["TinkerbellDataCenterConfig", "TinkerbelDatacenterConfig", "TinkerbellDatacenter"])(
    "to a %s does not pass for another provider's",
    async (kind) => {
      expect(await slipsIn(edited(SITE, { "cluster/datacenterRef/kind": kind }))).toMatchObject([
        { file: "cluster.yaml", fix: 'Did you mean "TinkerbellDatacenterConfig"?' },
      ]);
    },
  );

  test.each([
    [{ apiGroup: INFRA, kind: "GcpCluster" }, "GCPCluster"],
    [{ apiGroup: "infrastucture.cluster.x-k8s.io", kind: "GCPCluster" }, INFRA],
    [{ apiGroup: "cluster.x-k8s.io", kind: "DockerCluster" }, INFRA],
  ])("%j suggests %s", async (ref, meant) => {
    expect(await slipsIn(withInfrastructure(ref))).toMatchObject([{ fix: `Did you mean "${meant}"?` }]);
  });

  test("to an unknown kind is a slip if git has its object under almost that kind", async () => {
    const object = custom(`${INFRA}/v1`, "AcmeCluster", ["a", "shop"]);
    expect(await slipsIn(withInfrastructure({ apiGroup: INFRA, kind: "AcmeClustr" }, object))).toMatchObject([
      { fix: 'Did you mean "AcmeCluster"?' },
    ]);
  });

  test("in a list is checked", async () => {
    const binding = {
      apiVersion: `${RBAC}/v1`,
      kind: "RoleBinding",
      metadata: { name: "a" },
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "view" },
      subjects: ["Group", "Serviceaccount"].map((kind) => ({ kind, name: "a" })),
    };
    expect(await slipsIn({ "a.yaml": binding })).toMatchObject([
      { message: 'subjects[1].kind is "Serviceaccount", and there is no such kind' },
    ]);
  });

  test("to another provider's kind is fine", async () => {
    expect(await slipsIn(withInfrastructure({ apiGroup: INFRA, kind: "OCICluster" }))).toEqual([]);
    expect(await slipsIn({ "a.yaml": capiCluster("a", "shop") })).toEqual([]);
    expect(await slipsIn(edited(SITE, { "cluster/datacenterRef/kind": "SnowDatacenterConfig" }))).toEqual([]);
  });
});

describe("with one infrastructure provider's CRD in git", () => {
  const withCrd = (kind) => ({ "crd.yaml": crd(INFRA, "AWSMachineTemplate"), ...objectOf(`${INFRA}/v1`, kind) });

  test.each(["DockerMachineTemplate", "DevMachineTemplate", "OCIMachineTemplate"])(
    "another provider's %s is no error",
    async (kind) => expect(await slipsIn(withCrd(kind))).toEqual([]),
  );

  test.each(["AwsMachineTemplate", "AWSMachineTempalte"])("%s is a slip for its kind", async (kind) => {
    expect(await slipsIn(withCrd(kind))).toMatchObject([{ fix: 'Did you mean "AWSMachineTemplate"?' }]);
  });
});
