// Posts a JSON message to a chat or a pager when a target has news.

import type { Json } from "../lib/json.ts";
import { shortRevision } from "../lib/text.ts";
import { hasFailed, type TargetStatus, type UnitStatus } from "../model/status.ts";
import { withoutReferences } from "../report/escapes.ts";
import { type News, newsBetween } from "../report/news.ts";
import { printable } from "../report/terminal.ts";
import type { Announce } from "./notifiers.ts";

const MOST_UNTOLD = 10;

export function notifications(
  post: (body: Json, signal: AbortSignal) => Promise<void>,
  pageOf: (target: string) => string | undefined,
): Announce {
  const lastSeen = new Map<string, TargetStatus>();
  /** By target: the statuses that could not be told. Trouble may be over before the receiver is back. */
  const untold = new Map<string, TargetStatus[]>();
  return async ({ target, status, first }, signal) => {
    if (!status) return;
    const earlier = untold.get(target) ?? [];
    const isCritical = (each: TargetStatus, index: number) =>
      newsBetween(earlier[index - 1] ?? lastSeen.get(target) ?? first, each)?.severity === "critical";
    const queue = [...earlier.filter(isCritical).slice(0, MOST_UNTOLD), status];
    untold.set(target, queue);
    for (const next of [...queue]) {
      const before = lastSeen.get(target) ?? first;
      const news = newsBetween(before, next);
      if (news) await post(bodyOf(news, next, before, pageOf(target)), signal);
      lastSeen.set(target, next);
      queue.shift();
    }
  };
}

/** Slack reads `text` and `mrkdwn`. The other fields are for other receivers. */
function bodyOf(news: News, status: TargetStatus, before: TargetStatus | undefined, url: string | undefined): Json {
  const { fleet, target, state, revision, message, units } = status;
  const namesOf = (some: readonly UnitStatus[]) => some.map(({ name }) => printable(name));
  const sentences = [...news.sentences, `${fleet}/${target} is ${state} at ${shortRevision(revision)}.`];
  const text = slackText(sentences.join(" "));
  return {
    text: url ? `${text} ${url}` : text,
    mrkdwn: false,
    severity: news.severity,
    fleet,
    target,
    state,
    previousState: before?.state ?? null,
    revision,
    message: printable(message),
    failed: namesOf(units.filter(hasFailed)),
    degraded: namesOf(units.filter(({ health }) => health === "degraded")),
    recovered: namesOf(news.recovered),
    url: url ?? null,
  };
}

/** Slack uses these three characters for links and mentions, so they are escaped. */
function slackText(plain: string): string {
  return withoutReferences(plain).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
