import { groupBy } from "../lib/collections.ts";
import { parseId } from "../lib/kube/object.ts";
import { count, shorten, someOf } from "../lib/text.ts";
import type { Finding } from "../model/finding.ts";
import { isError } from "../model/finding.ts";
import type { Change, OfflinePlan } from "../model/offline-plan.ts";
import { differingLines } from "./changes.ts";
import type { Counts } from "./findings-json.ts";
import { publicFinding } from "./findings-json.ts";
import { summaryLine } from "./findings-text.ts";
import type { Markdown } from "./markdown.ts";
import { code, diffBlock, folded, joined, md, section, table, text } from "./markdown.ts";
import { byHarm, relevantPools, sparesPhrase, verdict } from "./plan-text.ts";
import type { SourceUrl } from "./tables.ts";
import { findingTable, heldSection, unitLabel } from "./tables.ts";
import { createPaint } from "./terminal.ts";

/** Below GitHub's limit for a comment, which is the lowest of the forges'. */
export const COMMENT_LIMIT = 65_000;
const ROW_LIMITS = [200, 100, 50, 20, 10, 5, 2, 1, 0];
const MOST_DIFF_LINES = 40;
const LONGEST_DIFF_LINE = 200;
const MOST_NAMES = 20;

/** Every list is cut to the same length until the whole fits, so that no table or block ends half-way. */
function fitted(render: (most: number) => readonly Markdown[], limit: number): string {
  let page = "";
  for (const most of ROW_LIMITS) {
    page = joined(render(most), "\n\n");
    if (page.length <= limit) break;
  }
  return page;
}

function findingSections(
  findings: readonly Finding[],
  urlOf: SourceUrl,
  most: number,
): [errors: Markdown, warnings: Markdown] {
  const tableOf = (some: readonly Finding[]) => findingTable(some.map(publicFinding), urlOf, most);
  const sectionOf = (title: string, own: readonly Finding[]) => {
    const old = own.filter(({ isNew }) => isNew === false);
    return section(
      title,
      tableOf(own.filter(({ isNew }) => isNew !== false)),
      folded(`${old.length} that the base has too`, tableOf(old)),
    );
  };
  return [
    sectionOf("Errors", findings.filter(isError)),
    sectionOf(
      "Warnings",
      findings.filter((found) => !isError(found)),
    ),
  ];
}

export function findingsMarkdown(findings: readonly Finding[], counts: Counts): string {
  const verdict = md`**${text(summaryLine(findings, counts, createPaint(false)))}**`;
  return fitted((most) => [verdict, ...findingSections(findings, () => undefined, most)], COMMENT_LIMIT);
}

export function offlinePlanMarkdown(
  forecast: OfflinePlan,
  findings: readonly Finding[],
  urlOf: SourceUrl = () => undefined,
  limit = COMMENT_LIMIT,
): string {
  const changes = byHarm(forecast.changes);
  const onMachines = changes.filter(({ groups }) => groups.length > 0);
  const others = changes.filter(({ groups }) => groups.length === 0);
  const harmless = acrossTargets(
    others.filter(({ action, replacedBy }) => action !== "delete" || replacedBy),
    ({ unit, action }) => unit + action,
  );
  const permissions = acrossTargets(
    changes.flatMap((change) => change.permissions.map((permission) => ({ ...change, permission }))),
    ({ unit, permission }) => unit + permission,
  );
  return fitted((most) => {
    const [errors, warnings] = findingSections(findings, urlOf, most);
    return [
      md`**${text(verdict(forecast, findings))}**`,
      section("Destructive", list(changes.filter(isDestructive).map(destruction), most)),
      errors,
      heldSection(forecast.held, most),
      section(
        "Waits after merging",
        table(
          ["Target", "Units", "For what"],
          [...groupBy(forecast.waiting, ({ target, reason }) => target + reason).values()].map((same) => [
            text(same[0].target),
            text(
              someOf(
                same.map(({ object }) => parseId(object).name),
                MOST_NAMES,
              ),
            ),
            text(same[0].reason),
          ]),
          most,
        ),
      ),
      section(
        "New permissions",
        list(
          permissions.map(
            ({ unit, permission, target }) => md`${code(parseId(unit).name)} ${text(permission)}, on ${text(target)}`,
          ),
          most,
        ),
      ),
      section(
        "Clusters and machines",
        table(["Target", "Cluster", "Change", "Added", "Replaced", "Removed", "Why"], onMachines.map(machineRow), most),
        poolTable(forecast, most),
      ),
      section(
        "Other changes",
        table(
          ["Target", "Unit", "Change"],
          harmless.map(({ target, unit, action, replacedBy }) => [
            text(target),
            code(unit),
            text(replacedBy ? "superseded" : action),
          ]),
          most,
        ),
      ),
      fieldDiffs(changes, most),
      warnings,
    ];
  }, limit);
}

/** A file that several targets share makes the same change in each. It is shown once. */
function acrossTargets<Item extends { target: string }>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  return [...groupBy(items, keyOf).values()].map((same) => ({
    ...same[0],
    target: someOf(same.map(({ target }) => target)),
  }));
}

function list(items: readonly Markdown[], most: number): Markdown {
  const more = items.length > most ? [md`and ${items.length - most} more`] : [];
  return joined(
    [...items.slice(0, most), ...more].map((item) => md`- ${item}`),
    "\n",
  );
}

function isDestructive({ machines, objects, replacedBy }: Change): boolean {
  return machines.replaced + machines.removed > 0 || (!replacedBy && objects.some(({ action }) => action === "delete"));
}

function destruction({ target, unit, action, machines: { replaced, removed }, objects }: Change): Markdown {
  const dropped =
    action === "delete" ? [] : objects.filter((each) => each.action === "delete").map(({ object }) => object);
  const losses = [
    action === "delete" && "deleted",
    replaced > 0 && `${count(replaced, "machine")} replaced`,
    removed > 0 && `${count(removed, "machine")} removed`,
    dropped.length > 0 && `${someOf(dropped)} deleted`,
  ];
  return md`${code(unit)} on ${text(target)}: **${text(losses.filter(Boolean).join(", "))}**`;
}

function machineRow({ target, unit, action, machines, reasons, groups }: Change): Markdown[] {
  const inPlace = groups.reduce((sum, group) => sum + group.upgradedInPlace, 0);
  const why = [
    ...reasons.slice(0, MOST_NAMES),
    ...(inPlace > 0 ? [`${count(inPlace, "machine")} upgraded in place`] : []),
  ];
  const amounts = [machines.added, machines.replaced, machines.removed].map((amount) =>
    amount > 0 ? md`${amount}` : md``,
  );
  return [text(target), unitLabel(unit), text(action), ...amounts, joined(why.map(text), "<br>")];
}

function poolTable(forecast: OfflinePlan, most: number): Markdown {
  const rows = relevantPools(forecast).map((pool) => [
    text(pool.name),
    md`${pool.used} of ${pool.servers}`,
    text(sparesPhrase(pool)),
    text(someOf(pool.becomeClaimable, MOST_NAMES)),
  ]);
  return table(["Pool", "Servers in use", "Spares", "May now be picked and wiped"], rows, most);
}

function fieldDiffs(changes: readonly Change[], most: number): Markdown {
  const all = changes.flatMap(({ target, objects }) =>
    objects.flatMap(({ object, fields = [] }) => (fields.length > 0 ? { target, object, fields } : [])),
  );
  const edited = acrossTargets(all, ({ object, fields }) => JSON.stringify([object, fields]));
  const blocks = edited.slice(0, most).flatMap(({ target, object, fields }) => {
    const lines = fields.flatMap(({ path, from, to }): [sign: "+" | "-" | "#", string][] => {
      const [removed, added] = differingLines(from, to);
      return [
        ["#", path],
        ...removed.map((line): ["-", string] => ["-", line]),
        ...added.map((line): ["+", string] => ["+", line]),
      ];
    });
    const shown = lines
      .slice(0, MOST_DIFF_LINES)
      .map(([sign, line]): (typeof lines)[number] => [sign, shorten(line, LONGEST_DIFF_LINE)]);
    if (lines.length > shown.length) shown.push(["#", `and ${lines.length - shown.length} more lines`]);
    return [md`${code(object)} on ${text(target)}`, diffBlock(shown)];
  });
  return folded(
    `Field changes in ${count(edited.length, "object")}`,
    ...blocks,
    edited.length > most ? md`And ${edited.length - most} more, which the JSON report lists.` : md``,
  );
}
