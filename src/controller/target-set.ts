// The set of targets that this installation runs, and how each one is reached.

import { type DesiredFleet, type DesiredTarget, isValid } from "../desired/fleet.ts";
import { OperationalError } from "../lib/errors.ts";
import { createListeners } from "../lib/listeners.ts";
import { quote } from "../lib/text.ts";
import type { Backend, OnLiveChange } from "../model/backend.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Access } from "../model/workload.ts";

export interface TargetSet {
  /** The targets that this installation runs. */
  current(): readonly ResolvedTarget[];
  /** All targets of the fleet, including those that other installations run. */
  declared(): readonly TargetConfig[];
  /** Takes in the settings of a new commit, and its workload clusters. If it throws, the set is as it was. */
  update(fleet: Fleet, workloads?: readonly TargetConfig[]): void;
  /** The listener is called whenever the targets or their settings may have changed. Returns what unsubscribes. */
  subscribe(listener: () => void): () => void;
}

export interface ResolvedTarget {
  config: TargetConfig;
  /** When this changes, the target is connected anew. */
  connectionKey: string;
  /** Makes no request. With `onChange`, the back end watches. */
  open(onChange: OnLiveChange | undefined): Promise<Backend>;
  /** For a workload cluster: looks for its kubeconfig, which `open` then uses. */
  access?(signal: AbortSignal): Promise<Access>;
}

/** The targets that `fleetwright.yaml` lists, and their workload clusters. `only` are the names given with `--target`. */
export function configuredTargets(
  resolve: (config: TargetConfig, parent: TargetConfig | undefined) => ResolvedTarget,
  only: readonly string[],
): TargetSet {
  const listeners = createListeners<[]>();
  let current: readonly ResolvedTarget[] = [];
  let declared: readonly TargetConfig[] = [];
  return {
    current: () => current,
    declared: () => declared,
    update(fleet, workloads = []) {
      const targets = [...fleet.targets, ...workloads];
      // At the start, an unknown name is a slip. Later it is a target that a commit has removed, and the others go on.
      if (declared.length === 0) selectTargets({ targets }, only);
      const parentOf = ({ parent }: TargetConfig) => parent && fleet.targets.find(({ name }) => name === parent.target);
      current = targets
        .filter(({ name, parent }) => only.length === 0 || only.includes(name) || only.includes(parent?.target ?? name))
        .map((config) => resolve(config, parentOf(config)));
      declared = targets;
      listeners.notify();
    },
    subscribe: listeners.subscribe,
  };
}

/** The workload clusters that are targets at a commit. `earlier` are the targets before it. */
export function workloadsIn(
  { desired, fleet }: { desired: DesiredFleet; fleet: Fleet },
  earlier: readonly TargetConfig[],
  statusOf: (target: string) => TargetStatus | undefined,
): TargetConfig[] {
  function hasLeftovers(name: string): boolean {
    const status = statusOf(name);
    return (
      status !== undefined && !status.retired && status.units.length + status.held.length + status.waiting.length > 0
    );
  }
  const inGit = [...desired.targets.values()]
    .map(({ config }) => config)
    .filter(({ name, parent }) => parent && (!parent.getsNothing || hasLeftovers(name)));
  // A commit with errors does not tell which clusters a target has, so those that it had are still healed.
  const unclear = fleet.targets.filter(({ name }) => !isValid(desired.targets.get(name))).map(({ name }) => name);
  const kept = earlier.filter(
    ({ name, parent }) => parent && unclear.includes(parent.target) && !inGit.some((each) => each.name === name),
  );
  return [...inGit, ...kept];
}

export function namesIn(targets: TargetSet): string[] {
  return targets.current().map(({ config }) => config.name);
}

/** The targets that `--target` picks, or all if it was not given. */
export function selectTargets({ targets }: Pick<Fleet, "targets">, only: readonly string[]): TargetConfig[] {
  const names = targets.map(({ name }) => name);
  const unknown = only.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new OperationalError(`There is no target ${quote(unknown)}. The targets are: ${names.join(", ")}.`);
  }
  return targets.filter(({ name }) => only.length === 0 || only.includes(name));
}

/** The desired state of the targets that `--target` picks. There are none if the settings are broken. */
export function selectedIn({ fleet, targets }: DesiredFleet, only: readonly string[]): DesiredTarget[] {
  if (!fleet) return [];
  const configs = [...targets.values()].map(({ config }) => config).filter(({ parent }) => !parent?.getsNothing);
  return selectTargets({ targets: configs }, only).flatMap(({ name }) => targets.get(name) ?? []);
}
