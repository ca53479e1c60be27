// Rules on what pools and control planes pass on to their machines: taints, and the checks before one is made.

import { numberAt, stringAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkLabelKey } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { ALL_KINDS, CLUSTER, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET, SKIP_PREFLIGHT } from "../kinds.ts";
import { shaped } from "../shape.ts";
import { ENTRIES } from "../topology.ts";

const TAINT_KEYS = [
  "",
  "/template/spec",
  "/machineTemplate/spec",
  "/template/spec/machineTemplate/spec",
  ...ENTRIES,
].map((holder) => `${holder}/taints/*/key`);
const RESERVED_TAINTS = [
  /^node\.cluster\.x-k8s\.io\/(?:uninitialized|outdated-revision)$/,
  /^node\.kubernetes\.io\/(?!out-of-service$)/,
  /^node\.cloudprovider\.kubernetes\.io\//,
  /^node-role\.kubernetes\.io\/master$/,
];
const PREFLIGHT_CHECKS = [
  "All",
  "KubeadmVersionSkew",
  "KubernetesVersionSkew",
  "ControlPlaneIsStable",
  "ControlPlaneVersionSkew",
];

export const machineRules: Rule[] = [
  {
    id: "cluster-api/taint",
    severity: "error",
    reason: "Cluster API refuses a taint that is malformed, or that Kubernetes or Cluster API sets itself.",
    fix: "Use a key under a domain of your own.",
    kinds: ALL_KINDS,
    *object(manifest) {
      const { json, at } = shaped(manifest);
      for (const path of findFields(json, TAINT_KEYS)) {
        const key = stringAt(json, ...path) ?? "";
        const fault = taintFault(key, manifest.kind);
        if (fault) yield { at: at(...path), message: `taint ${quote(key)} ${fault}` };
      }
    },
  },
  {
    id: "cluster-api/preflight-checks",
    severity: "error",
    reason: "The annotation lists the checks to skip, and Cluster API refuses a name that it does not know.",
    fix: `List some of ${PREFLIGHT_CHECKS.join(", ")}, with commas between them.`,
    kinds: [MACHINE_DEPLOYMENT, MACHINE_SET],
    *object({ object, document }) {
      const listed = object.metadata.annotations?.[SKIP_PREFLIGHT];
      const names = listed ? listed.split(",").map((name) => name.trim()) : [];
      for (const name of names.filter((each) => !PREFLIGHT_CHECKS.includes(each))) {
        const at = document.locate(["metadata", "annotations", SKIP_PREFLIGHT]);
        yield { at, message: `${SKIP_PREFLIGHT} names ${quote(name)}, which is no preflight check` };
      }
    },
  },
  {
    id: "cluster-api/negative-replicas",
    severity: "error",
    reason: "A topology with negative replicas is accepted, and what is generated from it is then refused.",
    fix: "Write 0 or more.",
    kinds: [CLUSTER],
    *object(manifest) {
      const { json, at, field } = shaped(manifest);
      for (const path of findFields(json, ["/topology/controlPlane/replicas", "/topology/workers/*/*/replicas"]))
        if ((numberAt(json, ...path) ?? 0) < 0) yield { at: at(...path), message: `${field(...path)} is negative` };
    },
  },
];

function taintFault(key: string, kind: string): string | undefined {
  if (kind === MACHINE_POOL) return "cannot be set: a MachinePool has no taints yet";
  if (RESERVED_TAINTS.some((pattern) => pattern.test(key))) return "is reserved";
  const isWorker = kind === MACHINE_DEPLOYMENT || kind === MACHINE_SET;
  if (isWorker && key === "node-role.kubernetes.io/control-plane") return "is only for control planes";
  return checkLabelKey(key);
}
