// Sends HTTP requests to a Kubernetes API server, with timeouts and retries.

import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, OperationalError } from "../../lib/errors.ts";
import { backoff, deadline } from "../../lib/io/deadline.ts";
import { canonicalJson, type Json } from "../../lib/json.ts";
import type { RequestHooks } from "../../model/backend.ts";
import { apiErrorFrom, isTransient } from "./api-error.ts";
import type { Credentials } from "./kubeconfig.ts";

export interface Request {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  accept?: string;
  /** By default a PATCH is a server-side apply, and any other body is JSON. */
  contentType?: string;
  body?: Json;
  timeoutMs?: number;
  /** The user to impersonate. */
  user?: string;
  /** Gets the text of each `Warning` header, if the request succeeds. */
  onWarning?(text: string): void;
}

export interface ApiClient {
  /** The server's URL, without credentials. */
  address: string;
  /**
   * Sends the request, and retries transient failures. It rejects with an ApiError if the server refuses this request,
   * and with an OperationalError if the cluster cannot be used at all.
   */
  call<Reply = Json>(request: Request, signal: AbortSignal): Promise<Reply>;
  /** Yields each line of the response as JSON, and does not retry. `timeoutMs` limits the wait for each line. */
  stream(request: Request, signal: AbortSignal): AsyncIterable<Json>;
}

interface ApiResponse {
  status: number;
  body: Json;
  retryAfterMs: number;
  warnings: readonly string[];
}

/** An attempt ends with a response, or with the error of a connection that broke. */
type AttemptResult = ApiResponse | Error;

/** This is longer than the 30 s that an admission webhook may take. */
const TIMEOUT_MS = 40_000;
const ATTEMPTS = 4;
const THROTTLED_ATTEMPTS = 10;
const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 5000;
/** If the server asks for a longer wait than this, the request fails at once. */
const LONGEST_RETRY_AFTER_MS = 60_000;

export function createClient(credentials: Credentials, hooks?: RequestHooks): ApiClient {
  const { server } = credentials;
  const pathPrefix = server.pathname.replace(/\/$/, "");
  const address = server.origin + pathPrefix;

  async function send(request: Request, signal: AbortSignal): Promise<IncomingMessage> {
    const { method = "GET", path, accept = "application/json", contentType, body, user } = request;
    // An exec plugin cannot be cancelled and may hang, so we stop waiting for it when the signal aborts.
    const options = await Promise.race([credentials.options(), rejectOnAbort(signal)]);
    const payload = body === undefined ? "" : asYamlSafeJson(body);
    const defaultContentType = method === "PATCH" ? "application/apply-patch+yaml" : "application/json";
    const headers = {
      ...options.headers,
      ...(user && { "Impersonate-User": user }),
      accept,
      "user-agent": "fleetwright",
      "content-type": contentType ?? defaultContentType,
      "content-length": Buffer.byteLength(payload),
    };

    if (method !== "GET") hooks?.beforeWrite();
    const response = new Promise<IncomingMessage>((resolve, reject) => {
      const transport = server.protocol === "http:" ? http : https;
      transport
        .request(server, { ...options, method, path: pathPrefix + path, headers, signal }, resolve)
        .on("error", reject)
        .end(payload);
    });
    const verb = path.includes("watch=1") ? "WATCH" : method;
    response.then(
      ({ statusCode = 0 }) => hooks?.onRequest(verb, statusCode),
      () => hooks?.onRequest(verb, 0),
    );
    return response;
  }

  function unreachable(cause: unknown): OperationalError {
    return new OperationalError(`Cannot reach the cluster at ${address}: ${messageOf(cause)}.`, { cause });
  }

  /** An error that is worth a retry is returned. Any other error, such as a timeout, is thrown. */
  async function attempt(request: Request, signal: AbortSignal): Promise<AttemptResult> {
    const limit = deadline(signal, request.timeoutMs ?? TIMEOUT_MS);
    try {
      return await readResponse(await send(request, limit.signal));
    } catch (error) {
      if (error instanceof OperationalError) throw error;
      if (limit.signal.aborted) throw unreachable(limit.signal.reason);
      return unreachable(error);
    } finally {
      limit.release();
    }
  }

  function errorFor(result: AttemptResult): Error {
    if (result instanceof Error) return result;
    if (result.status !== 401) return apiErrorFrom(result.status, result.body);
    return new OperationalError(`The cluster at ${address} refused our credentials (HTTP 401). Check the kubeconfig.`);
  }

  return {
    address,
    async call<Reply>(request: Request, signal: AbortSignal) {
      for (let attempts = 1; ; attempts++) {
        const result = await attempt(request, signal);
        const isResponse = !(result instanceof Error);
        if (isResponse && result.status < 300) return accepted(request, result) as Reply;
        if (isResponse && result.status === 401) credentials.expire();
        const delayMs = retryDelay(result, attempts);
        if (delayMs === undefined) throw errorFor(result);
        await sleep(delayMs, undefined, { signal });
      }
    },
    async *stream(request, signal) {
      const limit = deadline(signal, request.timeoutMs ?? TIMEOUT_MS);
      let response: IncomingMessage | undefined;
      try {
        response = await send(request, limit.signal);
        if (response.statusCode !== 200) throw errorFor(await readResponse(response));
        for await (const line of createInterface({ input: response })) {
          limit.extend();
          yield JSON.parse(line);
        }
      } finally {
        limit.release();
        response?.destroy();
      }
    },
  };
}

function accepted({ onWarning }: Request, { body, warnings }: ApiResponse): Json {
  for (const warning of warnings) onWarning?.(warning);
  return body;
}

/** Returns the milliseconds to wait before the next attempt, or undefined if there should be none. */
function retryDelay(result: AttemptResult, attempts: number): number | undefined {
  const backoffMs = backoff(attempts, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);
  if (result instanceof Error) return attempts < ATTEMPTS ? backoffMs : undefined;
  // The token may have expired, so one more attempt is made at once, with new credentials.
  if (result.status === 401) return attempts === 1 ? 0 : undefined;
  if (!isTransient(result.status, result.body)) return undefined;

  const mostAttempts = result.status === 429 ? THROTTLED_ATTEMPTS : ATTEMPTS;
  if (attempts >= mostAttempts || result.retryAfterMs > LONGEST_RETRY_AFTER_MS) return undefined;
  return Math.max(backoffMs, result.retryAfterMs);
}

async function readResponse(response: IncomingMessage): Promise<ApiResponse> {
  const status = response.statusCode ?? 0;
  const content = await text(response);
  const retryAfterMs = parseRetryAfter(response.headers["retry-after"] ?? "0");
  const warnings = (response.headersDistinct.warning ?? []).flatMap(warningsIn);
  try {
    return { status, body: JSON.parse(content), retryAfterMs, warnings };
  } catch {
    // The parser's message would quote the body, which may hold a Secret.
    if (status < 300) throw new Error("its answer is not JSON");
    return { status, body: null, retryAfterMs, warnings };
  }
}

/** The server reads an apply as YAML, which folds some of these characters as line breaks, and refuses the others. */
function asYamlSafeJson(body: Json): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return canonicalJson(body).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}

/** Each warning is written as `299 - "text"`. A proxy may have joined several into one header. */
function warningsIn(header: string): string[] {
  const text = Buffer.from(header, "latin1").toString();
  return [...text.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted = ""]) => quoted.replace(/\\(.)/g, "$1"));
}

/** The header holds a number of seconds or an HTTP date. The result is in milliseconds, and 0 for anything else. */
function parseRetryAfter(header: string): number {
  const seconds = Number(header);
  if (seconds) return seconds * 1000;
  // Date.parse also accepts a bare number such as "0", but an HTTP date always has letters.
  const hasLetters = /[a-z]/i.test(header);
  if (!hasLetters) return 0;
  const date = Date.parse(header);
  return Number.isNaN(date) ? 0 : date - Date.now();
}

function rejectOnAbort(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}
