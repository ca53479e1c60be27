// Renders findings as Markdown. Those that are alike share one item.

import { count, someOf } from "../lib/text.ts";
import { type Finding, isError } from "../model/finding.ts";
import { shortNamer } from "../model/short-names.ts";
import { alikeFindings, type Group, otherUnitsIn, plainFix } from "./alike.ts";
import { bulletList, inline, type Links, part } from "./comment-parts.ts";
import { code, codeBlock, EMPTY, folded, joined, type Markdown, md, prose, text } from "./markdown.ts";
import { MOST_NAMES, messageOf } from "./plan-phrases.ts";
import { placeLinks } from "./tables.ts";

const MOST_PLACES = 3;

/** In each section, the findings that the base revision also has are folded. */
export function findingSections(
  findings: readonly Finding[],
  links: Links,
  mostRows: number,
): Record<"errors" | "warnings" | "oldWarnings", Markdown> {
  function listsOf(some: readonly Finding[], noun: string) {
    const added = some.filter(({ isNew }) => isNew !== false);
    const alsoInBase = some.filter(({ isNew }) => isNew === false);
    return {
      added: findingList(added, links, mostRows),
      alsoInBase: folded(
        `${count(alsoInBase.length, noun)} that the base has too`,
        findingList(alsoInBase, links, mostRows),
      ),
    };
  }
  const errors = listsOf(findings.filter(isError), "error");
  const warnings = listsOf(
    findings.filter((found) => !isError(found)),
    "warning",
  );
  return {
    errors: part("Errors", errors.added, errors.alsoInBase),
    warnings: part("Warnings", warnings.added),
    oldWarnings: warnings.alsoInBase,
  };
}

export function findingList(findings: readonly Finding[], links: Links, mostRows: number): Markdown {
  const items = alikeFindings(findings).map((group) => findingItem(group, links));
  const waivers = [...new Set(findings.flatMap(({ waiver }) => waiver || []))].slice(0, mostRows);
  const offer = folded("To go ahead anyway, add under spec.approvals in fleetwright.yaml", codeBlock(waivers));
  return joined([bulletList(items, mostRows), offer], "\n\n");
}

function findingItem(group: Group<Finding>, links: Links): Markdown {
  const [first] = group;
  // Without a unit to name, only the places tell the reader where the others are.
  const mostPlaces = first.units ? MOST_PLACES : MOST_NAMES;
  const places = placeLinks(group, mostPlaces, links.source);
  return joined(
    [
      inline([md`${inline(places, md`, `)}: ${text(messageOf(first))}`, othersIn(group)], md` `),
      md`**Fix:** ${prose(plainFix(first))} <sub>${code(first.rule)}</sub>`,
    ],
    "<br>",
  );
}

function othersIn(group: Group<Finding>): Markdown {
  const units = otherUnitsIn(group);
  return units.length > 0 ? text(`(likewise ${someOf(units.map(shortNamer(units)), MOST_NAMES)})`) : EMPTY;
}
