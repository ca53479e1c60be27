// Finds out how each desired object differs from the live one. Digests clear most objects; a dry run decides the rest.

import pMap from "p-map";
import { ApiError, orApiError } from "../lib/errors.ts";
import { MASK } from "../lib/json-pointer.ts";
import { type KubeObject, kindOfId } from "../lib/kube/object.ts";
import type { Log } from "../lib/log.ts";
import type { Backend } from "../model/backend.ts";
import type { Entry } from "../model/inventory.ts";
import { isCreateOnly } from "../model/marks.ts";
import type { Create, FieldChange, Step, Stop, Update } from "../model/step.ts";
import type { Member } from "../model/unit.ts";
import { formerManagers } from "../plan/adoption.ts";
import {
  type Comparison,
  compare,
  type Difference,
  desiredDigest,
  difference,
  type FieldRules,
  type ObjectDiff,
  objectToSend,
  ourFields,
  sameSecrets,
} from "../plan/diff.ts";
import { fieldRules } from "../plan/field-rules.ts";
import { hasOtherOwner, managedElsewhere, withAdoptionPreview } from "../plan/guards/ownership.ts";
import { appliedCommits, examinedMembers, type PlanInput } from "../plan/input.ts";
import { hasRun } from "../plan/one-off.ts";
import { isOurs, terminating, unreadable, vanished } from "../plan/preconditions.ts";
import { concernsMachines, recreation } from "../plan/recreation.ts";
import { adoptionOf } from "./adopt.ts";
import type { History } from "./history.ts";
import { afterRefusal } from "./refusal.ts";
import { type Rehearsal, rehearse } from "./rehearsal.ts";

export const REQUESTS_AT_ONCE = 32;
export const CONFLICT = 409;
const CONFLICT_RETRIES = 3;

export interface DiffRequest {
  input: PlanInput;
  backend: Backend;
  history: History;
  /** The objects that are not looked at, each with the reason. */
  abandoned: ReadonlyMap<string, Stop>;
  log: Log;
  signal: AbortSignal;
}

/** It remembers its results, so an object costs a request only when the desired or the live side has changed. */
export interface Differ {
  diff(request: DiffRequest): Promise<Map<string, ObjectDiff>>;
  /** Takes in the object that an apply returned. That is in sync, and needs no dry run. */
  applied(input: PlanInput, id: string, result: KubeObject): ObjectDiff;
}

/** What can be said about an object without a request. */
type FirstLook = { needs: "nothing"; diff: ObjectDiff } | { needs: "dry-run"; comparison: Comparison };

export function createDiffer(): Differ {
  const comparisons = new WeakMap<KubeObject, Comparison>();
  const differences = new WeakMap<Comparison, Difference & Rehearsal>();
  const justApplied = new WeakSet<Comparison>();

  function comparisonOf({ object }: Member, live: KubeObject, rules: FieldRules): Comparison {
    const known = comparisons.get(live);
    if (known?.desired === object && known.rules.kept.join() === rules.kept.join()) return known;
    const comparison = compare(object, live, rules);
    comparisons.set(live, comparison);
    return comparison;
  }

  function firstLook(input: PlanInput, member: Member, rules: FieldRules): FirstLook {
    const { id, object, decryptError, origin } = member;
    if (decryptError) return decided({ action: "block", id, reason: decryptError });
    if (origin?.blockedBy) return decided({ action: "block", id, reason: origin.blockedBy, isPolled: true });
    const observed = input.live.get(id, object.apiVersion);
    const entry = input.inventory?.entries.get(id);
    if (observed.state === "unknown") return decided(unreadable(id, observed.cause));
    if (observed.state === "present") return lookAtLive(input, member, observed.object, rules);
    const create = creation(member, rules, entry?.settled);
    if (create.cause === "drift" && entry?.settled && hasRun(input, member)) {
      return { needs: "nothing", diff: { uid: entry.uid, digests: entry.settled } };
    }
    return decided(vanished(input, id) ?? create);
  }

  function lookAtLive(input: PlanInput, member: Member, live: KubeObject, rules: FieldRules): FirstLook {
    const { id, object } = member;
    const entry = input.inventory?.entries.get(id);
    const settled = entry?.settled;
    const stop = terminating(id, live);
    if (stop) return decided(stop);
    if (entry && isOurs(entry, live) && input.desiredUnit(id)?.isStranded?.(input.live)) {
      return decided({ action: "delete", id, live, exact: true, routine: true, recreates: true });
    }
    if (isCreateOnly(object) && !managedElsewhere(input, id, live)) {
      const diff = existing(input, id, live, createOnlyDigests(object, rules));
      return { needs: "nothing", diff };
    }

    const comparison = comparisonOf(member, live, rules);
    const { digests, secretsMatch } = comparison;
    const isUnchanged = secretsMatch && settled?.desired === digests.desired && settled.live === digests.live;
    const isInSync = (isUnchanged && !hasOtherOwner(input, id, live)) || justApplied.has(comparison);
    return isInSync
      ? { needs: "nothing", diff: { uid: live.metadata.uid, digests } }
      : { needs: "dry-run", comparison };
  }

  async function differenceOf(request: DiffRequest, id: string, comparison: Comparison, cause: Update["cause"]) {
    const known = differences.get(comparison);
    if (known) return known;
    const { input, backend, log, signal } = request;
    const rehearsal = await rehearse({
      live: comparison.live,
      desired: objectToSend(comparison).object,
      previous: cause === "git" ? await lastApplied(request, id) : comparison.desired,
      traits: input.traits.of(kindOfId(id)),
      sparesControllers: concernsMachines(input, id),
      backend,
      signal,
    });
    const found = { ...rehearsal, ...difference(comparison, rehearsal.predicted) };
    if (cause === "git" && (await hadSecrets(request, id))) found.fields = found.fields.map(withoutLiveValue);
    differences.set(comparison, found);
    log.debug({ object: id, changedFields: found.fields.map(({ path }) => path) }, "dry run");
    return found;
  }

  async function dryRun(request: DiffRequest, id: string, comparison: Comparison): Promise<ObjectDiff> {
    const { input, backend, signal } = request;
    const { live, digests, rules } = comparison;
    const { object, unclearLists } = objectToSend(comparison);
    const cause = (await changedInGit(request, id, comparison)) ? "git" : "drift";
    const { changesOwnership, staying, ...outcome } = await differenceOf(request, id, comparison, cause);
    const exact = mustBeExact(input, id, rules);
    const update: Update = { action: "update", id, object, live, ...outcome, cause, exact, unclearLists };

    const adopt = () => adoptionOf(update, { comparison, traits: input.traits, backend, signal });
    const hold = managedElsewhere(input, id, live);
    if (hold) return { step: withAdoptionPreview(hold, await adopt()) };
    const unappliable = input.traits.of(kindOfId(id)).unappliable?.(object, outcome.predicted);
    if (unappliable) return { step: recreation(input, live, { action: "hold", id, reason: unappliable }) };
    const exists = { ...existing(input, id, live, digests), leftovers: staying };
    if (input.adopt && formerManagers(live).length > 0) return { ...exists, step: await adopt() };
    const needsWrite = update.fields.length > 0 || (changesOwnership && cause === "git");
    return needsWrite ? { ...exists, step: update } : exists;
  }

  /** After a conflict the back end has read the object again, so the next attempt starts from the new one. */
  async function diffWithRetries(request: DiffRequest, member: Member, rules: FieldRules): Promise<ObjectDiff> {
    for (let conflicts = 0; ; conflicts++) {
      const look = firstLook(request.input, member, rules);
      if (look.needs === "nothing") return look.diff;
      const result = await orApiError(dryRun(request, member.id, look.comparison));
      if (!(result instanceof ApiError)) return result;
      if (result.status !== CONFLICT || conflicts === CONFLICT_RETRIES) {
        return { step: await afterRefusal(request, member, look.comparison.live, result) };
      }
    }
  }

  return {
    async diff(request) {
      const { input, abandoned } = request;
      const rulesOf = fieldRules(input);
      const diffs = new Map<string, ObjectDiff>();
      const undecided: Member[] = [];
      for (const member of examinedMembers(input)) {
        const stop = abandoned.get(member.id);
        const look = stop ? decided(stop) : firstLook(input, member, rulesOf(member));
        if (look.needs === "dry-run") undecided.push(member);
        // An undecided object gets its place now, so that the order does not depend on which answer comes first.
        diffs.set(member.id, look.needs === "nothing" ? look.diff : {});
      }
      const decide = async (member: Member) =>
        diffs.set(member.id, await diffWithRetries(request, member, rulesOf(member)));
      await pMap(undecided, decide, { concurrency: REQUESTS_AT_ONCE });
      return diffs;
    },
    applied(input, id, result) {
      const { uid } = result.metadata;
      const member = input.desired.get(id);
      if (!member) return { uid };
      const rules = fieldRules(input)(member);
      if (isCreateOnly(member.object)) return { uid, digests: createOnlyDigests(member.object, rules) };
      const comparison = comparisonOf(member, result, rules);
      justApplied.add(comparison);
      return { uid, digests: comparison.digests };
    },
  };
}

function decided(step: Step): FirstLook {
  return { needs: "nothing", diff: { step } };
}

function existing(
  { inventory, adopt }: PlanInput,
  id: string,
  live: KubeObject,
  digests: Comparison["digests"],
): ObjectDiff {
  const isNewToUs = !inventory?.entries.get(id)?.uid && ourFields(live) === undefined;
  return { uid: live.metadata.uid, digests, existedBefore: isNewToUs && !adopt ? true : undefined };
}

/** Whatever happens to such an object after its creation is no drift, so its live side has no digest. */
function createOnlyDigests(object: KubeObject, rules: FieldRules): Comparison["digests"] {
  return { desired: desiredDigest(object, rules), live: "" };
}

/**
 * A write must fail if the object has changed since it was compared, in two cases. It could set a kept field back.
 * Or it could do something else to machines than the guards have judged.
 */
function mustBeExact({ traits }: PlanInput, id: string, rules: FieldRules): boolean {
  const { machineGroups, readBy, replacingFields } = traits.of(kindOfId(id));
  return rules.kept.length > 0 || [machineGroups, readBy, replacingFields].some((trait) => trait !== undefined);
}

function creation({ id, object }: Member, rules: FieldRules, settled: Entry["settled"]): Create {
  const wasAppliedAsItIs = settled !== undefined && settled.desired === desiredDigest(object, rules);
  return { action: "create", id, object, cause: wasAppliedAsItIs ? "drift" : "git" };
}

/** The inventory's digests leave secret values out, so for those we ask the commit that was applied. */
async function changedInGit(request: DiffRequest, id: string, comparison: Comparison): Promise<boolean> {
  if (request.input.inventory?.entries.get(id)?.settled?.desired !== comparison.digests.desired) return true;
  if (comparison.secretsMatch) return false;
  // A variable's Secret has no history. If nobody else has written the fields that it fills, it has changed.
  const { origin, encryptedFields = [] } = request.input.desired.get(id) ?? {};
  if (origin && encryptedFields.length > 0 && !request.backend.whoChanged(comparison.live, encryptedFields))
    return true;
  const before = await lastApplied(request, id);
  return !before || !sameSecrets(comparison.desired, before, comparison.rules);
}

/** A live value may come from a secret that git no longer has, or from a variable that is gone. */
async function hadSecrets({ input, history }: DiffRequest, id: string): Promise<boolean> {
  const [commit] = appliedCommits(input, [id]);
  const before = commit === undefined ? undefined : (await history.unitsAt(commit, input.live.served))?.desired.get(id);
  return Boolean(before?.encryptedFields?.length || before?.origin?.blockedBy);
}

function withoutLiveValue(field: FieldChange): FieldChange {
  return field.live === undefined ? field : { ...field, live: MASK };
}

/** Git's version of an object at the commit that it was last applied from. */
async function lastApplied({ input, history }: DiffRequest, id: string): Promise<KubeObject | undefined> {
  const [commit] = appliedCommits(input, [id]);
  const object = commit === undefined ? undefined : await history.objectAt(id, commit, input.live.served);
  return object === "lost" ? undefined : object;
}
