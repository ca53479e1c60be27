// Checks how the Kubernetes back end waits for the kind of a CRD that it has just applied.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { openKubernetesBackend } from "../../../src/backends/kubernetes/index.ts";
import { writeKubeconfig } from "../../support/control-plane.ts";
import { crd, custom } from "../../support/objects.ts";
import { listen } from "../../support/programs.ts";

const { signal } = new AbortController();

function group(name, kind) {
  const resource = { resource: `${kind.toLowerCase()}s`, scope: "Cluster", verbs: [], responseKind: { kind } };
  return { metadata: { name }, versions: [{ version: "v1", resources: [resource] }] };
}

/** A server that accepts every apply, and whose discovery lists `groups`. */
async function backendServing(groups) {
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return response.end(JSON.stringify({ items: request.url === "/apis" ? groups : [] }));
    const status = { conditions: [{ type: "Established", status: "True" }] };
    response.end(JSON.stringify({ ...(await json(request)), status }));
  });
  const access = { server: `http://127.0.0.1:${await listen(server)}`, "insecure-skip-tls-verify": true };
  onTestFinished(() => server.close().closeAllConnections());
  return openKubernetesBackend({ access: { files: [writeKubeconfig(access)], inPod: false } });
}

test("a wait that failed does not fail the next object of that kind", async () => {
  const groups = [group("apiextensions.k8s.io", "CustomResourceDefinition")];
  const backend = await backendServing(groups);
  const widget = custom("example.com/v1", "Widget", ["a"]);
  await backend.connect(true, signal);
  await backend.apply(crd("example.com", "Widget", { scope: "Cluster" }), signal);
  await expect(backend.apply(widget, AbortSignal.abort())).rejects.toThrow();

  groups.push(group("example.com", "Widget"));
  expect(await backend.apply(widget, signal)).toMatchObject(widget);
});
