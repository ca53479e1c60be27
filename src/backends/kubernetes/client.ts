// Sends HTTP requests to a Kubernetes API server, with timeouts and retries.

import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { OperationalError } from "../../lib/errors.ts";
import { deadline, untilAborted } from "../../lib/io/deadline.ts";
import { ConnectionError } from "../../lib/io/http.ts";
import { withRetries } from "../../lib/io/retry.ts";
import { canonicalJson, isObject, type Json, parseJson, stringAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { shorten } from "../../lib/text.ts";
import type { RequestHooks } from "../../model/backend.ts";
import { apiErrorFrom, isInvalidObject } from "./api-error.ts";
import type { Credentials, Session } from "./credentials.ts";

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
  /** Tells whether a successful answer has the form that the caller relies on. By default, any JSON object has. */
  expects?(body: Json): boolean;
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
  headers: IncomingHttpHeaders;
  body: Json;
  warnings: readonly string[];
}

/** This is longer than the 30 s that an admission webhook may take. */
const TIMEOUT_MS = 40_000;
const LONGEST_REASON = 300;

export function createClient(credentials: Credentials, hooks?: RequestHooks): ApiClient {
  const { server } = credentials;
  const address = server.origin + server.pathname.replace(/\/$/, "");

  function send(request: Request, session: Session, signal: AbortSignal): Promise<IncomingMessage> {
    const { method = "GET", path, accept = "application/json", contentType, body, user } = request;
    const defaultContentType = method === "PATCH" ? "application/apply-patch+yaml" : "application/json";
    const headers = {
      ...session.headers,
      // The kubeconfig's groups must not add to the rights of the user that this request is limited to.
      ...(user ? { "impersonate-user": user } : session.impersonation),
      accept,
      "content-type": contentType ?? defaultContentType,
    };
    const payload = body === undefined ? undefined : asYamlSafeJson(body);

    if (method !== "GET") hooks?.beforeWrite();
    const response = session.connections.open({ method, url: new URL(address + path), headers, body: payload }, signal);
    const verb = path.includes("watch=1") ? "WATCH" : method;
    response.then(
      ({ statusCode = 0 }) => hooks?.onRequest(verb, statusCode),
      () => hooks?.onRequest(verb, 0),
    );
    return response;
  }

  async function attempt(request: Request, signal: AbortSignal): Promise<ApiResponse> {
    // The time that a person takes to log in does not count against the request.
    const session = await untilAborted(credentials.session(), signal);
    const limit = deadline(signal, request.timeoutMs ?? TIMEOUT_MS);
    try {
      const response = await readResponse(await send(request, session, limit.signal), request);
      if (response.status === 401) credentials.expire(session);
      return response;
    } catch (error) {
      if (error instanceof OperationalError) throw error;
      const { aborted, reason } = limit.signal;
      throw new ConnectionError(`the cluster at ${address}`, aborted ? reason : error, aborted);
    } finally {
      limit.release();
    }
  }

  /** The token may have expired, so one more attempt is made at once, with new credentials. */
  async function attemptWithValidToken(request: Request, signal: AbortSignal): Promise<ApiResponse> {
    const first = await attempt(request, signal);
    return first.status === 401 ? attempt(request, signal) : first;
  }

  function errorFor({ status, body }: ApiResponse): Error {
    if (status !== 401) return apiErrorFrom(status, body);
    const reason = shorten(stringAt(body, "message") ?? "", LONGEST_REASON);
    const answer = ["", "Unauthorized"].includes(reason) ? "HTTP 401" : `HTTP 401: ${reason}`;
    return new OperationalError(`The cluster at ${address} refused our credentials (${answer}). Check the kubeconfig.`);
  }

  return {
    address,
    async call<Reply>(request: Request, signal: AbortSignal) {
      const isFinal = ({ body }: ApiResponse) => isInvalidObject(body);
      const response = await withRetries(() => attemptWithValidToken(request, signal), signal, isFinal);
      if (response.status >= 300) throw errorFor(response);
      for (const warning of response.warnings) request.onWarning?.(warning);
      return response.body as Reply;
    },
    async *stream(request, signal) {
      const session = await untilAborted(credentials.session(), signal);
      const limit = deadline(signal, request.timeoutMs ?? TIMEOUT_MS);
      let response: IncomingMessage | undefined;
      try {
        response = await send(request, session, limit.signal);
        if (response.statusCode === 401) credentials.expire(session);
        if (response.statusCode !== 200) throw errorFor(await readResponse(response, request));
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

export function callForObject(client: ApiClient, request: Request, signal: AbortSignal): Promise<KubeObject> {
  return client.call<KubeObject>({ ...request, expects: isApiObject }, signal);
}

/** Whether an answer is one object of the API. */
export function isApiObject(body: Json): boolean {
  return isObject(body) && isObject(body.metadata) && typeof body.metadata.name === "string";
}

async function readResponse(response: IncomingMessage, { expects = isObject }: Request): Promise<ApiResponse> {
  const { statusCode = 0, headers, headersDistinct } = response;
  const warnings = (headersDistinct.warning ?? []).flatMap(warningsIn);
  const content = await text(response);
  const body = parseJson(content) ?? (statusCode < 300 ? null : gatewayStatus(content, headers));
  if (statusCode < 300 && !expects(body)) throw new Error("its answer is not an API server's");
  return { status: statusCode, headers, body, warnings };
}

/** A gateway in front of the server refuses in plain text, or redirects to its login. */
function gatewayStatus(content: string, { location, "content-type": type }: IncomingHttpHeaders): Json {
  const origin = URL.parse(location ?? "")?.origin;
  if (location) return { message: `it redirects to ${origin ?? "another page"}, perhaps for a login.` };
  return type?.startsWith("text/plain") ? { message: content.replace(/\s+/g, " ").trim() } : null;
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
