import type { Drift, Obstacle, PublicFinding, TargetStatus } from "../model/status.ts";
import { count, shortRevision } from "../model/wording.ts";
import { formatValue } from "./changes.ts";
import { code, codeBlock, joined, link, type Markdown, md, section, table, text } from "./markdown.ts";
import { ailingUnits, byHealth, byUrgency, healthTally, needsAttention } from "./tally.ts";

const MOST_FIELDS = 5;
const FOOTER = md`Written by fleetwright. Changes to this branch are overwritten; the configuration lives on another.`;

function page(...blocks: readonly Markdown[]): string {
  return `${joined([...blocks, FOOTER], "\n\n")}\n`;
}

function revision(commit: string | null): Markdown {
  return commit ? code(shortRevision(commit)) : md`none`;
}

/** The branch's README.md: the fleet at a glance, trouble first. */
export function fleetPage(all: readonly TargetStatus[]): string {
  const statuses = byUrgency(all);
  const troubled = statuses.filter(needsAttention);
  const pageOf = ({ target }: TargetStatus) => link(target, `targets/${target}/README.md`);
  const trouble = (status: TargetStatus) =>
    status.state === "synced" ? `${count(ailingUnits(status).length, "unit")} failed or degraded.` : status.message;
  const rows = statuses.map((status) => [
    pageOf(status),
    text(status.state),
    revision(status.revision),
    revision(status.appliedRevision),
    text(healthTally(status)),
  ]);
  return page(
    md`# Fleet ${text((statuses.find(({ retired }) => !retired) ?? statuses[0])?.fleet ?? "")}`,
    troubled.length === 0
      ? md`**Every target is in sync.**`
      : md`**${text(count(troubled.length, "target needs", "targets need"))} attention.**`,
    joined(
      troubled.map((status) => md`- ${pageOf(status)}: ${text(trouble(status))}`),
      "\n",
    ),
    section("Targets", table(["Target", "State", "Newest commit", "Applied in full", "Units"], rows)),
  );
}

export function targetPage(status: TargetStatus): string {
  const findings = (severity: string) => findingTable(status.findings.filter((found) => found.severity === severity));
  const units = byHealth(status.units).map(({ name, provider, health, message }) => [
    code(name),
    text(provider),
    text(health),
    text(message),
  ]);
  return page(
    md`# Target ${text(status.target)}: ${text(status.state)}`,
    md`**${text(status.message)}**`,
    md`Newest commit: ${revision(status.revision)}. Last applied in full: ${revision(status.appliedRevision)}. Units: ${text(healthTally(status))}.`,
    section("Errors", findings("error")),
    section("Failed", obstacleTable(status.failed)),
    heldSection(status.held),
    section("Waiting", obstacleTable(status.waiting)),
    section(
      "Not applied",
      table(
        ["Object", "Change"],
        status.pending.map(({ object, action }) => [code(object), text(action)]),
      ),
    ),
    section("Drift", table(["Object", "Change", "By", "First seen", "Now"], status.drift.map(driftRow))),
    section("Units", table(["Unit", "Provider", "Health", "Details"], units)),
    section("Warnings", findings("warning")),
  );
}

export function findingTable(findings: readonly PublicFinding[]): Markdown {
  const rows = findings.map(({ file, line, message, fix, rule }) => [
    code(`${file}:${line}`),
    text(message),
    text(fix),
    code(rule),
  ]);
  return table(["Where", "What", "Fix", "Rule"], rows);
}

export function heldSection(held: readonly Obstacle[]): Markdown {
  const approvals = held.flatMap(({ approval }) => approval ?? []);
  const paste = md`To go ahead, paste the lines that you agree to under ${code("spec.approvals")} in ${code("fleetwright.yaml")}:`;
  return section("Held", obstacleTable(held), ...(approvals.length > 0 ? [paste, codeBlock(approvals)] : []));
}

function obstacleTable(obstacles: readonly Obstacle[]): Markdown {
  return table(
    ["Object", "Why"],
    obstacles.map(({ object, reason }) => [code(object), text(reason)]),
  );
}

function driftRow({ object, fields, by, at, corrected }: Drift): Markdown[] {
  const changes = fields
    .slice(0, MOST_FIELDS)
    .map(
      ({ path, desired, live }) =>
        md`${code(path)} set to ${code(formatValue(live))}, git has ${code(formatValue(desired))}`,
    );
  const more = fields.length > MOST_FIELDS ? [md`and ${fields.length - MOST_FIELDS} more`] : [];
  return [
    code(object),
    joined([...changes, ...more], "<br>") || md`deleted`,
    text(by),
    code(at),
    corrected ? md`corrected` : md`**open**`,
  ];
}
