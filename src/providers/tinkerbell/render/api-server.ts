// Configures the API server: the names in its certificate, its audit log and its arguments.

import { compareText } from "../../../lib/collections.ts";
import type { JsonObject } from "../../../lib/json.ts";
import type { Cluster } from "../clusters.ts";
import { admissionExclusions } from "./admission.ts";
import { pathOnHost } from "./bottlerocket.ts";
import { authenticatorFiles, authenticatorMounts, withIdentityArguments } from "./identity.ts";
import { file, named, readOnlyFileMount, yamlText } from "./node-parts.ts";

const AUDIT_POLICY = "/etc/kubernetes/audit-policy.yaml";
const EXCLUSIONS = "/etc/kubernetes/admission-plugin-exclusion-rules.json";
const LOGS = "/var/log/kubernetes";

const AUDIT_ARGUMENTS = {
  "audit-policy-file": AUDIT_POLICY,
  "audit-log-path": `${LOGS}/api-audit.log`,
  "audit-log-maxage": "30",
  "audit-log-maxbackup": "10",
  "audit-log-maxsize": "512",
};

/** Who did what, without the bodies, and without the chatter of probes, events and leases. */
const DEFAULT_AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/version"] },
    {
      level: "None",
      resources: [
        { group: "", resources: ["events"] },
        { group: "coordination.k8s.io", resources: ["leases"] },
      ],
    },
    { level: "Metadata" },
  ],
};

export function apiServer(cluster: Cluster): JsonObject {
  const [group] = cluster.groups;
  const { certSans, apiServerExtraArgs = {}, skipAdmissionForSystemResources: hasExclusions } = group.spec;
  const extra = Object.entries(withIdentityArguments(cluster, apiServerExtraArgs));
  return {
    ...(certSans?.length && { certSANs: certSans }),
    ...(hasExclusions && { extraEnvs: named({ EKS_PATCH_EXCLUSION_RULES_FILE: EXCLUSIONS }) }),
    extraArgs: named({ ...AUDIT_ARGUMENTS, ...Object.fromEntries(extra.sort(([a], [b]) => compareText(a, b))) }),
    extraVolumes: [
      readOnlyFileMount("audit-policy", AUDIT_POLICY, pathOnHost(group, AUDIT_POLICY)),
      { name: "audit-log-dir", hostPath: LOGS, mountPath: LOGS, pathType: "DirectoryOrCreate", readOnly: false },
      ...(hasExclusions ? [readOnlyFileMount("admission-exclusion-rules", EXCLUSIONS, EXCLUSIONS)] : []),
      ...authenticatorMounts(cluster),
    ],
  };
}

export function apiServerFiles(cluster: Cluster): JsonObject[] {
  const { auditPolicyContent, skipAdmissionForSystemResources: hasExclusions } = cluster.groups[0].spec;
  return [
    ...(hasExclusions ? [file(EXCLUSIONS, JSON.stringify(admissionExclusions(), undefined, 2))] : []),
    file(AUDIT_POLICY, auditPolicyContent ?? yamlText(DEFAULT_AUDIT_POLICY)),
    ...authenticatorFiles(cluster),
  ];
}
