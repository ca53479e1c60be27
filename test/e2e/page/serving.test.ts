// Who may ask the web page's server for what, under `ui` and under `run --ui-listen`.

import { once } from "node:events";
import { get } from "node:http";
import { expect, test } from "vitest";
import { startUi } from "../../support/browser.ts";
import { fleetwright, start } from "../../support/cli.ts";
import { fleetInDirectory } from "../../support/in-directory.ts";
import { secret } from "../../support/objects.ts";
import { scratch } from "../../support/programs.ts";
import { clusterStatus, filesOf, repoWithStatuses, targetStatus } from "../../support/statuses.ts";

const reported = () =>
  repoWithStatuses([{ files: filesOf(targetStatus({ units: [clusterStatus("store-05")] })) }]).origin;

async function statusUnder(host, url) {
  const [response] = await once(get(url, { headers: { host } }), "response");
  return response.resume().statusCode;
}

test("it answers only under an address, localhost or an allowed name", async () => {
  const { url } = await startUi(reported(), "--allow-host", "fleet.example.com");
  const expected = {
    "localhost:9": 200,
    "[::1]:9": 200,
    "192.0.2.1": 200,
    "Fleet.example.com:443": 200,
    "other.example.com": 403,
    "localhost.example.com": 403,
    "127.0.0.1.example.com": 403,
    "fleet.example.com.example.org": 403,
  };
  for (const [host, status] of Object.entries(expected)) {
    for (const path of ["", "api/fleet"]) expect(await statusUnder(host, url + path), host).toBe(status);
  }
});

test("it only reads, serves only its own files, and sets a strict policy", async () => {
  const { url } = await startUi(reported());
  expect((await fetch(`${url}api/fleet`, { method: "POST" })).status).toBe(405);
  for (const path of ["..%2fmain.js", "main.js", "api/other", "metrics"])
    expect((await fetch(url + path)).status).toBe(404);

  const policy = (await fetch(url)).headers.get("content-security-policy");
  expect(policy).toMatch(/^default-src 'none'; .*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|http|data:/);
});

test("data that has not changed is not sent again", async () => {
  const { url } = await startUi(reported());
  const tag = (await fetch(`${url}api/fleet`)).headers.get("etag");
  expect((await fetch(`${url}api/fleet`, { headers: { "if-none-match": tag } })).status).toBe(304);
  expect((await fetch(`${url}api/hardware`, { headers: { "if-none-match": tag } })).status).toBe(200);
});

test("the daemon's FLEETWRIGHT_LISTEN does not move it off loopback", async () => {
  const { stdout } = await fleetwright(["ui", "--help"]);
  expect(stdout.replace(/\s+/g, " ")).toContain("where to serve the page (default: 127.0.0.1:8081)");
  expect(stdout).not.toContain("FLEETWRIGHT_LISTEN");
});

test("a repository that cannot be read, and an address in use, are told at the start", async () => {
  const missing = await fleetwright(["ui", "--repo", `${scratch()}/none`, "--listen", "127.0.0.1:0"]);
  expect(missing).toMatchObject({ code: 2, stdout: "" });

  const repo = reported();
  const taken = new URL((await startUi(repo)).url).host;
  const second = await start(["ui", "--repo", repo, "--listen", taken]).done;
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("Choose another address with --listen") });
});

test("the daemon serves it only when asked, apart from the webhook, and without a secret", async () => {
  const fleet = fleetInDirectory({ "login.yaml": secret("login", "default", { password: "value-in-git" }) });
  const daemon = await fleet.run("--ui-listen", "127.0.0.1:0");
  const { page } = daemon.logs().find(({ msg }) => msg === "started");
  const read = async (path) => (await fetch(page + path)).text();
  await expect.poll(() => fleet.status()?.state).toBe("synced");
  fleet.edit("Secret/default/login", (live) => Object.assign(live, { data: { password: btoa("value-by-hand") } }));

  const unit = "api/unit?target=default&id=Secret/default/login";
  await expect.poll(() => read(unit)).toContain("/data/password");
  await expect.poll(() => read("api/history")).toContain("/data/password");
  const served = (await Promise.all([unit, "api/history", "api/fleet", "api/overview"].map(read))).join();
  for (const value of ["value-in-git", "value-by-hand"]) {
    expect(served).not.toContain(value);
    expect(served).not.toContain(btoa(value));
  }
  expect([await daemon.probe("/"), await daemon.probe("/api/fleet")]).toEqual([404, 404]);
  expect((await fetch(`${page}webhook`)).status).toBe(404);
  expect((await daemon.stop()).code).toBe(0);

  const plain = await fleet.run();
  expect(plain.logs().find(({ msg }) => msg === "started").page).toBeUndefined();
});
