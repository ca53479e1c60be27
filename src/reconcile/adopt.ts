// Rehearses the adoption of an object. A plain dry run cannot show it, as the former managers still own their fields.

import { ApiError, orApiError } from "../lib/errors.ts";
import { withoutPaths } from "../lib/json-pointer.ts";
import { type KubeObject, kindOfId } from "../lib/kube/object.ts";
import { someOf } from "../lib/text.ts";
import type { Backend } from "../model/backend.ts";
import type { Stop, Update } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";
import { asAdoption, releasedByAdoption } from "../plan/adoption.ts";
import type { Comparison } from "../plan/diff.ts";
import { INVALID } from "../lib/errors.ts";

export interface AdoptionRequest {
  comparison: Comparison;
  traits: Traits;
  backend: Backend;
  signal: AbortSignal;
}

/** A held object is looked at in every pass, and costs a request only when it or git has changed. */
const rehearsed = new WeakMap<Comparison, KubeObject | ApiError>();

/** If the server would refuse the result, nothing is taken over. That would leave the object failing for good. */
export async function adoptionOf(update: Update, request: AdoptionRequest): Promise<Update | Stop> {
  const { comparison, traits, backend, signal } = request;
  const { id, live, predicted } = update;
  const release = releasedByAdoption(update, traits.of(kindOfId(id)));
  const { fields } = backend;
  const rest = withoutPaths(predicted, release.paths);
  if (!fields || release.paths.length === 0) return asAdoption(update, release, rest, comparison);

  const adopted = rehearsed.get(comparison) ?? (await orApiError(fields.dryRunReplace(live, rest, signal)));
  if (adopted instanceof ApiError && adopted.status !== INVALID) throw adopted;
  rehearsed.set(comparison, adopted);
  if (!(adopted instanceof ApiError)) return asAdoption(update, release, adopted, comparison);
  const lacking = someOf(asAdoption(update, release, rest, comparison).dropped ?? []);
  const reason = `It cannot be adopted without what its former owner set and git lacks: ${adopted.summary}. Add the fields that must stay to git. They are among ${lacking}.`;
  return { action: "hold", id, reason };
}
