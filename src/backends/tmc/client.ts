import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, ifFound, OperationalError } from "../../lib/errors.ts";
import { backoff } from "../../lib/io/deadline.ts";
import type { Http, HttpReply, HttpRequest } from "../../lib/io/http.ts";
import type { Json, JsonObject } from "../../lib/json.ts";
import { canonicalJson, isObject, listAt, stringAt, valueAt } from "../../lib/json.ts";
import { shorten } from "../../lib/text.ts";
import type { Session, SignIn } from "./sign-in.ts";

export interface TmcAccess {
  endpoint: URL;
  signIn: SignIn;
  http: Http;
}

export interface TmcClient {
  /** Undefined if there is no such thing. */
  get(path: string, signal: AbortSignal): Promise<HttpReply | undefined>;
  /** Every page of the list under `field`. */
  list(path: string, field: string, signal: AbortSignal): Promise<JsonObject[]>;
  /** Posts to the parent of `path`. It is never repeated while `path` may have come into being. */
  create(path: string, body: Json, signal: AbortSignal): Promise<void>;
  replace(path: string, body: Json, signal: AbortSignal): Promise<void>;
  remove(path: string, signal: AbortSignal): Promise<void>;
}

type Call = Pick<HttpRequest, "method" | "body"> & {
  path: string;
  /** Asked before a repeat. */
  hasHappened?(): Promise<boolean>;
};

const ATTEMPTS = 4;
const THROTTLED_ATTEMPTS = 8;
const LONGEST_WAIT_MS = 30_000;
const PAGE_SIZE = "100";
/** The share of a token's life in which it is used. */
const TOKEN_MARGIN = 0.8;

export function createTmcClient({ endpoint, signIn, http }: TmcAccess): TmcClient {
  let session: { headers: Promise<Session["headers"]>; until: number } | undefined;

  function currentSession(signal: AbortSignal): NonNullable<typeof session> {
    if (session && Date.now() < session.until) return session;
    const fresh = {
      until: Number.POSITIVE_INFINITY,
      headers: signIn(http, signal).then(({ headers, seconds }) => {
        fresh.until = Date.now() + seconds * 1000 * TOKEN_MARGIN;
        return headers;
      }),
    };
    session = fresh;
    return fresh;
  }

  /** A failed sign-in stays failed for this connection, so that a wrong password cannot lock the account. */
  async function attempt(
    { path, method = "GET", body }: Call,
    signal: AbortSignal,
    isLast = false,
  ): Promise<HttpReply | OperationalError> {
    const used = currentSession(signal);
    const reply = await http({ url: new URL(path, endpoint), method, body, headers: await used.headers }, signal).catch(
      (fault: OperationalError) => fault,
    );
    if (reply instanceof OperationalError || reply.status !== 401) return reply;
    if (isLast)
      throw new OperationalError(
        `Mission Control at ${endpoint.origin} refused a token that was just issued (HTTP 401). Check that the account belongs to TMC_ENDPOINT.`,
      );
    used.until = 0;
    return attempt({ path, method, body }, signal, true);
  }

  async function call(request: Call, signal: AbortSignal): Promise<HttpReply | undefined> {
    for (let tries = 1; ; tries++) {
      const reply = await attempt(request, signal);
      const wait = retryDelay(reply, tries);
      if (wait === undefined) return successOf(reply, endpoint);
      await sleep(wait, undefined, { signal });
      if (await request.hasHappened?.()) return undefined;
    }
  }

  const get: TmcClient["get"] = (path, signal) => ifFound(call({ path }, signal));

  return {
    get,
    async list(path, field, signal) {
      const items: JsonObject[] = [];
      const url = new URL(path, endpoint);
      for (;;) {
        const paging = {
          "pagination.offset": String(items.length),
          "pagination.size": PAGE_SIZE,
          includeTotalCount: "true",
        };
        const body = (
          await call(
            { path: `${url.pathname}?${new URLSearchParams([...url.searchParams, ...Object.entries(paging)])}` },
            signal,
          )
        )?.body;
        const page = listAt(body, field).filter(isObject);
        items.push(...page);
        if (items.length < Number(valueAt(body, "totalCount") ?? 0) && page.length > 0) continue;
        // Part of a list would make the rest pass for missing.
        const names = new Set(items.map((item) => canonicalJson(item.fullName)));
        if (names.size >= Number(valueAt(body, "totalCount") ?? 0)) return items;
        throw new ApiError(503, `Mission Control listed ${names.size} of ${valueAt(body, "totalCount")} ${field}`);
      }
    },
    async create(path, body, signal) {
      const hasHappened = async () => (await get(path, signal)) !== undefined;
      await call({ method: "POST", path: posix.dirname(path), body, hasHappened }, signal);
    },
    async replace(path, body, signal) {
      await call({ method: "PUT", path, body }, signal);
    },
    async remove(path, signal) {
      await ifFound(call({ method: "DELETE", path }, signal));
    },
  };
}

function retryDelay(reply: HttpReply | OperationalError, tries: number): number | undefined {
  const delay = backoff(tries, 250, 8000);
  if (reply instanceof OperationalError || reply.status >= 500) return tries < ATTEMPTS ? delay : undefined;
  if (reply.status !== 429 || tries >= THROTTLED_ATTEMPTS) return undefined;
  return Math.min(LONGEST_WAIT_MS, Math.max(delay, Number(reply.headers["retry-after"]) * 1000 || 0));
}

function successOf(reply: HttpReply | OperationalError, { origin }: URL): HttpReply {
  if (reply instanceof OperationalError) throw reply;
  const { status, body } = reply;
  // Some other server's 404 must not pass for a cluster that is gone.
  if (!isObject(body))
    throw new OperationalError(
      `${origin} does not answer as Mission Control does (HTTP ${status}). Check TMC_ENDPOINT, or try later.`,
    );
  if (status === 200) return reply;
  throw new ApiError(
    status,
    `${shorten(stringAt(body, "message") || stringAt(body, "error") || "refused", 1000)} (HTTP ${status})`,
    `refused (HTTP ${status})`,
  );
}
