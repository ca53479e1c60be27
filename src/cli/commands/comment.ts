// `fleetwright comment`: posts the plan on a pull request, or updates the comment that is there.

import { posix } from "node:path";
import { digest } from "../../lib/digest.ts";
import { ApiError, OperationalError, orApiError } from "../../lib/errors.ts";
import { commitLabel, type Links } from "../../report/comment-parts.ts";
import { commitUrl, fileUrl } from "../../report/links.ts";
import { md } from "../../report/markdown.ts";
import { verdict } from "../../report/plan-phrases.ts";
import { COMMENT_LIMIT, offlinePlanMarkdown } from "../../report/pull-request.ts";
import { headOf, originOf, prefixOf } from "../../source/checkout.ts";
import { requestLines } from "../../source/request-lines.ts";
import type { Context, ExitCode } from "../context.ts";
import type { StatusFlag } from "../flags.ts";
import { ciJobIn } from "../wiring/ci-job.ts";
import type { ForgeFlags } from "../wiring/forge.ts";
import { wireForge } from "../wiring/forge.ts";
import { planFolder } from "./plan.ts";

export interface CommentFlags extends Partial<ForgeFlags>, StatusFlag {
  base?: string;
  pr?: number;
}

/** How many characters of the comment are kept free for the marker. */
const MARKER_ROOM = 200;

export async function comment(folder: string, flags: CommentFlags, context: Context): Promise<ExitCode> {
  const job = ciJobIn(context.env);
  const { base, status, pr, repo = await originOf(folder), ...rest } = { ...job, ...flags };
  if (!base || !pr || !repo)
    throw new OperationalError("Outside a pull request's CI job, give --base, --pr and --repo.");
  // The job's API belongs to the job's own repository. It is not used if a flag names another.
  const api = flags.repo || flags.forgeUrl ? undefined : job.api;
  const { forge, site } = wireForge({ forgeApiUrl: api, ...rest, repo }, context);
  const prefix = await prefixOf(folder);
  const checkedOut = (await headOf(folder)) ?? "HEAD";

  const { result, findings, exit } = await planFolder(folder, { base, status, follow: flags.follow }, context);
  const request = await requestLines(
    folder,
    job.head,
    findings.map(({ file }) => prefix + file),
  );
  const head = request?.commit ?? checkedOut;
  /** The lines that only the checked-out merge has. Their links lead to that, and not to the request. */
  const merged = new Set<string>();
  const placed = findings.map((found) => {
    const place = request?.locate({ path: prefix + found.file, line: found.line });
    if (place?.isInRequest) return { ...found, file: posix.relative(`/${prefix}`, `/${place.path}`), line: place.line };
    merged.add(`${found.file}:${found.line}`);
    return found;
  });
  const links: Links = {
    source(file, line) {
      const commit = merged.has(`${file}:${line}`) ? checkedOut : head;
      return `${fileUrl(site, commit, posix.join(prefix, file))}#L${line}`;
    },
    commit: (revision) => commitUrl(site, revision),
  };
  const footer = md`<sub>fleetwright plan at ${commitLabel(head, links)}. This comment is updated on each push.</sub>`;
  // One comment for each fleet in the repository.
  const marker = `<!-- fleetwright plan ${digest(prefix)} -->`;
  const body = `${offlinePlanMarkdown(result, placed, links, COMMENT_LIMIT - MARKER_ROOM - footer.length)}\n\n${footer}`;
  const done = await orApiError(forge.upsertComment(pr, marker, body, context.signal));
  if (done instanceof ApiError) throw new OperationalError(done.message);
  context.print([
    context.paint(undefined, `${verdict(result, findings)} The comment on pull request ${pr} is ${done}.`),
  ]);
  return exit;
}
