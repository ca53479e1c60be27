import { type Json, sameJson } from "../lib/json.ts";

/** Machines that are built alike: a control plane, or a worker pool. */
export interface MachineGroup {
  name: string;
  count: number;
  /** The object that stands for the group, if it has one of its own. Deleting that removes the group. */
  id?: string;
  /** By the name that users know it by, everything whose change replaces the machines. When unsure, list it. */
  builtFrom: Readonly<Record<string, Json | undefined>>;
  /** Its count is read only when it is created. */
  isFixed?: boolean;
  /** If this entry of `builtFrom` changes, the running machines are upgraded instead. */
  upgradesInPlace?: string | undefined;
  /** Replaces the machines whenever it gets a new value, but not when it is removed. */
  rolloutAfter?: string | undefined;
}

export interface MachineCounts {
  added: number;
  replaced: number;
  removed: number;
}

export interface GroupImpact extends MachineCounts {
  name: string;
  upgradedInPlace: number;
  /** The edits that cause it. */
  reasons: string[];
}

const LONGEST_VALUE = 60;

/** What going from one set of groups to another does to machines. A group is known by its name. */
export function impactOf(before: readonly MachineGroup[], after: readonly MachineGroup[]): GroupImpact[] {
  const none = { added: 0, replaced: 0, removed: 0, upgradedInPlace: 0 };
  const kept = after.map((group): GroupImpact => {
    const { name, count } = group;
    const old = before.find((each) => each.name === name);
    if (!old) return { ...none, name, added: count, reasons: [`${name} is new`] };
    if (group.isFixed) return { ...none, name, reasons: [] };
    const edits = editsBetween(old, group);
    const staying = edits.length > 0 ? Math.min(old.count, count) : 0;
    return {
      ...none,
      name,
      added: Math.max(0, count - old.count),
      removed: Math.max(0, old.count - count),
      [edits.some(([label]) => label === group.upgradesInPlace) ? "upgradedInPlace" : "replaced"]: staying,
      reasons: [
        ...edits.map(([, reason]) => reason),
        ...(old.count === count ? [] : [`${name} goes from ${old.count} to ${count}`]),
      ],
    };
  });
  const gone = removedGroups(before, after).map(({ name, count }) => ({
    ...none,
    name,
    removed: count,
    reasons: [`${name} is removed`],
  }));
  return [...kept, ...gone].filter(({ reasons }) => reasons.length > 0);
}

export function removedGroups(before: readonly MachineGroup[], after: readonly MachineGroup[]): MachineGroup[] {
  return before.filter(({ name }) => !after.some((group) => group.name === name));
}

function editsBetween(old: MachineGroup, now: MachineGroup): [label: string, reason: string][] {
  const labels = Object.keys({ ...old.builtFrom, ...now.builtFrom });
  const edits = labels
    .filter((label) => !sameJson(old.builtFrom[label], now.builtFrom[label]))
    .map((label): [string, string] => [label, describeEdit(label, old.builtFrom[label], now.builtFrom[label])]);
  const isForced = now.rolloutAfter !== undefined && now.rolloutAfter !== old.rolloutAfter;
  return isForced ? [...edits, ["rollout", `a rollout after ${now.rolloutAfter}`]] : edits;
}

function describeEdit(label: string, from: Json | undefined, to: Json | undefined): string {
  const isShort = (value: Json | undefined) => typeof value !== "object" && String(value).length <= LONGEST_VALUE;
  return isShort(from) && isShort(to) ? `${label} ${from ?? "(not set)"} to ${to ?? "(not set)"}` : `${label} changed`;
}

export function totalOf(impacts: readonly GroupImpact[]): MachineCounts {
  const sum = (field: keyof MachineCounts) => impacts.reduce((total, impact) => total + impact[field], 0);
  return { added: sum("added"), replaced: sum("replaced"), removed: sum("removed") };
}

/** The servers that one management cluster's machines are installed on. */
export interface Pool {
  name: string;
  servers: number;
  used: number;
  /** How many more servers each group could get, with all the others filled. */
  spares: readonly { group: string; spare: number }[];
  /** The servers that some group may pick, and so wipe. */
  claimable: readonly string[];
}

/** For the status pages. The control plane comes first, and its version is the cluster's. */
export function describeMachines(groups: readonly MachineGroup[]): Record<string, string> {
  const version = groups[0]?.builtFrom.version ?? groups[0]?.builtFrom.kubernetesVersion;
  return {
    ...(typeof version === "string" && { version }),
    machines: String(groups.reduce((sum, { count }) => sum + count, 0)),
  };
}
