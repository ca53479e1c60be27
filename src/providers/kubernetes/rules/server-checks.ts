// The checks that the API server makes of built-in kinds beyond their schemas, one rule for each area.

import type { Rule } from "../../../model/provider.ts";
import { ACCESS } from "../checks/access.ts";
import { type Check, checking, withSpec } from "../checks/check.ts";
import { NETWORKING } from "../checks/networking.ts";
import { POLICIES } from "../checks/policies.ts";
import { CLAIM_SPEC, PERSISTENT_VOLUME_SPEC, STORAGE_CLASS } from "../checks/volumes.ts";
import { WORKLOADS } from "../checks/workloads.ts";

const STORAGE = {
  PersistentVolumeClaim: withSpec(CLAIM_SPEC),
  PersistentVolume: withSpec(PERSISTENT_VOLUME_SPEC),
  "StorageClass.storage.k8s.io": STORAGE_CLASS,
};

function serverRule(name: string, subjects: string, byKind: Readonly<Record<string, Check>>): Rule {
  return {
    id: `kubernetes/${name}`,
    severity: "error",
    reason: `The API server refuses ${subjects} whose fields are out of range or do not fit together.`,
    fix: "Correct the field. `kubectl explain` describes it.",
    ...checking(byKind),
  };
}

export const serverRules: Rule[] = [
  serverRule("workload", "a pod or a workload", WORKLOADS),
  serverRule("networking", "a Service, an Ingress or a network policy", NETWORKING),
  serverRule("storage", "a volume, a claim or a storage class", STORAGE),
  serverRule("access", "a role, a binding, a webhook or a Secret", ACCESS),
  serverRule("policy", "an autoscaler, a budget, a quota or a class", POLICIES),
];
