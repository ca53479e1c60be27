// The servers of a fleet by pool and rack, each used, spare or out of service.

import { compareText, groupBy } from "../lib/collections.ts";
import { isFailedWorkflow, type MachineStatus } from "../model/running.ts";
import { bareName } from "../model/short-names.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import { ofCategory } from "../report/unit-changes.ts";
import { activeIn, type Fleet } from "./links.ts";

/** A server's use is unknown until it exists on the target. */
export type Use = "used" | "spare" | "out of service" | "unknown";

export interface ServerView {
  id: string;
  name: string;
  use: Use;
  /** The cluster that has a machine on it, or else the claim on it. */
  user?: string;
  /** Set unless it is ready and in service. */
  trouble?: Pick<UnitStatus, "health" | "message">;
}

export interface PoolView {
  target: string;
  /** Empty for the servers that are in no pool. */
  name: string;
  /** The name of a rack is empty for the servers that have none. */
  racks: { name: string; servers: ServerView[] }[];
  /** The groups that could get no further server. An upgrade needs one. */
  withoutSpare: string[];
}

type Pool = NonNullable<TargetStatus["pools"]>[number];

export function hardwareView(fleet: Fleet): PoolView[] {
  return activeIn(fleet).flatMap(poolsOf);
}

function poolsOf(status: TargetStatus): PoolView[] {
  const { target, pools = [] } = status;
  const outOfService = new Set(pools.flatMap((pool) => pool.outOfService ?? []));
  const users = usersOfServers(status);
  const servers = ofCategory(status.units, "server").map((unit) => serverView(unit, outOfService, users));
  const unplaced = groupBy(servers, ({ name }) => name);

  function take(name: string): ServerView[] {
    const found = unplaced.get(name) ?? [];
    unplaced.delete(name);
    return found;
  }

  const views = pools.map((pool) => ({
    target,
    name: pool.name,
    racks: (pool.racks ?? []).map((rack) => ({ name: rack.name, servers: rack.servers.flatMap(take) })).sort(byRack),
    withoutSpare: withoutSpare(pool),
  }));
  // No rack lists these servers: git has dropped them, or the status is from a release that recorded no racks.
  const rest = { name: "", servers: [...unplaced.values()].flat() };
  const [only] = views;
  if (rest.servers.length === 0) return views;
  if (only && views.length === 1 && only.racks.length === 0) return [{ ...only, racks: [rest] }];
  return [...views.filter(({ racks }) => racks.length > 0), { target, name: "", racks: [rest], withoutSpare: [] }];
}

function withoutSpare({ spares }: Pool): string[] {
  return spares.filter(({ spare }) => spare === 0).map(({ group }) => group);
}

function byRack(a: { name: string }, b: { name: string }): number {
  return Number(a.name === "") - Number(b.name === "") || compareText(a.name, b.name);
}

interface User {
  cluster: string;
  machine: MachineStatus;
}

function usersOfServers({ units }: TargetStatus): Map<string | undefined, User> {
  const pairs = ofCategory(units, "cluster").flatMap(({ name, groups = [] }) =>
    groups.flatMap(({ machines = [] }) =>
      machines.map((machine) => [machine.server, { cluster: bareName(name), machine }] as const),
    ),
  );
  return new Map(pairs);
}

function serverView(
  { name: id, health, message, details }: UnitStatus,
  outOfService: ReadonlySet<string>,
  users: ReadonlyMap<string | undefined, User>,
): ServerView {
  const name = bareName(id);
  const claim = details?.claim;
  const { cluster, machine } = users.get(name) ?? {};
  const user = cluster ?? (claim === "free" ? undefined : claim);
  const use = outOfService.has(name) ? "out of service" : useOf(user, claim);
  const view = { id, name, use, ...(user && { user }) } as const;
  if (health !== "ready" || use === "out of service") return { ...view, trouble: { health, message } };
  const hasFailed = machine && !machine.ready && isFailedWorkflow(machine.workflow);
  return hasFailed ? { ...view, trouble: { health: "failed", message: "Its installation failed." } } : view;
}

function useOf(user: string | undefined, claim: string | undefined): Use {
  if (user) return "used";
  return claim ? "spare" : "unknown";
}
