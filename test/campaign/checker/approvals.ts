// Says whether the approvals in git cover a deletion, or an effect on machines.

import { isDeepStrictEqual } from "node:util";
import { effectsBetween, isBuiltDifferently, machineGroups } from "./machines.ts";
import { matchesGlob } from "./objects.ts";

export function approvalsOf({ settings, target }) {
  if (!target) return [];
  const names = [undefined, target.name, ...(target.formerNames ?? [])];
  return (settings.approvals ?? []).filter((approval) => names.includes(approval.target));
}

export function isNamed({ wanted }, ...names) {
  return approvalsOf(wanted).some((approval) => names.includes(approval.delete));
}

/** A glob covers only what git had already dropped when the glob arrived. */
export function isUnderGlob({ memory }, id) {
  return [...memory.globArrivals].some(([glob, arrival]) => matchesGlob(glob, id) && !arrival.objects.has(id));
}

/** The lines that a report has offered for one of these objects, and that are now in git. */
export function pastedFor({ memory, wanted }, ...ids) {
  const inGit = approvalsOf(wanted);
  const isSame = (one, other) => isDeepStrictEqual({ ...one, target: "" }, { ...other, target: "" });
  return memory.offers.filter(
    ({ object, approval }) => ids.includes(object.split("#")[0]) && inGit.some((given) => isSame(given, approval)),
  );
}

/** A pasted line covers the effect that was due when the line was offered, and no later one. */
export function isWaived(view, write, { type, group }) {
  const now = view.wanted.groups.get(group.key);
  return pastedFor(view, write.id, group.cluster, group.holder).some(({ wanted, live }) => {
    if (wanted.isBroken || view.isBroken) return true;
    const then = wanted.groups.get(group.key);
    // Git says nothing of someone else's pool, so there the line covers the object as git had it then.
    if (type === "replaced" && !then && !now) {
      return isDeepStrictEqual(wanted.objects.get(write.id), view.wanted.objects.get(write.id));
    }
    const due = effectsBetween(machineGroups(live), wanted.groups);
    if (!due.some((effect) => effect.type === type && effect.group.key === group.key)) return false;
    if (type === "shrunk") return then.count === now?.count;
    return type === "gone" || (now !== undefined && !isBuiltDifferently(then, now));
  });
}
