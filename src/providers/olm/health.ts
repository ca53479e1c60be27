// The health of an operator, with OLM or without it, and of a Subscription, OperatorGroup or CatalogSource.

import { type JsonObject, listAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { conditionOf, explain } from "../../lib/kube/conditions.ts";
import { formatId, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { shorten, someOf } from "../../lib/text.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { type Health, progressing, READY, type Unit } from "../../model/unit.ts";
import { firstTrue } from "../shared/conditions.ts";
import { editTimes, GRACE_MS, grace, waiting } from "../shared/grace.ts";
import { CSV, GROUP, SUBSCRIPTION } from "./kinds.ts";
import type { Operator } from "./operators.ts";
import { missingApi, missingPermission } from "./requirements.ts";
import { checkInstalled } from "./strategy-health.ts";
import { unmetRequirements } from "./succession.ts";
import { installationOf } from "./units.ts";

const WAITING = progressing("waiting for OLM");
const SUBSCRIPTION_TROUBLE = ["ResolutionFailed", "InstallPlanFailed", "BundleUnpackFailed", "InstallPlanMissing"];

export function health(root: KubeObject, unit: Unit, live: Live, now: Date): Health {
  const installation = installationOf(unit);
  if (!installation) return neighbourHealth(root, live);
  const { operator, isDirect } = installation;
  const own = isDirect ? directHealth(operator, unit, live) : (unseenEdit(root, now) ?? csvHealth(root));
  return {
    ...own,
    details: {
      ...(operator.spec.version && { version: operator.spec.version }),
      installer: isDirect ? "fleetwright" : "OLM",
    },
  };
}

function directHealth(operator: Operator, { members }: Unit, live: Live): Health {
  const error = checkInstalled(members, live);
  if (error)
    return {
      health: error.reason === "Timeout" ? "failed" : "progressing",
      message: `${error.reason}: ${error.message}`,
    };
  const missing = missingApi(operator, live) ?? missingPermission(operator, live);
  return missing ? { health: "degraded", message: `it lacks ${missing}` } : READY;
}

/** A CSV's status names no generation, so it still says Succeeded until OLM has compared its Deployments with an edit. */
function unseenEdit(csv: KubeObject, now: Date): Health | undefined {
  if (stringAt(csv, "status", "phase") !== "Succeeded") return undefined;
  const succeededAt = Date.parse(stringAt(csv, "status", "lastTransitionTime") ?? "");
  const until = grace(
    editTimes(csv).filter((time) => time >= succeededAt),
    GRACE_MS,
    now,
  );
  return until && waiting("it has just been edited, and OLM may not have acted on that yet", until);
}

function failureHealth({ reason, message }: JsonObject): Health {
  const cause = `${reason}: ${message ?? ""}`;
  // OLM compares a Deployment with its CSV only once that Deployment is ready.
  if (cause.includes("exceeded its progress deadline")) {
    const advice =
      "OLM now ignores edits to this CSV. Commit the fix as a new version with replaces, or commit it here and then delete the Deployment.";
    return { health: "failed", message: `${cause}. ${advice}` };
  }
  const advice = /selector.*field is immutable/s.test(cause)
    ? ". Keep the selector of the running Deployment, or give the deployment a new name."
    : "";
  return { health: reason === "InstallComponentFailedNoRetry" ? "failed" : "degraded", message: cause + advice };
}

/** A broken CSV flips between Failed and Pending. It is judged by its last failure, so that the report holds still. */
export function csvHealth(csv: KubeObject): Health {
  const status = objectAt(csv, "status");
  if (status.phase === "Succeeded") return READY;
  if (status.phase === "Replacing" || status.phase === "Deleting") return progressing("it is being replaced");
  const last = objectAt(
    [...listAt(status, "conditions"), status].findLast((each) =>
      /^(?:Failed|Succeeded)$/.test(stringAt(each, "phase") ?? ""),
    ),
  );
  if (last.phase === "Failed") return failureHealth(last);
  if (status.phase && status.phase !== "Pending") return progressing("installing");
  const causes = unmetRequirements(csv).map(({ kind, name, status, dependents }) => {
    const rule = stringAt(
      listAt(dependents).find((each) => stringAt(each, "status") !== "Satisfied"),
      "message",
    );
    return `${kind} ${name} is ${status}${rule ? ` (${shorten(rule, 200)})` : ""}`;
  });
  return causes.length > 0 ? progressing(someOf(causes)) : WAITING;
}

function neighbourHealth(object: KubeObject, live: Live): Health {
  if (kindOf(object) === SUBSCRIPTION) return subscriptionHealth(object, live);
  if (kindOf(object) === GROUP) return valueAt(object, "status", "lastUpdated") ? READY : WAITING;
  const state = stringAt(object, "status", "connectionState", "lastObservedState");
  if (state === "READY") return READY;
  const message = stringAt(object, "status", "message") ?? (state && `its registry is ${state}`);
  return message
    ? { health: state === "CONNECTING" || state === "IDLE" ? "progressing" : "degraded", message }
    : WAITING;
}

function subscriptionHealth(subscription: KubeObject, live: Live): Health {
  const trouble = firstTrue(subscription, ...SUBSCRIPTION_TROUBLE);
  if (trouble)
    return {
      health: trouble.type === "InstallPlanFailed" ? "failed" : "degraded",
      message: `${trouble.type}: ${explain(trouble)}`,
    };
  const name = stringAt(subscription, "status", "installedCSV") ?? "";
  const csv = presentObject(live.get(formatId({ kind: CSV, namespace: subscription.metadata.namespace, name })));
  const needsApproval = conditionOf(subscription, "InstallPlanPending")?.reason === "RequiresApproval";
  const message = "its InstallPlan waits for approval on the cluster";
  if (!csv) return needsApproval ? { health: "blocked", message } : WAITING;
  const own = csvHealth(csv);
  return {
    ...own,
    message: own.message || (needsApproval ? message : ""),
    details: { version: stringAt(csv, "spec", "version") ?? name, installer: "OLM" },
  };
}
