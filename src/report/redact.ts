// Remembers the secrets that we have seen, and masks them in text that is about to be printed or published.

import { isDeepStrictEqual } from "node:util";
import { remember } from "../lib/collections.ts";
import { type Json, mapChildren, stringAt } from "../lib/json.ts";
import { findFields, MASK, SHORTEST_SECRET } from "../lib/json-pointer.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import { namedSecretsIn } from "../lib/kube/secrecy.ts";
import type { Change, OfflinePlan } from "../model/offline-plan.ts";
import type { CommitInfo, Rollout } from "../model/rollout.ts";
import type { GroupStatus, MachineStatus } from "../model/running.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import type { Traits } from "../model/traits.ts";
import type { Unit } from "../model/unit.ts";

/**
 * Secret fields are already masked where they are read. The redactor is a second protection: it catches a known secret
 * that appears in free text, such as a server's message.
 */
export interface Redactor {
  /** Remembers a secret in its plain, base64 and JSON-escaped forms. A very short secret is ignored. */
  learn(secret: string): void;
  /** Remembers the secrets of these units, including the secret fields of their objects. */
  learnFrom(units: readonly Unit[], traits: Traits): void;
  /** Replaces each known secret with a mask. Secrets that overlap share one mask. */
  redact(text: string): string;
  /** Redacts the units' free text. A unit or a list that holds no secret stays the very same object. */
  redactUnits(units: readonly UnitStatus[]): readonly UnitStatus[];
}

const ELLIPSES = ["…", "..."];

export function createRedactor(): Redactor {
  // Secrets are indexed by their first characters, so that a search for thousands costs no more than a search for one.
  const secretsByPrefix = new Map<string, Set<string>>();
  const learnedObjects = new WeakSet<KubeObject>();

  /** The units, and lists of them, that hold none of the secrets known so far. */
  let cleanUnits = new WeakSet<object>();

  function learn(secret: string): void {
    const trimmed = secret.trim();
    if (trimmed.length < SHORTEST_SECRET) return;
    const base64 = Buffer.from(secret).toString("base64");
    const jsonEscaped = JSON.stringify(secret).slice(1, -1);
    for (const form of [trimmed, base64, jsonEscaped]) {
      const prefix = form.slice(0, SHORTEST_SECRET);
      const known = remember(secretsByPrefix, prefix, () => new Set());
      if (!known.has(form)) cleanUnits = new WeakSet();
      known.add(form);
    }
  }

  function learnSecretFields(object: KubeObject, traits: Traits): void {
    if (learnedObjects.has(object)) return;
    learnedObjects.add(object);
    namedSecretsIn(object).forEach(learn);
    for (const path of findFields(object, traits.secretFields({ object }))) {
      // A user name is often an ordinary word, such as "provision", which should not be masked everywhere.
      if (path.at(-1) === "username") continue;
      const value = stringAt(object, ...path) ?? "";
      const isBase64 = path[0] === "data";
      learn(isBase64 ? Buffer.from(value, "base64").toString() : value);
    }
  }

  /** Returns the length of the longest secret that starts at this position, or 0 if none does. */
  function secretLengthAt(text: string, position: number): number {
    const candidates = secretsByPrefix.get(text.slice(position, position + SHORTEST_SECRET));
    if (!candidates) return 0;
    let longest = 0;
    for (const secret of candidates) {
      longest = Math.max(longest, matchedLength(text, position, secret));
    }
    return longest;
  }

  function redact(text: string): string {
    if (secretsByPrefix.size === 0) return text;
    let result = "";
    // The text before this position has already been copied to the result, or masked.
    let handledUpTo = 0;
    for (let position = 0; position <= text.length - SHORTEST_SECRET; position++) {
      const length = secretLengthAt(text, position);
      if (length === 0) continue;
      if (position >= handledUpTo) result += text.slice(handledUpTo, position) + MASK;
      handledUpTo = Math.max(handledUpTo, position + length);
    }
    return result + text.slice(handledUpTo);
  }

  function learnFrom(units: readonly Unit[], traits: Traits): void {
    for (const { members, secrets = [] } of units) {
      for (const { object } of members) learnSecretFields(object, traits);
      for (const secret of secrets) learn(secret);
    }
  }

  function redactUnit(unit: UnitStatus): UnitStatus {
    const hasText = unit.message || unit.applying || unit.change || unit.condition || unit.groups;
    if (!hasText || cleanUnits.has(unit)) return unit;
    const redacted = withTextRedacted(unit, redactor);
    if (!isDeepStrictEqual(redacted, unit)) return redacted;
    cleanUnits.add(unit);
    return unit;
  }

  function redactUnits(units: readonly UnitStatus[]): readonly UnitStatus[] {
    if (secretsByPrefix.size === 0 || cleanUnits.has(units)) return units;
    if (units.some((unit) => redactUnit(unit) !== unit)) return units.map(redactUnit);
    cleanUnits.add(units);
    return units;
  }

  const redactor = { learn, learnFrom, redact, redactUnits };
  return redactor;
}

/** A message may have shortened the secret that it quotes, so its start counts too if an ellipsis follows. */
function matchedLength(text: string, position: number, secret: string): number {
  let length = 0;
  while (length < secret.length && text[position + length] === secret[length]) length++;
  const isShortened = ELLIPSES.some((ellipsis) => text.startsWith(ellipsis, position + length));
  return length === secret.length || isShortened ? length : 0;
}

/** Redacts every string in a JSON value, at any depth. The keys of maps are not changed. */
export function redactJson<Value>(value: Value, redactor: Redactor): Value {
  if (typeof value === "string") return redactor.redact(value) as Value;
  return mapChildren(value as Json, (child) => redactJson(child, redactor)) as Value;
}

export function redactMessage<Item extends { message: string }>(item: Item, { redact }: Redactor): Item {
  return item.message ? { ...item, message: redact(item.message) } : item;
}

function redactReasons<Item extends { reason: string }>(items: readonly Item[], { redact }: Redactor): Item[] {
  return items.map((item) => ({ ...item, reason: redact(item.reason) }));
}

/** Redacts only the free text. A name or an approval line must stay exact, even if a Secret holds the same word. */
export function redactStatus(status: TargetStatus, redactor: Redactor): TargetStatus {
  const redacted: TargetStatus = {
    ...redactCommit(redactMessage(status, redactor), redactor),
    units: redactor.redactUnits(status.units),
    findings: status.findings.map((found) => redactMessage(found, redactor)),
    failed: redactReasons(status.failed, redactor),
    held: redactReasons(status.held, redactor),
    waiting: redactReasons(status.waiting, redactor),
    drift: status.drift.map((drift) => ({ ...drift, fields: redactJson(drift.fields, redactor) })),
  };
  if (status.warnings) redacted.warnings = status.warnings.map((warning) => redactMessage(warning, redactor));
  if (status.rollouts) redacted.rollouts = status.rollouts.map((rollout) => redactRollout(rollout, redactor));
  return redacted;
}

function redactCommit<Commit extends CommitInfo>(commit: Commit, { redact }: Redactor): Commit {
  return commit.subject ? { ...commit, subject: redact(commit.subject) } : commit;
}

function withTextRedacted(unit: UnitStatus, redactor: Redactor): UnitStatus {
  const { applying, change, condition, groups } = unit;
  const redactMachine = (machine: MachineStatus) =>
    machine.condition ? { ...machine, condition: redactJson(machine.condition, redactor) } : machine;
  const redactGroup = (group: GroupStatus) =>
    group.machines ? { ...group, machines: group.machines.map(redactMachine) } : group;
  return {
    ...redactMessage(unit, redactor),
    ...(applying && { applying: { ...applying, reason: redactor.redact(applying.reason) } }),
    ...(change && { change: redactCommit(change, redactor) }),
    ...(condition && { condition: redactJson(condition, redactor) }),
    ...(groups && { groups: groups.map(redactGroup) }),
  };
}

function redactRollout(rollout: Rollout, redactor: Redactor): Rollout {
  const clusters = rollout.clusters.map((turn) =>
    turn.reason ? { ...turn, reason: redactor.redact(turn.reason) } : turn,
  );
  return { ...redactCommit(redactMessage(rollout, redactor), redactor), clusters };
}

/** Redacts the values and the free text of a plan. Names and approval lines stay exact, as in a status. */
export function redactOfflinePlan(plan: OfflinePlan, redactor: Redactor): OfflinePlan {
  const { redact } = redactor;

  function redactChange<Item extends Change>(change: Item): Item {
    const objects = change.objects.map((object) =>
      object.fields ? { ...object, fields: redactJson(object.fields, redactor) } : object,
    );
    const groups = change.groups.map((group) => ({ ...group, reasons: group.reasons.map(redact) }));
    const { reasons, permissions } = change;
    return { ...change, objects, groups, reasons: reasons.map(redact), permissions: permissions.map(redact) };
  }
  return {
    ...plan,
    changes: plan.changes.map(redactChange),
    alreadyMerged: redactReasons(plan.alreadyMerged.map(redactChange), redactor),
    held: redactReasons(plan.held, redactor),
    waiting: redactReasons(plan.waiting, redactor),
    // Nobody pastes these names, so they can be redacted.
    kept: plan.kept.map((kept) => ({ ...kept, object: redact(kept.object) })),
    notes: plan.notes.map(redact),
  };
}
