// Renders the front page of the status branch, with its pictures.

import { memoized } from "../lib/collections.ts";
import { count } from "../lib/text.ts";
import type { Heartbeats } from "../model/heartbeat.ts";
import type { TargetStatus } from "../model/status.ts";
import { tallyConcerns } from "./concern-text.ts";
import { type Concern, concernsOf, isTrouble } from "./concerns.ts";
import { encodePath } from "./escapes.ts";
import { newestCommit } from "./facts.ts";
import { daemonsOf, nextReportNote } from "./heartbeats.ts";
import type { Site } from "./links.ts";
import { code, EMPTY, image, joined, link, type Markdown, md, section, table, text } from "./markdown.ts";
import { similarNames, unitNamer } from "./namesakes.ts";
import { type CommitLinker, commitLinker, commitWithAuthor, concernLines, page } from "./page-parts.ts";
import { clusterMap, poolBars } from "./pictures.ts";
import { type UnitRow, unitRows } from "./rows.ts";
import { byUrgency, healthTally } from "./tally.ts";
import { ofCategory, type Units } from "./unit-changes.ts";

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
    pictures.set(CLUSTERS_PICTURE, clusterMap(clusters, clusterNamer(active)));
    images.push(image(`Clusters by running version and health. ${healthTally({ units: clusters })}`, CLUSTERS_PICTURE));
  }
  if (pools.length > 0) {
    pictures.set(POOLS_PICTURE, poolBars(pools));
    images.push(image("Used and spare servers by pool", POOLS_PICTURE));
  }

  const hasConcerns = ({ concerns }: TargetConcerns) => concerns.length > 0;
  const troubled = active.map(troublesOf).filter(hasConcerns);
  const busy = active.map(activitiesOf).filter(hasConcerns);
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

const troublesOf = memoized(
  (status: TargetStatus): TargetConcerns => ({ status, concerns: concernsOf(status).filter(isTrouble) }),
);
const activitiesOf = memoized(
  (status: TargetStatus): TargetConcerns => ({
    status,
    concerns: concernsOf(status).filter((concern) => !isTrouble(concern)),
  }),
);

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
  return joined(
    targets.map((target) => concernItems(target)(linkTo)),
    "\n",
  );
}

const concernItems = memoized(({ status, concerns }: TargetConcerns) =>
  memoized((linkTo: CommitLinker) => {
    const lines = concernLines(concerns.slice(0, MOST_CONCERNS), status, linkTo);
    const rest = concerns.slice(MOST_CONCERNS);
    if (rest.length > 0) lines.push(md`Also, ${text(tallyConcerns(rest))}. See ${linkToTargetPage(status)}.`);
    return joined([md`- Target ${linkToTargetPage(status)}`, ...lines.map((line) => md`  - ${line}`)], "\n");
  }),
);

function reportingNote(statuses: readonly TargetStatus[], heartbeats: Heartbeats): Markdown {
  const notes = daemonsOf(statuses, heartbeats).map((daemon) => text(nextReportNote(daemon)));
  if (notes.length === 0) {
    return md`No daemon has left a heartbeat here. These pages may be as old as the last ${code("fleetwright sync")}.`;
  }
  return md`${joined(notes, "<br>")} If that time has passed, it has stopped, and these pages are out of date.`;
}

/** A name that two targets have gets its target in front. */
function clusterNamer(statuses: readonly TargetStatus[]): (cluster: UnitRow) => string {
  const lists = statuses.map(({ units }) => ofCategory(units, "cluster"));
  const [shortName, similarTo] = [unitNamer(lists), similarNames(lists)];
  const isUnique = (name: string) => similarTo(name).filter((other) => other === name).length === 1;
  return ({ name, target }) => (isUnique(name) ? shortName(name) : `${target}: ${shortName(name)}`);
}

function targetTable(statuses: readonly TargetStatus[], linkTo: CommitLinker): Markdown {
  const rows = statuses.map((status) => targetRow(status)(linkTo));
  return table(["Target", "Clusters", "Other units", "Applying", "Newest commit", "Applied in full"], rows);
}

const targetRow = memoized((status: TargetStatus) =>
  memoized((linkTo: CommitLinker) => [
    linkToTargetPage(status),
    ...healthCells(status.units),
    text(status.retired ? "retired" : status.state),
    commitWithAuthor(newestCommit(status), linkTo),
    status.appliedRevision ? linkTo(status.appliedRevision) : md`none`,
  ]),
);

/** One cell for the clusters, and one for the other units. */
const healthCells = memoized((units: Units) => {
  const clusters = ofCategory(units, "cluster");
  return [
    clusters.length > 0 ? text(healthTally({ units: clusters })) : EMPTY,
    units.length > clusters.length ? text(healthTally({ units }, clusters)) : EMPTY,
  ];
});

function linkToTargetPage({ target }: TargetStatus): Markdown {
  return link(text(target), encodePath(`targets/${target}/README.md`));
}
