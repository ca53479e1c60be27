// Runs kube-vip on each control plane node, so that one of them answers at the cluster's endpoint.

import type { JsonObject } from "../../../lib/json.ts";
import { API_SERVER_PORT } from "../../cluster-api/kinds.ts";
import { type Cluster, endpointOf, minorOf } from "../clusters.ts";
import type { Release } from "../types.ts";
import { isBottlerocket, pathOnHost } from "./bottlerocket.ts";
import { type Additions, file, named, yamlText } from "./node-parts.ts";

const ADMIN_CONF = "/etc/kubernetes/admin.conf";
const MANIFEST = "/etc/kubernetes/manifests/kube-vip.yaml";

export function kubeVipAdditions(cluster: Cluster, release: Release): Additions {
  const [group] = cluster.groups;
  if (group.spec.skipLoadBalancerDeployment) return { files: [], commands: [] };
  // From 1.29, admin.conf has no rights until kubeadm has finished, which needs the endpoint that kube-vip brings up.
  const firstNode = `test ! -f /run/kubeadm/kubeadm.yaml || sed -i 's|path: ${ADMIN_CONF}|path: /etc/kubernetes/super-admin.conf|' ${MANIFEST}`;
  return {
    files: [file(MANIFEST, yamlText(kubeVip(cluster, release)))],
    commands: minorOf(group.version) >= 29 && !isBottlerocket(group) ? [firstNode] : [],
  };
}

function kubeVip(cluster: Cluster, release: Release): JsonObject {
  const { groups, datacenter } = cluster;
  const servesServices = groups.length === 1 && !datacenter?.spec.skipLoadBalancerDeployment;
  const env = named({
    address: endpointOf(cluster),
    port: String(API_SERVER_PORT),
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
    volumes: [{ name: "kubeconfig", hostPath: { path: pathOnHost(groups[0], ADMIN_CONF) } }],
  };
  return { apiVersion: "v1", kind: "Pod", metadata: { name: "kube-vip", namespace: "kube-system" }, spec };
}
