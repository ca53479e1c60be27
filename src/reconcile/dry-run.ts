import pMap from "p-map";
import { ApiError, orApiError } from "../lib/errors.ts";
import { findFields } from "../lib/json-pointer.ts";
import { idMatcher, type KubeObject, kindOf } from "../lib/kube/object.ts";
import type { Backend } from "../model/backend.ts";
import type { Entry } from "../model/inventory.ts";
import type { Create, Stop, Update } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";
import type { Member } from "../model/unit.ts";
import {
  type Comparison,
  compare,
  type Difference,
  desiredDigest,
  difference,
  type FieldRules,
  objectToSend,
  pinnedTo,
  sameSecrets,
} from "../plan/diff.ts";
import { asAdoption, formerManagers, isContested, managedElsewhere, withOutlook } from "../plan/guards/ownership.ts";
import type { PlanInput } from "../plan/input.ts";
import type { ObjectDiff } from "../plan/plan.ts";
import { terminating, unreadable, vanished } from "../plan/preconditions.ts";

export const REQUESTS_AT_ONCE = 32;
const CONFLICT_RETRIES = 3;

export interface Inquiry {
  input: PlanInput;
  target: Backend;
  /** An entry's object at the commit that it was applied from. */
  before(entry: Entry): Promise<KubeObject | "lost" | undefined>;
  /** Objects that are not looked at, and why. */
  abandoned: ReadonlyMap<string, Stop>;
  signal: AbortSignal;
}

/** Compares wanted with live. It remembers its verdicts, so an object costs a request only when one side changes. */
export interface Differ {
  diff(inquiry: Inquiry): Promise<Map<string, ObjectDiff>>;
  /** `result` is what applying a member returned, and so needs no dry run. */
  applied(input: PlanInput, id: string, result: KubeObject): ObjectDiff;
}

/** A server's message may repeat the values that it refuses. */
export function refused(
  member: Pick<Member, "id" | "object" | "encryptedFields">,
  refusal: ApiError,
  traits: Traits,
): Stop {
  const { id, object } = member;
  const hasSecrets = findFields(object, traits.secretFields(member)).length > 0;
  return {
    action: "fail",
    id,
    status: refusal.status,
    reason: `The target refused it: ${hasSecrets ? refusal.summary : refusal.message}`,
  };
}

function fieldRules({ fleet, traits }: PlanInput): (member: Member) => FieldRules {
  const ignored = fleet.ignore.map(({ objects, fields }) => ({ matches: idMatcher([objects]), fields }));
  return ({ id, object, encryptedFields = [] }) => ({
    kept: [
      ...(traits.of(kindOf(object)).controlledFields?.(object) ?? []),
      ...ignored.flatMap(({ matches, fields }) => (matches(id) ? fields : [])),
    ],
    secret: traits.secretFields({ object, encryptedFields }),
    hidesAll: encryptedFields.length > 0,
    normalize: traits.normalize,
  });
}

function creation({ id, object }: Member, rules: FieldRules, settled: Entry["settled"]): Create {
  return {
    action: "create",
    id,
    object,
    cause: settled && settled.desired === desiredDigest(object, rules) ? "drift" : "git",
  };
}

export function createDiffer(): Differ {
  const comparisons = new WeakMap<KubeObject, Comparison>();
  const differences = new WeakMap<Comparison, Difference>();
  const written = new WeakSet<Comparison>();

  function comparisonOf({ object }: Member, live: KubeObject, rules: FieldRules): Comparison {
    const known = comparisons.get(live);
    if (known?.desired === object && known.rules.kept.join() === rules.kept.join()) return known;
    const comparison = compare(object, live, rules);
    comparisons.set(live, comparison);
    return comparison;
  }

  /** Without a request. A Comparison is a suspect. */
  function triage(input: PlanInput, member: Member, rules: FieldRules): ObjectDiff | Comparison {
    const { id, object } = member;
    const observed = input.live.get(id, object.apiVersion);
    const settled = input.inventory?.entries.get(id)?.settled;
    if (member.decryptError) return { step: { action: "block", id, reason: member.decryptError } };
    if (observed.state === "unknown") return { step: unreadable(id, observed.cause) };
    if (observed.state === "absent") return { step: vanished(input, id) ?? creation(member, rules, settled) };
    const live = observed.object;
    const stop = terminating(id, live);
    if (stop) return { step: stop };
    const comparison = comparisonOf(member, live, rules);
    const { digests, secretsMatch } = comparison;
    const isSettled = secretsMatch && settled?.desired === digests.desired && settled.live === digests.live;
    return (isSettled && !isContested(input, id, live)) || written.has(comparison)
      ? { uid: live.metadata.uid, digests }
      : comparison;
  }

  async function examine(inquiry: Inquiry, id: string, comparison: Comparison): Promise<ObjectDiff> {
    const { live, digests, rules } = comparison;
    const object = objectToSend(comparison);
    const found =
      differences.get(comparison) ??
      difference(comparison, await inquiry.target.dryRun(pinnedTo(live, object), inquiry.signal));
    differences.set(comparison, found);
    const cause = (await changedInGit(inquiry, id, comparison)) ? "git" : "drift";
    const assessment = { uid: live.metadata.uid, digests };
    // A kept value that someone changes meanwhile must not be set back.
    const update: Update = {
      action: "update",
      id,
      object,
      live,
      predicted: found.predicted,
      fields: found.fields,
      cause,
      exact: rules.kept.length > 0,
    };
    const hold = managedElsewhere(inquiry.input, id, live);
    if (hold) return { step: withOutlook(hold, asAdoption(update, rules)) };
    if (inquiry.input.adopt && formerManagers(live).length > 0)
      return { ...assessment, step: asAdoption(update, rules) };
    return found.fields.length > 0 || (found.ownership && cause === "git")
      ? { ...assessment, step: update }
      : assessment;
  }

  async function investigate(inquiry: Inquiry, member: Member, rules: FieldRules, conflicts = 0): Promise<ObjectDiff> {
    const verdict = triage(inquiry.input, member, rules);
    if (!("desired" in verdict)) return verdict;
    const result = await orApiError(examine(inquiry, member.id, verdict));
    if (!(result instanceof ApiError)) return result;
    if (result.status === 409 && conflicts < CONFLICT_RETRIES)
      return investigate(inquiry, member, rules, conflicts + 1);
    return { step: refused(member, result, inquiry.input.traits) };
  }

  return {
    async diff(inquiry) {
      const rulesOf = fieldRules(inquiry.input);
      const diffs = new Map<string, ObjectDiff>();
      const suspects: Member[] = [];
      for (const member of inquiry.input.desired.values()) {
        const step = inquiry.abandoned.get(member.id);
        const verdict = step ? { step } : triage(inquiry.input, member, rulesOf(member));
        if ("desired" in verdict) suspects.push(member);
        diffs.set(member.id, "desired" in verdict ? {} : verdict);
      }
      const settle = async (member: Member) =>
        diffs.set(member.id, await investigate(inquiry, member, rulesOf(member)));
      await pMap(suspects, settle, { concurrency: REQUESTS_AT_ONCE });
      return diffs;
    },
    applied(input, id, result) {
      const member = input.desired.get(id);
      const comparison = member && comparisonOf(member, result, fieldRules(input)(member));
      if (comparison) written.add(comparison);
      return { uid: result.metadata.uid, ...(comparison && { digests: comparison.digests }) };
    },
  };
}

/** The inventory knows nothing of secret values, so for those the earlier commit is asked. */
async function changedInGit({ input, before }: Inquiry, id: string, comparison: Comparison): Promise<boolean> {
  const entry = input.inventory?.entries.get(id);
  if (entry?.settled?.desired !== comparison.digests.desired) return true;
  if (comparison.secretsMatch) return false;
  const then = await before(entry);
  return typeof then !== "object" || !sameSecrets(comparison.desired, then, comparison.rules);
}
