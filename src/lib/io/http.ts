import { Agent as HttpAgent, request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest, type RequestOptions } from "node:https";
import { isIP } from "node:net";
import { text } from "node:stream/consumers";
import { checkServerIdentity } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { remember } from "../collections.ts";
import { messageOf, OperationalError } from "../errors.ts";
import type { Json } from "../json.ts";
import { canonicalJson, parseJson } from "../json.ts";
import { deadline } from "./deadline.ts";

export interface Network {
  /** Trusted in place of the system's authorities. */
  ca: string | undefined;
  proxyFor(url: string): string;
}

export interface HttpRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  url: URL;
  headers?: Record<string, string>;
  /** Sent as a form, or as JSON. */
  body?: URLSearchParams | Json | undefined;
}

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Null unless it is JSON. */
  body: Json;
}

/** Follows no redirect, so credentials stay with their host. Rejects with an OperationalError if no whole answer comes. */
export type Http = (request: HttpRequest, signal: AbortSignal) => Promise<HttpReply>;

const TIMEOUT_MS = 30_000;

export function connectionOptions(url: URL, { ca, proxyFor }: Network, keepAlive = false) {
  const proxy = proxyFor(url.origin);
  const [Direct, Proxied] = url.protocol === "https:" ? [HttpsAgent, HttpsProxyAgent] : [HttpAgent, HttpProxyAgent];
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const tls: RequestOptions = {
    ...(ca && { ca }),
    // Through a proxy, the certificate of a host given by address would be checked against "localhost".
    ...(isIP(host) && { checkServerIdentity: (_, cert) => checkServerIdentity(host, cert) }),
  };
  return { agent: proxy ? new Proxied(proxy, { keepAlive }) : new Direct({ keepAlive }), tls };
}

export function createHttp(network: Network): Http {
  const connections = new Map<string, ReturnType<typeof connectionOptions>>();
  return async ({ method = "GET", url, headers, body }, signal) => {
    const { agent, tls } = remember(connections, url.origin, () => connectionOptions(url, network, true));
    const isForm = body instanceof URLSearchParams;
    const type = body !== undefined && {
      "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json",
    };
    const limit = deadline(signal, TIMEOUT_MS);
    const options = {
      ...tls,
      method,
      agent,
      signal: limit.signal,
      headers: { accept: "application/json", "user-agent": "fleetwright", ...type, ...headers },
    };
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        (url.protocol === "https:" ? httpsRequest : httpRequest)(url, options, resolve)
          .on("error", reject)
          .end(body === undefined ? undefined : isForm ? String(body) : canonicalJson(body));
      });
      return {
        status: response.statusCode ?? 0,
        headers: response.headers,
        body: parseJson(await text(response)) ?? null,
      };
    } catch (cause) {
      throw new OperationalError(
        `Cannot reach ${url.origin}: ${messageOf(limit.signal.aborted ? limit.signal.reason : cause)}.`,
        {
          cause,
        },
      );
    } finally {
      limit.release();
    }
  };
}
