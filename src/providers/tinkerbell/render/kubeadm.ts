import { compareText } from "../../../lib/collections.ts";
import type { JsonObject } from "../../../lib/json.ts";
import { parseLooseVersion } from "../../../lib/versions.ts";
import { bareKey, type Cluster, firstKey, type Group } from "../clusters.ts";
import type { Release } from "../types.ts";
import { yamlText } from "./workflow.ts";

const ADMIN_CONF = "/etc/kubernetes/admin.conf";
const AUDIT_POLICY = "/etc/kubernetes/audit-policy.yaml";
const KUBE_VIP = "/etc/kubernetes/manifests/kube-vip.yaml";
const PATCHES = "/etc/kubernetes/patches";

/** Who did what, without the bodies, and without the chatter of probes, events and leases. */
const DEFAULT_AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/version"] },
    {
      level: "None",
      resources: [
        { group: "", resources: ["events"] },
        { group: "coordination.k8s.io", resources: ["leases"] },
      ],
    },
    { level: "Metadata" },
  ],
};

function named(values: Readonly<Record<string, string>>): JsonObject[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

function file(path: string, content: string): JsonObject {
  return { path, owner: "root:root", content };
}

function registration({ spec }: Group, taints = spec.taints): JsonObject {
  const labels = Object.entries(spec.labels ?? {}).sort(([a], [b]) => compareText(a, b));
  const hardening = {
    "read-only-port": "0",
    "anonymous-auth": "false",
    "tls-cipher-suites": "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
  };
  const kubeletExtraArgs = named({
    // Literally: the Tinkerbell provider puts the server's id in its place.
    "provider-id": "PROVIDER_ID",
    ...(spec.kubeletConfiguration ? {} : hardening),
    ...(labels.length > 0 && { "node-labels": labels.map((pair) => pair.join("=")).join(",") }),
  });
  return { kubeletExtraArgs, ...(taints && { taints }) };
}

function patches({ spec }: Group): JsonObject {
  return spec.kubeletConfiguration ? { patches: { directory: PATCHES } } : {};
}

function everyNode({ spec, machine }: Group, ownFiles: readonly JsonObject[]): JsonObject {
  const kubelet = spec.kubeletConfiguration && {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    ...spec.kubeletConfiguration,
  };
  const files = [
    ...(kubelet
      ? [{ ...file(`${PATCHES}/kubeletconfiguration0+strategic.yaml`, yamlText(kubelet)), permissions: "0644" }]
      : []),
    ...ownFiles,
  ];
  const servers = machine?.spec.hostOSConfiguration?.ntpConfiguration?.servers;
  const key = machine && bareKey(firstKey(machine.spec));
  return {
    format: "cloud-config",
    ...(key && {
      users: [{ name: machine.spec.users?.[0]?.name ?? "", sshAuthorizedKeys: [key], sudo: "ALL=(ALL) NOPASSWD:ALL" }],
    }),
    ...(servers && { ntp: { enabled: true, servers } }),
    ...(files.length > 0 && { files }),
  };
}

export function workerConfig(group: Group): JsonObject {
  return { joinConfiguration: { nodeRegistration: registration(group), ...patches(group) }, ...everyNode(group, []) };
}

export function controlPlaneConfig(cluster: Cluster, release: Release): JsonObject {
  const [group, ...workers] = cluster.groups;
  const { spec } = group;
  const minor = parseLooseVersion(group.version)?.minor ?? 0;
  const nodeRegistration = registration(group, spec.taints ?? (workers.length === 0 ? [] : undefined));
  const hasKubeVip = !spec.skipLoadBalancerDeployment;
  const files = [
    ...(hasKubeVip ? [file(KUBE_VIP, yamlText(kubeVip(cluster, release)))] : []),
    file(AUDIT_POLICY, spec.auditPolicyContent ?? yamlText(DEFAULT_AUDIT_POLICY)),
  ];
  // From 1.29, admin.conf has no rights until kubeadm has finished, which needs the endpoint that kube-vip brings up.
  const firstNode = `test ! -f /run/kubeadm/kubeadm.yaml || sed -i 's|path: ${ADMIN_CONF}|path: /etc/kubernetes/super-admin.conf|' ${KUBE_VIP}`;
  return {
    clusterConfiguration: {
      imageRepository: release.imageRepository,
      etcd: { local: imageFields(release.etcdImage) },
      dns: imageFields(release.corednsImage),
      apiServer: apiServer(group),
      ...(minor >= 29 && minor <= 32 && { featureGates: { EtcdLearnerMode: false } }),
    },
    initConfiguration: { nodeRegistration, ...patches(group) },
    joinConfiguration: {
      nodeRegistration: { ...nodeRegistration, ignorePreflightErrors: ["DirAvailable--etc-kubernetes-manifests"] },
      ...patches(group),
    },
    ...(hasKubeVip && minor >= 29 && { preKubeadmCommands: [firstNode] }),
    ...everyNode(group, files),
  };
}

/** kubeadm adds the image's own name to the repository. */
function imageFields(image: string): JsonObject {
  return { imageRepository: image.slice(0, image.lastIndexOf("/")), imageTag: image.slice(image.lastIndexOf(":") + 1) };
}

function apiServer({ spec }: Group): JsonObject {
  const audit = {
    "audit-policy-file": AUDIT_POLICY,
    "audit-log-path": "/var/log/kubernetes/api-audit.log",
    "audit-log-maxage": "30",
    "audit-log-maxbackup": "10",
    "audit-log-maxsize": "512",
  };
  const extra = Object.entries(spec.apiServerExtraArgs ?? {}).sort(([a], [b]) => compareText(a, b));
  const mount = (name: string, path: string, pathType: string) => ({
    name,
    hostPath: path,
    mountPath: path,
    pathType,
    readOnly: pathType === "File",
  });
  return {
    ...(spec.certSans?.length && { certSANs: spec.certSans }),
    extraArgs: named({ ...audit, ...Object.fromEntries(extra) }),
    extraVolumes: [
      mount("audit-policy", AUDIT_POLICY, "File"),
      mount("audit-log-dir", "/var/log/kubernetes", "DirectoryOrCreate"),
    ],
  };
}

function kubeVip({ groups, datacenter }: Cluster, release: Release): JsonObject {
  const servesServices = groups.length === 1 && !datacenter?.spec.skipLoadBalancerDeployment;
  const env = named({
    address: groups[0].spec.endpoint?.host ?? "",
    port: "6443",
    vip_cidr: "32",
    cp_enable: "true",
    cp_namespace: "kube-system",
    vip_arp: "true",
    vip_ddns: "false",
    vip_leaderelection: "true",
    vip_leaseduration: "15",
    vip_renewdeadline: "10",
    vip_retryperiod: "2",
    ...(servesServices && { svc_enable: "true", svc_election: "true" }),
  });
  const container = {
    name: "kube-vip",
    image: release.kubeVipImage,
    imagePullPolicy: "IfNotPresent",
    args: ["manager"],
    env,
    securityContext: { capabilities: { add: ["NET_ADMIN", "NET_RAW"] } },
    volumeMounts: [{ name: "kubeconfig", mountPath: ADMIN_CONF }],
  };
  const spec = {
    hostNetwork: true,
    containers: [container],
    volumes: [{ name: "kubeconfig", hostPath: { path: ADMIN_CONF } }],
  };
  return { apiVersion: "v1", kind: "Pod", metadata: { name: "kube-vip", namespace: "kube-system" }, spec };
}
