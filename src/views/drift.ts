// Drift as the web page shows it: each field with git's value and the live one.

import type { Json } from "../lib/json.ts";
import { shorten } from "../lib/text.ts";
import { describeId } from "../model/short-names.ts";
import type { Drift } from "../model/status.ts";
import { driftOutcome } from "../report/facts.ts";

export interface DriftView {
  object: string;
  by: string;
  at: string;
  corrected: boolean;
  /** Such as "open" or "corrected 3 times". */
  outcome: string;
  /** Empty if the object was deleted. Each value is a list of lines, which is empty if the field is not set. */
  fields: { path: string; desired: string[]; live: string[] }[];
}

const LONGEST_VALUE = 2000;

export function driftView(drift: Drift): DriftView {
  const { object, by, at, corrected } = drift;
  const fields = drift.fields.map(({ path, desired, live }) => ({
    path,
    desired: linesOf(desired),
    live: linesOf(live),
  }));
  return { object: describeId(object), by, at, corrected, outcome: driftOutcome(drift), fields };
}

function linesOf(value: Json | undefined): string[] {
  return value === undefined ? [] : shorten(JSON.stringify(value, undefined, 2), LONGEST_VALUE).split("\n");
}
