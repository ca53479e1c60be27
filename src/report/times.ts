// Writes times for people: absolute ones for pages, which outlive the moment, and ages for the terminal.

const AGE_UNITS = [
  { suffix: "d", ms: 86_400_000, from: 2 },
  { suffix: "h", ms: 3_600_000, from: 2 },
  { suffix: "m", ms: 60_000, from: 1 },
] as const;

/** Returns text such as "2030-01-31 06:00 UTC". Text that is no time is returned as it is. */
export function readableTime(time: string | Date): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return String(time);
  return `${date.toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

/** Returns text such as "14m" or "12d", or an empty string if the time is not known. */
export function ageOf(time: string | undefined, now: Date): string {
  // The daemon's clock may be ahead of the reader's.
  const elapsedMs = Math.max(0, now.getTime() - Date.parse(time ?? ""));
  if (Number.isNaN(elapsedMs)) return "";
  const unit = AGE_UNITS.find(({ ms, from }) => elapsedMs >= ms * from);
  return unit ? `${Math.floor(elapsedMs / unit.ms)}${unit.suffix}` : `${Math.floor(elapsedMs / 1000)}s`;
}

/** Returns text such as "2030-01-31 06:00 UTC (14m ago)". */
export function timeAndAge(time: string, now: Date): string {
  const age = ageOf(time, now);
  return age ? `${readableTime(time)} (${age} ago)` : time;
}
