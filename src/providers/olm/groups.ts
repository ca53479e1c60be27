// Works out which namespaces an OperatorGroup targets, and which install modes an operator needs for them.

import { groupBy } from "../../lib/collections.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { requirementsOf, selects } from "../../lib/kube/selector.ts";
import { type Manifest, type Manifests, specOf } from "../../model/document.ts";
import { GROUP } from "./kinds.ts";
import { type Operator, supportedModes } from "./operators.ts";
import type { GroupSpec } from "./types.ts";

/** Stands for every namespace, as it does in OLM. */
export const ALL = "";

/** Undefined if a selector decides, and the namespaces are not known. */
export function targetsOf(group: KubeObject, namespaces?: readonly KubeObject[]): string[] | undefined {
  const { targetNamespaces = [], selector = {} } = specOf<GroupSpec>(group);
  if (targetNamespaces.length > 0) return [...new Set(targetNamespaces)].sort();
  if (requirementsOf(selector).length === 0) return [ALL];
  return namespaces
    ?.filter(({ metadata }) => selects(selector, metadata.labels ?? {}))
    .map(({ metadata }) => metadata.name)
    .sort();
}

function neededModes({ namespace }: Operator, targets: readonly string[]): string[] {
  const hasOwn = targets.includes(namespace);
  if (targets.length > 1) return hasOwn ? ["MultiNamespace", "OwnNamespace"] : ["MultiNamespace"];
  if (targets[0] === ALL) return ["AllNamespaces"];
  return [hasOwn ? "OwnNamespace" : "SingleNamespace"];
}

/** The install modes that an operator lacks for these targets. */
export function missingModes(operator: Operator, targets: readonly string[]): string[] {
  const supported = supportedModes(operator);
  return neededModes(operator, targets).filter((mode) => !supported.includes(mode));
}

/** Without an OperatorGroup, an operator watches its own namespace, or else all. Empty if it supports neither. */
export function defaultTargets(operator: Operator): string[] {
  return [[operator.namespace], [ALL]].find((targets) => missingModes(operator, targets).length === 0) ?? [];
}

export function groupsByNamespace(manifests: Manifests): Map<string | undefined, [Manifest, ...Manifest[]]> {
  return groupBy(manifests.ofKind(GROUP), ({ object }) => object.metadata.namespace);
}
