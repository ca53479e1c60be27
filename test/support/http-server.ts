// An HTTP server on loopback that lasts for one test.

import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { onTestFinished } from "vitest";
import { listen } from "./programs.ts";

/** Returns its URL. */
export async function serveForTest(handler, tls) {
  const server = tls ? createSecureServer(tls, handler) : createServer(handler);
  onTestFinished(() => server.close().closeAllConnections());
  return `${tls ? "https" : "http"}://127.0.0.1:${await listen(server)}`;
}
