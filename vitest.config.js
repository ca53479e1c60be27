// Runs every test, or with `--mode quick` the quick ones. docs/testing.md describes the folders.

import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { CONTROLLERS_FOLDER, SLOW_TESTS, SlowFoldersFirst } from "./test/support/folders.ts";

/** One set of controllers runs at a time, as some of their ports are fixed. A rollout takes minutes. */
const WITH_CONTROLLERS = { maxWorkers: 1, maxConcurrency: 10, testTimeout: 3_600_000 };

const FILES_BY_MODE = {
  record: "test/support/released/record.ts",
  campaign: "test/campaign/long-run.ts",
  controllers: `${CONTROLLERS_FOLDER}/**/*.test.ts`,
};

export default defineConfig(({ mode }) => ({
  test: {
    include: [FILES_BY_MODE[mode] ?? "test/**/*.test.ts"],
    exclude: [
      ...(mode === "quick" ? SLOW_TESTS : []),
      ...(mode === "controllers" ? [] : [`${CONTROLLERS_FOLDER}/**`]),
      // These compare with other projects' files, which are not part of this repository.
      ...(process.env.FLEETWRIGHT_REFERENCE ? [] : ["test/**/upstream/**"]),
    ],
    globalSetup: "test/support/setup.ts",
    setupFiles: "test/support/after-each-file.ts",
    // A worker keeps the loaded source and its API server from one file to the next.
    isolate: false,
    // More workers than cores, because some tests only wait, as for a Lease to expire.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    sequence: { sequencer: SlowFoldersFirst },
    testTimeout: 90_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    ...(mode === "controllers" && WITH_CONTROLLERS),
  },
}));
