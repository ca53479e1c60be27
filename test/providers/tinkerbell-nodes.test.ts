// Checks the settings of an EKS Anywhere cluster that would fail only on the node.

import { describe } from "vitest";
import { testCases } from "../support/editing.ts";
import { CP, ON_BOTTLEROCKET, SITE, WEB, withMirror } from "../support/eksa.ts";

const kubelet = (settings) => ({ [`${WEB}/kubeletConfiguration`]: settings });
const host = (settings) => ({ "web/hostOSConfiguration": settings, ...ON_BOTTLEROCKET });
const bottlerocket = (settings) => host({ bottlerocketConfiguration: settings });

describe("labels and taints", () => {
  testCases("tinkerbell", SITE, [
    [{ [`${WEB}/labels`]: { "node.kubernetes.io/pool": "a", "topology.kubernetes.io/zone": "a" } }, ""],
    [{ [`${WEB}/labels`]: { "node-role.kubernetes.io/worker": "" } }, "node-label"],
    [{ [`${CP}/labels`]: { "k8s.io/role": "a" } }, "node-label"],
    [{ [`${WEB}/taints`]: [{ key: "node-role.kubernetes.io/gpu", effect: "PreferNoSchedule" }] }, ""],
    [{ [`${WEB}/taints`]: [{ key: "a", effect: "noSchedule" }] }, "node-taint"],
    [{ [`${WEB}/taints`]: [{ key: "a=b", effect: "NoSchedule" }] }, "node-taint"],
  ]);
});

describe("kubelet settings", () => {
  const sound = {
    maxPods: 200,
    kubeReserved: { cpu: "500m", memory: "1Gi", pid: "1000" },
    evictionHard: { "memory.available": "100Mi", "nodefs.available": "7.5%", "nodefs.inodesFree": "5000" },
    evictionSoft: { "memory.available": "500M" },
    evictionSoftGracePeriod: { "memory.available": "1m30s" },
    shutdownGracePeriod: "30s",
    shutdownGracePeriodCriticalPods: "10s",
    containerLogMaxSize: "50Mi",
  };
  testCases("tinkerbell", SITE, [
    [kubelet(sound), ""],
    [kubelet({ kubeReserved: { memory: "128m" } }), "kubelet-value?"],
    [kubelet({ kubeReserved: { memory: "512" } }), "kubelet-value?"],
    [kubelet({ systemReserved: { cpu: "500" } }), "kubelet-value?"],
    [kubelet({ systemReserved: { cpu: 1 } }), "kubelet-value"],
    [kubelet({ systemReserved: { memory: "1GB" } }), "kubelet-value"],
    [kubelet({ systemReserved: { ram: "1Gi" } }), "kubelet-value"],
    [kubelet({ evictionHard: { "nodefs.available": "110%" } }), "kubelet-value"],
    [kubelet({ evictionSoft: { "memory.available": "1Gi" } }), "kubelet-value"],
    [kubelet({ containerLogMaxSize: "10MB" }), "kubelet-value"],
    [kubelet({ containerLogMaxSize: "-1" }), ""],
    [kubelet({ kubeReserved: { memory: "-1Gi" } }), "kubelet-value"],
    [kubelet({ shutdownGracePeriod: 30 }), "kubelet-value"],
    [kubelet({ imageMinimumGCAge: "2d" }), "kubelet-value"],
    [kubelet({ shutdownGracePeriodCriticalPods: "10s" }), "kubelet-value"],
    [kubelet({ imageGCHighThresholdPercent: 70 }), "kubelet-value"],
    [kubelet({ maxPods: "110" }), "kubelet-value"],
    [kubelet({ cpuManagerPolicy: "Static" }), "kubelet-value"],
  ]);
});

describe("the operating system", () => {
  testCases("tinkerbell", SITE, [
    [{ "web/hostOSConfiguration": { ntpConfiguration: { servers: ["fd00::1", "time.example.com"] } } }, ""],
    [
      { "web/hostOSConfiguration": { ntpConfiguration: { servers: ["a.example.com b.example.com"] } } },
      "machine-config",
    ],
    [bottlerocket({ kubernetes: { maxPods: 50, clusterDNSIPs: ["10.96.0.10"] } }), ""],
    [bottlerocket({ kubernetes: { clusterDNSIPs: ["dns"] } }), "machine-config"],
    [bottlerocket({ kernel: { sysctlSettings: { "": "1" } } }), "machine-config"],
    [bottlerocket({ kubernetes: { kubeReserved: { memory: "128m" } } }), "kubelet-value?"],
    [host({ certBundles: [{ name: "a", data: "none" }] }), "machine-config"],
    [{ ...kubelet({ maxPods: 50 }), ...ON_BOTTLEROCKET }, "ignored-by-bottlerocket?"],
    [{ ...withMirror({ insecureSkipVerify: true }), ...ON_BOTTLEROCKET }, "ignored-by-bottlerocket?"],
    [{ "dc/osImageURL": "http://10.0.1.31/ubuntu-22-04-kube-v1.32.gz" }, ""],
    [{ "dc/osImageURL": "http://10.0.1.32/ubuntu-22-04-kube-v1.31.gz" }, "old-image?"],
    [{ "dc/osImageURL": "http://images.example.com/ubuntu-1-31-build-71325.gz" }, "old-image?"],
    [{ "cluster/kubernetesVersion": "1.33" }, "image machines-replaced?", true],
  ]);
});
