// Posts comments and commit statuses through the REST API of GitHub, GitLab or Gitea.

import { posix } from "node:path";
import { ApiError, orApiError } from "../lib/errors.ts";
import type { Http, HttpReply, HttpRequest } from "../lib/io/http.ts";
import { type Json, listAt, numberAt, stringAt, valueAt } from "../lib/json.ts";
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
  /** Edits our comment that starts with `marker`. If the pull request has no such comment, it adds one. */
  upsertComment(pull: number, marker: string, body: string, signal: AbortSignal): Promise<"created" | "updated">;
  setStatus(commit: string, status: CommitStatus, signal: AbortSignal): Promise<void>;
  /** The number of the merged pull request that brought a commit. Undefined if it was pushed directly. */
  mergedPullOf(commit: string, signal: AbortSignal): Promise<number | undefined>;
}

export interface ForgeAccess extends Site {
  kind: ForgeKind;
  /** The root URL of the API. It is needed only if the API is not in the usual place. */
  api: string | undefined;
  http: Http;
  token(signal: AbortSignal): Promise<string>;
}

type Method = NonNullable<HttpRequest["method"]>;
type AuthorTest = (author: Json | undefined) => boolean;

const PAGE_SIZE = 100;
const MOST_PAGES = 50;
const LONGEST_DESCRIPTION = 140;
const LONGEST_REASON = 200;
/** A forge may answer with any of these statuses when a token lacks a permission. */
export const PERMISSION_STATUSES = [401, 403, 404];

const PULLS_OF_COMMIT: Record<ForgeKind, (commit: string) => string> = {
  github: (commit) => `/commits/${commit}/pulls`,
  gitea: (commit) => `/commits/${commit}/pull`,
  gitlab: (commit) => `/repository/commits/${commit}/merge_requests`,
};

/** Returns the usual root URL of a forge's API. An unknown forge is treated as GitHub. */
export function apiRoot({ web, kind }: Site): string {
  if (kind === "gitlab") return `${web.origin}/api/v4`;
  // Gitea may be served under a sub-path. Its API is beside the owners, two levels above the repository.
  if (kind === "gitea") return `${web.origin}${posix.join(web.pathname, "../../api/v1")}`;
  const isHostedByGitHub = web.host === "github.com" || web.host.endsWith(".ghe.com");
  return isHostedByGitHub ? `https://api.${web.host}` : `${web.origin}/api/v3`;
}

/** Returns `<owner>/<repository>`. */
export function repositoryName({ web }: Site): string {
  return web.pathname.split("/").slice(-2).join("/");
}

/** Gitea's API follows GitHub's in almost all that we use, so only GitLab needs its own paths and fields. */
export function openForge(access: ForgeAccess): Forge {
  const { kind, web, http } = access;
  const root = access.api ?? apiRoot(access);
  const isGitLab = kind === "gitlab";
  const repo = isGitLab ? `/projects/${encodeURIComponent(web.pathname.slice(1))}` : `/repos/${repositoryName(access)}`;

  async function call(method: Method, path: string, signal: AbortSignal, body?: Json): Promise<HttpReply> {
    const headers = { authorization: `Bearer ${await access.token(signal)}` };
    const reply = await http({ method, url: new URL(root + path), headers, body }, signal);
    const { status } = reply;
    if (status < 300) return reply;
    const reason = shorten(stringAt(reply.body, "message") ?? "no reason given", LONGEST_REASON);
    const advice = PERMISSION_STATUSES.includes(status) ? " Check the token, and that it may write there." : "";
    throw new ApiError(status, `${web.host} refused ${method} ${path} (HTTP ${status}): ${reason}.${advice}`);
  }

  /** Returns a test for whether we are a comment's author. The marker is no proof, because anyone can write it. */
  async function ourAuthorTest(signal: AbortSignal): Promise<AuthorTest> {
    const user = await orApiError(call("GET", "/user", signal));
    if (user instanceof ApiError) {
      // The token of a CI job has no user. Its comments are written by a bot.
      if (user.status === 401 || user.status === 403) return isBot;
      throw user;
    }
    const ourId = valueAt(user.body, "id");
    return (author) => valueAt(author, "id") === ourId;
  }

  async function findOurCommentId(path: string, marker: string, signal: AbortSignal): Promise<Json | undefined> {
    const isUs = await ourAuthorTest(signal);
    const authorField = isGitLab ? "author" : "user";
    const isOurs = (comment: Json) =>
      stringAt(comment, "body")?.startsWith(marker) && isUs(valueAt(comment, authorField));

    for (let page = 1; page <= MOST_PAGES; page++) {
      const reply = await call("GET", `${path}?per_page=${PAGE_SIZE}&page=${page}`, signal);
      const comments = listAt(reply.body);
      const ours = comments.find(isOurs);
      if (ours) return valueAt(ours, "id");
      // Gitea returns all comments at once.
      const isLastPage = comments.length < PAGE_SIZE || kind === "gitea";
      if (isLastPage) break;
    }
    return undefined;
  }

  return {
    async upsertComment(pull, marker, text, signal) {
      const path = isGitLab ? `${repo}/merge_requests/${pull}/notes` : `${repo}/issues/${pull}/comments`;
      const comment = { body: `${marker}\n\n${text}` };
      const id = await findOurCommentId(path, marker, signal);
      if (id === undefined) {
        await call("POST", path, signal, comment);
        return "created";
      }
      if (isGitLab) {
        await call("PUT", `${path}/${Number(id)}`, signal, comment);
      } else {
        await call("PATCH", `${repo}/issues/comments/${Number(id)}`, signal, comment);
      }
      return "updated";
    },
    async mergedPullOf(commit, signal) {
      const reply = await orApiError(call("GET", repo + PULLS_OF_COMMIT[kind](commit), signal));
      if (reply instanceof ApiError && reply.status === 404) return undefined;
      if (reply instanceof ApiError) throw reply;
      // Gitea answers with the one pull request. The others list open ones too.
      const pulls = kind === "gitea" ? [reply.body] : listAt(reply.body);
      const merged = pulls.find((pull) => stringAt(pull, "merged_at") || stringAt(pull, "state") === "merged");
      return numberAt(merged, isGitLab ? "iid" : "number");
    },
    async setStatus(commit, status, signal) {
      const result = await orApiError(call("POST", `${repo}/statuses/${commit}`, signal, statusBody(kind, status)));
      // GitLab refuses to set the state that a status already has. That is not a failure.
      if (result instanceof ApiError && !result.message.includes("Cannot transition status")) throw result;
    },
  };
}

/** GitHub marks a bot by its type. Gitea gives its Actions user an id below -1, which is the id of deleted users. */
function isBot(author: Json | undefined): boolean {
  return stringAt(author, "type") === "Bot" || (numberAt(author, "id") ?? 0) < -1;
}

function statusBody(kind: ForgeKind, { context, state, description, url }: CommitStatus): Json {
  const common = { description: shorten(printable(description), LONGEST_DESCRIPTION), target_url: url };
  if (kind !== "gitlab") return { context, state, ...common };
  return { name: context, state: state === "failure" ? "failed" : state, ...common };
}
