// Checks what EKS Anywhere hands to the kubelet. A mistake there shows only after the server has been wiped.

import { formatPath, type JsonObject, objectAt, type Path } from "../../../lib/json.ts";
import { checkLabelKey, checkLabelValue } from "../../../lib/kube/names.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { isRefusedByKubelet } from "../../shared/node-labels.ts";
import { type Cluster, type Config, configOf } from "../clusters.ts";
import { MACHINE_CONFIG } from "../kinds.ts";
import { isBottlerocket } from "../render/bottlerocket.ts";
import { CORE_REGISTRY } from "../render/mirror.ts";
import { error, onCluster, warning } from "./define.ts";
import { KUBELET_FIELDS } from "./kubelet-fields.ts";
import { kubeletFaults } from "./kubelet-values.ts";

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const BOTTLEROCKET_KUBELET = ["hostOSConfiguration", "bottlerocketConfiguration", "kubernetes"];

export const nodeRules: Rule[] = [
  onCluster(
    error(
      "node-label",
      "A group's labels become the kubelet's --node-labels, and it exits if one is in a domain that Kubernetes reserves.",
      "Use a domain of your own, or node.kubernetes.io. Set a role with `kubectl label` once the node has joined.",
    ),
    function* ({ groups, manifest }) {
      for (const { spec, path, name } of groups) {
        for (const label of Object.keys(spec.labels ?? {}).filter(isRefusedByKubelet)) {
          yield {
            at: manifest.document.locate(["spec", ...path, "labels", label], "key"),
            message: `the kubelet refuses the reserved label ${label}, so no node of ${name} would start`,
          };
        }
      }
    },
  ),
  onCluster(error("node-taint", "A node cannot register with such a taint.", "Correct the taint."), taintProblems),
  onCluster(
    error(
      "kubelet",
      "A kubelet with an unknown setting would not start, and Cluster API sets providerID itself.",
      "Remove the field.",
    ),
    unknownSettings,
  ),
  {
    ...onCluster(
      error(
        "kubelet-value",
        "The kubelet reads its settings only once the server has been installed.",
        "Correct the value.",
      ),
      (cluster) =>
        cluster.groups.flatMap(({ spec, path }) =>
          valueProblems(cluster, [...path, "kubeletConfiguration"], spec.kubeletConfiguration ?? {}),
        ),
    ),
    kinds: [MACHINE_CONFIG],
    object: (manifest) =>
      valueProblems(configOf(manifest), BOTTLEROCKET_KUBELET, objectAt(manifest.object.spec, ...BOTTLEROCKET_KUBELET)),
  },
  onCluster(
    warning(
      "ignored-by-bottlerocket",
      "EKS Anywhere accepts the setting, and does not pass it to Bottlerocket on bare metal.",
      "Remove it.",
    ),
    ignoredSettings,
  ),
];

function* taintProblems({ groups, at }: Cluster): Iterable<Problem> {
  for (const { spec, path } of groups) {
    for (const [index, { key, value = "", effect }] of (spec.taints ?? []).entries()) {
      const where = (field: string) => at(...path, "taints", index, field);
      const [keyFault, valueFault] = [checkLabelKey(key), checkLabelValue(value)];
      if (keyFault) yield { at: where("key"), message: `the taint's key ${quote(key)} ${keyFault}` };
      if (valueFault) yield { at: where("value"), message: `the taint's value ${quote(value)} ${valueFault}` };
      if (!EFFECTS.includes(effect))
        yield {
          at: where("effect"),
          message: `a taint's effect must be one of ${EFFECTS.join(", ")}, not ${quote(effect)}`,
          fix: didYouMean(effect, EFFECTS),
        };
    }
  }
}

function* unknownSettings({ groups, manifest }: Cluster): Iterable<Problem> {
  for (const { spec, path } of groups) {
    for (const key of Object.keys(spec.kubeletConfiguration ?? {})) {
      const at = () => manifest.document.locate(["spec", ...path, "kubeletConfiguration", key], "key");
      if (key === "providerID") yield { at: at(), message: "kubeletConfiguration cannot set providerID" };
      if (KUBELET_FIELDS.has(key)) continue;
      yield {
        at: at(),
        message: `unknown field ${quote(key)} in kubeletConfiguration`,
        fix: didYouMean(key, KUBELET_FIELDS.keys()),
      };
    }
  }
}

function valueProblems({ at }: Config<unknown>, base: Path, settings: JsonObject): Problem[] {
  return kubeletFaults(settings).map(({ path, fault, fix, isDoubt }) => ({
    at: at(...base, ...path),
    message: `the kubelet's ${formatPath(path)} ${fault}`,
    fix,
    ...(isDoubt && { severity: "warning" }),
  }));
}

function* ignoredSettings({ spec, groups, at }: Cluster): Iterable<Problem> {
  const affected = groups.filter(isBottlerocket);
  for (const { path } of affected.filter((group) => group.spec.kubeletConfiguration)) {
    yield {
      at: at(...path, "kubeletConfiguration"),
      message: "kubeletConfiguration has no effect on Bottlerocket",
      fix: `Move it to ${BOTTLEROCKET_KUBELET.join(".")} of the machine config.`,
    };
  }
  if (affected.length === 0) return;
  const { insecureSkipVerify, ociNamespaces = [] } = spec.registryMirrorConfiguration ?? {};
  if (insecureSkipVerify)
    yield {
      at: at("registryMirrorConfiguration", "insecureSkipVerify"),
      message: "insecureSkipVerify has no effect on Bottlerocket's nodes",
      fix: "Give the mirror's certificate in caCertContent.",
    };
  for (const [index, { registry }] of ociNamespaces.entries()) {
    if (registry === CORE_REGISTRY || registry === "") continue;
    yield {
      at: at("registryMirrorConfiguration", "ociNamespaces", index, "registry"),
      message: `Bottlerocket's nodes use the mirror only for ${CORE_REGISTRY}, and not for ${quote(registry)}`,
    };
  }
}
