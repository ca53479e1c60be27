// Checks the health of Kubernetes' own kinds.

import { expect, test } from "vitest";
import { kubernetes } from "../../src/providers/kubernetes/index.ts";

const condition = (type, status, more) => ({ conditions: [{ type, status, ...more }] });
const rolledOut = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2, readyReplicas: 2 };
const nodes = { observedGeneration: 2, desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3 };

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
  expect(kubernetes.health(object, undefined, { served: () => ({ hasStatus: true }) }).health).toBe(expected);
});
