import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, OperationalError } from "../../lib/errors.ts";
import { backoff, type Deadline, deadline } from "../../lib/io/deadline.ts";
import { canonicalJson, type Json } from "../../lib/json.ts";
import type { RequestHooks } from "../../model/backend.ts";
import type { Credentials } from "./kubeconfig.ts";
import { isTransient, refusalFrom } from "./refusal.ts";

export interface Request {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  accept?: string;
  /** Default: JSON, and for a PATCH a server-side apply. */
  type?: string;
  body?: Json;
  timeoutMs?: number;
}

export interface ApiClient {
  /** The server's URL, without credentials. */
  address: string;
  /** Retries what may pass. Rejects with an ApiError, or with an OperationalError if the cluster cannot be used at all. */
  call<Reply = Json>(request: Request, signal: AbortSignal): Promise<Reply>;
  /** The JSON lines of a response, without retries. `timeoutMs` limits each silence. */
  stream(request: Request, signal: AbortSignal): AsyncIterable<Json>;
}

interface Answer {
  status: number;
  body: Json;
  retryAfterMs: number;
}

/** Longer than the 30 s that an admission webhook may take. */
const TIMEOUT_MS = 40_000;
const ATTEMPTS = 4;
const THROTTLED_ATTEMPTS = 10;
const LONGEST_WAIT_MS = 60_000;

export function createClient(credentials: Credentials, hooks?: RequestHooks): ApiClient {
  const { server } = credentials;
  const prefix = server.pathname.replace(/\/$/, "");
  const address = server.origin + prefix;
  const unreachable = (cause: unknown) =>
    new OperationalError(`Cannot reach the cluster at ${address}: ${messageOf(cause)}.`, { cause });

  async function send(
    { method = "GET", path, accept = "application/json", type, body }: Request,
    { signal }: Deadline,
  ) {
    const options = await Promise.race([credentials.options(), rejectOnAbort(signal)]);
    const payload = body === undefined ? "" : canonicalJson(body);

    const headers = {
      ...options.headers,
      accept,
      "user-agent": "fleetwright",
      "content-type": type ?? (method === "PATCH" ? "application/apply-patch+yaml" : "application/json"),
      "content-length": Buffer.byteLength(payload),
    };
    if (method !== "GET") hooks?.beforeWrite();
    const sent = new Promise<IncomingMessage>((resolve, reject) => {
      const transport = server.protocol === "http:" ? http : https;
      transport
        .request(server, { ...options, method, path: prefix + path, headers, signal }, resolve)
        .on("error", reject)
        .end(payload);
    });
    const verb = path.includes("watch=1") ? "WATCH" : method;
    sent.then(
      ({ statusCode = 0 }) => hooks?.onRequest(verb, statusCode),
      () => hooks?.onRequest(verb, 0),
    );
    return sent;
  }

  /** An Error stands for a broken connection, which is worth another try. */
  async function attempt(request: Request, signal: AbortSignal): Promise<Answer | Error> {
    const limit = deadline(signal, request.timeoutMs ?? TIMEOUT_MS);
    try {
      return await readAnswer(await send(request, limit));
    } catch (error) {
      if (error instanceof OperationalError) throw error;
      if (limit.signal.aborted) throw unreachable(limit.signal.reason);
      return unreachable(error);
    } finally {
      limit.release();
    }
  }

  function failure(answer: Answer | Error): Error {
    if (answer instanceof Error) return answer;
    if (answer.status !== 401) return refusalFrom(answer.status, answer.body);
    return new OperationalError(`The cluster at ${address} refused our credentials (HTTP 401). Check the kubeconfig.`);
  }

  return {
    address,
    async call<Reply>(request: Request, signal: AbortSignal) {
      for (let tries = 1; ; tries++) {
        const answer = await attempt(request, signal);
        if ("status" in answer && answer.status < 300) return answer.body as Reply;
        if ("status" in answer && answer.status === 401) credentials.expire();
        const wait = retryDelay(answer, tries);
        if (wait === undefined) throw failure(answer);
        await sleep(wait, undefined, { signal });
      }
    },
    async *stream(request, signal) {
      const limit = deadline(signal, request.timeoutMs ?? TIMEOUT_MS);
      let response: IncomingMessage | undefined;
      try {
        response = await send(request, limit);
        if (response.statusCode !== 200) throw failure(await readAnswer(response));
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

function retryDelay(answer: Answer | Error, tries: number): number | undefined {
  const delay = backoff(tries, 100, 5000);
  if (answer instanceof Error) return tries < ATTEMPTS ? delay : undefined;
  if (answer.status === 401) return tries === 1 ? 0 : undefined;
  const mayRetry =
    isTransient(answer.status, answer.body) && tries < (answer.status === 429 ? THROTTLED_ATTEMPTS : ATTEMPTS);
  return mayRetry && answer.retryAfterMs <= LONGEST_WAIT_MS ? Math.max(delay, answer.retryAfterMs) : undefined;
}

async function readAnswer(response: IncomingMessage): Promise<Answer> {
  const status = response.statusCode ?? 0;
  const content = await text(response);
  const retryAfter = response.headers["retry-after"] ?? "0";
  const retryAfterMs =
    Number(retryAfter) * 1000 || (/[a-z]/i.test(retryAfter) && Date.parse(retryAfter) - Date.now()) || 0;
  try {
    return { status, body: JSON.parse(content), retryAfterMs };
  } catch {
    // The parser's message would quote the body, which may hold a Secret.
    if (status < 300) throw new Error("its answer is not JSON");
    return { status, body: null, retryAfterMs };
  }
}

/** An exec plugin takes no signal, and may hang. */
function rejectOnAbort(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}
