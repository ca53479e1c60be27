// Checks which differences between two Cluster API objects count, and which replace machines.

import { expect, test } from "vitest";
import { idOf } from "../../src/lib/kube/object.ts";
import { impactOf, totalOf } from "../../src/model/machines.ts";
import { compare, difference } from "../../src/plan/diff.ts";
import { fieldRules } from "../../src/plan/field-rules.ts";
import { withLiveText } from "../../src/providers/tinkerbell/render/live-text.ts";
import { loader } from "../support/check.ts";
import { plainCluster, topologyCluster } from "../support/dev-clusters.ts";
import { edited } from "../support/editing.ts";
import { fleetInDirectory } from "../support/in-directory.ts";
import { render } from "../support/rendered.ts";

const { traits } = loader;
const ARGUMENTS = "cp/kubeadmConfigSpec/clusterConfiguration/apiServer/extraArgs";
const argumentsOf = ({ spec }) => spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs;

function changedPaths(live, predicted) {
  const rules = fieldRules({ fleet: { ignore: [] }, traits })({ id: idOf(live), object: predicted });
  return difference(compare(predicted, live, rules), predicted).fields.map(({ path }) => path);
}

function replacedMachines(before, after, file) {
  const groupsOf = (files) =>
    traits.machineGroups(files[`${file}.yaml`], (id) => Object.values(files).find((object) => idOf(object) === id));
  return totalOf(impactOf(groupsOf(before), groupsOf(after))).replaced;
}

test.each(["md", "workers"])("the conversion data on a v1beta1 object (%s) is no difference", (file) => {
  const withData = (text, team) =>
    edited(plainCluster("retail", "v1beta1"), {
      [`${file}/metadata/annotations`]: { "cluster.x-k8s.io/conversion-data": text, team },
    })[`${file}.yaml`];
  expect(changedPaths(withData("old", "a"), withData("new", "a"))).toEqual([]);
  expect(changedPaths(withData("old", "a"), withData("new", "b"))).toEqual(["/metadata/annotations/team"]);
});

test("a map of arguments equals the list that is sorted by name, and no other", () => {
  const [old, unsorted] = ["v1beta1", "v1beta2"].map((api) => plainCluster("retail", api));
  const sorted = edited(unsorted, { [ARGUMENTS]: argumentsOf(unsorted["cp.yaml"]).toReversed() });
  expect(replacedMachines(old, sorted, "cp")).toBe(0);
  expect(replacedMachines(old, unsorted, "cp")).toBe(1);
});

test.each([
  [
    "an empty list of taints",
    plainCluster,
    "cp",
    { "cp/kubeadmConfigSpec/joinConfiguration/nodeRegistration/taints": [] },
  ],
  [
    "a template of another kind",
    plainCluster,
    "md",
    { "md/template/spec/infrastructureRef/kind": "OtherMachineTemplate" },
  ],
  ["an empty map in a class's machine template", topologyCluster, "cluster", { "workers/template/spec/spot": {} }],
])("%s replaces machines", (_, make, file, edits) => {
  const files = make("retail");
  expect(replacedMachines(files, edited(files, edits), file)).toBe(1);
});

test("a label in a control plane's template may replace machines if a patch reads it", () => {
  const selector = {
    apiVersion: "controlplane.cluster.x-k8s.io/v1beta2",
    kind: "KubeadmControlPlaneTemplate",
    matchResources: { controlPlane: true },
  };
  const valueFrom = { template: "- echo {{ .builtin.controlPlane.metadata.labels.team }}" };
  const jsonPatches = [{ op: "add", path: "/spec/template/spec/kubeadmConfigSpec/preKubeadmCommands", valueFrom }];
  const files = edited(topologyCluster("retail"), {
    "class/patches": [{ name: "team", definitions: [{ selector, jsonPatches }] }],
  });
  const labelled = edited(files, { "cp/template/metadata": { labels: { team: "web" } } });
  expect(replacedMachines(files, labelled, "cluster")).toBe(1);
});

test.each([
  ["by itself", {}],
  ["with another edit", { "cp/replicas": 3 }],
])("a live order of arguments that git has never had is not overwritten %s", async (_, edits) => {
  const files = plainCluster("retail");
  const id = idOf(files["cp.yaml"]);
  const fleet = fleetInDirectory(files);
  await fleet.sync();
  fleet.edit(id, (live) => argumentsOf(live).reverse());
  expect((await fleet.change(edited(files, edits))).status.state).toBe("held");
  expect(argumentsOf(fleet.live(id))).toEqual(argumentsOf(files["cp.yaml"]).toReversed());
});

test("a rendered control plane keeps the live order of the same arguments", async () => {
  const rendered = (await render({}))["KubeadmControlPlane/shop"];
  const reversed = argumentsOf(rendered).toReversed();
  const against = (list) => {
    const object = edited({ "cp.yaml": rendered }, { [ARGUMENTS]: list })["cp.yaml"];
    return argumentsOf(withLiveText(rendered, { get: () => ({ state: "present", object }) }));
  };
  expect(against(reversed)).toEqual(reversed);
  expect(against(reversed.slice(1))).toEqual(argumentsOf(rendered));
});
