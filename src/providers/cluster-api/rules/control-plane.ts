// Rules on a KubeadmControlPlane, and on the one that a KubeadmControlPlaneTemplate holds.

import { valueAt } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Manifest } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { CONTROL_PLANE, CONTROL_PLANE_TEMPLATE } from "../kinds.ts";
import { shaped } from "../shape.ts";
import type { ControlPlaneSpec } from "../types.ts";
import { type Fault, problemsAt } from "./fault.ts";

const DEFAULT_AUTHORITY_DAYS = 3650;
const HEALTH_TIMEOUT = "controlPlaneComponentHealthCheckSeconds";

function problemsOf(
  manifest: Manifest,
  check: (spec: ControlPlaneSpec, isTemplate: boolean) => Iterable<Fault>,
): Iterable<Problem> {
  const holder = shaped(manifest);
  const isTemplate = manifest.kind === CONTROL_PLANE_TEMPLATE;
  const root = isTemplate ? ["template", "spec"] : [];
  const spec: unknown = valueAt(holder.json, ...root) ?? {};
  return problemsAt(holder, root, check(spec as ControlPlaneSpec, isTemplate));
}

export const controlPlaneRules: Rule[] = [
  {
    id: "cluster-api/control-plane-size",
    severity: "error",
    reason:
      "Stacked etcd needs an odd number of members, and keeps its quorum through a rollout without surge only from three.",
    fix: "Use 1, 3 or 5 replicas, and a maxSurge of 1.",
    kinds: [CONTROL_PLANE, CONTROL_PLANE_TEMPLATE],
    *object(manifest) {
      if (manifest.kind === CONTROL_PLANE) yield* problemsOf(manifest, replicaFaults);
      yield* problemsOf(manifest, strategyFaults);
    },
  },
  {
    id: "cluster-api/certificate-days",
    severity: "error",
    reason:
      "A certificate cannot outlive its authority, and machines must not be due for renewal from their first day.",
    fix: "Keep certificatesExpiryDays below certificateValidityPeriodDays, and that within the authority's period.",
    kinds: [CONTROL_PLANE, CONTROL_PLANE_TEMPLATE],
    object: (manifest) => problemsOf(manifest, certificateFaults),
  },
  {
    id: "cluster-api/control-plane-timeout",
    severity: "error",
    reason: "Cluster API needs one time limit for the start of all machines of a control plane.",
    fix: `Set ${HEALTH_TIMEOUT} to the same value in initConfiguration and joinConfiguration.`,
    kinds: [CONTROL_PLANE, CONTROL_PLANE_TEMPLATE],
    // v1beta1 has one field for both.
    object: (manifest) => (manifest.object.apiVersion.endsWith("/v1beta1") ? [] : problemsOf(manifest, timeoutFaults)),
  },
];

function* replicaFaults({ replicas = 1, kubeadmConfigSpec }: ControlPlaneSpec): Iterable<Fault> {
  if (replicas <= 0) yield [["replicas"], `replicas must be more than 0, not ${replicas}`];
  else if (replicas % 2 === 0 && !kubeadmConfigSpec?.clusterConfiguration?.etcd?.external)
    yield [["replicas"], `replicas must be odd unless etcd is external, and ${replicas} is even`];
}

function* strategyFaults({ replicas = 1, rollout }: ControlPlaneSpec, isTemplate: boolean): Iterable<Fault> {
  const { type, rollingUpdate: { maxSurge } = {} } = rollout?.strategy ?? {};
  if (!isTemplate && type && type !== "RollingUpdate") {
    const more = { severity: "warning", fix: "Write RollingUpdate, or remove the type." } as const;
    yield [
      ["rollout", "strategy", "type"],
      `strategy ${quote(type)} is ignored: a control plane always uses RollingUpdate`,
      more,
    ];
  }

  const path = ["rollout", "strategy", "rollingUpdate", "maxSurge"];
  const isNumber = /^[+-]?\d+$/.test(String(maxSurge ?? 1));
  const surge = isNumber ? Number(maxSurge ?? 1) : 0;
  if (!isNumber)
    yield [path, `maxSurge ${quote(String(maxSurge))} is no number, and counts as 0`, { severity: "warning" }];
  if (surge !== 0 && surge !== 1) yield [path, `maxSurge must be 0 or 1, not ${surge}`];
  if (surge === 0 && !isTemplate && replicas < 3) yield [path, "maxSurge 0 needs at least 3 replicas"];
}

function* certificateFaults({ kubeadmConfigSpec, rollout }: ControlPlaneSpec, isTemplate: boolean): Iterable<Fault> {
  const { certificateValidityPeriodDays: days, caCertificateValidityPeriodDays: limit = DEFAULT_AUTHORITY_DAYS } =
    kubeadmConfigSpec?.clusterConfiguration ?? {};
  if (!days) return;
  // The webhook passes over a template without a strategy, and a patch may still mend it.
  const more = isTemplate && !rollout?.strategy ? ({ severity: "warning" } as const) : {};
  if (days > limit) {
    const path = ["kubeadmConfigSpec", "clusterConfiguration", "certificateValidityPeriodDays"];
    yield [path, `certificateValidityPeriodDays ${days} is more than the authority's ${limit}`, more];
  }
  const renewal = rollout?.before?.certificatesExpiryDays ?? 0;
  if (renewal >= days) {
    const message = `certificatesExpiryDays ${renewal} must be less than certificateValidityPeriodDays ${days}`;
    yield [["rollout", "before", "certificatesExpiryDays"], message, more];
  }
}

function* timeoutFaults({ kubeadmConfigSpec }: ControlPlaneSpec): Iterable<Fault> {
  const init = kubeadmConfigSpec?.initConfiguration?.timeouts?.[HEALTH_TIMEOUT];
  const join = kubeadmConfigSpec?.joinConfiguration?.timeouts?.[HEALTH_TIMEOUT];
  if (init === join) return;
  yield [
    ["kubeadmConfigSpec", init === undefined ? "joinConfiguration" : "initConfiguration", "timeouts", HEALTH_TIMEOUT],
    `${HEALTH_TIMEOUT} is ${init ?? "not set"} in initConfiguration, but ${join ?? "not set"} in joinConfiguration`,
  ];
}
