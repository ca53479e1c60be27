// Checks the daemon's webhook and notifications with a real Gitea.

import { createHmac } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { startDaemon } from "../../support/cli.ts";
import { useGitea } from "../../support/gitea.ts";
import { configMap } from "../../support/objects.ts";
import { hasGitea, listen, scratch } from "../../support/programs.ts";

const SECRET = "webhook-marker";

async function serveForTest(handler) {
  const server = createServer(handler);
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listen(server)}`;
}

describe.runIf(hasGitea)("with a real Gitea", () => {
  const gitea = useGitea();
  const run = (url, env) =>
    startDaemon(["--repo", url, "--directory", scratch(), "--interval", "1h"], {
      FLEETWRIGHT_GIT_TOKEN: gitea.token,
      ...env,
    });

  test("its own delivery brings a push in, and a change of state is notified", async () => {
    const [repo, notes] = [await gitea.createRepo({ "a.yaml": configMap("a") }), []];
    const url = await serveForTest(async (incoming, response) =>
      response.end(String(notes.push(await json(incoming)))),
    );
    const daemon = await run(repo.url, {
      FLEETWRIGHT_WEBHOOK_SECRET: SECRET,
      FLEETWRIGHT_NOTIFY_URL: `${url}/hook-marker`,
    });
    await expect.poll(() => notes.length).toBe(1);
    await repo.api("POST", "/hooks", {
      type: "gitea",
      active: true,
      events: ["push"],
      config: { url: `${daemon.url}/webhook`, content_type: "json", secret: SECRET },
    });
    const commit = repo.push({ "a.yaml": configMap("b") });
    await expect.poll(repo.status).toMatchObject({ appliedRevision: commit });
    repo.push({ "a.yaml": "[" });
    await expect.poll(() => notes.map(({ state }) => state)).toEqual(["synced", "invalid"]);
    expect([notes[1].text, daemon.stderr.includes("-marker")]).toEqual([
      expect.stringMatching(/^a\.yaml:\d+: .* default\/default is invalid/),
      false,
    ]);
  });

  test("hazard: a flood is merged into one fetch, and a bad delivery causes none", async () => {
    const repo = await gitea.createRepo({ "a.yaml": configMap("a") });
    let [fetches, gate] = [0, undefined];
    const front = await serveForTest(async (incoming, response) => {
      fetches++;
      await gate;
      const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      incoming.pipe(
        request(new URL(incoming.url, repo.url), { method: incoming.method, headers: incoming.headers }, relay),
      );
    });
    const daemon = await run(front + new URL(repo.url).pathname, { FLEETWRIGHT_WEBHOOK_SECRET: SECRET });
    await expect.poll(repo.status).toMatchObject({ state: "synced" });
    const deliver = async (headers, body = "{}", { url } = daemon) =>
      (await fetch(`${url}/webhook`, { method: "POST", headers, body })).status;
    const signed = (body) => ({
      "x-hub-signature-256": `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`,
    });
    const own = '{"ref": "refs/heads/fleet-status"}';
    const large = await deliver(signed(""), "a".repeat(6 << 20)).catch(() => 413);
    const refused = [
      await deliver(signed("other")),
      await deliver({ "x-gitlab-token": "wrong" }),
      await deliver({}),
      await deliver(signed(own), own),
      large,
    ];
    expect([...refused, await deliver(signed("{}"), "{}", await run(repo.url, {}))]).toEqual([
      401, 401, 401, 200, 413, 404,
    ]);

    const opener = new EventEmitter();
    [fetches, gate] = [0, once(opener, "open")];
    for (let count = 0; count < 1000; count++)
      expect(await deliver(count % 2 ? signed("{}") : { "x-gitlab-token": SECRET })).toBe(202);
    opener.emit("open");
    await expect.poll(() => fetches).toBe(2);
    await daemon.stop();
    expect(fetches).toBe(2);
  });
});
