// Checks the platform, publishing and proxy of an install-config.

import { hostOf, inRange, isAddress, isCidr } from "../../../lib/ip.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster } from "../clusters.ts";
import { type Flaw, info, onCluster } from "./define.ts";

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
      // PowerVC is built on OpenStack, and takes its machine settings.
      const fitting = platform === "powervc" ? [platform, "openstack"] : [platform];
      for (const pool of first && !second ? pools : []) {
        for (const other of Object.keys(pool.platform ?? {}).filter((each) => !fitting.includes(each)))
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
      "unsupported-choice",
      "error",
      "Not every platform offers every way to publish or to get credentials.",
      "Choose another value, or remove the field.",
    ),
    function* (cluster) {
      yield* publishingFlaws(cluster);
      const { config, platform } = cluster;
      const { credentialsMode } = config;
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

function* publishingFlaws({ config: { publish, operatorPublishingStrategy }, platform }: Cluster): Iterable<Flaw> {
  if ((publish === "Internal" && !PUBLIC_CLOUDS.includes(platform)) || (publish === "Mixed" && platform !== "azure"))
    yield [["publish"], `cannot be ${publish} on ${platform}`];
  else if (publish === "Mixed" && !operatorPublishingStrategy)
    yield [["publish"], "is Mixed, which needs operatorPublishingStrategy"];
  if (operatorPublishingStrategy && publish !== "Mixed") yield [["operatorPublishingStrategy"], "needs publish: Mixed"];
  else if (operatorPublishingStrategy?.apiserver === "Internal" && operatorPublishingStrategy.ingress === "Internal")
    yield [["operatorPublishingStrategy"], "makes both parts Internal", { fix: "Write publish: Internal instead." }];
}

/** A proxy's URL may hold a password, so it is never quoted. */
function* proxyFlaws({ config: { proxy, networking } }: Cluster): Iterable<Flaw> {
  if (!proxy) return;
  if (!proxy.httpProxy && !proxy.httpsProxy) yield [["proxy"], "needs httpProxy or httpsProxy"];
  const join = networking.ovnKubernetesConfig?.ipv4?.internalJoinSubnet ?? [];
  const internal = [networking.serviceNetwork, networking.clusterNetwork.map(({ cidr }) => cidr), join].flat();
  for (const [field, schemes] of [
    ["httpProxy", ["http"]],
    ["httpsProxy", ["http", "https"]],
  ] as const) {
    const url = proxy[field];
    if (url === undefined) continue;
    const host = hostIfValid(url, schemes);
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

function hostIfValid(url: string, schemes: readonly string[]): string | undefined {
  const isValid = URL.canParse(url) && schemes.some((scheme) => url.toLowerCase().startsWith(`${scheme}://`));
  return isValid ? hostOf(new URL(url)) : undefined;
}
