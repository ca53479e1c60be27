// Writes status.json as pieces, so that a large value that has not changed is not written out again, or sent again.

import { setImmediate } from "node:timers/promises";
import { memoized } from "../lib/collections.ts";
import type { TargetStatus } from "../model/status.ts";
import { printableJson } from "../report/printable-json.ts";
import { runsOf, type Units } from "../report/unit-changes.ts";
import { type PiecedText, piecedText } from "../source/file-content.ts";

const INDENTATION = 2;
/** A value with fewer entries costs less to write again than to keep. */
const FEWEST_TO_KEEP = 8;
const RUNS_PER_TURN = 8;
const END_OF_LIST = "\n  ]";

/** The text is that of `printableJson(status, 2)`, with a line break. */
export function statusJson(status: TargetStatus): PiecedText {
  const pieces: Buffer[] = [];
  /** The fields that come after the last large one. */
  let small: Record<string, unknown> = {};
  // A piece of small fields starts with the brace, or with the comma after the large field before it.
  const smallText = () => (pieces.length === 0 ? "{" : ",") + printableJson(small, INDENTATION).slice("{".length);

  for (const [name, value] of Object.entries(status)) {
    if (!isLarge(value)) {
      small[name] = value;
      continue;
    }
    small[name] = null;
    pieces.push(Buffer.from(smallText().slice(0, -"null\n}".length)));
    pieces.push(...(name === "units" ? unitPieces(status.units) : [valuePiece(value)]));
    small = {};
  }
  const hasMore = Object.values(small).some((value) => value !== undefined);
  return piecedText([...pieces, Buffer.from(hasMore ? `${smallText()}\n` : "\n}\n")]);
}

/** Does most of the work of `statusJson` for a status with very many new units, without blocking the watches. */
export async function prepareJson({ units }: TargetStatus): Promise<void> {
  if (!isLarge(units)) return;
  for (const [index, run] of runsOf(units).entries()) {
    if (index % RUNS_PER_TURN === RUNS_PER_TURN - 1) await setImmediate();
    runPiece(run);
  }
}

function isLarge(value: unknown): value is object {
  return typeof value === "object" && value !== null && entryCount(value) >= FEWEST_TO_KEEP;
}

function entryCount(value: object): number {
  return Array.isArray(value) ? value.length : keyCount(value);
}

const keyCount = memoized((value: object) => Object.keys(value).length);

/** Inside a list, a value is indented as that of a top-level field is. */
function valueText(value: unknown): string {
  return printableJson([value], INDENTATION).slice("[\n  ".length, -"\n]".length);
}

const valuePiece = memoized((value: object) => Buffer.from(valueText(value)));

/** It starts with the comma that follows the run before it. */
const runPiece = memoized((run: Units) => Buffer.from(`,${valueText(run).slice("[".length, -END_OF_LIST.length)}`));

function unitPieces(units: Units): Buffer[] {
  const runs = runsOf(units).map((run, index) => (index === 0 ? runPiece(run).subarray(",".length) : runPiece(run)));
  return [Buffer.from("["), ...runs, Buffer.from(END_OF_LIST)];
}
