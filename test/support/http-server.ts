// An HTTP server on loopback that lasts for one test.

import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { onTestFinished } from "vitest";
import { listen } from "./programs.ts";

/** Returns the port. */
export function listenForTest(server) {
  onTestFinished(() => server.close().closeAllConnections());
  return listen(server);
}

/** Returns its URL. */
export async function serveForTest(handler, tls) {
  const server = tls ? createSecureServer(tls, handler) : createServer(handler);
  return `${tls ? "https" : "http"}://127.0.0.1:${await listenForTest(server)}`;
}
