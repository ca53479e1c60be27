// Where each provider's kubeconfig is looked for.

import { expect, test } from "vitest";
import { findKubeconfig } from "../../src/cli/wiring/workload-access.ts";
import { idOf } from "../../src/lib/kube/object.ts";
import { loader } from "../support/check.ts";
import { CAPI, custom } from "../support/objects.ts";

const hive = (spec) => custom("hive.openshift.io/v1", "ClusterDeployment", ["a", "shops"], spec);

function find(root, others) {
  const read = async (id) => ({ [idOf(root)]: root, ...others })[id];
  return findKubeconfig({ cluster: { root: idOf(root), apiVersion: root.apiVersion } }, read, loader.traits);
}

test.each([
  [custom(CAPI, "Cluster", ["a", "shops"]), "Secret/shops/a-kubeconfig", "value"],
  [
    custom("anywhere.eks.amazonaws.com/v1alpha1", "Cluster", ["a", "shops"]),
    "Secret/eksa-system/a-kubeconfig",
    "value",
  ],
  [
    hive({ clusterMetadata: { adminKubeconfigSecretRef: { name: "a-0-admin" } } }),
    "Secret/shops/a-0-admin",
    "kubeconfig",
  ],
])("$apiVersion", async (root, id, key) => {
  expect(await find(root, { [id]: { data: { [key]: btoa("text") } } })).toEqual({ id, text: "text" });
  expect(await find(root, {})).toEqual({ missing: `${id} does not exist.` });
});

test("before its install, Hive names none", async () => {
  expect(await find(hive({}), {})).toEqual({ missing: expect.stringContaining("names no kubeconfig yet") });
});
