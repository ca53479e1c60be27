// The gauges for each cluster and for rollouts. They are worked out from the latest statuses at each scrape.

import type { Gauge } from "prom-client";
import { isOpen, type TurnState } from "../model/rollout.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";

export type CreateGauge = (name: string, help: string, ...labelNames: string[]) => Gauge;

const TURN_STATES: readonly TurnState[] = ["waiting", "running", "soaking", "done", "failed"];

/** Each gauge has one series for a cluster, or one for each version that it runs. No label holds a message or a commit. */
export function createFleetMetrics(gauge: CreateGauge): (status: TargetStatus) => void {
  const ofCluster = (name: string, help: string, ...more: string[]) =>
    gauge(`cluster_${name}`, help, "target", "cluster", ...more);
  const ready = ofCluster("ready", "1 if the cluster is ready");
  const health = ofCluster("health", "1, with the cluster's health as a label", "health");
  const since = ofCluster("health_since_timestamp_seconds", "When the cluster's health last changed");
  const machinesReady = ofCluster("machines_ready", "The cluster's machines that are ready");
  const machinesWanted = ofCluster("machines_wanted", "The machines that the cluster should have");
  const running = ofCluster("running_version", "1 for each version that the cluster runs", "version");
  const wanted = ofCluster("wanted_version", "1 for the version that git wants", "version");
  const turns = gauge("rollout_clusters", "The clusters of a target's open rollouts, by state", "target", "state");
  const halted = gauge("rollout_halted", "1 while a failed cluster holds a rollout up", "target");
  const progressed = gauge(
    "rollout_progress_timestamp_seconds",
    "While a cluster of a rollout is under way: when that rollout last moved",
    "target",
  );

  function describeCluster(target: string, unit: UnitStatus): void {
    // The label is the cluster's namespace and name.
    const labels = { target, cluster: unit.name.slice(unit.name.indexOf("/") + 1) };
    ready.set(labels, Number(unit.health === "ready"));
    health.set({ ...labels, health: unit.health }, 1);
    if (unit.since) since.set(labels, Date.parse(unit.since) / 1000);
    if (unit.machines) {
      machinesReady.set(labels, unit.machines.ready);
      machinesWanted.set(labels, unit.machines.wanted);
    }
    for (const version of unit.version?.running ?? []) running.set({ ...labels, version }, 1);
    if (unit.version?.wanted) wanted.set({ ...labels, version: unit.version.wanted }, 1);
  }

  function describeRollouts({ target, rollouts = [] }: TargetStatus): void {
    const open = rollouts.filter(isOpen);
    const clusters = open.flatMap((rollout) => rollout.clusters);
    for (const state of TURN_STATES)
      turns.set({ target, state }, clusters.filter((turn) => turn.state === state).length);
    halted.set({ target }, Number(open.some(({ state }) => state === "halted")));
    const moving = open.filter((rollout) => rollout.clusters.some(({ state }) => state === "running"));
    if (moving.length === 0) return;
    progressed.set({ target }, Math.min(...moving.map(({ progressedAt }) => Date.parse(progressedAt))) / 1000);
  }

  return (status) => {
    for (const unit of status.units) {
      if (unit.category === "cluster" && unit.health !== "unmanaged") describeCluster(status.target, unit);
    }
    describeRollouts(status);
  };
}
