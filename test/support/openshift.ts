// OpenShift's install-config, for each platform.

export const PULL_SECRET = JSON.stringify({ auths: { "images.example.com": { auth: "cHVsbC1tYXJrZXI=" } } });
export const ED25519 = `ssh-ed25519 ${Buffer.from(`\0\0\0\x0bssh-ed25519\0\0\0\x20${"k".repeat(32)}`).toString("base64")}`;

export function host(number, role) {
  const bmc = { address: `redfish-virtualmedia://198.51.100.${number}/s/1`, username: "root", password: "bmc-marker" };
  return { name: `host-${number}`, ...(role && { role }), bootMACAddress: `02:00:00:00:0a:0${number}`, bmc };
}

export const PLATFORMS = {
  aws: {
    region: "us-east-2",
    userTags: { team: "shop" },
    defaultMachinePlatform: { zones: ["us-east-2a"], rootVolume: { iops: 4000 } },
  },
  gcp: {
    projectID: "shop",
    region: "europe-west4",
    defaultMachinePlatform: { osDisk: { DiskSizeGB: 200 }, tags: ["web"] },
  },
  azure: {
    region: "westeurope",
    baseDomainResourceGroupName: "dns",
    defaultMachinePlatform: { type: "Standard_D4s_v3", osDisk: { diskSizeGB: 128 } },
  },
  openstack: {
    externalNetwork: "public",
    computeFlavor: "m1.large",
    defaultMachinePlatform: { rootVolume: { size: 50, type: "fast" } },
  },
  baremetal: {
    libvirtURI: "qemu+ssh://root@192.0.2.2/system",
    apiVIPs: ["10.0.0.5"],
    ingressVIPs: ["10.0.0.6"],
    hosts: [host(1, "master"), host(2, "master"), host(3), host(4, "worker"), host(5)],
  },
};

export function installConfig(name = "shop", platform = "aws", more = {}) {
  const annotations = { "fleetwright.dev/image-set": "release", "fleetwright.dev/credentials-secret": "cloud" };
  return {
    apiVersion: "v1",
    metadata: { name, annotations },
    baseDomain: "example.com",
    compute: [{ name: "worker", replicas: 2 }],
    platform: { [platform]: PLATFORMS[platform] ?? {} },
    sshKey: ED25519,
    ...more,
  };
}

export const UUID = "3f2b8c1e-5d4a-4b6c-9e7f-0a1b2c3d4e5f";

export const DUAL_STACK = {
  machineNetwork: [{ cidr: "10.0.0.0/16" }, { cidr: "fd00::/56" }],
  serviceNetwork: ["172.30.0.0/16", "fd02::/112"],
  clusterNetwork: [
    { cidr: "10.128.0.0/14", hostPrefix: 23 },
    { cidr: "fd01::/48", hostPrefix: 64 },
  ],
};
