// Gives two spellings of one EKS Anywhere object the same value.

import { memoized } from "../../lib/collections.ts";
import { type Json, listAt, mapChildren, type Path, stringAt, valueAt } from "../../lib/json.ts";
import { findFields, withField } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { isEmptyCollection } from "../shared/values.ts";
import { bareKey, type Config } from "./clusters.ts";

const GROUPS = "workerNodeGroupConfigurations";

/** By kind, what the webhooks of the companion configs fill in. */
const DEFAULTS: Readonly<Record<string, Defaults>> = {
  AWSIamConfig: [[["partition"], "aws"]],
  FluxConfig: [
    [["branch"], "main"],
    [["systemNamespace"], "flux-system"],
  ],
  GitOpsConfig: [
    [["flux", "github", "branch"], "main"],
    [["flux", "github", "fluxSystemNamespace"], "flux-system"],
  ],
};

type Defaults = [Path, Json | undefined][];

/** An EKS Anywhere object with what its webhook fills in, and without fields that say nothing. */
export const normalize = memoized((object: KubeObject): Json => {
  const spec =
    object.kind === "Cluster"
      ? withClusterDefaults(object)
      : withDefaults(object.spec ?? {}, DEFAULTS[object.kind] ?? []);
  const keys = findFields(spec, ["/users/*/sshAuthorizedKeys/*"]);
  const bare = keys.reduce(
    (result, path) => withField(result, path, bareKey(stringAt(spec, ...path)) ?? valueAt(spec, ...path)),
    spec,
  );
  return { ...object, spec: withoutBlanks(bare) };
});

/** A field within the `spec` of a cluster or a config, after `normalize`. */
export function normalizedAt(config: Config<unknown> | undefined, ...path: Path): Json | undefined {
  return config && valueAt(normalize(config.manifest.object), "spec", ...path);
}

function withDefaults(spec: Json, defaults: Defaults): Json {
  return defaults.reduce(
    (result, [path, value]) => ((valueAt(result, ...path) ?? "") === "" ? withField(result, path, value) : result),
    spec,
  );
}

function withClusterDefaults({ spec = {}, metadata }: KubeObject): Json {
  const groups = listAt(spec, GROUPS);
  const defaults: Defaults = [
    [["managementCluster", "name"], metadata.name],
    [["clusterNetwork", "nodes", "cidrMaskSize"], 24],
    [["registryMirrorConfiguration", "port"], valueAt(spec, "registryMirrorConfiguration") && "443"],
    [[GROUPS, 0, "name"], "md-0"],
    ...groups.map((group, index): [Path, Json] => [
      [GROUPS, index, "count"],
      valueAt(group, "autoscalingConfiguration", "minCount") ?? 1,
    ]),
    ...[["controlPlaneConfiguration"], ...groups.map((_, index) => [GROUPS, index])].flatMap(
      (group): [Path, Json][] => [
        [[...group, "upgradeRolloutStrategy", "type"], "RollingUpdate"],
        [[...group, "upgradeRolloutStrategy", "rollingUpdate", "maxSurge"], 1],
        [[...group, "upgradeRolloutStrategy", "rollingUpdate", "maxUnavailable"], 0],
      ],
    ),
  ];
  const filled = withDefaults(spec, defaults);
  // `cni: cilium` is `cniConfig: { cilium: {} }`, and an empty map is dropped below.
  return stringAt(spec, "clusterNetwork", "cni") === "cilium"
    ? withField(filled, ["clusterNetwork", "cni"], undefined)
    : filled;
}

const USERS_MAPS = [
  "labels",
  "kubeletConfiguration",
  "helmValues",
  "hardwareSelector",
  "matchLabels",
  "environment",
  "apiServerExtraArgs",
];

/** Go's zero values mean the same as no field. An empty label value does not. */
function withoutBlanks(value: Json): Json {
  return mapChildren(value, (child, key) => {
    const inner = USERS_MAPS.includes(String(key)) ? child : withoutBlanks(child);
    const isEmpty = inner === "" || inner === false || isEmptyCollection(inner);
    return isEmpty && typeof key === "string" && key !== "cniExclusive" ? undefined : inner;
  });
}
