// What paces the writes: windows, turns in a rollout, and the backoff from drift that keeps coming back.

import fc from "fast-check";
import { expect, test } from "vitest";
import { nextOpening } from "../../src/model/windows.ts";
import { delays } from "../../src/plan/guards/delays.ts";
import { createDriftBackoff } from "../../src/reconcile/drift-backoff.ts";
import { planOffline } from "../../src/reconcile/offline-plan.ts";
import { check, loader } from "../support/check.ts";
import { capiCluster, settings } from "../support/objects.ts";

const NIGHTLY = { start: "30 2 * * *", duration: "1h", timeZone: "Europe/Amsterdam" };

test.each([
  ["an ordinary night", "2026-07-01", "00:30", "01:30"],
  ["the night that skips 02:30", "2027-03-28", "01:00", "02:00"],
  ["the night that has 02:30 twice", "2026-10-25", "00:30", "01:30"],
  ["a night in winter", "2026-12-01", "01:30", "02:30"],
])("on %s, a window is open once, for its duration", (_, day, from, to) => {
  const times = Array.from({ length: 60 }, (_each, index) => new Date(Date.parse(`${day}T00:00Z`) + index * 300_000));
  const isInside = (time) => time >= new Date(`${day}T${from}Z`) && time < new Date(`${day}T${to}Z`);
  expect(times.filter((time) => !nextOpening([NIGHTLY], time))).toEqual(times.filter(isInside));
  expect(nextOpening([NIGHTLY], times[0])).toEqual(new Date(`${day}T${from}Z`));
});

test("a rollout never starts more than its cap, anything before its canaries, or anything new after a failure", () => {
  const names = fc.subarray(["canary-1", "canary-2", "a", "b", "c", "d"]);
  fc.assert(
    fc.property(names, names, names, fc.integer({ min: 1, max: 3 }), (changed, running, ailing, maxConcurrent) => {
      const failed = ailing.filter((name) => running.includes(name));
      const candidates = changed.map((name) => ({ name, byGit: true, replaces: true }));
      const waits = delays(candidates, {
        target: { rollout: { maxConcurrent, first: ["canary-*"] } },
        inFlight: new Set(running),
        failed,
        stuck: [],
      });
      const started = changed.filter((name) => !waits.has(name) && !running.includes(name));
      const canaries = [...changed, ...running].filter((name) => name.startsWith("canary"));
      const eligible = changed.filter(
        (name) => !running.includes(name) && (canaries.length === 0 || canaries.includes(name)),
      );
      expect(started.length).toBe(
        failed.length > 0 ? 0 : Math.max(0, Math.min(eligible.length, maxConcurrent - running.length)),
      );
      expect(started.filter((name) => !eligible.includes(name))).toEqual([]);
      expect(running.filter((name) => waits.has(name))).toEqual([]);
    }),
    { seed: 8, numRuns: 500 },
  );
});

test("plan says what would wait, for what, and until when", async () => {
  const targets = [
    { name: "lab", paths: ["lab.yaml"], stage: 1, windows: [NIGHTLY] },
    { name: "prod", paths: ["prod.yaml"], stage: 2 },
  ];
  const files = (version) => ({
    ...settings({ targets }),
    "lab.yaml": capiCluster("a", "x", { version }),
    "prod.yaml": capiCluster("b", "x", { version }),
  });
  const { waiting } = await planOffline(loader, await check(files("v1.34.0")), await check(files("v1.33.0")), {
    now: new Date("2026-12-01T12:00Z"),
  });
  expect(waiting).toMatchObject([
    { target: "lab", until: "2026-12-02T01:30:00Z" },
    { target: "prod", reason: expect.stringContaining("lab") },
  ]);
});

test("a fight is backed off from for longer each time, and forgotten once it is over", () => {
  const backoff = createDriftBackoff();
  const backoffAfter = (second) => {
    for (let n = 0; n < 5; n++) backoff.corrected({ action: "create", id: "a" }, undefined, new Date(second * 1000));
    return backoff.active(new Date(second * 1000)).get("a").until / 1000 - second;
  };
  expect(backoffAfter(0)).toBe(60);
  expect(backoffAfter(61)).toBe(120);
  expect(backoff.active(new Date(999_000)).size).toBe(0);
  expect(backoffAfter(1000)).toBe(60);
});
