import { groupBy, memoized } from "../../lib/collections.ts";
import { numberAt, stringAt } from "../../lib/json.ts";
import { conditionOf, explain, isStale } from "../../lib/kube/conditions.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { count } from "../../lib/text.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { type Health, progressing, READY, type Unit } from "../../model/unit.ts";
import { health as clusterApiHealth } from "../cluster-api/health.ts";
import { CLUSTER_LABEL } from "../cluster-api/kinds.ts";
import { HANDS_OFF } from "./cluster-steps.ts";
import { BMC_MACHINE, EKSA_CLUSTER, EKSA_NAMESPACE, HARDWARE, TINKERBELL_MACHINE, WORKFLOW } from "./kinds.ts";
import { bmcOf, claimantOf } from "./servers.ts";

const SKIP_CONTACT = "bmc.tinkerbell.org/skip-contact-check";

export function health(root: KubeObject, unit: Unit, live: Live, now: Date): Health {
  if (kindOf(root) === HARDWARE) return serverHealth(root, live);
  const isNative = kindOf(root) === EKSA_CLUSTER;
  const own = isNative ? nativeHealth(root) : clusterApiHealth(root, unit, live, now);
  if (own.health === "suspended") return own;
  const { installs, deadBmc } = factsOf(live);
  const machines = installs.get(root.metadata.name) ?? [];
  const failed = machines.find(({ state }) => /FAILED|TIMEOUT/.test(state));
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
  const use = claimant ? `claimed by ${claimant}` : "free";
  const [bmc] = bmcOf(hardware).map((id) => presentObject(live.get(id)));
  const contact = bmc && conditionOf(bmc, "Contactable");
  const power = stringAt(bmc, "status", "powerState");
  const details = { claim: claimant ?? "free", ...(power && { power }) };
  if (contact?.status === "False")
    return { health: "degraded", message: `${use}; its BMC does not answer: ${explain(contact)}`, details };
  return { health: "ready", message: power ? `${use}; power ${power}` : use, details };
}

function nativeHealth(cluster: KubeObject): Health {
  const mark = HANDS_OFF.find((key) => cluster.metadata.annotations?.[key] !== undefined);
  if (mark) return { health: "suspended", message: `it is annotated ${mark}` };
  const failure = stringAt(cluster, "status", "failureMessage");
  if (failure) return { health: "failed", message: failure };
  const ready = conditionOf(cluster, "Ready");
  if (!ready || isStale(cluster, numberAt(cluster, "status", "observedGeneration") ?? -1))
    return progressing("waiting for EKS Anywhere");
  return ready.status === "True" ? READY : progressing(explain(ready));
}

/** Once for all clusters of a pass. */
const factsOf = memoized(gather);

function gather(live: Live) {
  const inSystem = (kind: string) =>
    (live.list(kind) ?? []).filter(({ metadata }) => metadata.namespace === EKSA_NAMESPACE);
  const states = new Map(
    inSystem(WORKFLOW).map((workflow) => [workflow.metadata.name, stringAt(workflow, "status", "state")]),
  );
  // A workflow has its machine's name.
  const machines = inSystem(TINKERBELL_MACHINE).map((machine) => {
    const { name, labels } = machine.metadata;
    return {
      name,
      cluster: labels?.[CLUSTER_LABEL],
      server: stringAt(machine, "spec", "hardwareName") || undefined,
      state: states.get(name) ?? "",
    };
  });
  const dead = inSystem(BMC_MACHINE).find(
    (bmc) => conditionOf(bmc, "Contactable")?.status === "False" && bmc.metadata.labels?.[SKIP_CONTACT] !== "true",
  );
  return { installs: groupBy(machines, ({ cluster }) => cluster), deadBmc: dead?.metadata.name };
}
