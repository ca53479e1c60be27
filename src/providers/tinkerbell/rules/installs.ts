// Checks what is written to a server's disk: the image, and the workflow that writes it.

import { repeats } from "../../../lib/collections.ts";
import type { Path } from "../../../lib/json.ts";
import { isImageReference } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { type Cluster, type Config, type Group, imageOf, minorOf } from "../clusters.ts";
import type { Workflow } from "../types.ts";
import { error, onCluster, warning } from "./define.ts";

const LONGEST_NAME = 199;

/** As EKS Anywhere compares them: `1.33` is in `ubuntu-1-33.gz`. */
function namesVersion(url: string, version: string): boolean {
  const squeezed = (text: string) => text.replace(/[-._]/g, "");
  return squeezed(url).includes(squeezed(version));
}

/** Captures the minor of a Kubernetes version, such as `1.32` or `1-32`, that is no part of a longer number. */
const VERSION_IN_NAME = /(?<!\d)1[-._]([1-4]\d)(?!\d)/g;

/**
 * The version that an image is named for, if that is another. EKS Anywhere's comparison also finds `1.33` in the
 * address 10.0.1.33, or in a build number.
 */
function otherVersionIn(url: string, version: string): string | undefined {
  const path = URL.canParse(url) ? new URL(url).pathname : url;
  const named = [...path.matchAll(VERSION_IN_NAME)].map(([, minor]) => `1.${minor}`);
  const hasShortForm = path.split(/\D+/).includes(version.replace(".", ""));
  return hasShortForm || named.includes(`1.${minorOf(version)}`) ? undefined : named.at(-1);
}

export const installRules: Rule[] = [
  onCluster(
    error(
      "image",
      "An image holds one version of Kubernetes, and EKS Anywhere goes by its URL.",
      "Give each group an osImageURL with its version in it.",
    ),
    function* (cluster) {
      for (const group of cluster.groups) yield* imageProblems(cluster, group);
    },
  ),
  onCluster(
    warning(
      "old-image",
      "An image holds one kubelet. Servers would be wiped, and come back with the wrong version.",
      "Use an image that was built for the new version.",
    ),
    function* (cluster) {
      for (const group of cluster.groups.filter(({ template }) => !template)) {
        const url = imageOf(cluster, group) ?? "";
        const other = namesVersion(url, group.version) && otherVersionIn(url, group.version);
        const config = group.machine?.spec.osImageURL ? group.machine : cluster.datacenter;
        if (!other || !config) continue;
        yield {
          at: config.at("osImageURL"),
          message: `the image in osImageURL is named for Kubernetes ${other}, but is to run ${group.version}`,
        };
      }
    },
  ),
  onCluster(
    error(
      "template",
      "The workflow controller refuses this template, long after the cluster was accepted.",
      "Correct the template.",
    ),
    function* ({ groups }) {
      for (const { template } of groups) if (template) yield* templateProblems(template);
    },
  ),
  onCluster(
    warning(
      "template-mismatch",
      "A custom template is what gets installed, whatever the other files say.",
      "Bring the template in line.",
    ),
    function* (cluster) {
      for (const group of cluster.groups) yield* mismatches(cluster, group);
    },
  ),
];

function* imageProblems(cluster: Cluster, group: Group): Iterable<Problem> {
  const { datacenter } = cluster;
  const { machine, version, name } = group;
  if (!datacenter || !machine) return;
  const url = imageOf(cluster, group);
  const at = () => (machine.spec.osImageURL ? machine : datacenter).at("osImageURL");
  if (machine.spec.osImageURL && datacenter.spec.osImageURL) {
    yield {
      at: at(),
      message: "osImageURL is on both the machine config and the datacenter config",
      fix: "Keep it on one of the two.",
      related: [datacenter.at("osImageURL")],
    };
  } else if (!url && machine.spec.osFamily !== "bottlerocket") {
    yield {
      at: machine.at(),
      message: `machine config ${machine.name} has no osImageURL, and neither has the datacenter config`,
    };
  } else if (url && !namesVersion(url, version)) {
    yield {
      at: at(),
      message: `osImageURL does not contain ${version}, the Kubernetes version of ${group.isControlPlane || !group.spec.kubernetesVersion ? cluster.name : name}`,
    };
  }
}

/** Each task of a template and each of its actions, with its path within the config's `spec`. */
function tasksOf({ tasks }: Workflow) {
  return tasks.map(({ name, actions }, taskIndex) => {
    const path = ["template", "tasks", taskIndex];
    return { name, path, actions: actions.map((action, index) => ({ ...action, path: [...path, "actions", index] })) };
  });
}

function* templateProblems({ spec: { template }, at }: Config<{ template: Workflow }>): Iterable<Problem> {
  const tasks = tasksOf(template);
  const actions = tasks.flatMap((task) => task.actions);
  if (tasks.length === 0) yield { at: at("template", "tasks"), message: "the template needs at least one task" };
  for (const { name, path } of [{ name: template.name, path: ["template"] }, ...tasks, ...actions]) {
    if (name === "" || name.length > LONGEST_NAME)
      yield { at: at(...path, "name"), message: `a name in a template must have 1 to ${LONGEST_NAME} characters` };
  }
  function* duplicates(noun: string, named: readonly { name: string; path: Path }[]): Iterable<Problem> {
    for (const [{ name, path }] of repeats(named, (each) => each.name))
      yield { at: at(...path, "name"), message: `duplicate ${noun} name ${quote(name)}` };
  }
  yield* duplicates("task", tasks);
  for (const task of tasks) yield* duplicates("action", task.actions);
  for (const { image, path } of actions) {
    if (image.includes("{{") || isImageReference(image)) continue;
    yield { at: at(...path, "image"), message: `image ${quote(image)} is not a valid reference` };
  }
}

function* mismatches({ datacenter }: Cluster, { template, version }: Group): Iterable<Problem> {
  if (!template) return;
  const address = datacenter?.spec.tinkerbellIP;
  const actions = tasksOf(template.spec.template).flatMap((task) => task.actions);
  for (const { environment: { IMG_URL, CONTENTS } = {}, path } of actions) {
    const at = (field: string) => template.at(...path, "environment", field);
    if (IMG_URL && !IMG_URL.includes("{{") && (!namesVersion(IMG_URL, version) || otherVersionIn(IMG_URL, version)))
      yield { at: at("IMG_URL"), message: `the template's IMG_URL does not contain the version ${version}` };
    if (address && CONTENTS?.includes("metadata_urls") && !CONTENTS.split(/[^\w.]+/).includes(address)) {
      yield { at: at("CONTENTS"), message: `the template's metadata_urls lack the tinkerbellIP ${address}` };
    }
  }
}
