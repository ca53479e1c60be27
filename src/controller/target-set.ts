// The set of targets that this installation runs, and how each one is reached.

import type { DesiredFleet, DesiredTarget } from "../desired/fleet.ts";
import { OperationalError } from "../lib/errors.ts";
import { createListeners } from "../lib/listeners.ts";
import { quote } from "../lib/text.ts";
import type { Backend, OnLiveChange } from "../model/backend.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";

export interface TargetSet {
  /** The targets that this installation runs. */
  current(): readonly ResolvedTarget[];
  /** All targets of the fleet, including those that other installations run. */
  declared(): readonly TargetConfig[];
  /** Takes in the settings of a new commit. If it throws, the set is as it was. */
  update(fleet: Fleet): void;
  /** The listener is called whenever the targets or their settings may have changed. Returns what unsubscribes. */
  subscribe(listener: () => void): () => void;
}

export interface ResolvedTarget {
  config: TargetConfig;
  /** When this changes, the target is connected anew. */
  connectionKey: string;
  /** Makes no request. With `onChange`, the back end watches. */
  open(onChange: OnLiveChange | undefined): Promise<Backend>;
}

/** The targets that `fleetwright.yaml` lists. `only` are the names given with `--target`. */
export function configuredTargets(
  resolve: (config: TargetConfig) => ResolvedTarget,
  only: readonly string[],
): TargetSet {
  const listeners = createListeners<[]>();
  let current: readonly ResolvedTarget[] = [];
  let declared: readonly TargetConfig[] = [];
  return {
    current: () => current,
    declared: () => declared,
    update(fleet) {
      // At the start, an unknown name is a slip. Later it is a target that a commit has removed, and the others go on.
      const isRunning = declared.length > 0;
      const remaining = fleet.targets.filter(({ name }) => only.length === 0 || only.includes(name));
      current = (isRunning ? remaining : selectTargets(fleet, only)).map(resolve);
      declared = fleet.targets;
      listeners.notify();
    },
    subscribe: listeners.subscribe,
  };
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
  const configs = [...targets.values()].map(({ config }) => config);
  return selectTargets({ targets: configs }, only).flatMap(({ name }) => targets.get(name) ?? []);
}
