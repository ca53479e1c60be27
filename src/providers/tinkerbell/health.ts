import { conditionOf, explain, isStale } from "../../model/conditions.ts";
import { numberAt, stringAt } from "../../model/json.ts";
import { type KubeObject, kindOf } from "../../model/object.ts";
import { type Live, presentObject } from "../../model/target.ts";
import { type Health, progressing, READY, type Unit } from "../../model/unit.ts";
import { HARDWARE } from "./kinds.ts";
import { bmcOf, claimantOf } from "./servers.ts";

export function health(root: KubeObject, _unit: Unit, live: Live): Health {
  return kindOf(root) === HARDWARE ? serverHealth(root, live) : clusterHealth(root);
}

/** Hardware has no readiness of its own: only its BMC can be in trouble. */
function serverHealth(hardware: KubeObject, live: Live): Health {
  const claimant = claimantOf(hardware);
  const use = claimant ? `claimed by ${claimant}` : "free";
  const [bmc] = bmcOf(hardware).map((id) => presentObject(live.get(id)));
  const contact = bmc && conditionOf(bmc, "Contactable");
  if (contact?.status === "False")
    return { health: "degraded", message: `${use}; its BMC does not answer: ${explain(contact)}` };
  const power = stringAt(bmc, "status", "powerState");
  return { health: "ready", message: power ? `${use}; power ${power}` : use };
}

function clusterHealth(cluster: KubeObject): Health {
  const failure = stringAt(cluster, "status", "failureMessage");
  if (failure) return { health: "failed", message: failure };
  const ready = conditionOf(cluster, "Ready");
  const observed = numberAt(cluster, "status", "observedGeneration") ?? -1;
  if (!ready || isStale(cluster, observed)) return progressing("waiting for EKS Anywhere");
  return ready.status === "True" ? READY : progressing(explain(ready));
}
