// Comments on a pull request of a real Gitea, and sets a commit status there.

import { describe, expect, test, vi } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { useGitea } from "../../support/gitea.ts";
import { capiCluster, configMap, settings } from "../../support/objects.ts";
import { hasGitea, scratch } from "../../support/programs.ts";

describe.runIf(hasGitea)("a real Gitea", () => {
  const gitea = useGitea();
  // Gitea takes in a push, and checks a pull request, in the background.
  const PATIENCE = { timeout: 30_000, interval: 300 };

  test("a pull request gets its comment and an update, and the merge a commit status, with the least tokens", async () => {
    const repo = await gitea.createRepo({ "a.yaml": configMap("a") });
    const env = { FLEETWRIGHT_GIT_TOKEN: await gitea.tokenWith("write:repository") };
    const forComments = { FLEETWRIGHT_FORGE_TOKEN: await gitea.tokenWith("write:issue") };
    const forge = ["--repo", repo.url, "--forge", "gitea"];
    const comment = () => fleetwright(["comment", repo.work, "--base", repo.first, "--pr", "1", ...forge], forComments);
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
    const [{ id }] = await repo.api("GET", "/issues/1/comments");
    expect((await repo.api("GET", `/issues/comments/${id}/reactions`)) ?? []).toEqual([]);

    await vi.waitFor(() => repo.api("POST", "/pulls/1/merge", { Do: "merge" }), PATIENCE);
    await fleetwright(["sync", ...forge, "--commit-status", "--directory", scratch()], env);
    expect(await repo.api("GET", "/commits/main/statuses")).toMatchObject([
      { context: "fleetwright/default", status: "success" },
    ]);
  });

  test("a repository that has been renamed is still synced, and gets its commit status", async () => {
    const repo = await gitea.createRepo({ "a.yaml": configMap("a") });
    await repo.api("PATCH", "", { name: "renamed" });
    const flags = ["--repo", repo.url, "--forge", "gitea", "--commit-status", "--directory", scratch()];
    expect(await fleetwright(["sync", ...flags], { FLEETWRIGHT_GIT_TOKEN: gitea.token })).toMatchObject({
      code: 0,
      stderr: "",
    });
    expect(await repo.api("GET", "/commits/main/statuses")).toMatchObject([{ status: "success" }]);
  });

  test("the outcome of a rollout is posted once on the pull request that was merged", async () => {
    const closed = settings({ targets: [{ name: "default", windows: [{ start: "0 0 29 2 *", duration: "1m" }] }] });
    const shop = (version) => ({ "shop.yaml": capiCluster("shop", "retail", { version }) });
    const repo = await gitea.createRepo({ ...closed, ...shop("v1.33.1") });
    const flags = ["--repo", repo.url, "--forge", "gitea", "--commit-status", "--directory", scratch()];
    const token = await gitea.tokenWith("write:repository", "write:issue");
    const sync = () => fleetwright(["sync", ...flags], { FLEETWRIGHT_GIT_TOKEN: token });
    async function merge(number, changes) {
      repo.push(changes, `change-${number}`);
      const pull = { title: "Change", head: `change-${number}`, base: "main" };
      await vi.waitFor(() => repo.api("POST", "/pulls", pull), PATIENCE);
      await vi.waitFor(() => repo.api("POST", `/pulls/${number}/merge`, { Do: "merge" }), PATIENCE);
      await sync();
    }

    await sync();
    await merge(1, shop("v1.34.0"));
    expect(await repo.api("GET", "/issues/1/comments")).toEqual([]);
    await merge(2, shop("v1.33.1"));
    await sync();
    expect(await repo.api("GET", "/issues/1/comments")).toMatchObject([
      { body: expect.stringContaining("The rollout on default was cancelled") },
    ]);
    expect(await repo.api("GET", "/issues/2/comments")).toEqual([]);
  });
});
