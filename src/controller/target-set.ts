import type { DesiredFleet, DesiredTarget } from "../desired/load.ts";
import { OperationalError } from "../lib/errors.ts";
import { quote } from "../lib/text.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";

/** The targets that `--target` picks; all if it was not given. */
export function selectTargets(fleet: Fleet, only: readonly string[]): TargetConfig[] {
  const names = fleet.targets.map(({ name }) => name);
  const unknown = only.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new OperationalError(`There is no target ${quote(unknown)}. The targets are: ${names.join(", ")}.`);
  return fleet.targets.filter(({ name }) => only.length === 0 || only.includes(name));
}

/** None if the settings are broken. */
export function selectedIn({ fleet, targets }: DesiredFleet, only: readonly string[]): DesiredTarget[] {
  return (fleet ? selectTargets(fleet, only) : []).flatMap(({ name }) => targets.get(name) ?? []);
}

/** Another target at the same address. Two on one cluster would prune each other's objects. */
export function twinOf(
  name: string,
  runners: ReadonlyMap<string, { address(): string | undefined }>,
): string | undefined {
  const address = runners.get(name)?.address();
  return [...runners].find(
    ([other, runner]) => other !== name && address !== undefined && runner.address() === address,
  )?.[0];
}

export function isSameConnection(a: TargetConfig, b: TargetConfig): boolean {
  return a.name === b.name && a.backend === b.backend && a.context === b.context;
}
