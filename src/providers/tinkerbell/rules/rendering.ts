import { formatPath } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { allClusters, type Cluster, type Config, settingsOf } from "../clusters.ts";
import { releaseFor } from "../render/cluster.ts";
import { error, onCluster, warning } from "./define.ts";

const GROUPS = ["/controlPlaneConfiguration", "/workerNodeGroupConfigurations/*"];

/** What only EKS Anywhere's controller carries out. */
const NOT_RENDERED = [
  ...["eksaVersion", "bundlesRef", "licenseToken", "gitOpsRef", "identityProviderRefs", "podIamConfig", "packages"].map(
    (field) => `/${field}`,
  ),
  ...[
    "proxyConfiguration",
    "registryMirrorConfiguration",
    "machineHealthCheck",
    "clusterNetwork/cniConfig/cilium/*",
  ].map((field) => `/${field}`),
  ...["/clusterNetwork/dns/*", "/clusterNetwork/nodes/*"],
  ...GROUPS.flatMap((group) =>
    ["machineHealthCheck", "skipAdmissionForSystemResources", "failureDomains"].map((field) => `${group}/${field}`),
  ),
];

const OF_THE_STACK = ["/hookImagesURLPath", "/hookIsoURL", "/loadBalancerInterface"];

function fieldsIn(config: Config<unknown> | undefined, pointers: readonly string[], message: string): Problem[] {
  const paths = config ? findFields(config.manifest.object.spec ?? {}, pointers) : [];
  return paths.flatMap((path) =>
    config
      ? { at: config.manifest.document.locate(["spec", ...path], "key"), message: `${formatPath(path)} ${message}` }
      : [],
  );
}

function* unrenderable(cluster: Cluster): Iterable<Problem> {
  if (!cluster.isTinkerbell)
    yield { at: cluster.at("datacenterRef", "kind"), message: "only Tinkerbell clusters can be rendered" };
  yield* fieldsIn(cluster, NOT_RENDERED, "cannot be rendered");
  for (const { machine, rollout, path } of cluster.groups) {
    if (machine?.spec.osFamily === "bottlerocket")
      yield { at: machine.at("osFamily"), message: "osFamily bottlerocket cannot be rendered for stock Cluster API" };
    if (rollout === "InPlace")
      yield {
        at: cluster.at(...path, "upgradeRolloutStrategy", "type"),
        message: "InPlace cannot be rendered for stock Cluster API",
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
      settingsOf(target).mode === "rendered"
        ? allClusters(manifests).flatMap((cluster) => [...unrenderable(cluster)])
        : [],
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
      const settings = settingsOf(target);
      for (const { version, path, spec } of settings.mode === "rendered" ? groups : []) {
        if (!releaseFor(settings, version))
          yield {
            at: at(...(spec.kubernetesVersion ? path : []), "kubernetesVersion"),
            message: `target ${target.name} has no release for ${version}`,
          };
      }
    },
  ),
  onCluster(
    warning(
      "stack-setting",
      "Rendered mode does not install Tinkerbell itself.",
      "Set it where you install Tinkerbell.",
    ),
    ({ datacenter }, { target }) =>
      settingsOf(target).mode === "rendered"
        ? fieldsIn(datacenter, OF_THE_STACK, "has no effect in rendered mode")
        : [],
  ),
];
