// Checks the Kubernetes client against a server that misbehaves.

import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../../src/backends/kubernetes/client.ts";
import { loadCredentials } from "../../../src/backends/kubernetes/credentials.ts";
import { writeKubeconfig } from "../../support/control-plane.ts";
import { listen } from "../../support/programs.ts";

test("a server that accepts and never answers meets the deadline", async () => {
  const silent = createServer((socket) => onClose.push(() => socket.destroy()));
  const onClose = [() => silent.close()];
  onTestFinished(() => onClose.map((close) => close()) && undefined);
  const files = [writeKubeconfig({ server: `https://127.0.0.1:${await listen(silent)}` })];
  const client = createClient(loadCredentials({ files, inPod: false }));
  await expect(client.call({ path: "/api", timeoutMs: 200 }, new AbortController().signal)).rejects.toThrow(
    "no answer within 0.2 s",
  );
});
