// Finds the clusters that an add-on's selector just misses, such as `gpu: "TRUE"` from a spreadsheet.

import { groupBy } from "../lib/collections.ts";
import { formatRequirement, type Labels, type Requirement, requirementsOf, satisfies } from "../lib/kube/selector.ts";
import { isMisspeltName } from "../lib/spelling.ts";
import type { Addons } from "../model/workload.ts";
import type { WorkloadCluster } from "./workload-targets.ts";

export interface NearMiss {
  /** The place of the entry under `addons`. */
  index: number;
  message: string;
}

/** A selector may well match no cluster yet, so only those that a slip keeps out are reported. */
export function* nearMisses(addons: readonly Addons[], clusters: readonly WorkloadCluster[]): Iterable<NearMiss> {
  const keysInUse = new Set(clusters.flatMap(({ labels }) => Object.keys(labels)));
  for (const [index, { selector = {} }] of addons.entries()) {
    const requirements = requirementsOf(selector);
    const missed = clusters.flatMap(({ name, labels }) => {
      const [unmet, ...others] = requirements.filter((requirement) => !satisfies(labels, requirement));
      const label = unmet && others.length === 0 && labelMeantBy(unmet, labels, keysInUse);
      return label ? [{ name, difference: `has ${label}, not ${formatRequirement(unmet)}` }] : [];
    });
    for (const [difference, [first, ...more]] of groupBy(missed, (each) => each.difference)) {
      const rest = more.length > 0 ? `, and ${more.length} more like it` : "";
      yield { index, message: `the selector misses cluster ${first.name}, which ${difference}${rest}` };
    }
  }
}

/** Values such as `rack-1` and `rack-2` differ on purpose, so only the letter case of a value counts as a slip. */
function labelMeantBy(
  { key, operator, values = [] }: Requirement,
  labels: Labels,
  keysInUse: ReadonlySet<string>,
): string | undefined {
  const isMeantKey = (other: string) =>
    other.toLowerCase() === key.toLowerCase() || (!keysInUse.has(key) && !/\d/.test(key) && isMisspeltName(key, other));
  const isMeantValue = (other: string) =>
    operator === "Exists" || (operator === "In" && values.some((value) => value.toLowerCase() === other.toLowerCase()));
  const meant = Object.entries(labels).find(([other, value]) => isMeantKey(other) && isMeantValue(String(value)));
  return meant?.join("=");
}
