// The data of one cluster's page. A server, an operator or a plain object has such a page too.

import { parseId } from "../lib/kube/object.ts";
import type { Turn } from "../model/rollout.ts";
import type { GroupStatus, MachineStatus } from "../model/running.ts";
import { bareName, describeId } from "../model/short-names.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import { isAiling } from "../model/unit.ts";
import { describeUnit, type UnitDescription } from "../report/description.ts";
import { APPLYING_LABELS, healthNote, machinesReady, runningVersions, wantedVersion } from "../report/facts.ts";
import { withShortIds } from "../report/names.ts";
import { inOrderOfTrouble } from "../report/tally.ts";
import { type DecisionView, decisionsIn } from "./decisions.ts";
import { type DriftView, driftView } from "./drift.ts";
import { type TargetView, targetView } from "./fleet.ts";
import {
  type CommitLink,
  commitLink,
  type Fleet,
  type SourceLink,
  sourceLink,
  type UnitLink,
  unitIn,
} from "./links.ts";
import { causeOfHealth, nextStepForAiling } from "./next-steps.ts";

export type LinkWithHealth = UnitLink & Pick<UnitStatus, "health"> & { note: string };

export interface MachineView extends Omit<MachineStatus, "server"> {
  /** Only its name, if the status has no unit for it. */
  server?: LinkWithHealth | string | undefined;
}

export interface UnitView extends Pick<UnitStatus, "category" | "health" | "since" | "condition" | "suspended"> {
  id: string;
  /** Such as "cluster store-05". */
  title: string;
  target: TargetView;
  cause: string;
  nextStep: string;
  facts: { name: string; value: string }[];
  source?: SourceLink | undefined;
  change?: CommitLink | undefined;
  /** Only while a change is in the way. */
  appliedFrom?: CommitLink | undefined;
  decisions: DecisionView[];
  /** What else keeps its change from being applied. */
  obstacles: { label: string; reason: string; until?: string | undefined; expedite?: string | undefined }[];
  turn?: (Turn & { commit: CommitLink }) | undefined;
  groups: (Omit<GroupStatus, "machines"> & { machines: MachineView[] })[];
  /** For a server. */
  usedBy?: (UnitLink & { machine: string }) | undefined;
  addons?: { target: TargetView; units: LinkWithHealth[]; omitted: number } | undefined;
  drift: DriftView[];
}

const MOST_ADDONS = 100;

/** Undefined if the target has no such unit. */
export function unitView(fleet: Fleet, target: string, id: string): UnitView | undefined {
  const status = fleet.statuses.find((each) => each.target === target);
  const unit = status && unitIn(status, id);
  if (!status || !unit) return undefined;
  const description = describeUnit(status, unit);
  const { appliedFrom, hosts } = description;
  const addons = addonsOf(fleet, target, id);
  return {
    id,
    title: describeId(id),
    target: targetView(status, fleet),
    ...healthOf(unit, status),
    facts: factsOf(unit),
    source: unit.source && sourceLink(unit.source, status, fleet),
    change: unit.change && commitLink(unit.change, fleet),
    appliedFrom: unit.applying && appliedFrom ? commitLink({ revision: appliedFrom }, fleet) : undefined,
    decisions: decisionsIn(status).filter((decision) => decision.unit.id === id),
    obstacles: obstaclesOf(description),
    turn: turnOf(description, fleet),
    groups: groupsOf(description),
    usedBy: hosts && { target, id: hosts.cluster, label: describeId(hosts.cluster), machine: hosts.machine.name },
    addons: addons && addonsView(addons, fleet),
    drift: [...description.drift, ...(addons?.drift ?? [])].map(driftView),
  };
}

/** The target through which a cluster gets its add-ons. */
export function addonsOf({ statuses }: Fleet, parent: string, cluster: string): TargetStatus | undefined {
  const { namespace = "", name } = parseId(cluster);
  const candidates = statuses.filter((status) => status.parent === parent && !status.retired);
  const exact = candidates.find(({ target }) => target === `${parent}.${namespace}.${name}`);
  if (exact) return exact;
  // A rendered cluster lives in another namespace than the file that it is rendered from, which names the target.
  const units = statuses.find(({ target }) => target === parent)?.units ?? [];
  const namesakes = units.filter((unit) => unit.category === "cluster" && bareName(unit.name) === name);
  const isOnly = namesakes.length === 1 && namesakes[0]?.name === cluster;
  return isOnly ? candidates.find(({ target }) => target.endsWith(`.${name}`)) : undefined;
}

function addonsView(status: TargetStatus, fleet: Fleet): UnitView["addons"] {
  const shown = inOrderOfTrouble(status.units).slice(0, MOST_ADDONS);
  return {
    target: targetView(status, fleet),
    units: shown.map((unit) => linkWithHealth(status.target, unit, describeId(unit.name))),
    omitted: status.units.length - shown.length,
  };
}

function healthOf(unit: UnitStatus, status: TargetStatus) {
  const { category, health, since, condition, suspended } = unit;
  return {
    health,
    cause: causeOfHealth(unit),
    nextStep: isAiling(unit) ? nextStepForAiling(unit, status) : "",
    ...(category && { category }),
    ...(since && { since }),
    ...(condition && { condition }),
    ...(suspended && { suspended }),
  };
}

function factsOf(unit: UnitStatus): UnitView["facts"] {
  const ofCluster = {
    "running version": runningVersions(unit),
    "wanted version": wantedVersion(unit) ?? "none",
    "machines ready": machinesReady(unit) || "unknown",
  };
  const { version: _version, machines: _machines, ...others } = unit.details ?? {};
  const facts = unit.category === "cluster" ? { ...ofCluster, ...others } : (unit.details ?? {});
  return Object.entries(facts).map(([name, value]) => ({ name, value }));
}

function obstaclesOf({ unit, obstacles }: UnitDescription): UnitView["obstacles"] {
  const isHeld = obstacles.some(({ state }) => state === "held");
  // The other objects of a held unit only wait for that decision.
  const shown = obstacles.filter(({ state }) => state === "failed" || (state === "waiting" && !isHeld));
  const views = shown.map(({ state, reason, until, expedite }) => {
    const view = { label: APPLYING_LABELS[state], reason: withShortIds(reason, unit.name), until, expedite };
    return [reason, view] as const;
  });
  const onlyReported =
    unit.applying?.state === "pending" ? [{ label: APPLYING_LABELS.pending, reason: unit.applying.reason }] : [];
  return [...onlyReported, ...new Map(views).values()];
}

function turnOf({ unit, rollouts: [latest] }: UnitDescription, fleet: Fleet): UnitView["turn"] {
  const turn = latest?.clusters.find(({ name }) => name === unit.name);
  return latest && turn && { ...turn, commit: commitLink(latest, fleet) };
}

function groupsOf({ target, unit, servers }: UnitDescription): UnitView["groups"] {
  const byName = new Map(servers.map((server) => [bareName(server.name), server]));
  function machineView(machine: MachineStatus): MachineView {
    const server = byName.get(machine.server ?? "");
    return { ...machine, server: server ? linkWithHealth(target, server, bareName(server.name)) : machine.server };
  }
  return (unit.groups ?? []).map((group) => ({ ...group, machines: (group.machines ?? []).map(machineView) }));
}

function linkWithHealth(target: string, unit: UnitStatus, label: string): LinkWithHealth {
  return { target, id: unit.name, label, health: unit.health, note: healthNote(unit) };
}
