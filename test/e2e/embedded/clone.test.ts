// Checks the cached clone against real git over HTTP.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { httpOn } from "../../../src/cli/wiring/network.ts";
import { openClone } from "../../../src/source/clone.ts";
import { openRemote } from "../../../src/source/remote.ts";
import { startGitServer } from "../../support/git-server.ts";
import { scratch } from "../../support/programs.ts";
import { createRepo, git } from "../../support/repo.ts";

const MOST_PACKS = 4;
const { signal } = new AbortController();

async function followed() {
  const [repo, gitdir] = [createRepo({ "first.txt": "first" }), scratch()];
  const server = await startGitServer(repo.origin);
  const remote = openRemote(server.url, { http: () => ({ http: httpOn({}), token: async () => undefined }) });
  const open = () => openClone(remote, gitdir, { shallow: false, mostPacks: MOST_PACKS });
  let clone = open();
  let commits = 0;
  const fetch = (tip) => clone.repairing(() => clone.fetch("main", tip, signal));
  const commit = () => repo.push({ "count.txt": String(++commits) });
  const objects = (folder, tip) => git(folder, "rev-list", "--objects", tip);
  await fetch(repo.first);
  return {
    packs: () => readdirSync(join(gitdir, "objects", "pack")).filter((file) => file.endsWith(".pack")),
    storedObjects: () => Number(/in-pack: (\d+)/.exec(git(gitdir, "count-objects", "--verbose"))[1]),
    async push() {
      const tip = commit();
      expect(await fetch(tip)).toBe(tip);
      expect(objects(gitdir, tip)).toBe(objects(repo.origin, tip));
    },
    async cutFetch() {
      server.cutsFetches = true;
      await expect(fetch(commit())).rejects.toThrow("Cannot fetch");
      server.cutsFetches = false;
    },
    rewrite: () => git(repo.work, "update-ref", "-d", "HEAD"),
    restart() {
      clone = open();
    },
  };
}

test("recent packs become one, without fetching older history again", async () => {
  const world = await followed();
  const [first] = world.packs();
  for (let count = 0; count < MOST_PACKS; count++) await world.push();
  expect(world.packs()).toHaveLength(2);
  expect(world.packs()).toContain(first);
  // A commit, a tree and a file each, and none twice.
  expect(world.storedObjects()).toBe(3 * (1 + MOST_PACKS));
});

test("the clone has few packs and the tip's whole history, through rewrites, restarts and cut fetches", async () => {
  const world = await followed();
  const step = fc.constantFrom("push", "push", "push", "push", "cutFetch", "rewrite", "restart");
  for (const name of fc.sample(step, { seed: 1, numRuns: 80, unbiased: true })) {
    await world[name]();
    expect(world.packs().length).toBeLessThanOrEqual(MOST_PACKS);
  }
});
