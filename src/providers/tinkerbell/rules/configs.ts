// Checks the datacenter config and the machine configs, alone and against their cluster.

import { isAddress } from "../../../lib/ip.ts";
import { checkRequirement } from "../../../lib/kube/selector.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { bareKey, type Config, configOf, firstKey, minorOf } from "../clusters.ts";
import { DATACENTER_CONFIG, MACHINE_CONFIG } from "../kinds.ts";
import type { DatacenterSpec, MachineSpec } from "../types.ts";
import { error, onCluster, warning } from "./define.ts";
import { hostProblems } from "./host-os.ts";

const OS_FAMILIES = ["ubuntu", "redhat", "bottlerocket"];
const LAST_BOTTLEROCKET_MINOR = 28;

export const configRules: Rule[] = [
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
      yield* hostProblems(config);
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
];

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
  const hasSelector = pairs > 0;
  const hasAffinity = affinity !== undefined;
  if (hasSelector === hasAffinity)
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

function* systemProblems({ spec: { osFamily }, at }: Config<MachineSpec>): Iterable<Problem> {
  if (!OS_FAMILIES.includes(osFamily)) {
    yield {
      at: at("osFamily"),
      message: `osFamily must be ubuntu, redhat or bottlerocket, not ${quote(osFamily)}`,
      fix: didYouMean(osFamily, OS_FAMILIES),
    };
  }
}
