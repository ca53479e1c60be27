// The benchmarks borrow the tests' servers and repositories, so they run in the same runner.

import { tmpdir } from "node:os";
import { defineConfig } from "vitest/config";
import testConfig from "../vitest.config.js";

// The tests keep their files in memory unless TMPDIR is set. A measurement must include the disk.
process.env.TMPDIR = tmpdir();

export default defineConfig((context) => ({
  test: {
    ...testConfig(context).test,
    include: ["bench/*.bench.ts"],
    isolate: true,
    maxWorkers: 1,
    testTimeout: 3_600_000,
    disableConsoleIntercept: true,
    expect: { poll: { timeout: 300_000, interval: 200 } },
  },
}));
