// Reads and restores what earlier releases have stored. Each folder in test/fixtures/released/ is one release.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ROOT } from "../programs.ts";
import { createRepo, GIT_ENV, git } from "../repo.ts";

export const RELEASES_FOLDER = join(ROOT, "test", "fixtures", "released");

/** Fields that hold sentences for people. A later version may reword them. */
const PROSE = new Set(["message", "fix", "reason", "reasons", "detail", "permissions"]);

export function releases() {
  return readdirSync(RELEASES_FOLDER);
}

export function readFixture(release, path) {
  return readFileSync(join(RELEASES_FOLDER, release, path), "utf8");
}

export function readJsonFixture(release, path) {
  return JSON.parse(readFixture(release, path));
}

/** A repository from a fast-import stream. The commits get the ids that they had, which the inventories name. */
export function restoreRepo(stream) {
  const repo = createRepo();
  execFileSync("git", ["-C", repo.origin, "fast-import", "--quiet"], { input: stream, env: GIT_ENV });
  return repo;
}

export function statusTip(repo) {
  return git(repo.origin, "rev-parse", "fleet-status");
}

/** The first sync may add what the release did not report, such as the versions that run. The next has no news. */
export async function expectStatusAtRest(repo, syncAgain) {
  const tip = statusTip(repo);
  await syncAgain();
  expect(statusTip(repo), "no second status commit").toBe(tip);
}

/** For toMatchObject: every field of the released JSON with its value, but any text where that had prose. */
export function allowingRewording(released, isProse = false) {
  if (typeof released === "string" && isProse) return expect.any(String);
  if (Array.isArray(released)) return released.map((item) => allowingRewording(item, isProse));
  if (typeof released !== "object" || released === null) return released;
  return Object.fromEntries(
    Object.entries(released).map(([key, value]) => [key, allowingRewording(value, PROSE.has(key))]),
  );
}
