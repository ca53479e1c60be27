// Makes an HTTP request and reads its whole answer: within a time and a size, and through the redirects that are allowed.

import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { lazy } from "../collections.ts";
import { codeOf, messageOf, OperationalError } from "../errors.ts";
import { canonicalJson, type Json, listAt, parseJson, stringAt } from "../json.ts";
import { shorten } from "../text.ts";
import type { Connections } from "./connections.ts";
import { deadline } from "./deadline.ts";

export interface HttpRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  url: URL;
  headers?: OutgoingHttpHeaders;
  /** Headers that hold a secret. After a redirect, they go only where `mayShareCredentials` allows. */
  credentials?: OutgoingHttpHeaders | undefined;
  /** Bytes are sent as they are, URLSearchParams as a form, and any other value as JSON. */
  body?: Uint8Array | URLSearchParams | Json | undefined;
  /** Is asked before each redirect, and may throw to refuse it. Without it, the redirect itself is the answer. */
  follows?(next: URL): boolean;
  /** How long the server may stay silent. */
  timeoutMs?: number;
  maxBytes?: number;
  /** May throw an OperationalError, to give up. */
  onData?(bytesSoFar: number): void;
}

export interface HttpReply {
  /** Where the last redirect led. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  /** The parsed bytes, or null if they are not JSON. */
  readonly body: Json;
}

/** It rejects with a ConnectionError if no complete answer arrives. It does not retry: see `withRetries`. */
export type Http = (request: HttpRequest, signal: AbortSignal) => Promise<HttpReply>;

export class ConnectionError extends OperationalError {
  /** The cause alone, for a caller that words its own message. */
  readonly reason: string;
  /** Another attempt may succeed. One that has used up its time is not repeated. */
  readonly isTransient: boolean;
  readonly isUntrusted: boolean;

  constructor(peer: string, cause: unknown, isFinal = false) {
    super(`Cannot reach ${peer}: ${messageOf(cause)}.`, { cause });
    this.reason = messageOf(cause);
    this.isUntrusted = /CERT|VERIFY/.test(String(codeOf(cause)));
    this.isTransient = !isFinal && !this.isUntrusted;
  }
}

const TIMEOUT_MS = 30_000;
const MAX_BYTES = 64 * 2 ** 20;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const LONGEST_REASON = 300;

export function createHttp(connections: Connections): Http {
  return async (first, signal) => {
    let request = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const reply = await requestOnce(connections, request, signal);
      const next = redirectIn(reply);
      if (!next || !first.follows?.(next)) return reply;
      checkRedirect(reply.url, next);
      const credentials = mayShareCredentials(request.url, next) ? request.credentials : undefined;
      const asGet = reply.status === 303 ? ({ method: "GET", body: undefined } as const) : {};
      request = { ...request, ...asGet, url: next, credentials };
    }
    throw new OperationalError(`${first.url.origin} redirects over ${MAX_REDIRECTS} times.`);
  };
}

/** Only with the same origin, or with the same host where it moves from http to https. */
export function mayShareCredentials(from: URL, to: URL): boolean {
  const gainsTls = from.protocol === "http:" && to.protocol === "https:";
  return from.origin === to.origin || (gainsTls && from.hostname === to.hostname);
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}

/** The server's own words for a refusal, on one line. A page of HTML has none that are worth showing. */
export function reasonIn({ body, bytes, headers }: HttpReply): string | undefined {
  const fields = [["message"], ["error_description"], ["error", "message"], ["error"]];
  const summary = fields.map((path) => stringAt(body, ...path)).find(Boolean);
  const details = listAt(body, "errors").flatMap((each) => stringAt(each) ?? stringAt(each, "message") ?? []);
  const isPlain = headers["content-type"]?.startsWith("text/plain") && body === null;
  const text = isPlain ? String(bytes) : [summary ?? [], details].flat().join(": ");
  return shorten(text.replace(/\s+/g, " ").trim().replace(/\.$/, ""), LONGEST_REASON) || undefined;
}

function redirectIn({ url, status, headers: { location } }: HttpReply): URL | undefined {
  if (!REDIRECTS.includes(status) || !location) return undefined;
  return URL.parse(location, url.href) ?? undefined;
}

function checkRedirect(from: URL, to: URL): void {
  if (to.protocol === "https:" || (to.protocol === "http:" && from.protocol === "http:")) return;
  throw new OperationalError(`${from.origin} redirects to an address without TLS, which is not followed.`);
}

async function requestOnce(connections: Connections, request: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
  const { method = "GET", url, timeoutMs = TIMEOUT_MS, maxBytes = MAX_BYTES } = request;
  const { body, type } = encode(request.body);
  const headers = { accept: "application/json", ...type, ...request.headers, ...request.credentials };
  const limit = deadline(signal, timeoutMs);
  try {
    const response = await connections.open({ method, url, headers, body }, limit.signal);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response) {
      limit.extend();
      size += chunk.length;
      request.onData?.(size);
      if (size > maxBytes) throw new ConnectionError(url.origin, `its answer is over ${maxBytes / 2 ** 20} MiB`, true);
      chunks.push(chunk);
    }
    return replyOf(url, response, Buffer.concat(chunks));
  } catch (cause) {
    if (cause instanceof OperationalError) throw cause;
    throw new ConnectionError(url.origin, limit.signal.aborted ? limit.signal.reason : cause, limit.signal.aborted);
  } finally {
    limit.release();
  }
}

function replyOf(url: URL, { statusCode = 0, headers }: IncomingMessage, bytes: Buffer): HttpReply {
  const parsed = lazy(() => parseJson(String(bytes)) ?? null);
  return {
    url,
    status: statusCode,
    headers,
    bytes,
    get body() {
      return parsed();
    },
  };
}

function encode(body: HttpRequest["body"]): { body: Uint8Array | string | undefined; type?: OutgoingHttpHeaders } {
  if (body === undefined || body instanceof Uint8Array) return { body };
  if (body instanceof URLSearchParams)
    return { body: String(body), type: { "content-type": "application/x-www-form-urlencoded" } };
  return { body: canonicalJson(body), type: { "content-type": "application/json" } };
}
