// Rules on an edit to one object: the fields that may not change, and those whose change has no effect.

import { type Json, objectAt, type Path, sameJson, stringAt, valueAt } from "../../../lib/json.ts";
import { withField } from "../../../lib/json-pointer.ts";
import { compareVersions, parseLooseVersion } from "../../../lib/versions.ts";
import type { Manifest } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { CLUSTER, CONTROL_PLANE, CONTROL_PLANE_TEMPLATE, HEALTH_CHECK, MACHINE_SET, WORKERS } from "../kinds.ts";
import { comparableConfig } from "../kubeadm.ts";
import { plain, shaped } from "../shape.ts";
import type { ClusterSpec } from "../types.ts";

const CONFIGURATION = ["kubeadmConfigSpec", "clusterConfiguration"];
const IMMUTABLE_FIELDS = [
  ["clusterName"],
  [...CONFIGURATION, "controlPlaneEndpoint"],
  [...CONFIGURATION, "certificatesDir"],
  [...CONFIGURATION, "caCertificateValidityPeriodDays"],
];
const ADOPT_TOPOLOGY = "unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check";
/** Older versions of Cluster API wrote this into each control plane template. */
const FORMER_STRATEGY = { type: "RollingUpdate", rollingUpdate: { maxSurge: 1 } };
export const NEW_NAME = "Copy the template under a new name, change the copy, and point the reference at it.";

/** Whether a field of the converted spec says something else than it did. */
export function differs(now: Manifest, before: Manifest, ...path: Path): boolean {
  const [a, b] = [now, before].map((each): Json => valueAt(plain(shaped(each).json), ...path) || null);
  return !sameJson(a, b);
}

export const editRules: Rule[] = [
  {
    id: "cluster-api/immutable",
    refused: "always",
    severity: "error",
    reason: "Cluster API refuses to change these fields of an existing object.",
    fix: "Keep the old value, or make a new object under another name.",
    kinds: [CLUSTER, CONTROL_PLANE, HEALTH_CHECK, MACHINE_SET, ...WORKERS],
    *edit(manifest, before) {
      const { at, field } = shaped(manifest);
      if (manifest.kind === CLUSTER) yield* clusterEdits(manifest, before);
      if (manifest.kind === CONTROL_PLANE)
        yield* [...etcdEdits(manifest, before), ...removedSections(manifest, before)];
      for (const path of IMMUTABLE_FIELDS.filter((each) => differs(manifest, before, ...each))) {
        yield { at: at(...path), message: `${field(...path)} is immutable` };
      }
    },
  },
  {
    id: "cluster-api/dns-lowered",
    refused: "always",
    severity: "error",
    reason: "CoreDNS cannot be migrated to an older version.",
    fix: "Keep the tag, or manage CoreDNS yourself with the annotation controlplane.cluster.x-k8s.io/skip-coredns.",
    kinds: [CONTROL_PLANE],
    *edit(manifest, before) {
      const path = [...CONFIGURATION, "dns", "imageTag"];
      const [to, from] = [manifest, before].map((each) => stringAt(shaped(each).json, ...path));
      const [now, old] = [to, from].map(parseLooseVersion);
      const { annotations, at } = shaped(manifest);
      if (!now || !old || compareVersions(now, old) >= 0 || "controlplane.cluster.x-k8s.io/skip-coredns" in annotations)
        return;
      yield { at: at(...path), message: `dns.imageTag is lowered from ${from} to ${to}`, to };
    },
  },
  {
    id: "cluster-api/control-plane-template-edited",
    refused: "always",
    severity: "error",
    reason: "A KubeadmControlPlaneTemplate is immutable.",
    fix: NEW_NAME,
    kinds: [CONTROL_PLANE_TEMPLATE],
    *edit(manifest, before) {
      if (isSameControlPlane(manifest, before)) return;
      const { name, at } = shaped(manifest);
      yield {
        at: at("template", "spec"),
        message: `template ${name} is immutable, and needs a new name for this change`,
      };
    },
  },
  {
    id: "cluster-api/machine-template-edited",
    severity: "warning",
    reason: "Most infrastructure providers refuse to change a machine template, and no machine is replaced for it.",
    fix: NEW_NAME,
    *edit(manifest, before) {
      if (
        !manifest.kind.endsWith("MachineTemplate.infrastructure.cluster.x-k8s.io") ||
        !differs(manifest, before, "template", "spec")
      )
        return;
      const { name, at } = shaped(manifest);
      yield {
        at: at("template", "spec"),
        message: `machine template ${name} is edited in place: it is probably immutable, and nothing rolls without a new name`,
      };
    },
  },
  {
    id: "cluster-api/network-changed",
    severity: "warning",
    reason: "The edit is accepted, but a running cluster cannot follow it.",
    fix: "Keep the old value, or build a new cluster.",
    kinds: [CLUSTER],
    *edit(manifest, before) {
      for (const name of ["clusterNetwork", "controlPlaneEndpoint"].filter((each) => differs(manifest, before, each))) {
        yield { at: shaped(manifest).at(name), message: `${name} of an existing cluster is changed` };
      }
    },
  },
];

function* clusterEdits(manifest: Manifest, before: Manifest): Iterable<Problem> {
  const [now, old] = [shaped<ClusterSpec>(manifest), shaped<ClusterSpec>(before)];
  // Once a topology owns the cluster, the controller writes the two references.
  const fields = now.spec.topology ? [] : (["topology", "controlPlaneRef", "infrastructureRef"] as const);
  for (const name of fields.filter((each) => old.spec[each] && !now.spec[each])) {
    yield { at: now.at(), message: `${name} cannot be removed from an existing Cluster` };
  }
  if (now.spec.topology && !old.spec.topology && !(ADOPT_TOPOLOGY in now.annotations)) {
    yield {
      at: now.at("topology"),
      message: "topology cannot be added to an existing Cluster",
      fix: `To migrate on purpose, annotate it with ${ADOPT_TOPOLOGY}.`,
    };
  }
}

function isSameControlPlane(manifest: Manifest, before: Manifest): boolean {
  const [now = {}, old = {}] = [manifest, before].map((each) => {
    const spec = objectAt(shaped(each).json, "template", "spec");
    return plain({ ...spec, kubeadmConfigSpec: comparableConfig(objectAt(spec, "kubeadmConfigSpec")) });
  });
  const strategy = ["rollout", "strategy"];
  const dropsDefault = !valueAt(now, ...strategy) && sameJson(valueAt(old, ...strategy), FORMER_STRATEGY);
  return sameJson(dropsDefault ? withField(now, strategy, FORMER_STRATEGY) : now, old);
}

/** The webhook lists the fields that may change. It takes the loss of a whole section for a change that is not listed. */
function* removedSections(manifest: Manifest, before: Manifest): Iterable<Problem> {
  const [now, old] = [manifest, before].map((each) => objectAt(plain(shaped(each).json), "kubeadmConfigSpec"));
  const sections = ["clusterConfiguration", "initConfiguration", "joinConfiguration"];
  const isEmptied = Object.keys(now ?? {}).length === 0 && Object.keys(old ?? {}).length > 0;
  for (const name of isEmptied ? ["kubeadmConfigSpec"] : sections.filter((each) => old?.[each] && !now?.[each])) {
    yield {
      at: shaped(manifest).at("kubeadmConfigSpec"),
      message: `${name} cannot be removed as a whole from an existing control plane`,
      fix: "Keep at least one of its fields, if need be with its default value.",
      // Older versions wrote defaults into these sections, which then keep them in place.
      ...(manifest.object.apiVersion.endsWith("/v1beta1") && { severity: "warning" }),
    };
  }
}

function* etcdEdits(manifest: Manifest, before: Manifest): Iterable<Problem> {
  const [now, old] = [manifest, before].map((each) =>
    valueAt(shaped(each).json, ...CONFIGURATION, "etcd", "external") ? "external" : "local",
  );
  if (now !== old)
    yield { at: shaped(manifest).at(...CONFIGURATION, "etcd"), message: `etcd cannot switch from ${old} to ${now}` };
}
