// A small HTTP client for JSON APIs, with support for proxies and private certificate authorities.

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
  /** If these certificate authorities are given, they are trusted in place of the system's. */
  ca: string | undefined;
  /** Returns the URL of the proxy to use, or an empty string for a direct connection. */
  proxyFor(url: string): string;
}

export interface HttpRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  url: URL;
  headers?: Record<string, string>;
  /** URLSearchParams are sent as a form, and any other value as JSON. */
  body?: URLSearchParams | Json | undefined;
}

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  /** The parsed body, or null if the body is not JSON. */
  body: Json;
}

/**
 * Sends one request. It follows no redirect, so credentials never reach another host.
 * It rejects with an OperationalError if no complete answer arrives.
 */
export type Http = (request: HttpRequest, signal: AbortSignal) => Promise<HttpReply>;

const TIMEOUT_MS = 30_000;

/** Returns the agent and the TLS options with which to reach a URL. */
export function connectionOptions(url: URL, { ca, proxyFor }: Network, keepAlive = false) {
  const proxy = proxyFor(url.origin);
  // In a URL, an IPv6 address stands in brackets.
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const tls: RequestOptions = {};
  if (ca) tls.ca = ca;
  if (isIP(host)) {
    // Through a proxy, Node would check the certificate of such a host against "localhost".
    tls.checkServerIdentity = (_, cert) => checkServerIdentity(host, cert);
  }
  return { agent: createAgent(url, proxy, keepAlive), tls };
}

function createAgent(url: URL, proxy: string, keepAlive: boolean): HttpAgent {
  if (url.protocol === "https:") {
    return proxy ? new HttpsProxyAgent(proxy, { keepAlive }) : new HttpsAgent({ keepAlive });
  }
  return proxy ? new HttpProxyAgent(proxy, { keepAlive }) : new HttpAgent({ keepAlive });
}

/** Creates a client that keeps its connections to each origin open between requests. */
export function createHttp(network: Network): Http {
  const connections = new Map<string, ReturnType<typeof connectionOptions>>();
  return async ({ method = "GET", url, headers, body }, signal) => {
    const { agent, tls } = remember(connections, url.origin, () => connectionOptions(url, network, true));
    const limit = deadline(signal, TIMEOUT_MS);
    const options = {
      ...tls,
      method,
      agent,
      signal: limit.signal,
      headers: { accept: "application/json", "user-agent": "fleetwright", ...contentTypeHeader(body), ...headers },
    };
    try {
      const response = await send(url, options, encodeBody(body));
      return {
        status: response.statusCode ?? 0,
        headers: response.headers,
        body: parseJson(await text(response)) ?? null,
      };
    } catch (cause) {
      const reason = limit.signal.aborted ? limit.signal.reason : cause;
      throw new OperationalError(`Cannot reach ${url.origin}: ${messageOf(reason)}.`, { cause });
    } finally {
      limit.release();
    }
  };
}

function contentTypeHeader(body: HttpRequest["body"]): Record<string, string> {
  if (body === undefined) return {};
  const isForm = body instanceof URLSearchParams;
  return { "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json" };
}

function encodeBody(body: HttpRequest["body"]): string | undefined {
  if (body === undefined) return undefined;
  return body instanceof URLSearchParams ? String(body) : canonicalJson(body);
}

function send(url: URL, options: RequestOptions, body: string | undefined): Promise<IncomingMessage> {
  const startRequest = url.protocol === "https:" ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    const request = startRequest(url, options, resolve);
    request.on("error", reject);
    request.end(body);
  });
}
