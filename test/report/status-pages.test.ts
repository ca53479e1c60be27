// Checks what the status branch's pages and commit messages tell their reader, and in which order.

import { describe, expect, test } from "vitest";
import { commitMessage } from "../../src/report/commit-message.ts";
import { siteOf } from "../../src/report/links.ts";
import { fleetFiles } from "../../src/report/status-pages.ts";
import { heldSection, obstacleTable } from "../../src/report/tables.ts";
import { targetPage } from "../../src/report/target-page.ts";
import { clusterId, clusterStatus, FAILED_CANARY, targetStatus, UPGRADE, upgrading } from "../support/statuses.ts";

const frontPage = (status, extras) => fleetFiles([status], extras).get("README.md");
const verdictOn = (status) => frontPage(status).split("\n")[2];
const timesIn = (page, phrase) => page.split(phrase).length - 1;
const outage = clusterStatus("store-09", { health: "degraded", message: "etcd has lost quorum" });
const hold = { object: clusterId("store-09"), reason: "It is protected.", approval: "- { delete: store-09 }" };
/** As the first release wrote it: `details` has git's version. */
const released = clusterStatus("old", { version: undefined, machines: undefined, details: { version: "1.34" } });

describe("the front page", () => {
  test.each([
    ["a quiet fleet", targetStatus({ units: [clusterStatus("a")] }), "**Every target is in sync.** Nothing to do."],
    ["an outage", targetStatus({ units: [outage] }), "**1 target needs attention:** 1 cluster is degraded."],
    ["an orderly rollout", upgrading(), "**Nothing has failed.** 1 rollout is under way, 1 cluster is not ready yet."],
    [
      "a failed canary",
      upgrading(FAILED_CANARY),
      "**1 target needs attention:** 1 cluster has failed, 1 rollout has halted.",
    ],
    [
      "an outage and a hold",
      targetStatus({ state: "held", units: [outage], held: [hold] }),
      "**1 target needs attention:** 1 cluster is degraded, 1 cluster is held.",
    ],
    [
      "a retired target's outage",
      targetStatus({ retired: true, units: [outage] }),
      "**Every target is in sync.** Nothing to do.",
    ],
  ])("sums up %s", (_, status, verdict) => expect(verdictOn(status)).toBe(verdict));

  test("gives the cause of a failure, since when, and what to run", () => {
    expect(frontPage(upgrading(FAILED_CANARY))).toContain(
      "**Cluster store-05 has failed** (since 2020-01-01 00:00 UTC): a node did not join. For details, run `fleetwright describe store-05 --target ams`.",
    );
  });

  test("keeps a failure in view when the target becomes unreachable", () => {
    const units = [clusterStatus("a", { health: "unknown", message: "when last seen, it was failed: no quorum" })];
    expect(frontPage(targetStatus({ state: "unreachable", message: "No route.", units }))).toMatch(
      /No route.*\n.*no quorum/,
    );
  });

  test("says when each daemon last reported, and by when it will again", () => {
    const heartbeats = { ams: { at: "2020-01-01T06:00:00Z", every: "24h" } };
    expect(frontPage(targetStatus(), { heartbeats })).toContain(
      "last reported at 2020-01-01 06:00 UTC, and will again by 2020-01-02 06:10 UTC",
    );
  });

  test.each([
    ["https://codeberg.org/ops/fleet", "https://codeberg.org/ops/fleet/commit/"],
    ["git@gitlab.com:ops/fleet.git", "https://gitlab.com/ops/fleet/-/commit/"],
    ["/srv/fleet.git", "../../commit/"],
  ])("links a commit of %s, and names its author", (remote, start) => {
    expect(frontPage(upgrading(), { site: siteOf(remote) })).toContain(
      `[\`bbbbbbb\`](${start}${UPGRADE.revision}) by Ana Lima`,
    );
  });

  test("draws named clusters by the version that they run, and never by git's", () => {
    const status = upgrading();
    const svg = fleetFiles([{ ...status, units: [...status.units, released] }]).get("clusters.svg");
    expect(svg.match(/(?<=<text [^>]*>)[^<]+/g).slice(1, -2)).toEqual([
      ...["1.33 and 1.34 (1)", "store-05"],
      ...["1.33 (2)", "store-01", "store-02"],
      ...["version unknown (1)", "old"],
    ]);
  });
});

describe("a target's page", () => {
  test("gives equal clusters one row, with the running version beside the wanted one", () => {
    expect(targetPage(upgrading())).toMatch(
      /\| \*\*store-01, store-02\*\* \| ready.* \| 1\.33 \| 1\.34 \| 3\/3 \| change waits \|/,
    );
  });

  test("shows a rollout's waves, and gives their reason once", () => {
    const page = targetPage(upgrading());
    expect(page).toContain("| 1 (canary) | cluster store-05 | running |");
    expect(page).toContain("| 2-3 | 2 clusters: store-01, store-02 | waiting |");
    expect(timesIn(page, "It waits for the canary")).toBe(1);
  });

  test("does not take an earlier release's version for the running one", () => {
    expect(targetPage(targetStatus({ units: [released] }))).toMatch(/\*\*old\*\* .* \| unknown \| 1\.34 \|/);
  });

  test("does not repeat an earlier release's 'Nothing to do' beside a failure", () => {
    const status = upgrading(FAILED_CANARY);
    expect(status.message).toContain("Nothing to do");
    expect(targetPage(status) + frontPage(status)).not.toContain("Nothing to do");
  });

  test("puts an outage above a hold on the same cluster", () => {
    const page = targetPage(targetStatus({ state: "held", units: [outage], held: [hold] }));
    expect(page).toMatch(/etcd has lost quorum.*It is protected.*- \{ delete: store-09 \}/s);
  });
});

test("at 1,000 clusters, the one in trouble is on the first screen of both pages, and the rest are folded", () => {
  const units = Array.from({ length: 1000 }, (_, n) =>
    clusterStatus(`c-${n}`, { version: { running: [`v1.${32 + (n % 3)}.0`] }, ...(n === 700 && FAILED_CANARY) }),
  );
  const [open, folded] = targetPage(targetStatus({ units })).split("<details>");
  expect(open.split("\n").length).toBeLessThan(25);
  expect(open).toContain("c-700");
  expect(folded.match(/^\| \*\*/gm)).toHaveLength(1000);
  const files = fleetFiles([targetStatus({ units })]);
  expect(files.get("README.md").split("\n").slice(0, 6).join()).toContain("c-700");
  // The legend has one more of each mark.
  expect(timesIn(files.get("clusters.svg"), 'href="#ready"')).toBe(1000);
  expect(timesIn(files.get("clusters.svg"), 'href="#failed"')).toBe(2);
  expect(files.get("clusters.svg").match(/>c-\d+</g)).toEqual([">c-700<"]);
});

test("authors, subjects, names and causes stay text", () => {
  const markup = "<img src=x> [a](b) | *c*";
  const commit = { revision: "b) [x](y", author: markup, subject: markup };
  const status = upgrading({ health: "failed", message: markup, name: clusterId("<img>"), change: commit });
  Object.assign(status, commit);
  Object.assign(status.rollouts[0], commit, { message: markup });
  const pages = (targetPage(status) + frontPage(status)).replace(/`[^`]*`/g, "");
  expect(pages).toContain("\\<img src=x\\> \\[a\\](b) \\| \\*c\\*");
  expect(pages).not.toMatch(/(?<!\\)<img|\[[ax]\]\(/);
  expect(fleetFiles([status]).get("clusters.svg")).toContain("&#60;img&#62;");
});

describe("a table of obstacles", () => {
  const waits = (object, more = {}) => ({ object, reason: "Why.", ...more });

  test.each([
    ["one reason once", [waits(clusterId("a")), waits(clusterId("b"))], ["| 2 clusters: a, b | Why. |"]],
    ["namesakes apart", [waits("Cluster.x/one/a"), waits("Cluster.x/two/a")], ["| 2 clusters: one/a, two/a | Why. |"]],
  ])("tells %s", (_, obstacles, rows) => expect(obstacleTable(obstacles).split("\n").slice(2)).toEqual(rows));

  test("keeps the approval of each object in a group", () => {
    const held = ["a", "b"].map((name) => waits(clusterId(name), { approval: `- approve ${name}` }));
    expect(heldSection(held)).toContain("    - approve a\n    - approve b");
  });
});

describe("a commit message", () => {
  const before = targetStatus({
    units: ["old", "store-01", "store-02", "store-05"].map((name) => clusterStatus(name)),
  });

  test("says what happened, and calls no cluster ready at a version that it does not run", () => {
    expect(commitMessage([{ before, status: upgrading() }]).split("\n")).toEqual([
      "ams: waiting at bbbbbbb (Upgrade the stores), rollout running",
      "",
      "ams: new commit bbbbbbb by Ana Lima (Upgrade the stores)",
      "ams: 2 clusters (store-01, store-02): git wants 1.34, was 1.33, at commit bbbbbbb by Ana Lima (Upgrade the stores)",
      "ams: cluster store-05: changed by commit bbbbbbb by Ana Lima (Upgrade the stores)",
      "ams: cluster store-05: git wants 1.34, was 1.33",
      "ams: cluster store-05: progressing, was ready: replacing a machine",
      "ams: cluster store-05: running 1.33 and 1.34, was 1.33",
      "ams: cluster old: gone, at commit bbbbbbb by Ana Lima (Upgrade the stores)",
      "ams: cluster store-05: running in the rollout of bbbbbbb",
      "ams: 2 clusters (store-01, store-02): waiting in the rollout of bbbbbbb: It waits for the canary store-05.",
      "ams: rollout of bbbbbbb running: The canary is upgrading.",
      "",
    ]);
  });

  test("leads with an outage that comes with a new commit", () => {
    const status = targetStatus({ ...UPGRADE, units: [outage] });
    expect(commitMessage([{ before, status }])).toMatch(
      /^ams: cluster store-09 is degraded \(etcd has lost quorum\), synced at bbbbbbb/,
    );
  });
});
