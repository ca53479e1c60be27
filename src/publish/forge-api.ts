// Calls the REST API of GitHub, GitLab or Gitea: finds its root and the repository in it, retries, and explains a refusal.

import { posix } from "node:path";
import { ApiError } from "../lib/errors.ts";
import { type Http, type HttpReply, type HttpRequest, mayShareCredentials, reasonIn } from "../lib/io/http.ts";
import { isThrottled, withRetries } from "../lib/io/retry.ts";
import type { Site } from "../report/links.ts";

export interface ForgeAccess extends Site {
  /** The root URL of the API. It is needed only if the API is not in the usual place. */
  api: string | undefined;
  http: Http;
  token(signal: AbortSignal): Promise<string>;
}

export interface ForgeCall extends Pick<HttpRequest, "method" | "body"> {
  path: string;
  /** Is asked before each retry. If it returns an answer, the call has taken effect, and is not sent again. */
  earlierResult?(): Promise<HttpReply | undefined>;
}

/** A forge may answer with any of these statuses when a token lacks a permission. */
export const PERMISSION_STATUSES = [401, 403, 404];

/** An unknown forge is treated as GitHub. */
function apiRoot({ web, kind, api }: ForgeAccess): string {
  if (api) return api.replace(/\/+$/, "");
  if (kind === "gitlab") return `${web.origin}/api/v4`;
  // Gitea may be served under a sub-path. Its API is beside the owners, two levels above the repository.
  if (kind === "gitea") return `${web.origin}${posix.join(web.pathname, "../../api/v1")}`;
  const isHostedByGitHub = web.host === "github.com" || web.host.endsWith(".ghe.com");
  return isHostedByGitHub ? `https://api.${web.host}` : `${web.origin}/api/v3`;
}

/** Returns the path of the repository, from the root of the API. */
export function repositoryPath(access: ForgeAccess): string {
  const { pathname } = access.web;
  if (access.kind !== "gitlab") return `/repos/${pathname.split("/").slice(-2).join("/")}`;
  // GitLab may be served under a path, and groups may nest. Only the place of its API tells which part is which.
  const installation = URL.parse(apiRoot(access))?.pathname.replace(/api\/v\d+$/, "") ?? "/";
  const project = pathname.slice(pathname.startsWith(installation) ? installation.length : 1);
  return `/projects/${encodeURIComponent(project)}`;
}

/** It rejects with an ApiError unless the answer is a success. */
export async function callForge(access: ForgeAccess, call: ForgeCall, signal: AbortSignal): Promise<HttpReply> {
  const { method = "GET", path, body, earlierResult } = call;
  const url = URL.parse(apiRoot(access) + path);
  if (!url) throw new ApiError(400, "The root of the forge's API is no URL. Give it as --forge-api-url.");
  const token = await access.token(signal);
  if (/[^ -~]/.test(token))
    throw new ApiError(401, "The forge's token has a line break, or a character outside ASCII.");
  const credentials = { authorization: `Bearer ${token}` };
  // A forge redirects the calls for a repository that has been renamed.
  const request = { method, url, credentials, body, follows: (next: URL) => mayShareCredentials(url, next) };
  const attempt = async (isRetry: boolean) =>
    (isRetry ? await earlierResult?.() : undefined) ?? access.http(request, signal);
  const reply = await withRetries(attempt, signal);
  if (reply.status < 300) return reply;

  const status = isThrottled(reply) ? 429 : reply.status;
  const movedTo = URL.parse(reply.headers.location ?? "")?.origin;
  const reason = movedTo ? `it redirects to ${movedTo}` : (reasonIn(reply) ?? "no reason given");
  const refusal = `${access.web.host} refused ${method} ${path} (HTTP ${reply.status}): ${reason}.`;
  throw new ApiError(status, refusal + adviceOn(status, access));
}

function adviceOn(status: number, { kind, api }: ForgeAccess): string {
  if (status < 400) return " The token is not sent to another host: give the right one as --forge-url.";
  if (!PERMISSION_STATUSES.includes(status)) return "";
  const mayBeUnderPath = status === 404 && kind === "gitlab" && !api;
  return ` Check the token, and that it may write there.${mayBeUnderPath ? " If GitLab is served under a path, give --forge-api-url." : ""}`;
}
