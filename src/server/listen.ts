// Starts an HTTP server on an address.

import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, OperationalError } from "../lib/errors.ts";

export interface Address {
  /** Empty for every address. */
  host: string;
  port: number;
}

export interface Server {
  /** The port that the system chose, if 0 was asked for. */
  port: number;
  close(): void;
}

const REQUEST_TIMEOUT_MS = 15_000;

/** Resolves when the server is listening. `flag` is the one that gave the address. */
export async function listen({ host, port }: Address, flag: string, answer: RequestListener): Promise<Server> {
  const server = createServer({ requestTimeout: REQUEST_TIMEOUT_MS, headersTimeout: REQUEST_TIMEOUT_MS }, answer);
  // Without a host, Node listens on IPv6 and IPv4, or on IPv4 alone where there is no IPv6.
  server.listen(port, host || undefined);
  try {
    await once(server, "listening");
  } catch (cause) {
    const message = `Cannot listen on ${host}:${port}: ${messageOf(cause)}. Choose another address with ${flag}.`;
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
