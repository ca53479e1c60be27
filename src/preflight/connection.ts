// Sends HTTPS requests to one BMC, and never to any other host.

import { createConnections } from "../lib/io/connections.ts";
import { createHttp, type HttpReply } from "../lib/io/http.ts";
import type { JsonObject } from "../lib/json.ts";

export interface Connection {
  /**
   * `link` may come from the BMC, so it is not trusted. If it or a redirect leads to another host, this rejects with a
   * ForeignLinkError. Nothing is sent twice, as a repeated login could lock the account.
   */
  send(
    method: "GET" | "POST" | "DELETE",
    link: string,
    options: { headers?: Record<string, string>; body?: JsonObject; signal: AbortSignal },
  ): Promise<HttpReply>;
  close(): void;
}

export class ForeignLinkError extends Error {}

const LONGEST_BODY = 2 ** 20;

/** Nothing is sent until the first request. */
export function connectTo(host: string, port: number, timeoutMs: number): Connection {
  const isIpv6 = host.includes(":");
  const base = new URL(isIpv6 ? `https://[${host}]:${port}` : `https://${host}:${port}`);
  // BMCs have self-signed certificates. The controller that will use these BMCs does not verify them either.
  const connections = createConnections({ skipsVerification: true });
  const http = createHttp(connections);

  function requireOwn(url: URL | null): URL {
    if (url?.origin !== base.origin) throw new ForeignLinkError("it links to another host");
    return url;
  }

  return {
    async send(method, link, { headers, body, signal }) {
      const url = requireOwn(URL.parse(link, base.href));
      const follows = (next: URL) => Boolean(requireOwn(next));
      return http({ method, url, credentials: headers, body, follows, timeoutMs, maxBytes: LONGEST_BODY }, signal);
    },
    close: connections.close,
  };
}
