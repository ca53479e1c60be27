// The status of each unit of a target, including the units that git has dropped and that are still there.

import { compareText, memoized } from "../lib/collections.ts";
import { kindOfId } from "../lib/kube/object.ts";
import { presentObject } from "../model/backend.ts";
import type { Finding } from "../model/finding.ts";
import { isError } from "../model/finding.ts";
import { describeMachines } from "../model/machines.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import type { Stop } from "../model/step.ts";
import { isStop } from "../model/step.ts";
import type { Health, HealthState, Unit } from "../model/unit.ts";
import { healthOf } from "../plan/health.ts";
import type { PlanInput } from "../plan/input.ts";
import { stepsByUnit } from "../plan/steps.ts";
import type { Outcome } from "./context.ts";
import { formerUidsIn } from "./memory.ts";

export interface UnitStatusContext {
  findings: readonly Finding[];
  /** Why the commit was not even read. */
  refusal: string | undefined;
  previous: TargetStatus | undefined;
  unmanaged: readonly UnitStatus[];
  now: Date;
}

const summaryOf = memoized((machines: NonNullable<Unit["machines"]>) => describeMachines(machines()));

export function unitStatuses(
  { previous, findings, refusal, unmanaged, now }: UnitStatusContext,
  { input, plan }: Outcome,
): UnitStatus[] {
  const stops = stepsByUnit(input, plan.steps.filter(isStop));
  const former = new Map(previous?.units.map((unit) => [unit.name, unit]));
  const formerUids = formerUidsIn(previous);
  const statuses = new Map<string, UnitStatus>();

  function add(name: string, provider: string, health: Health, machines?: Unit["machines"]): void {
    const liveUid = () => presentObject(input.live.get(name))?.metadata.uid;
    const uid = input.traits.carriesMachines(name) ? (liveUid() ?? formerUids.get(name)) : undefined;
    const traits = input.traits.of(kindOfId(name));
    const category = traits.isCluster ? "cluster" : traits.category;
    const { details: own, until: _until, ...verdict } = health;
    const details = {
      ...(category === "cluster" && machines && summaryOf(machines)),
      ...own,
    };
    statuses.set(name, {
      name,
      provider,
      ...verdict,
      ...(uid && { uid }),
      ...(category && { category }),
      ...(Object.keys(details).length > 0 && { details }),
    });
  }

  for (const unit of unmanaged) add(unit.name, unit.provider, unit);
  for (const unit of input.units) {
    add(unit.name, unit.provider, healthOf(input, unit, stops.get(unit.name) ?? [], now), unit.machines);
  }
  for (const [name, unitStops] of stops) {
    if (statuses.has(name)) continue;
    const stop = unitStops.find(({ id }) => id === name) ?? unitStops[0];
    const details = former.get(name)?.details ?? {};
    add(name, input.unitOf(stop.id).provider, {
      health: healthWhileLeaving(input, stop),
      message: stop.reason,
      details,
    });
  }
  // A broken commit does not say which units there are. The earlier ones stay, so that their UIDs are not forgotten.
  const isBroken = refusal !== undefined || findings.some(isError);
  if (isBroken) {
    const missing = [...former.values()].filter(({ name }) => !statuses.has(name));
    for (const unit of missing) statuses.set(unit.name, { ...unit, health: "unknown", message: "" });
  }
  return [...statuses.values()].sort((a, b) => compareText(a.name, b.name));
}

/** The health of a unit that git no longer has. */
function healthWhileLeaving({ live }: PlanInput, { action, id }: Stop): HealthState {
  if (action === "wait") return "deleting";
  if (action !== "fail") return "blocked";
  return live.get(id).state === "unknown" ? "unknown" : "failed";
}
