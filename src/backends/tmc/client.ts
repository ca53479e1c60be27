// Sends requests to Mission Control's REST API, and takes care of sign-in, retries and paging.

import { posix } from "node:path";
import { ApiError, ifFound, OperationalError } from "../../lib/errors.ts";
import type { Http, HttpReply, HttpRequest } from "../../lib/io/http.ts";
import { withRetries } from "../../lib/io/retry.ts";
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
  /** This is read before each retry. If something is there, the request has taken effect, and is not sent again. */
  creates?: string;
}

interface CachedSession {
  headers: Promise<Session["headers"]>;
  /** This is undefined while the sign-in is running, and after it has failed. */
  renewAt: number | undefined;
  hasFailed: boolean;
}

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

  async function send({ path, method = "GET", body }: Request, { headers }: CachedSession, signal: AbortSignal) {
    return http({ url: new URL(path, endpoint), method, body, credentials: await headers }, signal);
  }

  /** If the server rejects our token, this signs in again and repeats the request once. */
  async function attempt(request: Request, signal: AbortSignal): Promise<HttpReply> {
    const firstSession = currentSession(signal);
    const first = await send(request, firstSession, signal);
    if (first.status !== 401) return first;

    // Another request may already have replaced the rejected session.
    if (session === firstSession) session = undefined;
    const second = await send(request, currentSession(signal), signal);
    if (second.status !== 401) return second;
    throw new OperationalError(
      `Mission Control at ${endpoint.origin} refused a token that was just issued (HTTP 401). Check that the account belongs to TMC_ENDPOINT.`,
    );
  }

  async function call(request: Request, signal: AbortSignal): Promise<HttpReply> {
    async function attemptUnlessDone(isRetry: boolean): Promise<HttpReply> {
      const created = isRetry && request.creates ? await get(request.creates, signal) : undefined;
      return created ?? attempt(request, signal);
    }
    return requireSuccess(await withRetries(attemptUnlessDone, signal), endpoint);
  }

  function get(path: string, signal: AbortSignal): Promise<HttpReply | undefined> {
    return ifFound(call({ path }, signal));
  }

  async function list(path: string, field: string, signal: AbortSignal): Promise<JsonObject[]> {
    const url = new URL(path, endpoint);
    const items: JsonObject[] = [];
    while (true) {
      const reply = await call({ path: pagePath(url, items.length) }, signal);
      const page = listAt(reply.body, field).filter(isObject);
      items.push(...page);
      const totalCount = valueAt(reply.body, "totalCount") ?? 0;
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
      await call({ method: "POST", path: posix.dirname(path), body, creates: path }, signal);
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

function requireSuccess(result: HttpReply, { origin }: URL): HttpReply {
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
