// Renders the comment that tells a merged pull request how its rollout went.

import { groupBy } from "../lib/collections.ts";
import { shortRevision, someOf } from "../lib/text.ts";
import type { Rollout, RolloutState } from "../model/rollout.ts";
import { shortNamer } from "../model/short-names.ts";
import { code, joined, link, type Markdown, md, table, text } from "./markdown.ts";

const MOST_NAMES = 30;

const HEADLINES: Record<RolloutState, string> = {
  waiting: "is waiting",
  running: "is under way again",
  halted: "has halted",
  done: "is done",
  failed: "has failed",
  cancelled: "was cancelled",
  superseded: "was taken over by a later commit",
};

export function rolloutOutcome(target: string, rollout: Rollout, pageUrl: string): Markdown {
  const { state, message, revision, clusters, startedAt, endedAt } = rollout;
  const nameOf = shortNamer(clusters.map(({ name }) => name));
  const rows = [...groupBy(clusters, (turn) => turn.state)].map(([turnState, turns]) => [
    text(turnState),
    text(
      someOf(
        turns.map(({ name }) => nameOf(name)),
        MOST_NAMES,
      ),
    ),
  ]);
  const times = endedAt ? `It ran from ${startedAt} to ${endedAt}.` : `It began at ${startedAt}.`;
  return joined(
    [
      md`### The rollout on ${text(target)} ${text(HEADLINES[state])}`,
      text(message),
      table(["State", "Clusters"], rows),
      md`<sub>Commit ${code(shortRevision(revision))}. ${text(times)} ${link(md`What is running now`, pageUrl)}</sub>`,
    ],
    "\n\n",
  );
}
