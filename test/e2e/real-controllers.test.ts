// Checks that the tier with real controllers starts only where nobody else can reach them, and says when it is skipped.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/programs.ts";
import { requireOnlyLoopback } from "../support/real-controllers.ts";

const LOOPBACK = { lo: [{ internal: true }] };

test("the harness accepts loopback, and refuses any other interface", () => {
  expect(() => requireOnlyLoopback(LOOPBACK)).not.toThrow();
  expect(() => requireOnlyLoopback({ ...LOOPBACK, eth0: [{ internal: false }] })).toThrow(/would listen on eth0/);
});

test("without CONTROLLERS, the command succeeds and says that it was skipped", () => {
  const script = join(ROOT, "scripts", "test-controllers.sh");
  const result = spawnSync("/bin/sh", [script], { env: {}, encoding: "utf8" });
  expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining("SKIPPED") });
});
