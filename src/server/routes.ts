import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Fault, messageOf } from "../model/fault.ts";

export interface Server {
  port: number;
  close(): void;
}

/** Serves /healthz and /readyz. */
export async function serve({ host, port }: { host: string; port: number }, isReady: () => boolean): Promise<Server> {
  const routes = new Map<string, () => [status: number, body: string]>([
    ["/healthz", () => [200, "ok"]],
    ["/readyz", () => (isReady() ? [200, "ok"] : [503, "no target has been reached"])],
  ]);
  const server = createServer((request, response) => {
    const [status, body] = routes.get(request.url?.split("?")[0] ?? "")?.() ?? [404, "not found"];
    response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${body}\n`);
  });
  await once(server.listen(port, host), "listening").catch((cause) => {
    throw new Fault(`Cannot listen on ${host}:${port}: ${messageOf(cause)}. Choose another address with --listen.`, {
      cause,
    });
  });
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
