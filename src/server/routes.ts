// Serves the daemon's HTTP endpoints: the liveness and readiness probes, the metrics and the webhook.

import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { type Address, listen, type Server } from "./listen.ts";
import { handleWebhook, type Reply, type Webhook } from "./webhook.ts";

/** The endpoints get their answers from these. */
export interface Sources {
  /** Returns the reason why the process should be restarted, or undefined if it is healthy. */
  stall(): string | undefined;
  isReady(): boolean;
  metrics(): Promise<string>;
  webhook: Webhook;
}

const OK: Reply = { status: 200, body: "ok" };

export function serve(address: Address, sources: Sources): Promise<Server> {
  return listen(address, "--listen", async (request, response) => {
    const reply = await route(request, sources).catch((): Reply => ({ status: 500, body: "that failed" }));
    send(response, reply);
  });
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
