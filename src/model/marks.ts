// The annotations and labels by which an object asks to be kept or left alone: ours, Flux's, Argo CD's and Helm's.

import { listAt, parseJson, valueAt } from "../lib/json.ts";
import { findFields, withField } from "../lib/json-pointer.ts";
import { isReferenceOnly, type KubeObject, PRUNE_ANNOTATION, REFERENCE_ANNOTATION } from "../lib/kube/object.ts";

export const CREATE_ONLY_ANNOTATION = "fleetwright.dev/create-only";
/** On a template whose name has a suffix from its content: its name without that. */
export const ROTATED_ANNOTATION = "fleetwright.dev/rotated-from";
/** On a server that must not be used: the reason. */
export const OUT_OF_SERVICE = "fleetwright.dev/out-of-service";
export const GENERATED_ANNOTATION = "fleetwright.dev/generated-fields";
const FLUX_PRUNE = "kustomize.toolkit.fluxcd.io/prune";
const FLUX_APPLY = "kustomize.toolkit.fluxcd.io/ssa";
const FLUX_RECONCILE = "kustomize.toolkit.fluxcd.io/reconcile";
const FLUX_FORCE = "kustomize.toolkit.fluxcd.io/force";
const ARGO_OPTIONS = "argocd.argoproj.io/sync-options";
export const ARGO_HOOK = "argocd.argoproj.io/hook";
const HELM_POLICY = "helm.sh/resource-policy";
export const HELM_HOOK = "helm.sh/hook";
const LOCAL_CONFIG = "config.kubernetes.io/local-config";

/** The hooks that run on deletion, rollback, failure or a test. An install or an upgrade runs none of them. */
const OTHER_OCCASIONS = {
  [HELM_HOOK]: ["pre-delete", "post-delete", "pre-rollback", "post-rollback", "test", "test-success", "test-failure"],
  [ARGO_HOOK]: ["predelete", "postdelete", "syncfail"],
};

/** Such an object is never pruned. When git drops it, it leaves the inventory. */
export function isMarkedToKeep(object: KubeObject): boolean {
  return (
    hasMark(object, PRUNE_ANNOTATION, "false") ||
    hasMark(object, FLUX_PRUNE, "disabled") ||
    valuesOf(object, ARGO_OPTIONS).some((option) => option === "prune=false" || option === "delete=false") ||
    valuesOf(object, HELM_POLICY).includes("keep") ||
    handsOffMark(object) !== undefined
  );
}

/** Such an object is protected: it is pruned only when approved by its exact name. */
export function isMarkedToConfirm(object: KubeObject): boolean {
  return valuesOf(object, ARGO_OPTIONS).some((option) => option === "prune=confirm" || option === "delete=confirm");
}

/** Such an object is created if it is missing, and never updated. */
export function isCreateOnly(object: KubeObject): boolean {
  return hasMark(object, CREATE_ONLY_ANNOTATION, "true") || hasMark(object, FLUX_APPLY, "ifnotpresent");
}

/**
 * JSON Pointers to the values that differ at each rendering, such as a random password. Each is set once, and then
 * keeps its live value. They count as secrets, so they are in no output and in no digest.
 */
export function generatedFields({ metadata }: KubeObject): string[] {
  const text = metadata?.annotations?.[GENERATED_ANNOTATION];
  if (typeof text !== "string") return [];
  return listAt(parseJson(text)).filter((item) => typeof item === "string" && item.startsWith("/")) as string[];
}

/** For comparing two renderings: `object`, with each generated value that `earlier` has already taken from there. */
export function withEarlierGenerated(object: KubeObject, earlier: KubeObject): KubeObject {
  return findFields(earlier, generatedFields(object)).reduce(
    (result, path) => withField(result, path, valueAt(earlier, ...path)),
    object,
  );
}

/** The mark that forbids any write. Flux reads these on the live object too, and so do we. */
export function handsOffMark(object: KubeObject): string | undefined {
  if (hasMark(object, FLUX_APPLY, "ignore")) return `${FLUX_APPLY}: Ignore`;
  if (hasMark(object, FLUX_RECONCILE, "disabled")) return `${FLUX_RECONCILE}: disabled`;
  return undefined;
}

/** The mark for which an object in git is never applied. */
export function neverAppliedMark(object: KubeObject): string | undefined {
  const { annotations, labels } = object.metadata;
  if (!annotations && !labels) return undefined;
  if (isReferenceOnly(object)) return REFERENCE_ANNOTATION;
  if (annotations?.[LOCAL_CONFIG] !== undefined && annotations[LOCAL_CONFIG] !== "false") return LOCAL_CONFIG;
  if (valuesOf(object, ARGO_HOOK).includes("skip")) return `${ARGO_HOOK}: Skip`;
  return handsOffMark(object) ?? hookForOtherOccasions(object);
}

/** Whether Argo CD or Helm runs the object as a hook, on any occasion. */
export function isHook(object: KubeObject): boolean {
  return [ARGO_HOOK, HELM_HOOK].some((key) => valuesOf(object, key).length > 0);
}

/** Whether Flux or Argo CD is told to delete the object and create it anew, if it cannot be changed. */
export function isMarkedToForce(object: KubeObject): boolean {
  return valuesOf(object, ARGO_OPTIONS).includes("force=true") || valuesOf(object, FLUX_FORCE).includes("enabled");
}

/** The annotation of a hook that neither an install nor an upgrade runs. */
export function hookForOtherOccasions(object: KubeObject): string | undefined {
  // Where an object has both, Argo CD reads only its own annotation.
  const key = valuesOf(object, ARGO_HOOK).length > 0 ? ARGO_HOOK : HELM_HOOK;
  const hooks = valuesOf(object, key);
  const isOnlyForOthers = hooks.length > 0 && hooks.every((hook) => OTHER_OCCASIONS[key].includes(hook));
  return isOnlyForOthers ? `${key}: ${object.metadata.annotations?.[key]}` : undefined;
}

/** Flux takes its marks from annotations and labels alike, in any letter case. Ours are read in the same way. */
function hasMark({ metadata }: KubeObject, key: string, value: string): boolean {
  return [metadata.annotations?.[key], metadata.labels?.[key]].some((given) => String(given).toLowerCase() === value);
}

/** The items of an annotation that holds a list with commas, in lower case. */
function valuesOf({ metadata }: KubeObject, key: string): string[] {
  const text = metadata.annotations?.[key];
  if (typeof text !== "string") return [];
  return text
    .split(",")
    .map((item) => item.trim().toLowerCase())
    .filter(Boolean);
}
