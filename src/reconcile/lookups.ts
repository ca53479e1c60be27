// Answers the planner's questions, from git's history and from the target.

import { orApiError } from "../lib/errors.ts";
import { isReferenceOnly, type KubeObject } from "../lib/kube/object.ts";
import type { Entry } from "../model/inventory.ts";
import { appliedCommits, type PlanInput } from "../plan/input.ts";
import type { Lookups, RemovedObject } from "../plan/lookups.ts";
import type { Head } from "./context.ts";
import type { History } from "./history.ts";

export function createLookups(
  history: History,
  head: Pick<Head, "commit" | "desired">,
  input: PlanInput,
  contentsOf: (container: KubeObject) => Promise<readonly KubeObject[]>,
): Lookups {
  const { served } = input.live;
  const atHead = head.desired.targets.get(input.target.name);

  async function objectBefore(entry: Entry, commit: string): Promise<RemovedObject["before"]> {
    const before = await history.objectAt(entry.id, commit, served);
    // A working tree need not have all the history that the daemon has.
    if (before === "lost" && head.commit === undefined) return "assumed";
    if (before) return before;
    // History cannot show the members whose names depended on what was live.
    const { unit } = await history.baseline(entry.unit, commit, undefined, served);
    return unit?.renderAgainst ? "assumed" : undefined;
  }

  return {
    baseline: (unit, commit) => history.baseline(unit.name, commit, input.isHealingOnly ? undefined : atHead, served),
    async removed(entry) {
      const [commit = ""] = appliedCommits(input, [entry.id]);
      return {
        before: await objectBefore(entry, commit),
        stillIn: await history.stillIn(entry, commit, head.desired),
        isReference: isReferenceOnly(atHead?.manifests.get(entry.id)?.object),
      };
    },
    contents: (container) => orApiError(contentsOf(container)),
  };
}
