// Rules on the versions, durations, names and labels of any Cluster API object, and on a Cluster by itself.

import { isCidr, rangesOverlap } from "../../../lib/ip.ts";
import { formatPath, stringAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkLabelValue } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import { parseLooseVersion, parseVersion } from "../../../lib/versions.ts";
import type { Rule } from "../../../model/provider.ts";
import { metadataProblems } from "../../../validate/metadata.ts";
import { ALL_KINDS, CLUSTER, CLUSTER_PARTS, MACHINE_DEPLOYMENT } from "../kinds.ts";
import { toSeconds } from "../moves.ts";
import { convert, originOf, shaped } from "../shape.ts";
import { ENTRIES } from "../topology.ts";
import type { ClusterSpec } from "../types.ts";

const VERSIONS = ["/version", "/template/spec/version", "/topology/version", "/kubernetesVersions/*"];
const TEMPLATE_METADATA = ["/template", "/machineTemplate", "/template/spec/machineTemplate", ...ENTRIES].map(
  (holder) => `${holder}/metadata`,
);
const UPGRADE_CONCURRENCY = "topology.cluster.x-k8s.io/upgrade-concurrency";

export const objectRules: Rule[] = [
  {
    id: "cluster-api/version",
    severity: "error",
    reason: "Cluster API needs a full semantic version.",
    fix: "Write all three numbers, such as v1.33.4.",
    kinds: ALL_KINDS,
    *object(manifest) {
      const { json, at, field } = shaped(manifest);
      for (const path of findFields(json, VERSIONS)) {
        const version = stringAt(json, ...path) ?? "";
        const isLeftOut = version === "" && path[0] === "template";
        if (parseVersion(version) || isLeftOut) continue;
        // A class may list v1.33, although no cluster can then choose it.
        const isAccepted = path[0] === "kubernetesVersions" && parseLooseVersion(version);
        yield {
          at: at(...path),
          message: `${field(...path)} ${quote(version)} is not a full semantic version`,
          ...(isAccepted && { severity: "warning" }),
        };
      }
    },
  },
  {
    id: "cluster-api/duration",
    severity: "error",
    reason:
      "The v1beta1 schema takes any text for a duration, but a controller that meets a bad one stops reading the whole kind.",
    fix: "Write it with the units h, m and s, such as 90s or 1h30m.",
    kinds: ALL_KINDS,
    *object({ object, document }) {
      const conversion = convert(object);
      for (const [index, { from, as }] of conversion.moved.entries()) {
        const path = as === "seconds" ? originOf(conversion, from, index) : undefined;
        const text = path && stringAt(object, ...path);
        if (!path || text === undefined || toSeconds(text) !== undefined) continue;
        yield { at: document.locate(path), message: `${formatPath(path)} ${quote(text)} is not a duration` };
      }
    },
  },
  {
    id: "cluster-api/template-metadata",
    severity: "error",
    reason: "A template's labels and annotations end up on machines, and must be valid there.",
    fix: "Correct the label or annotation.",
    kinds: ALL_KINDS,
    *object(manifest) {
      const { json, written } = shaped(manifest);
      for (const path of findFields(json, TEMPLATE_METADATA)) yield* metadataProblems(manifest, written(...path));
    },
  },
  {
    id: "cluster-api/name",
    severity: "error",
    reason: "The names of clusters and worker pools are used as label values.",
    fix: "Choose a name of at most 63 characters.",
    kinds: [CLUSTER, ...CLUSTER_PARTS],
    *object(manifest) {
      const { json, written } = shaped(manifest);
      const paths = findFields(json, ["/clusterName", "/topology/workers/*/*/name"]).map((each) => written(...each));
      if (manifest.kind === CLUSTER || manifest.kind === MACHINE_DEPLOYMENT) paths.push(["metadata", "name"]);
      for (const path of paths) {
        const name = stringAt(manifest.object, ...path) ?? "";
        const fault = checkLabelValue(name);
        if (fault)
          yield {
            at: manifest.document.locate(path),
            message: `name ${quote(name)} is no valid label value: it ${fault}`,
          };
      }
    },
  },
  {
    id: "cluster-api/cluster",
    severity: "error",
    reason: "Cluster API refuses a Cluster that describes nothing, or whose settings it cannot read.",
    fix: "Correct the Cluster.",
    kinds: [CLUSTER],
    *object(manifest) {
      const { spec, annotations, at } = shaped<ClusterSpec>(manifest);
      if (!spec.controlPlaneRef && !spec.infrastructureRef && !spec.topology) {
        yield { at: at(), message: "a Cluster needs at least one of controlPlaneRef, infrastructureRef and topology" };
      }
      const concurrency = annotations[UPGRADE_CONCURRENCY];
      if (concurrency === undefined || !spec.topology || (/^\+?\d+$/.test(concurrency) && Number(concurrency) >= 1))
        return;
      const message = `${UPGRADE_CONCURRENCY} must be an integer of at least 1, not ${quote(concurrency)}`;
      yield { at: manifest.document.locate(["metadata", "annotations", UPGRADE_CONCURRENCY]), message };
    },
  },
  {
    id: "cluster-api/network",
    severity: "error",
    reason: "Pods and services each need their own valid range.",
    fix: "Write CIDRs such as 192.168.0.0/16 that do not overlap.",
    kinds: [CLUSTER],
    *object(manifest) {
      const { spec, at } = shaped<ClusterSpec>(manifest);
      const pods = spec.clusterNetwork?.pods?.cidrBlocks ?? [];
      for (const use of ["pods", "services"] as const) {
        for (const [index, block] of (spec.clusterNetwork?.[use]?.cidrBlocks ?? []).entries()) {
          const overlapping = use === "services" && pods.find((other) => rangesOverlap(block, other));
          const fault = isCidr(block) ? overlapping && `overlaps the pod range ${overlapping}` : "is not a CIDR";
          if (fault)
            yield {
              at: at("clusterNetwork", use, "cidrBlocks", index),
              message: `the range ${quote(block)} for ${use} ${fault}`,
            };
        }
      }
    },
  },
];
