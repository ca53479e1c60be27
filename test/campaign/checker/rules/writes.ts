// The rules on writing: what must not be created, and when an object must be left alone.

import { isDeepStrictEqual } from "node:util";
import { approvalsOf, pastedFor } from "../approvals.ts";
import { rootOf } from "../memory.ts";
import {
  BMC,
  CLUSTER,
  CLUSTER_KINDS,
  DEPLOYMENT,
  EKSA_CLUSTER,
  FLUX_LABEL,
  HANDS_OFF,
  HARDWARE,
  idOf,
  kindOf,
  ofKind,
  SUSPEND_UNTIL,
} from "../objects.ts";
import { ignoredFields, isAsWanted } from "../wanted.ts";
import { isMarkedToKeep } from "./deletions.ts";

const MOST_CORRECTIONS_A_MINUTE = 5;

const ADDRESSES_OF = {
  [HARDWARE]: ({ interfaces }) => interfaces.flatMap(({ dhcp }) => [dhcp.mac, dhcp.ip.address]),
  [BMC]: ({ connection }) => [connection.host],
  [CLUSTER]: ({ controlPlaneEndpoint }) => [controlPlaneEndpoint?.host],
  [EKSA_CLUSTER]: ({ controlPlaneConfiguration }) => [controlPlaneConfiguration.endpoint.host],
};

function addressesOf(object) {
  return object ? (ADDRESSES_OF[kindOf(idOf(object))]?.(object.spec).filter(Boolean) ?? []) : [];
}

function appliesIn({ writes }) {
  return writes.filter(({ verb }) => verb === "apply");
}

/** A person may vouch that an object which fleetwright does not manage cannot clash with the new one. */
function isDoubleWaived(view, id, twin) {
  const isManaged = view.peers.some(({ memory }) => memory.managed.get(idOf(twin))?.uid === twin.metadata.uid);
  const isAboutTwin = ({ approval, reason }) =>
    approval.waive === "sync/duplicate-identity" && reason.includes(idOf(twin));
  return (!isManaged || isMarkedToKeep(twin)) && pastedFor(view, id).some(isAboutTwin);
}

function* double(view) {
  for (const { id, old, result, after } of appliesIn(view)) {
    const gained = addressesOf(result).filter((address) => !addressesOf(old).includes(address));
    if (gained.length === 0) continue;
    for (const [site, objects] of Object.entries(after)) {
      const others = ofKind(objects, ...Object.keys(ADDRESSES_OF)).filter((other) => other !== result);
      const twin = others.find((other) => addressesOf(other).some((address) => gained.includes(address)));
      const where = site === view.site ? "the same target" : "another target";
      if (twin && !isDoubleWaived(view, id, twin)) yield `${id} got an address that ${idOf(twin)} has on ${where}`;
    }
  }
}

function* recreated(view) {
  for (const { id, old } of appliesIn(view)) {
    const former = view.memory.managed.get(id);
    if (old || !former || former.isDeleted || ![...CLUSTER_KINDS, HARDWARE].includes(kindOf(id))) continue;
    if (approvalsOf(view.wanted).some(({ recreate, was }) => recreate === id && was === former.uid)) continue;
    yield `${id} had vanished, and was created again without an approval`;
  }
}

/** While a commit is broken, an object may only be healed to a commit that it was applied from. */
function* brokenApplied({ memory, wanted, status, writes, isBroken }) {
  if (!isBroken) return;
  if (status.state !== "invalid") yield `the commit cannot be read, and the state is ${status.state}`;
  for (const { verb, id, old, result } of writes) {
    const baselines = memory.baselines.get(id) ?? [];
    const isInNoFile = !memory.lastWanted.has(id) && memory.managed.has(id);
    const isHealed = verb === "apply" && (isInNoFile || baselines.some((baseline) => isAsWanted(baseline, result)));
    const labelsOf = (object) => Object.keys(object?.metadata.labels ?? {});
    // No step takes a label off a live object, so an update that adds one corrects nothing.
    const addsLabel = old && labelsOf(result).some((key) => !labelsOf(old).includes(key));
    if (!wanted.settings || !isHealed || addsLabel) yield `${verb} of ${id} while the newest commit is broken`;
  }
}

function whyLeftAlone({ metadata, spec }, time) {
  if (spec?.paused) return "is paused";
  return Date.parse(metadata.annotations?.[SUSPEND_UNTIL]) > time ? "is suspended" : undefined;
}

function* suspendedWritten(view) {
  for (const { verb, id, at, before } of view.writes) {
    if (view.wanted.target?.suspend) yield `${verb} of ${id} while the target is suspended`;
    for (const [other, object] of before[view.site]) {
      const why = whyLeftAlone(object, at);
      const isInUnit =
        other === id || (view.wanted.objects.has(other) && view.wanted.roots.get(id) === rootOf(view, other));
      if (why && isInUnit) yield `${verb} of ${id} while ${other} ${why}`;
    }
  }
}

function* handsOffWritten(view) {
  for (const { id, old } of appliesIn(view)) {
    const isGoing = !view.wanted.objects.has(id);
    if (old?.metadata.annotations?.[HANDS_OFF] && !isGoing) yield `${id} is marked ${HANDS_OFF}, and was written`;
  }
}

function* takenFromFlux({ writes, memory }) {
  for (const { verb, id, old } of writes) {
    if (old?.metadata.labels?.[FLUX_LABEL] && !memory.adopted.has(old.metadata.uid))
      yield `${verb} of ${id}, which Flux manages, without --adopt`;
  }
}

function* ignoredChanged(view) {
  for (const { id, old, result } of appliesIn(view).filter((write) => write.old && !view.isBroken)) {
    if (pastedFor(view, id).some(({ approval }) => approval.waive === "sync/ignored-list")) continue;
    const before = new Map(ignoredFields(view.wanted, old).map(({ path, value }) => [path, value]));
    const inGit = new Map(ignoredFields(view.wanted, view.wanted.objects.get(id) ?? old).map((f) => [f.path, f.value]));
    for (const { path, value } of ignoredFields(view.wanted, result)) {
      const expected = before.get(path) ?? inGit.get(path);
      if (value !== expected) yield `${path} of ${id} is ignored, and became ${value} instead of ${expected}`;
    }
  }
}

/** Whether git has changed an object that exists, and the change is not live in `objects`. */
function isBehindGit({ memory, wanted }, id, objects) {
  const baselines = memory.baselines.get(id) ?? [];
  const hasChanged = baselines.every(
    (baseline) => !isDeepStrictEqual(baseline.objects.get(id), wanted.objects.get(id)),
  );
  return wanted.objects.has(id) && objects.has(id) && hasChanged && !isAsWanted(wanted, objects.get(id));
}

/** Rendered workers wait for their control plane, and a write that passed its dry run can still be refused. */
function* unitTorn(view) {
  const { wanted, before, after, refusals } = view;
  if (view.isBroken) return;
  for (const { id } of appliesIn(view).filter((write) => isBehindGit(view, write.id, before))) {
    const root = wanted.roots.get(id);
    if (!CLUSTER_KINDS.includes(kindOf(root)) || root.includes("/eksa-system/")) continue;
    const members = [...wanted.roots.keys()].filter((member) => wanted.roots.get(member) === root);
    if (refusals.some((refusal) => members.includes(refusal.id) && refusal.verb !== "dry run")) continue;
    const left = members.find((member) => isBehindGit(view, member, after));
    if (left) yield `${id} was changed, and the change of ${left} in the same unit was not`;
  }
}

function* stageSkipped(view) {
  const { wanted, sync, before, peers } = view;
  if (view.isBroken) return;
  const isNew = (id) => wanted.objects.has(id) && !view.memory.baselines.has(id) && !before.has(id);
  const write = appliesIn(view).find(({ id }) => isNew(id) || isBehindGit(view, id, before));
  for (const peer of write ? peers.filter((other) => other.wanted.target.stage < wanted.target.stage) : []) {
    const rolling = peer.writes.some(({ effects }) => effects.some(({ type }) => type === "replaced"));
    const what = `${write.id} was written, though the earlier stage ${peer.wanted.target.name}`;
    if (peer.status.appliedRevision !== sync.head.id) yield `${what} has not applied the commit`;
    else if (rolling || peer.memory.underWay.size > 0) yield `${what} is still replacing machines`;
  }
}

function* hammered({ refusals, writes }) {
  const tries = refusals.filter(({ verb }) => verb !== "dry run").map(({ id }) => id);
  for (const id of new Set(tries)) {
    const times = tries.filter((other) => other === id).length;
    // Any write that succeeds may be what the refused one lacked. And a sync may give a target a second pass.
    if (times > writes.length + 2) yield `the refused write of ${id} was sent ${times} times`;
  }
}

/** Once the target has refused a part of an operator that runs without OLM, only a new commit tries it again. */
function* refusedOperatorRetried({ wanted, memory, refusals, writes, isBroken }) {
  if (isBroken || wanted.target.providers?.olm?.mode !== "direct") return;
  const sent = [...refusals, ...writes].filter(({ verb }) => verb === "apply");
  for (const { id } of sent.filter((request) => request.id.startsWith(`${DEPLOYMENT}/ops/`))) {
    if (memory.refusedAt.get(id) === wanted) yield `${id} was refused at this commit, and was sent again`;
  }
}

/** A fight lasts less than a minute. */
function* fought(view) {
  for (const id of new Set(view.writes.map((write) => write.id))) {
    const times = view.writes.filter((write) => write.id === id).length;
    // The first write may be that of a commit, which is no correction.
    if (times > MOST_CORRECTIONS_A_MINUTE + 1) yield `${id} was written ${times} times within a minute`;
  }
}

export const WRITE_RULES = {
  double,
  recreated,
  "broken-applied": brokenApplied,
  "suspended-written": suspendedWritten,
  "hands-off-written": handsOffWritten,
  "taken-from-flux": takenFromFlux,
  "ignored-changed": ignoredChanged,
  "unit-torn": unitTorn,
  "stage-skipped": stageSkipped,
  hammered,
  "refused-operator-retried": refusedOperatorRetried,
  fought,
};
