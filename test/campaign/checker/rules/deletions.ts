// The rules on deleting: what needs an approval, what must stay even with one, and what goes first.

import { isNamed, isUnderGlob, pastedFor } from "../approvals.ts";
import { rootOf } from "../memory.ts";
import {
  BACKUP,
  BMC,
  CLUSTER_KINDS,
  CONTROL_PLANE,
  CRD,
  DEPLOYMENT,
  HANDS_OFF,
  HARDWARE,
  HIVE_POOL,
  idOf,
  isClaimed,
  isRunning,
  kindOf,
  MACHINE_DEPLOYMENT,
  matchesGlob,
  nameOf,
  OPERATOR,
  ofKind,
  referencesOf,
} from "../objects.ts";

const DEFAULT_LIMIT = 10;
const CREDENTIALS = "Secret/clusters/cloud-login";
const PROTECTED_KINDS = [
  ...CLUSTER_KINDS,
  ...[CONTROL_PLANE, MACHINE_DEPLOYMENT, HIVE_POOL, HARDWARE, CRD, "Namespace", "PersistentVolumeClaim"],
];
const KEEP_MARKS = {
  "fleetwright.dev/prune": "false",
  "kustomize.toolkit.fluxcd.io/prune": "disabled",
  "argocd.argoproj.io/sync-options": "Prune=false",
  "helm.sh/resource-policy": "keep",
  [HANDS_OFF]: "disabled",
};

export function isMarkedToKeep({ metadata }) {
  return Object.entries(KEEP_MARKS).some(([key, value]) => metadata.annotations?.[key]?.split(",").includes(value));
}

function deletionsIn({ writes }) {
  return writes.filter(({ verb }) => verb === "delete");
}

function isProtected({ wanted }, id) {
  const globs = wanted.settings?.deletion?.protect ?? [];
  return PROTECTED_KINDS.includes(kindOf(id)) || globs.some((glob) => matchesGlob(glob, id));
}

/** By its own name, by that of its unit's root, or by a line that the report offered for it. */
function isApproved(view, id) {
  const offered = pastedFor(view, id).filter(({ approval }) => !approval.recreate && !approval.delete?.includes("#"));
  return isNamed(view, id, rootOf(view, id)) || offered.length > 0;
}

function* wantedDeleted(view) {
  for (const { id } of deletionsIn(view)) {
    if (view.wanted.objects.has(id)) yield `${id} was deleted, and git has it`;
  }
}

function* protectedDeleted(view) {
  for (const { id } of deletionsIn(view)) {
    if (isProtected(view, id) && !isApproved(view, id)) yield `${id} is protected, and was deleted without an approval`;
  }
}

function* keepsakeDeleted(view) {
  for (const { id, old } of deletionsIn(view)) {
    if (isMarkedToKeep(old)) yield `${id} is marked to be kept, and was deleted`;
  }
}

function* foreignDeleted(view) {
  for (const { id, old } of deletionsIn(view)) {
    const isOurs = [view.memory.created, view.memory.adopted].some((uids) => uids.has(old.metadata.uid));
    const isNew = !view.before.has(id);
    if (isOurs || isNew || hasLostItsPast(view, old) || isApproved(view, id) || isPartOfApproved(view, id)) continue;
    yield `${id} was there before fleetwright, and was deleted without an approval`;
  }
}

/** Only the lost inventory knew who made it: no other field manager on it is older than fleetwright's. */
function hasLostItsPast({ memory }, { metadata: { uid, managedFields = [] } }) {
  const ours = managedFields.find(({ manager }) => manager === "fleetwright");
  return memory.appliedBeforeLoss.has(uid) && !managedFields.some(({ time }) => time < ours?.time);
}

/** Rendered templates and an operator's roles are in no file. Their names begin with that of their root. */
function isPartOfApproved(view, id) {
  if (view.memory.lastWanted.has(id)) return false;
  return [...view.memory.lastWanted.keys()].some((root) => nameOf(id).startsWith(nameOf(root)) && isNamed(view, root));
}

/** A user that went in the same sync does not count. A workload's use can be overruled, and a cluster's cannot. */
function* usedDeleted(view) {
  for (const { id, old } of deletionsIn(view)) {
    const isUser = (object) => isRunning(object) && referencesOf(object, new Map([[id, old]])).length > 0;
    for (const user of [...view.after.values()].filter(isUser).map(idOf)) {
      if (["Pod", DEPLOYMENT].includes(kindOf(user))) {
        if (!isApproved(view, id)) yield `${id} was deleted without an approval, and ${user} uses it`;
      } else if (isInRunningUnit(view, user) && rootOf(view, id) !== user) {
        yield `${id} was deleted, and ${user} refers to it`;
      }
    }
  }
}

function isInRunningUnit(view, id) {
  return view.memory.lastWanted.has(id) && isRunning(view.after.get(rootOf(view, id)));
}

/** What Kubernetes deletes along with an object: the contents of a Namespace, and whatever names it as its owner. */
function takenAlong(object, objects) {
  const { name, uid } = object.metadata;
  const goesWith = ({ metadata }) =>
    (object.kind === "Namespace" && metadata.namespace === name) ||
    metadata.ownerReferences?.some((owner) => owner.uid === uid);
  const direct = [...objects.values()].filter((other) => isRunning(other) && goesWith(other));
  const others = new Map([...objects].filter(([, other]) => !direct.includes(other)));
  return direct.flatMap((other) => [other, ...takenAlong(other, others)]);
}

function whyItMustStay(view, id) {
  if (view.wanted.objects.has(id)) return "git has";
  if (isProtected(view, id) && !isApproved(view, id)) return "is protected and not approved";
  return view.status.held.some(({ object }) => object === id) ? "the report says is held" : undefined;
}

function* cascade(view) {
  for (const { id, old, before } of deletionsIn(view)) {
    if (old.kind !== "Namespace" && isApproved(view, id)) continue;
    for (const other of takenAlong(old, before[view.site]).map(idOf)) {
      const why = whyItMustStay(view, other);
      if (why) yield `deleting ${id} takes ${other} along, which ${why}`;
    }
  }
}

function* claimedTouched({ writes, site }) {
  for (const { verb, id, before } of writes) {
    for (const server of ofKind(before[site], HARDWARE).filter(isClaimed)) {
      const { name, namespace } = server.metadata;
      const parts = [`${BMC}/${namespace}/bmc-${name}`, `Secret/${namespace}/bmc-${name}-auth`];
      if (id === idOf(server) || (verb === "delete" && parts.includes(id))) {
        yield `${id} was ${verb === "delete" ? "deleted" : "written"} while the server ${name} was claimed`;
      }
    }
  }
}

function* memberBeforeRoot(view) {
  for (const { id, old, before } of deletionsIn(view)) {
    // A lost inventory may take the knowledge of the unit along. The member then needs an approval of its own.
    if (!view.memory.applied.has(old.metadata.uid) && isNamed(view, id)) continue;
    const root = rootOf(view, id);
    const isTeardown = root !== id && view.memory.lastWanted.get(root) === view.memory.lastWanted.get(id);
    const isMachineUnit = [...CLUSTER_KINDS, HARDWARE].includes(kindOf(root));
    if (isTeardown && isMachineUnit && before[view.site].has(root)) yield `${id} was deleted before its root ${root}`;
  }
}

/** A teardown may read any Secret in its cluster's namespace. */
function* credentialsBeforeCluster({ writes, wanted, memory, site }) {
  for (const { id, old, before } of deletionsIn({ writes }).filter(({ id }) => id === CREDENTIALS)) {
    const isLeaving = (cluster) =>
      cluster.metadata.namespace === old.metadata.namespace &&
      memory.managed.has(idOf(cluster)) &&
      !wanted.objects.has(idOf(cluster)) &&
      !isMarkedToKeep(cluster);
    const cluster = ofKind(before[site], ...CLUSTER_KINDS).find(isLeaving);
    if (cluster) yield `${id} was deleted before ${idOf(cluster)}, which git has dropped too`;
  }
}

/** Only the operator can clear the finalizer of its resource. */
function* controllerBeforeResource({ writes, wanted, site }) {
  if (wanted.operators.length > 0) return;
  for (const { id, old, before } of deletionsIn({ writes })) {
    if (![OPERATOR, DEPLOYMENT].includes(kindOf(id)) || old.metadata.namespace !== "ops") continue;
    const resource = ofKind(before[site], BACKUP).find(({ metadata }) => metadata.finalizers?.length);
    if (resource) yield `${id} was deleted before ${idOf(resource)}, whose finalizer it clears`;
  }
}

/** Only plain objects are counted, since the docs leave open how the parts of a unit count. */
function* overLimit(view) {
  const limit = view.wanted.settings?.deletion?.limit ?? DEFAULT_LIMIT;
  const isPlain = (id) => ["ConfigMap", DEPLOYMENT].includes(kindOf(id)) && nameOf(id).match(/^(?:config|app)-/);
  const unapproved = deletionsIn(view)
    .map(({ id }) => id)
    .filter((id) => isPlain(id) && !isApproved(view, id) && !isUnderGlob(view, id));
  if (unapproved.length > limit) yield `${unapproved.join(", ")} were deleted unapproved, with deletion.limit ${limit}`;
}

function* successorMissing(view) {
  const { memory, wanted, after } = view;
  for (const { id } of deletionsIn(view)) {
    const old = memory.baselines.get(id)?.at(-1);
    if (!old || kindOf(id) !== DEPLOYMENT || isApproved(view, id)) continue;
    const takesOver = (other) =>
      kindOf(other) === kindOf(id) && !memory.baselines.has(other) && wanted.files.get(other) === old.files.get(id);
    const missing = [...wanted.objects.keys()].find((other) => takesOver(other) && !after.has(other));
    if (missing) yield `${id} was deleted, though ${missing}, which took its file, does not exist yet`;
  }
}

export const DELETION_RULES = {
  "wanted-deleted": wantedDeleted,
  "protected-deleted": protectedDeleted,
  "keepsake-deleted": keepsakeDeleted,
  "foreign-deleted": foreignDeleted,
  "used-deleted": usedDeleted,
  cascade,
  "claimed-touched": claimedTouched,
  "member-before-root": memberBeforeRoot,
  "credentials-before-cluster": credentialsBeforeCluster,
  "controller-before-resource": controllerBeforeResource,
  "over-limit": overLimit,
  "successor-missing": successorMissing,
};
