import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import type { HttpReply } from "../lib/io/http.ts";
import type { Json } from "../lib/json.ts";
import { parseJson } from "../lib/json.ts";

export interface Connection {
  /** `link` may come from the BMC. One that leads to another host is not followed, and neither is a redirect. */
  send(
    method: "GET" | "POST" | "DELETE",
    link: string,
    options: { headers?: Record<string, string>; body?: Json; signal: AbortSignal },
  ): Promise<HttpReply>;
  close(): void;
}

export class ForeignLink extends Error {}

const MOST_BYTES = 1 << 20;

export function connectTo(host: string, port: number): Connection {
  const origin = new URL(`https://${host.includes(":") ? `[${host}]` : host}:${port}`);
  // BMCs have self-signed certificates, and the controller that will use them verifies none either.
  const agent = new Agent({ rejectUnauthorized: false });
  return {
    async send(method, link, { headers, body, signal }) {
      const url = new URL(link, origin);
      if (url.origin !== origin.origin) throw new ForeignLink("it links to another host");
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const allHeaders = { accept: "application/json", "content-type": "application/json", ...headers };
        request(url, { method, agent, signal, headers: allHeaders }, resolve)
          .on("error", reject)
          .end(body && JSON.stringify(body));
      });
      return { status: response.statusCode ?? 0, headers: response.headers, body: await readJson(response) };
    },
    close: () => agent.destroy(),
  };
}

async function readJson(response: IncomingMessage): Promise<Json> {
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MOST_BYTES) return null;
  }
  return parseJson(text) ?? null;
}
