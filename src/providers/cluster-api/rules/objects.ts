import { repeats } from "../../../lib/collections.ts";
import { isCidr, rangesOverlap } from "../../../lib/ip.ts";
import { formatPath, type Json, listAt, type Path, stringAt, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkLabelValue } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import { parseLooseVersion, parseVersion } from "../../../lib/versions.ts";
import type { Rule } from "../../../model/provider.ts";
import { metadataProblems } from "../../../validate/metadata.ts";
import {
  ALL_KINDS,
  CLUSTER,
  CONTROL_PLANE,
  KUBEADM_CONFIG,
  KUBEADM_CONFIG_TEMPLATE,
  KUBEADM_KINDS,
  MACHINE_DEPLOYMENT,
} from "../kinds.ts";
import { toSeconds } from "../moves.ts";
import { convert, originOf, shaped } from "../shape.ts";
import type { ClusterSpec, ControlPlaneSpec, KubeadmSpec } from "../types.ts";

const VERSIONS = ["/version", "/template/spec/version", "/topology/version", "/kubernetesVersions/*"];
const TEMPLATE_METADATA = [
  "/template",
  "/machineTemplate",
  "/template/spec/machineTemplate",
  "/controlPlane",
  "/workers/*/*",
  "/topology/controlPlane",
  "/topology/workers/*/*",
].map((holder) => `${holder}/metadata`);
const ARGUMENT_LISTS = [
  "/clusterConfiguration/*/extraArgs",
  "/clusterConfiguration/etcd/local/extraArgs",
  "/*/nodeRegistration/kubeletExtraArgs",
];
const UPGRADE_CONCURRENCY = "topology.cluster.x-k8s.io/upgrade-concurrency";

function kubeadmPath(kind: string): string[] {
  if (kind === KUBEADM_CONFIG || kind === KUBEADM_CONFIG_TEMPLATE)
    return kind === KUBEADM_CONFIG ? [] : ["template", "spec"];
  return kind === CONTROL_PLANE ? ["kubeadmConfigSpec"] : ["template", "spec", "kubeadmConfigSpec"];
}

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
        if (!parseVersion(version))
          yield { at: at(...path), message: `${field(...path)} ${quote(version)} is not a full semantic version` };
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
    id: "cluster-api/naming-template",
    severity: "error",
    reason: "Without a random part, all machines would get one name.",
    fix: "Add {{ .random }} to the template.",
    kinds: ALL_KINDS,
    *object(manifest) {
      const { json, at, field } = shaped(manifest);
      for (const path of findFields(json, ["/machineNaming/template", "/template/spec/machineNaming/template"])) {
        const template = stringAt(json, ...path);
        if (template && !template.includes("{{ .random }}"))
          yield { at: at(...path), message: `${field(...path)} lacks {{ .random }}` };
      }
    },
  },
  {
    id: "cluster-api/name",
    severity: "error",
    reason: "The names of clusters and worker pools are used as label values.",
    fix: "Choose a name of at most 63 characters.",
    kinds: [CLUSTER, MACHINE_DEPLOYMENT],
    *object(manifest) {
      const { json, written } = shaped(manifest);
      for (const path of [
        ["metadata", "name"],
        ...findFields(json, ["/topology/workers/*/*/name"]).map((each) => written(...each)),
      ]) {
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
      if (concurrency === undefined || (/^\+?\d+$/.test(concurrency) && Number(concurrency) >= 1)) return;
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
  {
    id: "cluster-api/control-plane-size",
    severity: "error",
    reason:
      "Stacked etcd needs an odd number of members, and keeps its quorum through a rollout without surge only from three.",
    fix: "Use 1, 3 or 5 replicas, and a maxSurge of 1.",
    kinds: [CONTROL_PLANE],
    *object(manifest) {
      const { spec, at } = shaped<ControlPlaneSpec>(manifest);
      const { replicas = 1, kubeadmConfigSpec, rollout } = spec;
      if (replicas <= 0) yield { at: at("replicas"), message: `replicas must be more than 0, not ${replicas}` };
      else if (replicas % 2 === 0 && !kubeadmConfigSpec?.clusterConfiguration?.etcd?.external) {
        yield { at: at("replicas"), message: `replicas must be odd unless etcd is external, and ${replicas} is even` };
      }
      const surge = String(rollout?.strategy?.rollingUpdate?.maxSurge ?? 1);
      const fault =
        surge === "0" ? replicas < 3 && "0 needs at least 3 replicas" : surge !== "1" && `must be 0 or 1, not ${surge}`;
      if (fault) yield { at: at("rollout", "strategy", "rollingUpdate", "maxSurge"), message: `maxSurge ${fault}` };
    },
  },
  {
    id: "cluster-api/kubeadm",
    severity: "error",
    reason: "The kubeadm webhooks refuse settings that contradict each other.",
    fix: "Keep one of the two, or correct the value.",
    kinds: KUBEADM_KINDS,
    *object(manifest) {
      const { json, at } = shaped(manifest);
      const root = kubeadmPath(manifest.kind);
      const config = valueAt(json, ...root) ?? {};
      for (const [path, message] of [...contradictions(config as KubeadmSpec), ...repeatedArguments(config)])
        yield { at: at(...root, ...path), message };
    },
  },
];

type Fault = [path: Path, message: string];

function* contradictions({
  files = [],
  users = [],
  clusterConfiguration: { etcd, dns } = {},
}: KubeadmSpec): Iterable<Fault> {
  for (const [[index, file]] of repeats(files.entries(), ([, { path }]) => path))
    yield [["files", index, "path"], `duplicate file path ${quote(file.path)}`];
  for (const [index, file] of files.entries()) {
    if (file.content && file.contentFrom)
      yield [["files", index, "contentFrom"], `file ${quote(file.path)} has both content and contentFrom`];
  }
  for (const [index, user] of users.entries()) {
    if (user.passwd && user.passwdFrom)
      yield [["users", index, "passwdFrom"], "the user has both passwd and passwdFrom"];
  }
  if (etcd?.local && etcd.external)
    yield [["clusterConfiguration", "etcd", "external"], "etcd cannot be both local and external"];
  if (dns?.imageTag && !parseLooseVersion(dns.imageTag.replace("_", "+"))) {
    yield [["clusterConfiguration", "dns", "imageTag"], `dns.imageTag ${quote(dns.imageTag)} is not a version`];
  }
}

function* repeatedArguments(config: Json): Iterable<Fault> {
  for (const path of findFields(config, ARGUMENT_LISTS)) {
    for (const [[index, argument]] of repeats(listAt(config, ...path).entries(), ([, each]) =>
      stringAt(each, "name"),
    )) {
      yield [
        [...path, index, "name"],
        `${path.at(-1)} names must be unique, and ${stringAt(argument, "name")} is a duplicate`,
      ];
    }
  }
}
