// `fleetwright comment`: posts the plan on a pull request, or updates the comment that is there.

import { digest } from "../../lib/digest.ts";
import { ApiError, OperationalError, orApiError } from "../../lib/errors.ts";
import { numberAt, parseJson } from "../../lib/json.ts";
import { commitLabel, type Links } from "../../report/comment-parts.ts";
import { commitUrl, fileUrl } from "../../report/links.ts";
import { md } from "../../report/markdown.ts";
import { verdict } from "../../report/plan-phrases.ts";
import { COMMENT_LIMIT, offlinePlanMarkdown } from "../../report/pull-request.ts";
import { headOf, originOf, prefixOf } from "../../source/checkout.ts";
import type { Context, ExitCode } from "../context.ts";
import type { StatusFlag } from "../flags.ts";
import type { ForgeFlags } from "../wiring/forge.ts";
import { wireForge } from "../wiring/forge.ts";
import { readSetting } from "../wiring/secrets.ts";
import { planFolder } from "./plan.ts";

export interface CommentFlags extends Partial<ForgeFlags>, StatusFlag {
  base?: string;
  pr?: number;
}

/** What a CI job says of its pull request. */
interface Job extends CommentFlags {
  api?: string | undefined;
}

/** The characters that are kept free for the marker. */
const FRAME = 200;

export async function comment(folder: string, flags: CommentFlags, context: Context): Promise<ExitCode> {
  const job = jobOf(context.env);
  const { base, status, pr, repo = await originOf(folder), ...rest } = { ...job, ...flags };
  if (!base || !pr || !repo)
    throw new OperationalError("Outside a pull request's CI job, give --base, --pr and --repo.");
  // The job's API belongs to the job's own repository. It is not used if a flag names another.
  const api = flags.repo || flags.forgeUrl ? undefined : job.api;
  const { forge, site } = wireForge({ ...rest, repo }, context, api);
  const prefix = await prefixOf(folder);
  const head = (await headOf(folder)) ?? "HEAD";

  const { result, findings, exit } = await planFolder(folder, { base, status, follow: flags.follow }, context);
  const links: Links = {
    source: (file, line) => `${fileUrl(site, head, prefix + file)}#L${line}`,
    commit: (revision) => commitUrl(site, revision),
  };
  const footer = md`<sub>fleetwright plan at ${commitLabel(head, links)}. This comment is updated on each push.</sub>`;
  // One comment for each fleet in the repository.
  const marker = `<!-- fleetwright plan ${digest(prefix)} -->`;
  const body = `${offlinePlanMarkdown(result, findings, links, COMMENT_LIMIT - FRAME - footer.length)}\n\n${footer}`;
  const done = await orApiError(forge.upsertComment(pr, marker, body, context.signal));
  if (done instanceof ApiError) throw new OperationalError(done.message);
  context.print([
    context.paint(undefined, `${verdict(result, findings)} The comment on pull request ${pr} is ${done}.`),
  ]);
  return exit;
}

function jobOf(env: NodeJS.ProcessEnv): Job {
  if (env.CI_MERGE_REQUEST_IID) return gitLabJob(env);
  return env.GITHUB_REPOSITORY ? actionsJob(env) : {};
}

function gitLabJob(env: NodeJS.ProcessEnv): Job {
  return {
    forge: "gitlab",
    repo: env.CI_MERGE_REQUEST_PROJECT_URL ?? env.CI_PROJECT_URL ?? "",
    api: env.CI_API_V4_URL,
    pr: Number(env.CI_MERGE_REQUEST_IID),
    base: env.CI_MERGE_REQUEST_DIFF_BASE_SHA ?? "",
  };
}

/** Gitea and Forgejo set GitHub's variables too. */
function actionsJob(env: NodeJS.ProcessEnv): Job {
  const isGitea = env.GITEA_ACTIONS || env.FORGEJO_ACTIONS || env.GITHUB_API_URL?.endsWith("/api/v1");
  const event = env.GITHUB_EVENT_PATH ? parseJson(readSetting("GITHUB_EVENT_PATH", env.GITHUB_EVENT_PATH)) : undefined;
  const numberInRef = /^refs\/pull\/(\d+)/.exec(env.GITHUB_REF ?? "")?.[1];
  return {
    forge: isGitea ? "gitea" : "github",
    repo: `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}`,
    api: env.GITHUB_API_URL,
    pr: numberAt(event, "pull_request", "number") ?? Number(numberInRef),
    base: env.GITHUB_BASE_REF ? `origin/${env.GITHUB_BASE_REF}` : "",
  };
}
