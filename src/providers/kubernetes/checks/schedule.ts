// Checks a CronJob's schedule and time zone. Kubernetes' dialect of cron has no seconds, and no 7 for Sunday.

import { parseDuration } from "../../../lib/time.ts";

interface CronField {
  name: string;
  least: number;
  most: number;
  words?: readonly string[];
}

const FIELDS: readonly CronField[] = [
  { name: "minute", least: 0, most: 59 },
  { name: "hour", least: 0, most: 23 },
  { name: "day of the month", least: 1, most: 31 },
  { name: "month", least: 1, most: 12, words: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { name: "day of the week", least: 0, most: 6, words: "sun mon tue wed thu fri sat".split(" ") },
];
const SHORTHAND = /^@(?:yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
/** Captures the two ends of a range, and its step. */
const RANGE = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/;

export function checkSchedule(schedule: string): string | undefined {
  if (schedule.includes("TZ")) return "may not name a time zone: use spec.timeZone";
  if (SHORTHAND.test(schedule)) return undefined;
  if (schedule.startsWith("@every ") && !Number.isNaN(parseDuration(schedule.slice("@every ".length))))
    return undefined;
  const parts = schedule.trim().split(/\s+/);
  if (parts.length !== FIELDS.length) return "must have five fields, such as 0 3 * * *";
  const wrong = FIELDS.find((field, index) => !isRangeList(parts[index] ?? "", field));
  return wrong && `has no valid ${wrong.name}: that goes from ${wrong.least} to ${wrong.most}`;
}

function isRangeList(list: string, field: CronField): boolean {
  return list.split(",").every((range) => range === "" || isRange(range, field));
}

function isRange(range: string, { least, most, words = [] }: CronField): boolean {
  const match = RANGE.exec(range);
  if (!match) return false;
  const [, from = String(least), to = from, step = "1"] = match;
  function numberOf(word: string): number {
    const position = words.indexOf(word.toLowerCase());
    return position >= 0 ? least + position : Number(word);
  }
  return least <= numberOf(from) && numberOf(from) <= numberOf(to) && numberOf(to) <= most && Number(step) > 0;
}

/** Node also knows abbreviations such as PST. Of those, the time zone database has only these. */
const SHORT_ZONES = "UTC UCT GMT EST MST HST CET EET MET WET PRC ROC ROK".split(" ");

export function checkTimeZone(timeZone: string): string | undefined {
  const known = canonicalZone(timeZone);
  const isAbbreviation = /^[a-z]{3}$/i.test(timeZone) && !SHORT_ZONES.includes(timeZone);
  if (!known || isAbbreviation) return "is no time zone such as Europe/Amsterdam";
  const hasWrongCase = known !== timeZone && known.toLowerCase() === timeZone.toLowerCase();
  return hasWrongCase ? `must be written ${known}` : undefined;
}

function canonicalZone(timeZone: string): string | undefined {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}
