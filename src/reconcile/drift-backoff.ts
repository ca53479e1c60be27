// Notices an object that something else keeps changing, and backs off from it for longer each time.

import { remember } from "../lib/collections.ts";
import { formatTime } from "../lib/time.ts";
import type { Apply, Stop } from "../model/step.ts";

/** We back off after this many corrections of one object within the span. */
const MOST_CORRECTIONS = 5;
const SPAN_MS = 60_000;
const FIRST_BACKOFF_MS = 60_000;
const LONGEST_BACKOFF_MS = 30 * 60_000;

export interface DriftBackoff {
  /** Notes a correction of drift. `by` is the field manager that made the change, if that is known. */
  corrected(write: Apply, by: string | undefined, now: Date): void;
  /** By object, why it is left alone for now. */
  active(now: Date): Map<string, Stop>;
}

interface Corrections {
  /** When the recent corrections were made. */
  times: number[];
  /** How often we have backed off so far. */
  backoffCount: number;
  backoff?: Stop & { until: Date };
}

export function createDriftBackoff(): DriftBackoff {
  const byObject = new Map<string, Corrections>();
  return {
    corrected(write, by, now) {
      const corrections = remember(byObject, write.id, () => ({ times: [], backoffCount: 0 }));
      const recent = corrections.times.filter((time) => now.getTime() - time < SPAN_MS);
      corrections.times = [...recent, now.getTime()];
      if (corrections.times.length < MOST_CORRECTIONS) return;

      const duration = Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** corrections.backoffCount);
      const until = new Date(now.getTime() + duration);
      corrections.backoffCount++;
      corrections.backoff = {
        action: "block",
        id: write.id,
        reason: reasonFor(write, by, until),
        until,
        isDrift: true,
      };
    },
    active(now) {
      const active = new Map<string, Stop>();
      for (const [id, { times, backoff }] of byObject) {
        const quietSince = Math.max(backoff?.until.getTime() ?? 0, ...times);
        if (now.getTime() - quietSince > SPAN_MS) byObject.delete(id);
        else if (backoff && backoff.until > now) active.set(id, backoff);
      }
      return active;
    },
  };
}

function reasonFor(write: Apply, manager: string | undefined, until: Date): string {
  const by = manager ?? "Something";
  const left = `so it is left until ${formatTime(until)}`;
  const paths = write.action === "update" ? write.fields.map(({ path }) => JSON.stringify(path)) : [];
  if (paths.length === 0) return `${by} keeps deleting it, ${left}. Stop that.`;
  const ignoreLine = `- { objects: ${JSON.stringify(write.id)}, fields: [${paths.join(", ")}] }`;
  return `${by} keeps changing it, ${left}. Stop that, or add under spec.ignore: \`${ignoreLine}\``;
}
