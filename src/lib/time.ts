// Parses durations and prints times in the formats that Kubernetes uses.

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
/** Matches a bare 0, or an optional sign followed by one or more amounts that each have a unit. */
const DURATION = /^(?:0|[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|us|µs|ms|s|m|h))+)$/;
const AMOUNT_AND_UNIT = /([\d.]+)([^\d.]+)/g;

/** Returns the milliseconds of a Go duration such as `15s` or `1h30m`, or NaN for any other text. */
export function parseDuration(text: string): number {
  if (!DURATION.test(text)) return Number.NaN;
  let total = 0;
  for (const [, amount, unit = ""] of text.matchAll(AMOUNT_AND_UNIT)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
  }
  return text.startsWith("-") ? -total : total;
}

/** The reverse of `parseDuration`, in the largest unit that is exact, such as `24h` or `90m`. */
export function formatDuration(ms: number): string {
  const unit = ["h", "m", "s"].find((each) => ms % (UNIT_MS[each] ?? 1) === 0) ?? "ms";
  return `${ms / (UNIT_MS[unit] ?? 1)}${unit}`;
}

/** Writes a time as RFC 3339, in UTC and in whole seconds. */
export function formatTime(time: Date): string {
  return time.toISOString().replace(/\.\d+/, "");
}
