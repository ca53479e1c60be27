// What reaches a receiver that was down for a while.

import { expect, test } from "vitest";
import { notifications } from "../../src/publish/notifications.ts";

const status = (health) => ({
  fleet: "acme",
  target: "ams",
  state: "synced",
  revision: "abcdef012345",
  message: "",
  units: [{ name: "Cluster/ns/a", category: "cluster", health, message: "" }],
  failed: [],
  held: [],
  findings: [],
});

test("an outage that began and ended meanwhile is told once, with its recovery", async () => {
  const received = [];
  let isDown = true;
  const announce = notifications(
    async (body) => (isDown ? Promise.reject(new Error("503")) : received.push(body.severity)),
    () => undefined,
  );
  const tell = (health) => announce({ target: "ams", status: status(health), first: status("ready") });
  for (const health of ["degraded", "degraded", "degraded", "ready"]) await expect(tell(health)).rejects.toThrow("503");
  isDown = false;
  await tell("ready");
  await tell("ready");
  expect(received).toEqual(["critical", "info"]);
});
