// Configures Bottlerocket, which has no shell: its settings are fields that EKS Anywhere's build of Cluster API adds.

import { type JsonObject, objectAt } from "../../../lib/json.ts";
import type { Cluster, Group } from "../clusters.ts";
import type { Release } from "../types.ts";
import { apiEndpoint, CORE_REGISTRY, mirrorOf } from "./mirror.ts";
import { imageAndTag, readOnlyFileMount } from "./node-parts.ts";
import { bypassedOnNode } from "./proxy.ts";

/** Stands in for /etc/kubernetes on the host. */
const KUBEADM_HOME = "/var/lib/kubeadm";

export function isBottlerocket({ machine }: Group): boolean {
  return machine?.spec.osFamily === "bottlerocket";
}

/** Where the host keeps a file that containers see under /etc/kubernetes. */
export function pathOnHost(group: Group, path: string): string {
  return isBottlerocket(group) ? path.replace("/etc/kubernetes", KUBEADM_HOME) : path;
}

/** The first node reads these from clusterConfiguration, and every other node from joinConfiguration. */
export function bottlerocketFields(cluster: Cluster, group: Group, release: Release): JsonObject {
  if (!isBottlerocket(group)) return {};
  const { certBundles, bottlerocketConfiguration: settings } = group.machine?.spec.hostOSConfiguration ?? {};
  const { proxyConfiguration: proxy } = cluster.spec;
  const mirror = mirrorOf(cluster);
  return {
    pause: imageAndTag(release.pauseImage ?? `${release.imageRepository}/pause:${release.version}`),
    bottlerocketBootstrap: imageAndTag(release.bottlerocketBootstrapImage ?? ""),
    ...(proxy && { proxy: { httpsProxy: proxy.httpsProxy ?? "", noProxy: bypassedOnNode(cluster) } }),
    ...(mirror && {
      registryMirror: {
        endpoint: apiEndpoint(mirror, mirror.folders.get(CORE_REGISTRY)),
        ...(mirror.caCertContent && { caCert: mirror.caCertContent }),
      },
    }),
    ...(settings && { bottlerocket: withoutProviderId(settings) }),
    ...(certBundles?.length && { certBundles }),
  };
}

/** The Tinkerbell provider gives each node its own. */
function withoutProviderId(settings: JsonObject): JsonObject {
  const { providerID: _, ...kubernetes } = objectAt(settings, "kubernetes");
  return settings.kubernetes ? { ...settings, kubernetes } : settings;
}

/** The control plane's pods must be told where the host keeps their files. */
export function bottlerocketControlPlane(group: Group): JsonObject {
  if (!isBottlerocket(group)) return {};
  function withKubeconfig(component: string): JsonObject {
    const path = `/etc/kubernetes/${component}.conf`;
    return { extraVolumes: [readOnlyFileMount("kubeconfig", path, pathOnHost(group, path))] };
  }
  return {
    controllerManager: withKubeconfig("controller-manager"),
    scheduler: withKubeconfig("scheduler"),
    certificatesDir: `${KUBEADM_HOME}/pki`,
  };
}
