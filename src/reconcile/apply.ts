import pMap from "p-map";
import { orRefusal, Refusal } from "../lib/errors.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Target } from "../model/backend.ts";
import type { Stop, Write } from "../model/step.ts";
import { pinnedTo } from "../plan/diff.ts";
import type { Scene } from "../plan/input.ts";
import { inWaves } from "../plan/order.ts";
import { ownerLookup, waitFor } from "../plan/plan.ts";
import { REQUESTS_AT_ONCE, refused } from "./dry-run.ts";

export interface Execution {
  scene: Scene;
  target: Target;
  /** Once true, no further write is started. */
  superseded(): boolean;
  /** `result` is the applied object; undefined for a deletion. */
  onWritten(write: Write, result: KubeObject | undefined): void;
  signal: AbortSignal;
}

/** Runs writes in order, and returns why some did not happen. A write that lost a race is left to the next plan. */
export async function execute(
  writes: readonly Write[],
  { scene, target, superseded, onWritten, signal }: Execution,
): Promise<Stop[]> {
  const ownerOf = ownerLookup(scene);
  const stops: Stop[] = [];
  /** By unit, the member that was not written. */
  const stuck = new Map<string, { id: string; lostRace: boolean }>();

  async function attempt(write: Write): Promise<void> {
    const { unit } = ownerOf(write.id);
    const blocker = stuck.get(unit);
    if (blocker && !blocker.lostRace) stops.push(waitFor(blocker.id, write));
    if (blocker || superseded()) return;
    const result = await orRefusal(perform(target, write, signal));
    if (!(result instanceof Refusal)) return onWritten(write, result);
    const lostRace = result.status === 409;
    stuck.set(unit, { id: write.id, lostRace });
    if (!lostRace)
      stops.push(
        refused(
          scene.wanted.get(write.id) ?? { id: write.id, object: "object" in write ? write.object : write.live },
          result,
          scene.traits,
        ),
      );
  }

  for (const wave of inWaves(writes, scene.traits)) await pMap(wave, attempt, { concurrency: REQUESTS_AT_ONCE });
  return stops;
}

async function perform(target: Target, write: Write, signal: AbortSignal): Promise<KubeObject | undefined> {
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
