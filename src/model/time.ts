const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Milliseconds, from text such as `15s` or `1h30m`; 0 for any other. */
export function parseDuration(text: string): number {
  const parts = /^(?:\d+(?:\.\d+)?(?:ms|s|m|h))+$/.test(text) ? [...text.matchAll(/([\d.]+)(\D+)/g)] : [];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

/** RFC 3339, in UTC and whole seconds. */
export function formatTime(time: Date): string {
  return time.toISOString().replace(/\.\d+/, "");
}
