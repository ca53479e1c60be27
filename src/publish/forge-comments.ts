// Keeps one comment of ours on a pull request up to date.

import { ApiError, orApiError } from "../lib/errors.ts";
import type { HttpReply } from "../lib/io/http.ts";
import { type Json, listAt, numberAt, stringAt, valueAt } from "../lib/json.ts";
import { callForge, type ForgeAccess, repositoryPath } from "./forge-api.ts";

export interface Comment {
  pull: number;
  /** The comment's first line. Anyone can write it, so the author is checked too. */
  marker: string;
  text: string;
}

const PAGE_SIZE = 100;
const MOST_PAGES = 50;

/** Gitea's API follows GitHub's in almost all that we use, so only GitLab needs its own paths and fields. */
export async function upsertComment(
  access: ForgeAccess,
  { pull, marker, text }: Comment,
  signal: AbortSignal,
): Promise<"created" | "updated"> {
  const repo = repositoryPath(access);
  const isGitLab = access.kind === "gitlab";
  const path = isGitLab ? `${repo}/merge_requests/${pull}/notes` : `${repo}/issues/${pull}/comments`;
  const body = { body: `${marker}\n\n${text}` };

  async function updateOurs(): Promise<HttpReply | undefined> {
    const ours = await ourComment(access, await commentsWith(marker, { access, path }, signal), signal);
    if (ours === undefined) return undefined;
    const id = numberAt(ours, "id");
    const edit = isGitLab
      ? ({ method: "PUT", path: `${path}/${id}` } as const)
      : ({ method: "PATCH", path: `${repo}/issues/comments/${id}` } as const);
    return callForge(access, { ...edit, body }, signal);
  }

  if (await updateOurs()) return "updated";
  await callForge(access, { method: "POST", path, body, earlierResult: updateOurs }, signal);
  return "created";
}

async function commentsWith(
  marker: string,
  { access, path }: { access: ForgeAccess; path: string },
  signal: AbortSignal,
): Promise<Json[]> {
  const found: Json[] = [];
  for (let page = 1; page <= MOST_PAGES; page++) {
    const reply = await callForge(access, { path: `${path}?per_page=${PAGE_SIZE}&page=${page}` }, signal);
    if (!Array.isArray(reply.body)) {
      throw new ApiError(502, `${access.web.host} does not answer as the API of ${access.kind} does. Check --forge.`);
    }
    const comments = listAt(reply.body);
    found.push(...comments.filter((comment) => stringAt(comment, "body")?.startsWith(marker)));
    // Gitea returns all comments at once.
    if (comments.length < PAGE_SIZE || access.kind === "gitea") break;
  }
  return found;
}

async function ourComment(
  access: ForgeAccess,
  marked: readonly Json[],
  signal: AbortSignal,
): Promise<Json | undefined> {
  const [first] = marked;
  if (first === undefined) return undefined;
  const authorOf = (comment: Json) => valueAt(comment, access.kind === "gitlab" ? "author" : "user");
  const ourId = (await userId(access, signal)) ?? (await idByReacting(access, first, signal));
  // The token of a CI job or an app has no user. Its comments are written by a bot.
  const isUs = (author: Json | undefined) => (ourId === undefined ? isBot(author) : numberAt(author, "id") === ourId);
  return marked.find((comment) => isUs(authorOf(comment)));
}

async function userId(access: ForgeAccess, signal: AbortSignal): Promise<number | undefined> {
  const user = await orApiError(callForge(access, { path: "/user" }, signal));
  if (!(user instanceof ApiError)) return numberAt(user.body, "id");
  if (user.status === 401 || user.status === 403) return undefined;
  throw user;
}

/** Gitea tells a token without the scope read:user who it is only in what it has written. A reaction notifies nobody. */
async function idByReacting(access: ForgeAccess, comment: Json, signal: AbortSignal): Promise<number | undefined> {
  if (access.kind !== "gitea" || isBot(valueAt(comment, "user"))) return undefined;
  const path = `${repositoryPath(access)}/issues/comments/${numberAt(comment, "id")}/reactions`;
  const body = { content: "eyes" };
  const reaction = await orApiError(callForge(access, { method: "POST", path, body }, signal));
  if (reaction instanceof ApiError) {
    throw new ApiError(
      reaction.status,
      `Cannot tell which comment is ours. Give the token the scope read:user. ${reaction.message}`,
    );
  }
  // With 200, the user had made this reaction before.
  if (reaction.status === 201) await callForge(access, { method: "DELETE", path, body }, signal);
  return numberAt(reaction.body, "user", "id");
}

/** GitHub marks a bot by its type. Gitea gives its Actions user an id below -1, which is the id of deleted users. */
function isBot(author: Json | undefined): boolean {
  return stringAt(author, "type") === "Bot" || (numberAt(author, "id") ?? 0) < -1;
}
