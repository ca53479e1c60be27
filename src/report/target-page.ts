// Renders the page of one target on the status branch.

import { posix } from "node:path";
import { memoized } from "../lib/collections.ts";
import { count } from "../lib/text.ts";
import { approvalText } from "../model/approvals.ts";
import type { Severity } from "../model/finding.ts";
import { isOpen, type Rollout } from "../model/rollout.ts";
import type { Drift, TargetStatus } from "../model/status.ts";
import { formatValue } from "./changes.ts";
import { summaryOf } from "./concern-text.ts";
import { concernsOf } from "./concerns.ts";
import { encodePath } from "./escapes.ts";
import { clustersDone, driftOutcome, newestCommit, turnGroups, unexplainedWaits } from "./facts.ts";
import { fileUrl, type Site } from "./links.ts";
import { code, EMPTY, folded, joined, link, type Markdown, md, prose, section, table, text } from "./markdown.ts";
import { type Names, namesIn } from "./names.ts";
import { type CommitLinker, commitInFull, commitLinker, concernLines, page } from "./page-parts.ts";
import { sparesPhrase } from "./plan-phrases.ts";
import { groupedFindingTable, heldSection, obstacleTable, type SourceUrl } from "./tables.ts";
import { readableTime } from "./times.ts";
import { ofCategory, type Units } from "./unit-changes.ts";
import { clusterTables, unitTables } from "./unit-tables.ts";

const MOST_DRIFT_FIELDS = 5;
const MOST_AILMENTS = 10;
const MOST_NAMES = 20;

/** Returns the text of `targets/<name>/README.md`. A section without content is left out. */
export function targetPage(status: TargetStatus, site: Site | undefined): string {
  const linkTo = commitLinker(site, 2);
  const names = namesIn([status]);
  const tables = tablesOf(status.units);
  const driftRows = status.drift.map((drift) => driftRow(drift, names));
  const pendingRows = status.pending.map(({ object, action }) => [text(names.one(object)), text(action)]);
  const warningRows = (status.warnings ?? []).map(({ object, message }) => [text(names.one(object)), text(message)]);
  return page(
    md`# Target ${text(status.target)}`,
    md`**${text(summaryOf(status))}**`,
    ailmentList(status, linkTo),
    commitSummary(status, linkTo),
    section("Errors", findingsOfSeverity(status, "error", site)),
    section("Could not be applied", obstacleTable(status.failed)),
    heldSection(status.held),
    section("Spent approvals", spentApprovals(status)),
    section("Rollouts", ...rolloutBlocks(status, names, linkTo)),
    section("Clusters", ...tables.clusters(linkTo)),
    section("Waiting", obstacleTable(unexplainedWaits(status))),
    section("Not applied", table(["What", "Change"], pendingRows)),
    section("Drift", table(["What", "Change", "By", "When", "Now"], driftRows)),
    section("Hardware", poolTable(status), ...tables.servers),
    section("Operators", ...tables.operators),
    section("Other objects", ...tables.others),
    section("Warnings", findingsOfSeverity(status, "warning", site)),
    section("Warnings from the target", table(["What", "Warning"], warningRows)),
  );
}

const tablesOf = memoized((units: Units) => ({
  clusters: memoized((linkTo: CommitLinker) => clusterTables(ofCategory(units, "cluster"), linkTo)),
  servers: unitTables("Server", ofCategory(units, "server"), ["claim", "power"]),
  operators: unitTables("Operator", ofCategory(units, "operator"), ["version", "installer"]),
  others: unitTables("Object", ofCategory(units, undefined), []),
}));

function spentApprovals({ spentApprovals: spent = [] }: TargetStatus): Markdown {
  const rows = spent.map((approval) => [code(approvalText(approval))]);
  return table(["Remove these from fleetwright.yaml, or run fleetwright approve --prune"], rows);
}

/** Every other kind of trouble has a section of its own. */
function ailmentList(status: TargetStatus, linkTo: CommitLinker): Markdown {
  const ailments = concernsOf(status).filter(({ kind }) => kind === "failed" || kind === "degraded");
  if (ailments.length === 0) return EMPTY;
  const items = concernLines(ailments.slice(0, MOST_AILMENTS), status, linkTo).map((line) => md`- ${line}`);
  if (ailments.length > MOST_AILMENTS) items.push(md`- The tables below have the others.`);
  return joined(items, "\n");
}

function commitSummary(status: TargetStatus, linkTo: CommitLinker): Markdown {
  const applied = status.appliedRevision ? linkTo(status.appliedRevision) : md`none`;
  return joined(
    [
      md`Newest commit: ${commitInFull(newestCommit(status), linkTo)}. Last applied in full: ${applied}.`,
      md`Applying: ${text(status.state)}. The ${link(md`front page`, "../../README.md")} says when the daemon last reported.`,
    ],
    "<br>",
  );
}

function rolloutBlocks({ rollouts = [] }: TargetStatus, names: Names, linkTo: CommitLinker): Markdown[] {
  const open = rollouts.filter(isOpen).flatMap((rollout) => openRollout(rollout, names, linkTo));
  const endedRows = rollouts
    .filter((rollout) => !isOpen(rollout))
    .map((rollout) => [
      commitInFull(rollout, linkTo),
      text(rollout.state),
      text(clustersDone(rollout)),
      text(readableTime(rollout.endedAt ?? "")),
      prose(rollout.message),
    ]);
  const ended = table(["Commit", "Outcome", "Clusters done", "Ended", "Note"], endedRows);
  return [...open, folded(count(endedRows.length, "rollout has ended", "rollouts have ended"), ended)];
}

function openRollout(rollout: Rollout, names: Names, linkTo: CommitLinker): Markdown[] {
  const started = `started ${readableTime(rollout.startedAt)}.`;
  const rows = turnGroups(rollout).map((group) => [
    text(group.waves),
    text(names.list(group.names, MOST_NAMES)),
    group.state === "failed" ? md`**failed**` : text(group.state),
    // The message above the table has the advice on a halt.
    prose(rollout.state === "halted" && group.state === "waiting" ? group.reason.replace(/\. .*/, ".") : group.reason),
  ]);
  return [
    md`${commitInFull(rollout, linkTo)}: **${text(rollout.state)}**, ${text(started)}<br>${prose(rollout.message)}`,
    table(["Wave", "Clusters", "State", "Why"], rows),
  ];
}

function findingsOfSeverity(status: TargetStatus, severity: Severity, site: Site | undefined): Markdown {
  const findings = status.findings.filter((found) => found.severity === severity);
  return groupedFindingTable(findings, sourceUrl(status, site));
}

function sourceUrl({ revision, path }: TargetStatus, site: Site | undefined): SourceUrl {
  return (file, line) => {
    if (site) return `${fileUrl(site, revision, posix.join(path, file))}#L${line}`;
    // Without the forge's address, the link is relative. On GitHub it leads from the target's page to the commit.
    return `../../../${encodePath(posix.join(revision, path, file))}#L${line}`;
  };
}

function poolTable({ pools = [] }: TargetStatus): Markdown {
  const rows = pools.map((pool) => [text(pool.name), md`${pool.used} of ${pool.servers}`, text(sparesPhrase(pool))]);
  return table(["Pool", "Servers in use", "Spares"], rows);
}

function driftRow(drift: Drift, names: Names): Markdown[] {
  const outcome = text(driftOutcome(drift));
  return [
    text(names.one(drift.object)),
    driftChanges(drift),
    text(drift.by),
    text(readableTime(drift.at)),
    drift.corrected ? outcome : md`**${outcome}**`,
  ];
}

function driftChanges({ fields }: Drift): Markdown {
  if (fields.length === 0) return md`deleted`;
  const lines = fields.slice(0, MOST_DRIFT_FIELDS).map(({ path, desired, live }) => {
    return md`${code(path)} set to ${code(formatValue(live))}, git has ${code(formatValue(desired))}`;
  });
  if (fields.length > MOST_DRIFT_FIELDS) lines.push(md`and ${fields.length - MOST_DRIFT_FIELDS} more`);
  return joined(lines, "<br>");
}
