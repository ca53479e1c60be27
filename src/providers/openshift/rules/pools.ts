// Checks the machine pools of an install-config: their names, sizes, fencing and disks.

import { repeats } from "../../../lib/collections.ts";
import { canonicalMac } from "../../../lib/ip.ts";
import { stringAt } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster, Pool } from "../clusters.ts";
import { DISK_BLOCKS } from "../kinds.ts";
import { type Flaw, info, macFault, onCluster, under, WARNING } from "./define.ts";

const WITH_TWO_NODES = ["baremetal", "none", "external"];

export const poolRules: Rule[] = [
  onCluster(
    info(
      "pool",
      "error",
      "The installer makes only the pools that it knows. Others are MachinePool files.",
      "Correct the pool.",
    ),
    (cluster) => [
      ...poolFlaws(cluster),
      ...cluster.pools.flatMap((pool) => under(pool.path, [...diskFlaws(pool), ...newerFlaws(cluster, pool)])),
    ],
  ),
  onCluster(
    info("control-plane-size", "error", "etcd needs a majority of its members.", "Use 1, 3 or 5 replicas."),
    function* ({ config: { controlPlane, arbiter, bootstrapInPlace }, platform }) {
      const { replicas, fencing } = controlPlane;
      const path = ["controlPlane", "replicas"];
      if (replicas < 1) yield [path, "must be at least 1"];
      else if (replicas === 2 && !arbiter && fencing?.credentials?.length !== 2)
        yield [path, "can be 2 only with an arbiter, or with two fencing.credentials"];
      else if (replicas > 2 && replicas % 2 === 0)
        yield [path, `is even: ${replicas} members survive no more failures than ${replicas - 1}`, WARNING];
      if (bootstrapInPlace && replicas === 1 && platform === "baremetal")
        yield [
          ["bootstrapInPlace"],
          "is refused on baremetal by newer releases",
          { ...WARNING, fix: "Use platform none." },
        ];
      if (!arbiter) return;
      if (!WITH_TWO_NODES.includes(platform))
        yield [["arbiter"], `is not supported on ${platform}`, { fix: "Remove it." }];
      if (arbiter.replicas < 1) yield [["arbiter", "replicas"], "must be at least 1", { fix: "Write replicas: 1." }];
      if (replicas === 1) yield [path, "must be at least 2 with an arbiter", { fix: "Write replicas: 2." }];
    },
  ),
  onCluster(
    info(
      "fencing",
      "error",
      "Each of two control plane machines must be able to power off the other.",
      "Give each of the two a host name, and its BMC's Redfish address and credentials.",
    ),
    function* (cluster) {
      for (const pool of cluster.pools.filter(({ fencing }) => fencing))
        yield* under([...pool.path, "fencing"], [...fencingFlaws(cluster, pool), ...credentialFlaws(pool)]);
    },
  ),
];

function* poolFlaws({ config, pools, platform }: Cluster): Iterable<Flaw> {
  const compute = pools.filter(({ path }) => path[0] === "compute");
  for (const { name, path, architecture } of compute) {
    if (name !== "worker" && (name !== "edge" || platform !== "aws"))
      yield [[...path, "name"], `must be worker, or edge on aws, not ${quote(name)}`];
    if (architecture !== config.controlPlane.architecture && !["aws", "gcp", "baremetal"].includes(platform))
      yield [
        [...path, "architecture"],
        `is ${architecture}, and on ${platform} must be the control plane's, ${config.controlPlane.architecture}`,
      ];
  }
  for (const [{ name, path }] of repeats(compute, (pool) => pool.name))
    yield [[...path, "name"], `is a duplicate of pool ${name}`];
  for (const { path, architecture } of platform === "aws" ? pools : []) {
    if (!["amd64", "arm64"].includes(architecture))
      yield [[...path, "architecture"], `cannot be ${architecture} on aws`];
  }
}

/** What the newest release that we know refuses, and another may accept. */
function* newerFlaws({ config, platform }: Cluster, { name, architecture, management }: Pool): Iterable<Flaw> {
  const ofControlPlane = config.controlPlane.architecture;
  if (
    platform === "baremetal" &&
    architecture !== ofControlPlane &&
    `${ofControlPlane} ${architecture}` !== "amd64 arm64"
  )
    yield [["architecture"], "may differ on baremetal only as arm64 workers under an amd64 control plane", WARNING];
  if (management === "ClusterAPI" && (platform !== "aws" || name === "master"))
    yield [["management"], "is ClusterAPI, which the releases that we know offer only for compute on aws", WARNING];
}

function* diskFlaws({ name, diskSetup = [] }: Pool): Iterable<Flaw> {
  for (const [index, disk] of diskSetup.entries()) {
    const block = DISK_BLOCKS.get(String(disk.type));
    if (block && !disk[block])
      yield [["diskSetup", index], `has the type ${disk.type}, which needs the block ${block}`];
    if (block === "etcd" && name !== "master")
      yield [["diskSetup", index], "is for etcd, which only the control plane runs"];
  }
  const onlyOnce = ["etcd", "swap"];
  for (const [[index, { type }]] of repeats(diskSetup.entries(), ([, disk]) =>
    onlyOnce.find((each) => each === disk.type),
  ))
    yield [["diskSetup", index], `is a second disk for ${type}`];
}

function* fencingFlaws({ config, platform }: Cluster, { path, replicas, fencing }: Pool): Iterable<Flaw> {
  const remove = { fix: "Remove it." };
  if (path[0] === "compute") yield [[], "is only for the control plane", remove];
  else if (!WITH_TWO_NODES.includes(platform)) yield [[], `is not supported on ${platform}`, remove];
  else if (replicas !== 2 && !config.arbiter && fencing?.credentials?.length)
    yield [[], `is only for 2 replicas, not ${replicas}`, remove];
}

function* credentialFlaws({ fencing }: Pool): Iterable<Flaw> {
  const credentials = fencing?.credentials ?? [];
  for (const [index, { hostName, macAddress, address }] of credentials.entries()) {
    if (!hostName && !macAddress) yield [["credentials", index], "needs hostName or macAddress"];
    const fault = macAddress && macFault(String(macAddress));
    if (fault) yield [["credentials", index, "macAddress"], fault];
    if (!String(address).includes("redfish")) yield [["credentials", index, "address"], "must be a Redfish URL"];
  }
  for (const field of ["hostName", "macAddress", "address"]) {
    const values = credentials.map((each) => stringAt(each, field));
    for (const [[index]] of repeats(values.entries(), ([, value]) => value && (canonicalMac(value) ?? value)))
      yield [["credentials", index, field], "is a duplicate"];
  }
}
