// Works out what happens to an object's fields when we take it over from Flux, Argo CD or Helm.

import { type Json, objectAt, type Path, parseJson, valueAt } from "../lib/json.ts";
import { toPointer, withField } from "../lib/json-pointer.ts";
import { owns, stepInto } from "../lib/kube/managed-fields.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Update } from "../model/step.ts";
import type { FieldRules } from "./diff.ts";
import { fieldChanges } from "./field-changes.ts";

export const FLUX_MANAGER = /^(?:kustomize|helm)-controller$/;
export const ARGO_MANAGER = /^argocd-/;
const HELM_MANAGER = /^[Hh]elm$/;

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** The labels and annotations that those tools write for themselves. Losing one is not worth reporting. */
const BOOKKEEPING =
  /toolkit\.fluxcd\.io\/|argoproj\.io\/|^meta\.helm\.sh\/|^app\.kubernetes\.io\/(?:instance|managed-by)$|last-applied-configuration$/;

/** The field managers whose fields become ours. If they stayed, a field that git drops would stay live. */
export function formerManagers({ metadata }: KubeObject): string[] {
  return (metadata.managedFields ?? [])
    .filter(({ subresource }) => !subresource)
    .map(({ manager = "" }) => manager)
    .filter((manager) => [FLUX_MANAGER, ARGO_MANAGER, HELM_MANAGER].some((pattern) => pattern.test(manager)));
}

/** Adds to an update the fields that only the former managers set, and that it will therefore remove. */
export function asAdoption(update: Update, rules: FieldRules): Update {
  const { live } = update;
  const takesOver = formerManagers(live);
  const paths = droppedPaths(update, takesOver);
  const removed = paths.flatMap((path) => fieldChanges(withField(live, path, undefined), live, rules));
  return { ...update, cause: "git", takesOver, dropped: paths.map(toPointer), fields: [...update.fields, ...removed] };
}

function droppedPaths({ live, object }: Update, takesOver: readonly string[]): Path[] {
  const managers = live.metadata.managedFields ?? [];
  const former = managers.filter(({ manager = "" }) => takesOver.includes(manager));
  const staying = managers.filter((each) => !former.includes(each));
  const lastApplied = parseJson(live.metadata.annotations?.[LAST_APPLIED] ?? "");

  const unset = former.flatMap(({ fieldsV1, operation }) => {
    // A client-side apply also comes to own the server's defaults. Those come back by themselves, so they do not count.
    const asked = operation === "Update" && lastApplied ? lastApplied : live;
    return ownedButUnset(fieldsV1, { live, desired: object, asked }, []);
  });
  const isOwnedByAnother = (path: Path) => staying.some(({ fieldsV1 }) => owns(fieldsV1, live, path.map(String)));
  const isBookkeeping = (path: Path) => path[0] === "metadata" && BOOKKEEPING.test(String(path[2]));
  return unset.filter((path) => !isOwnedByAnother(path) && !isBookkeeping(path));
}

/** One place in three versions of the object. `asked` is what the former manager asked for. */
type Versions = Record<"live" | "desired" | "asked", Json | undefined>;

/** The paths at or under `path` that `owned` names, in the notation of `managedFields`, and that git does not set. */
function ownedButUnset(owned: Json | undefined, { live, desired, asked }: Versions, path: Path): Path[] {
  if (live === undefined || asked === undefined) return [];
  const keys = Object.keys(objectAt(owned)).filter((key) => key !== ".");
  if (keys.length === 0) return desired === undefined ? [path] : [];
  const isListItem = typeof path.at(-1) === "number";
  if (desired === undefined && isListItem) return [path];

  return keys.flatMap((key) => {
    const child = (value: Json | undefined) => valueAt(value, stepInto(value, key));
    const children = { live: child(live), desired: child(desired), asked: child(asked) };
    return ownedButUnset(valueAt(owned, key), children, [...path, stepInto(live, key)]);
  });
}
