// Checks the status branch's pictures, its pace of commits, and links.

import { expect, test } from "vitest";
import { createFlapFilter } from "../../src/publish/flap-filter.ts";
import { fileUrl, siteOf } from "../../src/report/links.ts";
import { fleetFiles } from "../../src/report/status-pages.ts";
import { clusterStatus, targetStatus } from "../support/statuses.ts";

test("names stay text in pictures", () => {
  const svg = fleetFiles([
    targetStatus({ pools: [{ name: '<script a="">&\u0000', servers: 3, used: 2, spares: [] }] }),
  ]).get("pools.svg");
  expect(svg).toContain("&#60;script a=&#34;&#34;&#62;&#38;\ufffd");
});

test("an object that flaps for an hour makes a few commits, and other news does not wait for it", () => {
  const filter = createFlapFilter();
  const at = (second, other = "ready") =>
    targetStatus({
      units: [
        clusterStatus("a", { health: second % 20 ? "ready" : "degraded" }),
        clusterStatus("b", { health: other }),
      ],
    });
  let commits = 0;
  for (let second = 10; second <= 3600; second += 10) {
    if (filter.delay(at(second), at(second - 10), second * 1000) > 0) continue;
    filter.published(second * 1000);
    commits++;
  }
  expect([commits, filter.delay(at(3610, "failed"), at(3600), 3_610_000)]).toEqual([9, 0]);
});

test.each([
  ["git@github.com:ops/fleet.git", "https://github.com/ops/fleet/blob/main/a%20b"],
  ["ssh://git@gitlab.example.com:2222/ops/sub/fleet.git", "https://gitlab.example.com/ops/sub/fleet/-/blob/main/a%20b"],
  ["https://user:password@codeberg.org/ops/fleet/", "https://codeberg.org/ops/fleet/src/branch/main/a%20b"],
])("a file of %s is at %s", (remote, url) => expect(fileUrl(siteOf(remote), "main", "a b")).toBe(url));
