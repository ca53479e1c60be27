// Sends HTTPS requests to one BMC, and never to any other host.

import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import type { HttpReply } from "../lib/io/http.ts";
import { type Json, type JsonObject, parseJson } from "../lib/json.ts";

export interface Connection {
  /**
   * `link` may come from the BMC, so it is not trusted. If it leads to another host, this rejects with a
   * ForeignLinkError. Redirects are not followed.
   */
  send(
    method: "GET" | "POST" | "DELETE",
    link: string,
    options: { headers?: Record<string, string>; body?: JsonObject; signal: AbortSignal },
  ): Promise<HttpReply>;
  close(): void;
}

export class ForeignLinkError extends Error {}

const LONGEST_BODY = 1024 * 1024;

/** Nothing is sent until the first request. */
export function connectTo(host: string, port: number): Connection {
  const isIpv6 = host.includes(":");
  const base = new URL(isIpv6 ? `https://[${host}]:${port}` : `https://${host}:${port}`);
  // BMCs have self-signed certificates. The controller that will use these BMCs does not verify them either.
  const agent = new Agent({ rejectUnauthorized: false });
  return {
    async send(method, link, { headers, body, signal }) {
      const url = new URL(link, base);
      if (url.origin !== base.origin) throw new ForeignLinkError("it links to another host");
      const allHeaders = { accept: "application/json", "content-type": "application/json", ...headers };
      const payload = body === undefined ? undefined : JSON.stringify(body);
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request(url, { method, agent, signal, headers: allHeaders }, resolve).on("error", reject).end(payload);
      });
      return { status: response.statusCode ?? 0, headers: response.headers, body: await readJson(response) };
    },
    close: () => agent.destroy(),
  };
}

/** Returns null if the body is too long or is not JSON. */
async function readJson(response: IncomingMessage): Promise<Json> {
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (text.length > LONGEST_BODY) return null;
  }
  return parseJson(text) ?? null;
}
