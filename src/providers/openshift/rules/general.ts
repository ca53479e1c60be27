import { repeats } from "../../../lib/collections.ts";
import { inRange, isAddress, isCidr } from "../../../lib/ip.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster } from "../clusters.ts";
import type { Flaw } from "./define.ts";
import { info, onCluster, WARNING } from "./define.ts";

const CREDENTIALS_MODES: Readonly<Record<string, readonly string[]>> = {
  aws: ["Mint", "Passthrough", "Manual"],
  gcp: ["Mint", "Passthrough", "Manual"],
  azure: ["Passthrough", "Manual"],
  openstack: ["Passthrough"],
  powervc: ["Passthrough"],
  ibmcloud: ["Manual"],
  powervs: ["Manual"],
  nutanix: ["Manual"],
};
export const PUBLIC_CLOUDS = ["aws", "azure", "gcp", "ibmcloud", "powervs"];

export const generalRules: Rule[] = [
  onCluster(
    info(
      "platform",
      "error",
      "A cluster stands on exactly one platform.",
      "Keep one platform. For none at all, write none: {}.",
    ),
    function* ({ config, platform, pools }) {
      const [first, second] = Object.keys(config.platform);
      if (!first) yield [["platform"], "names no platform"];
      if (second) yield [["platform", second], `is a second platform, beside ${first}`];
      for (const pool of first && !second ? pools : []) {
        for (const other of Object.keys(pool.platform ?? {}).filter((each) => each !== platform))
          yield [
            [...pool.path, "platform", other],
            `does not fit the cluster's platform, ${platform}`,
            { fix: `Rename it to ${platform}, or remove it.` },
          ];
      }
    },
  ),
  onCluster(
    info(
      "pool",
      "error",
      "The installer makes only the pools that it knows. Others are MachinePool files.",
      "Correct the pool.",
    ),
    poolFlaws,
  ),
  onCluster(
    info("control-plane-size", "error", "etcd needs a majority of its members.", "Use 1, 3 or 5 replicas."),
    function* ({ config: { controlPlane, arbiter }, platform }) {
      const { replicas, fencing } = controlPlane;
      const path = ["controlPlane", "replicas"];
      if (replicas < 1) yield [path, "must be at least 1"];
      else if (replicas === 2 && !arbiter && fencing?.credentials?.length !== 2)
        yield [path, "can be 2 only with an arbiter, or with two fencing.credentials"];
      else if (replicas > 2 && replicas % 2 === 0)
        yield [path, `is even: ${replicas} members survive no more failures than ${replicas - 1}`, WARNING];
      if (arbiter && !["baremetal", "none", "external"].includes(platform))
        yield [["arbiter"], `is not supported on ${platform}`, { fix: "Remove it." }];
    },
  ),
  onCluster(
    info(
      "unsupported-choice",
      "error",
      "Not every platform offers every way to publish or to get credentials.",
      "Choose another value, or remove the field.",
    ),
    function* ({ config, platform }) {
      const { publish, credentialsMode, operatorPublishingStrategy } = config;
      if (
        (publish === "Internal" && !PUBLIC_CLOUDS.includes(platform)) ||
        (publish === "Mixed" && platform !== "azure")
      )
        yield [["publish"], `cannot be ${publish} on ${platform}`];
      else if (publish === "Mixed" && !operatorPublishingStrategy)
        yield [["publish"], "is Mixed, which needs operatorPublishingStrategy"];
      const modes = CREDENTIALS_MODES[platform] ?? [];
      if (credentialsMode && !modes.includes(credentialsMode))
        yield [
          ["credentialsMode"],
          `cannot be ${credentialsMode} on ${platform}, which takes ${modes.join(" or ") || "none"}`,
        ];
      if (config.imageContentSources?.length && config.imageDigestSources?.length)
        yield [["imageContentSources"], "cannot stand beside imageDigestSources", { fix: "Move its entries there." }];
    },
  ),
  onCluster(
    info("proxy", "error", "Nodes that cannot use their proxy pull no image.", "Correct the proxy settings."),
    proxyFlaws,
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

/** A proxy's URL may hold a password, so it is never quoted. */
function* proxyFlaws({ config: { proxy, networking } }: Cluster): Iterable<Flaw> {
  if (!proxy) return;
  if (!proxy.httpProxy && !proxy.httpsProxy) yield [["proxy"], "needs httpProxy or httpsProxy"];
  const internal = [...networking.serviceNetwork, ...networking.clusterNetwork.map(({ cidr }) => cidr)];
  for (const [field, schemes] of [
    ["httpProxy", ["http"]],
    ["httpsProxy", ["http", "https"]],
  ] as const) {
    const url = proxy[field];
    if (url === undefined) continue;
    const host = hostOf(url, schemes);
    const range = internal.find((cidr) => inRange(host ?? "", cidr));
    if (!host) yield [["proxy", field], `must be a URL with the scheme ${schemes.join(" or ")}`];
    else if (range) yield [["proxy", field], `has an address inside ${range}, which is the cluster's own`];
  }
  const stray = proxy.noProxy === "*" ? undefined : proxy.noProxy?.split(",").find(isNoDestination);
  if (stray !== undefined)
    yield [
      ["proxy", "noProxy"],
      `has ${quote(stray)}, which is no domain, address or CIDR`,
      { fix: "Join them with commas, without spaces or wildcards." },
    ];
}

function isNoDestination(entry: string): boolean {
  return !isAddress(entry) && !isCidr(entry) && checkDnsSubdomain(entry.replace(/^\.|\.$/g, "")) !== undefined;
}

function hostOf(url: string, schemes: readonly string[]): string | undefined {
  const isValid = URL.canParse(url) && schemes.some((scheme) => url.toLowerCase().startsWith(`${scheme}://`));
  return isValid ? new URL(url).hostname.replace(/^\[|\]$/g, "") : undefined;
}
