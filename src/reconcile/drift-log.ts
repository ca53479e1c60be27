// The drift in a target's status: what is still open, and the latest corrections.

import { compareText, groupBy } from "../lib/collections.ts";
import { formatTime } from "../lib/time.ts";
import type { Backend } from "../model/backend.ts";
import type { Drift } from "../model/status.ts";
import { type Apply, isDriftCorrection } from "../model/step.ts";
import type { Outcome } from "./context.ts";

const CORRECTIONS_KEPT = 20;
/** More are kept while they are recent. A report may be delayed for this long, and `history` needs each name once. */
const RECENT_MS = 15 * 60_000;
const RECENT_CORRECTIONS_KEPT = 1000;

/** The field manager that caused the drift. Nothing records who deleted an object. */
export function whoChanged(backend: Backend | undefined, correction: Apply): string | undefined {
  if (correction.action === "create") return undefined;
  const paths = correction.fields.map(({ path }) => path);
  return backend?.whoChanged(correction.live, paths);
}

/** The drift that is still open, followed by the latest corrections. */
export function driftLog(earlier: readonly Drift[], backend: Backend | undefined, outcome: Outcome): Drift[] {
  const {
    plan,
    written,
    input: { now },
  } = outcome;
  const wasOpen = new Map(earlier.filter(({ corrected }) => !corrected).map((drift) => [drift.object, drift]));

  function asDrift(step: Apply, corrected: boolean): Drift {
    const { unit } = outcome.input.unitOf(step.id);
    return {
      object: step.id,
      ...(unit !== step.id && { unit }),
      fields: step.action === "update" ? step.fields : [],
      by: whoChanged(backend, step) || "unknown",
      at: wasOpen.get(step.id)?.at ?? formatTime(now),
      corrected,
    };
  }

  const open = plan.drift.map((step) => asDrift(step, false)).sort((a, b) => compareText(a.object, b.object));
  const correctedNow = written.filter(isDriftCorrection).map((step) => asDrift(step, true));
  const correctedEarlier = earlier.filter(({ corrected }) => corrected);
  // The list is cut only when it grows, so that time alone changes no status.
  if (correctedNow.length === 0) return [...open, ...correctedEarlier];
  const isKept = ({ at }: Drift, index: number) =>
    index < Math.max(CORRECTIONS_KEPT, correctedNow.length) || now.getTime() - Date.parse(at) < RECENT_MS;
  const corrected = withRepeatsCounted(correctedNow, correctedEarlier).filter(isKept);
  return [...open, ...corrected.slice(0, RECENT_CORRECTIONS_KEPT)];
}

/** A correction that is repeated is listed once and counted, so that one flapping object cannot push out the others. */
function withRepeatsCounted(latest: readonly Drift[], earlier: readonly Drift[]): Drift[] {
  const keyOf = ({ object, fields }: Drift) => [object, ...fields.map(({ path }) => path)].join();
  const notRepeated = new Map(earlier.map((drift) => [keyOf(drift), drift]));
  const counted: Drift[] = [];
  for (const [key, repeats] of groupBy(latest, keyOf)) {
    const old = notRepeated.get(key);
    const times = repeats.length + (old ? (old.times ?? 1) : 0);
    notRepeated.delete(key);
    counted.push(times > 1 ? { ...repeats[0], times } : repeats[0]);
  }
  return [...counted, ...notRepeated.values()];
}
