import { repeats } from "../../../model/collections.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Path } from "../../../model/json.ts";
import { isAddress } from "../../../model/network.ts";
import type { Rule } from "../../../model/provider.ts";
import { checkRequirement } from "../../../model/selector.ts";
import { didYouMean, quote } from "../../../model/wording.ts";
import {
  bareKey,
  type Cluster,
  type Config,
  clustersIn,
  configOf,
  firstKey,
  type Group,
  idOfRef,
  imageOf,
} from "../clusters.ts";
import { DATACENTER_CONFIG, MACHINE_CONFIG } from "../kinds.ts";
import type { DatacenterSpec, MachineSpec, Ref, Workflow } from "../types.ts";
import { error, onCluster, warning } from "./define.ts";
import { minorOf } from "./groups.ts";

const OS_FAMILIES = ["ubuntu", "redhat", "bottlerocket"];
const LAST_BOTTLEROCKET_MINOR = 28;
const LONGEST_NAME = 199;
const IMAGE =
  /^(?:[a-zA-Z0-9.-]+(?::\d+)?\/)?[a-z0-9]+(?:(?:[./]|_{1,2}|-+)[a-z0-9]+)*(?::\w[\w.-]{0,127})?(?:@[\w+.-]+:[\da-fA-F]{32,})?$/;

/** As upstream compares them: `1.33` is in `ubuntu-1-33.gz`. */
function namesVersion(url: string, version: string): boolean {
  const squeezed = (text: string) => text.replace(/[-._]/g, "");
  return squeezed(url).includes(squeezed(version));
}

export const configRules: Rule[] = [
  {
    ...error(
      "missing-config",
      "A cluster cannot be built without the configs that it refers to.",
      "Add the config in the Cluster's namespace, or correct the reference.",
    ),
    *target(manifests) {
      for (const cluster of clustersIn(manifests)) {
        for (const { from, path, ref, kind } of referencesOf(cluster)) {
          const id = idOfRef(cluster.manifest.object, ref);
          if (ref?.kind !== kind || !id)
            yield { at: from.at(...path, "kind"), message: `${path.at(-1)} needs a name, and the kind ${kind}` };
          else if (!manifests.get(id)) {
            const names = manifests.all
              .filter(({ object }) => object.kind === kind && object.metadata.name !== ref.name)
              .map(({ object }) => object.metadata.name);
            yield {
              at: from.at(...path, "name"),
              message: `${id} is not in the repository`,
              fix: didYouMean(ref.name ?? "", names),
            };
          }
        }
      }
    },
  },
  {
    ...error("datacenter", "Servers boot from these addresses.", "Correct the datacenter config."),
    kinds: [DATACENTER_CONFIG],
    *object(manifest) {
      const config = configOf<DatacenterSpec>(manifest);
      const {
        spec: { tinkerbellIP, hookIsoURL, isoBoot },
        at,
      } = config;
      if (!isAddress(tinkerbellIP))
        yield { at: at("tinkerbellIP"), message: `tinkerbellIP ${quote(tinkerbellIP)} is not an IP address` };
      yield* urlProblems(config, ["osImageURL", "hookImagesURLPath", "hookIsoURL"]);
      if (hookIsoURL && !isoBoot) yield { at: at("hookIsoURL"), message: "hookIsoURL needs isoBoot: true" };
      if (hookIsoURL && !/\.iso$/.test(hookIsoURL))
        yield { at: at("hookIsoURL"), message: "hookIsoURL must end in .iso" };
    },
  },
  onCluster(
    error("datacenter-use", "A cluster and its datacenter config must agree.", "Correct one of the two."),
    function* ({ spec, at, datacenter, groups }) {
      const host = groups[0].spec.endpoint?.host;
      if (datacenter && host === datacenter.spec.tinkerbellIP) {
        yield {
          at: at(...groups[0].path, "endpoint", "host"),
          message: `the endpoint ${host} is also the tinkerbellIP`,
          related: [datacenter.at("tinkerbellIP")],
        };
      }
      if (datacenter && spec.proxyConfiguration && !datacenter.spec.hookImagesURLPath) {
        yield {
          at: at("proxyConfiguration"),
          message: "a proxy needs hookImagesURLPath in the datacenter config",
          related: [datacenter.at()],
        };
      }
    },
  ),
  {
    ...error("machine-config", "EKS Anywhere refuses this machine config.", "Correct the machine config."),
    kinds: [MACHINE_CONFIG],
    *object(manifest) {
      const config = configOf<MachineSpec>(manifest);
      yield* selectorProblems(config);
      yield* systemProblems(config);
      yield* urlProblems(config, ["osImageURL"]);
      const key = firstKey(config.spec);
      if (key && !bareKey(key))
        yield { at: config.at("users", 0, "sshAuthorizedKeys", 0), message: "the SSH key is not a valid public key" };
    },
  },
  {
    ...warning(
      "no-ssh-key",
      "eksctl would make up a key pair. A reconciler must not, so the cluster is not applied.",
      "Add a user with a public key.",
    ),
    kinds: [MACHINE_CONFIG],
    *object(manifest) {
      const { spec, name, at } = configOf<MachineSpec>(manifest);
      if (!firstKey(spec)) yield { at: at("users"), message: `machine config ${name} has no user with an SSH key` };
    },
  },
  onCluster(
    error(
      "operating-system",
      "All machines of a cluster run one operating system, in a version that it supports.",
      "Change osFamily.",
    ),
    function* ({ groups }) {
      const family = groups[0].machine?.spec.osFamily;
      for (const { machine, version } of groups) {
        const own = machine?.spec.osFamily;
        if (machine && family && own !== family)
          yield { at: machine.at("osFamily"), message: `osFamily ${own} differs from the control plane's ${family}` };
        if (machine && own === "bottlerocket" && minorOf(version) > LAST_BOTTLEROCKET_MINOR) {
          yield {
            at: machine.at("osFamily"),
            message: `osFamily bottlerocket is supported only up to 1.28, not on ${version}`,
          };
        }
      }
    },
  ),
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

function referencesOf(cluster: Cluster): { from: Config<unknown>; path: Path; ref: Ref | undefined; kind: string }[] {
  return [
    { from: cluster, path: ["datacenterRef"], ref: cluster.spec.datacenterRef, kind: "TinkerbellDatacenterConfig" },
    ...cluster.groups.flatMap(({ path, spec, machine }) => [
      { from: cluster, path: [...path, "machineGroupRef"], ref: spec.machineGroupRef, kind: "TinkerbellMachineConfig" },
      ...(machine?.spec.templateRef?.name
        ? [
            {
              from: machine,
              path: ["templateRef"],
              ref: { kind: "TinkerbellTemplateConfig", ...machine.spec.templateRef },
              kind: "TinkerbellTemplateConfig",
            },
          ]
        : []),
    ]),
  ];
}

function* urlProblems<Field extends string>(
  { spec, at }: Config<{ [Key in Field]?: string }>,
  fields: readonly Field[],
): Iterable<Problem> {
  for (const field of fields) {
    const url = spec[field];
    if (url && !URL.canParse(url) && !url.startsWith("/"))
      yield { at: at(field), message: `${field} is not a valid URL` };
  }
}

function* selectorProblems({
  spec: { hardwareSelector = {}, hardwareAffinity: affinity },
  at,
}: Config<MachineSpec>): Iterable<Problem> {
  const pairs = Object.keys(hardwareSelector).length;
  if (pairs > 0 === (affinity !== undefined))
    yield {
      at: at("hardwareSelector"),
      message: "a machine config needs exactly one of hardwareSelector and hardwareAffinity",
    };
  if (pairs > 1)
    yield {
      at: at("hardwareSelector"),
      message: `hardwareSelector must have exactly one pair, not ${pairs}`,
      fix: "For several labels, use hardwareAffinity.",
    };
  if (affinity?.required.length === 0)
    yield { at: at("hardwareAffinity", "required"), message: "hardwareAffinity needs at least one required term" };
  const terms = [
    ...(affinity?.required ?? []).map((term, index) => ({ term, path: ["required", index] })),
    ...(affinity?.preferred ?? []).map(({ hardwareAffinityTerm: term }, index) => ({
      term,
      path: ["preferred", index, "hardwareAffinityTerm"],
    })),
  ];
  for (const { term, path } of terms) {
    for (const [index, requirement] of (term.labelSelector.matchExpressions ?? []).entries()) {
      const fault = checkRequirement(requirement);
      if (fault)
        yield {
          at: at("hardwareAffinity", ...path, "labelSelector", "matchExpressions", index, "operator"),
          message: `hardwareAffinity: ${fault}`,
        };
    }
  }
}

function* systemProblems({
  spec: { osFamily, hostOSConfiguration: host },
  at,
}: Config<MachineSpec>): Iterable<Problem> {
  if (!OS_FAMILIES.includes(osFamily)) {
    yield {
      at: at("osFamily"),
      message: `osFamily must be ubuntu, redhat or bottlerocket, not ${quote(osFamily)}`,
      fix: didYouMean(osFamily, OS_FAMILIES),
    };
  }
  if (host?.ntpConfiguration?.servers.length === 0)
    yield { at: at("hostOSConfiguration", "ntpConfiguration", "servers"), message: "the list of NTP servers is empty" };
  for (const field of (["certBundles", "bottlerocketConfiguration"] as const).filter(
    (each) => host?.[each] && osFamily !== "bottlerocket",
  )) {
    yield { at: at("hostOSConfiguration", field), message: `${field} is only for osFamily bottlerocket` };
  }
}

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

function* templateProblems({ spec: { template }, at }: Config<{ template: Workflow }>): Iterable<Problem> {
  const tasks = template.tasks.map((task, index) => ({ ...task, path: ["template", "tasks", index] }));
  const actionsOf = ({ actions, path }: (typeof tasks)[number]) =>
    actions.map((action, index) => ({ ...action, path: [...path, "actions", index] }));
  if (tasks.length === 0) yield { at: at("template", "tasks"), message: "the template needs at least one task" };
  for (const { name, path } of [{ ...template, path: ["template"] }, ...tasks, ...tasks.flatMap(actionsOf)]) {
    if (name === "" || name.length > LONGEST_NAME)
      yield { at: at(...path, "name"), message: `a name in a template must have 1 to ${LONGEST_NAME} characters` };
  }
  for (const [{ name, path }] of [tasks, ...tasks.map(actionsOf)].flatMap((named) => [
    ...repeats<{ name: string; path: Path }>(named, (each) => each.name),
  ])) {
    yield {
      at: at(...path, "name"),
      message: `duplicate ${path.includes("actions") ? "action" : "task"} name ${quote(name)}`,
    };
  }
  for (const { image, path } of tasks
    .flatMap(actionsOf)
    .filter((action) => !action.image.includes("{{") && !IMAGE.test(action.image))) {
    yield { at: at(...path, "image"), message: `image ${quote(image)} is not a valid reference` };
  }
}

function* mismatches({ datacenter }: Cluster, { template, version }: Group): Iterable<Problem> {
  const actions = template?.spec.template.tasks.flatMap((task, index) =>
    task.actions.map((action, number) => ({
      ...action,
      path: ["template", "tasks", index, "actions", number, "environment"],
    })),
  );
  const address = datacenter?.spec.tinkerbellIP;
  for (const { environment: { IMG_URL, CONTENTS } = {}, path } of template ? (actions ?? []) : []) {
    const at = (field: string) => (template as Config<unknown>).at(...path, field);
    if (IMG_URL && !IMG_URL.includes("{{") && !namesVersion(IMG_URL, version))
      yield { at: at("IMG_URL"), message: `the template's IMG_URL does not contain the version ${version}` };
    if (address && CONTENTS?.includes("metadata_urls") && !CONTENTS.split(/[^\w.]+/).includes(address)) {
      yield { at: at("CONTENTS"), message: `the template's metadata_urls lack the tinkerbellIP ${address}` };
    }
  }
}
