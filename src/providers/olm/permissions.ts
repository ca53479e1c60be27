// Describes, for a plan, the permissions that an operator gains.

import { groupBy } from "../../lib/collections.ts";
import { listAt } from "../../lib/json.ts";
import { someOf } from "../../lib/text.ts";
import type { Unit } from "../../model/unit.ts";
import { type AccessRequest, describeThing, unmetRequests } from "./access.ts";
import { ALL } from "./groups.ts";
import { isEarlierVersion } from "./operators.ts";
import type { PolicyRule } from "./types.ts";
import { installationOf } from "./units.ts";

/** Access to these can give an operator the rights of others. */
const SENSITIVE_THING = /^(?:secrets|all resources)|rbac/;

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
  const lines = [...groupBy(added, describeThing)].flatMap(([thing, requests]) => linesOn(thing, requests));
  return lines.sort((a, b) => b.gravity - a.gravity).map(({ text }) => text);
}

/** One line for what is granted across the cluster, and one for each set of namespaces that gain the same verbs. */
function linesOn(thing: string, requests: readonly (AccessRequest & { namespace: string })[]) {
  const places = [...groupBy(requests, ({ namespace }) => namespace)].map(([namespace, own]) => ({
    namespace,
    isClusterWide: namespace === ALL,
    verbs: verbsOf(own),
  }));
  return [...groupBy(places, ({ verbs, isClusterWide }) => `${verbs} ${isClusterWide}`).values()].map((alike) => {
    const [{ verbs, isClusterWide }] = alike;
    const where = isClusterWide ? "across the cluster" : `in ${someOf(alike.map(({ namespace }) => namespace))}`;
    const gravity = (SENSITIVE_THING.test(thing) ? 2 : 0) + (isClusterWide ? 1 : 0);
    return { text: `may now ${verbs} ${thing} ${where}`, gravity };
  });
}

function verbsOf(requests: readonly AccessRequest[]): string {
  const verbs = new Set(requests.map(({ verb }) => verb));
  return verbs.has("*") ? "do anything to" : [...verbs].join(", ");
}
