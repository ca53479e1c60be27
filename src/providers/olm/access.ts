// Whether an account may do something, judged as OLM judges it. Unlike the API server, it gives an account no groups,
// and does not know `*/subresource`.

import { type JsonObject, listAt, objectAt } from "../../lib/json.ts";
import { formatId, idOf, type KubeObject } from "../../lib/kube/object.ts";
import { RBAC } from "./kinds.ts";
import type { PolicyRule } from "./types.ts";

export interface Account {
  name: string;
  namespace: string;
}

/** One verb on one thing. */
export interface AccessRequest {
  verb: string;
  group: string;
  resource: string;
  name: string;
  url: string;
}

/** Why the API server would refuse the rule. */
export function ruleFault({
  verbs = [],
  apiGroups = [],
  resources = [],
  resourceNames = [],
  nonResourceURLs = [],
}: PolicyRule): string | undefined {
  if (verbs.length === 0) return "has no verbs";
  if (nonResourceURLs.length > 0)
    return [...apiGroups, ...resources, ...resourceNames].length > 0
      ? "mixes nonResourceURLs with resources"
      : undefined;
  if (apiGroups.length === 0) return 'has no apiGroups; the core group is ""';
  return resources.length === 0 ? "has no resources" : undefined;
}

export function requestsOf(rule: PolicyRule): AccessRequest[] {
  const each = (list: readonly string[] | undefined) => (list?.length ? list : [""]);
  const things = each(rule.apiGroups).flatMap((group) =>
    each(rule.resources).flatMap((resource) =>
      each(rule.resourceNames).flatMap((name) =>
        each(rule.nonResourceURLs).map((url) => ({ group, resource, name, url })),
      ),
    ),
  );
  return things.flatMap((thing) => (rule.verbs ?? []).map((verb) => ({ verb, ...thing })));
}

function allows(rule: PolicyRule, { verb, group, resource, name, url }: AccessRequest): boolean {
  const has = (list: readonly string[] = [], wanted: string) => list.includes(wanted) || list.includes("*");
  if (!has(rule.verbs, verb)) return false;
  if (url)
    return (rule.nonResourceURLs ?? []).some(
      (granted) => granted === url || (granted.endsWith("*") && url.startsWith(granted.replace(/\*+$/, ""))),
    );
  return (
    has(rule.apiGroups, group) &&
    has(rule.resources, resource) &&
    (!rule.resourceNames?.length || rule.resourceNames.includes(name))
  );
}

/** The rules that roles and bindings give an account in a namespace; with "", across the cluster. */
export function grantsTo(account: Account, namespace: string, rbac: readonly KubeObject[]): PolicyRule[] {
  const byId = new Map(rbac.map((object) => [idOf(object), object]));
  const bindings = rbac.filter(
    ({ kind, metadata }) =>
      kind === "ClusterRoleBinding" || (kind === "RoleBinding" && metadata.namespace === namespace),
  );
  return bindings
    .filter((binding) => listAt(binding, "subjects").some((subject) => isAccount(objectAt(subject), binding, account)))
    .flatMap((binding) => {
      const { kind, name } = objectAt(binding, "roleRef");
      const role = byId.get(
        formatId({
          kind: `${kind}.${RBAC}`,
          namespace: kind === "Role" ? binding.metadata.namespace : undefined,
          name: String(name),
        }),
      );
      return listAt(role, "rules") as PolicyRule[];
    });
}

function isAccount({ kind, name, namespace }: JsonObject, binding: KubeObject, account: Account): boolean {
  if (kind === "User") return name === `system:serviceaccount:${account.namespace}:${account.name}`;
  return (
    kind === "ServiceAccount" &&
    name === account.name &&
    (namespace || binding.metadata.namespace) === account.namespace
  );
}

/** What of a valid rule is not granted. Different roles may grant different parts. */
export function unmetRequests(rule: PolicyRule, grants: readonly PolicyRule[]): AccessRequest[] {
  return requestsOf(rule).filter((request) => !grants.some((granted) => allows(granted, request)));
}

export function describeThing({ group, resource, name, url }: AccessRequest): string {
  if (url) return `the URL ${url}`;
  const kinds = resource === "*" ? "all resources" : resource;
  return `${kinds}${group && ` of ${group === "*" ? "every API group" : group}`}${name && ` named ${name}`}`;
}
