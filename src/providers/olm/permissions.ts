// Describes, for a plan, the permissions that an operator gains.

import { groupBy } from "../../lib/collections.ts";
import { listAt } from "../../lib/json.ts";
import { someOf } from "../../lib/text.ts";
import type { Unit } from "../../model/unit.ts";
import { type AccessRequest, describeThing, unmetRequests } from "./access.ts";
import { ALL } from "./groups.ts";
import type { Operator } from "./operators.ts";
import type { PolicyRule } from "./types.ts";
import { installationOf } from "./units.ts";

/** By namespace, the rules of a unit's roles. */
function grantsOf({ members }: Unit): [namespace: string, rule: PolicyRule][] {
  return members.flatMap(({ object }) =>
    /^(?:Cluster)?Role$/.test(object.kind)
      ? listAt(object, "rules").map((rule): [string, PolicyRule] => [
          object.metadata.namespace ?? ALL,
          rule as PolicyRule,
        ])
      : [],
  );
}

/** The earlier version: the same CSV, one that it replaces, or one with its CRDs or deployments. */
export function isEarlierVersion(old: Operator, now: Operator, ancestors: readonly string[]): boolean {
  const shares = (list: "ownedCrds" | "deployments") =>
    now[list].some(({ name }) => old[list].some((each) => each.name === name));
  return (
    old.namespace === now.namespace &&
    (old.name === now.name || ancestors.includes(old.manifest.id) || shares("ownedCrds") || shares("deployments"))
  );
}

export function newPermissions(unit: Unit, before: readonly Unit[]): string[] {
  const now = installationOf(unit);
  if (!now) return [];
  const had = before.flatMap((each) => {
    const old = installationOf(each)?.operator;
    return old && isEarlierVersion(old, now.operator, now.ancestors) ? grantsOf(each) : [];
  });
  const wanted = grantsOf(unit);
  const within = (grants: typeof had, ...namespaces: string[]) =>
    grants.filter(([namespace]) => namespaces.includes(namespace)).map(([, rule]) => rule);
  const added = wanted.flatMap(([namespace, rule]) =>
    // What is granted everywhere is said once.
    unmetRequests(rule, [...within(had, ALL, namespace), ...(namespace === ALL ? [] : within(wanted, ALL))]).map(
      (request) => ({ ...request, namespace }),
    ),
  );
  const lines = [...groupBy(added, describeThing)].flatMap(([thing, requests]) => {
    const places = [...groupBy(requests, ({ namespace }) => namespace)].map(([namespace, own]) => ({
      namespace,
      verbs: verbsOf(own),
    }));
    return [...groupBy(places, ({ verbs, namespace }) => `${verbs} ${namespace === ALL}`).values()].map((same) => ({
      text: `may now ${same[0].verbs} ${thing} ${same[0].namespace === ALL ? "across the cluster" : `in ${someOf(same.map(({ namespace }) => namespace))}`}`,
      weight: Number(same[0].namespace === ALL) + 2 * Number(/^(?:secrets|all resources)|rbac/.test(thing)),
    }));
  });
  return lines.sort((a, b) => b.weight - a.weight).map(({ text }) => text);
}

function verbsOf(requests: readonly AccessRequest[]): string {
  const verbs = new Set(requests.map(({ verb }) => verb));
  return verbs.has("*") ? "do anything to" : [...verbs].join(", ");
}
