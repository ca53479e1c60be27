// The health of the horizontal and the vertical pod autoscaler.

import { listAt, parseJson } from "../../lib/json.ts";
import { type Condition, explain } from "../../lib/kube/conditions.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { type Health, progressing, READY } from "../../model/unit.ts";
import { firstTrue, isTrue } from "../shared/conditions.ts";

/** Where autoscaling/v1 keeps the conditions. */
const V1_CONDITIONS = "autoscaling.alpha.kubernetes.io/conditions";
/** New pods have no metrics at first. */
const METRICS_GRACE_MS = 120_000;

/** Being at a limit, backing off, or being turned off by a size of zero is no fault. */
export function horizontalAutoscaler(object: KubeObject, now: Date): Health {
  const inAnnotation = listAt(parseJson(object.metadata.annotations?.[V1_CONDITIONS] ?? ""));
  const conditions = [...listAt(object, "status", "conditions"), ...inAnnotation] as unknown as Condition[];
  const fault = conditions.find(
    (each) => each?.status === "False" && /^(?:Failed|Invalid|Ambiguous)/.test(each.reason ?? ""),
  );
  if (!fault) return READY;
  const until = new Date(Date.parse(fault.lastTransitionTime ?? "") + METRICS_GRACE_MS);
  const isWarmingUp = fault.reason?.endsWith("Metric") && now < until;
  return isWarmingUp ? { ...progressing(explain(fault)), until } : { health: "degraded", message: explain(fault) };
}

export function verticalAutoscaler(object: KubeObject): Health {
  const fault = firstTrue(object, "ConfigUnsupported", "NoPodsMatched");
  if (fault) return { health: "degraded", message: explain(fault) };
  return isTrue(object, "RecommendationProvided") ? READY : progressing("it has no recommendation yet");
}
