// Says which fields of the built-in kinds hold quantities. The API server compares those by value.

import { POD_PATHS, podSpecPointer } from "./pod-paths.ts";

const IN_RESOURCES = ["/resources/requests/*", "/resources/limits/*"];
const IN_POD = [
  ...["/containers/*", "/initContainers/*", "", "/volumes/*/ephemeral/volumeClaimTemplate/spec"].flatMap((owner) =>
    IN_RESOURCES.map((field) => owner + field),
  ),
  "/volumes/*/emptyDir/sizeLimit",
];
const inClaim = (claim: string) => IN_RESOURCES.map((field) => `${claim}/spec${field}`);

function inPodOf(kind: string): string[] {
  return IN_POD.map((field) => podSpecPointer(kind) + field);
}

export const QUANTITY_FIELDS: Readonly<Record<string, readonly string[]>> = {
  ...Object.fromEntries(Object.keys(POD_PATHS).map((kind) => [kind, inPodOf(kind)])),
  "StatefulSet.apps": [...inPodOf("StatefulSet.apps"), ...inClaim("/spec/volumeClaimTemplates/*")],
  PersistentVolumeClaim: inClaim(""),
  PersistentVolume: ["/spec/capacity/*"],
  ResourceQuota: ["/spec/hard/*"],
  LimitRange: ["min", "max", "default", "defaultRequest"].map((field) => `/spec/limits/*/${field}/*`),
  "HorizontalPodAutoscaler.autoscaling": ["/spec/metrics/*/*/target/value", "/spec/metrics/*/*/target/averageValue"],
};
