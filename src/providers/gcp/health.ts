// The health of a cluster on Google Cloud, of its GCPCluster and of its VMs.

import { compareText } from "../../lib/collections.ts";
import { numberAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { type Live, objectsWith, presentObject } from "../../model/backend.ts";
import { type Health, type HealthState, progressing, READY, type Unit } from "../../model/unit.ts";
import { objectsOf } from "../cluster-api/generated.ts";
import { health as clusterApiHealth } from "../cluster-api/health.ts";
import { CLUSTER } from "../cluster-api/kinds.ts";
import { referredIds } from "../cluster-api/references.ts";
import { EVENT, GCP_CLUSTER, GCP_MACHINE } from "./kinds.ts";

const WORST_FIRST: readonly HealthState[] = ["suspended", "failed", "degraded", "progressing"];
const STARTING = ["PROVISIONING", "STAGING"];

export function health(root: KubeObject, unit: Unit, live: Live, now: Date): Health {
  if (kindOf(root) !== CLUSTER) return partHealth(root, live);
  const infraId = referredIds(root).find((id) => id.startsWith(`${GCP_CLUSTER}/`));
  const infra = infraId === undefined ? undefined : presentObject(live.get(infraId));
  // A VM on its way out, as in every rollout, stops first.
  const machines = objectsOf(root, GCP_MACHINE, live).filter(({ metadata }) => !metadata.deletionTimestamp);
  const parts = [...(infra ? [infra] : []), ...machines].map((part) => partHealth(part, live));
  // A part's message comes first: it can say why, where the Cluster only says that it waits.
  const all = [...parts, clusterApiHealth(root, unit, live, now)];
  const worst = WORST_FIRST.map((state) => all.find((each) => each.health === state)).find(Boolean) ?? READY;
  return { ...worst, message: [worst.message, ...(infra ? whereabouts(root, infra) : [])].filter(Boolean).join("; ") };
}

function whereabouts(cluster: KubeObject, infra: KubeObject): string[] {
  const endpoint = objectAt(infra, "spec", "controlPlaneEndpoint");
  const facts = {
    endpoint: endpoint.host && `${stringAt(endpoint, "host")}:${numberAt(endpoint, "port") ?? 443}`,
    zones: Object.keys(objectAt(infra, "status", "failureDomains"))
      .sort(compareText)
      .join(", "),
    network: stringAt(infra, "status", "network", "selfLink"),
    label: `capg-cluster-${cluster.metadata.name}=owned`,
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? `${name} ${value}` : []));
}

function partHealth(part: KubeObject, live: Live): Health {
  const own = kindOf(part) === GCP_MACHINE ? machineHealth(part) : infraHealth(part);
  if (own.health === "ready") return own;
  // Google's errors reach no status field.
  const error = own.health === "progressing" && latestError(part, live);
  return { ...own, message: `${part.kind} ${part.metadata.name}: ${error || own.message}` };
}

function infraHealth(infra: KubeObject): Health {
  return valueAt(infra, "status", "ready") === true ? READY : progressing("waiting for its network and load balancer");
}

/** `ready` is never set back and a failure never cleared, so the instance's state decides. */
function machineHealth(machine: KubeObject): Health {
  const state = stringAt(machine, "status", "instanceState");
  const failure = stringAt(machine, "status", "failureMessage") ?? stringAt(machine, "status", "failureReason");
  if (!state || STARTING.includes(state)) return progressing(state ? `the VM is ${state}` : "no VM yet");
  if (state === "RUNNING" && !failure) return READY;
  const message = `the VM is ${state}${failure ? `; ${failure}` : ""}`;
  return { health: state === "RUNNING" || state === "REPAIRING" ? "degraded" : "failed", message };
}

function latestError({ metadata }: KubeObject, live: Live): string | undefined {
  const timeOf = (event: KubeObject) => stringAt(event, "lastTimestamp") ?? stringAt(event, "eventTime") ?? "";
  const errors = objectsWith(live, EVENT, subjectOfError, metadata.uid ?? "");
  return stringAt(errors.toSorted((a, b) => compareText(timeOf(a), timeOf(b))).at(-1), "message");
}

function subjectOfError(event: KubeObject): string | undefined {
  const isError = event.type === "Warning" && /^GCP(?:Machine|Cluster)Reconcile$/.test(String(event.reason));
  return isError ? stringAt(event, "involvedObject", "uid") : undefined;
}
