// Works out where a cluster's registry mirror keeps the images of each registry.

import { compareText } from "../../../lib/collections.ts";
import type { Cluster } from "../clusters.ts";
import type { MirrorSpec } from "../types.ts";

/** The registry of EKS Anywhere's own images. A mirror without `ociNamespaces` stands in for this one alone. */
export const CORE_REGISTRY = "public.ecr.aws";

/** The Secret in eksa-system with the mirror's `username` and `password`. EKS Anywhere uses the same one. */
export const MIRROR_LOGIN = "registry-credentials";

export interface Mirror extends MirrorSpec {
  /** Host and port. */
  base: string;
  /** By registry: the folder on the mirror, which may be empty. */
  folders: ReadonlyMap<string, string>;
}

export function mirrorOf({ spec: { registryMirrorConfiguration: spec } }: Cluster): Mirror | undefined {
  if (!spec) return undefined;
  const { endpoint = "", ociNamespaces = [] } = spec;
  const host = endpoint.includes(":") ? `[${endpoint}]` : endpoint;
  const listed = ociNamespaces.length > 0 ? ociNamespaces : [{ registry: CORE_REGISTRY, namespace: "" }];
  const sorted = listed.toSorted((a, b) => compareText(a.registry, b.registry));
  return {
    ...spec,
    base: `${host}:${spec.port || 443}`,
    folders: new Map(sorted.map(({ registry, namespace }) => [registry, namespace])),
  };
}

function joined(...parts: string[]): string {
  return parts
    .flatMap((part) => part.split("/"))
    .filter((step) => step !== "")
    .join("/");
}

/** A folder as the registry API names it, without a scheme. */
export function apiEndpoint({ base }: Mirror, folder = ""): string {
  return joined(base, "v2", folder);
}

/** The installer has no mirror settings, so the images of its workflow are renamed. */
export function withMirroredImages(workflow: string, cluster: Cluster): string {
  const mirror = mirrorOf(cluster);
  const folder = mirror?.folders.get(CORE_REGISTRY);
  if (!mirror || folder === undefined) return workflow;
  return workflow.replaceAll(CORE_REGISTRY, () => joined(mirror.base, folder));
}
