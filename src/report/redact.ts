import { remember } from "../lib/collections.ts";
import { type Json, mapChildren, stringAt } from "../lib/json.ts";
import { findFields, MASK, SHORTEST_SECRET } from "../lib/json-pointer.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { OfflinePlan } from "../model/offline-plan.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Traits } from "../model/traits.ts";
import type { Unit } from "../model/unit.ts";

/**
 * The last line of defence. Secret fields are masked where they are read; this catches a known secret
 * that turns up in free text, such as a server's message, plain or in base64.
 */
export interface Redactor {
  learn(secret: string): void;
  learnFrom(units: readonly Unit[], traits: Traits): void;
  redact(text: string): string;
}

export function createRedactor(): Redactor {
  // Indexed by their first characters, so that thousands of passwords cost no more than one.
  const byStart = new Map<string, Set<string>>();
  const seen = new WeakSet<KubeObject>();

  function learn(secret: string): void {
    const forms = [secret.trim(), Buffer.from(secret).toString("base64"), JSON.stringify(secret).slice(1, -1)];
    for (const form of secret.trim().length >= SHORTEST_SECRET ? forms : [])
      remember(byStart, form.slice(0, SHORTEST_SECRET), () => new Set()).add(form);
  }

  function learnFields(object: KubeObject, traits: Traits): void {
    if (seen.has(object)) return;
    seen.add(object);
    for (const path of findFields(object, traits.secretFields({ object }))) {
      const value = stringAt(object, ...path) ?? "";
      // A user name is often a plain word, such as "provision".
      if (path.at(-1) !== "username") learn(path[0] === "data" ? Buffer.from(value, "base64").toString() : value);
    }
  }

  return {
    learn,
    learnFrom(units, traits) {
      for (const { members, secrets = [] } of units) {
        for (const { object } of members) learnFields(object, traits);
        for (const secret of secrets) learn(secret);
      }
    },
    redact(text) {
      let [result, copied] = ["", 0];
      for (let at = 0; byStart.size > 0 && at <= text.length - SHORTEST_SECRET; at++) {
        const candidates = byStart.get(text.slice(at, at + SHORTEST_SECRET));
        const length = candidates
          ? Math.max(...[...candidates].map((secret) => (text.startsWith(secret, at) ? secret.length : 0)))
          : 0;
        if (length === 0) continue;
        if (at >= copied) result += text.slice(copied, at) + MASK;
        copied = Math.max(copied, at + length);
      }
      return result + text.slice(copied);
    },
  };
}

export function redactJson<Value>(value: Value, redactor: Redactor): Value {
  if (typeof value === "string") return redactor.redact(value) as Value;
  return mapChildren(value as Json, (child) => redactJson(child, redactor)) as Value;
}

/** Only free text: a name or an approval line must stay exact, even if some Secret holds the same word. */
export function redactStatus(status: TargetStatus, redactor: Redactor): TargetStatus {
  const { redact } = redactor;
  const message = <Item extends { message: string }>(item: Item) =>
    item.message ? { ...item, message: redact(item.message) } : item;
  return {
    ...message(status),
    ...(status.subject && { subject: redact(status.subject) }),
    units: status.units.map(message),
    findings: status.findings.map(message),
    failed: status.failed.map((each) => ({ ...each, reason: redact(each.reason) })),
    drift: status.drift.map((each) => ({ ...each, fields: redactJson(each.fields, redactor) })),
  };
}

export function redactOfflinePlan(forecast: OfflinePlan, redactor: Redactor): OfflinePlan {
  const changes = forecast.changes.map((change) => ({
    ...change,
    objects: change.objects.map((each) =>
      each.fields ? { ...each, fields: redactJson(each.fields, redactor) } : each,
    ),
  }));
  return { ...forecast, changes };
}
