// Measures what a sync pays for things that are not the fleet's: git's history, and other people's Secrets.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import pMap from "p-map";
import { onTestFinished, test } from "vitest";
import { startControlPlane } from "../test/support/control-plane.ts";
import { secret } from "../test/support/objects.ts";
import { scratch } from "../test/support/programs.ts";
import { createRepo, GIT_ENV, git } from "../test/support/repo.ts";
import { workloads } from "./fleets.ts";
import { compare, oursWithMemory } from "./measure.ts";

const FILE_BYTES = 10 * 2 ** 20;

/** A repository of 100 objects, whose earlier commits each had one of these contents in a file. */
function repoAfter(contents) {
  const repo = createRepo();
  for (const folder of [repo.work, repo.origin]) git(folder, "config", "core.compression", "0");
  const commits = contents.flatMap((content) => [
    Buffer.from(
      `commit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata 0\nM 644 inline old.bin\ndata ${content.length}\n`,
    ),
    content,
  ]);
  const input = Buffer.concat(commits);
  execFileSync("git", ["-C", repo.work, "fast-import", "--quiet", "--big-file-threshold=1m"], { input, env: GIT_ENV });
  repo.push(workloads(100, "shop"));
  return repo;
}

test("history", async () => {
  const firstSync =
    ({ origin }) =>
    () =>
      oursWithMemory(
        "sync",
        "--repo",
        origin,
        "--cache-dir",
        scratch(),
        "--directory",
        scratch(),
        "--status-branch",
        randomBytes(4).toString("hex"),
      );
  await compare("First sync of 100 objects", {
    "the tip alone": firstSync(repoAfter([])),
    "1 GB of dropped files": firstSync(repoAfter(Array.from({ length: 100 }, () => randomBytes(FILE_BYTES)))),
    "20,000 commits": firstSync(repoAfter(Array.from({ length: 20_000 }, (_, count) => Buffer.from(String(count))))),
  });
});

test("others' Secrets", async () => {
  const cluster = await startControlPlane();
  onTestFinished(cluster.stop);
  const { origin } = createRepo({
    "ours.yaml": ["default", "kube-public"].map((ns) => secret("ours", ns, { key: "a" })),
  });
  const sync = oursWithMemory("sync", "--repo", origin, "--kubeconfig", cluster.kubeconfig);
  await compare("A sync of two Secrets in two namespaces", { alone: sync });
  const data = { release: randomBytes(500_000).toString("base64") };
  const create = (name) => cluster.create("/api/v1/namespaces/default/secrets", { metadata: { name }, data });
  await pMap(
    Array.from({ length: 1000 }, (_, count) => `theirs-${count}`),
    create,
    { concurrency: 4 },
  );
  await compare("The same", { "beside 500 MB of others": sync });
});
