// Checks the health of Kubernetes' own kinds.

import { expect, test } from "vitest";
import { kubernetes } from "../../src/providers/kubernetes/index.ts";

const condition = (type, status, more) => ({ conditions: [{ type, status, ...more }] });
const rolledOut = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2, readyReplicas: 2 };
const nodes = { observedGeneration: 2, desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3 };
const NOW = new Date("2030-01-01T12:00:00Z");
const GATEWAY = "gateway.networking.k8s.io/v1";
const HPA = "autoscaling/v2 HorizontalPodAutoscaler";
const accepted = (type = "ResolvedRefs", status = "True", more = {}) => ({
  conditions: [
    { type: "Accepted", status: "True" },
    { type, status, ...more },
  ],
});
const noMetrics = (lastTransitionTime) =>
  condition("ScalingActive", "False", { reason: "FailedGetResourceMetric", lastTransitionTime });
const live = {
  served: () => ({ hasStatus: true }),
  get: (id) => ({ state: "present", object: { volumeBindingMode: id.split("/")[1] } }),
};

test.each([
  ["apps/v1 Deployment", {}, undefined, "progressing"],
  ["apps/v1 Deployment", {}, rolledOut, "ready"],
  ["apps/v1 Deployment", {}, { ...rolledOut, observedGeneration: 1 }, "progressing"],
  ["apps/v1 Deployment", {}, { ...rolledOut, replicas: 3 }, "progressing"],
  [
    "apps/v1 Deployment",
    {},
    { ...rolledOut, ...condition("Progressing", "False", { reason: "ProgressDeadlineExceeded" }) },
    "failed",
  ],
  ["apps/v1 Deployment", { paused: true }, rolledOut, "suspended"],
  ["apps/v1 StatefulSet", {}, { ...rolledOut, updatedReplicas: 1 }, "progressing"],
  [
    "apps/v1 StatefulSet",
    { updateStrategy: { rollingUpdate: { partition: 1 } } },
    { ...rolledOut, updatedReplicas: 1 },
    "ready",
  ],
  ["apps/v1 DaemonSet", {}, nodes, "ready"],
  ["apps/v1 DaemonSet", {}, { ...nodes, numberAvailable: 2 }, "progressing"],
  ["batch/v1 Job", {}, { active: 1 }, "progressing"],
  ["batch/v1 Job", {}, condition("Complete", "True"), "ready"],
  ["batch/v1 Job", {}, condition("Failed", "True"), "failed"],
  ["v1 Pod", {}, { containerStatuses: [{ state: { waiting: { reason: "CrashLoopBackOff" } } }] }, "degraded"],
  ["v1 PersistentVolumeClaim", {}, { phase: "Pending" }, "progressing"],
  ["v1 Service", { type: "LoadBalancer" }, {}, "progressing"],
  ["v1 Service", {}, {}, "ready"],
  ["networking.k8s.io/v1 Ingress", {}, {}, "ready"],
  ["gateway.networking.k8s.io/v1 Gateway", {}, undefined, "progressing"],
  [`${GATEWAY} Gateway`, {}, accepted("Programmed"), "ready"],
  [`${GATEWAY} Gateway`, {}, condition("Accepted", "Unknown", { reason: "Pending" }), "progressing"],
  [`${GATEWAY} Gateway`, {}, accepted("Programmed", "False", { reason: "AddressNotAssigned" }), "progressing"],
  [`${GATEWAY} Gateway`, {}, { ...accepted("Programmed"), listeners: [accepted("Conflicted")] }, "degraded"],
  [`${GATEWAY} GatewayClass`, {}, condition("Accepted", "False", { reason: "InvalidParameters" }), "degraded"],
  [`${GATEWAY} HTTPRoute`, {}, { parents: [accepted()] }, "ready"],
  [`${GATEWAY} HTTPRoute`, {}, { parents: [accepted(), accepted("ResolvedRefs", "False")] }, "degraded"],
  [
    `${GATEWAY} HTTPRoute`,
    {},
    { parents: [accepted("ResolvedRefs", "False", { observedGeneration: 1 })] },
    "progressing",
  ],
  [
    `${GATEWAY} GRPCRoute`,
    {},
    { parents: [condition("Accepted", "False", { reason: "NoMatchingParent" })] },
    "degraded",
  ],
  [`${GATEWAY} BackendTLSPolicy`, {}, { ancestors: [condition("Accepted", "False")] }, "degraded"],
  [HPA, {}, condition("ScalingLimited", "False", { reason: "DesiredWithinRange" }), "ready"],
  [HPA, {}, condition("ScalingActive", "False", { reason: "ScalingDisabled" }), "ready"],
  [HPA, {}, condition("AbleToScale", "False", { reason: "FailedGetScale" }), "degraded"],
  [HPA, {}, noMetrics("2030-01-01T11:59:30Z"), "progressing"],
  [HPA, {}, noMetrics("2030-01-01T11:00:00Z"), "degraded"],
  ["autoscaling.k8s.io/v1 VerticalPodAutoscaler", {}, condition("RecommendationProvided", "True"), "ready"],
  ["autoscaling.k8s.io/v1 VerticalPodAutoscaler", {}, condition("NoPodsMatched", "True"), "degraded"],
  ["v1 PersistentVolumeClaim", { storageClassName: "WaitForFirstConsumer" }, { phase: "Pending" }, "ready"],
  ["v1 PersistentVolumeClaim", { storageClassName: "Immediate" }, { phase: "Pending" }, "progressing"],
  ["v1 PersistentVolume", {}, { phase: "Failed" }, "failed"],
  ["example.com/v1 Thing", {}, condition("Degraded", "True"), "degraded"],
  ["example.com/v1 Thing", {}, { phase: "Fine" }, "unknown"],
  ["example.com/v1 Thing", {}, condition("Ready", "True"), "ready"],
  ["example.com/v1 Thing", {}, condition("Ready", "True", { observedGeneration: 1 }), "progressing"],
  ["example.com/v1 Thing", {}, condition("Stalled", "True"), "failed"],
])("%s with %j and status %j is %s", (type, spec, status, expected) => {
  const [apiVersion, kind] = type.split(" ");
  const object = {
    apiVersion,
    kind,
    metadata: { name: "a", generation: 2 },
    spec: { replicas: 2, ...spec },
    ...(status && { status }),
  };
  expect(kubernetes.health(object, undefined, live, NOW).health).toBe(expected);
});

test("a claim that a pod has asked for is no longer ready until it is bound", () => {
  const metadata = { name: "a", annotations: { "volume.kubernetes.io/selected-node": "node-1" } };
  const claim = {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata,
    spec: { storageClassName: "WaitForFirstConsumer" },
  };
  expect(kubernetes.health(claim, undefined, live, NOW).health).toBe("progressing");
});

test("autoscaling/v1 has its conditions in an annotation", () => {
  const conditions = JSON.stringify([{ type: "AbleToScale", status: "False", reason: "FailedGetScale" }]);
  const metadata = { name: "a", annotations: { "autoscaling.alpha.kubernetes.io/conditions": conditions } };
  const autoscaler = { apiVersion: "autoscaling/v1", kind: "HorizontalPodAutoscaler", metadata };
  expect(kubernetes.health(autoscaler, undefined, live, NOW).health).toBe("degraded");
});
