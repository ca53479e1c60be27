// Takes example-repo/ through a series of commits, and compares all that is printed and stored with test/golden/.
// After a change that is meant to alter one of these files, run `npx vitest run golden --update` and read the diff.

import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fleetwright } from "../support/cli.ts";
import { ROOT, scratch } from "../support/programs.ts";
import { GIT_ENV, git } from "../support/repo.ts";

const GOLDEN = join(ROOT, "test", "golden");
const LIS_CLUSTER = "Cluster.anywhere.eks.amazonaws.com/clusters/lis-shop";

/** A fixed author and date give each commit the same id in every run. */
const FIXED_COMMIT = {
  ...GIT_ENV,
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_AUTHOR_DATE: "2026-01-01T00:00:00Z",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
  GIT_COMMITTER_DATE: "2026-01-01T00:00:00Z",
};

function replaceIn(file, from, to) {
  const text = readFileSync(file, "utf8");
  expect(text, file).toContain(from);
  writeFileSync(file, text.replaceAll(from, to));
}

/** Each step edits the working tree, and perhaps the live objects. */
const STEPS = {
  "1-first-sync": () => {},
  "2-upgrade-in-stages": ({ work }) => {
    replaceIn(work("fleetwright.yaml"), "context: ams-mgmt", "context: ams-mgmt\n      stage: 1");
    replaceIn(work("fleetwright.yaml"), "stage: 1", "stage: 1\n      rollout: { maxConcurrent: 1 }");
    replaceIn(work("fleetwright.yaml"), "context: lis-mgmt", "context: lis-mgmt\n      stage: 2");
    replaceIn(work("cloud/google.yaml"), "v1.33.4", "v1.33.5");
    replaceIn(work("cloud/tanzu.yaml"), "v1.32.3", "v1.33.1");
    replaceIn(work("cloud/tanzu.yaml"), "replicas: 2", "replicas: 4");
    replaceIn(work("sites/lis/site.yaml"), "LOG_LEVEL: info", "LOG_LEVEL: debug");
  },
  "3-hand-edits": ({ work, live }) => {
    replaceIn(work("fleetwright.yaml"), "\n      stage: 1\n      rollout: { maxConcurrent: 1 }", "");
    replaceIn(work("fleetwright.yaml"), "\n      stage: 2", "");
    replaceIn(live("ams/ConfigMap/platform/site.yaml"), "LOG_LEVEL: info", "LOG_LEVEL: error");
    replaceIn(live("ams/Deployment.apps/platform/image-server.yaml"), "replicas: 2", "replicas: 7");
    rmSync(live("ams/Service/platform/image-server.yaml"));
    rmSync(live("lis/Hardware.tinkerbell.org/eksa-system/lis-cp-04.yaml"));
  },
  "4-removals-are-held": ({ work }) => {
    replaceIn(work("sites/lis/clusters.csv"), "lis-shop,10.20.0.200,10.120.0.0/16,2\n", "");
    rmSync(work("sites/ams/site.yaml"));
    replaceIn(work("common/namespaces.yaml"), "name: platform", "name: tools");
  },
  "5-approved-teardown": ({ work }) => {
    replaceIn(work("common/namespaces.yaml"), "name: tools", "name: platform");
    const approvals = [`{ target: lis, delete: ${LIS_CLUSTER} }`, "{ target: lis, delete: Namespace/tools }"];
    replaceIn(work("fleetwright.yaml"), "  ignore:", `  approvals: [${approvals.join(", ")}]\n  ignore:`);
  },
  "6-broken-commit": ({ work, live }) => {
    replaceIn(work("sites/ams/hardware.csv"), "02:00:00:10:00:22", "02:00:00:10:00:21");
    replaceIn(work("cloud/google.yaml"), "v1.33.5", "v1.31.0");
    replaceIn(live("ams/Service/platform/image-server.yaml"), "app: image-server", "app: other");
  },
};

function createStory() {
  const [workTree, origin, directory, cache] = [scratch(), scratch(), scratch(), scratch()];
  const commit = (message) =>
    execFileSync("git", ["-C", workTree, "commit", "--allow-empty", "-qm", message], { env: FIXED_COMMIT });
  git(origin, "init", "--bare", "--initial-branch=main");
  git(workTree, "init", "--initial-branch=main");
  commit("Start");
  cpSync(join(ROOT, "example-repo"), workTree, { recursive: true });

  const placeholders = { WORK: workTree, ORIGIN: origin, LIVE: directory, CACHE: cache };
  function withoutWhatVaries(text) {
    let result = text
      .replace(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g, "UID")
      .replace(/\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?Z?/g, "TIME")
      .replace(/^index [\da-f]+\.\.[\da-f]+.*\n/gm, "");
    for (const [name, path] of Object.entries(placeholders)) result = result.replaceAll(path, name);
    return result;
  }

  async function transcriptOf(...args) {
    const { code, stdout, stderr } = await fleetwright(args);
    return withoutWhatVaries(`$ fleetwright ${args.join(" ")}\n${stdout}${stderr}[exit ${code}]\n`);
  }

  let storedBefore = new Set();
  /** One line for each header and entry. Only the lines that the step added or removed are shown. */
  function inventoryChanges() {
    const stored = new Set();
    for (const target of ["ams", "lis"]) {
      const [header, entries] = readFileSync(join(directory, target, ".fleetwright", "inventory"), "utf8").split("\n");
      for (const line of [header, ...JSON.parse(entries).map((entry) => JSON.stringify(entry))]) {
        stored.add(withoutWhatVaries(`${target} ${line}`));
      }
    }
    const removed = [...storedBefore].filter((line) => !stored.has(line)).map((line) => `- ${line}\n`);
    const added = [...stored].filter((line) => !storedBefore.has(line)).map((line) => `+ ${line}\n`);
    storedBefore = stored;
    return [...removed, ...added].join("");
  }

  async function play(name, edit) {
    edit({ work: (path) => join(workTree, path), live: (path) => join(directory, path) });
    git(workTree, "add", "--all");
    commit(name);
    git(workTree, "push", origin, "main");
    const beforeSync = await Promise.all([
      transcriptOf("validate", workTree, "--base", "HEAD~", "--format", "json"),
      ...["text", "json", "markdown"].map((format) =>
        transcriptOf("plan", workTree, "--base", "HEAD~", "--format", format),
      ),
      ...["text", "json"].map((format) => transcriptOf("diff", workTree, "--directory", directory, "--format", format)),
    ]);
    const synced = await transcriptOf("sync", "--repo", origin, "--directory", directory, "--cache-dir", cache);
    const statusCommit = git(origin, "show", "--format=%B", "--unified=1", "fleet-status");
    return {
      commands: [...beforeSync, synced, await transcriptOf("status", "--repo", origin)].join("\n"),
      inventory: inventoryChanges(),
      "status-branch": `${withoutWhatVaries(statusCommit)}\n`,
    };
  }

  return { play };
}

test("each commit prints and stores what the golden files hold", async () => {
  const story = createStory();
  for (const [name, edit] of Object.entries(STEPS)) {
    for (const [part, text] of Object.entries(await story.play(name, edit))) {
      await expect.soft(text).toMatchFileSnapshot(join(GOLDEN, name, `${part}.txt`));
    }
  }
});

test.each([
  ["validate.txt", ["validate"]],
  ["render.txt", ["render"]],
  ["render-list.txt", ["render", "--list"]],
])("the output for example-repo/ is that of %s", async (file, args) => {
  const { code, stdout } = await fleetwright([...args, join(ROOT, "example-repo")]);
  expect(code).toBe(0);
  await expect(stdout).toMatchFileSnapshot(join(GOLDEN, file));
});
