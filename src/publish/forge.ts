import { posix } from "node:path";
import { ApiError, orApiError } from "../lib/errors.ts";
import type { Http, HttpReply, HttpRequest } from "../lib/io/http.ts";
import type { Json } from "../lib/json.ts";
import { listAt, numberAt, stringAt, valueAt } from "../lib/json.ts";
import { shorten } from "../lib/text.ts";
import type { ForgeKind, Site } from "../report/links.ts";
import { printable } from "../report/terminal.ts";

export interface CommitStatus {
  context: string;
  state: "pending" | "success" | "failure";
  description: string;
  url: string;
}

export interface Forge {
  /** Edits our comment that starts with `marker`, or else adds one. */
  upsertComment(pull: number, marker: string, body: string, signal: AbortSignal): Promise<"created" | "updated">;
  setStatus(commit: string, status: CommitStatus, signal: AbortSignal): Promise<void>;
}

export interface ForgeAccess extends Site {
  kind: ForgeKind;
  /** The API's root, where it is not in the usual place. */
  api: string | undefined;
  http: Http;
  token(signal: AbortSignal): Promise<string>;
}

const PAGE_SIZE = 100;
const MOST_PAGES = 50;
const LONGEST_DESCRIPTION = 140;

export function apiRoot({ web, kind }: Site): string {
  if (kind === "gitlab") return `${web.origin}/api/v4`;
  if (kind === "gitea") return `${web.origin}${posix.join(web.pathname, "../../api/v1")}`;
  return /^github\.com$|\.ghe\.com$/.test(web.host) ? `https://api.${web.host}` : `${web.origin}/api/v3`;
}

export function repositoryName({ web }: Site): string {
  return web.pathname.split("/").slice(-2).join("/");
}

export function openForge(access: ForgeAccess): Forge {
  const { kind, web, http } = access;
  const root = access.api ?? apiRoot(access);
  const isGitLab = kind === "gitlab";
  const repo = isGitLab ? `/projects/${encodeURIComponent(web.pathname.slice(1))}` : `/repos/${repositoryName(access)}`;

  async function call(
    method: NonNullable<HttpRequest["method"]>,
    path: string,
    signal: AbortSignal,
    body?: Json,
  ): Promise<HttpReply> {
    const headers = { authorization: `Bearer ${await access.token(signal)}` };
    const reply = await http({ method, url: new URL(root + path), headers, body }, signal);
    if (reply.status < 300) return reply;
    const advice = [401, 403, 404].includes(reply.status) ? " Check the token, and that it may write there." : "";
    throw new ApiError(
      reply.status,
      `${web.host} refused ${method} ${path} (HTTP ${reply.status}): ${shorten(stringAt(reply.body, "message") ?? "no reason given", 200)}.${advice}`,
    );
  }

  /** Anyone can write the marker, so the author counts too. A CI job's token has no user, and comments as a bot. */
  async function authorCheck(signal: AbortSignal): Promise<(author: Json | undefined) => boolean> {
    const me = await orApiError(call("GET", "/user", signal));
    if (!(me instanceof ApiError)) return (author) => valueAt(author, "id") === valueAt(me.body, "id");
    if (me.status !== 403 && me.status !== 401) throw me;
    return (author) => stringAt(author, "type") === "Bot" || (numberAt(author, "id") ?? 0) < -1;
  }

  async function findComment(path: string, marker: string, signal: AbortSignal): Promise<Json | undefined> {
    const isOurs = await authorCheck(signal);
    for (let page = 1; page <= MOST_PAGES; page++) {
      const comments = listAt((await call("GET", `${path}?per_page=${PAGE_SIZE}&page=${page}`, signal)).body);
      const found = comments.find(
        (comment) =>
          stringAt(comment, "body")?.startsWith(marker) && isOurs(valueAt(comment, isGitLab ? "author" : "user")),
      );
      // Gitea gives all of them at once.
      if (found || comments.length < PAGE_SIZE || kind === "gitea") return valueAt(found, "id");
    }
    return undefined;
  }

  return {
    async upsertComment(pull, marker, text, signal) {
      const path = isGitLab ? `${repo}/merge_requests/${pull}/notes` : `${repo}/issues/${pull}/comments`;
      const [id, body] = [await findComment(path, marker, signal), `${marker}\n\n${text}`];
      if (id === undefined) await call("POST", path, signal, { body });
      else
        await call(isGitLab ? "PUT" : "PATCH", `${isGitLab ? path : `${repo}/issues/comments`}/${Number(id)}`, signal, {
          body,
        });
      return id === undefined ? "created" : "updated";
    },
    async setStatus(commit, { context, state, description, url }, signal) {
      const own = isGitLab ? { name: context, state: state === "failure" ? "failed" : state } : { context, state };
      const reply = await orApiError(
        call("POST", `${repo}/statuses/${commit}`, signal, {
          ...own,
          description: shorten(printable(description), LONGEST_DESCRIPTION),
          target_url: url,
        }),
      );
      // GitLab refuses the state that a status already has.
      if (reply instanceof ApiError && !reply.message.includes("Cannot transition status")) throw reply;
    },
  };
}
