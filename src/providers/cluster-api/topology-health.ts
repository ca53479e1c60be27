// Tells whether the controllers of a class and of a topology have passed the latest change on to a cluster's parts.

import { listAt, numberAt, stringAt } from "../../lib/json.ts";
import { explain, isStale } from "../../lib/kube/conditions.ts";
import { ourManagerEntry } from "../../lib/kube/managed-fields.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { type Health, progressing } from "../../model/unit.ts";
import { asManifest } from "../shared/as-manifests.ts";
import { editTimes, GRACE_MS, grace, reactionTimes, waiting } from "../shared/grace.ts";
import { readsBuiltin } from "./class-settings.ts";
import { findCondition } from "./conditions.ts";
import { objectsOf } from "./generated.ts";
import { MACHINE_SET } from "./kinds.ts";
import { classIdOf, idOfRef } from "./references.ts";
import { convert, shaped } from "./shape.ts";
import { partsOf, templatesFor } from "./topology.ts";
import type { ClassSpec, ClusterSpec } from "./types.ts";

/**
 * Cluster API does not watch a class's templates, and finds an edit at its next resync. By default those are 9 to 11
 * minutes apart, and a manager that has just started may skip the first.
 */
const RESYNC_MS = 2 * 11 * 60_000 + GRACE_MS;

/** Cluster API gives these the reason of a real failure, although its next try succeeds. */
const PASSING_ERRORS = /ClusterClass is not successfully reconciled|the object has been modified/;

const UNSEEN = "the latest change to its topology has not been seen yet";

const UNDEFINED_VARIABLE = /variable is not defined/;
const STORED_DEFAULT_ADVICE =
  "If git does not set that variable, it is a default that Cluster API once stored: remove it from the live Cluster, or put it back in the class.";

/** Undefined if nothing is left for these two controllers to do, or if the cluster has no topology. */
export function topologyHealth(cluster: KubeObject, live: Live, now: Date): Health | undefined {
  const classId = classIdOf(cluster);
  if (!classId) return undefined;
  const clusterClass = presentObject(live.get(classId));
  // A failure that the Cluster reports may be about the class as it was before, so the class comes first.
  return (clusterClass && classHealth(cluster, clusterClass, live, now)) ?? reconciliationHealth(cluster, now);
}

/** Whether we have written a class so lately that Cluster API's webhooks may still go by the old one, or by none. */
export function isFreshlyWritten(clusterClass: KubeObject, now: Date): boolean {
  const writtenAt = Date.parse(ourManagerEntry(clusterClass)?.time ?? "");
  return isStale(clusterClass) || now.getTime() - writtenAt < GRACE_MS;
}

function classHealth(cluster: KubeObject, clusterClass: KubeObject, live: Live, now: Date): Health | undefined {
  if (numberAt(clusterClass, "status", "observedGeneration") === undefined) return undefined;
  const name = `ClusterClass ${clusterClass.metadata.name}`;
  const variables = findCondition(clusterClass, "VariablesReady");
  if (variables?.status === "False" && !isStale(clusterClass, variables.observedGeneration)) {
    return { health: "failed", message: `${name}: ${explain(variables)}` };
  }
  if (isStale(clusterClass)) return progressing(`${name}: the latest change has not been seen yet`);

  // No field of a Cluster says which generation of its class or of a template it was last built from.
  const templateEdits = templatesInUse(cluster, clusterClass, live).flatMap(editTimes);
  const classEdits = [...editTimes(clusterClass), ...reactionTimes(clusterClass)];
  const starting = grace([...classEdits, ...templateEdits], GRACE_MS, now);
  if (starting) return waiting(`${name} has just changed, and Cluster API may not have acted on that yet`, starting);

  // A label or annotation may be what a patch reads, and changing one makes no new generation.
  const relabelled = grace(editTimes(cluster), GRACE_MS, now);
  if (relabelled && readsBuiltin(listAt(clusterClass, "spec", "patches"), "cluster.metadata")) {
    return waiting(UNSEEN, relabelled);
  }

  const sets = objectsOf(cluster, MACHINE_SET, live);
  const setTimes = sets.flatMap(({ metadata }) => Date.parse(stringAt(metadata, "creationTimestamp") ?? "") || []);
  const lastReconciled = Math.max(...classEdits, ...editTimes(cluster), ...setTimes);
  const resync = grace(
    templateEdits.filter((time) => time > lastReconciled),
    RESYNC_MS,
    now,
  );
  return (
    resync &&
    waiting(`a template of ${name} was edited in place, which Cluster API notices only at its next resync`, resync)
  );
}

function templatesInUse(cluster: KubeObject, clusterClass: KubeObject, live: Live): KubeObject[] {
  const { topology } = convert(cluster).spec as ClusterSpec;
  const shapedClass = shaped<ClassSpec>(asManifest(clusterClass));
  return (topology ? partsOf({ topology, clusterClass: shapedClass }) : [])
    .flatMap((part) => templatesFor(shapedClass.spec, part))
    .flatMap(({ ref }) => presentObject(live.get(idOfRef(ref, shapedClass.namespace) ?? "")) ?? []);
}

function reconciliationHealth(cluster: KubeObject, now: Date): Health | undefined {
  const reconciled = findCondition(cluster, "TopologyReconciled");
  if (!reconciled) return undefined;
  // The Cluster's own observedGeneration is another controller's, which may be seconds ahead.
  if (reconciled.observedGeneration === undefined) {
    const starting = grace(editTimes(cluster), GRACE_MS, now);
    if (starting) return waiting(UNSEEN, starting);
  } else if (isStale(cluster, reconciled.observedGeneration)) {
    return progressing(UNSEEN);
  }
  if (reconciled.status !== "False") return undefined;

  const message = explain(reconciled);
  const hasFailed = reconciled.reason?.endsWith("ReconcileFailed") && !PASSING_ERRORS.test(message);
  if (!hasFailed) return progressing(message);
  return {
    health: "failed",
    message: UNDEFINED_VARIABLE.test(message) ? `${message}. ${STORED_DEFAULT_ADVICE}` : message,
  };
}
