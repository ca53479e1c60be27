// Checks the settings of a machine's operating system: time servers, and all that only Bottlerocket has.

import { isAddress } from "../../../lib/ip.ts";
import { listAt, numberAt, objectAt, type Path } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Config } from "../clusters.ts";
import type { MachineSpec } from "../types.ts";
import { holdsCertificates } from "./values.ts";

const HOST = "hostOSConfiguration";
const BOTTLEROCKET = "bottlerocketConfiguration";

export function* hostProblems(config: Config<MachineSpec>): Iterable<Problem> {
  const { osFamily, [HOST]: host = {} } = config.spec;
  const at = (...path: Path) => config.at(HOST, ...path);
  const servers = host.ntpConfiguration?.servers;
  if (servers?.length === 0)
    yield { at: at("ntpConfiguration", "servers"), message: "the list of NTP servers is empty" };
  for (const [index, server] of (servers ?? []).entries()) {
    if (isTimeServer(server)) continue;
    yield {
      at: at("ntpConfiguration", "servers", index),
      message: `the NTP server ${quote(server)} is not a valid host`,
    };
  }
  if (osFamily === "bottlerocket") {
    yield* bottlerocketProblems(config);
    return;
  }
  for (const field of ["certBundles", BOTTLEROCKET] as const) {
    if (host[field]) yield { at: at(field), message: `${field} is only for osFamily bottlerocket` };
  }
}

function isTimeServer(server: string): boolean {
  const url = server.includes("://") ? server : `udp://${server}`;
  return isAddress(server) || (URL.canParse(url) && new URL(url).host !== "");
}

function* bottlerocketProblems({ spec: { [HOST]: host = {} }, at }: Config<MachineSpec>): Iterable<Problem> {
  for (const [index, { name, data }] of (host.certBundles ?? []).entries()) {
    if (!name) yield { at: at(HOST, "certBundles", index, "name"), message: "each of certBundles needs a name" };
    if (!holdsCertificates(data))
      yield { at: at(HOST, "certBundles", index, "data"), message: "the data of certBundles must be PEM certificates" };
  }
  const settings = host[BOTTLEROCKET];
  const inKubernetes = (...path: Path) => at(HOST, BOTTLEROCKET, "kubernetes", ...path);
  for (const [index, address] of listAt(settings, "kubernetes", "clusterDNSIPs").map(String).entries()) {
    if (isAddress(address)) continue;
    yield {
      at: inKubernetes("clusterDNSIPs", index),
      message: `${quote(address)} in clusterDNSIPs is not an IP address`,
    };
  }
  if (listAt(settings, "kubernetes", "allowedUnsafeSysctls").includes(""))
    yield { at: inKubernetes("allowedUnsafeSysctls"), message: "allowedUnsafeSysctls has an empty entry" };
  if ((numberAt(settings, "kubernetes", "maxPods") ?? 0) < 0)
    yield { at: inKubernetes("maxPods"), message: "maxPods cannot be negative" };
  for (const path of [
    ["kernel", "sysctlSettings"],
    ["boot", "bootKernelParameters"],
  ]) {
    if ("" in objectAt(settings, ...path))
      yield { at: at(HOST, BOTTLEROCKET, ...path), message: `${path[1]} has an empty key` };
  }
}
