// Checks each way to reach a real API server, and that secrets stay hidden.

import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { answer } from "../../support/api-proxy.ts";
import { fleetwright } from "../../support/cli.ts";
import { TOKENS, useControlPlane, writeKubeconfig } from "../../support/control-plane.ts";
import { startForwardProxy } from "../../support/network.ts";
import { configMap, csv, row, secret } from "../../support/objects.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { freePort, hasCluster, scratch } from "../../support/programs.ts";
import { filesBelow, git } from "../../support/repo.ts";

describe.runIf(hasCluster)("reaching a real API server", () => {
  const cluster = useControlPlane();
  const oneObject = () => fleetOn(cluster, (ns) => ({ "c.yaml": configMap("c", ns) }));

  test("by client certificate, by token file, and through the kubeconfig's proxy", async () => {
    const { certFile, keyFile } = cluster.clientCertificate;
    const tokenFile = join(scratch(), "token");
    writeFileSync(tokenFile, `${TOKENS.tool}\n`);
    const proxy = await startForwardProxy([cluster.server]);
    for (const kubeconfig of [
      writeKubeconfig(cluster.access, { "client-certificate": certFile, "client-key": keyFile }),
      writeKubeconfig(cluster.access, { tokenFile }),
      writeKubeconfig({ ...cluster.access, "proxy-url": proxy.url }),
    ]) {
      const fleet = await oneObject();
      expect(await fleet.sync("--kubeconfig", kubeconfig)).toMatchObject({ code: 0, stderr: "" });
      expect(await fleet.live("configmaps", "c")).toBeDefined();
    }
    expect(proxy.seen.length).toBeGreaterThan(0);
  });

  test("by an exec plugin, which runs once for many requests", async () => {
    const calls = join(scratch(), "calls");
    const credential = {
      apiVersion: "client.authentication.k8s.io/v1",
      kind: "ExecCredential",
      status: { token: TOKENS.tool },
    };
    const script = `fs.appendFileSync(${JSON.stringify(calls)}, "x"); console.log(${JSON.stringify(JSON.stringify(credential))})`;
    const kubeconfig = writeKubeconfig(cluster.access, { exec: { command: process.execPath, args: ["-e", script] } });
    expect((await (await oneObject()).sync("--kubeconfig", kubeconfig)).code).toBe(0);
    expect(readFileSync(calls, "utf8")).toBe("x");
  });

  test("through a KUBECONFIG of several files, in which the first wins", async () => {
    const fleet = await oneObject();
    const dead = { server: `https://127.0.0.1:${await freePort()}` };
    const KUBECONFIG = [
      join(scratch(), "missing"),
      cluster.kubeconfig,
      writeKubeconfig(dead),
      writeKubeconfig(dead, {}, "other"),
    ].join(delimiter);
    expect((await fleetwright(["diff", fleet.work], { KUBECONFIG })).stdout).toContain("+ ConfigMap");
    expect((await fleetwright(["diff", fleet.work, "--context", "other"], { KUBECONFIG })).stderr).toContain(
      dead.server,
    );
  });

  test.each([
    [
      "a cluster that is down",
      async () => ["--kubeconfig", writeKubeconfig({ server: `https://127.0.0.1:${await freePort()}` })],
      /Cannot reach.*ECONNREFUSED/,
    ],
    [
      "a wrong token",
      () => ["--kubeconfig", writeKubeconfig(cluster.access, { token: "wrong" })],
      /refused our credentials/,
    ],
    [
      "missing rights",
      () => ["--kubeconfig", writeKubeconfig(cluster.access, { token: TOKENS.nobody })],
      /cannot get resource "configmaps"/,
    ],
    ["an untrusted certificate", () => ["--kubeconfig", writeKubeconfig({ server: cluster.server })], /certificate/],
    ["an unknown context", () => ["--context", "nope"], /no context "nope"/],
    ["a missing kubeconfig", () => ["--kubeconfig", join(scratch(), "none")], /Cannot read the kubeconfig/],
  ])("%s gets one clear line and exit 2", async (_, flags, message) => {
    const { code, stdout, stderr, status } = await (await oneObject()).sync(...(await flags()));
    expect([code, stdout, status.state]).toEqual([2, "", "unreachable"]);
    expect(stderr.trimEnd().split("\n")).toEqual([expect.stringMatching(message)]);
  });

  test("a cluster that is too old is refused before anything is written", async () => {
    const fleet = await oneObject();
    fleet.proxy.intercept = ({ url }, response) =>
      url === "/version" && Boolean(response.end('{"gitVersion": "v1.17.2"}'));
    expect(await fleet.sync()).toMatchObject({ code: 2, writes: [], stderr: expect.stringContaining("1.25 or later") });
  });

  test("hazard: a secret reaches no output, status, inventory or file of ours, whatever the server repeats", async () => {
    const [first, edited, refused, byHand] = ["first", "edited", "refused", "by-hand"].map(
      (word) => `MARKER-${word}-value`,
    );
    const fleet = await fleetOn(cluster, (ns) => ({
      "s.yaml": secret("login", ns, { password: first }),
      "c.yaml": configMap("c", ns),
    }));
    const outputs = [await fleet.sync()];
    await cluster.patch(fleet.path("secrets", "login"), { stringData: { password: byHand } });
    await cluster.patch(fleet.path("configmaps", "c"), { data: { mode: `copied ${first}` } });
    outputs.push(await fleet.diff(), await fleet.diff("--format", "json"), await fleet.sync());
    expect(
      fleet
        .status()
        .drift.map(({ fields }) => fields[0].live)
        .sort(),
    ).toEqual(["(hidden)", "copied (hidden)"]);
    outputs.push(await fleet.change({ "s.yaml": secret("login", fleet.ns, { password: edited }) }));

    const refusedSecret = secret("bmc-pull", fleet.ns, { key: refused });
    fleet.proxy.intercept = ({ method, url, body }, response) =>
      method === "PATCH" && url.includes("bmc-") && answer(response, 422, `denied: ${body}`);
    fleet.push({ "bad.yaml": refusedSecret, "hardware.csv": csv(row(1, { bmc_password: refused })) });
    const daemon = await fleet.run();
    await expect.poll(() => fleet.status().failed).toHaveLength(2);
    outputs.push(
      await daemon.stop(),
      await fleetwright(["render", fleet.work]),
      await fleetwright(["status", "--repo", fleet.origin]),
    );
    outputs.push(
      await fleet.change({
        "bad.yaml": `apiVersion: v1\nkind: Secret\nmetadata: {name: x}\ndata:\n  a: ${refused}\n---\nkind: Secret\nstringData:\n  b: *${refused}\n`,
      }),
    );
    outputs.push(await fleetwright(["validate", fleet.work]));

    const everything = JSON.stringify([
      outputs,
      git(fleet.origin, "log", "--patch", "fleet-status"),
      await cluster.get("/api/v1/namespaces/fleetwright-system/configmaps"),
      (await fleet.live("secrets", "login")).metadata,
      filesBelow(fleet.cache),
    ]);
    for (const trace of ["MARKER-", btoa("MARKER")]) expect(everything).not.toContain(trace);
  });
});
