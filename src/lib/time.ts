const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const DURATION = /^(?:0|[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|us|µs|ms|s|m|h))+)$/;

/** Milliseconds, from text as Go reads it, such as `15s` or `1h30m`; NaN for any other. */
export function parseDuration(text: string): number {
  if (!DURATION.test(text)) return Number.NaN;
  const parts = [...text.matchAll(/([\d.]+)([^\d.]+)/g)];
  const total = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  return text.startsWith("-") ? -total : total;
}

/** RFC 3339, in UTC and whole seconds. */
export function formatTime(time: Date): string {
  return time.toISOString().replace(/\.\d+/, "");
}
