// Groups of machines, and what a change does to them: how many are added, replaced and removed.

import { type Json, mapChildren, numberAt, sameJson } from "../lib/json.ts";
import { idOf, type KubeObject } from "../lib/kube/object.ts";
import { isSecretName, maskSecretsInText } from "../lib/secret-names.ts";

/** Machines that are built alike: a control plane, or a worker pool. */
export interface MachineGroup {
  name: string;
  count: number;
  /** The object that stands for the group, if it has one of its own. Deleting that removes the group. */
  id?: string;
  /** Every setting whose change replaces the machines, under the name that users know. When unsure, list it. */
  builtFrom: Readonly<Record<string, Json | undefined>>;
  /** The entries of `builtFrom` whose change need not replace a machine. Their names may say so instead. */
  uncertain?: readonly string[];
  /** What keeps its outdated machines from being replaced. When one of these ends, earlier edits take effect. */
  heldBackBy?: readonly string[];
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

export function rollsMachines({ replaced, upgradedInPlace }: GroupImpact): boolean {
  return replaced + upgradedInPlace > 0;
}

/** For an object whose fields we cannot interpret: any edit but to its size may replace its machines. */
export function unknownSettings(object: KubeObject): MachineGroup["builtFrom"] {
  const withoutSizes = (value: Json): Json =>
    mapChildren(value, (child, key) => (key === "replicas" ? undefined : withoutSizes(child)));
  return { [`the spec, in the unknown form ${object.apiVersion} (may replace)`]: withoutSizes(object.spec ?? null) };
}

export function unreadableGroup(object: KubeObject): MachineGroup {
  const count = numberAt(object, "spec", "replicas") ?? 1;
  return { name: object.metadata.name, id: idOf(object), count, builtFrom: unknownSettings(object) };
}

const LONGEST_VALUE = 60;
const MAY_REPLACE = "(may replace)";

const NO_IMPACT = { added: 0, replaced: 0, removed: 0, upgradedInPlace: 0 };

/** What going from one set of groups to another does to machines. Groups are matched by name. */
export function impactOf(before: readonly MachineGroup[], after: readonly MachineGroup[]): GroupImpact[] {
  const kept = after.map((group) =>
    impactOnGroup(
      before.find(({ name }) => name === group.name),
      group,
    ),
  );
  const gone = removedGroups(before, after).map(({ name, count }) => ({
    ...NO_IMPACT,
    name,
    removed: count,
    reasons: [`${name} is removed`],
  }));
  return [...kept, ...gone].filter(({ reasons }) => reasons.length > 0);
}

function impactOnGroup(old: MachineGroup | undefined, group: MachineGroup): GroupImpact {
  const { name, count } = group;
  if (!old) return { ...NO_IMPACT, name, added: count, reasons: [`${name} is new`] };
  if (group.isFixed) return { ...NO_IMPACT, name, reasons: [] };

  const edits = editsBetween(old, group);
  const affected = edits.length > 0 ? Math.min(old.count, count) : 0;
  const isInPlace = edits.some(({ setting }) => setting === group.upgradesInPlace);
  const reasons = edits.map(({ reason }) => reason);
  if (old.count !== count) reasons.push(`${name} goes from ${old.count} to ${count}`);
  return {
    added: Math.max(0, count - old.count),
    replaced: isInPlace ? 0 : affected,
    removed: Math.max(0, old.count - count),
    upgradedInPlace: isInPlace ? affected : 0,
    name,
    reasons,
  };
}

export function removedGroups(before: readonly MachineGroup[], after: readonly MachineGroup[]): MachineGroup[] {
  return before.filter(({ name }) => !after.some((group) => group.name === name));
}

/** The names of the settings whose change replaces the group's machines. */
export function editedSettings(old: MachineGroup, now: MachineGroup): string[] {
  return editsBetween(old, now).map(({ setting }) => setting);
}

function editsBetween(old: MachineGroup, now: MachineGroup): { setting: string; reason: string }[] {
  const { uncertain = [], heldBackBy = [] } = now;

  function reasonFor(setting: string): string {
    const name = setting.replace(` ${MAY_REPLACE}`, "");
    const edit = describeEdit(name, old.builtFrom[setting], now.builtFrom[setting]);
    const isUncertain = heldBackBy.length > 0 || uncertain.includes(setting) || name !== setting;
    return isUncertain ? `${edit} ${MAY_REPLACE}` : edit;
  }

  const edits = Object.keys({ ...old.builtFrom, ...now.builtFrom })
    .filter((setting) => !sameJson(old.builtFrom[setting], now.builtFrom[setting]))
    .map((setting) => ({ setting, reason: reasonFor(setting) }));
  if (now.rolloutAfter !== undefined && now.rolloutAfter !== old.rolloutAfter) {
    // Machines that are younger than that time stay.
    edits.push({ setting: "rollout", reason: `a rollout after ${now.rolloutAfter} ${MAY_REPLACE}` });
  }
  for (const setting of old.heldBackBy ?? []) {
    if (!heldBackBy.includes(setting)) edits.push({ setting, reason: `${setting} ends ${MAY_REPLACE}` });
  }
  return edits;
}

function describeEdit(setting: string, from: Json | undefined, to: Json | undefined): string {
  const isShort = (value: Json | undefined) => typeof value !== "object" && String(value).length <= LONGEST_VALUE;
  const holdsSecret = (value: Json | undefined) => typeof value === "string" && maskSecretsInText(value) !== value;
  const isSecret = setting.split(" ").some(isSecretName) || holdsSecret(from) || holdsSecret(to);
  if (isSecret || !isShort(from) || !isShort(to)) return `${setting} changed`;
  return `${setting} ${from ?? "(not set)"} to ${to ?? "(not set)"}`;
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
  /** The names of its servers, by the value of their label `rack`. That is empty for those without one. */
  racks?: readonly { name: string; servers: readonly string[] }[];
  outOfService?: readonly string[];
  /** The servers that some group may pick, and so wipe. */
  claimable: readonly string[];
}

/** For the status pages. The control plane comes first, and its version is the cluster's. */
export function describeMachines(groups: readonly MachineGroup[]): Record<string, string> {
  const version = versionOfGroup(groups[0]);
  return {
    ...(version && { version }),
    machines: String(groups.reduce((sum, { count }) => sum + count, 0)),
  };
}

export function versionOfGroup(group: MachineGroup | undefined): string | undefined {
  const version = group?.builtFrom.version ?? group?.builtFrom.kubernetesVersion;
  return typeof version === "string" && version !== "" ? version : undefined;
}
