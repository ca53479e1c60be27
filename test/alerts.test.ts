// Runs the shipped alert rules in Prometheus' own rule engine.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createMetrics } from "../src/server/metrics.ts";
import { programs, ROOT, scratch } from "./support/programs.ts";
import { writeFiles } from "./support/repo.ts";

const RULES = join(ROOT, "deploy", "alerts.yaml");
const CLUSTER = 'target="ams",cluster="shops/store-05"';

/** Series of five hours, with a sample each minute. This is one shard that is well. */
const HEALTHY = {
  'leader{job="east",instance="a"}': "1x300",
  'leader{job="east",instance="b"}': "0x300",
  'target_declared{job="east",target="ams"}': "1x300",
  'last_pass_timestamp_seconds{job="east",target="ams"}': "0+60x300",
  [`cluster_health{${CLUSTER},health="ready"}`]: "1x300",
  'rollout_halted{target="ams"}': "0x300",
  'delivery_errors_total{operation="notification"}': "0x300",
};
const health = (state) => `cluster_health{${CLUSTER},health="${state}"}`;

const CASES = [
  ["a fleet that is well", {}, []],
  ["an outage", { [health("degraded")]: "_x290 1x10" }, ["ClusterNotReady"]],
  [
    "an outage that turns into a failure",
    { [health("degraded")]: "_x293 1x3 stale", [health("failed")]: "_x297 1x3" },
    ["ClusterNotReady"],
  ],
  ["an outage of two minutes", { [health("degraded")]: "_x298 1x2" }, []],
  [
    "an upgrade of an hour",
    { [health("progressing")]: "_x240 1x60", 'rollout_progress_timestamp_seconds{target="ams"}': "_x240 14400x60" },
    [],
  ],
  [
    "an upgrade that never ends",
    { [health("progressing")]: "1x300", 'rollout_progress_timestamp_seconds{target="ams"}': "0x300" },
    ["ClusterSlow", "RolloutStuck"],
  ],
  ["a halted rollout", { 'rollout_halted{target="ams"}': "0x270 1x29" }, ["RolloutStuck"]],
  [
    "a change of leader",
    { 'leader{job="east",instance="a"}': "1x200 0x99", 'leader{job="east",instance="b"}': "0x201 1x98" },
    [],
  ],
  ["no leader at all", { 'leader{job="east",instance="a"}': "1x200 0x99" }, ["NoLeader"]],
  ["a shard without a leader", { 'leader{job="west",instance="c"}': "1x10 0x289" }, ["ShardDown"]],
  ["a shard whose pods are gone", { 'leader{job="west",instance="c"}': "1x10 stale" }, ["ShardDown"]],
  [
    "a dead shard in the same job",
    {
      'target_declared{job="east",target="lis"}': "1x300",
      'last_pass_timestamp_seconds{job="east",target="lis"}': "0+60x10 stale",
    },
    ["TargetNotServed"],
  ],
  [
    "a retired target",
    {
      'target_declared{job="east",target="lis"}': "1x10 stale",
      'last_pass_timestamp_seconds{job="east",target="lis"}': "0+60x10 stale",
    },
    [],
  ],
  [
    "deliveries that keep failing",
    { 'delivery_errors_total{operation="notification"}': "0x270 1+1x29" },
    ["DeliveriesFailing"],
  ],
  ["one delivery that failed", { 'delivery_errors_total{operation="notification"}': "0x290 1x9" }, []],
  ["a broken target", { 'target_state{target="ams",state="invalid"}': "1x300" }, ["TargetBroken"]],
  ["a failed unit", { 'units{target="ams",health="failed"}': "1x300" }, ["UnitFailed"]],
  ["a hold that nobody looks at", { 'held_objects{target="ams"}': "2x300" }, ["DecisionNeeded"]],
  ["a target without passes", { 'last_pass_timestamp_seconds{job="east",target="ams"}': "0x300" }, ["NoPass"]],
  ["a remote that is down", { 'git_errors_total{operation="fetch"}': "0+1x300" }, ["GitFailing"]],
  ["a fight", { 'drift_corrections_total{target="ams"}': "0+1x300" }, ["FrequentDrift"]],
];

describe.runIf(programs.promtool)("promtool", () => {
  test.each(CASES)("%s", (_title, series, alerts) => {
    const input = Object.entries({ ...HEALTHY, ...series }).map(([name, values]) => ({
      series: `fleetwright_${name}`,
      values,
    }));
    const firing = alerts.map((name) => ({ labels: `{alertname="Fleetwright${name}"}`, value: 1 }));
    const query = { expr: 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: "5h", exp_samples: firing };
    const file = { rule_files: [RULES], tests: [{ interval: "1m", input_series: input, promql_expr_test: [query] }] };
    const folder = writeFiles(scratch(), { "test.json": JSON.stringify(file) });
    const { status, stdout, stderr } = spawnSync(programs.promtool, ["test", "rules", join(folder, "test.json")]);
    expect(status, `${stdout}${stderr}`).toBe(0);
  });
});

test("every metric in an alert is one that the daemon has", async () => {
  const exposed = await createMetrics().text(true);
  const used = readFileSync(RULES, "utf8").match(/fleetwright_\w+/g);
  expect(used.filter((name) => !exposed.includes(`# TYPE ${name} `))).toEqual([]);
});
