// Checks that known secrets are masked in the free text of statuses and plans.

import { expect, test } from "vitest";
import { quote } from "../../src/lib/text.ts";
import { createRedactor, redactOfflinePlan, redactStatus } from "../../src/report/redact.ts";

const redactor = createRedactor();
redactor.learn("canary");
const stop = { object: "Namespace/canary", reason: "saw canary", approval: '- { delete: "Namespace/canary" }' };
const redacted = { ...stop, reason: "saw (hidden)" };

test("a status has its reasons masked, and its names and approval lines exact", () => {
  const status = { message: "", units: [], findings: [], drift: [], failed: [stop], held: [stop], waiting: [stop] };
  expect(redactStatus(status, redactor)).toMatchObject({ failed: [redacted], held: [redacted], waiting: [redacted] });
});

test("a plan has all its free text masked", () => {
  const change = { objects: [], reasons: ["canary"], permissions: ["canary"], groups: [{ reasons: ["canary"] }] };
  const plan = {
    changes: [change],
    alreadyMerged: [{ ...change, reason: "canary" }],
    held: [stop],
    waiting: [stop],
    kept: [{ object: "canary" }],
    notes: ["canary"],
  };
  const { held, waiting, ...rest } = redactOfflinePlan(plan, redactor);
  expect({ held, waiting }).toEqual({ held: [redacted], waiting: [redacted] });
  expect(JSON.stringify(rest)).not.toContain("canary");
});

test("a secret that a message has shortened is masked", () => {
  const long = "0123456789".repeat(20);
  redactor.learn(long);
  expect(redactor.redact(`got ${quote(long)}`)).toBe('got "(hidden)…"');
});

test("a unit that was clean is masked once its text turns out to hold a secret", () => {
  const redactor = createRedactor();
  redactor.learn("an-earlier-secret");
  const units = [{ name: "Job/shop/import", health: "failed", message: "it printed a-later-secret" }];
  expect(redactor.redactUnits(units)).toBe(units);

  redactor.learn("a-later-secret");
  expect(redactor.redactUnits(units)[0].message).not.toContain("a-later-secret");
});
