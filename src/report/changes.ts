import type { Json } from "../lib/json.ts";
import { shorten } from "../lib/text.ts";
import { changesNothing, type FieldChange, isStop, isWrite, type Step, type Write } from "../model/step.ts";
import { type Redactor, redactJson } from "./redact.ts";
import type { Paint } from "./terminal.ts";

/** One object's difference, as `diff --format json` gives it. */
export interface ObjectChange {
  object: string;
  action: Write["action"];
  cause: "git" | "drift";
  fields: readonly FieldChange[];
}

export const SIGNS = { create: ["green", "+"], update: ["yellow", "~"], delete: ["red", "-"] } as const;
const LONGEST_VALUE = 100;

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

export function formatValue(value: Json | undefined): string {
  return value === undefined ? "(not set)" : shorten(JSON.stringify(value), LONGEST_VALUE);
}

export function changeLines(changes: readonly ObjectChange[], paint: Paint): string[] {
  return changes.flatMap(({ object, action, cause, fields }) => {
    const [colour, sign] = SIGNS[action];
    const note =
      cause === "drift" ? paint("dim", action === "create" ? "  (deleted by hand)" : "  (changed by hand)") : "";
    return [`  ${paint(colour, `${sign} ${object}`)}${note}`, ...fields.flatMap((field) => fieldLines(field, paint))];
  });
}

function fieldLines({ path, live, desired }: FieldChange, paint: Paint): string[] {
  const name = `      ${paint("dim", path)}`;
  if (typeof live !== "string" || typeof desired !== "string" || !`${live}${desired}`.includes("\n")) {
    return [`${name}: ${paint("red", formatValue(live))} -> ${paint("green", formatValue(desired))}`];
  }
  const [removed, added] = differingLines(live, desired);
  return [
    `${name}:`,
    ...removed.map((line) => `        ${paint("red", `- ${line}`)}`),
    ...added.map((line) => `        ${paint("green", `+ ${line}`)}`),
  ];
}

/** Of a whole file in a ConfigMap, only the part between the first and the last difference. */
export function differingLines(from: Json | undefined, to: Json | undefined): [removed: string[], added: string[]] {
  const isText = [from, to].some((value) => typeof value === "string" && value.includes("\n"));
  const linesOf = (value: Json | undefined) => {
    if (value === undefined) return [];
    return (isText && typeof value === "string" ? value : JSON.stringify(value, undefined, 2)).split("\n");
  };
  const [before, after] = [linesOf(from), linesOf(to)];
  const first = before.findIndex((line, index) => line !== after[index]);
  const start = first < 0 ? before.length : first;
  while (before.length > start && after.length > start && before.at(-1) === after.at(-1))
    [before, after].map((lines) => lines.pop());
  return [before.slice(start), after.slice(start)];
}

/** What a person sees before agreeing to a first sync. */
export function planLines(steps: readonly Step[], { paint, redactor }: { paint: Paint; redactor: Redactor }): string[] {
  const stops = steps
    .filter(isStop)
    .map(({ id, reason }) => `  ${paint("yellow", `! ${id}`)}: ${paint(undefined, redactor.redact(reason))}`);
  return [...changeLines(changesIn(steps, redactor), paint), ...stops];
}
