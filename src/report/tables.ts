// The parts that the status pages and the pull request's comment share.

import { parseId } from "../lib/kube/object.ts";
import type { Obstacle, PublicFinding } from "../model/status.ts";
import type { Markdown } from "./markdown.ts";
import { code, codeBlock, link, md, prose, section, table, text } from "./markdown.ts";

/** The URL of a line of a config file; undefined where there is none. */
export type SourceUrl = (file: string, line: number) => string | undefined;

export function findingTable(findings: readonly PublicFinding[], urlOf: SourceUrl, most?: number): Markdown {
  const rows = findings.map(({ file, line, message, fix, rule }) => {
    const [place, url] = [code(`${file}:${line}`), urlOf(file, line)];
    return [url ? link(place, url) : place, md`${text(message)}<br>**Fix:** ${prose(fix)}`, code(rule)];
  });
  return table(["Where", "What", "Rule"], rows, most);
}

export function obstacleTable(obstacles: readonly Obstacle[], most?: number): Markdown {
  return table(
    ["Object", "Why"],
    obstacles.map(({ object, reason }) => [code(object), prose(reason)]),
    most,
  );
}

export function heldSection(held: readonly Obstacle[], most?: number): Markdown {
  // What only waits for another's decision comes last.
  const sorted = held.toSorted((a, b) => Number(!a.approval) - Number(!b.approval));
  const approvals = [...new Set(sorted.slice(0, most).flatMap(({ approval }) => approval ?? []))];
  const paste = md`To go ahead, paste the lines that you agree to under ${code("spec.approvals")} in ${code("fleetwright.yaml")}:`;
  return section("Held", obstacleTable(sorted, most), ...(approvals.length > 0 ? [paste, codeBlock(approvals)] : []));
}

/** A unit by its name, with its kind beside it: the full name is too wide for a table. */
export function unitLabel(id: string): Markdown {
  const { kind, namespace, name } = parseId(id);
  return md`**${text(namespace ? `${namespace}/${name}` : name)}**<br><sub>${text(kind)}</sub>`;
}
