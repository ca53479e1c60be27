import { compareText, groupBy, memoized } from "../lib/collections.ts";
import { kindOfId } from "../lib/kube/object.ts";
import { presentObject } from "../model/backend.ts";
import type { Finding } from "../model/finding.ts";
import { isError } from "../model/finding.ts";
import { describeMachines } from "../model/machines.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import type { Stop } from "../model/step.ts";
import { isStop } from "../model/step.ts";
import type { Health, Unit } from "../model/unit.ts";
import { healthOf } from "../plan/health.ts";
import type { PlanInput } from "../plan/input.ts";
import { ownerLookup } from "../plan/plan.ts";
import type { Outcome } from "./context.ts";

export interface Circumstances {
  findings: readonly Finding[];
  /** Why the commit was not even read. */
  refusal: string | undefined;
  previous: TargetStatus | undefined;
  unmanaged: readonly UnitStatus[];
  now: Date;
}

const summaryOf = memoized((machines: NonNullable<Unit["machines"]>) => describeMachines(machines()));

export function unitStatuses(
  { previous, findings, refusal, unmanaged, now }: Circumstances,
  { input, plan }: Outcome,
): UnitStatus[] {
  const ownerOf = ownerLookup(input);
  const stops = groupBy(plan.steps.filter(isStop), ({ id }) => ownerOf(id).unit);
  const former = new Map(previous?.units.map((unit) => [unit.name, unit]));
  const statuses = new Map<string, UnitStatus>();

  function add(name: string, provider: string, health: Health, machines?: Unit["machines"]): void {
    const uid =
      input.traits.carriesMachines(name) &&
      (presentObject(input.live.get(name))?.metadata.uid ?? former.get(name)?.uid);
    const traits = input.traits.of(kindOfId(name));
    const category = traits.isCluster ? "cluster" : traits.category;
    const { details: own, ...verdict } = health;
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
  for (const unit of input.units)
    add(unit.name, unit.provider, healthOf(input, unit, stops.get(unit.name) ?? [], now), unit.machines);
  for (const [name, own] of [...stops].filter(([each]) => !statuses.has(each))) {
    const stop = own.find(({ id }) => id === name) ?? own[0];
    add(name, ownerOf(stop.id).provider, { ...leavingHealth(input, stop), details: former.get(name)?.details ?? {} });
  }
  // A broken commit does not say which units there are, and their UIDs must not be forgotten.
  for (const unit of refusal || findings.some(isError) ? former.values() : []) {
    if (!statuses.has(unit.name)) statuses.set(unit.name, { ...unit, health: "unknown", message: "" });
  }
  return [...statuses.values()].sort((a, b) => compareText(a.name, b.name));
}

/** Of a unit that git no longer has. */
function leavingHealth({ live }: PlanInput, { action, reason, id }: Stop): Health {
  const fail = live.get(id).state === "unknown" ? "unknown" : "failed";
  return { health: ({ wait: "deleting", fail, hold: "blocked", block: "blocked" } as const)[action], message: reason };
}
