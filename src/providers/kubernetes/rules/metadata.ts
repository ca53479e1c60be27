// Checks names, labels and annotations, of any kind.

import {
  checkDns1035Label,
  checkDnsLabel,
  checkDnsSubdomain,
  longerThan,
  type NameCheck,
} from "../../../lib/kube/names.ts";
import { type KubeObject, PRUNE_ANNOTATION, REFERENCE_ANNOTATION, SYSTEM_NAMESPACE } from "../../../lib/kube/object.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import {
  CREATE_ONLY_ANNOTATION,
  GENERATED_ANNOTATION,
  generatedFields,
  OUT_OF_SERVICE,
  ROTATED_ANNOTATION,
} from "../../../model/marks.ts";
import type { Rule } from "../../../model/provider.ts";
import { metadataProblems } from "../../../validate/metadata.ts";
import { checkPathSegment } from "../checks/values.ts";
import { POD_PATHS } from "../pod-paths.ts";

const FREELY_NAMED = [
  ...["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"].map((kind) => `${kind}.rbac.authorization.k8s.io`),
  ...["FlowSchema", "PriorityLevelConfiguration"].map((kind) => `${kind}.flowcontrol.apiserver.k8s.io`),
  "APIService.apiregistration.k8s.io",
  "CertificateSigningRequest.certificates.k8s.io",
  "CSIDriver.storage.k8s.io",
  "Event",
  "IPAddress.networking.k8s.io",
  "PodDisruptionBudget.policy",
];

const NAME_CHECKS = new Map<string, NameCheck>([
  ...FREELY_NAMED.map((kind) => [kind, checkPathSegment] as const),
  ["Namespace", checkDnsLabel],
  ["StatefulSet.apps", checkDnsLabel],
  ["Service", checkDns1035Label],
  ["CronJob.batch", (name) => longerThan(52, name) ?? checkDnsSubdomain(name)],
  ["Job.batch", (name) => longerThan(63, name) ?? checkDnsSubdomain(name)],
]);

export const metadataRules: Rule[] = [
  {
    id: "kubernetes/name",
    severity: "error",
    reason: "The API server refuses a name or namespace that breaks its kind's rules.",
    fix: "Choose another name.",
    mandatory: true,
    *object({ kind, object: { metadata }, document }) {
      const checks = { name: NAME_CHECKS.get(kind) ?? checkDnsSubdomain, namespace: checkDnsLabel };
      for (const field of ["name", "namespace"] as const) {
        const value = metadata[field];
        const fault = value && checks[field](value);
        if (fault) yield { at: document.locate(["metadata", field]), message: `${field} ${quote(value)} ${fault}` };
      }
    },
  },
  {
    id: "kubernetes/metadata",
    severity: "error",
    reason: "The API server refuses malformed labels and annotations, and annotations over 256 KiB.",
    fix: "Correct it. Free text belongs in an annotation's value.",
    *object(manifest) {
      yield* metadataProblems(manifest, ["metadata"]);
      const pod = POD_PATHS[manifest.kind];
      if (pod?.length) yield* metadataProblems(manifest, [...pod, "metadata"]);
    },
  },
  {
    id: "kubernetes/fleetwright-annotation",
    severity: "error",
    reason: "A misspelt safeguard would be no safeguard.",
    fix: `The annotations for git are ${PRUNE_ANNOTATION}, ${CREATE_ONLY_ANNOTATION}, and ${REFERENCE_ANNOTATION} on a ClusterClass.`,
    *object({ object, document }) {
      const known = [
        PRUNE_ANNOTATION,
        CREATE_ONLY_ANNOTATION,
        ...(object.kind === "ClusterClass" ? [REFERENCE_ANNOTATION] : []),
      ];
      for (const [key, value] of Object.entries(object.metadata.annotations ?? {})) {
        if (takesText(key, object)) continue;
        const path = ["metadata", "annotations", key];
        if (known.includes(key) && value !== "false" && value !== "true") {
          yield { at: document.locate(path), message: `${key} must be "false" or "true", not ${quote(value)}` };
        } else if (!known.includes(key) && key.startsWith("fleetwright.")) {
          const fix = didYouMean(key, known);
          yield { at: document.locate(path, "key"), message: `annotation ${key} has no effect`, fix };
        }
      }
    },
  },
  {
    id: "kubernetes/reserved",
    severity: "error",
    reason: "Whoever could write the inventory could have any object deleted.",
    fix: "Use another name or namespace.",
    mandatory: true,
    *target(manifests) {
      for (const { id, kind, object, document } of ["Lease.coordination.k8s.io", "ConfigMap"].flatMap(
        manifests.allOfKind,
      )) {
        const { namespace, name } = object.metadata;
        if (namespace !== SYSTEM_NAMESPACE || (kind === "ConfigMap" && !/^inventory(?:-|$)/.test(name))) continue;
        yield {
          at: document.locate(["metadata", "name"]),
          message: `${id} is fleetwright's own, and git cannot manage it`,
        };
      }
    },
  },
];

/** Whether this is one of our annotations whose value is text, on an object where it means something. */
function takesText(key: string, object: KubeObject): boolean {
  if (key === GENERATED_ANNOTATION) return generatedFields(object).length > 0;
  if (key === ROTATED_ANNOTATION) return object.kind.endsWith("Template");
  return key === OUT_OF_SERVICE && object.kind === "Hardware";
}
