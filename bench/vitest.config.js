import { defineConfig } from "vitest/config";
import tests from "../vitest.config.js";

// The benchmarks borrow the tests' servers and repositories, so they run in the same runner.
export default defineConfig({
  test: {
    ...tests.test,
    include: ["bench/*.bench.ts"],
    maxWorkers: 1,
    testTimeout: 3_600_000,
    disableConsoleIntercept: true,
    expect: { poll: { timeout: 300_000, interval: 200 } },
  },
});
