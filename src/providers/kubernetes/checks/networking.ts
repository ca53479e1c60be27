// What the API server demands of Services, Ingresses, network policies and endpoints.

import { isIP } from "node:net";
import { inRange } from "../../../lib/ip.ts";
import { type Json, listAt, numberAt, stringAt } from "../../../lib/json.ts";
import { checkDns1035Label, checkDnsSubdomain, checkLabelKey } from "../../../lib/kube/names.ts";
import {
  all,
  atLeastOne,
  atMostItems,
  between,
  type Check,
  each,
  exactlyOne,
  fields,
  forbidden,
  has,
  is,
  named,
  oneOf,
  refuse,
  required,
  strictText,
  text,
  unique,
  unless,
  when,
  withSpec,
} from "./check.ts";
import {
  ADDRESS,
  CIDR,
  checkPathSegment,
  checkPortName,
  checkPrefixedName,
  DNS_LABEL,
  LABELS,
  OPTIONAL_PORT,
  PORT,
  PORT_OR_NAME,
  SELECTOR,
} from "./values.ts";

const NAMED_IF_SEVERAL = when(
  (ports) => listAt(ports).length > 1,
  each(required("name", "when there are several ports")),
);
const REACHABLE_ADDRESS = all(
  ADDRESS,
  text((address) =>
    /^(?:127\.|169\.254\.|0\.0\.0\.0$|::1?$|fe80:)/i.test(address)
      ? "may not be a loopback, link-local or unspecified address"
      : undefined,
  ),
);
const CLUSTER_IP = unless((address) => address === "None" || address === "", ADDRESS);

const SERVICE_PORT = fields({
  name: DNS_LABEL,
  port: PORT,
  nodePort: unless((port) => Number(port) <= 0, PORT),
  targetPort: unless((port) => port === 0 || port === "", PORT_OR_NAME),
  appProtocol: strictText(checkLabelKey),
});

const isHeadless = (spec: Json) => is("clusterIP", "None")(spec) || listAt(spec, "clusterIPs").includes("None");
const isInternal = is("type", "ClusterIP", "");
const hasNodePort = (spec: Json) => listAt(spec, "ports").some((port) => numberAt(port, "nodePort"));

const SERVICE = fields(
  {
    ports: all(each(SERVICE_PORT), NAMED_IF_SEVERAL, unique("name"), unique("nodePort", "protocol")),
    selector: LABELS,
    clusterIP: CLUSTER_IP,
    clusterIPs: all(atMostItems(2), each(CLUSTER_IP)),
    externalIPs: each(REACHABLE_ADDRESS),
    ipFamilies: all(each(oneOf("IPv4", "IPv6")), unique()),
    ipFamilyPolicy: oneOf("SingleStack", "PreferDualStack", "RequireDualStack"),
    internalTrafficPolicy: oneOf("Cluster", "Local"),
    trafficDistribution: oneOf("PreferClose", "PreferSameZone", "PreferSameNode"),
    loadBalancerSourceRanges: each(CIDR),
    loadBalancerClass: strictText(checkLabelKey),
    healthCheckNodePort: OPTIONAL_PORT,
  },
  unless((spec) => isHeadless(spec) || is("type", "ExternalName")(spec), required("ports")),
  when(
    is("sessionAffinity", "ClientIP"),
    fields({ sessionAffinityConfig: fields({ clientIP: fields({ timeoutSeconds: between(1, 86_400) }) }) }),
  ),
  when(
    is("type", "ExternalName"),
    required("externalName", "for this type"),
    fields({ externalName: text((name) => checkDnsSubdomain(name.replace(/\.$/, ""))) }),
    forbidden("clusterIP clusterIPs ipFamilies ipFamilyPolicy", "for the type ExternalName"),
  ),
  when(is("type", "NodePort", "LoadBalancer"), when(isHeadless, refuse("clusterIP", "may not be None for this type"))),
  when(
    isInternal,
    when(hasNodePort, refuse("ports", "may have a nodePort only for the types NodePort and LoadBalancer")),
  ),
  unless(
    (spec) => is("type", "NodePort", "LoadBalancer")(spec) || (isInternal(spec) && has("externalIPs")(spec)),
    forbidden("externalTrafficPolicy", "for a Service that is not reached from outside"),
  ),
  unless(
    is("type", "LoadBalancer"),
    forbidden("loadBalancerSourceRanges loadBalancerClass healthCheckNodePort", "unless the type is LoadBalancer"),
    when(
      has("allocateLoadBalancerNodePorts"),
      refuse("allocateLoadBalancerNodePorts", "may not be set unless the type is LoadBalancer"),
    ),
  ),
  unless(
    is("externalTrafficPolicy", "Local"),
    forbidden("healthCheckNodePort", "unless externalTrafficPolicy is Local"),
  ),
);

const BACKEND = fields(
  {
    service: fields(
      {
        name: text(checkDns1035Label),
        port: fields(
          { name: text(checkPortName), number: OPTIONAL_PORT },
          when(has("name"), forbidden("number", "beside name")),
        ),
      },
      required("name"),
      unless(
        (service) => has("port.name")(service) || Boolean(numberAt(service, "port", "number")),
        refuse("port", "needs a name or a number"),
      ),
    ),
    resource: fields(
      { apiGroup: strictText(checkDnsSubdomain), ...named("kind name", text(checkPathSegment)) },
      required("kind name"),
    ),
  },
  exactlyOne("service resource"),
);

function checkIngressPath(path: string): string | undefined {
  return /\/\/|\/\.\.?(?:\/|$)|%2f/i.test(path) ? "may not have '//', '/./', '/../' or '%2f'" : undefined;
}

const INGRESS_PATH = fields(
  { backend: BACKEND, path: text((path) => (path.startsWith("/") ? undefined : "must start with '/'")) },
  required("pathType"),
  when(
    is("pathType", "Exact", "Prefix"),
    required("path", "for this pathType"),
    fields({ path: text(checkIngressPath) }),
  ),
);

const checkHost = (host: string) => checkDnsSubdomain(host.replace(/^\*\./, ""));

const INGRESS = fields(
  {
    ingressClassName: strictText(checkDnsSubdomain),
    defaultBackend: BACKEND,
    tls: each(fields({ hosts: each(strictText(checkHost)), secretName: text(checkDnsSubdomain) })),
    rules: each(
      fields({
        host: text((host) => (isIP(host) ? "must be a name, and not an address" : checkHost(host))),
        http: fields({ paths: each(INGRESS_PATH) }, required("paths")),
      }),
    ),
  },
  atLeastOne("rules defaultBackend"),
);

const exceptionsInside: Check = (block, path, report) => {
  const cidr = stringAt(block, "cidr") ?? "";
  for (const [index, exception] of listAt(block, "except").entries()) {
    const [address = "", length] = String(exception).split("/");
    const isSmaller = Number(length) > Number(cidr.split("/")[1]);
    if (!isSmaller || !inRange(address, cidr))
      report([...path, "except", index], `must be a smaller range inside ${cidr}`);
  }
};

const PEERS = each(
  fields(
    { ...named("podSelector namespaceSelector", SELECTOR), ipBlock: fields({ cidr: CIDR }, exceptionsInside) },
    atLeastOne("podSelector namespaceSelector ipBlock"),
    when(has("ipBlock"), forbidden("podSelector namespaceSelector", "beside ipBlock")),
  ),
);

function isPortRange(entry: Json): boolean {
  const first = numberAt(entry, "port");
  return first !== undefined && first <= (numberAt(entry, "endPort") ?? 0);
}

const POLICY_PORTS = each(
  fields(
    { port: PORT_OR_NAME, endPort: PORT, protocol: oneOf("TCP", "UDP", "SCTP") },
    when(has("endPort"), unless(isPortRange, refuse("endPort", "needs a port that is a number, and is not higher"))),
  ),
);
const NETWORK_POLICY = fields({
  podSelector: SELECTOR,
  ...named("ingress egress", each(fields({ from: PEERS, to: PEERS, ports: POLICY_PORTS }))),
  policyTypes: all(atMostItems(2), each(oneOf("Ingress", "Egress"))),
});

const ENDPOINT_ADDRESSES = each(fields({ ip: REACHABLE_ADDRESS, hostname: DNS_LABEL }));
const ENDPOINTS = each(
  fields(
    {
      ...named("addresses notReadyAddresses", ENDPOINT_ADDRESSES),
      ports: all(each(fields({ name: DNS_LABEL, port: PORT })), NAMED_IF_SEVERAL),
    },
    atLeastOne("addresses notReadyAddresses"),
  ),
);

export const NETWORKING: Readonly<Record<string, Check>> = {
  Service: withSpec(SERVICE),
  Endpoints: fields({ subsets: ENDPOINTS }),
  "EndpointSlice.discovery.k8s.io": fields(
    { endpoints: each(required("addresses")), ports: all(each(fields({ name: DNS_LABEL })), unique("name")) },
    required("addressType"),
    unless(is("addressType", "FQDN"), fields({ endpoints: each(fields({ addresses: each(REACHABLE_ADDRESS) })) })),
  ),
  "Ingress.networking.k8s.io": withSpec(INGRESS),
  "IngressClass.networking.k8s.io": withSpec(fields({ controller: text(checkPrefixedName) }, required("controller"))),
  "NetworkPolicy.networking.k8s.io": fields({ spec: NETWORK_POLICY }),
};
