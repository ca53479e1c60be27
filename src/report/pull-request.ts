// Renders findings and offline plans as Markdown that fits in a comment on a pull request.

import { count, someOf } from "../lib/text.ts";
import { type Finding, isError } from "../model/finding.ts";
import type { Change, OfflinePlan, PlannedRollout } from "../model/offline-plan.ts";
import { describeId } from "../model/short-names.ts";
import { alikeChanges, deletedMembers, type Group } from "./alike.ts";
import { fieldDiffs } from "./comment-diffs.ts";
import { findingList, findingSections } from "./comment-findings.ts";
import { bulletList, commitLabel, inline, NO_LINKS, part } from "./comment-parts.ts";
import type { Counts } from "./findings-json.ts";
import { summaryLine } from "./findings-text.ts";
import { approvalsOf, decisiveHolds } from "./holds.ts";
import { codeBlock, EMPTY, folded, joined, type Markdown, md, moreInJson, prose, table, text } from "./markdown.ts";
import {
  cancellationStatements,
  EXPEDITE_ADVICE,
  earlierStatements,
  editsOf,
  expediteLines,
  type Label,
  labelerFor,
  MOST_NAMES,
  machinePhrase,
  notableRollouts,
  placesOf,
  reasonStatements,
  relevantPools,
  remarksOn,
  rolloutTerms,
  type Statement,
  sparesPhrase,
  verdict,
  waitStatements,
  wavePhrases,
} from "./plan-phrases.ts";
import { PASTE_ADVICE } from "./tables.ts";
import { createPaint } from "./terminal.ts";

/** This is a little below GitHub's limit for a comment, which is the lowest limit among the forges. */
export const COMMENT_LIMIT = 65_000;
const ROW_LIMITS = [200, 100, 50, 20, 10, 5, 2, 1, 0];
const MOST_EDITS = 20;
const MOST_CHANGED = 40;

/** Renders the result of `validate`. */
export function findingsMarkdown(findings: readonly Finding[], counts: Counts): string {
  const summary = md`**${text(summaryLine(findings, counts, createPaint(false)))}**`;
  return renderToFit(COMMENT_LIMIT, (mostRows) => {
    const { errors, warnings, oldWarnings } = findingSections(findings, NO_LINKS, mostRows);
    return [summary, errors, warnings, oldWarnings];
  });
}

/** Renders the result of `plan`, with trouble first, in at most `limit` characters. */
export function offlinePlanMarkdown(
  plan: OfflinePlan,
  findings: readonly Finding[],
  links = NO_LINKS,
  limit = COMMENT_LIMIT,
): string {
  const label = labelerFor(plan);
  const changes = alikeChanges(plan.changes);
  const repeated = new Set(findings.filter((found) => onlyRepeatsChange(found, plan.changes)));
  const others = findings.filter((found) => !repeated.has(found));
  const statement = ({ places, sentence }: Statement) => md`**${text(label(places))}**<br>${prose(sentence)}`;
  const earlier = earlierStatements(plan.alreadyMerged).map(({ revision, ...rest }) =>
    revision ? md`${statement(rest)} From commit ${commitLabel(revision, links)}.` : statement(rest),
  );
  const held = decisiveHolds(plan.held);
  const approvals = approvalsOf(held);

  return renderToFit(limit, (mostRows) => {
    const { errors, warnings, oldWarnings } = findingSections(others, links, mostRows);
    const list = (items: readonly Markdown[]) => bulletList(items, mostRows);
    return [
      md`**${text(verdict(plan, findings))}**`,
      errors,
      part("Held", list(reasonStatements(held).map(statement)), approvalBlock(approvals, mostRows)),
      part("New permissions", list(changes.flatMap((group) => permissionItems(group, label)))),
      warnings,
      part(
        "Changes",
        table(
          ["What", "Effect", "Why"],
          changes.map((group) => changeRow(group, label, mostRows)),
          mostRows,
        ),
      ),
      part("Cancelled", list(cancellationStatements(plan.cancelled).map(statement))),
      part("Kept, and no longer managed", list(plan.kept.map((kept) => md`**${text(label(placesOf([kept])))}**`))),
      part("Rollout", list(notableRollouts(plan).map(rolloutItem))),
      part("Waits after merging", list(waitStatements(plan).map(statement))),
      part("Merged earlier, and not applied yet", list(earlier)),
      ...relevantPools(plan).slice(0, mostRows).map(poolParagraph),
      folded(EXPEDITE_ADVICE, codeBlock(expediteLines(plan).slice(0, mostRows))),
      fieldDiffs(plan.changes, label, mostRows),
      folded(`${count(repeated.size, "warning")} about the changes above`, findingList([...repeated], links, mostRows)),
      oldWarnings,
      joined(
        plan.notes.slice(0, mostRows).map((note) => md`<sub>${text(note)}</sub>`),
        "<br>",
      ),
    ];
  });
}

/**
 * Renders the page again and again, each time with fewer rows in every list, until it fits.
 * Cutting the finished text instead could end it in the middle of a table or a code block.
 */
function renderToFit(limit: number, render: (mostRows: number) => readonly Markdown[]): string {
  let page = "";
  for (const mostRows of ROW_LIMITS) {
    page = joined(render(mostRows), "\n\n");
    if (page.length <= limit) break;
  }
  return page;
}

/** Whether a warning quotes an edit that the table of changes shows for the same unit. */
function onlyRepeatsChange(found: Finding, changes: readonly Change[]): boolean {
  const [unit] = found.units ?? [];
  if (isError(found) || unit === undefined) return false;
  return changes.some(
    (change) => change.unit === unit && change.reasons.some((edit) => found.message.includes(`: ${edit}`)),
  );
}

function approvalBlock(approvals: readonly string[], mostRows: number): Markdown {
  const shown = approvals.slice(0, mostRows);
  if (shown.length === 0) return EMPTY;
  const rest = approvals.length > mostRows ? moreInJson(approvals.length - mostRows) : EMPTY;
  return joined([PASTE_ADVICE, codeBlock(shown), rest], "\n\n");
}

function permissionItems(group: Group<Change>, label: Label): Markdown[] {
  return group[0].permissions.map((permission) => md`**${text(label(placesOf(group)))}** ${text(permission)}`);
}

function changeRow(group: Group<Change>, label: Label, mostRows: number): Markdown[] {
  const why = editsOf(group).slice(0, MOST_EDITS);
  why.push(...remarksOn(group[0]));
  // Whoever approves a deletion must see every name, as long as the comment has room for them.
  const mostNames = group[0].action === "delete" ? Math.max(mostRows, 1) : Math.min(mostRows + 1, MOST_CHANGED);
  return [text(label(placesOf(group), mostNames)), effectOf(group), joined(why.map(text), "<br>")];
}

/** What destroys something is bold. A deletion does not count if the unit is replaced by its next version. */
function effectOf(group: Group<Change>): Markdown {
  const [{ action, replacedBy }] = group;
  if (replacedBy) return md`superseded`;
  const deleted = [...new Set(group.flatMap(deletedMembers))];
  const effects = [
    action === "update" ? "" : `${action}d`,
    machinePhrase(group.flatMap(({ groups }) => groups)),
    deleted.length > 0 ? `${someOf(deleted.map(describeId))} deleted` : "",
  ];
  const phrase = text(effects.filter(Boolean).join(", ") || "updated");
  const losesMachines = group.some(({ machines }) => machines.replaced + machines.removed > 0);
  return losesMachines || action === "delete" || deleted.length > 0 ? md`**${phrase}**` : phrase;
}

function rolloutItem(rollout: PlannedRollout): Markdown {
  const title = text(`${count(rollout.waves.length, "wave")} on ${rollout.target}:`);
  const waves = inline(wavePhrases(rollout).map(text), md` → `);
  return joined([md`**${title}** ${waves}`, text(rolloutTerms(rollout).join(" "))], "<br>");
}

function poolParagraph(pool: OfflinePlan["pools"][number]): Markdown {
  const { name, used, servers, spares, becomeClaimable } = pool;
  return inline(
    [
      text(`Pool ${name}: ${used} of ${count(servers, "server")} in use.`),
      spares.length > 0 ? text(`Spares: ${sparesPhrase(pool)}.`) : EMPTY,
      becomeClaimable.length > 0
        ? md`**May now be picked and wiped:** ${text(someOf(becomeClaimable, MOST_NAMES))}.`
        : EMPTY,
    ],
    md` `,
  );
}
