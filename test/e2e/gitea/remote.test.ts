// Fetches from a real Gitea, and pushes the status branch to it.

import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fleetwright, startDaemon } from "../../support/cli.ts";
import { useGitea } from "../../support/gitea.ts";
import { startForwardProxy, startPackCutter, startTlsFront } from "../../support/network.ts";
import { configMap } from "../../support/objects.ts";
import { certificate, freePort, hasGitea, scratch } from "../../support/programs.ts";
import { filesBelow } from "../../support/repo.ts";

describe.runIf(hasGitea)("a real Gitea", () => {
  const gitea = useGitea();
  const atPort = (url, port) => url.replace(`:${gitea.port}/`, `:${port}/`);

  async function hosted() {
    const repo = await gitea.createRepo({ "a.yaml": configMap("a"), "b.yaml": configMap("b") });
    const home = scratch();
    const flags = ["--repo", repo.url, "--directory", join(home, "live"), "--cache-dir", join(home, "cache")];
    const sync = (extra = [], env = {}) =>
      fleetwright(["sync", ...flags, ...extra], { FLEETWRIGHT_GIT_TOKEN: gitea.token, ...env });
    return {
      ...repo,
      home,
      flags,
      sync,
      live: () => readdirSync(join(home, "live", "default", "ConfigMap", "default")),
    };
  }

  test("over HTTPS with a private CA, directly and through a proxy", async () => {
    const repo = await hosted();
    const tls = certificate(scratch(), "front");
    const url = atPort(repo.url, await startTlsFront(gitea.port, tls)).replace("http:", "https:");
    expect(await repo.sync(["--repo", url])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--git-ca-file"),
    });
    expect((await repo.sync(["--repo", url, "--git-ca-file", tls.certFile])).code).toBe(0);

    const proxy = await startForwardProxy([url, repo.url]);
    const commit = repo.push({ "b.yaml": null });
    expect(
      (await repo.sync(["--repo", url], { HTTPS_PROXY: proxy.url, FLEETWRIGHT_GIT_CA_FILE: tls.certFile })).code,
    ).toBe(0);
    expect([(await repo.status()).appliedRevision, new Set(proxy.seen)]).toEqual([
      commit,
      new Set([new URL(url).host]),
    ]);
    expect(await repo.sync([], { http_proxy: proxy.url })).toMatchObject({ code: 0, stderr: "" });
    expect(proxy.seen.at(-1)).toContain(repo.url);
  });

  test.each([
    ["a wrong token", () => [[], { FLEETWRIGHT_GIT_TOKEN: "wrong" }], /access denied.*FLEETWRIGHT_GIT_TOKEN/],
    ["a missing branch", () => [["--branch", "nope"]], /no branch "nope".*main/],
    ["a missing repository", ({ url }) => [["--repo", url.replace("fleet-", "none-")]], /not found/],
    ["a server that is down", async ({ url }) => [["--repo", atPort(url, await freePort())]], /ECONNREFUSED/],
  ])("%s gets one clear line and exit 2", async (_, given, message) => {
    const repo = await hosted();
    const { code, stderr } = await repo.sync(...(await given(repo)));
    expect([code, stderr.trimEnd().split("\n")]).toEqual([2, [expect.stringMatching(message)]]);
  });

  test("hazard: a fetch that is cut deletes nothing, and the next one works", async () => {
    const repo = await hosted();
    await repo.sync();
    const cut = await repo.sync(["--repo", atPort(repo.url, await startPackCutter(gitea.port))]);
    expect([cut.code, cut.stderr, repo.live()]).toEqual([
      2,
      expect.stringContaining("Cannot fetch"),
      ["a.yaml", "b.yaml"],
    ]);
    expect((await repo.sync()).code).toBe(0);
  });

  test("hazard: a password in the URL is used, and appears in no output or file", async () => {
    const repo = await hosted();
    const url = repo.url.replace("//", `//ops:${gitea.token}@`);
    const withUrl = (given, ...more) => repo.sync(["--repo", given, ...more], { FLEETWRIGHT_GIT_TOKEN: "" });
    const results = [
      await withUrl(url),
      await withUrl(url, "--branch", "nope"),
      await withUrl(atPort(url, await freePort())),
      await withUrl(atPort(url, "x")),
    ];
    expect(results.map(({ code }) => code)).toEqual([0, 2, 2, 2]);
    expect(JSON.stringify([results, await repo.status(), filesBelow(repo.home)])).not.toContain(gitea.token);
  });

  test("the daemon keeps trying with a wrong token, reads its file again, and then polls", async () => {
    const repo = await hosted();
    const tokenFile = join(repo.home, "token");
    writeFileSync(tokenFile, "wrong\n");
    const daemon = await startDaemon([...repo.flags, "--interval", "200ms"], { FLEETWRIGHT_GIT_TOKEN_FILE: tokenFile });
    await expect.poll(() => daemon.stderr).toContain("access denied");
    expect([await daemon.probe("/healthz"), await daemon.probe("/readyz")]).toEqual([200, 503]);
    writeFileSync(tokenFile, `${gitea.token}\n`);
    await expect.poll(repo.status).toMatchObject({ state: "synced" });
    const commit = repo.push({ "b.yaml": null });
    await expect.poll(repo.status).toMatchObject({ appliedRevision: commit });
    expect([repo.live(), daemon.logs().filter(({ level }) => level >= 50).length]).toEqual([["a.yaml"], 1]);
  });

  test("names and values from users stay text on the page that Gitea renders", async () => {
    const repo = await hosted();
    const hostile = "<img src=x> [a](http://a.example) www.a.example @ops #1 `b` | *c* :tada: \\|";
    repo.push({
      [`${hostile.replaceAll("/", "")}.yaml`]: configMap("c", undefined, { [hostile]: "" }),
      "`d`.yaml": configMap("D"),
    });
    await repo.sync();
    const html = await gitea.api("POST", "/markdown", {
      Mode: "comment",
      Text: await repo.show("targets/default/README.md"),
    });
    const [errorTable] = /<table>.*?<\/table>/s.exec(html);
    expect(new Set(errorTable.match(/(?<=<)\w+/g))).toEqual(
      new Set(["table", "thead", "tbody", "tr", "th", "td", "code", "a", "br", "strong"]),
    );
    expect([/<td>/g, /<a /g, /<strong>/g].map((tag) => errorTable.match(tag).length)).toEqual([6, 2, 2]);
    expect(errorTable).toContain("| *c*");
  });
});
