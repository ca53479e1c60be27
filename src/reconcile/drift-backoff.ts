import { remember } from "../lib/collections.ts";
import { formatTime } from "../lib/time.ts";
import type { Create, Stop, Update } from "../model/step.ts";

/** This many corrections of one object within the span are a fight. */
const MOST_CORRECTIONS = 5;
const SPAN_MS = 60_000;
const LONGEST_TRUCE_MS = 30 * 60_000;

interface History {
  times: number[];
  /** How often we have backed off. */
  rounds: number;
  truce?: Stop & { until: Date };
}

/** Notices an object that something else keeps changing, and backs off from it for longer each time. */
export function createDriftBackoff() {
  const histories = new Map<string, History>();

  function corrected(write: Create | Update, by: string | undefined, now: Date): void {
    const history = remember(histories, write.id, () => ({ times: [], rounds: 0 }));
    history.times = [...history.times.filter((time) => now.getTime() - time < SPAN_MS), now.getTime()];
    if (history.times.length < MOST_CORRECTIONS) return;
    const until = new Date(now.getTime() + Math.min(LONGEST_TRUCE_MS, SPAN_MS * 2 ** history.rounds++));
    const fields = write.action === "update" ? write.fields.map(({ path }) => JSON.stringify(path)) : [];
    const advice =
      fields.length > 0
        ? `, or add under spec.ignore: \`- { objects: ${JSON.stringify(write.id)}, fields: [${fields.join(", ")}] }\``
        : ".";
    const reason = `${by ?? "Something"} keeps ${fields.length > 0 ? "changing" : "deleting"} it, so it is left until ${formatTime(until)}. Stop that${advice}`;
    history.truce = { action: "block", id: write.id, reason, until, isDrift: true };
  }

  function truces(now: Date): Map<string, Stop> {
    for (const [id, { times, truce }] of histories) {
      if (now.getTime() - Math.max(truce?.until.getTime() ?? 0, ...times) > SPAN_MS) histories.delete(id);
    }
    return new Map([...histories].flatMap(([id, { truce }]) => (truce && truce.until > now ? [[id, truce]] : [])));
  }

  return { corrected, truces };
}
