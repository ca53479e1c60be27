// Describes the writes of a plan as changes to objects and fields, and formats them for the terminal.

import type { Json } from "../lib/json.ts";
import { shorten } from "../lib/text.ts";
import { changesNothing, type FieldChange, isStop, isWrite, type Step, type Write } from "../model/step.ts";
import { type Redactor, redactJson } from "./redact.ts";
import type { Paint } from "./terminal.ts";

/** The change to one object, as `diff --format json` prints it. */
export interface ObjectChange {
  object: string;
  action: Write["action"];
  cause: "git" | "drift";
  fields: readonly FieldChange[];
}

export const ACTION_STYLES = {
  create: { colour: "green", sign: "+" },
  update: { colour: "yellow", sign: "~" },
  delete: { colour: "red", sign: "-" },
} as const;

const LONGEST_VALUE = 100;

/** Returns a change for each step that creates, deletes or really changes an object. Known secrets are redacted. */
export function changesIn(steps: readonly Step[], redactor: Redactor): ObjectChange[] {
  return steps
    .filter(isWrite)
    .filter((write) => !changesNothing(write))
    .map((write) => ({
      object: write.id,
      action: write.action,
      cause: "cause" in write ? write.cause : "git",
      fields: "fields" in write ? redactJson(write.fields, redactor) : [],
    }));
}

/** Returns the value of a field as one short line of JSON. */
export function formatValue(value: Json | undefined): string {
  return value === undefined ? "(not set)" : shorten(JSON.stringify(value), LONGEST_VALUE);
}

/** Returns a line for each object, followed by the lines of its changed fields. */
export function changeLines(changes: readonly ObjectChange[], paint: Paint): string[] {
  return changes.flatMap((change) => [
    objectLine(change, paint),
    ...change.fields.flatMap((field) => fieldLines(field, paint)),
  ]);
}

function objectLine({ object, action, cause }: ObjectChange, paint: Paint): string {
  const { colour, sign } = ACTION_STYLES[action];
  const line = `  ${paint(colour, `${sign} ${object}`)}`;
  if (cause !== "drift") return line;
  const note = action === "create" ? "  (deleted by hand)" : "  (changed by hand)";
  return line + paint("dim", note);
}

function fieldLines({ path, live, desired }: FieldChange, paint: Paint): string[] {
  const name = `      ${paint("dim", path)}`;
  const areBothText = typeof live === "string" && typeof desired === "string";
  const showsLines = areBothText && (isMultilineText(live) || isMultilineText(desired));
  if (!showsLines) return [`${name}: ${paint("red", formatValue(live))} -> ${paint("green", formatValue(desired))}`];

  const { removed, added } = differingLines(live, desired);
  return [
    `${name}:`,
    ...removed.map((line) => `        ${paint("red", `- ${line}`)}`),
    ...added.map((line) => `        ${paint("green", `+ ${line}`)}`),
  ];
}

/**
 * Splits two values into lines, and drops the lines that they share at the start and at the end.
 * For a whole file in a ConfigMap, that leaves the part from the first difference to the last.
 */
export function differingLines(from: Json | undefined, to: Json | undefined): { removed: string[]; added: string[] } {
  const isText = isMultilineText(from) || isMultilineText(to);
  const before = splitIntoLines(from, isText);
  const after = splitIntoLines(to, isText);

  let start = 0;
  while (start < before.length && before[start] === after[start]) start++;
  while (before.length > start && after.length > start && before.at(-1) === after.at(-1)) {
    before.pop();
    after.pop();
  }
  return { removed: before.slice(start), added: after.slice(start) };
}

function isMultilineText(value: Json | undefined): boolean {
  return typeof value === "string" && value.includes("\n");
}

function splitIntoLines(value: Json | undefined, isText: boolean): string[] {
  if (value === undefined) return [];
  const text = isText && typeof value === "string" ? value : JSON.stringify(value, undefined, 2);
  return text.split("\n");
}

/** Returns what the user sees before agreeing to a first sync: the changes, and then the objects that are stopped. */
export function planLines(steps: readonly Step[], { paint, redactor }: { paint: Paint; redactor: Redactor }): string[] {
  const stopLines = steps
    .filter(isStop)
    .map(({ id, reason }) => `  ${paint("yellow", `! ${id}`)}: ${paint(undefined, redactor.redact(reason))}`);
  return [...changeLines(changesIn(steps, redactor), paint), ...stopLines];
}
