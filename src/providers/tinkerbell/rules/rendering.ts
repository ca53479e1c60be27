// Checks that a cluster in rendered mode can be rendered, and says what the management cluster must then have.

import { repeats } from "../../../lib/collections.ts";
import { formatPath } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { formatId } from "../../../lib/kube/object.ts";
import type { Manifests } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import {
  allClusters,
  type Cluster,
  type Config,
  clustersIn,
  imageOf,
  isRenderedMode,
  settingsOf,
} from "../clusters.ts";
import { EKSA_NAMESPACE } from "../kinds.ts";
import { isBottlerocket } from "../render/bottlerocket.ts";
import { releaseFor } from "../render/cluster.ts";
import { authenticatorSecret } from "../render/identity.ts";
import { CORE_REGISTRY, MIRROR_LOGIN, mirrorOf } from "../render/mirror.ts";
import { error, onCluster, warning } from "./define.ts";

const GROUPS = ["/controlPlaneConfiguration", "/workerNodeGroupConfigurations/*"];

/** What only EKS Anywhere's controller carries out. */
const NOT_RENDERED = [
  ...["/eksaVersion", "/bundlesRef", "/licenseToken", "/gitOpsRef", "/packages", "/machineHealthCheck"],
  ...["/clusterNetwork/cniConfig/cilium/*", "/clusterNetwork/nodes/*"],
  ...GROUPS.flatMap((group) => ["machineHealthCheck", "failureDomains"].map((field) => `${group}/${field}`)),
];

/** What configures Tinkerbell itself, and not a cluster. */
const OF_THE_STACK = ["/hookImagesURLPath", "/hookIsoURL", "/loadBalancerInterface"];

function fieldsIn(config: Config<unknown> | undefined, pointers: readonly string[], message: string): Problem[] {
  if (!config) return [];
  const { object, document } = config.manifest;
  return findFields(object.spec ?? {}, pointers).map((path) => ({
    at: document.locate(["spec", ...path], "key"),
    message: `${formatPath(path)} ${message}`,
  }));
}

function* unrenderable(cluster: Cluster): Iterable<Problem> {
  if (!cluster.isTinkerbell)
    yield { at: cluster.at("datacenterRef", "kind"), message: "only Tinkerbell clusters can be rendered" };
  yield* fieldsIn(cluster, NOT_RENDERED, "cannot be rendered");
  for (const [[index, { kind }]] of repeats(
    (cluster.spec.identityProviderRefs ?? []).entries(),
    ([, ref]) => ref.kind,
  )) {
    yield { at: cluster.at("identityProviderRefs", index), message: `a second ${kind} cannot be rendered` };
  }
  const mirror = mirrorOf(cluster);
  if (mirror && cluster.groups.some(isBottlerocket) && !mirror.folders.has(CORE_REGISTRY))
    yield {
      at: cluster.at("registryMirrorConfiguration", "ociNamespaces"),
      message: `for Bottlerocket, ociNamespaces cannot be rendered without ${CORE_REGISTRY}`,
    };
  for (const group of cluster.groups.filter(isBottlerocket)) {
    if (!group.machine || group.template || imageOf(cluster, group)) continue;
    yield {
      at: group.machine.at("osFamily"),
      message: "osFamily bottlerocket cannot be rendered without osImageURL",
      fix: "Set osImageURL: only EKS Anywhere knows the image of its release.",
    };
  }
}

/** What a rendered cluster needs, and neither fleetwright nor stock Cluster API provides. */
function* prerequisites(cluster: Cluster, manifests: Manifests): Iterable<Problem> {
  const {
    at,
    spec,
    groups: [controlPlane],
  } = cluster;
  const build = "needs EKS Anywhere's build of Cluster API on the management cluster";
  if (controlPlane.machine && isBottlerocket(controlPlane))
    yield { at: controlPlane.machine.at("osFamily"), message: `osFamily bottlerocket ${build}` };
  if (controlPlane.rollout === "InPlace")
    yield {
      at: at(...controlPlane.path, "upgradeRolloutStrategy", "type"),
      message: `InPlace ${build}, and its upgrade controllers`,
    };
  const lacks = (name: string) => !manifests.get(formatId({ kind: "Secret", namespace: EKSA_NAMESPACE, name }));
  if (spec.registryMirrorConfiguration?.authenticate && lacks(MIRROR_LOGIN))
    yield {
      at: at("registryMirrorConfiguration", "authenticate"),
      message: `the mirror's login comes from the Secret ${EKSA_NAMESPACE}/${MIRROR_LOGIN}, which is not in the repository`,
      fix: "Add it with the keys username and password, or deliver it another way.",
    };
  if (cluster.awsIam) {
    const secret = authenticatorSecret(cluster);
    const keys = lacks(secret) ? `, and the Secret ${EKSA_NAMESPACE}/${secret} with cert.pem and key.pem` : "";
    yield {
      at: at("identityProviderRefs"),
      message: `IAM logins need aws-iam-authenticator on the cluster, with the AWSIamConfig's roles and users${keys}`,
    };
  }
}

export const renderingRules: Rule[] = [
  {
    ...error(
      "not-renderable",
      "In rendered mode a field that would have no effect is refused, never dropped.",
      "Remove the field, or use native mode.",
    ),
    mandatory: true,
    target: (manifests, { target }) =>
      isRenderedMode(target) ? allClusters(manifests).flatMap((cluster) => [...unrenderable(cluster)]) : [],
  },
  onCluster(
    {
      ...error(
        "no-release",
        "The full version and the images come from a release, which the cluster's files do not name.",
        "Add it to providers.tinkerbell.releases of the target.",
      ),
      mandatory: true,
    },
    function* ({ groups, at }, { target }) {
      if (!isRenderedMode(target)) return;
      for (const group of groups) {
        const { version, path, spec } = group;
        const release = releaseFor(settingsOf(target), version);
        const where = () => at(...(spec.kubernetesVersion ? path : []), "kubernetesVersion");
        if (!release) yield { at: where(), message: `target ${target.name} has no release for ${version}` };
        else if (isBottlerocket(group) && !release.bottlerocketBootstrapImage)
          yield {
            at: where(),
            message: `Bottlerocket needs bottlerocketBootstrapImage in target ${target.name}'s release for ${version}`,
          };
      }
    },
  ),
  {
    ...warning(
      "prerequisite",
      "Rendered mode makes Cluster API objects, and installs nothing else.",
      "Install it first, or use native mode.",
    ),
    target: (manifests, { target }) =>
      isRenderedMode(target) ? clustersIn(manifests).flatMap((cluster) => [...prerequisites(cluster, manifests)]) : [],
  },
  onCluster(
    warning(
      "stack-setting",
      "Rendered mode does not install Tinkerbell itself.",
      "Set it where you install Tinkerbell.",
    ),
    ({ datacenter }, { target }) =>
      isRenderedMode(target) ? fieldsIn(datacenter, OF_THE_STACK, "has no effect in rendered mode") : [],
  ),
];
