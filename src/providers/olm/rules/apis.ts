// Checks the CRDs that operators own and require.

import { groupBy } from "../../../lib/collections.ts";
import { listAt, stringAt, valueAt } from "../../../lib/json.ts";
import { CRD, formatId } from "../../../lib/kube/object.ts";
import type { Manifest, Manifests } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { ALL, groupsByNamespace, targetsOf } from "../groups.ts";
import { currentOperators, type Operator, ownedApis } from "../operators.ts";
import type { CrdDescription } from "../types.ts";
import { info } from "./define.ts";

/** Of any version, and sound or not: its own faults are reported on its own file. */
function crdNamed(manifests: Manifests, name: string): Manifest | undefined {
  return manifests.get(formatId({ kind: CRD, name }));
}

function crdFault({ object }: Manifest, { version, kind }: CrdDescription): string | undefined {
  const actual = stringAt(object, "spec", "names", "kind");
  const listed = listAt(object, "spec", "versions").find((each) => stringAt(each, "name") === version);
  if (actual !== kind) return `defines kind ${actual}, not ${kind}`;
  if (!listed) return stringAt(object, "spec", "version") === version ? undefined : `has no version ${version}`;
  return valueAt(listed, "served") === false ? `does not serve version ${version}` : undefined;
}

export const apiRules: Rule[] = [
  {
    ...info(
      "owned-crd",
      "error",
      "Applying a ClusterServiceVersion does not create its CRDs. Without them it stays Pending.",
      "Commit the CRD, and make it agree with the entry.",
    ),
    *target(manifests) {
      for (const { ownedCrds, at } of currentOperators(manifests)) {
        for (const [index, owned] of ownedCrds.entries()) {
          const crd = crdNamed(manifests, owned.name);
          const fault = crd ? crdFault(crd, owned) : "is not in the repository";
          if (fault)
            yield {
              at: at("customresourcedefinitions", "owned", index, "name"),
              message: `the owned CRD ${owned.name} ${fault}`,
              related: crd ? [crd.document.locate(["spec", "versions"])] : [],
            };
        }
      }
    },
  },
  {
    ...info(
      "required-crd",
      "warning",
      "The operator waits until this CRD is on the cluster.",
      "Commit the CRD, unless it reaches the cluster another way.",
    ),
    *target(manifests) {
      for (const { spec, at } of currentOperators(manifests)) {
        for (const [index, { name }] of (spec.customresourcedefinitions?.required ?? []).entries()) {
          if (!crdNamed(manifests, name))
            yield {
              at: at("customresourcedefinitions", "required", index, "name"),
              message: `the required CRD ${name} is not in the repository`,
            };
        }
      }
    },
  },
  {
    ...info(
      "owner-conflict",
      "error",
      "In any one namespace, one operator owns an API.",
      "Remove one of the two, name the older one in replaces, or give them different target namespaces.",
    ),
    target: (manifests) => [...withinNamespaces(manifests), ...acrossGroups(manifests)],
  },
];

function ownersBy(
  operators: readonly Operator[],
  keysOf: (operator: Operator) => readonly string[],
): [string, Operator, Operator][] {
  const claims = groupBy(
    operators.flatMap((operator) => [...new Set(keysOf(operator))].map((key) => ({ key, operator }))),
    ({ key }) => key,
  );
  return [...claims].flatMap(([key, owners]) =>
    owners.flatMap(({ operator }, index) =>
      owners.slice(0, index).map((first): [string, Operator, Operator] => [key, operator, first.operator]),
    ),
  );
}

function conflict(operator: Operator, first: Operator, message: string): Problem {
  return {
    at: operator.at("customresourcedefinitions", "owned"),
    related: [first.at("customresourcedefinitions", "owned")],
    message,
  };
}

function* withinNamespaces(manifests: Manifests): Iterable<Problem> {
  const pairs = ownersBy(currentOperators(manifests), ({ namespace, ownedCrds }) =>
    ownedCrds.map(({ name }) => `${name} in namespace ${namespace}`),
  );
  for (const [key, operator, first] of pairs)
    yield conflict(
      operator,
      first,
      `${operator.name} and ${first.name} both own the CRD ${key}, and neither replaces the other`,
    );
}

function* acrossGroups(manifests: Manifests): Iterable<Problem> {
  const groups = groupsByNamespace(manifests);
  /** OLM counts a group's own namespace too. */
  function reach({ namespace }: Operator): string[] {
    const group = groups.get(namespace)?.[0].object;
    const targets = group && targetsOf(group);
    return targets ? [...targets, namespace] : [];
  }
  for (const [api, operator, first] of ownersBy(
    currentOperators(manifests).filter((each) => reach(each).length > 0),
    ownedApis,
  )) {
    const shared = reach(operator).find(
      (namespace) => namespace === ALL || reach(first).some((other) => other === ALL || other === namespace),
    );
    if (shared !== undefined && operator.namespace !== first.namespace)
      yield conflict(
        operator,
        first,
        `the OperatorGroups of ${operator.namespace} and ${first.namespace} overlap in ${shared || "all namespaces"}, and an operator of each owns ${api}`,
      );
  }
}
