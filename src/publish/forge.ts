// What we do on GitHub, GitLab or Gitea: comment on a pull request, and set a commit's status.

import { ApiError, ifFound, orApiError } from "../lib/errors.ts";
import { type Json, listAt, numberAt, stringAt } from "../lib/json.ts";
import { shorten } from "../lib/text.ts";
import type { ForgeKind } from "../report/links.ts";
import { printable } from "../report/terminal.ts";
import { callForge, type ForgeAccess, repositoryPath } from "./forge-api.ts";
import { upsertComment } from "./forge-comments.ts";

export interface CommitStatus {
  context: string;
  /** A commit is overtaken if a newer one arrives while it is pending. */
  state: "pending" | "success" | "failure" | "overtaken";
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

const LONGEST_DESCRIPTION = 140;
/** GitHub refuses a description with a character that takes four bytes, such as an emoji. */
const FOUR_BYTES = /[\u{10000}-\u{10ffff}]/gu;

const PULLS_OF_COMMIT: Record<ForgeKind, (commit: string) => string> = {
  github: (commit) => `/commits/${commit}/pulls`,
  gitea: (commit) => `/commits/${commit}/pull`,
  gitlab: (commit) => `/repository/commits/${commit}/merge_requests`,
};

/** Where a forge has its own word for a state. An overtaken commit was never seen to be ready, so it is no success. */
const STATE_NAMES: Record<ForgeKind, Partial<Record<CommitStatus["state"], string>>> = {
  github: { overtaken: "error" },
  gitea: { overtaken: "warning" },
  gitlab: { overtaken: "canceled", failure: "failed" },
};

export function openForge(access: ForgeAccess & { kind: ForgeKind }): Forge {
  const { kind } = access;
  const repo = repositoryPath(access);
  return {
    upsertComment: (pull, marker, text, signal) => upsertComment(access, { pull, marker, text }, signal),
    async mergedPullOf(commit, signal) {
      const reply = await ifFound(callForge(access, { path: repo + PULLS_OF_COMMIT[kind](commit) }, signal));
      // Gitea answers with the one pull request. The others list open ones too.
      const pulls = kind === "gitea" ? [reply?.body] : listAt(reply?.body);
      const merged = pulls.find((pull) => stringAt(pull, "merged_at") || stringAt(pull, "state") === "merged");
      return numberAt(merged, kind === "gitlab" ? "iid" : "number");
    },
    async setStatus(commit, status, signal) {
      const call = { method: "POST", path: `${repo}/statuses/${commit}`, body: statusBody(kind, status) } as const;
      const result = await orApiError(callForge(access, call, signal));
      // GitLab refuses to set the state that a status already has. That is not a failure.
      if (result instanceof ApiError && !result.message.includes("Cannot transition status")) throw result;
    },
  };
}

function statusBody(kind: ForgeKind, { context, state, description, url }: CommitStatus): Json {
  return {
    [kind === "gitlab" ? "name" : "context"]: context,
    state: STATE_NAMES[kind][state] ?? state,
    description: shorten(printable(description).replace(FOUR_BYTES, "\ufffd"), LONGEST_DESCRIPTION),
    target_url: url,
  };
}
