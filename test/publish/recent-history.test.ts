// The history that is kept in memory, against one that is read from scratch.

import { expect, test, vi } from "vitest";
import { createRecentHistory } from "../../src/publish/recent-history.ts";
import { clusterStatus, targetStatus } from "../support/statuses.ts";

const parse = (_path, text) => JSON.parse(text);

/** The newest comes first. */
function branchWith(healths, prefix = "c") {
  const revisions = healths.map((health, index) => {
    const read = vi.fn(async () => JSON.stringify(targetStatus({ units: [clusterStatus("store-05", { health })] })));
    const changed = [{ target: "ams", path: "targets/ams/status.json", read }];
    return { commit: `${prefix}${index}`, time: new Date(index * 1000), changed };
  });
  return revisions.reverse();
}

test("new commits are added to it, and only they and their predecessor are read", async () => {
  const healths = ["progressing", "ready", "failed", "ready"];
  const history = createRecentHistory(parse);
  await history(branchWith(healths.slice(0, 3)));

  const longer = branchWith(healths);
  expect(await history(longer)).toEqual(await createRecentHistory(parse)(branchWith(healths)));
  expect(longer.map(({ changed }) => changed[0].read.mock.calls.length)).toEqual([1, 1, 0, 0]);
});

test("a branch that was started anew replaces it", async () => {
  const history = createRecentHistory(parse);
  await history(branchWith(["ready", "failed"]));
  expect(await history(branchWith(["ready"], "other"))).toEqual(
    await createRecentHistory(parse)(branchWith(["ready"], "other")),
  );
});

test("past its limit, it says from when on it has the events", async () => {
  const { events, cutAt } = await createRecentHistory(parse, 1)(branchWith(["progressing", "ready", "failed"]));
  expect(events).toMatchObject([{ type: "health", from: "ready", health: "failed" }]);
  expect(cutAt).toBe("1970-01-01T00:00:01Z");
});
