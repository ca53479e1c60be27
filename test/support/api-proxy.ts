// Records and intercepts the requests to a real API server.

import { createServer } from "node:http";
import { request } from "node:https";
import { buffer } from "node:stream/consumers";
import { writeKubeconfig } from "./control-plane.ts";
import { listenForTest } from "./http-server.ts";

/**
 * Stands between fleetwright and a real API server, and records every request. `intercept` may act first,
 * and returns true if it has answered itself.
 */
export async function startApiProxy(cluster) {
  const watches = new Set();
  const proxy = { requests: [], connections: 0, intercept: undefined };
  const server = createServer(async (incoming, response) => {
    const body = await buffer(incoming).catch(() => Buffer.alloc(0));
    const { method, url, headers } = incoming;
    const seen = { method, url, accept: headers.accept, body: body.toString(), at: Date.now() };
    proxy.requests.push(seen);
    if (await proxy.intercept?.(seen, response)) return;
    const upstream = request(cluster.server + incoming.url, {
      method: incoming.method,
      headers: incoming.headers,
      ca: cluster.ca,
      servername: "",
    });
    upstream
      .on("error", () => response.destroy())
      .on("response", (answer) => {
        response.writeHead(answer.statusCode, answer.headers).flushHeaders();
        answer.on("error", () => response.destroy()).pipe(response);
        if (incoming.url.includes("watch=1")) watches.add({ answer, response });
      });
    response.on("close", () => upstream.destroy());
    upstream.end(body);
  });
  server.on("connection", () => proxy.connections++);
  const access = { server: `http://127.0.0.1:${await listenForTest(server)}`, "insecure-skip-tls-verify": true };

  return Object.assign(proxy, {
    access,
    kubeconfig: writeKubeconfig(access),
    /** Requests that change something, as "METHOD last-part-of-path". */
    writes: ({ inventory = false } = {}) =>
      proxy.requests
        .filter(({ method, url }) => method !== "GET" && !url.includes("dryRun"))
        .filter(({ url, body }) => inventory || !(url + body).includes("fleetwright-system"))
        .map(({ method, url }) => `${method} ${url.split("?")[0].split("/").at(-1)}`),
    /** The open watches stay open, and pass nothing on any more. */
    freezeWatches() {
      for (const { answer, response } of watches) answer.unpipe(response).resume();
    },
    cutWatches() {
      for (const { response } of watches) response.destroy();
    },
  });
}

export function answer(response, code, message, headers = {}) {
  response
    .writeHead(code, { "content-type": "application/json", ...headers })
    .end(JSON.stringify({ kind: "Status", code, message }));
  return true;
}
