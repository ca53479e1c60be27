// Lets one real API server stand for many clusters.

import { readFileSync } from "node:fs";
import { Agent, createServer, request } from "node:https";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { certificate, listen, scratch } from "../test/support/programs.ts";

/** Each cluster has an address of its own on this proxy, which gives its inventory a namespace of its own. */
export async function startClusters(real) {
  const { cert, keyFile } = certificate(scratch(), "clusters");
  const agent = new Agent({ keepAlive: true, ca: real.ca });
  const server = createServer({ cert, key: readFileSync(keyFile) }, async (incoming, response) => {
    const [, name, path] = /^\/([^/]+)(.*)/.exec(incoming.url);
    const moved = (text) => text.replaceAll("fleetwright-system", `inventory-${name}`);
    const body = moved(String(await buffer(incoming).catch(() => "")));
    const { host: _, ...headers } = { ...incoming.headers, "content-length": Buffer.byteLength(body) };
    const upstream = request(real.server + moved(path), { method: incoming.method, headers, agent }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on("error", () => response.destroy()).pipe(response);
    });
    response.on("close", () => response.writableFinished || upstream.destroy());
    upstream.on("error", () => response.destroy()).end(body);
  });
  const port = await listen(server);
  onTestFinished(() => server.close().closeAllConnections());
  return (name) => ({ server: `https://127.0.0.1:${port}/${name}`, "certificate-authority-data": btoa(cert) });
}
