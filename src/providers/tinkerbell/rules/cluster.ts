// Checks a cluster's own settings: its name, version, control plane and network.

import { load } from "js-yaml";
import { isAddress, isCidr, rangesOverlap } from "../../../lib/ip.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import { parseVersion } from "../../../lib/versions.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { type Cluster, isRenderedMode } from "../clusters.ts";
import { error, onCluster, warning } from "./define.ts";
import { GITOPS_KINDS, IDENTITY_KINDS } from "./references.ts";
import { mirrorProblems, proxyProblems } from "./registries.ts";

const CONTROL_PLANE = "controlPlaneConfiguration";
const NEWEST_MINOR = 36;
const LONGEST_NAME = 35;

export const clusterRules: Rule[] = [
  onCluster(
    error(
      "name",
      "EKS Anywhere builds longer names from a cluster's.",
      "Use 2 to 35 letters, digits and '-', starting with a letter.",
    ),
    function* ({ name, manifest }) {
      if (/^[a-zA-Z][a-zA-Z0-9-]+$/.test(name) && name.length <= LONGEST_NAME) return;
      const fault =
        name.length > LONGEST_NAME ? `is longer than ${LONGEST_NAME} characters` : "is not valid for a cluster";
      yield { at: manifest.document.locate(["metadata", "name"]), message: `name ${quote(name)} ${fault}` };
    },
  ),

  onCluster(
    error(
      "version",
      "EKS Anywhere names Kubernetes by major and minor, and has no 1.20 for bare metal.",
      'Write a version such as "1.33".',
    ),
    function* ({ groups, at }) {
      for (const { version, path, isControlPlane } of groups.filter(
        (group) => group.isControlPlane || group.spec.kubernetesVersion,
      )) {
        const where = () => at(...(isControlPlane ? [] : path), "kubernetesVersion");
        const minor = Number(/^1\.(\d+)$/.exec(version)?.[1]);
        if (!(minor > 0) || minor === 20)
          yield { at: where(), message: `kubernetesVersion ${quote(version)} is not supported` };
        else if (minor > NEWEST_MINOR)
          yield {
            at: where(),
            severity: "warning",
            message: `kubernetesVersion ${version} is newer than any that fleetwright knows`,
          };
      }
    },
  ),

  onCluster(
    error(
      "control-plane",
      "Stacked etcd needs an odd number of members, behind one endpoint.",
      "Give the control plane an endpoint, and 1, 3 or 5 machines.",
    ),
    function* (cluster) {
      const {
        spec,
        at,
        groups: [{ count, spec: own }],
      } = cluster;
      if (!own.endpoint?.host)
        yield { at: at(CONTROL_PLANE, "endpoint", "host"), message: "the control plane needs endpoint.host" };
      if (count <= 0 || count % 2 === 0)
        yield {
          at: at(CONTROL_PLANE, "count"),
          message: `the control plane's count must be positive and odd, not ${count}`,
        };
      for (const field of ["externalEtcdConfiguration", "etcdEncryption"] as const) {
        if (spec[field]) yield { at: at(field), message: `${field} is not supported on bare metal`, fix: "Remove it." };
      }
    },
  ),

  onCluster(
    warning("control-plane-size", "One machine has no redundancy, and more than five slow etcd down.", "Use 3 or 5."),
    function* ({ at, groups: [{ count }] }) {
      if (count % 2 === 1 && count !== 3 && count !== 5)
        yield { at: at(CONTROL_PLANE, "count"), message: `the control plane's count is ${count}, not 3 or 5` };
    },
  ),

  onCluster(
    error(
      "network",
      "A cluster has one pod range and one service range, and each node gets a part of the pod range.",
      "Correct clusterNetwork.",
    ),
    function* ({ spec, at }) {
      const network = spec.clusterNetwork ?? {};
      for (const use of ["pods", "services"] as const) {
        const [block = "", ...more] = network[use]?.cidrBlocks ?? [];
        if (more.length > 0 || !block)
          yield { at: at("clusterNetwork", use, "cidrBlocks"), message: `${use} needs exactly one CIDR block` };
        else if (!isCidr(block))
          yield {
            at: at("clusterNetwork", use, "cidrBlocks", 0),
            message: `the ${use} range ${quote(block)} is not a CIDR`,
          };
      }
      const [pods = "", services = ""] = [network.pods?.cidrBlocks?.[0], network.services?.cidrBlocks?.[0]];
      if (rangesOverlap(pods, services))
        yield {
          at: at("clusterNetwork", "services", "cidrBlocks", 0),
          message: `the service range ${services} overlaps the pod range ${pods}`,
        };
      const mask = network.nodes?.cidrMaskSize ?? 24;
      const bits = mask - Number(pods.split("/")[1]);
      if (!isCidr(pods) || (bits >= 1 && bits <= 16)) return;
      const where = network.nodes
        ? at("clusterNetwork", "nodes", "cidrMaskSize")
        : at("clusterNetwork", "pods", "cidrBlocks", 0);
      yield {
        at: where,
        message: `the node mask (cidrMaskSize ${mask}) must be 1 to 16 bits longer than the pod range ${pods}`,
      };
    },
  ),

  onCluster(error("cni", "Bare-metal clusters run Cilium.", "Correct clusterNetwork.cniConfig.cilium."), cniProblems),

  onCluster(
    error("cluster-setting", "EKS Anywhere refuses a cluster with this setting.", "Correct the setting."),
    function* (cluster) {
      yield* certificateProblems(cluster);
      yield* proxyProblems(cluster);
      yield* mirrorProblems(cluster);
      yield* referenceProblems(cluster);
    },
  ),

  onCluster(
    warning(
      "api-server-arguments",
      "EKS Anywhere takes apiServerExtraArgs only with a feature switch.",
      "Set API_SERVER_EXTRA_ARGS_ENABLED=true on its controller.",
    ),
    function* ({ at, groups }, { target }) {
      const isSet = Object.keys(groups[0].spec.apiServerExtraArgs ?? {}).length > 0;
      if (isSet && !isRenderedMode(target))
        yield { at: at(CONTROL_PLANE, "apiServerExtraArgs"), message: "apiServerExtraArgs needs a feature switch" };
    },
  ),
];

function* cniProblems({ spec: { clusterNetwork: { cni, cniConfig } = {} }, at }: Cluster): Iterable<Problem> {
  const cilium = cniConfig?.cilium ?? (cni === "cilium" || cni === "cilium-enterprise" ? {} : undefined);
  if (!cilium || cniConfig?.kindnetd)
    yield { at: at("clusterNetwork", cni ? "cni" : "cniConfig"), message: "the CNI must be cilium, and only that" };
  const where = (field: string) => at("clusterNetwork", "cniConfig", "cilium", field);
  const { policyEnforcementMode: mode, skipUpgrade, routingMode, ipv4NativeRoutingCIDR } = cilium ?? {};
  if (mode && !["default", "always", "never"].includes(mode))
    yield {
      at: where("policyEnforcementMode"),
      message: `policyEnforcementMode must be default, always or never, not ${quote(mode)}`,
    };
  if (mode && skipUpgrade)
    yield {
      at: where("policyEnforcementMode"),
      message: "policyEnforcementMode cannot be set together with skipUpgrade",
    };
  if (routingMode === "direct" && !ipv4NativeRoutingCIDR)
    yield { at: where("routingMode"), message: "routingMode direct needs ipv4NativeRoutingCIDR" };
}

function isYaml(text: string): boolean {
  try {
    return typeof load(text) === "object";
  } catch {
    return false;
  }
}

function* certificateProblems({ spec, at, groups: [{ spec: own }] }: Cluster): Iterable<Problem> {
  for (const [index, name] of (own.certSans ?? []).entries()) {
    if (isAddress(name) || !checkDnsSubdomain(name.toLowerCase().replace(/^\*\./, ""))) continue;
    yield {
      at: at(CONTROL_PLANE, "certSans", index),
      message: `certSans entry ${quote(name)} is neither an IP address nor a domain name`,
    };
  }
  if (own.auditPolicyContent && !isYaml(own.auditPolicyContent))
    yield { at: at(CONTROL_PLANE, "auditPolicyContent"), message: "auditPolicyContent is not a valid YAML map" };
  for (const flag of Object.keys(own.apiServerExtraArgs ?? {}).filter((name) => name.startsWith("-"))) {
    const message = `kubeadm adds the dashes of ${flag} itself, so the API server would not start`;
    yield { at: at(CONTROL_PLANE, "apiServerExtraArgs", flag), message, severity: "warning", fix: "Leave them out." };
  }
  if (spec.podIamConfig?.serviceAccountIssuer === "")
    yield { at: at("podIamConfig", "serviceAccountIssuer"), message: "podIamConfig needs a serviceAccountIssuer" };
}

function* referenceProblems({ spec, at, isSelfManaged }: Cluster): Iterable<Problem> {
  if (spec.eksaVersion !== undefined && !parseVersion(spec.eksaVersion))
    yield { at: at("eksaVersion"), message: `eksaVersion ${quote(spec.eksaVersion)} is not a semantic version` };
  if (spec.eksaVersion && spec.bundlesRef)
    yield { at: at("bundlesRef"), message: "eksaVersion and bundlesRef exclude each other" };
  const references = [
    ...(spec.identityProviderRefs ?? []).map((ref, index) => ({
      ref,
      path: ["identityProviderRefs", index],
      kinds: IDENTITY_KINDS,
    })),
    ...(spec.gitOpsRef ? [{ ref: spec.gitOpsRef, path: ["gitOpsRef"], kinds: GITOPS_KINDS }] : []),
  ];
  for (const { path, kinds } of references.filter(({ ref, kinds }) => !ref.name || !kinds.includes(ref.kind ?? ""))) {
    yield { at: at(...path, "kind"), message: `${path[0]} needs a name, and the kind ${kinds.join(" or ")}` };
  }
  for (const field of (["controller", "cronjob"] as const).filter((each) => !isSelfManaged && spec.packages?.[each])) {
    yield { at: at("packages", field), message: `a workload cluster cannot have packages.${field}` };
  }
}
