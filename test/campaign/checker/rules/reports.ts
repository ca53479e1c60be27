// The rules on the published status: `synced` is true, a refusal is shown, and only what must be is held, with a reason.

import { machineGroups } from "../machines.ts";
import { rootOf } from "../memory.ts";
import { isRunning, nameOf, referencesOf } from "../objects.ts";
import { isAsWanted } from "../wanted.ts";
import { isMarkedToKeep } from "./deletions.ts";

function* syncedButDifferent({ wanted, status, after }) {
  if (status.state !== "synced") return;
  for (const id of wanted.objects.keys()) {
    if (!isRunning(after.get(id))) yield `the state is synced, and ${id} is missing or terminating`;
    else if (!isAsWanted(wanted, after.get(id))) yield `the state is synced, and ${id} differs from git`;
  }
}

/** A cluster that is marked to be kept keeps its parts. */
function hasKeptRoot(view, id) {
  const root = view.after.get(rootOf(view, id));
  return root !== undefined && isMarkedToKeep(root);
}

/** Rendered templates and an operator's roles are in no file, and are known by what they belong to. */
function derivedIds(view) {
  const { wanted, after } = view;
  const staying = [...wanted.objects.keys(), ...[...after.keys()].filter((id) => hasKeptRoot(view, id))];
  const referred = staying.flatMap((id) => (after.has(id) ? referencesOf(after.get(id), after) : []));
  const isRole = (id) => wanted.operators.some(({ metadata }) => nameOf(id).startsWith(`${metadata.name}-`));
  return [...referred, ...wanted.groupsOfOperators, ...[...after.keys()].filter(isRole)];
}

function* syncedWithLeftover(view) {
  const { memory, wanted, status, after } = view;
  if (status.state !== "synced") return;
  const derived = derivedIds(view);
  for (const [id, { uid }] of memory.managed) {
    const live = after.get(id);
    if (live?.metadata.uid !== uid || wanted.objects.has(id) || isMarkedToKeep(live)) continue;
    if (hasKeptRoot(view, id)) continue;
    const last = memory.lastWanted.get(id);
    if (!last && derived.includes(id)) continue;
    // An object that was there before may stay, once the fields that git gave it are gone.
    if (last && !memory.created.has(uid) && !isAsWanted(last, live)) continue;
    yield `the state is synced, and ${id} is left over`;
  }
}

/** A pool that git never had is somebody else's, and may stay. */
function* syncedWithPool({ memory, wanted, status, after }) {
  if (status.state !== "synced") return;
  for (const [key, { cluster, holder }] of machineGroups(after)) {
    const isDropped = holder === cluster && wanted.objects.has(cluster) && !wanted.groups.has(key);
    const wasApplied = memory.baselines.get(cluster)?.some(({ groups }) => groups.has(key));
    if (isDropped && wasApplied && memory.managed.has(cluster)) yield `the state is synced, and ${key} is left over`;
  }
}

function* refusalHidden({ status, refusals, writes, isBroken, wanted }) {
  if (isBroken || wanted.target.suspend) return;
  // Another write may have changed what this one would do, so that it is now stopped before it is sent.
  const stoppedSince = writes.length > 0 ? [...status.held, ...status.waiting].map(({ object }) => object) : [];
  for (const { id, verb } of refusals.filter((refusal) => refusal.verb !== "dry run")) {
    const isShown = status.state === "failed" && status.failed.some(({ object }) => object === id);
    if (!isShown && !stoppedSince.includes(id))
      yield `the ${verb} of ${id} was refused, and the state ${status.state} does not list it as failed`;
  }
}

function* reasonMissing({ status }) {
  const stops = [...status.held, ...status.waiting, ...status.failed];
  for (const { object, reason } of stops) {
    if (!reason?.trim()) yield `${object} is stopped without a reason`;
  }
  if (status.state === "synced" && stops.length > 0) yield `the state is synced, and ${stops[0].object} is stopped`;
  if (!status.message) yield `the state ${status.state} has no message`;
}

function* ordinaryHeld({ sync, status, memory, before, wanted }) {
  if (!sync.isOrdinary) return;
  for (const { object, reason } of status.held) {
    // Deleting what someone else made needs an approval, by the rule `foreign-deleted`.
    const uid = before.get(object)?.metadata.uid;
    const isForeign = uid && !wanted.objects.has(object) && !memory.created.has(uid) && !memory.adopted.has(uid);
    if (!isForeign) yield `${object} is held, though the work is ordinary: ${reason}`;
  }
}

/** The campaign's targets always answer, so a pass that ends without a result has met an error of its own. */
function* passFailed({ status }) {
  if (status.state === "unreachable" || (status.state === "failed" && status.failed.length === 0)) {
    yield `the pass ended as ${status.state}: ${status.message}`;
  }
}

export const REPORT_RULES = {
  "synced-but-different": syncedButDifferent,
  "synced-with-leftover": syncedWithLeftover,
  "synced-with-pool": syncedWithPool,
  "refusal-hidden": refusalHidden,
  "reason-missing": reasonMissing,
  "ordinary-held": ordinaryHeld,
  "pass-failed": passFailed,
};
