// Resolves a Tanzu manifest into the cluster that rules and rendering read.

import { memoized } from "../../lib/collections.ts";
import type { Path } from "../../lib/json.ts";
import { idOf } from "../../lib/kube/object.ts";
import { indexManifests, type Manifest, type Manifests } from "../../model/document.ts";
import type { Location } from "../../model/finding.ts";
import { CLUSTER, CLUSTER_CLASS } from "../cluster-api/kinds.ts";
import { fieldsOf, TANZU_CLUSTER } from "./manifest.ts";
import { CLASS_NAMESPACE } from "./policy.ts";
import { renderCluster } from "./render.ts";
import type { TanzuCluster } from "./types.ts";

export interface Cluster extends TanzuCluster {
  manifest: Manifest;
  /** Within `spec.topology`. */
  at(...path: Path): Location;
  clusterClass: Manifest | undefined;
  /** The same cluster as a Cluster API Cluster, for Cluster API's rules. Its places lead back to the manifest. */
  twin: Manifest;
  /** A Cluster in the repository that has the twin's name. */
  rival: Manifest | undefined;
  /** The twin and its class, and nothing else. */
  view: Manifests;
}

export const clustersIn = memoized((manifests: Manifests): Cluster[] =>
  manifests.ofKind(TANZU_CLUSTER).map((each) => resolve(each, manifests)),
);

function resolve(manifest: Manifest, manifests: Manifests): Cluster {
  const fields = fieldsOf(manifest);
  const { document } = manifest;
  const clusterClass = classOf(fields, manifests);
  const object = renderCluster(fields, "v1beta2", clusterClass?.object.metadata.namespace);
  const twin: Manifest = {
    ...manifest,
    id: idOf(object),
    kind: CLUSTER,
    object,
    document: { ...document, value: object, locate: (path, part) => document.locate(asWritten(path), part) },
  };
  const at = (...path: Path) => document.locate(["spec", "topology", ...path]);
  return {
    ...fields,
    manifest,
    at,
    clusterClass,
    twin,
    rival: manifests.get(twin.id),
    view: indexManifests([twin, ...(clusterClass ? [clusterClass] : [])]),
  };
}

/** The class in the cluster's namespace, or else the only one of that name. */
function classOf({ fullName, meta, spec }: TanzuCluster, manifests: Manifests): Manifest | undefined {
  const namespace = meta?.annotations?.[CLASS_NAMESPACE] ?? fullName.provisionerName;
  const namesakes = manifests
    .ofKind(CLUSTER_CLASS)
    .filter(({ object }) => object.metadata.name === spec.topology.clusterClass);
  const only = namesakes.length === 1 ? namesakes[0] : undefined;
  return namesakes.find(({ object }) => object.metadata.namespace === namespace) ?? only;
}

/** From a path in the Cluster API Cluster to the one in the manifest. */
function asWritten(path: Path): Path {
  const [, , part, ...rest] = path;
  const flat = (steps: Path) => (steps[0] === "variables" ? steps.slice(1) : steps);
  if (part === "workers") return ["spec", "topology", "nodePools", rest[1] ?? 0, "spec", ...flat(rest.slice(2))];
  if (part === "controlPlane") return ["spec", "topology", part, ...flat(rest)];
  return part === "classRef" ? ["spec", "topology", "clusterClass"] : path;
}
