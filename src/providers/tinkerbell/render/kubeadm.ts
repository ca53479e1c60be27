// Puts together the kubeadm configuration of the control plane and of a worker group.

import { compareText } from "../../../lib/collections.ts";
import type { JsonObject } from "../../../lib/json.ts";
import { bareKey, type Cluster, firstKey, type Group, minorOf } from "../clusters.ts";
import type { Release } from "../types.ts";
import { apiServer, apiServerFiles } from "./api-server.ts";
import { bottlerocketControlPlane, bottlerocketFields, isBottlerocket } from "./bottlerocket.ts";
import { containerdAdditions } from "./containerd.ts";
import { kubeVipAdditions } from "./kube-vip.ts";
import { type Additions, file, imageAndTag, named, yamlText } from "./node-parts.ts";

const PATCHES = "/etc/kubernetes/patches";
const CIPHER = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256";
const NOTHING: Additions = { files: [], commands: [] };

/** Bottlerocket takes its kubelet's settings from its machine config. */
function kubeletSettings(group: Group): JsonObject | undefined {
  return isBottlerocket(group) ? undefined : group.spec.kubeletConfiguration;
}

function resolvConfOf({ spec }: Cluster): string | undefined {
  return spec.clusterNetwork?.dns?.resolvConf?.path;
}

function registration(cluster: Cluster, group: Group, taints = group.spec.taints): JsonObject {
  const labels = Object.entries(group.spec.labels ?? {}).sort(([a], [b]) => compareText(a, b));
  const resolvConf = resolvConfOf(cluster);
  const defaults = {
    "read-only-port": "0",
    "anonymous-auth": "false",
    ...(resolvConf && { "resolv-conf": resolvConf }),
    "tls-cipher-suites": CIPHER,
  };
  const kubeletExtraArgs = named({
    // Literally: the Tinkerbell provider puts the server's id in its place.
    "provider-id": "PROVIDER_ID",
    // An argument would overrule the group's own settings.
    ...(kubeletSettings(group) ? {} : defaults),
    ...(labels.length > 0 && { "node-labels": labels.map((pair) => pair.join("=")).join(",") }),
  });
  return { kubeletExtraArgs, ...(taints && { taints }) };
}

function patches(group: Group): JsonObject {
  return kubeletSettings(group) ? { patches: { directory: PATCHES } } : {};
}

function kubeletFiles(cluster: Cluster, group: Group): JsonObject[] {
  const own = kubeletSettings(group);
  if (!own) return [];
  const resolvConf = resolvConfOf(cluster);
  const settings = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    tlsCipherSuites: [CIPHER],
    ...(resolvConf && { resolvConf }),
    ...own,
  };
  return [{ ...file(`${PATCHES}/kubeletconfiguration0+strategic.yaml`, yamlText(settings)), permissions: "0644" }];
}

function everyNode(cluster: Cluster, group: Group, own: Additions): JsonObject {
  const { machine } = group;
  const containerd = isBottlerocket(group) ? NOTHING : containerdAdditions(cluster);
  const files = [...kubeletFiles(cluster, group), ...own.files, ...containerd.files];
  const commands = [...containerd.commands, ...own.commands];
  const servers = machine?.spec.hostOSConfiguration?.ntpConfiguration?.servers;
  const key = machine && bareKey(firstKey(machine.spec));
  return {
    ...(commands.length > 0 && { preKubeadmCommands: commands }),
    format: isBottlerocket(group) ? "bottlerocket" : "cloud-config",
    ...(key && {
      users: [{ name: machine.spec.users?.[0]?.name ?? "", sshAuthorizedKeys: [key], sudo: "ALL=(ALL) NOPASSWD:ALL" }],
    }),
    ...(servers && { ntp: { enabled: true, servers } }),
    ...(files.length > 0 && { files }),
  };
}

export function workerConfig(cluster: Cluster, group: Group, release: Release): JsonObject {
  return {
    joinConfiguration: {
      nodeRegistration: registration(cluster, group),
      ...patches(group),
      ...bottlerocketFields(cluster, group, release),
    },
    ...everyNode(cluster, group, NOTHING),
  };
}

export function controlPlaneConfig(cluster: Cluster, release: Release): JsonObject {
  const [group, ...workers] = cluster.groups;
  const minor = minorOf(group.version);
  const nodeRegistration = registration(cluster, group, group.spec.taints ?? (workers.length === 0 ? [] : undefined));
  const kubeVip = kubeVipAdditions(cluster, release);
  const bottlerocket = bottlerocketFields(cluster, group, release);
  return {
    clusterConfiguration: {
      imageRepository: release.imageRepository,
      etcd: { local: folderAndTag(release.etcdImage) },
      dns: folderAndTag(release.corednsImage),
      apiServer: apiServer(cluster),
      ...(minor >= 29 && minor <= 32 && { featureGates: { EtcdLearnerMode: false } }),
      ...bottlerocket,
      ...bottlerocketControlPlane(group),
    },
    initConfiguration: { nodeRegistration, ...patches(group) },
    joinConfiguration: {
      nodeRegistration: { ...nodeRegistration, ignorePreflightErrors: ["DirAvailable--etc-kubernetes-manifests"] },
      ...patches(group),
      ...bottlerocket,
    },
    ...everyNode(cluster, group, { files: [...kubeVip.files, ...apiServerFiles(cluster)], commands: kubeVip.commands }),
  };
}

/** kubeadm adds the image's own name to the repository. */
function folderAndTag(image: string): JsonObject {
  return { ...imageAndTag(image), imageRepository: image.slice(0, image.lastIndexOf("/")) };
}
