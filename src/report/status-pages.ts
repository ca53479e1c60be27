import { posix } from "node:path";
import { parseId } from "../lib/kube/object.ts";
import { count, shorten, shortRevision } from "../lib/text.ts";
import { isError } from "../model/finding.ts";
import type { Drift, TargetStatus, UnitStatus } from "../model/status.ts";
import { formatValue } from "./changes.ts";
import { encodePath } from "./escapes.ts";
import type { Site } from "./links.ts";
import { fileUrl } from "./links.ts";
import type { Markdown } from "./markdown.ts";
import { code, folded, image, joined, link, md, section, table, text } from "./markdown.ts";
import { byVersion, clusterMap, poolBars } from "./pictures.ts";
import { sparesPhrase } from "./plan-text.ts";
import type { SourceUrl } from "./tables.ts";
import { findingTable, heldSection, obstacleTable, unitLabel } from "./tables.ts";
import { ailingUnits, byHealth, byUrgency, healthTally, needsAttention } from "./tally.ts";

const MOST_FIELDS = 5;
const MOST_CAUSES = 3;
/** A longer list of things that are fine is folded. */
const MOST_UNFOLDED = 20;
const MOST_FOLDED = 1000;
const FOOTER = md`<sub>Written by fleetwright. Changes to this branch are overwritten; the configuration lives on another.</sub>`;

function page(...blocks: readonly Markdown[]): string {
  return `${joined([...blocks, FOOTER], "\n\n")}\n`;
}

function revision(commit: string | null): Markdown {
  return commit ? code(shortRevision(commit)) : md`none`;
}

function ofCategory(units: readonly UnitStatus[], wanted: UnitStatus["category"]): UnitStatus[] {
  return units.filter(({ category }) => category === wanted);
}

/** Without a forge's address, a link that climbs from the target's page to the commit, as on GitHub. */
function sourceUrl({ revision: commit, path }: TargetStatus, site: Site | undefined): SourceUrl {
  return (file, line) =>
    `${site ? fileUrl(site, commit, posix.join(path, file)) : `../../../${encodePath(posix.join(commit, path, file))}`}#L${line}`;
}

/** The files at the branch's root: the fleet at a glance, trouble first. */
export function fleetFiles(all: readonly TargetStatus[]): Map<string, string> {
  const statuses = byUrgency(all);
  const current = statuses.filter(({ retired }) => !retired);
  const troubled = statuses.filter(needsAttention);
  const clusters = current.flatMap(({ units }) => ofCategory(units, "cluster"));
  const pools = current.flatMap(({ pools: own = [] }) => own);
  const pageOf = ({ target }: TargetStatus) => link(text(target), encodePath(`targets/${target}/README.md`));
  const rows = statuses.map((status) => [
    pageOf(status),
    text(status.state),
    revision(status.revision),
    revision(status.appliedRevision),
    text(healthTally(status)),
  ]);
  const busy = current.flatMap(({ units }) => units).filter(({ health }) => health === "progressing").length;
  const readme = page(
    md`# Fleet ${text((current[0] ?? statuses[0])?.fleet ?? "")}`,
    troubled.length === 0
      ? md`**Every target is in sync.** Nothing to do${text(busy > 0 ? `; ${count(busy, "unit is", "units are")} still becoming ready` : "")}.`
      : md`**${text(count(troubled.length, "target needs", "targets need"))} attention.**`,
    joined(
      troubled.flatMap((status) => [
        md`- ${pageOf(status)}: ${text(advice(status))}`,
        ...causes(status).map((cause) => md`  - ${cause}`),
      ]),
      "\n",
    ),
    clusters.length > 0
      ? image(`Clusters by version and health. ${healthTally({ units: clusters })}`, "clusters.svg")
      : md``,
    pools.length > 0 ? image("Used and spare servers by pool", "pools.svg") : md``,
    section("Targets", table(["Target", "State", "Newest commit", "Applied in full", "Units"], rows)),
  );
  const files = new Map([["README.md", readme]]);
  if (clusters.length > 0) files.set("clusters.svg", clusterMap(clusters));
  if (pools.length > 0) files.set("pools.svg", poolBars(pools));
  return files;
}

function advice(status: TargetStatus): string {
  const ailing = ailingUnits(status).length;
  return status.state === "synced" && ailing > 0
    ? `Git is applied, but ${count(ailing, "unit is", "units are")} failed or degraded. Look at the cause on the cluster.`
    : status.message;
}

/** The first few things that are wrong, so that the front page alone often says enough. */
function causes(status: TargetStatus): Markdown[] {
  const stopped = [
    ...status.failed,
    ...(status.state === "waiting" ? status.waiting : []),
    ...status.held.filter(({ approval }) => approval),
    ...status.held.filter(({ approval }) => !approval),
  ];
  const all = new Map([
    ...status.findings.filter(isError).map(({ file, line, message }): [string, string] => [`${file}:${line}`, message]),
    ...stopped.map(({ object, reason }): [string, string] => [object, reason]),
    ...ailingUnits(status).map(({ name, message }): [string, string] => [name, message]),
  ]);
  return [...all].slice(0, MOST_CAUSES).map(([subject, cause]) => md`${code(subject)}: ${text(shorten(cause, 200))}`);
}

export function targetPage(status: TargetStatus, site: Site | undefined): string {
  const { units, pools = [] } = status;
  const findings = (severity: string) =>
    findingTable(
      status.findings.filter((found) => found.severity === severity),
      sourceUrl(status, site),
    );
  const clusters = ofCategory(units, "cluster");
  const versions = byVersion(clusters).map(([version, own]) => [text(version), text(healthTally({ units: own }))]);
  const poolRows = pools.map((pool) => [
    text(pool.name),
    md`${pool.used} of ${pool.servers}`,
    text(sparesPhrase(pool)),
  ]);
  return page(
    md`# Target ${text(status.target)}: ${text(status.state)}`,
    md`**${text(advice(status))}**`,
    md`Newest commit: ${revision(status.revision)}${status.subject ? md` (${text(status.subject)})` : md``}. Last applied in full: ${revision(status.appliedRevision)}. Units: ${text(healthTally(status))}.`,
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
    section("Drift", table(["Object", "Change", "By", "When", "Now"], status.drift.map(driftRow))),
    section(
      "Clusters",
      clusters.length > MOST_UNFOLDED ? table(["Version", "Clusters"], versions) : md``,
      ...unitTables("Cluster", clusters, ["version", "machines"]),
    ),
    section(
      "Hardware",
      table(["Pool", "Servers in use", "Spares"], poolRows),
      ...unitTables("Server", ofCategory(units, "server"), ["claim", "power"]),
    ),
    section("Operators", ...unitTables("Operator", ofCategory(units, "operator"), ["version", "installer"])),
    section("Other objects", ...unitTables("Object", ofCategory(units, undefined), [])),
    section("Warnings", findings("warning")),
  );
}

/** What is not ready stays in view. */
function unitTables(noun: string, units: readonly UnitStatus[], columns: readonly string[]): Markdown[] {
  const headings = [
    noun,
    ...columns.map((column) => column.replace(/^./, (first) => first.toUpperCase())),
    "Health",
    "Details",
  ];
  const row = ({ name, health, message, details, category }: UnitStatus) => [
    category === "server" ? text(parseId(name).name) : unitLabel(name),
    ...columns.map((column) => text(details?.[column] ?? "")),
    health === "failed" || health === "degraded" ? md`**${text(health)}**` : text(health),
    // A server's message only repeats its columns.
    text(category === "server" && health === "ready" ? "" : message),
  ];
  if (units.length <= MOST_UNFOLDED && columns.length > 0) return [table(headings, byHealth(units).map(row))];
  const sorted = byHealth(units);
  const unready = sorted.filter(({ health }) => health !== "ready").length;
  const [shown, rest] = [
    sorted.slice(0, Math.min(unready, MOST_UNFOLDED)),
    sorted.slice(Math.min(unready, MOST_UNFOLDED)),
  ];
  return [
    table(headings, shown.map(row)),
    folded(
      healthTally({ units: rest }),
      table(headings, rest.slice(0, MOST_FOLDED).map(row), MOST_FOLDED, rest.length),
    ),
  ];
}

function driftRow({ object, fields, by, at, corrected, times }: Drift): Markdown[] {
  const changes = fields
    .slice(0, MOST_FIELDS)
    .map(
      ({ path, desired, live }) =>
        md`${code(path)} set to ${code(formatValue(live))}, git has ${code(formatValue(desired))}`,
    );
  const more = fields.length > MOST_FIELDS ? [md`and ${fields.length - MOST_FIELDS} more`] : [];
  const outcome = times ? md`corrected ${times} times` : md`corrected`;
  return [
    code(object),
    joined([...changes, ...more], "<br>") || md`deleted`,
    text(by),
    code(at),
    corrected ? outcome : md`**open**`,
  ];
}
