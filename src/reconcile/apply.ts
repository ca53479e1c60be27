// Sends a plan's writes to the target, wave by wave.

import pMap from "p-map";
import { ApiError, orApiError } from "../lib/errors.ts";
import { sameJson } from "../lib/json.ts";
import { withoutFields } from "../lib/json-pointer.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import { type Backend, staleWrite } from "../model/backend.ts";
import type { Delete, Stop, Update, Write } from "../model/step.ts";
import { pinnedTo } from "../plan/diff.ts";
import { resultOf } from "../plan/effects.ts";
import type { PlanInput } from "../plan/input.ts";
import { inWaves } from "../plan/order.ts";
import { waitForMember } from "../plan/steps.ts";
import { CONFLICT, REQUESTS_AT_ONCE } from "./dry-run.ts";
import { refused } from "./refusal.ts";

export interface ApplyOptions {
  input: PlanInput;
  backend: Backend;
  /** The service account as which an object must be written, if any. */
  userOf(id: string): string | undefined;
  /** Once this returns true, no further write is started. */
  superseded(): boolean;
  /** `result` is the applied object, or undefined for a deletion. */
  onWritten(write: Write, result: KubeObject | undefined): void;
  signal: AbortSignal;
}

/**
 * Returns a stop for each write that was refused, and for the later writes of its unit.
 * A write that met a conflict gets no stop: the next round plans it again.
 */
export async function applyWrites(writes: readonly Write[], options: ApplyOptions): Promise<Stop[]> {
  const { input, backend, superseded, onWritten, signal } = options;
  const stops: Stop[] = [];
  const failureByUnit = new Map<string, { id: string; isConflict: boolean }>();

  async function attempt(write: Write): Promise<void> {
    const { id } = write;
    const { unit } = input.unitOf(id);
    const earlierFailure = failureByUnit.get(unit);
    if (earlierFailure && !earlierFailure.isConflict) stops.push(waitForMember(earlierFailure.id, write));
    if (earlierFailure || superseded()) return;

    const result = await orApiError(sendAs(options.userOf(id), backend, write, signal));
    if (!(result instanceof ApiError)) {
      onWritten(write, result);
      return;
    }
    const isConflict = result.status === CONFLICT;
    failureByUnit.set(unit, { id, isConflict });
    if (isConflict) return;
    const object = write.action === "delete" ? write.live : write.object;
    stops.push(refused(input.desired.get(id) ?? { id, object }, result, input.traits));
  }

  for (const wave of inWaves(writes, input.traits)) await pMap(wave, attempt, { concurrency: REQUESTS_AT_ONCE });
  return stops;
}

/** Our own rights never stand in for those of a service account. */
async function sendAs(user: string | undefined, backend: Backend, write: Write, signal: AbortSignal) {
  if (!user) return send(backend, write, signal);
  if (!backend.as)
    throw new ApiError(403, `its entry point acts as ${user}, and this back end cannot impersonate anyone`);
  return send({ ...backend, ...backend.as(user) }, write, signal);
}

function send(backend: Backend, write: Write, signal: AbortSignal): Promise<KubeObject | undefined> {
  switch (write.action) {
    case "create":
      return backend.apply(write.object, signal);
    case "update":
      return sendUpdate(backend, write, signal);
    case "delete":
      return sendDelete(backend, write, signal);
  }
}

async function sendUpdate(backend: Backend, update: Update, signal: AbortSignal): Promise<KubeObject> {
  const { object, takesOver = [], claims = [], exact } = update;
  let { live } = update;
  if (takesOver.length > 0 && backend.fields) live = await backend.fields.takeOver(live, takesOver, signal);
  if (claims.length > 0 && backend.fields) {
    live = await backend.fields.claim(live, claims, signal);
    // Only now can a dry run show the very request. If that is not what the guards have judged, they judge again.
    if (exact && !isAsPredicted(await backend.dryRun(pinnedTo(live, object), signal), update)) throw staleWrite();
  }
  return backend.apply(exact ? pinnedTo(live, object) : object, signal);
}

function isAsPredicted(result: KubeObject, update: Update): boolean {
  const content = (object: KubeObject) => withoutFields(object, ["/metadata", "/status"]);
  return sameJson(content(result), content(resultOf(update)));
}

async function sendDelete(backend: Backend, { live, unlock, exact }: Delete, signal: AbortSignal): Promise<undefined> {
  const toDelete = unlock ? await backend.apply(unlock, signal) : live;
  await backend.remove(toDelete, exact, signal);
  return undefined;
}
