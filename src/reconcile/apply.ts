import pMap from "p-map";
import { ApiError, orApiError } from "../lib/errors.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Backend } from "../model/backend.ts";
import type { Stop, Write } from "../model/step.ts";
import { pinnedTo } from "../plan/diff.ts";
import type { PlanInput } from "../plan/input.ts";
import { inWaves } from "../plan/order.ts";
import { ownerLookup, waitFor } from "../plan/plan.ts";
import { REQUESTS_AT_ONCE, refused } from "./dry-run.ts";

export interface Execution {
  input: PlanInput;
  target: Backend;
  /** Once true, no further write is started. */
  superseded(): boolean;
  /** `result` is the applied object; undefined for a deletion. */
  onWritten(write: Write, result: KubeObject | undefined): void;
  signal: AbortSignal;
}

/** Runs writes in order, and returns why some did not happen. A write that lost a race is left to the next plan. */
export async function execute(
  writes: readonly Write[],
  { input, target, superseded, onWritten, signal }: Execution,
): Promise<Stop[]> {
  const ownerOf = ownerLookup(input);
  const stops: Stop[] = [];
  /** By unit, the member that was not written. */
  const stuck = new Map<string, { id: string; lostRace: boolean }>();

  async function attempt(write: Write): Promise<void> {
    const { unit } = ownerOf(write.id);
    const blocker = stuck.get(unit);
    if (blocker && !blocker.lostRace) stops.push(waitFor(blocker.id, write));
    if (blocker || superseded()) return;
    const result = await orApiError(perform(target, write, signal));
    if (!(result instanceof ApiError)) return onWritten(write, result);
    const lostRace = result.status === 409;
    stuck.set(unit, { id: write.id, lostRace });
    if (!lostRace)
      stops.push(
        refused(
          input.desired.get(write.id) ?? { id: write.id, object: "object" in write ? write.object : write.live },
          result,
          input.traits,
        ),
      );
  }

  for (const wave of inWaves(writes, input.traits)) await pMap(wave, attempt, { concurrency: REQUESTS_AT_ONCE });
  return stops;
}

async function perform(target: Backend, write: Write, signal: AbortSignal): Promise<KubeObject | undefined> {
  switch (write.action) {
    case "create":
      return target.apply(write.object, signal);
    case "update": {
      const live =
        (write.takesOver?.length && (await target.takeOver?.(write.live, write.takesOver, signal))) || write.live;
      return target.apply(write.exact ? pinnedTo(live, write.object) : write.object, signal);
    }
    case "delete":
      await target.remove(write.unlock ? await target.apply(write.unlock, signal) : write.live, write.exact, signal);
      return undefined;
  }
}
