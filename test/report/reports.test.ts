// Checks the status branch's pages, commit messages and links.

import { expect, test } from "vitest";
import { createFlapFilter } from "../../src/publish/flap-filter.ts";
import { commitMessage } from "../../src/report/commit-message.ts";
import { fileUrl, siteOf } from "../../src/report/links.ts";
import { fleetFiles, targetPage } from "../../src/report/status-pages.ts";

const cluster = (name, health = "ready", version = "v1.33.1") => ({
  name: `Cluster.x/a/${name}`,
  category: "cluster",
  health,
  message: "why",
  details: { version, machines: "5" },
});
const status = (fields) => ({
  fleet: "f",
  target: "ams",
  path: "",
  revision: "a".repeat(40),
  appliedRevision: null,
  state: "synced",
  message: "",
  units: [],
  drift: [],
  held: [],
  failed: [],
  waiting: [],
  pending: [],
  findings: [],
  ...fields,
});

test("at 1,000 clusters, the one in trouble is on the first screen of both pages, and the rest are folded", () => {
  const large = status({
    units: Array.from({ length: 1000 }, (_, n) =>
      cluster(`c-${n}`, n === 700 ? "failed" : "ready", `v1.${32 + (n % 3)}.0`),
    ),
  });
  const [open, folded] = targetPage(large).split("<details>");
  expect([open.split("\n").length < 25, open.includes("a/c-700"), folded.match(/^\| \*\*/gm).length]).toEqual([
    true,
    true,
    999,
  ]);
  const files = fleetFiles([large]);
  expect(files.get("README.md").split("\n").slice(0, 6).join()).toContain("c-700");
  expect([
    files.get("clusters.svg").match(/href="#ready"/g).length,
    files.get("clusters.svg").match(/href="#failed"/g).length,
  ]).toEqual([1000, 2]);
});

test("names stay text in pictures", () => {
  const svg = fleetFiles([status({ pools: [{ name: '<script a="">&\u0000', servers: 3, used: 2, spares: [] }] })]).get(
    "pools.svg",
  );
  expect(svg).toContain("&#60;script a=&#34;&#34;&#62;&#38;\ufffd");
});

test("a commit says what happened", () => {
  const before = status({ units: [cluster("shop"), cluster("old")] });
  const after = status({
    revision: "b".repeat(40),
    subject: "Upgrade shop",
    units: [cluster("shop", "progressing", "v1.34.0")],
  });
  expect(commitMessage([{ status: after, before }])).toBe(
    "ams: synced at bbbbbbb (Upgrade shop)\n\nams: Cluster.x/a/shop is progressing, for version v1.34.0\nams: Cluster.x/a/old is gone\n",
  );
});

test("an object that flaps for an hour makes a few commits, and other news does not wait for it", () => {
  const damper = createFlapFilter();
  const at = (second, other = "ready") =>
    status({ units: [cluster("a", second % 20 ? "ready" : "degraded"), cluster("b", other)] });
  let commits = 0;
  for (let second = 10; second <= 3600; second += 10) {
    if (damper.delay(at(second), at(second - 10), second * 1000) > 0) continue;
    damper.published(second * 1000);
    commits++;
  }
  expect([commits, damper.delay(at(3610, "failed"), at(3600), 3_610_000)]).toEqual([9, 0]);
});

test.each([
  ["git@github.com:ops/fleet.git", "https://github.com/ops/fleet/blob/main/a%20b"],
  ["ssh://git@gitlab.example.com:2222/ops/sub/fleet.git", "https://gitlab.example.com/ops/sub/fleet/-/blob/main/a%20b"],
  ["https://user:password@codeberg.org/ops/fleet/", "https://codeberg.org/ops/fleet/src/branch/main/a%20b"],
])("a file of %s is at %s", (remote, url) => expect(fileUrl(siteOf(remote), "main", "a b")).toBe(url));
