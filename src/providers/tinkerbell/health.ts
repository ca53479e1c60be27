// The health of bare-metal clusters and of their servers.

import { numberAt, stringAt } from "../../lib/json.ts";
import { conditionOf, explain, isStale } from "../../lib/kube/conditions.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { count } from "../../lib/text.ts";
import { type Live, objectsWith, presentObject } from "../../model/backend.ts";
import { isFailedWorkflow } from "../../model/running.ts";
import { type Health, progressing, READY, type Unit } from "../../model/unit.ts";
import { health as clusterApiHealth } from "../cluster-api/health.ts";
import { editTimes, GRACE_MS, grace, waiting } from "../shared/grace.ts";
import { handsOffMarks } from "./cluster-steps.ts";
import { installsOf } from "./installs.ts";
import { BMC_MACHINE, EKSA_CLUSTER, EKSA_NAMESPACE, HARDWARE } from "./kinds.ts";
import { claimantOf, failedContact, liveBmcOf, outOfService } from "./servers.ts";

const SKIP_CONTACT = "bmc.tinkerbell.org/skip-contact-check";

export function health(root: KubeObject, unit: Unit, live: Live, now: Date): Health {
  if (kindOf(root) === HARDWARE) return serverHealth(root, live);
  const isNative = kindOf(root) === EKSA_CLUSTER;
  const own = isNative ? nativeHealth(root, unit, live, now) : clusterApiHealth(root, unit, live, now);
  if (own.health === "suspended") return own;
  const deadBmc = firstDeadBmc(live);
  const machines = installsOf(root, live);
  const failed = machines.find(({ state }) => isFailedWorkflow(state));
  if (failed && own.health !== "failed")
    return { health: "failed", message: `the workflow of ${failed.server ?? failed.name} ended in ${failed.state}` };
  const isBlocked =
    isNative && deadBmc && stringAt(root, "spec", "datacenterRef", "kind") === "TinkerbellDatacenterConfig";
  if (isBlocked && own.health !== "failed")
    return { health: "degraded", message: `BMC ${deadBmc} does not answer, which blocks every cluster of the pool` };
  // A shortage shows only as a machine that stays without a server.
  const unplaced = machines.filter(({ server }) => !server).length;
  return own.health === "progressing" && unplaced > 0
    ? progressing(`${own.message}; ${count(unplaced, "machine")} without a server`)
    : own;
}

/** Hardware has no readiness of its own: only its BMC can be in trouble. */
function serverHealth(hardware: KubeObject, live: Live): Health {
  const claimant = claimantOf(hardware);
  const reason = outOfService(hardware);
  const claim = claimant ? `claimed by ${claimant}` : "free";
  const use = reason === undefined ? claim : `out of service (${reason}); ${claim}`;
  const bmc = liveBmcOf(hardware, live);
  const contact = failedContact(bmc);
  const power = stringAt(bmc, "status", "powerState");
  const details = { claim: claimant ?? "free", ...(power && { power }) };
  if (contact) return { health: "degraded", message: `${use}; its BMC does not answer: ${explain(contact)}`, details };
  return { health: "ready", message: power ? `${use}; power ${power}` : use, details };
}

function nativeHealth(cluster: KubeObject, unit: Unit, live: Live, now: Date): Health {
  const [mark] = handsOffMarks(cluster);
  if (mark) return { health: "suspended", message: `it is annotated ${mark}` };
  const failure = stringAt(cluster, "status", "failureMessage");
  if (failure) return { health: "failed", message: failure };
  const ready = conditionOf(cluster, "Ready");
  if (!ready || isStale(cluster, numberAt(cluster, "status", "observedGeneration") ?? -1))
    return progressing("waiting for EKS Anywhere");
  if (ready.status !== "True") return progressing(explain(ready));
  return unseenConfigEdit(cluster, unit, live, now) ?? READY;
}

/** An edit to a config makes no new generation of the Cluster, which stays Ready until its controller has acted. */
function unseenConfigEdit(cluster: KubeObject, { members }: Unit, live: Live, now: Date): Health | undefined {
  // Releases add up different configs in this field, so its value says nothing. Having it shows that they are watched.
  if (numberAt(cluster, "status", "childrenReconciledGeneration") === undefined) return undefined;
  const configs = members.slice(1).flatMap(({ id }) => presentObject(live.get(id)) ?? []);
  const until = grace(configs.flatMap(editTimes), GRACE_MS, now);
  return until && waiting("a config has just changed, and EKS Anywhere may not have acted on that yet", until);
}

function firstDeadBmc(live: Live): string | undefined {
  return objectsWith(live, BMC_MACHINE, namespaceIfDead, EKSA_NAMESPACE)[0]?.metadata.name;
}

function namespaceIfDead(bmc: KubeObject): string | undefined {
  const isDead = failedContact(bmc) && bmc.metadata.labels?.[SKIP_CONTACT] !== "true";
  return isDead ? bmc.metadata.namespace : undefined;
}
