// Finds the APIs and permissions that an operator needs, and that its target lacks.

import { listAt, stringAt, valueAt } from "../../lib/json.ts";
import { apiVersionOf, CRD, formatId, groupKind, type KubeObject, NAMESPACE } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { isTrue } from "../shared/conditions.ts";
import { describeThing, grantsTo, unmetRequests } from "./access.ts";
import { RBAC_KINDS } from "./kinds.ts";
import type { Operator } from "./operators.ts";

/** The first API that the operator needs and the target lacks. */
export function missingApi({ spec, ownedCrds }: Operator, live: Live): string | undefined {
  // The embedded target establishes no CRD, and has no discovery.
  if (!live.served(NAMESPACE)) return undefined;
  const crd = [...ownedCrds, ...(spec.customresourcedefinitions?.required ?? [])].find(({ name, version }) => {
    const object = presentObject(live.get(formatId({ kind: CRD, name })));
    const isEstablished = object && isTrue(object, "Established") && isTrue(object, "NamesAccepted");
    return !isEstablished || !servesVersion(object, version);
  });
  const api = [...(spec.nativeAPIs ?? []), ...(spec.apiservicedefinitions?.required ?? [])].find(
    ({ group, version, kind }) =>
      !live.served(groupKind(group, kind))?.apiVersions.includes(apiVersionOf(group, version)),
  );
  return crd
    ? `version ${crd.version} of the CRD ${crd.name}`
    : api && `${api.kind} in ${apiVersionOf(api.group, api.version)}`;
}

function servesVersion(crd: KubeObject, version: string): boolean {
  return listAt(crd, "spec", "versions").some(
    (each) => stringAt(each, "name") === version && valueAt(each, "served") === true,
  );
}

/** The first permission that the operator asks for and its account does not have. */
export function missingPermission({ name, namespace, permissions, spec }: Operator, live: Live): string | undefined {
  const isForeign = ({ metadata }: KubeObject) => {
    const owners = listAt(metadata, "ownerReferences").filter(
      (owner) => stringAt(owner, "kind") === "ClusterServiceVersion",
    );
    return owners.length > 0 && !owners.some((owner) => [name, spec.replaces].includes(stringAt(owner, "name")));
  };
  const rbac = RBAC_KINDS.flatMap((kind) => live.list(kind) ?? []).filter((object) => !isForeign(object));
  for (const { serviceAccountName, rules, isClusterWide } of permissions) {
    const account = presentObject(live.get(formatId({ kind: "ServiceAccount", namespace, name: serviceAccountName })));
    if (!account || isForeign(account)) return `a service account ${serviceAccountName} that no other operator owns`;
    const grants = grantsTo({ name: serviceAccountName, namespace }, isClusterWide ? "" : namespace, rbac);
    const [unmet] = rules.flatMap((rule) => unmetRequests(rule, grants));
    if (unmet) return `the permission for ${serviceAccountName} to ${unmet.verb} ${describeThing(unmet)}`;
  }
  return undefined;
}
