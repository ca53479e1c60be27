// Says why an object may have left git by mistake. The guard `approvals` then holds its deletion.

import { objectAt, valueAt } from "../../lib/json.ts";
import { directManagers } from "../../lib/kube/field-sets.ts";
import { FIELD_MANAGER, groupOf, type KubeObject, type ManagerEntry, PRUNE_ANNOTATION } from "../../lib/kube/object.ts";
import { presentObject } from "../../model/backend.ts";
import type { Entry } from "../../model/inventory.ts";
import type { PlanInput } from "../input.ts";
import type { RemovalHistory } from "../lookups.ts";

/** Says why we are not sure that a person meant to remove the object from git. */
export function doubtAboutRemoval(
  { desired, live, target }: PlanInput,
  entry: Entry,
  removed: RemovalHistory,
): string | undefined {
  const { before, stillIn, doubt } = removed.get(entry.id) ?? { before: "lost" };
  if (entry.recovered) return "The inventory had lost it. Git no longer has it, and it is still live.";
  if (doubt) return doubt;
  if (stillIn && target.parent)
    return `${stillIn} still exists, but is no longer selected for this cluster. Check its labels.`;
  if (stillIn) return mayHaveMoved(stillIn);
  if (before === "lost") return "The commit that it was applied from is lost, so nothing shows that git removed it.";
  if (!before && entry.settled) {
    return "No commit removed it: --path, the target's name or fleetwright itself has changed.";
  }
  const object = presentObject(live.get(entry.id));
  if (object && isAlsoSomeoneElses(entry, object)) {
    return `It was there before git had it, and deleting it would also remove what others put there. To keep it, annotate it with ${PRUNE_ANNOTATION}=false.`;
  }
  if (desired.size === 0) return "Nothing at all is left for this target, which is more often a slip than a wish.";
  return undefined;
}

export function mayHaveMoved(file: string): string {
  return `It may only have moved: ${file} exists, but this target does not read it.`;
}

/** Whether someone else made the object, and may still have fields in it. */
function isAlsoSomeoneElses({ existedBefore }: Entry, live: KubeObject): boolean {
  const managers = directManagers(live);
  const ours = managers.find(({ manager }) => manager === FIELD_MANAGER);
  const others = managers.filter((each) => each !== ours);
  // A back end that records no operations does not record other people's writes either.
  if (existedBefore) return others.length > 0 || ours?.operation === undefined;

  // The inventory may be younger than the object. The times still tell, unless its maker has written to it since.
  const created = live.metadata.creationTimestamp;
  return (
    ours?.time !== created && others.some((other) => other.time === created && looksLikeMaker(other, live.apiVersion))
  );
}

/** A controller may write within the second in which we created the object, but only the maker adds a whole section. */
function looksLikeMaker({ operation, fieldsV1 }: ManagerEntry, apiVersion: string): boolean {
  const sections = Object.entries(objectAt(fieldsV1)).filter(([key]) => !["f:metadata", "f:status"].includes(key));
  const group = groupOf(apiVersion);
  const isCustom = group.includes(".") && !group.endsWith(".k8s.io");
  // An apply never records a section as added, and a built-in kind has its `spec` from the start.
  const recordsSections = operation === "Update" && isCustom;
  return sections.some(([, fields]) => !recordsSections || valueAt(fields, ".") !== undefined);
}
