// Renders the tables that both the status pages and the comment on a pull request use.

import { groupBy } from "../lib/collections.ts";
import type { Obstacle, PublicFinding } from "../model/status.ts";
import { code, codeBlock, EMPTY, joined, link, type Markdown, md, prose, section, table, text } from "./markdown.ts";
import { namesAmong, withShortIds } from "./names.ts";

/** A list that spans targets says which target each obstacle is on. */
type PlacedObstacle = Obstacle & { target?: string };

const MOST_NAMES = 20;
const FINDING_HEADINGS = ["Where", "What", "Rule"];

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
  const places = group.slice(0, MOST_NAMES).map(({ file, line }) => {
    const place = code(`${file}:${line}`);
    const url = urlOf(file, line);
    return url ? link(place, url) : place;
  });
  if (group.length > MOST_NAMES) places.push(md`and ${group.length - MOST_NAMES} more`);
  return [joined(places, " "), md`${text(message)}<br>**Fix:** ${prose(fix)}`, code(rule)];
}

/** Gives each reason once, with all the objects that it stops. */
export function obstacleTable(obstacles: readonly PlacedObstacle[], mostRows?: number): Markdown {
  const names = namesAmong(obstacles.map(({ object }) => object));
  const hasSeveralTargets = new Set(obstacles.map(({ target }) => target)).size > 1;
  const mostNames = Math.min(mostRows ?? MOST_NAMES, MOST_NAMES);
  const groups = groupBy(obstacles, ({ target, reason }) => JSON.stringify([target, reason]));
  const rows = [...groups.values()].map((group) => {
    const [{ target = "", object, reason }] = group;
    const objects = group.map(({ object }) => object);
    return [
      hasSeveralTargets ? text(target) : EMPTY,
      text(names.list(objects, mostNames)),
      prose(withShortIds(reason, object)),
    ];
  });
  return table(["Target", "What", "Why"], rows, mostRows);
}

/** Puts the holds that the user can approve first. The others only wait for the decision on another object. */
export function approvableFirst<Held extends Obstacle>(held: readonly Held[]): Held[] {
  return [...held.filter(({ approval }) => approval), ...held.filter(({ approval }) => !approval)];
}

/** Lists the held objects, followed by the approval lines that the user can paste to release them. */
export function heldSection(held: readonly PlacedObstacle[], mostRows?: number): Markdown {
  const sorted = approvableFirst(held);
  const shown = sorted.slice(0, mostRows);
  const approvals = new Set(shown.map(({ approval }) => approval).filter((line) => typeof line === "string"));
  const content = [obstacleTable(sorted, mostRows)];
  if (approvals.size > 0) {
    content.push(
      md`To go ahead, paste the lines that you agree to under ${code("spec.approvals")} in ${code("fleetwright.yaml")}:`,
      codeBlock([...approvals]),
    );
  }
  return section("Held", ...content);
}
