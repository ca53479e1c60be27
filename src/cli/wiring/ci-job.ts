// Reads what a CI job says of its pull request: in GitHub, Gitea or Forgejo Actions, and in GitLab CI.

import { numberAt, parseJson, stringAt } from "../../lib/json.ts";
import type { ForgeKind } from "../../report/links.ts";
import { readSetting } from "./secrets.ts";

export interface CiJob {
  forge?: ForgeKind;
  repo?: string;
  api?: string | undefined;
  pr?: number;
  base?: string;
  /** The request's own newest commit. What is checked out may be a merge of it, which the forge throws away. */
  head?: string | undefined;
}

export function ciJobIn(env: NodeJS.ProcessEnv): CiJob {
  if (env.CI_MERGE_REQUEST_IID) return gitLabJob(env);
  return env.GITHUB_REPOSITORY ? actionsJob(env) : {};
}

function gitLabJob(env: NodeJS.ProcessEnv): CiJob {
  return {
    forge: "gitlab",
    repo: env.CI_MERGE_REQUEST_PROJECT_URL ?? env.CI_PROJECT_URL ?? "",
    api: env.CI_API_V4_URL,
    pr: Number(env.CI_MERGE_REQUEST_IID),
    // Only a pipeline for merged results has the first. Its checkout holds the target's tip, so that is the base.
    base: env.CI_MERGE_REQUEST_TARGET_BRANCH_SHA || env.CI_MERGE_REQUEST_DIFF_BASE_SHA || "",
    head: env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || undefined,
  };
}

/** Gitea and Forgejo set GitHub's variables too. */
function actionsJob(env: NodeJS.ProcessEnv): CiJob {
  const isGitea = env.GITEA_ACTIONS || env.FORGEJO_ACTIONS || env.GITHUB_API_URL?.endsWith("/api/v1");
  const event = env.GITHUB_EVENT_PATH ? parseJson(readSetting("GITHUB_EVENT_PATH", env.GITHUB_EVENT_PATH)) : undefined;
  const numberInRef = /^refs\/pull\/(\d+)/.exec(env.GITHUB_REF ?? "")?.[1];
  return {
    forge: isGitea ? "gitea" : "github",
    repo: `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}`,
    api: env.GITHUB_API_URL,
    pr: numberAt(event, "pull_request", "number") ?? Number(numberInRef),
    base: env.GITHUB_BASE_REF ? `origin/${env.GITHUB_BASE_REF}` : "",
    head: stringAt(event, "pull_request", "head", "sha"),
  };
}
