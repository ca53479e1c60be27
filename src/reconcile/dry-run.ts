// Finds out how each desired object differs from the live one. Digests clear most objects; a dry run decides the rest.

import pMap from "p-map";
import { ApiError, orApiError } from "../lib/errors.ts";
import { findFields } from "../lib/json-pointer.ts";
import { idMatcher, type KubeObject, kindOf } from "../lib/kube/object.ts";
import type { Log } from "../lib/log.ts";
import type { Backend } from "../model/backend.ts";
import type { Entry } from "../model/inventory.ts";
import type { Create, Stop, Update } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";
import type { Member } from "../model/unit.ts";
import { asAdoption, formerManagers } from "../plan/adoption.ts";
import {
  type Comparison,
  compare,
  type Difference,
  desiredDigest,
  difference,
  type FieldRules,
  type ObjectDiff,
  objectToSend,
  pinnedTo,
  sameSecrets,
} from "../plan/diff.ts";
import { hasOtherOwner, managedElsewhere, withAdoptionPreview } from "../plan/guards/ownership.ts";
import { appliedCommits, type PlanInput } from "../plan/input.ts";
import { terminating, unreadable, vanished } from "../plan/preconditions.ts";
import type { History } from "./history.ts";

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
  const differences = new WeakMap<Comparison, Difference>();
  const justApplied = new WeakSet<Comparison>();

  function comparisonOf({ object }: Member, live: KubeObject, rules: FieldRules): Comparison {
    const known = comparisons.get(live);
    if (known?.desired === object && known.rules.kept.join() === rules.kept.join()) return known;
    const comparison = compare(object, live, rules);
    comparisons.set(live, comparison);
    return comparison;
  }

  function firstLook(input: PlanInput, member: Member, rules: FieldRules): FirstLook {
    const { id, object, decryptError } = member;
    if (decryptError) return decided({ action: "block", id, reason: decryptError });
    const observed = input.live.get(id, object.apiVersion);
    const settled = input.inventory?.entries.get(id)?.settled;
    if (observed.state === "unknown") return decided(unreadable(id, observed.cause));
    if (observed.state === "absent") return decided(vanished(input, id) ?? creation(member, rules, settled));
    const live = observed.object;
    const stop = terminating(id, live);
    if (stop) return decided(stop);

    const comparison = comparisonOf(member, live, rules);
    const { digests, secretsMatch } = comparison;
    const isUnchanged = secretsMatch && settled?.desired === digests.desired && settled.live === digests.live;
    const isInSync = (isUnchanged && !hasOtherOwner(input, id, live)) || justApplied.has(comparison);
    return isInSync
      ? { needs: "nothing", diff: { uid: live.metadata.uid, digests } }
      : { needs: "dry-run", comparison };
  }

  async function dryRun(request: DiffRequest, id: string, comparison: Comparison): Promise<ObjectDiff> {
    const { input, backend, log, signal } = request;
    const { live, digests, rules } = comparison;
    const object = objectToSend(comparison);
    let found = differences.get(comparison);
    if (!found) {
      found = difference(comparison, await backend.dryRun(pinnedTo(live, object), signal));
      differences.set(comparison, found);
      log.debug({ object: id, changedFields: found.fields.length }, "dry run");
    }
    const { predicted, fields, changesOwnership } = found;
    const cause = (await changedInGit(request, id, comparison)) ? "git" : "drift";
    // If someone changes a kept field meanwhile, the write must fail. Otherwise it would set that field back.
    const exact = rules.kept.length > 0;
    const update: Update = { action: "update", id, object, live, predicted, fields, cause, exact };

    const hold = managedElsewhere(input, id, live);
    if (hold) return { step: withAdoptionPreview(hold, asAdoption(update, rules)) };
    const exists = { uid: live.metadata.uid, digests };
    if (input.adopt && formerManagers(live).length > 0) return { ...exists, step: asAdoption(update, rules) };
    const needsWrite = fields.length > 0 || (changesOwnership && cause === "git");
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
        return { step: refused(member, result, request.input.traits) };
      }
    }
  }

  return {
    async diff(request) {
      const { input, abandoned } = request;
      const rulesOf = fieldRules(input);
      const diffs = new Map<string, ObjectDiff>();
      const undecided: Member[] = [];
      for (const member of input.desired.values()) {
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
      const comparison = comparisonOf(member, result, fieldRules(input)(member));
      justApplied.add(comparison);
      return { uid, digests: comparison.digests };
    },
  };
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

function decided(step: Stop | Create): FirstLook {
  return { needs: "nothing", diff: { step } };
}

function fieldRules({ fleet, traits }: PlanInput): (member: Member) => FieldRules {
  const ignoreRules = fleet.ignore.map(({ objects, fields }) => ({ matches: idMatcher([objects]), fields }));
  return ({ id, object, encryptedFields = [] }) => {
    const controlled = traits.of(kindOf(object)).controlledFields?.(object) ?? [];
    const ignored = ignoreRules.filter(({ matches }) => matches(id)).flatMap(({ fields }) => fields);
    return {
      kept: [...controlled, ...ignored],
      secret: traits.secretFields({ object, encryptedFields }),
      hidesAll: encryptedFields.length > 0,
      normalize: traits.normalize,
    };
  };
}

function creation({ id, object }: Member, rules: FieldRules, settled: Entry["settled"]): Create {
  const wasAppliedAsItIs = settled !== undefined && settled.desired === desiredDigest(object, rules);
  return { action: "create", id, object, cause: wasAppliedAsItIs ? "drift" : "git" };
}

/** The inventory's digests leave secret values out, so for those we ask the commit that was applied. */
async function changedInGit({ input, history }: DiffRequest, id: string, comparison: Comparison): Promise<boolean> {
  if (input.inventory?.entries.get(id)?.settled?.desired !== comparison.digests.desired) return true;
  if (comparison.secretsMatch) return false;
  const [commit = ""] = appliedCommits(input, [id]);
  const before = await history.objectAt(id, commit, input.live.served);
  return typeof before !== "object" || !sameSecrets(comparison.desired, before, comparison.rules);
}
