// Checks the proxy and the registry mirror through which a cluster's nodes get their images.

import { isPort } from "../../../lib/ip.ts";
import { quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Cluster } from "../clusters.ts";
import { holdsCertificates, isHost } from "./values.ts";

const MIRROR = "registryMirrorConfiguration";
/** Matches the registry of AWS's curated packages, in any region. */
const CURATED_PACKAGES = /783794618700\.dkr\.ecr\..*\.amazonaws\.com/;
/** These two capture a host and a port. EKS Anywhere takes a login or a path only after a scheme. */
const PROXY_URL = /^https?:\/\/(?:[^/]*@)?(\[[^\]]*\]|[^/:]*):(\d+)(?:[/?].*)?$/;
const HOST_AND_PORT = /^(\[[^\]]*\]|[^/:]*):(\d+)$/;

/** No message repeats the whole value, which may hold a password. */
export function* proxyProblems({ spec: { proxyConfiguration: proxy }, at }: Cluster): Iterable<Problem> {
  if (!proxy) return;
  for (const field of ["httpProxy", "httpsProxy"] as const) {
    const value = proxy[field] ?? "";
    const [, host = "", port] = (value.startsWith("http") ? PROXY_URL : HOST_AND_PORT).exec(value) ?? [];
    const where = () => at("proxyConfiguration", field);
    if (!host || !isPort(port))
      yield {
        at: where(),
        message: `a proxy needs ${field}, with a host and a port`,
        fix: "Write it as http://proxy.example.com:3128",
      };
    else if (!isHost(host.replace(/^\[(.*)\]$/, "$1")))
      yield { at: where(), message: `the host of ${field} is neither an IP address nor a domain name` };
  }
}

export function* mirrorProblems({ spec: { [MIRROR]: mirror }, at }: Cluster): Iterable<Problem> {
  if (!mirror) return;
  const { endpoint, port, caCertContent, ociNamespaces = [] } = mirror;
  if (!endpoint) yield { at: at(MIRROR), message: "the registry mirror needs an endpoint" };
  else if (!isHost(endpoint))
    yield {
      at: at(MIRROR, "endpoint"),
      message: "the registry mirror's endpoint must be an IP address or a domain name",
      fix: "Leave out the scheme. The port has a field of its own, and a path goes under ociNamespaces.",
    };
  if (port && !isPort(port))
    yield { at: at(MIRROR, "port"), message: `the registry mirror's port ${quote(port)} is not valid` };
  if (caCertContent && !holdsCertificates(caCertContent))
    yield {
      at: at(MIRROR, "caCertContent"),
      severity: "warning",
      message: "caCertContent is not a PEM certificate, so nodes would not trust the mirror",
    };
  const firstCurated = ociNamespaces.findIndex(({ registry }) => CURATED_PACKAGES.test(registry));
  for (const [index, { registry }] of ociNamespaces.entries()) {
    const where = () => at(MIRROR, "ociNamespaces", index, "registry");
    if (registry === "") yield { at: where(), message: "each of ociNamespaces needs the registry that it mirrors" };
    if (index > firstCurated && CURATED_PACKAGES.test(registry))
      yield { at: where(), message: "only one registry of curated packages can be mirrored" };
  }
}
