// Runs preflight against stand-in BMCs on loopback.

import { createServer as createPlainServer } from "node:http";
import { Socket } from "node:net";
import { describe, expect, test } from "vitest";
import { checkAddress } from "../../../src/preflight/address.ts";
import { checkBmc } from "../../../src/preflight/bmc.ts";
import { PASSWORD, startBmc } from "../../support/bmc.ts";
import { fleetwright } from "../../support/cli.ts";
import { edited } from "../../support/editing.ts";
import { SITE } from "../../support/eksa.ts";
import { listenForTest } from "../../support/http-server.ts";
import { custom, secret } from "../../support/objects.ts";
import { freePort, programs } from "../../support/programs.ts";
import { createRepo, writeFiles } from "../../support/repo.ts";

const { signal } = new AbortController();

describe.runIf(programs.openssl)("against a stand-in BMC on loopback", () => {
  const check = ({ port }, more, timeoutMs = 20_000) =>
    checkBmc({ host: "127.0.0.1", port, login: { username: "admin", password: PASSWORD }, ...more }, timeoutMs, signal);

  test("it follows the links, reads the power state, and logs out", async () => {
    const bmc = await startBmc();
    expect(await check(bmc)).toMatchObject({ result: "ok", power: "on" });
    expect(bmc.calls).toEqual([
      "GET /redfish/v1/",
      "POST /sessions",
      "GET /systems",
      "GET /systems/a",
      "DELETE /sessions/1",
    ]);
  });

  test("with Basic authentication it opens no session, and systemName picks among several", async () => {
    const bmc = await startBmc({
      "/systems": { Members: ["a", "b"].map((name) => ({ "@odata.id": `/systems/${name}` })) },
    });
    expect(await check(bmc, { basicAuth: true, systemName: "b" })).toMatchObject({ result: "ok", power: "off" });
    expect(bmc.calls.filter((call) => !call.startsWith("GET"))).toEqual([]);
  });

  test("a refused login is not tried again", async () => {
    const bmc = await startBmc();
    expect((await check(bmc, { login: { username: "admin", password: "wrong" } })).result).toBe("bad-credentials");
    expect(bmc.calls).toEqual(["GET /redfish/v1/", "POST /sessions"]);
  });

  test("a link to another server is not followed", async () => {
    const other = await startBmc();
    const sessions = { "@odata.id": `https://127.0.0.1:${other.port}/sessions` };
    const bmc = await startBmc({
      "/redfish/v1/": { Systems: { "@odata.id": "/systems" }, Links: { Sessions: sessions } },
    });
    expect([(await check(bmc)).result, other.calls]).toEqual(["no-redfish", []]);
  });

  test("a redirect is followed on the same BMC, and to no other", async () => {
    const other = await startBmc();
    const moved = (to) =>
      startBmc({ "/systems": { movedTo: to }, "/systems/": { Members: [{ "@odata.id": "/systems/a" }] } });
    expect((await check(await moved("/systems/"))).result).toBe("ok");
    expect((await check(await moved(`https://127.0.0.1:${other.port}/systems`))).result).toBe("no-redfish");
    expect(other.calls).toEqual([]);
  });

  test("a session that the BMC names by its host name is closed on the BMC itself", async () => {
    const bmc = await startBmc({}, "https://bmc.invalid/sessions/1");
    await check(bmc);
    expect(bmc.calls.at(-1)).toBe("DELETE /sessions/1");
  });

  test("it tells apart a closed port, plain HTTP, no Redfish and silence, and still logs out", async () => {
    const hanging = await startBmc({ "/systems": "hang" });
    const results = [
      await check({ port: await freePort() }),
      await check({ port: await listenForTest(createPlainServer()) }),
      await check(await startBmc({ "/redfish/v1/": "<html>" })),
      await check(hanging, {}, 2000),
    ];
    expect([results.map(({ result }) => result), hanging.calls.at(-1)]).toEqual([
      ["unreachable", "tls-failure", "no-redfish", "unreachable"],
      "DELETE /sessions/1",
    ]);
  });

  test("the command contacts only what is allowed and new, and shows no password", async () => {
    const bmc = await startBmc();
    const machine = (name, password) => [
      custom("bmc.tinkerbell.org/v1alpha1", "Machine", [name, "eksa-system"], {
        connection: {
          host: "127.0.0.1",
          insecureTLS: true,
          authSecretRef: { name },
          providerOptions: { redfish: { port: bmc.port } },
        },
      }),
      secret(name, "eksa-system", { username: "admin", password }),
    ];
    const repo = createRepo({ "a.yaml": machine("a", PASSWORD) });
    writeFiles(repo.work, { "b.yaml": machine("b", "MARKER-wrong") });
    const run = (range, ...more) => fleetwright(["preflight", repo.work, "--allow-network", range, ...more]);
    const results = ({ stdout }) => JSON.parse(stdout).checks.map(({ subject, result }) => `${subject} ${result}`);

    expect([results(await run("127.0.0.2/32", "--format", "json")), bmc.calls]).toEqual([
      ["a skipped", "b skipped"],
      [],
    ]);
    expect(results(await run("127.0.0.1/32", "--format", "json", "--base", "HEAD"))).toEqual(["b bad-credentials"]);
    const { code, stdout } = await run("127.0.0.1/32");
    expect([code, stdout.includes("MARKER")]).toEqual([1, false]);
    expect(stdout).toMatch(/^ok {2}a at 127\.0\.0\.1: power on\nb\.yaml.*1 of 2 checks passed/s);
  });
});

test("an address is in use if it answers or refuses, and free if it stays silent", async () => {
  const [open, closed] = [await listenForTest(createPlainServer()), await freePort()];
  const toPort = (port) => () => new Socket().connect(port, "127.0.0.1");
  const results = await Promise.all(
    [toPort(open), toPort(closed), () => new Socket()].map((connect) => checkAddress("127.0.0.1", signal, connect)),
  );
  expect(results.map(({ result }) => result)).toEqual(["in-use", "in-use", "ok"]);
});

test("only a new cluster's addresses are probed, and Tinkerbell's only if it manages itself", async () => {
  const repo = createRepo(SITE);
  writeFiles(
    repo.work,
    edited(SITE, { new: SITE["cluster.yaml"], "new/metadata/name": "edge", "new/managementCluster": undefined }),
  );
  // The range holds none of the fixture's addresses, so nothing is contacted.
  const { stdout } = await fleetwright([
    "preflight",
    repo.work,
    "--allow-network",
    "127.0.0.1/32",
    "--base",
    "HEAD",
    "--format",
    "json",
  ]);
  expect(JSON.parse(stdout).checks.map(({ subject, result }) => `${subject}: ${result}`)).toEqual([
    "the endpoint of edge: skipped",
    "the tinkerbellIP of edge: skipped",
  ]);
});
