// Checks that a pool has enough servers for its groups, and that selectors pick the right ones.

import { groupBy } from "../../../lib/collections.ts";
import { formatSelector, type LabelSelector } from "../../../lib/kube/selector.ts";
import { count, someOf } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { type Cluster, type Group, termsOf } from "../clusters.ts";
import { type Claim, claimName, type ServerPool } from "../pools.ts";
import { outOfService } from "../servers.ts";
import { error, onPool, warning } from "./define.ts";

/** What EKS Anywhere's own check goes by: each required term's labels, without its expressions. */
function plainSelectors({ machine }: Group): LabelSelector[] {
  return (machine ? termsOf(machine.spec) : []).flatMap(({ matchLabels = {} }) =>
    Object.keys(matchLabels).length > 0 ? { matchLabels } : [],
  );
}

/** Without any hardware in the repository, nothing can be counted. */
function counting(check: (pool: ServerPool) => Iterable<Problem>): (pool: ServerPool) => Iterable<Problem> {
  return (pool) => (pool.servers.length > 0 ? check(pool) : []);
}

export function atCount({ cluster, group }: Claim) {
  return cluster.at(...group.path, "count");
}

export function selectorText({ machine }: Group): string {
  return (machine ? termsOf(machine.spec) : []).map(formatSelector).join(" or ");
}

export const capacityRules: Rule[] = [
  onPool(
    warning(
      "no-hardware",
      "Without the servers, nothing about capacity can be checked.",
      "Add the pool's hardware.csv.",
    ),
    function* ({ name, servers, clusters: [first] }) {
      if (first && servers.length === 0)
        yield {
          at: first.manifest.document.locate(["metadata", "name"]),
          message: `pool ${name} has no hardware in the repository`,
        };
    },
  ),

  onPool(
    error(
      "too-few-servers",
      "All groups of all clusters in a pool must be filled at once. A shortage shows only as machines that never appear.",
      "Add or relabel servers, or lower a count.",
    ),
    counting(shortages),
  ),

  onPool(
    error(
      "ambiguous-server",
      "Either group could claim the server, and starve the other.",
      "Relabel the server, or give the groups the same selector.",
    ),
    counting((pool) => pool.clusters.flatMap((cluster) => [...ambiguities(pool, cluster)])),
  ),

  onPool(
    warning(
      "no-spare",
      "A rolling upgrade installs a new server before it frees an old one.",
      "Add a matching server, or set maxSurge to 0.",
    ),
    counting(function* ({ claims, allocation, name }) {
      for (const [index, claim] of claims().entries()) {
        const { group } = claim;
        const isFilled = allocation().filled[index] === claim.count && claim.count > 0;
        if (!isFilled || group.rollout === "InPlace" || allocation().spare(index) >= group.maxSurge) continue;
        yield {
          at: atCount(claim),
          message: `${claimName(claim)} has no spare server in pool ${name} for its next upgrade`,
        };
      }
    }),
  ),

  onPool(
    warning(
      "autoscaling-limit",
      "The autoscaler would ask for machines that can never appear.",
      "Lower maxCount, or add servers.",
    ),
    counting(function* ({ claims, allocation, name }) {
      for (const [index, claim] of claims().entries()) {
        const { maxCount } = claim.group.spec.autoscalingConfiguration ?? {};
        if (maxCount === undefined) continue;
        const most = (allocation().filled[index] ?? 0) + allocation().spare(index);
        if (maxCount <= most) continue;
        const message = `maxCount ${maxCount} of ${claimName(claim)} exceeds the ${count(most, "server")} that pool ${name} has for it`;
        yield { at: claim.cluster.at(...claim.group.path, "autoscalingConfiguration", "maxCount"), message };
      }
    }),
  ),

  onPool(
    error(
      "out-of-service-selected",
      "Tinkerbell picks any free server that a selector matches, so a server that is out of service must match none.",
      "Remove the server's labels, and give the group a selector that requires one.",
    ),
    function* ({ servers, claims }) {
      for (const [index, { object, document }] of servers.entries()) {
        const claim = outOfService(object) !== undefined && claims().find(({ candidates }) => candidates.has(index));
        if (!claim) continue;
        const message = `server ${object.metadata.name} is out of service, but ${claimName(claim)} would still pick it`;
        yield { at: document.locate(["metadata", "annotations"]), message };
      }
    },
  ),

  onPool(
    warning("unused-server", "A server that no selector matches is often a slip in its labels.", "Check its labels."),
    function* ({ name, servers, claims }) {
      if (claims().length === 0) return;
      for (const [index, { object, document }] of servers.entries()) {
        if (outOfService(object) !== undefined || claims().some(({ candidates }) => candidates.has(index))) continue;
        yield {
          at: document.locate(["metadata", "labels"]),
          message: `server ${object.metadata.name} matches no selector in pool ${name}`,
        };
      }
    },
  ),
];

function shortages(pool: ServerPool): Problem[] {
  return pool.claims().flatMap((claim, index) => tooFewMatches(pool, claim) ?? crowdedOut(pool, claim, index) ?? []);
}

function needsPhrase(claim: Claim): string {
  return `${claimName(claim)} needs ${count(claim.count, "server")}`;
}

function tooFewMatches({ name, matching, servers }: ServerPool, claim: Claim): Problem | undefined {
  const { group, candidates } = claim;
  const tooNarrow = plainSelectors(group).find((selector) => matching([selector]).size < claim.count);
  const [text, matches] = tooNarrow
    ? [formatSelector(tooNarrow), matching([tooNarrow]).size]
    : [selectorText(group), candidates.size];
  if (matches >= claim.count) return undefined;
  const selector = group.machine?.at(group.machine.spec.hardwareAffinity ? "hardwareAffinity" : "hardwareSelector");
  const message = `${needsPhrase(claim)}, but the selector ${text} matches ${matches} in the hardware of pool ${name}`;
  const unusable = servers
    .filter(({ object }) => outOfService(object) !== undefined)
    .map(({ object }) => object.metadata.name);
  const fix =
    unusable.length > 0 ? `Add a spare server, or lower the count. Out of service: ${someOf(unusable)}.` : undefined;
  return { at: atCount(claim), message, fix, related: selector ? [selector] : [] };
}

function crowdedOut({ name, claims, allocation }: ServerPool, claim: Claim, index: number): Problem | undefined {
  const filled = allocation().filled[index] ?? 0;
  if (filled >= claim.count) return undefined;
  const rivals = allocation()
    .rivals(index)
    .flatMap((other) => (other === index ? [] : (claims()[other] ?? [])));
  const others = someOf(rivals.map((rival) => `${claimName(rival)} (${rival.count})`));
  return {
    at: atCount(claim),
    message: `${needsPhrase(claim)}, but pool ${name} has only ${filled} left after ${others}`,
    related: rivals.map(atCount),
  };
}

function* ambiguities({ servers, matching }: ServerPool, cluster: Cluster): Iterable<Problem> {
  const selectors = [...groupBy(cluster.groups.flatMap(plainSelectors), formatSelector)];
  const matches = selectors.flatMap(([text, [selector]]) =>
    [...matching([selector])].map((index) => ({ index, text })),
  );
  for (const [index, own] of groupBy(matches, (match) => match.index)) {
    const server = servers[index];
    if (!server || own.length < 2) continue;
    const message = `server ${server.object.metadata.name} matches ${own.length} selectors of cluster ${cluster.name}: ${own.map(({ text }) => text).join("; ")}`;
    yield { at: server.document.locate(["metadata", "labels"]), message, related: [cluster.at()] };
  }
}
