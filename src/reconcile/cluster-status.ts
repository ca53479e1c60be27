// What a cluster runs beside what git wants of it: its versions, its groups and their machines.

import { compareText } from "../lib/collections.ts";
import { continues } from "../lib/versions.ts";
import { presentObject } from "../model/backend.ts";
import { type MachineGroup, versionOfGroup } from "../model/machines.ts";
import { CONTROL_PLANE_GROUP, type GroupStatus, type Running, type SeenGroup } from "../model/running.ts";
import type { UnitStatus } from "../model/status.ts";
import { rootOf, type Unit } from "../model/unit.ts";
import type { PlanInput } from "../plan/input.ts";

export type ClusterStatus = Pick<UnitStatus, "version" | "machines" | "groups" | "condition">;

export interface ClusterFacts {
  /** Its provider says that it is ready. It then runs what its live objects ask for. */
  isReady: boolean;
  /** Git wants something that is not live yet. */
  hasUnappliedChange: boolean;
  previous: UnitStatus | undefined;
}

const MINOR_VERSION = /^v?(\d+\.\d+)/;

/** Undefined if the cluster does not exist. */
export function runningOf({ live, providers }: PlanInput, unit: Unit): Running | undefined {
  const root = presentObject(live.get(rootOf(unit), unit.members[0].object.apiVersion));
  if (!root) return undefined;
  return providers.find(({ name }) => name === unit.provider)?.running?.(root, unit, live) ?? { groups: [] };
}

export function clusterStatus(
  input: PlanInput,
  unit: Unit,
  running: Running | undefined,
  { isReady, hasUnappliedChange, previous }: ClusterFacts,
): ClusterStatus {
  const inGit = unit.machines?.() ?? [];
  const inSpec = running ? liveGroups(input, unit) : [];
  const groups = running ? groupStatuses(inSpec, running.groups, isReady) : [];
  const wanted = versionOfGroup(inGit[0]) ?? running?.wantedVersion;

  // With no word from the machines, a cluster that is not ready may still run what it ran before.
  const assumed = isReady ? inSpec.flatMap((group) => versionOfGroup(group) ?? []) : (previous?.version?.running ?? []);
  const isAbsent = input.live.get(rootOf(unit)).state === "absent";
  const versions = isAbsent ? [] : (running?.versions ?? assumed);

  // An autoscaler's size is not in git, so the live size counts wherever git has nothing new to say.
  const isSizedByGit = (hasUnappliedChange || groups.length === 0) && inGit.length > 0;
  const sizes = isSizedByGit ? inGit.map(({ count }) => count) : groups.map((group) => group.wanted);
  return {
    version: { running: spelledLike(wanted ?? previous?.version?.running[0], versions), ...(wanted && { wanted }) },
    machines: { ready: sum(groups.map(({ ready }) => ready)), wanted: sum(sizes) },
    ...(groups.length > 0 && { groups }),
    ...(!isReady && running?.condition && { condition: running.condition }),
  };
}

/** The groups as the live objects describe them, which is not what git wants while a change waits. */
function liveGroups({ live, traits }: PlanInput, { members }: Unit): MachineGroup[] {
  const find = (id: string) => presentObject(live.get(id));
  return members.flatMap(({ id, object: { apiVersion } }) => {
    const object = presentObject(live.get(id, apiVersion));
    return object ? traits.machineGroups(object, find) : [];
  });
}

function groupStatuses(inSpec: readonly MachineGroup[], seen: readonly SeenGroup[], isReady: boolean): GroupStatus[] {
  const sizes = new Map(inSpec.map(({ name, count }) => [name, count]));
  const seenByName = new Map(seen.map((group) => [group.name, group]));
  return [...new Set([...sizes.keys(), ...seenByName.keys()])].sort(controlPlaneFirst).map((name) => {
    const { machines, ...group }: Partial<SeenGroup> = seenByName.get(name) ?? {};
    const wanted = group.wanted ?? sizes.get(name) ?? machines?.length ?? 0;
    const listedAsReady = machines?.filter(({ ready }) => ready).length ?? 0;
    const ready = group.ready ?? (isReady || group.isReady ? wanted : listedAsReady);
    return { name, ready, wanted, ...(machines && { machines }) };
  });
}

function controlPlaneFirst(a: string, b: string): number {
  return Number(b === CONTROL_PLANE_GROUP) - Number(a === CONTROL_PLANE_GROUP) || compareText(a, b);
}

/** A node reports v1.33.1-eks-1-33-5 where git says 1.33. Both are written as git does, so that they can be compared. */
function spelledLike(wanted: string | undefined, versions: readonly string[]): string[] {
  function respell(version: string): string {
    if (wanted === undefined) return version;
    if (continues(version, wanted) || continues(wanted, version)) return wanted;
    const isMinorOnly = MINOR_VERSION.exec(wanted)?.[1] === wanted;
    return (isMinorOnly && MINOR_VERSION.exec(version)?.[1]) || version;
  }
  return [...new Set(versions.map(respell))].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
