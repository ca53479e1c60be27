// Checks a Tanzu manifest by itself, against its class, and against its target.

import { repeats } from "../../../lib/collections.ts";
import { isCidr, overlapsAmong } from "../../../lib/ip.ts";
import type { Path } from "../../../lib/json.ts";
import { isReferenceOnly } from "../../../lib/kube/object.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import type { Manifest } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { CLUSTER_CLASS } from "../../cluster-api/kinds.ts";
import { variableProblems, workerClassProblems } from "../../cluster-api/rules/topology.ts";
import type { Cluster } from "../clusters.ts";
import { poolNameOf, TANZU_CLUSTER, UNSUPPORTED } from "../manifest.ts";
import { PREFIX, SETTINGS } from "../policy.ts";
import { rangesOf } from "../render.ts";
import { info, onCluster } from "./define.ts";

export const SUPERVISORS_CLUSTER = "TanzuKubernetesCluster.run.tanzu.vmware.com";
export const VERSION = /^v(\d+)\.(\d+)(?:\.(\d+))?/;
export const RANGES = ["pods", "services"] as const;

export const clusterRules: Rule[] = [
  {
    ...UNSUPPORTED,
    kinds: [SUPERVISORS_CLUSTER],
    *object({ document }) {
      const message =
        "a TanzuKubernetesCluster of run.tanzu.vmware.com is unsupported: it is applied as a plain object, unchecked";
      yield { at: document.locate(["kind"]), message, fix: "Use a class-based cluster." };
    },
  },
  {
    ...info(
      "wrong-backend",
      "error",
      "Mission Control holds clusters, not Kubernetes objects.",
      "Move the file to a target with a kubeconfig context.",
    ),
    mandatory: true,
    *target({ all }, { target }) {
      if (target.backend !== "tmc") return;
      const isInput = ({ kind, object }: Manifest) =>
        [TANZU_CLUSTER, CLUSTER_CLASS].includes(kind) || isReferenceOnly(object);
      for (const { id, document } of all.filter((each) => !isInput(each)))
        yield {
          at: document.locate(["kind"]),
          message: `${id} cannot be applied to target ${target.name}, whose backend is tmc`,
        };
    },
  },
  onCluster(
    info("setting", "error", "A setting that cannot be read must not pass for its default.", "Correct the annotation."),
    function* ({ meta, manifest }) {
      for (const [key, value] of Object.entries(meta?.annotations ?? {}).filter(([each]) => each.startsWith(PREFIX))) {
        const [setting, at] = [SETTINGS[key], manifest.document.locate(["meta", "annotations", key])];
        if (!setting) yield { at, message: `there is no setting ${key}`, fix: didYouMean(key, Object.keys(SETTINGS)) };
        else if (!setting.pattern.test(value))
          yield { at, message: `${key} must be ${setting.expected}, not ${quote(value)}` };
      }
    },
  ),
  onCluster(
    info(
      "class-elsewhere",
      "warning",
      "Without its class, a cluster's variables and worker classes cannot be checked.",
      'Add a copy of the ClusterClass, annotated fleetwright.dev/reference-only: "true".',
    ),
    function* ({ clusterClass, spec, at }) {
      if (!clusterClass)
        yield {
          at: at("clusterClass"),
          message: `ClusterClass ${spec.topology.clusterClass} is not in the repository`,
        };
    },
  ),
  onCluster(
    info(
      "worker-class",
      "error",
      "A node pool may ask only for what the class offers.",
      "Use one of the class's worker classes.",
    ),
    ({ view }) => workerClassProblems(view),
  ),
  onCluster(
    info(
      "variable",
      "error",
      "A cluster's variables must be defined by its class, and satisfy their schemas there.",
      "Correct the variable.",
    ),
    ({ view }, context) => variableProblems(view, context),
  ),
  onCluster(
    info(
      "defined-twice",
      "error",
      "A manifest becomes a Cluster, and one object cannot have two descriptions.",
      "Keep one of the two.",
    ),
    function* ({ rival, manifest }) {
      if (rival)
        yield {
          at: manifest.document.locate(["fullName", "name"]),
          related: [rival.document.locate(["metadata", "name"])],
          message: `${rival.id} is defined twice: here and in ${rival.file}`,
        };
    },
  ),
  onCluster(
    info("name", "error", "Node pools and variables are known by their names.", "Give each a name of its own."),
    nameProblems,
  ),
  onCluster(
    info("control-plane-size", "error", "Stacked etcd needs an odd number of members.", "Use 1, 3 or 5 replicas."),
    function* ({ spec, at }) {
      const { replicas } = spec.topology.controlPlane;
      if (replicas < 1 || replicas % 2 === 0)
        yield {
          at: at("controlPlane", "replicas"),
          message: `the control plane's replicas must be odd and positive, not ${replicas}`,
        };
    },
  ),
  onCluster(
    info(
      "network",
      "error",
      "Pods and services each need their own valid range. One that is left out has a default.",
      "Write CIDRs such as 172.20.0.0/16 that do not overlap.",
    ),
    function* (cluster) {
      const ranges = RANGES.flatMap((field) =>
        rangesOf(cluster, field).map((cidr, index) => ({
          field,
          cidr,
          at: () => cluster.at("network", field, "cidrBlocks", index),
        })),
      );
      for (const { cidr, at } of ranges.filter((range) => !isCidr(range.cidr)))
        yield { at: at(), message: `${quote(cidr)} is not a CIDR` };
      for (const [inner, outer] of overlapsAmong(ranges)) {
        const written = cluster.spec.topology.network?.[inner.field]?.cidrBlocks?.length ? inner : outer;
        yield { at: written.at(), message: `${inner.cidr} of ${inner.field} overlaps ${outer.cidr} of ${outer.field}` };
      }
    },
  ),
  onCluster(
    info(
      "version",
      "error",
      "A release is chosen by the version's beginning.",
      "Write it like v1.28.8+vmware.1-tkg.2.",
    ),
    function* ({ spec: { topology }, at }) {
      if (!VERSION.test(topology.version))
        yield { at: at("version"), message: `version ${quote(topology.version)} does not begin with vMAJOR.MINOR` };
    },
  ),
  onCluster(
    info(
      "no-counterpart",
      "warning",
      "These are carried out by Mission Control, and a Cluster API Cluster has no such field.",
      "Remove it, and use the class's variables.",
    ),
    function* ({ spec, manifest, at }, { target }) {
      if (target.backend === "tmc") return;
      for (const field of (["proxyName", "imageRegistry"] as const).filter((each) => spec[each]))
        yield {
          at: manifest.document.locate(["spec", field]),
          message: `${field} has no effect on a Kubernetes target`,
        };
      if (spec.topology.coreAddons?.length)
        yield { at: at("coreAddons"), message: "coreAddons has no effect on a Kubernetes target" };
    },
  ),
];

function* nameProblems({ spec: { topology }, at }: Cluster): Iterable<Problem> {
  const pools = topology.nodePools.map((pool, index) => ({
    name: poolNameOf(pool),
    path: ["nodePools", index, pool.info?.name ? "info" : "fullName"],
  }));
  const named = (list: readonly { name: string }[] = [], ...path: Path) =>
    list.map(({ name }, index) => ({ name, path: [...path, index] }));
  const variables = [
    named(topology.variables, "variables"),
    named(topology.controlPlane.overrides, "controlPlane", "overrides"),
    ...topology.nodePools.map(({ spec }, index) => named(spec.overrides, "nodePools", index, "spec", "overrides")),
  ];
  for (const { path } of pools.filter(({ name }) => !name))
    yield { at: at(...path), message: "a node pool needs info.name" };
  for (const list of [pools, ...variables]) {
    for (const [{ name, path }, first] of repeats(list, (each) => each.name || undefined))
      yield {
        at: at(...path, "name"),
        related: [at(...first.path, "name")],
        message: `duplicate ${list === pools ? "node pool" : "variable"} ${name}`,
      };
  }
}
