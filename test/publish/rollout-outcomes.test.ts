// When the outcome of a rollout is posted on its pull request, against the stand-ins for GitHub and GitLab.

import { describe, expect, test } from "vitest";
import { createConnections } from "../../src/lib/io/connections.ts";
import { createHttp } from "../../src/lib/io/http.ts";
import { openForge } from "../../src/publish/forge.ts";
import { rolloutOutcomes } from "../../src/publish/rollout-outcomes.ts";
import { FORGE_TOKEN, startForge } from "../support/forge.ts";

const MERGE = "a".repeat(40);

function statusWith(state, revision = MERGE) {
  const endedAt = ["running", "halted"].includes(state) ? undefined : "later";
  const clusters = [{ name: "Cluster/ns/a", state: "done" }];
  return {
    target: "ams",
    path: "",
    rollouts: [{ revision, state, message: "<b>@all</b>", startedAt: "then", endedAt, clusters }],
  };
}

describe.each(["github", "gitlab"])("on %s", (kind) => {
  async function connect(token = FORGE_TOKEN) {
    const server = Object.assign(await startForge(kind), { mergeCommit: MERGE });
    const site = { web: new URL(server.url), kind };
    const forge = openForge({ ...site, token: async () => token, http: createHttp(createConnections({})) });
    const announce = rolloutOutcomes({ forge, site }, "fleet-status");
    return {
      server,
      tell: (status, first) => announce({ target: "ams", status, first }, new AbortController().signal),
    };
  }

  test("a halt and the end share one comment, in which a controller's words stay text", async () => {
    const { server, tell } = await connect();
    await tell(statusWith("running"));
    expect(server.comments).toEqual([]);
    await tell(statusWith("halted"));
    expect(server.comments).toMatchObject([{ body: expect.stringContaining("has halted") }]);
    await tell(statusWith("done"));
    expect(server.comments).toMatchObject([{ body: expect.stringContaining("is done") }]);
    expect(server.comments[0].body).toContain("`<b>@all</b>`");
  });

  test("nothing is posted for a direct push, or for an outcome that an earlier run has seen", async () => {
    const { server, tell } = await connect();
    await tell(statusWith("done"), statusWith("done"));
    await tell(statusWith("done", "b".repeat(40)));
    expect(server.comments).toEqual([]);
  });

  test("a token that may not comment is reported once", async () => {
    const { tell } = await connect("another");
    await expect(tell(statusWith("done"))).rejects.toThrow("Check the token");
    await expect(tell(statusWith("done"))).resolves.toBeUndefined();
  });
});
