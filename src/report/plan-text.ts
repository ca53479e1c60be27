// Formats an offline plan for the terminal: trouble first, and the verdict last, where the prompt comes back.

import { count, shortRevision, someOf } from "../lib/text.ts";
import { type Finding, isError } from "../model/finding.ts";
import type { Change, OfflinePlan, PlannedRollout } from "../model/offline-plan.ts";
import { describeId, shortNamer } from "../model/short-names.ts";
import { alikeChanges, alikeFindings, deletedMembers, editGroups, type Group, otherUnitsIn } from "./alike.ts";
import { ACTION_STYLES, formatValue } from "./changes.ts";
import { findingLines } from "./findings-text.ts";
import { approvalsOf, decisiveHolds } from "./holds.ts";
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
  messageOf,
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
import type { Paint, Style } from "./terminal.ts";

const MOST_FIELD_LINES = 30;
const MOST_PLACES = 3;
const MOST_EXPEDITES = 2;

export function offlinePlanLines(plan: OfflinePlan, findings: readonly Finding[], paint: Paint): string[] {
  const label = labelerFor(plan);
  const held = decisiveHolds(plan.held);
  const approvals = approvalsOf(held);
  const earlier = earlierStatements(plan.alreadyMerged).map(({ places, sentence, revision }) => ({
    places,
    sentence: revision ? `Commit ${shortRevision(revision)}: ${sentence}` : sentence,
  }));

  function section(title: string, style: Style, lines: readonly string[]): string[] {
    return lines.length > 0 ? [paint(style, title), ...lines, ""] : [];
  }

  function statementLines(statements: readonly Statement[]): string[] {
    return statements.flatMap(({ places, sentence }) => [
      `  ${paint("bold", label(places))}`,
      `      ${paint(undefined, sentence)}`,
    ]);
  }

  return [
    ...groupedFindingLines(findings.filter(isError), paint),
    ...section("Held", "yellow", statementLines(reasonStatements(held))),
    ...section(
      "To go ahead, add under spec.approvals in fleetwright.yaml:",
      "yellow",
      approvals.map((line) => `  ${paint("cyan", line)}`),
    ),
    ...groupedFindingLines(
      findings.filter((found) => !isError(found)),
      paint,
    ),
    ...section(
      "Changes",
      "bold",
      alikeChanges(plan.changes).flatMap((group) => changeLines(group, label, paint)),
    ),
    ...section("Fields", "bold", fieldLines(plan.changes, label, paint)),
    ...section("Cancelled", "bold", statementLines(cancellationStatements(plan.cancelled))),
    ...section(
      "Kept, and no longer managed",
      "bold",
      plan.kept.map((kept) => `  = ${paint(undefined, label(placesOf([kept])))}`),
    ),
    ...notableRollouts(plan).flatMap((rollout) =>
      section(`Rollout on ${rollout.target}`, "bold", rolloutLines(rollout, paint)),
    ),
    ...section("Waits after merging", "bold", statementLines(waitStatements(plan))),
    ...section("Merged earlier, and not applied yet", "bold", statementLines(earlier)),
    ...section(
      "Servers",
      "bold",
      relevantPools(plan).flatMap((pool) => poolLines(pool, paint)),
    ),
    ...expediteHint(expediteLines(plan)).map((line) => paint("dim", line)),
    ...plan.notes.map((note) => paint("dim", note)),
    paint("bold", verdict(plan, findings)),
  ];
}

/** A cluster's change already gives its reasons. Objects of one kind with the same edit are told once. */
function fieldLines(changes: readonly Change[], label: Label, paint: Paint): string[] {
  const lines = editGroups(changes.filter(({ reasons }) => reasons.length === 0)).flatMap((same) => [
    `  ${paint("bold", label(placesOf(same)))}`,
    ...same[0].fields.map(
      ({ path, from, to }) => `      ${paint(undefined, `${path}: ${formatValue(from)} -> ${formatValue(to)}`)}`,
    ),
  ]);
  if (lines.length <= MOST_FIELD_LINES) return lines;
  return [
    ...lines.slice(0, MOST_FIELD_LINES),
    `  and ${lines.length - MOST_FIELD_LINES} more lines; --format json lists all`,
  ];
}

/** A terminal cannot fold, so only a few lines are shown. */
function expediteHint(lines: readonly string[]): string[] {
  if (lines.length === 0) return [];
  const rest =
    lines.length > MOST_EXPEDITES ? [`  and ${lines.length - MOST_EXPEDITES} more; --format json lists all`] : [];
  return [`${EXPEDITE_ADVICE}:`, ...lines.slice(0, MOST_EXPEDITES).map((line) => `  ${line}`), ...rest];
}

function groupedFindingLines(findings: readonly Finding[], paint: Paint): string[] {
  // Each waiver has to be pasted, so the findings that offer one stay apart.
  const groups = alikeFindings(findings).flatMap((group) =>
    group[0].waiver ? group.map((found) => [found] as const) : [group],
  );
  return findingLines(groups.map(asOneFinding), paint);
}

/** The first finding stands for the others. */
function asOneFinding(group: Group<Finding>): Finding {
  const [first, ...others] = group;
  const message = messageOf(first);
  if (others.length === 0) return { ...first, message };
  const units = otherUnitsIn(group);
  const names = units.length > 0 ? `: ${someOf(units.map(shortNamer(units)), MOST_NAMES)}` : "";
  // Without a unit to name, only the places tell the reader where the others are.
  const places = units.length > 0 ? others.slice(0, MOST_PLACES) : others;
  return {
    ...first,
    message: `${message} (and ${others.length} more like it${names})`,
    related: [...first.related, ...places.slice(0, MOST_NAMES)],
  };
}

function changeLines(group: Group<Change>, label: Label, paint: Paint): string[] {
  const [first] = group;
  const { colour, sign } = ACTION_STYLES[first.action];
  const machines = machinePhrase(group.flatMap(({ groups }) => groups));
  const details = group.length === 1 ? detailsOf(first) : sharedDetailsOf(group);
  details.push(...remarksOn(first));
  return [
    `  ${paint(colour, `${sign} ${label(placesOf(group), Number.POSITIVE_INFINITY)}`)}${machines && `: ${paint("bold", machines)}`}`,
    ...first.permissions.map((permission) => `      ${paint("yellow", permission)}`),
    ...details.map((line) => `      ${paint(undefined, line)}`),
  ];
}

function detailsOf({ unit, action, groups, objects }: Change): string[] {
  const lines = groups.map((group) => {
    const reasons = action === "update" ? ` (${group.reasons.join("; ")})` : "";
    return `${group.name}: ${machinePhrase([group]) || "no machines"}${reasons}`;
  });
  // When a whole unit is created or deleted, its members need no lines of their own.
  const members = action === "update" ? objects.filter(({ object }) => object !== unit) : [];
  return [...lines, ...members.map((member) => `${ACTION_STYLES[member.action].sign} ${describeId(member.object)}`)];
}

function sharedDetailsOf(group: Group<Change>): string[] {
  const deleted = [...new Set(group.flatMap(deletedMembers))];
  return [...editsOf(group), ...deleted.map((id) => `${ACTION_STYLES.delete.sign} ${describeId(id)}`)];
}

function rolloutLines(rollout: PlannedRollout, paint: Paint): string[] {
  const waves = wavePhrases(rollout).map((phrase, index) => `${index + 1}. ${phrase}`);
  return [...waves, ...rolloutTerms(rollout)].map((line) => `  ${paint(undefined, line)}`);
}

function poolLines(pool: OfflinePlan["pools"][number], paint: Paint): string[] {
  const lines = [`  pool ${pool.name}: ${pool.used} of ${count(pool.servers, "server")} in use`];
  if (pool.spares.length > 0) lines.push(`      spares: ${sparesPhrase(pool)}`);
  if (pool.becomeClaimable.length > 0) {
    lines.push(`      may now be picked and wiped: ${someOf(pool.becomeClaimable, MOST_NAMES)}`);
  }
  return lines.map((line) => paint(undefined, line));
}
