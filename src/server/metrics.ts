// The daemon's Prometheus metrics.

import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Telemetry } from "../controller/telemetry.ts";
import type { TargetStatus } from "../model/status.ts";
import { isDriftCorrection } from "../model/step.ts";
import { HEALTHS, STATES } from "../report/tally.ts";
import { createFleetMetrics } from "./fleet-metrics.ts";

export interface Metrics extends Telemetry {
  onRequest(target: string, method: string, status: number): void;
  text(isLeading: boolean): Promise<string>;
}

/** A label's value is a target, a cluster or a version, or comes from a fixed list. So series grow only with the fleet. */
export function createMetrics(): Metrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const named = (name: string, help: string, ...labelNames: string[]) => ({
    name: `fleetwright_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  /** These are emptied before each scrape, so that what is gone leaves no series behind. */
  const gauges: Gauge[] = [];
  function gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    const created = new Gauge(named(name, help, ...labelNames));
    gauges.push(created);
    return created;
  }
  let declaredTargets: readonly string[] = [];
  const latest = new Map<string, { status: TargetStatus; at: number }>();

  const passes = new Histogram({
    ...named("pass_duration_seconds", "How long a pass takes", "target"),
    buckets: [0.05, 0.25, 1, 5, 15, 60, 300],
  });
  const lag = new Histogram({
    ...named("commit_to_applied_seconds", "From a commit's time until all of it is applied", "target"),
    buckets: [1, 5, 15, 60, 300, 1800, 7200, 86_400],
  });
  const corrections = new Counter(named("drift_corrections_total", "Hand edits that were undone", "target"));
  const requests = new Counter(
    named("api_requests_total", "Requests to a target, by HTTP status; 0 is no answer", "target", "method", "code"),
  );
  const gitErrors = new Counter(
    named("git_errors_total", "Failed attempts to fetch, or to use the status branch", "operation"),
  );
  const deliveryErrors = new Counter(
    named("delivery_errors_total", "Commit statuses, comments and notifications that could not be sent", "operation"),
  );
  const leader = gauge("leader", "1 on the replica that writes");
  const state = gauge("target_state", "1 for the state that a target is in", "target", "state");
  const units = gauge("units", "Units by health", "target", "health");
  const drift = gauge("drifted_objects", "Objects whose drift is open", "target");
  const held = gauge("held_objects", "Objects that are held or blocked", "target");
  const lastPass = gauge("last_pass_timestamp_seconds", "When a target's last pass ended", "target");
  const declared = gauge("target_declared", "1 for each target in the settings, whichever shard runs it", "target");
  const describeFleet = createFleetMetrics(gauge);
  // An alert on an increase needs the series to exist before the first error.
  for (const operation of ["fetch", "status-branch"]) gitErrors.inc({ operation }, 0);
  for (const operation of ["commit-status", "rollout-comment", "notification"]) deliveryErrors.inc({ operation }, 0);

  function describe({ status, at }: { status: TargetStatus; at: number }): void {
    const { target } = status;
    for (const each of STATES) state.set({ target, state: each }, each === status.state ? 1 : 0);
    for (const health of HEALTHS) {
      units.set({ target, health }, status.units.filter((unit) => unit.health === health).length);
    }
    drift.set({ target }, status.drift.filter(({ corrected }) => !corrected).length);
    held.set({ target }, status.held.length);
    lastPass.set({ target }, at / 1000);
    describeFleet(status);
  }

  return {
    passed({ status, outcome }, seconds) {
      const { target } = status;
      latest.set(target, { status, at: Date.now() });
      passes.observe({ target }, seconds);
      corrections.inc({ target }, outcome?.written.filter(isDriftCorrection).length ?? 0);
    },
    applied: (target, seconds) => lag.observe({ target }, seconds),
    failed(operation) {
      const isGit = operation === "fetch" || operation === "status-branch";
      const counter = isGit ? gitErrors : deliveryErrors;
      counter.inc({ operation });
    },
    declare(targets) {
      declaredTargets = targets;
    },
    forget(target) {
      latest.delete(target);
      for (const metric of [passes, lag, corrections]) metric.remove({ target });
    },
    onRequest: (target, method, code) => requests.inc({ target, method, code }),
    text(isLeading) {
      for (const each of gauges) each.reset();
      leader.set(isLeading ? 1 : 0);
      // What a former leader knew is out of date.
      if (!isLeading) return registry.metrics();
      latest.forEach(describe);
      for (const target of declaredTargets) declared.set({ target }, 1);
      return registry.metrics();
    },
  };
}
