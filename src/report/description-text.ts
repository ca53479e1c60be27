// Formats a unit or a target as a tree for the terminal, with trouble first.

import { groupBy } from "../lib/collections.ts";
import { count, shortRevision, someOf } from "../lib/text.ts";
import { type Heartbeat, overdueAt } from "../model/heartbeat.ts";
import { type CommitInfo, isOpen, type Rollout } from "../model/rollout.ts";
import type { ConditionStatus, GroupStatus, MachineStatus } from "../model/running.ts";
import { bareName, describeId } from "../model/short-names.ts";
import type { Drift, TargetStatus, UnitStatus } from "../model/status.ts";
import { TELLING_STATES } from "../model/status.ts";
import { adviceOn, leadOf, sentences, summaryOf } from "./concern-text.ts";
import { concernsOf, isTrouble } from "./concerns.ts";
import type { UnitDescription } from "./description.ts";
import {
  APPLYING_LABELS,
  applyingLabel,
  describeCommit,
  describeDrift,
  driftOutcome,
  machinesReady,
  newestCommit,
  runningVersions,
  turnGroups,
  wantedVersion,
} from "./facts.ts";
import { approvalsOf } from "./holds.ts";
import { type Names, namesAmong, namesIn } from "./names.ts";
import type { Terminal } from "./rows-text.ts";
import { byTrouble, healthTally } from "./tally.ts";
import { styled } from "./terminal.ts";
import { readableTime, timeAndAge } from "./times.ts";
import { type Branch, treeLines } from "./tree.ts";

const MOST_NAMES = 10;

export function unitTree(description: UnitDescription, { paint, now }: Terminal): string[] {
  const { unit, target, targetState, targetMessage, hosts } = description;
  const children: Branch[] = [];
  if (TELLING_STATES.includes(targetState)) {
    children.push({ label: `target ${target}`, state: styled(targetState), notes: [targetMessage] });
  }
  children.push(...healthBranches(description), ...applyingBranches(description), ...factBranches(unit));
  if (unit.suspended) children.push({ label: "suspended", notes: [unit.suspended] });
  if (unit.category === "cluster") children.push(machinesBranch(description));
  if (hosts) {
    const machine = machineBranch(hosts.machine, [unit]);
    children.push({ label: `used by ${describeId(hosts.cluster)}`, notes: [hosts.group], children: [machine] });
  }
  children.push(
    ...description.rollouts.slice(0, 1).map((rollout) => turnBranch(rollout, unit)),
    ...description.drift.map((drift) => driftBranch(drift, now)),
    ...originBranches(description, now),
  );
  const since = unit.since && `since ${timeAndAge(unit.since, now)}`;
  return treeLines(
    { label: `${describeId(unit.name)} on ${target}`, state: styled(unit.health), notes: [since], children },
    paint,
  );
}

function healthBranches({ unit, obstacles }: UnitDescription): Branch[] {
  const { health, message, condition } = unit;
  const isToldElsewhere =
    obstacles.some(({ reason }) => reason === message) || (health === "ready" && unit.category === "server");
  if (!message || isToldElsewhere) return conditionBranches(condition);
  return [{ label: health === "ready" ? "note" : "cause", notes: [message], children: conditionBranches(condition) }];
}

function conditionBranches(condition: ConditionStatus | undefined): Branch[] {
  if (!condition) return [];
  const { type, status, reason, message } = condition;
  const notes = message === reason ? [] : [message];
  return [{ label: `condition ${type}=${status}${reason ? ` (${reason})` : ""}`, notes }];
}

function applyingBranches({ unit, obstacles }: UnitDescription): Branch[] {
  const { applying } = unit;
  const names = namesAmong(obstacles.map(({ object }) => object));
  const branches = [...groupBy(obstacles, ({ reason }) => reason)].map(([reason, group]): Branch => {
    const [{ state }] = group;
    const label = reason === applying?.reason ? applyingLabel(unit) : APPLYING_LABELS[state];
    const objects = group.map(({ object }) => object);
    const which = objects.includes(unit.name) || state === "waiting" ? "" : ` for ${names.inSentence(objects)}`;
    return { label: `${label}${which}`, notes: [reason], children: approvalBranches(group) };
  });
  if (applying && !obstacles.some(({ reason }) => reason === applying.reason)) {
    branches.unshift({ label: applyingLabel(unit), notes: [applying.reason] });
  }
  return branches;
}

function approvalBranches(obstacles: TargetStatus["held"]): Branch[] {
  const shortcuts = new Set(obstacles.flatMap(({ expedite }) => expedite ?? []));
  return [
    ...approvalsOf(obstacles).map((line) => ({ label: "to approve, add under spec.approvals", notes: [line] })),
    ...[...shortcuts].map((line) => ({ label: "to skip the wait, add under spec.approvals", notes: [line] })),
  ];
}

function factBranches(unit: UnitStatus): Branch[] {
  const isCluster = unit.category === "cluster";
  const details = Object.entries(unit.details ?? {})
    .filter(([key]) => !isCluster || (key !== "version" && key !== "machines"))
    .map(([key, value]) => ({ label: key, notes: [value] }));
  if (!isCluster) return details;
  const versions = [`running ${runningVersions(unit)}`, `wanted ${wantedVersion(unit) ?? "none"}`];
  return [{ label: "version", notes: versions }, ...details];
}

function machinesBranch({ unit, servers }: UnitDescription): Branch {
  const isComplete = ({ ready, wanted }: GroupStatus) => Number(ready >= wanted);
  const groups = (unit.groups ?? []).toSorted((a, b) => isComplete(a) - isComplete(b));
  const children = groups.map(({ name, ready, wanted, machines = [] }) => ({
    label: name,
    notes: [`${ready}/${wanted} ready`],
    children: machines
      .toSorted((a, b) => Number(a.ready) - Number(b.ready))
      .map((machine) => machineBranch(machine, servers)),
  }));
  const ready = machinesReady(unit);
  return { label: "machines", notes: [ready ? `${ready} ready` : "unknown"], children };
}

function machineBranch(machine: MachineStatus, servers: readonly UnitStatus[]): Branch {
  const children = conditionBranches(machine.condition);
  if (machine.server) {
    const server = servers.find(({ name }) => bareName(name) === machine.server);
    const power = server?.details?.power;
    const note = server?.health === "ready" ? power && `power ${power}` : server?.message;
    children.push({
      label: `server ${machine.server}`,
      ...(server && { state: styled(server.health) }),
      notes: [note],
    });
  }
  if (machine.workflow) children.push({ label: "workflow", notes: [machine.workflow] });
  const state = machine.ready ? styled("ready") : { text: "not ready", style: "yellow" as const };
  return { label: `machine ${machine.name}`, state, notes: [machine.phase, machine.version], children };
}

function turnBranch(rollout: Rollout, unit: UnitStatus): Branch {
  const own = rollout.clusters
    .filter(({ name }) => name === unit.name)
    .map(({ wave, canary, state }) => ({
      label: `this cluster, in wave ${wave}${canary ? " (canary)" : ""}`,
      state: styled(state),
    }));
  return rolloutBranch(rollout, own);
}

function rolloutBranch(rollout: Rollout, children: readonly Branch[]): Branch {
  return {
    label: `rollout of ${describeCommit(rollout)}`,
    state: styled(rollout.state),
    children: [{ label: rollout.message }, ...children],
  };
}

function driftBranch(drift: Drift, now: Date): Branch {
  const notes = [describeDrift(drift), timeAndAge(drift.at, now)];
  return { label: `drift on ${describeId(drift.object)}`, state: styled(driftOutcome(drift)), notes };
}

function originBranches({ unit, appliedFrom }: UnitDescription, now: Date): Branch[] {
  const branches = unit.change ? [commitBranch("last change", unit.change, now)] : [];
  // Without a change in the way, the unit is as the newest commit has it.
  if (unit.applying && appliedFrom !== undefined) {
    branches.push({ label: "last applied from", notes: [appliedFrom ? shortRevision(appliedFrom) : "never applied"] });
  }
  return [...branches, { label: "full name", notes: [unit.name] }];
}

function commitBranch(label: string, commit: CommitInfo, now: Date): Branch {
  return { label, notes: [describeCommit(commit), commit.committedAt && timeAndAge(commit.committedAt, now)] };
}

export function targetTree(status: TargetStatus, heartbeat: Heartbeat | undefined, { paint, now }: Terminal): string[] {
  const names = namesIn([status]);
  const children = [
    ...concernBranches(status, names),
    ...(status.rollouts ?? []).filter(isOpen).map((rollout) => rolloutBranch(rollout, waveBranches(rollout, names))),
    ...contentBranches(status, names),
    commitBranch("newest commit", newestCommit(status), now),
    { label: "last applied in full", notes: [shortRevision(status.appliedRevision ?? "none")] },
  ];
  if (heartbeat) {
    const notes = [timeAndAge(heartbeat.at, now), `due again by ${readableTime(overdueAt(heartbeat))}`];
    children.push({ label: "daemon last reported", notes });
  }
  const root = { label: `target ${status.target}`, state: styled(status.state), notes: [summaryOf(status)], children };
  return treeLines(root, paint);
}

function concernBranches(status: TargetStatus, names: Names): Branch[] {
  const shown = concernsOf(status).filter(
    (concern) => !concern.commit && (isTrouble(concern) || concern.kind === "waiting"),
  );
  return shown.map((concern) => {
    const held = concern.kind === "held" ? status.held.filter(({ reason }) => reason === concern.cause) : [];
    const notes = [sentences(concern.cause, concern.kind === "held" ? "" : adviceOn(concern, status))];
    return { label: leadOf(concern, names), notes, children: approvalBranches(held) };
  });
}

function waveBranches(rollout: Rollout, names: Names): Branch[] {
  return turnGroups(rollout).map((group) => ({
    label: `wave ${group.waves}`,
    state: styled(group.state),
    notes: [names.list(group.names, MOST_NAMES)],
  }));
}

function contentBranches({ units }: TargetStatus, names: Names): Branch[] {
  const byCategory = groupBy(byTrouble(units), ({ category }): string => category ?? "other object");
  return ["cluster", "server", "operator", "other object"].flatMap((noun) => {
    const members = byCategory.get(noun);
    if (!members) return [];
    const children = noun === "cluster" ? clusterBranches(members, names) : [];
    return [{ label: count(members.length, noun), notes: [healthTally({ units: members })], children }];
  });
}

function clusterBranches(clusters: readonly UnitStatus[], names: Names): Branch[] {
  const factsOf = (unit: UnitStatus) => [
    `running ${runningVersions(unit)}`,
    `wanted ${wantedVersion(unit) ?? "none"}`,
    machinesReady(unit) && `${machinesReady(unit)} machines ready`,
    applyingLabel(unit),
  ];
  const groups = groupBy(clusters, (unit) => JSON.stringify([unit.health, factsOf(unit)]));
  return [...groups.values()].map((group) => {
    const labels = group.map(({ name }) => names.one(name).replace(/^cluster /, ""));
    return { label: someOf(labels, MOST_NAMES), state: styled(group[0].health), notes: factsOf(group[0]) };
  });
}
