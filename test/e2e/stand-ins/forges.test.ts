// Checks comments, commit statuses and notifications against peers that are busy, moved or strict.

import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { httpOn } from "../../../src/cli/wiring/network.ts";
import { openForge } from "../../../src/publish/forge.ts";
import { commitStatuses } from "../../../src/publish/notifiers.ts";
import { deliver } from "../../../src/publish/receiver.ts";
import { siteOf } from "../../../src/report/links.ts";
import { fleetwright } from "../../support/cli.ts";
import { FORGE_TOKEN, startForge } from "../../support/forge.ts";
import { serveForTest } from "../../support/http-server.ts";
import { configMap } from "../../support/objects.ts";
import { scratch } from "../../support/programs.ts";
import { createRepo } from "../../support/repo.ts";

const { signal } = new AbortController();
const clientOf = (url, kind) => openForge({ ...siteOf(url, kind), token: async () => FORGE_TOKEN, http: httpOn({}) });
const comment = (url) => clientOf(url, "github").upsertComment(7, "<!-- ours -->", "text", signal);

describe.each(["GET", "POST"])("a passing failure of the first %s", (method) => {
  test.each([
    ["a secondary rate limit", (response) => response.writeHead(403, { "retry-after": "0" }).end()],
    ["a spent quota", (response) => response.writeHead(403, { "x-ratelimit-remaining": "0" }).end()],
    ["a 429", (response) => response.writeHead(429).end()],
    ["a 502", (response) => response.writeHead(502).end("<html>")],
    ["a broken connection", (response) => response.destroy()],
  ])("by %s leaves one comment", async (_, fail) => {
    const forge = await startForge("github");
    forge.intercept = (request, response) => {
      if (request.method !== method) return false;
      forge.intercept = undefined;
      return fail(response);
    };
    await comment(forge.url);
    expect([forge.intercept, forge.comments.length]).toEqual([undefined, 1]);
  });
});

test("a limit that lasts for an hour is reported at once, with the forge's reason", async () => {
  const url = await serveForTest((_, response) =>
    response.writeHead(403, { "retry-after": "3600" }).end('{"message": "API rate limit exceeded"}'),
  );
  await expect(comment(`${url}/ops/fleet`)).rejects.toThrow(/\(HTTP 403\): API rate limit exceeded\.$/);
});

test("a forge that redirects to another host is not followed", async () => {
  const other = await startForge("github");
  const old = await serveForTest(({ url }, response) =>
    response.writeHead(307, { location: other.origin + url }).end(),
  );
  await expect(comment(`${old}/ops/fleet`)).rejects.toThrow(`it redirects to ${other.origin}`);
  expect(other.comments).toEqual([]);
});

describe.each([
  ["github", "error"],
  ["gitlab", "canceled"],
])("on %s", (kind, overtaken) => {
  const pending = (revision) => ({ revision, state: "waiting", message: "Waiting 🚀", units: [] });
  async function announcer() {
    const forge = await startForge(kind);
    const announce = commitStatuses(
      { forge: clientOf(forge.url, kind), site: siteOf(forge.url, kind) },
      "fleet-status",
    );
    return {
      announce: (revision, more) => announce({ target: "a", revision, status: pending(revision), ...more }, signal),
      sent: () => forge.statuses.map(({ commit, state }) => `${commit} ${state}`),
    };
  }

  test("a commit that is overtaken while pending gets a last status", async () => {
    const { announce, sent } = await announcer();
    for (const revision of ["old", "new", "new"]) await announce(revision);
    expect(sent()).toEqual(["old pending", `old ${overtaken}`, "new pending"]);
  });

  test("so does one that an earlier run has left pending, but not one that had failed", async () => {
    const { announce, sent } = await announcer();
    await announce("new", { first: pending("old") });
    await announce("new", { target: "b", first: { ...pending("bad"), state: "failed" } });
    expect(sent()).toEqual([`old ${overtaken}`, "new pending", "new pending"]);
  });
});

test("GitLab under a path is found through its job's variables, or --forge-api-url", async () => {
  const [forge, repo] = [await startForge("gitlab", "/gitlab"), createRepo({ "a.yaml": configMap("a") })];
  const env = { FLEETWRIGHT_FORGE_TOKEN: FORGE_TOKEN };
  const job = { CI_MERGE_REQUEST_IID: "7", CI_MERGE_REQUEST_PROJECT_URL: forge.url, CI_API_V4_URL: forge.api };
  await fleetwright(["comment", repo.work, "--base", "HEAD"], { ...env, ...job });
  expect(forge.comments).toHaveLength(1);

  const flags = ["--repo", repo.origin, "--directory", scratch(), "--commit-status", "--forge", "gitlab"];
  const sync = (...more) => fleetwright(["sync", ...flags, "--forge-url", forge.url, ...more], env);
  expect((await sync()).stderr).toContain("give --forge-api-url");
  await sync("--forge-api-url", forge.api);
  expect(forge.statuses.at(-1)).toMatchObject({ state: "success" });
});

describe("a notification", () => {
  const message = { text: "news", severity: "info" };

  test("goes with its text alone to a chat that refuses other fields", async () => {
    const accepted = [];
    const url = await serveForTest(async (request, response) => {
      const body = JSON.parse(await text(request));
      const isPlain = Object.keys(body).length === 1;
      if (isPlain) accepted.push(body);
      response.writeHead(isPlain ? 200 : 400).end();
    });
    await deliver(httpOn({}), url, message, signal);
    expect(accepted).toEqual([{ text: "news" }]);
  });

  test("that is refused has the reason passed on, without any part of the URL", async () => {
    const url = await serveForTest((request, response) =>
      response.writeHead(404, { "content-type": "text/plain" }).end(`no_service at ${request.url}`),
    );
    await expect(deliver(httpOn({}), `${url}/MARKER-path?key=MARKER-key`, message, signal)).rejects.toThrow(
      "(HTTP 404): no_service at (hidden)?key=(hidden).",
    );
  });
});
