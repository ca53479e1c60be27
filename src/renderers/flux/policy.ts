// Reads where and how a Flux Kustomization's objects are to be applied.

import { type Json, type JsonObject, listAt, objectAt, stringAt } from "../../lib/json.ts";
import { formatId, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import type { Document } from "../../model/document.ts";
import type { Policy } from "../../model/entry-point.ts";
import { isMarkedToKeep } from "../../model/marks.ts";

export const KUSTOMIZATION_KIND = "Kustomization.kustomize.toolkit.fluxcd.io";

export function policyOf({ value }: Document, namespace: string, sourceSuspension: string | undefined): Policy {
  const spec = objectAt(value, "spec");
  const idOf = (kind: string, reference: Json) =>
    formatId({
      kind,
      namespace: stringAt(reference, "namespace") || namespace,
      name: stringAt(reference, "name") ?? "",
    });
  const checked = listAt(spec, "healthChecks").map((check) => {
    const type = { apiVersion: stringAt(check, "apiVersion") ?? "apps/v1", kind: stringAt(check, "kind") ?? "" };
    return idOf(kindOf(type), check);
  });
  const deletion = stringAt(spec, "deletionPolicy") ?? "MirrorPrune";
  const isOrphaning = deletion === "MirrorPrune" ? spec.prune !== true : deletion === "Orphan";
  const suspension =
    spec.suspend === true ? "is suspended in git. Resume it there to have this applied" : sourceSuspension;
  const account = stringAt(spec, "serviceAccountName");
  const secret = objectAt(spec, "kubeConfig", "secretRef");
  const keys = typeof secret.key === "string" ? [secret.key] : ["value", "value.yaml"];
  return {
    ...(secret.name && {
      kubeconfig: { id: formatId({ kind: "Secret", namespace, name: String(secret.name) }), keys },
    }),
    dependsOn: listAt(spec, "dependsOn").map((each) => idOf(KUSTOMIZATION_KIND, each)),
    awaits: spec.wait === true ? "all" : checked,
    keepsDropped: spec.prune !== true,
    keepsOrphans: isOrphaning || spec.suspend === true || isMarkedToKeep(value as KubeObject),
    ...(spec.force === true && { forces: true }),
    ...(suspension && { suspension }),
    ...(account && { user: `system:serviceaccount:${namespace}:${account}` }),
  };
}

/** Cluster API calls the Secret `<cluster>-kubeconfig`. */
export function clusterOf(spec: JsonObject, namespace: string): string | undefined {
  if (!spec.kubeConfig) return undefined;
  const name =
    stringAt(spec, "kubeConfig", "secretRef", "name") ?? stringAt(spec, "kubeConfig", "configMapRef", "name");
  return `${namespace}.${name?.replace(/-kubeconfig$/, "") ?? "remote"}`;
}
