// Checks how traffic reaches a cluster: its firewall rules and its load balancer.

import { repeats } from "../../../lib/collections.ts";
import { isAddress, isCidr } from "../../../lib/ip.ts";
import type { Path } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { API_SERVER_PORT } from "../../cluster-api/kinds.ts";
import { CLUSTER_KINDS } from "../kinds.ts";
import { type Infra, isSharedVpc, subnetsOf } from "../networks.ts";
import { fieldsOf } from "../specs.ts";
import type { FirewallRule, InfraSpec } from "../types.ts";
import { info, rule } from "./define.ts";

const RULES = ["network", "firewall", "firewallRules"];
const BALANCER_TYPES = ["External", "Internal", "InternalExternal"];

type PlacedRule = FirewallRule & Pick<Infra, "at">;

function firewallRulesOf({ spec, at }: Infra): PlacedRule[] {
  return (spec.network?.firewall?.firewallRules ?? []).map((each, index) => ({
    ...each,
    at: (...path: Path) => at(...RULES, index, ...path),
  }));
}

export const firewallRules: Rule[] = [
  {
    ...info(
      "firewall",
      "error",
      "A refused firewall rule also blocks the controller's own writes.",
      "Correct the rule.",
    ),
    kinds: CLUSTER_KINDS,
    *object(manifest) {
      const infra = fieldsOf<InfraSpec>(manifest);
      for (const each of infra ? firewallRulesOf(infra) : []) {
        yield* portProblems(each);
        yield* rangeProblems(each);
        if (!infra?.isTemplate && each.direction === "Egress" && each.sourceTags?.length)
          yield { at: each.at("sourceTags"), message: "an Egress rule cannot have sourceTags" };
      }
    },
  },
  rule(
    info(
      "firewall-ignored",
      "warning",
      "The firewall will not be what the file says.",
      "Manage this rule outside the cluster's files.",
    ),
    {
      *infra(infra) {
        const rules = firewallRulesOf(infra);
        if (rules.length > 0 && isSharedVpc(infra.spec))
          yield { at: infra.at(...RULES), message: "firewallRules are ignored under a shared VPC" };
        for (const { at } of rules.filter(({ destinationRanges }) => destinationRanges?.length))
          yield {
            at: at("destinationRanges"),
            message: "destinationRanges is never sent, so the rule is wider than written",
          };
        for (const [second, first] of repeats(rules, ({ name, direction = "Ingress" }) =>
          name ? undefined : direction,
        )) {
          const message = "two unnamed firewall rules of one direction get one name, so only the first is made";
          yield { at: second.at(), related: [first.at()], message, fix: "Name the rules." };
        }
      },
    },
  ),
  rule(
    info(
      "load-balancer",
      "error",
      "Without its load balancer, a cluster waits for ever.",
      "List the subnet under network.subnets.",
    ),
    {
      *infra(infra) {
        const {
          loadBalancer: { loadBalancerType: type = "External", internalLoadBalancer } = {},
          controlPlaneEndpoint,
        } = infra.spec;
        const at = (...path: Path) => infra.at("loadBalancer", ...path);
        if (!BALANCER_TYPES.includes(type)) {
          const [message, fix] = [
            `no load balancer is made for loadBalancerType ${quote(type)}`,
            `Use ${BALANCER_TYPES.join(", ")}.`,
          ];
          yield {
            at: at("loadBalancerType"),
            message,
            fix,
            ...(controlPlaneEndpoint?.host && { severity: "warning" }),
          };
        } else if (type !== "External") {
          const wanted = internalLoadBalancer?.subnet;
          if (subnetsOf(infra).some(({ name }) => name?.endsWith(wanted ?? ""))) return;
          yield wanted
            ? {
                at: at("internalLoadBalancer", "subnet"),
                message: `the load balancer's subnet ${quote(wanted)} is not listed`,
              }
            : { at: at("loadBalancerType"), message: `loadBalancerType ${type} needs a listed subnet` };
        }
      },
    },
  ),
  rule(
    info(
      "backend-port",
      "warning",
      "The health check and its firewall rule do not follow this port.",
      "Keep the API server on 6443.",
    ),
    {
      *infra({ spec, at }) {
        const port = spec.network?.loadBalancerBackendPort ?? API_SERVER_PORT;
        if (port !== API_SERVER_PORT)
          yield {
            at: at("network", "loadBalancerBackendPort"),
            message: `loadBalancerBackendPort is ${port}, but the health check stays on ${API_SERVER_PORT}`,
          };
      },
    },
  ),
];

function* portProblems(entry: PlacedRule): Iterable<Problem> {
  for (const field of ["allowed", "denied"] as const) {
    for (const [index, { IPProtocol, ports }] of (entry[field] ?? []).entries()) {
      if (ports?.length && IPProtocol !== "TCP" && IPProtocol !== "UDP")
        yield { at: entry.at(field, index, "ports"), message: `ports go only with TCP or UDP, not with ${IPProtocol}` };
    }
  }
}

function* rangeProblems(entry: PlacedRule): Iterable<Problem> {
  for (const field of ["sourceRanges", "destinationRanges"] as const) {
    for (const [index, range] of (entry[field] ?? []).entries()) {
      if (!isAddress(range) && !isCidr(range))
        yield { at: entry.at(field, index), message: `${quote(range)} in ${field} is not an IP address or a CIDR` };
    }
  }
}
