// Checks what is fetched of the config branch, against real git.

import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { httpOn } from "../../../src/cli/wiring/network.ts";
import { openCommitStore } from "../../../src/source/commit-store.ts";
import { openConfigBranch } from "../../../src/source/config-branch.ts";
import { MAX_OBJECT_BYTES } from "../../../src/source/pack-file.ts";
import { openRemote } from "../../../src/source/remote.ts";
import { startGitServer } from "../../support/git-server.ts";
import { scratch, script } from "../../support/programs.ts";
import { createRepo, git } from "../../support/repo.ts";

const MOST_PACKS = 6;
const KILOBYTE = 1024;
const { signal } = new AbortController();

const TRANSPORTS = {
  HTTP: async (origin) => (await startGitServer(origin)).url,
  "a local path": (origin) => origin,
  // Over SSH, git sends only what a branch points at.
  SSH: (origin) => `git@server.invalid:${origin}`,
};

function branchAt(url, gitdir = scratch()) {
  const remote = openRemote(url, {
    http: () => ({ http: httpOn({}), token: async () => undefined }),
    ssh: () => ({ command: script("ssh", 'for last; do :; done; exec sh -c "git $(echo "$last" | cut -c5-)"') }),
  });
  const branch = openConfigBranch(openCommitStore(remote, gitdir, MOST_PACKS), { path: "", statusBranch: "status" });
  const packs = () => readdirSync(join(gitdir, "objects", "pack")).filter((file) => file.endsWith(".pack"));
  return {
    ...branch,
    packs,
    tip: () => branch.withTip(signal, async (commit) => commit),
    textAt: async (commit, path) => {
      const snapshot = await branch.snapshot(commit);
      return snapshot && Buffer.from(await snapshot.get(path).read()).toString();
    },
    fetchedBytes: () => packs().reduce((sum, file) => sum + statSync(join(gitdir, "objects", "pack", file)).size, 0),
  };
}

describe.each(Object.entries(TRANSPORTS))("over %s", (_, urlOf) => {
  test("a fetch brings neither history nor the files that are here already", async () => {
    const repo = createRepo({ "dropped.bin": randomBytes(500 * KILOBYTE), "kept.bin": randomBytes(100 * KILOBYTE) });
    repo.push({ "dropped.bin": null, "a.txt": "1" });
    const branch = branchAt(await urlOf(repo.origin));
    await branch.tip();
    const tip = repo.push({ "a.txt": "2" });
    expect(await branch.textAt(await branch.tip(), "a.txt")).toBe("2");
    expect([await branch.tip(), branch.fetchedBytes() < 110 * KILOBYTE]).toEqual([tip, true]);
  });

  test("an earlier commit is fetched when it is asked for, and one that is gone is lost", async () => {
    const repo = createRepo({ "a.txt": "first" });
    const gone = repo.push({ "a.txt": "gone" });
    git(repo.work, "reset", "--hard", repo.first);
    for (let count = 0; count < 20; count++) repo.push({ "a.txt": String(count) });
    const branch = branchAt(await urlOf(repo.origin));
    await branch.tip();
    expect([await branch.textAt(repo.first, "a.txt"), await branch.textAt(gone, "a.txt")]).toEqual([
      "first",
      undefined,
    ]);
  });
});

test("a commit that cannot be fetched just now does not pass for lost", async () => {
  const repo = createRepo({ "a.txt": "first" });
  repo.push({ "a.txt": "second" });
  const server = await startGitServer(repo.origin);
  const branch = branchAt(server.url);
  await branch.tip();
  server.cutsFetches = true;
  await expect(branch.snapshot(repo.first)).rejects.toThrow("Cannot fetch");
  server.cutsFetches = false;
  expect(await branch.textAt(repo.first, "a.txt")).toBe("first");
});

test("a file over the limit is refused, until a commit removes it", async () => {
  const repo = createRepo({ "a.txt": "first", "large.bin": Buffer.alloc(MAX_OBJECT_BYTES + 1) });
  const branch = branchAt(repo.origin);
  await expect(branch.tip()).rejects.toThrow("a file in it has 101 MiB, and the limit is 100 MiB");
  const tip = repo.push({ "large.bin": null });
  expect([await branch.tip(), await branch.snapshot(repo.first)]).toEqual([tip, undefined]);
});

test("every commit of the branch reads right, through reverts, rewrites, restarts and new clones", async () => {
  const text = (count) => `${"a line that stays, so that git sends a delta\n".repeat(50)}${count % 3}`;
  const [repo, gitdir] = [createRepo({ "a.txt": text(0) }), scratch()];
  let history = [{ commit: repo.first, count: 0 }];
  let branch = branchAt(repo.origin, gitdir);
  const step = fc.record({ action: fc.constantFrom("push", "push", "push", "rewrite", "restart"), back: fc.nat() });
  for (const [index, { action, back }] of fc.sample(step, { seed: 1, numRuns: 40, unbiased: true }).entries()) {
    if (action === "restart") branch = branchAt(repo.origin, gitdir);
    if (action === "rewrite") {
      git(repo.work, "update-ref", "-d", "HEAD");
      history = [];
    }
    history.push({ commit: repo.push({ "a.txt": text(index + 1) }), count: index + 1 });
    expect(await branch.textAt(await branch.tip(), "a.txt")).toBe(text(index + 1));
    expect(branch.packs().length).toBeLessThanOrEqual(MOST_PACKS);
    const earlier = history[back % history.length];
    expect(await branch.textAt(earlier.commit, "a.txt")).toBe(text(earlier.count));
  }
});
