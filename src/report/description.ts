// Gathers everything that a status says about one unit. This is the JSON of `describe` too.

import type { Rollout } from "../model/rollout.ts";
import type { GroupStatus, MachineStatus } from "../model/running.ts";
import { bareName } from "../model/short-names.ts";
import {
  appliedFrom,
  type Drift,
  type Obstacle,
  type TargetState,
  type TargetStatus,
  type UnitStatus,
} from "../model/status.ts";
import { hasLaterDetails } from "./facts.ts";

export interface UnitDescription {
  target: string;
  /** The target's own state, which may be why the unit's facts are missing or old. */
  targetState: TargetState | "retired";
  targetMessage: string;
  unit: UnitStatus;
  /** The commit that it was last applied from. It is absent where the status does not tell. */
  appliedFrom?: string | null;
  /** What keeps its objects from being applied. */
  obstacles: (Obstacle & { state: "failed" | "held" | "waiting" })[];
  /** The rollouts that it has a part in, the newest first. */
  rollouts: Rollout[];
  drift: Drift[];
  /** For a cluster: the servers that its machines are installed on. */
  servers: UnitStatus[];
  /** For a server: the machine that is installed on it. */
  hosts?: { cluster: string; group: string; machine: MachineStatus };
}

export function describeUnit(status: TargetStatus, unit: UnitStatus): UnitDescription {
  const isOwn = (entry: Obstacle | Drift) => (entry.unit ?? entry.object) === unit.name;
  const obstacles = (["failed", "held", "waiting"] as const).flatMap((state) =>
    status[state].filter(isOwn).map((obstacle) => ({ ...obstacle, state })),
  );
  const serverNames = new Set(machinesOf(unit).map(({ machine }) => machine.server));
  const hosts = unit.category === "server" ? machineOn(bareName(unit.name), status) : undefined;
  return {
    target: status.target,
    targetState: status.retired ? "retired" : status.state,
    targetMessage: status.message,
    unit,
    ...(hasLaterDetails(status) && { appliedFrom: appliedFrom(status, unit) }),
    obstacles,
    rollouts: (status.rollouts ?? []).filter(({ clusters }) => clusters.some(({ name }) => name === unit.name)),
    drift: status.drift.filter(isOwn),
    servers: status.units.filter(({ category, name }) => category === "server" && serverNames.has(bareName(name))),
    ...(hosts && { hosts }),
  };
}

function machinesOf({ groups = [] }: UnitStatus): { group: GroupStatus; machine: MachineStatus }[] {
  return groups.flatMap((group) => (group.machines ?? []).map((machine) => ({ group, machine })));
}

function machineOn(server: string, { units }: TargetStatus): UnitDescription["hosts"] {
  for (const cluster of units) {
    const found = machinesOf(cluster).find(({ machine }) => machine.server === server);
    if (found) return { cluster: cluster.name, group: found.group.name, machine: found.machine };
  }
  return undefined;
}
