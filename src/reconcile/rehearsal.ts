// Finds out what a write must remove, beside setting git's fields, so that git's version of an object wins.
// An apply alone cannot remove a field that another manager or nobody owns, and the server may refuse the mixture.

import { ApiError, INVALID, orApiError } from "../lib/errors.ts";
import { formatPath } from "../lib/json.ts";
import { withoutPaths } from "../lib/json-pointer.ts";
import { type Field, type FieldKeys, ownersOf } from "../lib/kube/field-sets.ts";
import { FIELD_MANAGER, type KubeObject, withMetadata } from "../lib/kube/object.ts";
import type { Backend } from "../model/backend.ts";
import { pinnedTo } from "../plan/diff.ts";
import { estimateMerge, isKubectl, unremovedFields, unsetFields, type Versions } from "../plan/unset-fields.ts";

/** Each field that may be in the way costs one dry run. */
const MOST_SUSPECTS = 60;

export interface Rehearsal {
  /** What the object would be after the write. */
  predicted: KubeObject;
  /** The fields that we must make ours first, so that the apply removes them. */
  claims: FieldKeys[];
  /** The fields that git has dropped, and that stay. */
  staying: FieldKeys[];
}

export interface RehearsalRequest extends Versions {
  /** Only the server's defaults and kubectl's fields may be removed to make the object valid. */
  sparesControllers: boolean;
  backend: Backend;
  signal: AbortSignal;
}

/** Rejects with the server's refusal of the plain apply, if no removal helps. */
export async function rehearse(request: RehearsalRequest): Promise<Rehearsal> {
  const { backend, live, desired, signal } = request;
  const applied = await orApiError(backend.dryRun(pinnedTo(live, desired), signal));
  if (applied instanceof ApiError) {
    if (applied.status !== INVALID || !backend.fields) throw applied;
    const merged = estimateMerge(request);
    const { toClaim, staying } = unremovedFields(withOwnersAfterApply(merged), request);
    const mended = await withoutObstacles(request, merged, toClaim, applied);
    if (mended instanceof ApiError || mended.claims.length === 0) throw applied;
    return { ...mended, staying: keysOf(staying) };
  }
  if (!backend.fields) return { predicted: applied, claims: [], staying: [] };

  const { toClaim, staying } = unremovedFields(applied, request);
  if (toClaim.length === 0) return { predicted: applied, claims: [], staying: keysOf(staying) };
  const cleared = await withoutObstacles(request, applied, toClaim, undefined);
  if (cleared instanceof ApiError) throw cleared;
  return { ...cleared, staying: keysOf(staying) };
}

/** After the apply, we own nothing that git does not set. */
function withOwnersAfterApply(merged: KubeObject): KubeObject {
  const entries = merged.metadata.managedFields ?? [];
  return withMetadata(merged, { managedFields: entries.filter(({ manager }) => manager !== FIELD_MANAGER) });
}

function keysOf(fields: readonly Field[]): FieldKeys[] {
  return fields.map(({ keys }) => keys);
}

/** Removes `certain` from `merged`, and as few of the other fields that git does not set as the server needs. */
async function withoutObstacles(
  request: RehearsalRequest,
  merged: KubeObject,
  certain: readonly Field[],
  knownRefusal: ApiError | undefined,
): Promise<Omit<Rehearsal, "staying"> | ApiError> {
  const { backend, live, signal } = request;
  async function attempt(removed: readonly Field[]): Promise<KubeObject | ApiError> {
    const paths = [...certain, ...removed].map(({ path }) => path);
    const replacement = withoutPaths(merged, paths);
    return backend.fields ? orApiError(backend.fields.dryRunReplace(live, replacement, signal)) : replacement;
  }

  const removable = removableFields(request, merged);
  let suspects: Field[] = [];
  let result = knownRefusal && certain.length === 0 ? knownRefusal : await attempt([]);
  while (result instanceof ApiError) {
    const { status, fields: refused } = result;
    const more = removable.filter((field) => !suspects.includes(field) && isNear(field, refused));
    suspects = [...suspects, ...more];
    if (status !== INVALID || more.length === 0 || suspects.length > MOST_SUSPECTS) return result;
    result = await attempt(suspects);
  }

  // Each suspect is put back, and stays if the server still accepts the object.
  for (const suspect of suspects.toReversed()) {
    const fewer = suspects.filter((other) => other !== suspect);
    const withIt = await attempt(fewer);
    if (withIt instanceof ApiError) continue;
    suspects = fewer;
    result = withIt;
  }
  // A replacement is recorded under other managers than the apply will be.
  const predicted = withMetadata(result, { managedFields: merged.metadata.managedFields ?? [] });
  return { predicted, claims: keysOf([...certain, ...suspects]) };
}

function removableFields({ desired, live, sparesControllers }: RehearsalRequest, merged: KubeObject): Field[] {
  const unset = unsetFields(merged, desired);
  return sparesControllers ? unset.filter(({ keys }) => ownersOf(live, keys).every(isKubectl)) : unset;
}

/**
 * Whether a field is in the same map as one that the server refuses, or in the same list.
 * Positions are left out, because the server counts them in an object that we have not seen.
 */
function isNear({ path }: Field, refused: readonly string[]): boolean {
  const withoutPositions = (text: string) => text.replaceAll(/\[[^\]]*\]/g, "");
  const name = withoutPositions(formatPath(path));
  return refused.map(withoutPositions).some((field) => {
    const parent = field.slice(0, field.lastIndexOf(".") + 1);
    return `${name}.`.startsWith(parent) || field.startsWith(`${name}.`);
  });
}
