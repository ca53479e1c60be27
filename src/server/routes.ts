import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, OperationalError } from "../lib/errors.ts";
import type { Webhook } from "./webhook.ts";
import { receive } from "./webhook.ts";

export interface Server {
  port: number;
  close(): void;
}

export interface Sources {
  /** Why the process should be restarted. */
  stall(): string | undefined;
  isReady(): boolean;
  metrics(): Promise<string>;
  webhook: Webhook;
}

type Answer = [status: number, body: string];

const REQUEST_TIMEOUT_MS = 15_000;

export async function serve(
  { host, port }: { host: string; port: number },
  { stall, isReady, metrics, webhook }: Sources,
): Promise<Server> {
  const routes = new Map<string, (request: IncomingMessage) => Promise<Answer>>([
    ["/healthz", async () => [stall() ? 503 : 200, stall() ?? "ok"]],
    ["/readyz", async () => (isReady() ? [200, "ok"] : [503, "no cluster has been reached"])],
    ["/metrics", async () => [200, (await metrics()).trimEnd()]],
    ["/webhook", (request) => receive(request, webhook)],
  ]);
  const server = createServer(
    { requestTimeout: REQUEST_TIMEOUT_MS, headersTimeout: REQUEST_TIMEOUT_MS },
    async (request, response) => {
      const route = routes.get(request.url?.split("?")[0] ?? "");
      const [status, body] = (await route?.(request).catch((): Answer => [500, "that failed"])) ?? [404, "not found"];
      response
        .writeHead(status, {
          "content-type": "text/plain; charset=utf-8",
          ...(status === 413 && { connection: "close" }),
        })
        .end(`${body}\n`);
    },
  );
  await once(server.listen(port, host), "listening").catch((cause) => {
    throw new OperationalError(
      `Cannot listen on ${host}:${port}: ${messageOf(cause)}. Choose another address with --listen.`,
      {
        cause,
      },
    );
  });
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
