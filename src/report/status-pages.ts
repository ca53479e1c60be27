// Renders the Markdown pages of the status branch: the front page of the fleet, and one page for each target.

import { posix } from "node:path";
import { count, shorten, shortRevision } from "../lib/text.ts";
import { isError, type Severity } from "../model/finding.ts";
import type { Drift, TargetStatus, UnitStatus } from "../model/status.ts";
import { formatValue } from "./changes.ts";
import { encodePath } from "./escapes.ts";
import { fileUrl, type Site } from "./links.ts";
import { code, EMPTY, image, joined, link, type Markdown, md, section, table, text } from "./markdown.ts";
import { clusterMap, poolBars } from "./pictures.ts";
import { sparesPhrase } from "./plan-text.ts";
import { approvableFirst, findingTable, heldSection, obstacleTable, type SourceUrl } from "./tables.ts";
import { ailingUnits, byUrgency, healthTally, needsAttention } from "./tally.ts";
import { unitTables, versionTable } from "./unit-tables.ts";

const MOST_DRIFT_FIELDS = 5;
const MOST_CAUSES = 3;
const LONGEST_CAUSE = 200;
const CLUSTERS_PICTURE = "clusters.svg";
const POOLS_PICTURE = "pools.svg";
const FOOTER = md`<sub>Written by fleetwright. Changes to this branch are overwritten; the configuration lives on another.</sub>`;

/** Returns the files at the root of the branch, by path: the front page, which puts trouble first, and its pictures. */
export function fleetFiles(all: readonly TargetStatus[]): Map<string, string> {
  const statuses = byUrgency(all);
  const active = statuses.filter(({ retired }) => !retired);
  const troubled = statuses.filter(needsAttention);
  const units = active.flatMap((status) => status.units);
  const clusters = unitsOfCategory(units, "cluster");
  const pools = active.flatMap((status) => status.pools ?? []);
  const fleetName = (active[0] ?? statuses[0])?.fleet ?? "";

  const pictures = new Map<string, string>();
  const images: Markdown[] = [];
  if (clusters.length > 0) {
    pictures.set(CLUSTERS_PICTURE, clusterMap(clusters));
    images.push(image(`Clusters by version and health. ${healthTally({ units: clusters })}`, CLUSTERS_PICTURE));
  }
  if (pools.length > 0) {
    pictures.set(POOLS_PICTURE, poolBars(pools));
    images.push(image("Used and spare servers by pool", POOLS_PICTURE));
  }

  const readme = page(
    md`# Fleet ${text(fleetName)}`,
    fleetSummary(troubled, units),
    joined(troubled.flatMap(troubleListItems), "\n"),
    ...images,
    section("Targets", targetTable(statuses)),
  );
  return new Map([["README.md", readme], ...pictures]);
}

function fleetSummary(troubled: readonly TargetStatus[], units: readonly UnitStatus[]): Markdown {
  if (troubled.length > 0) return md`**${text(count(troubled.length, "target needs", "targets need"))} attention.**`;
  const progressing = units.filter(({ health }) => health === "progressing").length;
  const note = progressing > 0 ? `; ${count(progressing, "unit is", "units are")} still becoming ready` : "";
  return md`**Every target is in sync.** Nothing to do${text(note)}.`;
}

function troubleListItems(status: TargetStatus): Markdown[] {
  const causes = firstCauses(status).map((cause) => md`  - ${cause}`);
  return [md`- ${linkToTargetPage(status)}: ${text(advice(status))}`, ...causes];
}

/** Returns the first few things that are wrong, so that the reader often needs only the front page. */
function firstCauses(status: TargetStatus): Markdown[] {
  const waiting = status.state === "waiting" ? status.waiting : [];
  const obstacles = [...status.failed, ...waiting, ...approvableFirst(status.held)];
  // A subject that appears twice keeps its first place and its last cause.
  const causes = new Map<string, string>();
  for (const { file, line, message } of status.findings.filter(isError)) causes.set(`${file}:${line}`, message);
  for (const { object, reason } of obstacles) causes.set(object, reason);
  for (const { name, message } of ailingUnits(status)) causes.set(name, message);

  const shown = [...causes].slice(0, MOST_CAUSES);
  return shown.map(([subject, cause]) => md`${code(subject)}: ${text(shorten(cause, LONGEST_CAUSE))}`);
}

function targetTable(statuses: readonly TargetStatus[]): Markdown {
  const rows = statuses.map((status) => [
    linkToTargetPage(status),
    text(status.state),
    commitLabel(status.revision),
    commitLabel(status.appliedRevision),
    text(healthTally(status)),
  ]);
  return table(["Target", "State", "Newest commit", "Applied in full", "Units"], rows);
}

function linkToTargetPage({ target }: TargetStatus): Markdown {
  return link(text(target), encodePath(`targets/${target}/README.md`));
}

/** Returns the text of `targets/<name>/README.md`. A section without content is left out. */
export function targetPage(status: TargetStatus, site: Site | undefined): string {
  const clusters = unitsOfCategory(status.units, "cluster");
  const servers = unitsOfCategory(status.units, "server");
  const operators = unitsOfCategory(status.units, "operator");
  const others = unitsOfCategory(status.units, undefined);
  return page(
    md`# Target ${text(status.target)}: ${text(status.state)}`,
    md`**${text(advice(status))}**`,
    commitSummary(status),
    section("Errors", findingsOfSeverity(status, "error", site)),
    section("Failed", obstacleTable(status.failed)),
    heldSection(status.held),
    section("Waiting", obstacleTable(status.waiting)),
    section("Not applied", pendingTable(status)),
    section("Drift", table(["Object", "Change", "By", "When", "Now"], status.drift.map(driftRow))),
    section("Clusters", versionTable(clusters), ...unitTables("Cluster", clusters, ["version", "machines"])),
    section("Hardware", poolTable(status), ...unitTables("Server", servers, ["claim", "power"])),
    section("Operators", ...unitTables("Operator", operators, ["version", "installer"])),
    section("Other objects", ...unitTables("Object", others, [])),
    section("Warnings", findingsOfSeverity(status, "warning", site)),
    section(
      "Warnings from the target",
      table(
        ["Object", "Warning"],
        (status.warnings ?? []).map(({ object, message }) => [code(object), text(message)]),
      ),
    ),
  );
}

function commitSummary(status: TargetStatus): Markdown {
  const subject = status.subject ? md` (${text(status.subject)})` : EMPTY;
  const newest = md`Newest commit: ${commitLabel(status.revision)}${subject}.`;
  const applied = md`Last applied in full: ${commitLabel(status.appliedRevision)}.`;
  return md`${newest} ${applied} Units: ${text(healthTally(status))}.`;
}

function findingsOfSeverity(status: TargetStatus, severity: Severity, site: Site | undefined): Markdown {
  const findings = status.findings.filter((found) => found.severity === severity);
  return findingTable(findings, sourceUrl(status, site));
}

function sourceUrl({ revision, path }: TargetStatus, site: Site | undefined): SourceUrl {
  return (file, line) => {
    if (site) return `${fileUrl(site, revision, posix.join(path, file))}#L${line}`;
    // Without the forge's address, the link is relative. On GitHub it leads from the target's page to the commit.
    return `../../../${encodePath(posix.join(revision, path, file))}#L${line}`;
  };
}

function pendingTable({ pending }: TargetStatus): Markdown {
  const rows = pending.map(({ object, action }) => [code(object), text(action)]);
  return table(["Object", "Change"], rows);
}

function poolTable({ pools = [] }: TargetStatus): Markdown {
  const rows = pools.map((pool) => [text(pool.name), md`${pool.used} of ${pool.servers}`, text(sparesPhrase(pool))]);
  return table(["Pool", "Servers in use", "Spares"], rows);
}

function driftRow(drift: Drift): Markdown[] {
  return [code(drift.object), driftChanges(drift), text(drift.by), code(drift.at), driftOutcome(drift)];
}

function driftChanges({ fields }: Drift): Markdown {
  if (fields.length === 0) return md`deleted`;
  const lines = fields.slice(0, MOST_DRIFT_FIELDS).map(({ path, desired, live }) => {
    return md`${code(path)} set to ${code(formatValue(live))}, git has ${code(formatValue(desired))}`;
  });
  if (fields.length > MOST_DRIFT_FIELDS) lines.push(md`and ${fields.length - MOST_DRIFT_FIELDS} more`);
  return joined(lines, "<br>");
}

function driftOutcome({ corrected, times }: Drift): Markdown {
  if (!corrected) return md`**open**`;
  return times ? md`corrected ${times} times` : md`corrected`;
}

/** The message of a synced target does not mention its unhealthy units, so this says more in that case. */
function advice(status: TargetStatus): string {
  const ailing = ailingUnits(status).length;
  if (status.state !== "synced" || ailing === 0) return status.message;
  const units = count(ailing, "unit is", "units are");
  return `Git is applied, but ${units} failed or degraded. Look at the cause on the cluster.`;
}

function page(...blocks: readonly Markdown[]): string {
  return `${joined([...blocks, FOOTER], "\n\n")}\n`;
}

function commitLabel(commit: string | null): Markdown {
  return commit ? code(shortRevision(commit)) : md`none`;
}

function unitsOfCategory(units: readonly UnitStatus[], category: UnitStatus["category"]): UnitStatus[] {
  return units.filter((unit) => unit.category === category);
}
