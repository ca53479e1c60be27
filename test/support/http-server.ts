// An HTTP server on loopback that lasts for one test.

import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { listen } from "./programs.ts";

/** Returns its URL. */
export async function serveForTest(handler) {
  const server = createServer(handler);
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listen(server)}`;
}
