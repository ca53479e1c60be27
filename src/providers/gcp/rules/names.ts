// Checks names, labels and tags against the limits of Compute Engine.

import { quote } from "../../../lib/text.ts";
import type { Location, Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { MACHINE } from "../../cluster-api/kinds.ts";
import type { Shaped } from "../../cluster-api/shape.ts";
import type { GcpCluster } from "../clusters.ts";
import { isInRegion, isSharedVpc, rangesOf, subnetsOf } from "../networks.ts";
import type { Fields } from "../specs.ts";
import type { InfraSpec, MachineSpec } from "../types.ts";
import { info, rule } from "./define.ts";

const NAME = /^[a-z](?:[-a-z0-9]*[a-z0-9])?$/;
const LONGEST_NAME = 63;
const LABEL_KEY = /^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u;
const LABEL_VALUE = /^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u;
const MOST_LABELS = 64;
const OWNERSHIP_LABELS = 2;
const MOST_TAGS = { additionalNetworkTags: 62, resourceManagerTags: 50 };

type Labelled = Fields<InfraSpec | MachineSpec>;

function* nameProblem(what: string, name: string | undefined, at: () => Location): Iterable<Problem> {
  if (name === undefined || (NAME.test(name) && name.length <= LONGEST_NAME)) return;
  const fault = NAME.test(name) ? `is longer than ${LONGEST_NAME} characters` : "is not a Compute Engine name";
  yield { at: at(), message: `${what} ${quote(name)} ${fault}` };
}

const atName = ({ manifest }: Pick<Shaped<unknown>, "manifest">) => manifest.document.locate(["metadata", "name"]);

/** The cloud resources that are named after the Cluster. */
function derivedNames({ cluster: { name }, infra: { spec } }: GcpCluster): [what: string, name: string][] {
  const { region, failureDomains = [], loadBalancer, network } = spec;
  const zones = failureDomains.filter((zone) => isInRegion(zone, region));
  const group = loadBalancer?.apiServerInstanceGroupTagOverride ?? "apiserver";
  const hasFirewall = !isSharedVpc(spec) && network?.firewall?.defaultRulesManagement !== "Unmanaged";
  const isInternal = loadBalancer?.loadBalancerType?.startsWith("Internal");
  return [
    ...(zones.length > 0 ? zones : [`${region}-a`]).map((zone): [string, string] => [
      "instance group",
      `${name}-${group}-${zone}`,
    ]),
    ["firewall rule", hasFirewall ? `allow-${name}-healthchecks` : ""],
    ["network tag", `${name}-control-plane`],
    ["load balancer", isInternal ? `${name}-${loadBalancer?.internalLoadBalancer?.name ?? "api-internal"}` : ""],
  ];
}

function refusedPartOfLabel(key: string, value: string): string | undefined {
  if (!LABEL_KEY.test(key)) return `key ${quote(key)}`;
  return LABEL_VALUE.test(value) ? undefined : `value ${quote(value)} of ${key}`;
}

function* labelProblems({ spec: { additionalLabels = {} }, at }: Labelled): Iterable<Problem> {
  for (const [key, value] of Object.entries(additionalLabels)) {
    const fault = refusedPartOfLabel(key, value);
    if (fault) yield { at: at("additionalLabels", key), message: `Compute Engine refuses the label ${fault}` };
  }
  yield* tooManyLabels(Object.keys(additionalLabels).length, at);
}

function* tooManyLabels(own: number, at: Labelled["at"]): Iterable<Problem> {
  const total = own + OWNERSHIP_LABELS;
  if (total <= MOST_LABELS) return;
  const message = `a VM would have ${total} labels with the cluster's and the controller's, and may have ${MOST_LABELS}`;
  yield { at: at("additionalLabels"), message, fix: "Remove some labels." };
}

function* reservedLabels({ spec: { additionalLabels = {} }, at }: Labelled): Iterable<Problem> {
  for (const key of Object.keys(additionalLabels).filter((each) => each.startsWith("capg-")))
    yield { at: at("additionalLabels", key), message: `the label ${key} is in the controller's capg- range` };
}

function* tooManyTags({ spec, at }: Fields<Pick<MachineSpec, keyof typeof MOST_TAGS>>): Iterable<Problem> {
  for (const field of ["additionalNetworkTags", "resourceManagerTags"] as const) {
    const amount = spec[field]?.length ?? 0;
    if (amount > MOST_TAGS[field])
      yield { at: at(field), message: `${field} has ${amount} entries, more than ${MOST_TAGS[field]}` };
  }
}

export const nameRules: Rule[] = [
  rule(
    info(
      "name",
      "error",
      "Kubernetes accepts the name, and Compute Engine refuses it later.",
      "Use at most 63 lower-case letters, digits and dashes, starting with a letter and not ending with a dash.",
    ),
    {
      *infra(infra) {
        yield* nameProblem("network name", infra.spec.network?.name, () => infra.at("network", "name"));
        for (const subnet of subnetsOf(infra)) {
          yield* nameProblem("subnet name", subnet.name || undefined, () => subnet.at("name"));
          for (const { name, at } of rangesOf(subnet)) yield* nameProblem("secondary range name", name, at);
        }
      },
      *machine(machine) {
        if (!machine.isTemplate) yield* nameProblem("VM name", machine.name, () => atName(machine));
        for (const [index, tag] of (machine.spec.additionalNetworkTags ?? []).entries())
          yield* nameProblem("network tag", tag, () => machine.at("additionalNetworkTags", index));
      },
      *cluster({ cluster, uses }) {
        yield* nameProblem("cluster name", cluster.name, () => atName(cluster));
        for (const { owner } of uses.filter((use) => use.owner.manifest.kind !== MACHINE && !NAME.test(use.owner.name)))
          yield* nameProblem("VM name prefix", owner.name, () => atName(owner));
      },
    },
  ),
  rule(
    info(
      "cluster-name-length",
      "error",
      "Cloud resources are named after the Cluster, and may have 63 characters.",
      "Shorten the Cluster's name.",
    ),
    {
      *cluster(gcp) {
        const { name } = gcp.cluster;
        const [what, longest] = derivedNames(gcp).reduce((a, b) => (b[1].length > a[1].length ? b : a));
        if (longest.length <= LONGEST_NAME) return;
        yield {
          at: atName(gcp.cluster),
          message: `cluster name ${name} is too long: its ${what} ${longest} would have ${longest.length} characters, and may have ${LONGEST_NAME}`,
          fix: `Shorten the Cluster's name to ${name.length - longest.length + LONGEST_NAME} characters.`,
        };
      },
    },
  ),
  rule(
    info(
      "label",
      "error",
      "Google's labels are stricter than those of Kubernetes.",
      "Use at most 63 lower-case letters, digits, dashes and underscores. A key starts with a letter.",
    ),
    {
      infra: labelProblems,
      machine: labelProblems,
      *cluster({ infra, uses }) {
        for (const { spec, at } of uses.flatMap(({ machine }) => (machine?.spec.additionalLabels ? machine : [])))
          yield* tooManyLabels(Object.keys({ ...infra.spec.additionalLabels, ...spec.additionalLabels }).length, at);
      },
    },
  ),
  rule(
    info(
      "reserved-label",
      "warning",
      "The controller overwrites such a label, or takes it for another cluster's.",
      "Choose another key.",
    ),
    {
      infra: reservedLabels,
      machine: reservedLabels,
    },
  ),
  rule(info("many-tags", "warning", "Compute Engine limits the tags of a VM.", "Remove some tags."), {
    infra: tooManyTags,
    machine: tooManyTags,
  }),
];
