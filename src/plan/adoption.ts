// Works out what happens to an object's fields when we take it over from Flux, Argo CD or Helm.

import { type Json, type Path, parseJson, sameJson, valueAt } from "../lib/json.ts";
import { parsePointer, toPointer } from "../lib/json-pointer.ts";
import {
  directManagers,
  type Field,
  type FieldKeys,
  keysBelow,
  outermostWhere,
  ownersOf,
  pathOfField,
  valueOfField,
} from "../lib/kube/field-sets.ts";
import { FIELD_PREFIX, owns, stepInto } from "../lib/kube/managed-fields.ts";
import { type KubeObject, LAST_APPLIED } from "../lib/kube/object.ts";
import type { KindTraits } from "../model/provider.ts";
import type { Update } from "../model/step.ts";
import { type Comparison, difference } from "./diff.ts";
import { unsetFields } from "./unset-fields.ts";

export const FLUX_MANAGER = /^(?:kustomize|helm)-controller$/;
export const ARGO_MANAGER = /^argocd-/;
const HELM_MANAGER = /^[Hh]elm$/;

/** The labels and annotations that those tools write for themselves. Losing one is not worth reporting. */
const BOOKKEEPING =
  /toolkit\.fluxcd\.io\/|argoproj\.io\/|^meta\.helm\.sh\/|^app\.kubernetes\.io\/(?:instance|managed-by)$|last-applied-configuration$/;

/** The field managers whose fields become ours. If they stayed, a field that git drops would stay live. */
export function formerManagers(live: KubeObject): string[] {
  return directManagers(live)
    .map(({ manager = "" }) => manager)
    .filter((manager) => [FLUX_MANAGER, ARGO_MANAGER, HELM_MANAGER].some((pattern) => pattern.test(manager)));
}

export interface Release {
  /** What the apply removes once the former managers' fields are ours. */
  paths: Path[];
  /** Those among them that the server keeps under another name than the managers used. */
  claims: FieldKeys[];
}

/** The fields of the dry run's result that only the former managers set, and that git lacks. */
export function releasedByAdoption({ live, object, predicted }: Update, { aliases = {} }: KindTraits): Release {
  const managers = formerManagers(live);
  const isFormer = ({ manager = "" }) => managers.includes(manager);
  function isReleased({ keys }: Field): boolean {
    const owners = ownersOf(predicted, keys);
    return owners.length > 0 && owners.every(isFormer);
  }

  const keysOf = (pointer: string) => parsePointer(pointer).map((name) => FIELD_PREFIX + name);
  const claims: FieldKeys[] = [];
  for (const [name, alias] of Object.entries(aliases)) {
    if (valueOfField(object, keysOf(name)) !== undefined) continue;
    for (const { fieldsV1 } of ownersOf(live, keysOf(name)).filter(isFormer)) {
      const entries = keysBelow(valueAt(fieldsV1, ...keysOf(name)));
      claims.push(...(entries.length > 0 ? entries.map((key) => [...keysOf(alias), key]) : [keysOf(alias)]));
    }
  }
  const unset = claims.filter((keys) => valueOfField(object, keys) === undefined && pathOfField(predicted, keys));
  const paths = unsetFields(predicted, object)
    .flatMap((field) => outermostWhere(field, isReleased))
    .map(({ path }) => path);
  return { paths: [...paths, ...unset.map((keys) => pathOfField(predicted, keys) ?? [])], claims: unset };
}

/** Turns an update into an adoption. `adopted` is what the object would be without the released fields. */
export function asAdoption(update: Update, { claims }: Release, adopted: KubeObject, comparison: Comparison): Update {
  const { live } = update;
  const takesOver = formerManagers(live);
  // The server sets its defaults again, so those are not lost.
  const lost = droppedPaths(update, takesOver).filter(
    (path) => !sameJson(valueAt(adopted, ...path), valueAt(live, ...path)),
  );
  const { fields } = difference(comparison, adopted);
  return {
    ...update,
    cause: "git",
    takesOver,
    claims: [...(update.claims ?? []), ...claims],
    predicted: adopted,
    dropped: lost.map(toPointer),
    fields: fields.filter(({ path, desired }) => desired !== undefined || !isBookkeeping(parsePointer(path))),
  };
}

function isBookkeeping(path: Path): boolean {
  return path[0] === "metadata" && BOOKKEEPING.test(String(path[2]));
}

/**
 * The lost fields as a hold names them: leaf by leaf, where `releasedByAdoption` takes whole subtrees.
 * A waiver holds the digest of this list, so waivers that are already in git depend on its form.
 */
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
  return unset.filter((path) => !isOwnedByAnother(path) && !isBookkeeping(path));
}

/** One place in three versions of the object. `asked` is what the former manager asked for. */
type Versions = Record<"live" | "desired" | "asked", Json | undefined>;

/** The paths at or under `path` that `owned` names, in the notation of `managedFields`, and that git does not set. */
function ownedButUnset(owned: Json | undefined, { live, desired, asked }: Versions, path: Path): Path[] {
  if (live === undefined || asked === undefined) return [];
  const keys = keysBelow(owned);
  if (keys.length === 0) return desired === undefined ? [path] : [];
  const isListItem = typeof path.at(-1) === "number";
  if (desired === undefined && isListItem) return [path];

  return keys.flatMap((key) => {
    const child = (value: Json | undefined) => valueAt(value, stepInto(value, key));
    const children = { live: child(live), desired: child(desired), asked: child(asked) };
    return ownedButUnset(valueAt(owned, key), children, [...path, stepInto(live, key)]);
  });
}
