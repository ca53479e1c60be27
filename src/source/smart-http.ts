// Talks to a git server over HTTP: logs in, follows a repository that has moved, and explains a refusal.

import type { OutgoingHttpHeaders } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import { basicAuthorization, type Http, type HttpReply, mayShareCredentials, reasonIn } from "../lib/io/http.ts";
import { withRetries } from "../lib/io/retry.ts";
import { answerTooLarge, type Exchange, type Limits } from "./connection.ts";
import type { Login } from "./git-settings.ts";

export interface HttpAccess {
  http: Http;
  /** This is called for every request, so that a rotated token takes effect. */
  token(signal: AbortSignal): Promise<string | undefined>;
  username?: string | undefined;
  /** git's `http.extraHeader`. It may hold a secret. */
  extraHeaders?: OutgoingHttpHeaders;
  /** git's `http.followRedirects` is off. */
  refusesRedirects?: boolean;
  /** Is asked if the server wants a login, and we have none for it. */
  storedLogin?(url: URL, username: string, signal: AbortSignal): Promise<Login | undefined>;
}

const SILENCE_MS = 60_000;
const REFS_PATH = "/info/refs";
/** Some servers speak git's protocol only to a client whose name starts like this. */
const USER_AGENT = "git/fleetwright";
/** The old protocol lists each ref on a plain line. */
const DUMB_LISTING = /^[\da-f]{40,64}\trefs\//;

/** Returns a function that starts one operation. As in git, only its first request may be redirected. */
export function smartHttp(given: URL, access: HttpAccess): (limits: Limits) => Exchange {
  const start = new URL(given.origin + given.pathname.replace(/\/+$/, ""));
  const urlLogin = { username: percentDecode(given.username), password: percentDecode(given.password) };
  /** By origin: what a credential helper has given. */
  const stored = new Map<string, Login>();

  /** A token wins over a password in the URL. It goes with the URL's user only if that user has no password. */
  async function ownLogin(signal: AbortSignal): Promise<Login | undefined> {
    const token = await access.token(signal);
    if (!token) return urlLogin.username ? urlLogin : undefined;
    const urlHasOnlyUser = urlLogin.username !== "" && urlLogin.password === "";
    return { username: urlHasOnlyUser ? urlLogin.username : (access.username ?? "x-access-token"), password: token };
  }

  async function credentialsFor(base: URL, signal: AbortSignal): Promise<OutgoingHttpHeaders> {
    const isOurs = mayShareCredentials(start, base);
    const login = stored.get(base.origin) ?? (isOurs ? await ownLogin(signal) : undefined);
    const authorization = login && { authorization: basicAuthorization(login.username, login.password) };
    return { ...(isOurs && access.extraHeaders), ...authorization };
  }

  /** Tells whether there is now another login to try. One that the operator has given is never replaced. */
  async function findLogin(base: URL, signal: AbortSignal): Promise<boolean> {
    const isOurs = mayShareCredentials(start, base);
    if (isOurs && (await ownLogin(signal))?.password) return false;
    const login = await access.storedLogin?.(base, isOurs ? urlLogin.username : "", signal);
    if (login) stored.set(base.origin, login);
    return login !== undefined;
  }

  return ({ signal, extend, maxBytes }) => {
    let base = start;

    function onData(bytesSoFar: number): void {
      extend();
      if (bytesSoFar > maxBytes) throw answerTooLarge(maxBytes);
    }

    async function send(service: string, input: Buffer | undefined): Promise<HttpReply> {
      const type = `application/x-git-${service}`;
      const root = base.href.replace(/\/$/, "");
      const specific = input
        ? ({ method: "POST", url: new URL(`${root}/git-${service}`), body: input } as const)
        : { url: new URL(`${root}${REFS_PATH}?service=git-${service}`), follows: () => !access.refusesRedirects };
      const accepted = input ? { "content-type": `${type}-request`, accept: `${type}-result` } : { accept: "*/*" };
      const request = {
        ...specific,
        headers: { "user-agent": USER_AGENT, ...accepted },
        credentials: await credentialsFor(base, signal),
        timeoutMs: SILENCE_MS,
        maxBytes,
        onData,
      };
      // A push is not repeated here: the first may have got through, which its caller finds out.
      const isPush = input !== undefined && service === "receive-pack";
      const reply = await (isPush
        ? access.http(request, signal)
        : withRetries(() => access.http(request, signal), signal));
      if (!input) base = repositoryAt(reply.url);
      return reply;
    }

    return async (service, input) => {
      let reply = await send(service, input);
      if (reply.status === 401 && (await findLogin(base, signal))) reply = await send(service, input);
      if (reply.status !== 200)
        throw new Error(explainRefusal(reply, mayShareCredentials(start, base) ? undefined : base));
      if (DUMB_LISTING.test(reply.bytes.toString("latin1", 0, 80))) {
        throw new Error("the server has only git's dumb HTTP protocol, which takes no push. Use smart HTTP or SSH");
      }
      return reply.bytes;
    };
  };
}

function repositoryAt({ origin, pathname }: URL): URL {
  if (pathname.endsWith(REFS_PATH)) return new URL(origin + pathname.slice(0, -REFS_PATH.length));
  throw new Error(`it redirects to a page at ${origin}, perhaps for a login. Check the URL and FLEETWRIGHT_GIT_TOKEN`);
}

function explainRefusal(reply: HttpReply, movedTo: URL | undefined): string {
  const { status } = reply;
  const reason = reasonIn(reply);
  const answer = `HTTP ${status}${reason ? `: ${reason}` : ""}`;
  if (status >= 300 && status < 400) return `it redirects (${answer}), and that was not followed. Check the URL`;
  if (![401, 403, 404].includes(status)) return answer;
  if (movedTo)
    return `it has moved to ${movedTo}, where the token is not sent (${answer}). Give that address as --repo`;
  if (status === 404) return `not found (${answer}). Check the URL and FLEETWRIGHT_GIT_TOKEN`;
  return `access denied (${answer}). Check the login, or give a token in FLEETWRIGHT_GIT_TOKEN`;
}
