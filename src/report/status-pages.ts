// Renders the front page of the status branch, with its pictures.

import { groupBy } from "../lib/collections.ts";
import { count } from "../lib/text.ts";
import type { Heartbeats } from "../model/heartbeat.ts";
import { shortNamer } from "../model/short-names.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import { tallyConcerns } from "./concern-text.ts";
import { type Concern, concernsOf, isTrouble } from "./concerns.ts";
import { encodePath } from "./escapes.ts";
import { newestCommit } from "./facts.ts";
import { daemonsOf, nextReportNote } from "./heartbeats.ts";
import type { Site } from "./links.ts";
import { code, EMPTY, image, joined, link, type Markdown, md, section, table, text } from "./markdown.ts";
import { type CommitLinker, commitLinker, commitWithAuthor, concernLines, page } from "./page-parts.ts";
import { clusterMap, poolBars } from "./pictures.ts";
import { type UnitRow, unitRows } from "./rows.ts";
import { byUrgency, healthTally } from "./tally.ts";

export { targetPage } from "./target-page.ts";

export interface FleetExtras {
  site?: Site | undefined;
  heartbeats?: Heartbeats | undefined;
}

interface TargetConcerns {
  status: TargetStatus;
  concerns: readonly Concern[];
}

const MOST_CONCERNS = 5;
const CLUSTERS_PICTURE = "clusters.svg";
const POOLS_PICTURE = "pools.svg";

/** Returns the files at the root of the branch, by path: the front page, which puts trouble first, and its pictures. */
export function fleetFiles(
  all: readonly TargetStatus[],
  { site, heartbeats = {} }: FleetExtras = {},
): Map<string, string> {
  const statuses = byUrgency(all);
  const active = statuses.filter(({ retired }) => !retired);
  const clusters = unitRows(active, "cluster");
  const pools = active.flatMap((status) => status.pools ?? []);
  const fleetName = statuses[0]?.fleet ?? "";
  const linkTo = commitLinker(site, 0);

  const pictures = new Map<string, string>();
  const images: Markdown[] = [];
  if (clusters.length > 0) {
    pictures.set(CLUSTERS_PICTURE, clusterMap(clusters, clusterNamer(clusters)));
    images.push(image(`Clusters by running version and health. ${healthTally({ units: clusters })}`, CLUSTERS_PICTURE));
  }
  if (pools.length > 0) {
    pictures.set(POOLS_PICTURE, poolBars(pools));
    images.push(image("Used and spare servers by pool", POOLS_PICTURE));
  }

  const targets = active.map((status) => ({ status, concerns: concernsOf(status) }));
  const troubled = withOnly(targets, isTrouble);
  const busy = withOnly(targets, (concern) => !isTrouble(concern));
  const readme = page(
    md`# Fleet ${text(fleetName)}`,
    verdict(troubled, busy),
    concernList(troubled, linkTo),
    reportingNote(active, heartbeats),
    ...images,
    section("Under way", concernList(busy, linkTo)),
    section("Targets", targetTable(statuses, linkTo)),
  );
  return new Map([["README.md", readme], ...pictures]);
}

function withOnly(targets: readonly TargetConcerns[], keep: (concern: Concern) => boolean): TargetConcerns[] {
  return targets
    .map(({ status, concerns }) => ({ status, concerns: concerns.filter(keep) }))
    .filter(({ concerns }) => concerns.length > 0);
}

function verdict(troubled: readonly TargetConcerns[], busy: readonly TargetConcerns[]): Markdown {
  const tally = (targets: readonly TargetConcerns[]) =>
    text(tallyConcerns(targets.flatMap(({ concerns }) => concerns)));
  if (troubled.length > 0) {
    return md`**${text(count(troubled.length, "target needs", "targets need"))} attention:** ${tally(troubled)}.`;
  }
  if (busy.length > 0) return md`**Nothing has failed.** ${tally(busy)}.`;
  return md`**Every target is in sync.** Nothing to do.`;
}

/** Gives the first few concerns of each target, so that the reader often needs only the front page. */
function concernList(targets: readonly TargetConcerns[], linkTo: CommitLinker): Markdown {
  const items = targets.flatMap(({ status, concerns }) => {
    const lines = concernLines(concerns.slice(0, MOST_CONCERNS), status, linkTo);
    const rest = concerns.slice(MOST_CONCERNS);
    if (rest.length > 0) lines.push(md`Also, ${text(tallyConcerns(rest))}. See ${linkToTargetPage(status)}.`);
    return [md`- Target ${linkToTargetPage(status)}`, ...lines.map((line) => md`  - ${line}`)];
  });
  return joined(items, "\n");
}

function reportingNote(statuses: readonly TargetStatus[], heartbeats: Heartbeats): Markdown {
  const notes = daemonsOf(statuses, heartbeats).map((daemon) => text(nextReportNote(daemon)));
  if (notes.length === 0) {
    return md`No daemon has left a heartbeat here. These pages may be as old as the last ${code("fleetwright sync")}.`;
  }
  return md`${joined(notes, "<br>")} If that time has passed, it has stopped, and these pages are out of date.`;
}

/** A name that two targets have gets its target in front. */
function clusterNamer(clusters: readonly UnitRow[]): (cluster: UnitRow) => string {
  const shortName = shortNamer(clusters.map(({ name }) => name));
  const byName = groupBy(clusters, ({ name }) => name);
  return ({ name, target }) => (byName.get(name)?.length === 1 ? shortName(name) : `${target}: ${shortName(name)}`);
}

function targetTable(statuses: readonly TargetStatus[], linkTo: CommitLinker): Markdown {
  const tally = (units: readonly UnitStatus[]) => (units.length > 0 ? text(healthTally({ units })) : EMPTY);
  const rows = statuses.map((status) => [
    linkToTargetPage(status),
    tally(status.units.filter(({ category }) => category === "cluster")),
    tally(status.units.filter(({ category }) => category !== "cluster")),
    text(status.retired ? "retired" : status.state),
    commitWithAuthor(newestCommit(status), linkTo),
    status.appliedRevision ? linkTo(status.appliedRevision) : md`none`,
  ]);
  return table(["Target", "Clusters", "Other units", "Applying", "Newest commit", "Applied in full"], rows);
}

function linkToTargetPage({ target }: TargetStatus): Markdown {
  return link(text(target), encodePath(`targets/${target}/README.md`));
}
