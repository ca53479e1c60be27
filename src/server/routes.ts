// Serves the daemon's HTTP endpoints: the liveness and readiness probes, the metrics and the webhook.

import { once } from "node:events";
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, OperationalError } from "../lib/errors.ts";
import { handleWebhook, type Reply, type Webhook } from "./webhook.ts";

export interface Server {
  port: number;
  close(): void;
}

/** The endpoints get their answers from these. */
export interface Sources {
  /** Returns the reason why the process should be restarted, or undefined if it is healthy. */
  stall(): string | undefined;
  isReady(): boolean;
  metrics(): Promise<string>;
  webhook: Webhook;
}

const REQUEST_TIMEOUT_MS = 15_000;
const OK: Reply = { status: 200, body: "ok" };

/** Resolves when the server is listening. If `port` is 0, the result tells which port the system chose. */
export async function serve({ host, port }: { host: string; port: number }, sources: Sources): Promise<Server> {
  const timeouts = { requestTimeout: REQUEST_TIMEOUT_MS, headersTimeout: REQUEST_TIMEOUT_MS };
  const server = createServer(timeouts, async (request, response) => {
    const reply = await route(request, sources).catch((): Reply => ({ status: 500, body: "that failed" }));
    send(response, reply);
  });
  // Without a host, Node listens on IPv6 and IPv4, or on IPv4 alone where there is no IPv6.
  server.listen(port, host || undefined);
  try {
    await once(server, "listening");
  } catch (cause) {
    const message = `Cannot listen on ${host}:${port}: ${messageOf(cause)}. Choose another address with --listen.`;
    throw new OperationalError(message, { cause });
  }
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

async function route(request: IncomingMessage, { stall, isReady, metrics, webhook }: Sources): Promise<Reply> {
  const path = request.url?.split("?")[0];
  switch (path) {
    case "/healthz": {
      const reason = stall();
      return reason ? { status: 503, body: reason } : OK;
    }
    case "/readyz":
      return isReady() ? OK : { status: 503, body: "no cluster has been reached" };
    case "/metrics":
      return { status: 200, body: (await metrics()).trimEnd() };
    case "/webhook":
      return handleWebhook(request, webhook);
    default:
      return { status: 404, body: "not found" };
  }
}

function send(response: ServerResponse, { status, body }: Reply): void {
  const headers: OutgoingHttpHeaders = { "content-type": "text/plain; charset=utf-8" };
  // The rest of a body that is too large has not been read, so the connection cannot be used again.
  if (status === 413) headers.connection = "close";
  response.writeHead(status, headers).end(`${body}\n`);
}
