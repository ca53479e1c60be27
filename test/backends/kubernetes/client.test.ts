// Checks the Kubernetes client against a server that misbehaves.

import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../../src/backends/kubernetes/client.ts";
import { loadCredentials } from "../../../src/backends/kubernetes/credentials.ts";
import { writeKubeconfig } from "../../support/control-plane.ts";
import { serveForTest } from "../../support/http-server.ts";
import { freePort, listen, script } from "../../support/programs.ts";

test("a server that accepts and never answers meets the deadline", async () => {
  const sockets = [];
  const silent = createServer((socket) => sockets.push(socket));
  onTestFinished(() => {
    silent.close();
    for (const socket of sockets) socket.destroy();
  });
  const files = [writeKubeconfig({ server: `https://127.0.0.1:${await listen(silent)}` })];
  const client = createClient(loadCredentials({ files, inPod: false }));
  await expect(client.call({ path: "/api", timeoutMs: 200 }, new AbortController().signal)).rejects.toThrow(
    "no answer within 0.2 s",
  );
});

test("the time that an exec plugin takes does not count against the request", async () => {
  const server = await serveForTest((_, response) => response.end("{}"));
  const exec = { command: script("plugin", `sleep 1.5; echo '{"status": {"token": "a"}}'`) };
  const files = [writeKubeconfig({ server, "insecure-skip-tls-verify": true }, { exec })];
  const client = createClient(loadCredentials({ files, plugins: { env: process.env } }));
  expect(await client.call({ path: "/api", timeoutMs: 1000 }, new AbortController().signal)).toEqual({});
});

test("a cluster that the environment's proxy refuses is reached directly", async () => {
  const { port } = new URL(await serveForTest((_, response) => response.end("{}")));
  const proxy = new URL(`http://127.0.0.1:${await freePort()}`);
  const lookup = (_name, _options, done) => done(null, [{ address: "127.0.0.1", family: 4 }]);
  const files = [writeKubeconfig({ server: `http://server.invalid:${port}` })];
  const client = createClient(loadCredentials({ files, network: { proxyFor: () => proxy, lookup } }));
  expect(await client.call({ path: "/api" }, new AbortController().signal)).toEqual({});
});
