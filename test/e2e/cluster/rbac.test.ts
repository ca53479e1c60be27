// Compares our reading of RBAC rules with a real API server's.

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { grantsTo, requestsOf, unmetRequests } from "../../../src/providers/olm/access.ts";
import { useControlPlane } from "../../support/control-plane.ts";
import { hasCluster } from "../../support/programs.ts";

const RBAC = "rbac.authorization.k8s.io";
const some = (...choices) => fc.subarray(choices, { minLength: 1, maxLength: 2 });
const verbs = some("get", "list", "*");
const resourceRule = fc.record(
  {
    verbs,
    apiGroups: some("", "apps", "*"),
    resources: some("pods", "pods/log", "pods/*", "secrets", "*"),
    resourceNames: some("a", "*"),
  },
  { requiredKeys: ["verbs", "apiGroups", "resources"] },
);
const urlRule = fc.record({ verbs, nonResourceURLs: some("/a", "/a/*", "/a/b/c", "/a*", "*") });
const grant = fc.record({
  binding: fc.constantFrom("ClusterRoleBinding", "RoleBinding"),
  role: fc.constantFrom("ClusterRole", "Role", "ClusterRole", "missing"),
  namespace: fc.constantFrom("default", "default", "kube-public"),
  subject: fc.constantFrom("account", "account", "bare account", "user", "other account"),
  rules: fc.array(fc.oneof(resourceRule, resourceRule, urlRule), { minLength: 1, maxLength: 3 }),
});
const scenario = fc.record({
  grants: fc.array(grant, { minLength: 1, maxLength: 4 }),
  wanted: fc.array(fc.oneof(resourceRule, resourceRule, urlRule), { minLength: 4, maxLength: 4 }),
});

function objectsFor(account, { binding, role, namespace, subject, rules }, index) {
  const [name, isLocal] = [`${account}-${index}`, binding === "RoleBinding"];
  const kind = role === "Role" && isLocal ? "Role" : "ClusterRole";
  const subjects = {
    user: { apiGroup: RBAC, kind: "User", name: `system:serviceaccount:default:${account}` },
    group: { apiGroup: RBAC, kind: "Group", name: "system:serviceaccounts:default" },
    "other account": { kind: "ServiceAccount", name: account, namespace: "kube-public" },
    "bare account": isLocal && { kind: "ServiceAccount", name: account },
  };
  const head = (type) => ({
    apiVersion: `${RBAC}/v1`,
    kind: type,
    metadata: { name, ...(!type.startsWith("Cluster") && { namespace }) },
  });
  return [
    ...(role === "missing"
      ? []
      : [{ ...head(kind), rules: rules.filter((rule) => kind !== "Role" || !rule.nonResourceURLs) }]),
    {
      ...head(binding),
      roleRef: { apiGroup: RBAC, kind, name },
      subjects: [subjects[subject] || { kind: "ServiceAccount", name: account, namespace: "default" }],
    },
  ];
}

describe.runIf(hasCluster)("the rule checker and the API server", () => {
  const cluster = useControlPlane();

  async function review(account, namespace, { verb, group, resource: full, name, url }) {
    const [resource, subresource] = full.split("/");
    const attributes = url
      ? { nonResourceAttributes: { verb, path: url } }
      : { resourceAttributes: { verb, group, resource, subresource, name, namespace } };
    const spec = {
      user: `system:serviceaccount:default:${account}`,
      groups: ["system:serviceaccounts:default"],
      ...attributes,
    };
    return (await cluster.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed;
  }

  /** The authoriser sees each kind in order, so all has arrived once a later grant of each kind works. */
  async function create(objects, marker) {
    const rules = [{ verbs: ["get"], apiGroups: [""], resources: ["pods"] }];
    const markers = ["RoleBinding", "ClusterRoleBinding"].map((binding, index) =>
      objectsFor(`${marker}-${index}`, { binding, role: "Role", namespace: "default", rules }, 0),
    );
    for (const object of [...objects, ...markers.flat()]) {
      const { namespace } = object.metadata;
      await cluster.create(
        `/apis/${RBAC}/v1/${namespace ? `namespaces/${namespace}/` : ""}${object.kind.toLowerCase()}s`,
        object,
      );
    }
    for (const index of [0, 1])
      await expect.poll(() => review(`${marker}-${index}`, "default", requestsOf(rules[0])[0])).toBe(true);
  }

  async function verdicts(account, namespace, rule, objects) {
    const ours =
      unmetRequests(rule, grantsTo({ name: account, namespace: "default" }, namespace, objects)).length === 0;
    const theirs = await Promise.all(requestsOf(rule).map((request) => review(account, namespace, request)));
    return [ours, theirs.every(Boolean)];
  }

  test("agree on generated roles", async () => {
    const scenarios = fc.sample(scenario, { seed: 5, numRuns: 120 });
    const objects = scenarios.flatMap(({ grants }, number) =>
      grants.flatMap((each, index) => objectsFor(`account-${number}`, each, index)),
    );
    await create(objects, "first");
    const seen = { true: 0, false: 0 };
    for (const [number, { wanted, grants }] of scenarios.entries()) {
      for (const rule of [...wanted, grants[0].rules[0]]) {
        for (const namespace of rule.nonResourceURLs ? [""] : ["", "default"]) {
          const [ours, theirs] = await verdicts(`account-${number}`, namespace, rule, objects);
          expect(ours, JSON.stringify({ rule, namespace, grants })).toBe(theirs);
          seen[ours]++;
        }
      }
    }
    expect(Math.min(seen.true, seen.false)).toBeGreaterThan(100);
  });

  test("differ on groups, and on a subresource of any resource, where we follow OLM", async () => {
    const logs = (resources) => ({ verbs: ["get"], apiGroups: [""], resources });
    const cases = { starred: { rules: [logs(["*/log"])] }, grouped: { subject: "group", rules: [logs(["pods/log"])] } };
    for (const [account, fields] of Object.entries(cases)) {
      const objects = objectsFor(account, { binding: "ClusterRoleBinding", ...fields }, 0);
      await create(objects, `after-${account}`);
      expect(await verdicts(account, "", logs(["pods/log"]), objects)).toEqual([false, true]);
    }
  });
});
