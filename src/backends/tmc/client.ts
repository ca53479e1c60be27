// Sends requests to Mission Control's REST API, and takes care of sign-in, retries and paging.

import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, ifFound, OperationalError } from "../../lib/errors.ts";
import { backoff } from "../../lib/io/deadline.ts";
import type { Http, HttpReply, HttpRequest } from "../../lib/io/http.ts";
import { canonicalJson, isObject, type Json, type JsonObject, listAt, stringAt, valueAt } from "../../lib/json.ts";
import { shorten } from "../../lib/text.ts";
import type { Session, SignIn } from "./sign-in.ts";

export interface TmcAccess {
  endpoint: URL;
  signIn: SignIn;
  http: Http;
}

export interface TmcClient {
  /** Returns undefined if nothing exists at the path. */
  get(path: string, signal: AbortSignal): Promise<HttpReply | undefined>;
  /** Reads all pages, and returns the items that they hold under `field`. It rejects if some items are missing. */
  list(path: string, field: string, signal: AbortSignal): Promise<JsonObject[]>;
  /** Posts to the parent of `path`. Before each retry, it checks that the last attempt did not create `path`. */
  create(path: string, body: Json, signal: AbortSignal): Promise<void>;
  replace(path: string, body: Json, signal: AbortSignal): Promise<void>;
  /** It is not an error if nothing exists at the path. */
  remove(path: string, signal: AbortSignal): Promise<void>;
  /** If the last sign-in has failed, the next request signs in again. */
  forgetFailedSignIn(): void;
}

interface Request extends Pick<HttpRequest, "method" | "body"> {
  path: string;
  /** This is called before each retry. If it returns true, the request is not sent again. */
  hasTakenEffect?(): Promise<boolean>;
}

/** An attempt ends with a reply, or with the error of a connection that failed. */
type AttemptResult = HttpReply | OperationalError;

interface CachedSession {
  headers: Promise<Session["headers"]>;
  /** This is undefined while the sign-in is running, and after it has failed. */
  renewAt: number | undefined;
  hasFailed: boolean;
}

const ATTEMPTS = 4;
const THROTTLED_ATTEMPTS = 8;
const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 8000;
const LONGEST_WAIT_MS = 30_000;
const LONGEST_MESSAGE = 1000;
const PAGE_SIZE = "100";
/** We sign in again after this share of a token's lifetime. */
const RENEW_AFTER = 0.8;

export function createTmcClient({ endpoint, signIn, http }: TmcAccess): TmcClient {
  let session: CachedSession | undefined;

  /** A failed sign-in is kept, because trying a wrong password for each request could lock the account. */
  function currentSession(signal: AbortSignal): CachedSession {
    if (session && (session.renewAt === undefined || Date.now() < session.renewAt)) return session;
    const fresh: CachedSession = {
      renewAt: undefined,
      hasFailed: false,
      headers: signIn(http, signal).then(({ headers, seconds }) => {
        fresh.renewAt = Date.now() + seconds * 1000 * RENEW_AFTER;
        return headers;
      }),
    };
    fresh.headers.catch(() => {
      fresh.hasFailed = true;
    });
    session = fresh;
    return fresh;
  }

  async function send(
    { path, method = "GET", body }: Request,
    { headers }: CachedSession,
    signal: AbortSignal,
  ): Promise<AttemptResult> {
    const request = { url: new URL(path, endpoint), method, body, headers: await headers };
    return http(request, signal).catch((error: OperationalError) => error);
  }

  /** If the server rejects our token, this signs in again and repeats the request once. */
  async function attempt(request: Request, signal: AbortSignal): Promise<AttemptResult> {
    const firstSession = currentSession(signal);
    const first = await send(request, firstSession, signal);
    if (!isUnauthorized(first)) return first;

    // Another request may already have replaced the rejected session.
    if (session === firstSession) session = undefined;
    const second = await send(request, currentSession(signal), signal);
    if (!isUnauthorized(second)) return second;
    throw new OperationalError(
      `Mission Control at ${endpoint.origin} refused a token that was just issued (HTTP 401). Check that the account belongs to TMC_ENDPOINT.`,
    );
  }

  /** Retries transient failures. The result is undefined if `hasTakenEffect` made a retry unnecessary. */
  async function call(request: Request, signal: AbortSignal): Promise<HttpReply | undefined> {
    for (let attempts = 1; ; attempts++) {
      const result = await attempt(request, signal);
      const delayMs = retryDelay(result, attempts);
      if (delayMs === undefined) return requireSuccess(result, endpoint);
      await sleep(delayMs, undefined, { signal });
      if (await request.hasTakenEffect?.()) return undefined;
    }
  }

  function get(path: string, signal: AbortSignal): Promise<HttpReply | undefined> {
    return ifFound(call({ path }, signal));
  }

  async function list(path: string, field: string, signal: AbortSignal): Promise<JsonObject[]> {
    const url = new URL(path, endpoint);
    const items: JsonObject[] = [];
    while (true) {
      const reply = await call({ path: pagePath(url, items.length) }, signal);
      const page = listAt(reply?.body, field).filter(isObject);
      items.push(...page);
      const totalCount = valueAt(reply?.body, "totalCount") ?? 0;
      const hasMore = page.length > 0 && items.length < Number(totalCount);
      if (hasMore) continue;

      // If we returned only a part of the list, the other items would look as if they did not exist.
      const names = new Set(items.map((item) => canonicalJson(item.fullName)));
      if (names.size >= Number(totalCount)) return items;
      throw new ApiError(503, `Mission Control listed ${names.size} of ${totalCount} ${field}`);
    }
  }

  return {
    get,
    list,
    async create(path, body, signal) {
      const hasTakenEffect = async () => (await get(path, signal)) !== undefined;
      await call({ method: "POST", path: posix.dirname(path), body, hasTakenEffect }, signal);
    },
    async replace(path, body, signal) {
      await call({ method: "PUT", path, body }, signal);
    },
    async remove(path, signal) {
      await ifFound(call({ method: "DELETE", path }, signal));
    },
    forgetFailedSignIn() {
      if (session?.hasFailed) session = undefined;
    },
  };
}

function pagePath(url: URL, offset: number): string {
  const query = new URLSearchParams(url.searchParams);
  query.append("pagination.offset", String(offset));
  query.append("pagination.size", PAGE_SIZE);
  query.append("includeTotalCount", "true");
  return `${url.pathname}?${query}`;
}

function isUnauthorized(result: AttemptResult): boolean {
  return !(result instanceof OperationalError) && result.status === 401;
}

/** Returns the milliseconds to wait before the next attempt, or undefined if there should be none. */
function retryDelay(result: AttemptResult, attempts: number): number | undefined {
  const backoffMs = backoff(attempts, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);
  if (result instanceof OperationalError || result.status >= 500) return attempts < ATTEMPTS ? backoffMs : undefined;
  if (result.status !== 429 || attempts >= THROTTLED_ATTEMPTS) return undefined;
  const retryAfterSeconds = Number(result.headers["retry-after"]) || 0;
  return Math.min(LONGEST_WAIT_MS, Math.max(backoffMs, retryAfterSeconds * 1000));
}

function requireSuccess(result: AttemptResult, { origin }: URL): HttpReply {
  if (result instanceof OperationalError) throw result;
  const { status, body } = result;
  // A 404 from some other server, such as a proxy, must not be taken to mean that a cluster is gone.
  if (!isObject(body)) {
    throw new OperationalError(
      `${origin} does not answer as Mission Control does (HTTP ${status}). Check TMC_ENDPOINT, or try later.`,
    );
  }
  if (status === 200) return result;
  const reason = stringAt(body, "message") || stringAt(body, "error") || "refused";
  throw new ApiError(status, `${shorten(reason, LONGEST_MESSAGE)} (HTTP ${status})`, `refused (HTTP ${status})`);
}
