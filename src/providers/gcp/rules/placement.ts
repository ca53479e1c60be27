// Checks where VMs land: regions, zones and subnets.

import { repeats } from "../../../lib/collections.ts";
import { isCidr, overlapsAmong, rangesOverlap } from "../../../lib/ip.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import type { GcpCluster } from "../clusters.ts";
import { describeRange, isInRegion, rangesOf, subnetsOf } from "../networks.ts";
import type { Fields } from "../specs.ts";
import type { MachineSpec, Subnet } from "../types.ts";
import { info, rule } from "./define.ts";
import { subnetSettingProblems } from "./subnets.ts";

const ZONE_SUFFIX = /-[a-z]$/;

export const placementRules: Rule[] = [
  rule(
    info(
      "zone",
      "error",
      "A zone outside the cluster's region is dropped without a word, or has no subnet.",
      "Use a zone of the cluster's region.",
    ),
    {
      *infra({ spec: { region, failureDomains = [] }, at }) {
        if (ZONE_SUFFIX.test(region)) {
          yield {
            at: at("region"),
            message: `region ${region} is a zone`,
            fix: `Write ${region.replace(ZONE_SUFFIX, "")}.`,
          };
          return;
        }
        const hasRoom = failureDomains.some((zone) => isInRegion(zone, region));
        for (const [index, zone] of failureDomains.entries()) {
          if (isInRegion(zone, region)) continue;
          const message = `failure domain ${zone} is outside region ${region}, ${hasRoom ? "and is dropped" : "as all are, so no machine can be placed"}`;
          yield { at: at("failureDomains", index), message, ...(hasRoom && { severity: "warning" }) };
        }
      },
      *cluster({ infra, uses }) {
        const { region } = infra.spec;
        if (ZONE_SUFFIX.test(region)) return;
        for (const { owner, zone, zonePath, machine } of uses) {
          if (!zone || isInRegion(zone, region)) continue;
          const message = `failureDomain ${zone} is outside the cluster's region ${region}`;
          yield { at: owner.at(...zonePath), message, ...(!machine?.spec.subnet && { severity: "warning" }) };
        }
      },
    },
  ),
  rule(
    info(
      "subnet",
      "error",
      "Compute Engine refuses the subnet, and the cluster never gets its network.",
      "Give each subnet a name and ranges of its own.",
    ),
    {
      *infra(infra) {
        const subnets = subnetsOf(infra);
        const ranges = subnets.flatMap(rangesOf);
        for (const { at } of subnets.filter(({ name }) => !name)) yield { at: at(), message: "a subnet needs a name" };
        for (const [second, first] of repeats(subnets, ({ name, key }) => (name ? key : undefined)))
          yield {
            at: second.at("name"),
            related: [first.at("name")],
            message: `duplicate subnet ${second.name} in ${second.region}`,
          };
        for (const { cidr, at } of ranges.filter((range) => !isCidr(range.cidr)))
          yield { at: at(), message: `subnet range ${quote(cidr)} is not a CIDR`, fix: "Write it like 10.10.0.0/24." };
        for (const [inner, outer] of overlapsAmong(ranges))
          yield {
            at: inner.at(),
            related: [outer.at()],
            message: `${describeRange(inner)} overlaps ${describeRange(outer)}`,
          };
        yield* subnetSettingProblems(infra);
      },
    },
  ),
  rule(
    info(
      "machine-subnet",
      "error",
      "A VM's subnet is looked up by its bare name in the cluster's region, and none is picked for it.",
      "Name a subnet of the cluster's region.",
    ),
    {
      *machine({ spec: { subnet }, at }) {
        if (subnet?.includes("/")) yield { at: at("subnet"), message: `subnet ${subnet} is a path, not a name` };
      },
      cluster: machineSubnetProblems,
    },
  ),
  rule(
    info(
      "pod-range",
      "warning",
      "Pods and services could not reach the VMs that share their addresses.",
      "Choose other ranges, or use a secondary range.",
    ),
    {
      *cluster({ cluster, infra }) {
        for (const field of ["pods", "services"] as const) {
          for (const [index, cidr] of (cluster.spec.clusterNetwork?.[field]?.cidrBlocks ?? []).entries()) {
            const subnet = subnetsOf(infra).find(({ cidrBlock = "" }) => rangesOverlap(cidr, cidrBlock));
            if (!subnet) continue;
            const message = `the range of ${field}, ${cidr}, overlaps ${subnet.cidrBlock} of subnet ${subnet.name}`;
            yield {
              at: cluster.at("clusterNetwork", field, "cidrBlocks", index),
              related: [subnet.at("cidrBlock")],
              message,
            };
          }
        }
      },
    },
  ),
];

function* machineSubnetProblems({ cluster, infra, uses }: GcpCluster): Iterable<Problem> {
  const subnets = subnetsOf(infra);
  const { region, network } = infra.spec;
  for (const { name, spec, at } of uses.flatMap(({ machine }) => machine ?? [])) {
    const { subnet = "" } = spec;
    const namesakes = subnets.filter((each) => subnet && each.name === subnet);
    const own = namesakes.find((each) => each.region === region);
    if (!subnet && network?.autoCreateSubnetworks === false) {
      const message = `${name} sets no subnet, and the network of ${cluster.name} has no automatic ones`;
      yield { at: at(), related: [infra.at("network", "autoCreateSubnetworks")], message };
    } else if (namesakes[0] && !own) {
      yield {
        at: at("subnet"),
        message: `subnet ${subnet} is listed only in ${namesakes[0].region}, and ${cluster.name} is in ${region}`,
      };
    } else if (subnet && !subnet.includes("/") && !own) {
      yield* unlisted(
        "subnet",
        subnet,
        subnets.flatMap((each) => each.name ?? []),
        () => at("subnet"),
      );
    }
    yield* aliasProblems({ spec, at }, own, subnets);
  }
}

function* aliasProblems(
  { spec: { aliasIPRanges = [] }, at }: Pick<Fields<MachineSpec>, "spec" | "at">,
  own: Subnet | undefined,
  subnets: readonly Subnet[],
): Iterable<Problem> {
  const rangeNames = subnets.flatMap((each) => Object.keys(each.secondaryCidrBlocks ?? {}));
  const listed = own ? Object.keys(own.secondaryCidrBlocks ?? {}) : rangeNames;
  for (const [index, { subnetworkRangeName: range }] of aliasIPRanges.entries()) {
    if (range && !listed.includes(range))
      yield* unlisted("secondary range", range, rangeNames, () => at("aliasIPRanges", index, "subnetworkRangeName"));
  }
}

/** A GCPCluster that lists none gets no warning, as its subnets or ranges are then made elsewhere. */
function* unlisted(what: string, name: string, others: readonly string[], at: () => Problem["at"]): Iterable<Problem> {
  if (others.length === 0) return;
  const fix =
    didYouMean(
      name,
      others.filter((other) => other !== name),
    ) ?? "List it in the GCPCluster, unless it exists already.";
  yield {
    at: at(),
    severity: "warning",
    message: `${what} ${name} is not listed for this machine in the GCPCluster`,
    fix,
  };
}
