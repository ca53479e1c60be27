// Turns the target's refusal of an object into a step that names a way out.

import { ApiError, orApiError } from "../lib/errors.ts";
import { findFields } from "../lib/json-pointer.ts";
import { idOf, type KubeObject, kindOfId } from "../lib/kube/object.ts";
import type { Backend } from "../model/backend.ts";
import type { Step, Stop } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";
import type { Member } from "../model/unit.ts";
import { managedElsewhere } from "../plan/guards/ownership.ts";
import type { PlanInput } from "../plan/input.ts";
import { allocationsHeldBy, besideLive, recreation } from "../plan/recreation.ts";
import { INVALID } from "../lib/errors.ts";

const SAYS_IMMUTABLE = /immutable|(?:cannot|may not|must not) (?:be )?(?:change|modif|update)/i;

interface RefusalContext {
  input: PlanInput;
  backend: Backend;
  signal: AbortSignal;
}

/** If the server would take git's object as a new one, then it is the live object that cannot change. */
export async function afterRefusal(
  request: RefusalContext,
  member: Member,
  live: KubeObject,
  error: ApiError,
): Promise<Step> {
  const { input, backend, signal } = request;
  const stop = refused(member, error, input.traits);
  if (error.status !== INVALID || managedElsewhere(input, member.id, live)) return stop;
  // A webhook may check less of a new object, so its verdict on one shows nothing unless it says so itself.
  if (error.isAdmission && !SAYS_IMMUTABLE.test(error.message)) return stop;
  const holder = await holderOfAllocation(request, member);
  if (holder) {
    const advice = `${holder} has that port or address. Free it there first, or choose another. To swap two, go through a free one.`;
    return { ...stop, reason: `${stop.reason.replace(/\.?$/, ".")} ${advice}` };
  }
  const isValidAsNew = await backend.wouldCreate?.(besideLive(member.object, live, input.traits), signal);
  return isValidAsNew ? recreation(input, live, stop) : stop;
}

/** A dry run does not notice that an address is taken, so we look for ourselves. */
async function holderOfAllocation({ input, backend, signal }: RefusalContext, { id, object }: Member) {
  const kind = kindOfId(id);
  if (!input.traits.of(kind).allocatedFields || !backend.list) return undefined;
  const others = await orApiError(backend.list(kind, {}, signal));
  if (others instanceof ApiError) return undefined;
  return others
    .filter((other) => allocationsHeldBy(other, object, input.traits).length > 0)
    .map(idOf)
    .find((other) => other !== id);
}

/** A server's message may repeat the values that it refuses, so an object with secrets gets only the summary. */
export function refused(
  member: Pick<Member, "id" | "object" | "encryptedFields">,
  error: ApiError,
  traits: Traits,
): Stop {
  const hasSecrets = findFields(member.object, traits.secretFields(member)).length > 0;
  const reason = `The target refused it: ${hasSecrets ? error.summary : error.message}`;
  return { action: "fail", id: member.id, status: error.status, reason };
}
