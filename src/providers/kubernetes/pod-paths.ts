// Says where each workload kind keeps its pod.

import type { Path } from "../../lib/json.ts";
import { toPointer } from "../../lib/json-pointer.ts";

/** By kind, the way to the object with the pod's `metadata` and `spec`. */
export const POD_PATHS: Readonly<Record<string, Path>> = {
  Pod: [],
  PodTemplate: ["template"],
  ReplicationController: ["spec", "template"],
  "Deployment.apps": ["spec", "template"],
  "ReplicaSet.apps": ["spec", "template"],
  "StatefulSet.apps": ["spec", "template"],
  "DaemonSet.apps": ["spec", "template"],
  "Job.batch": ["spec", "template"],
  "CronJob.batch": ["spec", "jobTemplate", "spec", "template"],
};

export function podSpecPath(kind: string): Path {
  return [...(POD_PATHS[kind] ?? []), "spec"];
}

export function podSpecPointer(kind: string): string {
  return toPointer(podSpecPath(kind));
}
