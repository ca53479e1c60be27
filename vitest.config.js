import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These compare with other projects' files, which are not part of this repository.
    exclude: process.env.FLEETWRIGHT_REFERENCE ? [] : ["test/upstream/**"],
    globalSetup: "test/support/setup.ts",
    maxWorkers: 2,
    testTimeout: 90_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
  },
});
