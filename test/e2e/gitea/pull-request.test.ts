// Comments on a pull request of a real Gitea, and sets a commit status there.

import { describe, expect, test, vi } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { useGitea } from "../../support/gitea.ts";
import { configMap } from "../../support/objects.ts";
import { hasGitea, scratch } from "../../support/programs.ts";

describe.runIf(hasGitea)("a real Gitea", () => {
  const gitea = useGitea();
  // Gitea takes in a push, and checks a pull request, in the background.
  const PATIENCE = { timeout: 30_000, interval: 300 };

  test("a pull request gets its comment and an update, and the merge a commit status", async () => {
    const repo = await gitea.createRepo({ "a.yaml": configMap("a") });
    const env = { FLEETWRIGHT_GIT_TOKEN: gitea.token };
    const forge = ["--repo", repo.url, "--forge", "gitea"];
    const comment = () => fleetwright(["comment", repo.work, "--base", repo.first, "--pr", "1", ...forge], env);
    repo.push({ "b.yaml": configMap("B") }, "feature");
    await vi.waitFor(() => repo.api("POST", "/pulls", { title: "More", head: "feature", base: "main" }), PATIENCE);
    expect((await comment()).code).toBe(1);
    const [{ body }] = await repo.api("GET", "/issues/1/comments");
    const source = await fetch(/\]\((http.*?)\)/.exec(body)[1].replace("/src/", "/raw/"), {
      headers: { authorization: `token ${gitea.token}` },
    });
    expect(await source.text()).toContain("name: B");
    repo.push({ "b.yaml": configMap("b") }, "feature");
    expect((await comment()).code).toBe(0);
    expect(await repo.api("GET", "/issues/1/comments")).toMatchObject([
      { body: expect.stringContaining("**1 unit changes") },
    ]);

    await vi.waitFor(() => repo.api("POST", "/pulls/1/merge", { Do: "merge" }), PATIENCE);
    await fleetwright(["sync", ...forge, "--commit-status", "--directory", scratch()], env);
    expect(await repo.api("GET", "/commits/main/statuses")).toMatchObject([
      { context: "fleetwright/default", status: "success" },
    ]);
  });
});
