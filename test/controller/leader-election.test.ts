// Replicas that share a Lease, on a fake clock. test/e2e runs the same against a real API server.

import { expect, test, vi } from "vitest";
import { joinElection } from "../../src/controller/leader-election.ts";
import { NO_LOG } from "../../src/lib/log.ts";
import { fakeClock } from "../support/clock.ts";

/** Two replicas. The first has had time to take the Lease. */
async function twoReplicas() {
  const clock = fakeClock();
  const lease = { record: undefined, version: 0 };

  function join(identity) {
    const replica = { isCutOff: false, onChange: vi.fn(), onNudge: vi.fn() };
    let versionSeen = -1;
    const store = {
      async read() {
        if (replica.isCutOff) throw new Error("no route");
        versionSeen = lease.version;
        return lease.record;
      },
      async write(record) {
        if (versionSeen !== lease.version) return false;
        Object.assign(lease, { record, version: lease.version + 1 });
        return true;
      },
    };
    return Object.assign(replica, joinElection({ ...replica, store, identity, clock, log: NO_LOG }));
  }

  const first = join("first");
  await clock.advance(500);
  const second = join("second");
  await clock.advance(0);
  const leaders = () =>
    Object.entries({ first, second })
      .filter(([, each]) => each.isLeading())
      .map(([name]) => name);
  return { clock, lease, first, second, leaders };
}

test("a leader that renews keeps the Lease", async () => {
  const { clock, first, leaders } = await twoReplicas();
  await clock.advance(600_000);
  expect(leaders()).toEqual(["first"]);
  expect(first.onChange.mock.calls).toEqual([[true]]);
});

test("a leader that is cut off stops at least five seconds before the other starts", async () => {
  const { clock, first, leaders } = await twoReplicas();
  first.isCutOff = true;
  const timeline = [];
  for (let second = 0; second < 20; second++) {
    await clock.advance(1000);
    timeline.push(leaders().join() || "-");
  }
  expect(timeline.join(" ")).toMatch(/^(?:first )+(?:- ){5,}(?:second ?)+$/);
  expect(first.isInTouch()).toBe(false);
});

test("a leader that was paused knows at once that its term is over", async () => {
  const { clock, first } = await twoReplicas();
  clock.pause(10_000);
  expect(first.isLeading()).toBe(false);
});

test("a leader that resigns is followed within a second", async () => {
  const { clock, first, leaders } = await twoReplicas();
  await first.resign();
  await clock.advance(1000);
  expect(leaders()).toEqual(["second"]);
});

test("a Lease that is deleted under its leader does not go to the other", async () => {
  const { clock, lease, leaders } = await twoReplicas();
  lease.record = undefined;
  await clock.advance(30_000);
  expect(leaders()).toEqual(["first"]);
});

test("a follower's nudge reaches the leader once", async () => {
  const { clock, first, second } = await twoReplicas();
  second.nudge();
  await clock.advance(30_000);
  expect(first.onNudge).toHaveBeenCalledTimes(1);
  expect(second.onNudge).not.toHaveBeenCalled();
});
