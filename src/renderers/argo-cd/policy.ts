// Reads where and how an Application's objects are to be applied, from its destination and its sync policy.

import { type JsonObject, listAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { type KubeObject, PRUNE_ANNOTATION } from "../../lib/kube/object.ts";
import type { Document } from "../../model/document.ts";
import type { Policy } from "../../model/entry-point.ts";
import { CREATE_ONLY_ANNOTATION, isMarkedToKeep } from "../../model/marks.ts";

export const FINALIZER = "resources-finalizer.argocd.argoproj.io";
const SKIP_RECONCILE = "argocd.argoproj.io/skip-reconcile";
const OWN_CLUSTER = /^(?:in-cluster|https:\/\/kubernetes\.default\.svc(?:\.cluster\.local)?(?::443)?\/?)$/;

/** Only an Application with Argo CD's finalizer takes its objects along when it goes. */
export function policyOf(value: Document["value"], isEmpty: boolean): Policy {
  const finalizers = listAt(value, "metadata", "finalizers").map(String);
  const cascades = finalizers.some((name) => name.startsWith(FINALIZER));
  const automated = objectAt(value, "spec", "syncPolicy", "automated");
  const options = listAt(value, "spec", "syncPolicy", "syncOptions");
  const confirm = ["Prune=confirm", "Delete=confirm"].find((option) => options.includes(option));
  const isRefusedAsEmpty = isEmpty && automated.allowEmpty !== true;
  const isSkipped = stringAt(value, "metadata", "annotations", SKIP_RECONCILE) === "true";
  return {
    dependsOn: [],
    awaits: "all",
    keepsDropped: automated.prune !== true || automated.enabled === false || options.includes("Prune=false"),
    keepsOrphans: !cascades || options.includes("Delete=false") || isMarkedToKeep(value as KubeObject),
    ...(confirm && { asksBeforePruning: `has the sync option ${confirm}` }),
    ...(isRefusedAsEmpty && { asksBeforePruning: "has no object left, and does not set allowEmpty" }),
    ...(isSkipped && { suspension: `has the annotation ${SKIP_RECONCILE} in git. Remove that to have this applied` }),
  };
}

/** Undefined for the cluster that Argo CD itself runs on. */
export function clusterOf(destination: JsonObject): string | undefined {
  const name = stringAt(destination, "name") || stringAt(destination, "server");
  if (!name || OWN_CLUSTER.test(name)) return undefined;
  return name.replace(/^\w+:\/\/(?:[^/]*@)?/, "");
}

/** Argo CD never deletes such a Namespace, and edits it only for `managedNamespaceMetadata`. */
export function createdNamespace(entry: Document, name: string | undefined): Document[] {
  const syncPolicy = valueAt(entry.value, "spec", "syncPolicy");
  if (!name || !listAt(syncPolicy, "syncOptions").includes("CreateNamespace=true")) return [];
  const managed = objectAt(syncPolicy, "managedNamespaceMetadata");
  const marks = {
    [PRUNE_ANNOTATION]: "false",
    ...(Object.keys(managed).length === 0 && { [CREATE_ONLY_ANNOTATION]: "true" }),
  };
  const metadata = { ...managed, name, annotations: { ...objectAt(managed, "annotations"), ...marks } };
  const locate = () => entry.locate(["spec", "destination", "namespace"]);
  return [{ file: entry.file, value: { apiVersion: "v1", kind: "Namespace", metadata }, sensitive: false, locate }];
}
