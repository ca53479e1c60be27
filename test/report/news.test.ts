// What a notification says, and how urgent it is.

import { expect, test } from "vitest";
import { newsBetween } from "../../src/report/news.ts";

const cluster = (name, health, message = "", more = {}) => ({
  name: `Cluster/ns/${name}`,
  category: "cluster",
  health,
  message,
  ...more,
});
const status = (units, more = {}) => ({
  target: "ams",
  state: "synced",
  message: "All is applied.",
  units,
  failed: [],
  held: [],
  findings: [],
  ...more,
});

const FINE = status([cluster("a", "ready"), cluster("b", "ready")]);
const OUTAGE = status([
  cluster("a", "degraded", "etcd has lost quorum", { readyWith: { lost: true } }),
  cluster("b", "ready"),
]);
const HOLD = { state: "held", message: "Decide.", held: [{ object: "Cluster/ns/b", reason: "It would be deleted." }] };
const UNREACHABLE = status([{ ...OUTAGE.units[0], health: "unknown" }], { state: "unreachable", message: "No route." });
const rollout = (state, endedAt) => ({ rollouts: [{ revision: "abcdef012345", state, endedAt }] });

test.each([
  ["an outage", FINE, OUTAGE, "critical", "Cluster a is degraded: etcd has lost quorum."],
  ["its end", OUTAGE, FINE, "info", "Recovered: cluster a is ready again."],
  [
    "its end during a hot-fix",
    OUTAGE,
    status([cluster("a", "suspended", "", { readyWith: { digest: "d" } })]),
    "info",
    "Recovered: cluster a is ready again.",
  ],
  [
    "namesakes",
    FINE,
    status(["east", "west"].map((ns) => cluster("", "failed", "No quota.", { name: `Cluster/${ns}/a` }))),
    "critical",
    "2 clusters (east/a, west/a) have failed: No quota.",
  ],
  [
    "equal failures",
    FINE,
    status(["a", "b"].map((name) => cluster(name, "failed", "No quota."))),
    "critical",
    "2 clusters (a, b) have failed: No quota.",
  ],
  [
    "an ailing workload",
    FINE,
    status([{ name: "Deployment.apps/shop/web", health: "degraded", message: "1 of 3 pods ready" }]),
    "warning",
    "Deployment shop/web is degraded: 1 of 3 pods ready.",
  ],
  [
    "a hold during an outage",
    OUTAGE,
    { ...OUTAGE, ...HOLD },
    "warning",
    "Cluster b: It would be deleted. Decide. Still failed or degraded: cluster a.",
  ],
  [
    "an outage during a hold",
    { ...FINE, ...HOLD },
    { ...OUTAGE, ...HOLD },
    "critical",
    "Cluster a is degraded: etcd has lost quorum.",
  ],
  [
    "a broken commit",
    FINE,
    {
      ...FINE,
      state: "invalid",
      message: "Push a fix.",
      findings: [{ severity: "error", file: "a.yaml", line: 3, message: "kind is missing" }],
    },
    "warning",
    "a.yaml:3: kind is missing. Push a fix.",
  ],
  ["a lost target, which is no recovery of its clusters", OUTAGE, UNREACHABLE, "critical", "No route."],
  [
    "its return",
    UNREACHABLE,
    FINE,
    "info",
    "Recovered: target ams is no longer unreachable. All is applied. Recovered: cluster a is ready again.",
  ],
  [
    "a fix that is under way",
    status([cluster("a", "failed")]),
    status([cluster("a", "progressing")]),
    "info",
    "Cluster a is making progress again.",
  ],
  [
    "a halt",
    { ...FINE, ...rollout("running") },
    { ...FINE, ...rollout("halted") },
    "warning",
    "The rollout of abcdef0 has halted.",
  ],
  [
    "the end of a rollout",
    { ...FINE, ...rollout("running") },
    { ...FINE, ...rollout("done", "now") },
    "info",
    "The rollout of abcdef0 is done.",
  ],
])("%s", (...[, before, after, severity, text]) => {
  const news = newsBetween(before, after);
  expect(news.sentences.join(" ")).toBe(text);
  expect(news.severity).toBe(severity);
});

test.each([
  ["an outage that lasts, with another message", OUTAGE, status([cluster("a", "degraded", "1 of 3 members")])],
  ["an upgrade that begins", FINE, status([cluster("a", "progressing")], rollout("running"))],
  ["a hold that lasts", { ...FINE, ...HOLD }, { ...FINE, ...HOLD }],
])("%s is no news", (_title, before, after) => {
  expect(newsBetween(before, after)).toBeUndefined();
});
