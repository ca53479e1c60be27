// Renders the tables of findings and obstacles on a target's page, and the parts of them that a comment has too.

import { groupBy } from "../lib/collections.ts";
import type { Obstacle, PublicFinding, SourceLine } from "../model/status.ts";
import { approvableFirst, approvalsOf } from "./holds.ts";
import { code, codeBlock, joined, link, type Markdown, md, prose, section, table, text } from "./markdown.ts";
import { namesAmong, withShortIds } from "./names.ts";

const MOST_NAMES = 20;
const FINDING_HEADINGS = ["Where", "What", "Rule"];

export const PASTE_ADVICE = md`To go ahead, paste the lines that you agree to under ${code("spec.approvals")} in ${code("fleetwright.yaml")}:`;

/** Returns the URL of a line in a config file, or undefined if the file has no URL. */
export type SourceUrl = (file: string, line: number) => string | undefined;

/** Gives findings that say the same one row, with all their places. */
export function groupedFindingTable(findings: readonly PublicFinding[], urlOf: SourceUrl): Markdown {
  const groups = groupBy(findings, ({ rule, message, fix }) => JSON.stringify([rule, message, fix]));
  return table(
    FINDING_HEADINGS,
    [...groups.values()].map((group) => findingRow(group, urlOf)),
  );
}

function findingRow(group: readonly [PublicFinding, ...PublicFinding[]], urlOf: SourceUrl): Markdown[] {
  const [{ message, fix, rule }] = group;
  return [
    joined(placeLinks(group, MOST_NAMES, urlOf), " "),
    md`${text(message)}<br>**Fix:** ${prose(fix)}`,
    code(rule),
  ];
}

/** Gives the first few places, each as a link if it has a URL, and counts the others. */
export function placeLinks(places: readonly SourceLine[], most: number, urlOf: SourceUrl): Markdown[] {
  const links = places.slice(0, most).map(({ file, line }) => {
    const place = code(`${file}:${line}`);
    const url = urlOf(file, line);
    return url ? link(place, url) : place;
  });
  if (places.length > most) links.push(md`and ${places.length - most} more`);
  return links;
}

/** Gives each reason once, with all the objects that it stops. */
export function obstacleTable(obstacles: readonly Obstacle[]): Markdown {
  const names = namesAmong(obstacles.map(({ object }) => object));
  const rows = [...groupBy(obstacles, ({ reason }) => reason)].map(([reason, group]) => {
    const objects = group.map(({ object }) => object);
    return [text(names.list(objects, MOST_NAMES)), prose(withShortIds(reason, group[0].object))];
  });
  return table(["What", "Why"], rows);
}

/** Lists the held objects, followed by the approval lines that the user can paste to release them. */
export function heldSection(held: readonly Obstacle[]): Markdown {
  const approvals = approvalsOf(held);
  const advice = approvals.length > 0 ? [PASTE_ADVICE, codeBlock(approvals)] : [];
  return section("Held", obstacleTable(approvableFirst(held)), ...advice);
}
