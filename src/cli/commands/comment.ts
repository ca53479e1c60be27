import { digest } from "../../lib/digest.ts";
import { ApiError, OperationalError, orApiError } from "../../lib/errors.ts";
import { numberAt, parseJson } from "../../lib/json.ts";
import { shortRevision } from "../../lib/text.ts";
import { fileUrl } from "../../report/links.ts";
import { code, md } from "../../report/markdown.ts";
import { verdict } from "../../report/plan-text.ts";
import { COMMENT_LIMIT, offlinePlanMarkdown } from "../../report/pull-request.ts";
import { headOf, originOf, prefixOf } from "../../source/checkout.ts";
import type { Context, ExitCode } from "../context.ts";
import type { ForgeFlags } from "../wiring/forge.ts";
import { wireForge } from "../wiring/forge.ts";
import { readSetting } from "../wiring/secrets.ts";
import { planFolder } from "./plan.ts";

export interface CommentFlags extends Partial<ForgeFlags> {
  base?: string;
  pr?: number;
}

/** What a CI job says of its pull request. */
interface Job extends CommentFlags {
  api?: string | undefined;
}

/** Room for the marker and the footer. */
const FRAME = 400;

export async function comment(folder: string, flags: CommentFlags, context: Context): Promise<ExitCode> {
  const job = jobOf(context.env);
  const { base, pr, repo = await originOf(folder), ...rest } = { ...job, ...flags };
  if (!base || !pr || !repo)
    throw new OperationalError("Outside a pull request's CI job, give --base, --pr and --repo.");
  const { forge, site } = wireForge({ ...rest, repo }, context, flags.repo || flags.forgeUrl ? undefined : job.api);
  const [prefix, head = "HEAD"] = [await prefixOf(folder), await headOf(folder)];

  const { result, findings, exit } = await planFolder(folder, base, context);
  const urlOf = (file: string, line: number) => `${fileUrl(site, head, prefix + file)}#L${line}`;
  const footer = md`<sub>fleetwright plan at ${code(shortRevision(head))}. This comment is updated on each push.</sub>`;
  // One comment for each fleet in the repository.
  const marker = `<!-- fleetwright plan ${digest(prefix)} -->`;
  const body = `${offlinePlanMarkdown(result, findings, urlOf, COMMENT_LIMIT - FRAME)}\n\n${footer}`;
  const done = await orApiError(forge.upsertComment(pr, marker, body, context.signal));
  if (done instanceof ApiError) throw new OperationalError(done.message);
  context.print([
    context.paint(undefined, `${verdict(result, findings)} The comment on pull request ${pr} is ${done}.`),
  ]);
  return exit;
}

function jobOf(env: NodeJS.ProcessEnv): Job {
  if (env.CI_MERGE_REQUEST_IID) {
    const repo = env.CI_MERGE_REQUEST_PROJECT_URL ?? env.CI_PROJECT_URL ?? "";
    return {
      forge: "gitlab",
      repo,
      api: env.CI_API_V4_URL,
      pr: Number(env.CI_MERGE_REQUEST_IID),
      base: env.CI_MERGE_REQUEST_DIFF_BASE_SHA ?? "",
    };
  }
  if (!env.GITHUB_REPOSITORY) return {};
  // Gitea and Forgejo set GitHub's variables too.
  const event = env.GITHUB_EVENT_PATH ? parseJson(readSetting("GITHUB_EVENT_PATH", env.GITHUB_EVENT_PATH)) : undefined;
  return {
    forge: env.GITEA_ACTIONS || env.FORGEJO_ACTIONS || env.GITHUB_API_URL?.endsWith("/api/v1") ? "gitea" : "github",
    repo: `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}`,
    api: env.GITHUB_API_URL,
    pr: numberAt(event, "pull_request", "number") ?? Number(/^refs\/pull\/(\d+)/.exec(env.GITHUB_REF ?? "")?.[1]),
    base: env.GITHUB_BASE_REF ? `origin/${env.GITHUB_BASE_REF}` : "",
  };
}
