// A config branch that is kept in memory, for tests that run real passes without git.

import { followCommits } from "../../src/controller/commits.ts";
import { SYSTEM_CLOCK } from "../../src/lib/io/system-clock.ts";
import { NO_LOG } from "../../src/lib/log.ts";
import { GUARDS } from "../../src/plan/guards/index.ts";
import { createRedactor } from "../../src/report/redact.ts";
import { snapshotOf } from "./check.ts";

/** The commits are called "0", "1" and so on. `dependencies` are those of a pass that reads this branch. */
export function branchInMemory(loader) {
  const snapshots = [];
  const branch = {
    withTip: (_, use) => use(String(snapshots.length - 1)),
    snapshot: async (commit) => snapshots[commit],
    read: async () => ({}),
  };
  const commits = followCommits(loader, branch, { path: "", clock: SYSTEM_CLOCK });
  return {
    /** `files` are all the files of the commit. */
    commit: (files) => snapshots.push(snapshotOf(files)),
    latest: commits.latest,
    dependencies: passDependencies(loader, commits),
  };
}

/** What a pass needs in order to read these commits, with every guard on. */
export function passDependencies(loader, commits) {
  return {
    loader,
    loadCommit: commits.load,
    earlierCommits: commits.earlier,
    guards: GUARDS,
    redactor: createRedactor(),
    clock: SYSTEM_CLOCK,
    log: NO_LOG,
    path: "",
  };
}
