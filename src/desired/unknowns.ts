// Drops the findings that rest on a variable whose value is not in git. Nothing is known about such a value.

import { collect } from "../lib/collections.ts";
import type { Document } from "../model/document.ts";
import type { Finding } from "../model/finding.ts";

/** A finding may be at the value itself, or quote it elsewhere, as one on a reference does. */
export function withoutUnknowns(
  findings: readonly Finding[],
  documents: () => readonly Document[],
): readonly Finding[] {
  if (findings.length === 0) return findings;
  const names = new Set(collect(documents(), ({ unknownVariables = [] }) => unknownVariables));
  const quotesOne = ({ message }: Finding) =>
    [...message.matchAll(/\$\{#?(\w+)/g)].some(([, name = ""]) => names.has(name));
  return findings.filter((found) => !found.isUnknown && !quotesOne(found));
}
