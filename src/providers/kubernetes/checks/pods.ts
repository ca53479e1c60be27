// What the API server demands of a pod's spec, across its containers and volumes.

import { type Json, listAt, numberAt, type Path, stringAt, valueAt } from "../../../lib/json.ts";
import { checkDnsSubdomain, checkLabelKey } from "../../../lib/kube/names.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import {
  all,
  atMostItems,
  between,
  type Check,
  each,
  fields,
  forbidden,
  is,
  named,
  oneOf,
  type Report,
  required,
  strictText,
  unique,
  when,
} from "./check.ts";
import { CONTAINER, INIT_CONTAINER, SECURITY } from "./containers.ts";
import { AFFINITY, SPREAD, TOLERATIONS } from "./scheduling.ts";
import { ADDRESS, DNS_LABEL, DNS_NAME, LABELS, NEEDS_NAME, USER_ID } from "./values.ts";
import { VOLUME } from "./volumes.ts";

const SYSCTL_NAME = /^(?:[a-z\d](?:[-_a-z\d]*[a-z\d])?(?:[./](?!$)|$))+$/;
const DEFAULT_GRACE_SECONDS = 30;

/** A search domain may end with a dot, and a part of it may have underscores. */
function checkSearchDomain(domain: string): string | undefined {
  if (domain === ".") return undefined;
  return checkDnsSubdomain(
    domain
      .replace(/\.$/, "")
      .replace(/(^|\.)_/g, "$1")
      .replaceAll("_", "-"),
  );
}

function* containersOf(spec: Json, path: Path): Iterable<[container: Json, path: Path]> {
  for (const list of ["initContainers", "containers"]) {
    for (const [index, container] of listAt(spec, list).entries()) yield [container, [...path, list, index]];
  }
}

function checkVolumeUses(container: Json, path: Path, volumes: readonly string[], report: Report): void {
  for (const list of ["volumeMounts", "volumeDevices"]) {
    for (const [index, use] of listAt(container, list).entries()) {
      const name = stringAt(use, "name");
      if (!name || volumes.includes(name)) continue;
      const guess = didYouMean(name, volumes);
      report(
        [...path, list, index, "name"],
        `is ${quote(name)}, and the pod has no such volume${guess ? `. ${guess}` : ""}`,
      );
    }
  }
}

/** `claims` are the volumes that a StatefulSet adds to each of its pods. */
export function mountsExist(spec: Json, path: Path, report: Report, claims: readonly string[] = []): void {
  const volumes = [...listAt(spec, "volumes").flatMap((volume) => stringAt(volume, "name") ?? []), ...claims];
  for (const [container, at] of containersOf(spec, path)) checkVolumeUses(container, at, volumes, report);
}

const distinctContainers: Check = (spec, path, report) => {
  const names = listAt(spec, "containers").map((container) => stringAt(container, "name"));
  for (const [index, container] of listAt(spec, "initContainers").entries()) {
    if (names.includes(stringAt(container, "name")))
      report([...path, "initContainers", index, "name"], "is also the name of a container");
  }
};

const hostPortsFit: Check = (spec, path, report) => {
  const taken = new Set<string>();
  for (const [index, container] of listAt(spec, "containers").entries()) {
    for (const [position, port] of listAt(container, "ports").entries()) {
      const hostPort = numberAt(port, "hostPort");
      if (!hostPort) continue;
      const at = [...path, "containers", index, "ports", position, "hostPort"];
      const key = [hostPort, stringAt(port, "protocol") || "TCP", stringAt(port, "hostIP")].join();
      if (taken.has(key)) report(at, `repeats ${hostPort}`);
      taken.add(key);
      const differs = hostPort !== numberAt(port, "containerPort");
      if (differs && valueAt(spec, "hostNetwork")) report(at, "must equal containerPort, as the pod has hostNetwork");
    }
  }
};

const sleepsWithinGrace: Check = (spec, path, report) => {
  const grace = numberAt(spec, "terminationGracePeriodSeconds") ?? DEFAULT_GRACE_SECONDS;
  for (const [container, at] of containersOf(spec, path)) {
    for (const hook of ["postStart", "preStop"]) {
      const steps = ["lifecycle", hook, "sleep", "seconds"];
      const seconds = numberAt(container, ...steps) ?? Number.NEGATIVE_INFINITY;
      if (seconds > grace) report([...at, ...steps], `is longer than the pod's grace period of ${grace} s`);
    }
  }
};

const NOT_ON_NETWORK = strictText((name) => (/^net[./]/.test(name) ? "may not be set beside hostNetwork" : undefined));

/** All but `mountsExist`, which depends on the workload. */
export const POD_SPEC = fields(
  {
    containers: each(CONTAINER),
    initContainers: each(INIT_CONTAINER),
    volumes: each(VOLUME),
    affinity: AFFINITY,
    tolerations: TOLERATIONS,
    topologySpreadConstraints: SPREAD,
    nodeSelector: LABELS,
    ...named("serviceAccountName nodeName priorityClassName", DNS_NAME),
    ...named("hostname subdomain", DNS_LABEL),
    runtimeClassName: strictText(checkDnsSubdomain),
    activeDeadlineSeconds: between(1, 2 ** 31 - 1),
    preemptionPolicy: oneOf("Never", "PreemptLowerPriority"),
    os: fields({ name: oneOf("linux", "windows") }),
    hostAliases: each(fields({ ip: ADDRESS, hostnames: each(strictText(checkDnsSubdomain)) })),
    readinessGates: each(fields({ conditionType: strictText(checkLabelKey) })),
    schedulingGates: each(fields({ name: strictText(checkLabelKey) })),
    dnsConfig: fields({
      nameservers: all(atMostItems(3), each(ADDRESS)),
      searches: all(atMostItems(32), each(strictText(checkSearchDomain))),
      options: each(NEEDS_NAME),
    }),
    securityContext: fields({
      ...SECURITY,
      fsGroup: USER_ID,
      supplementalGroups: each(USER_ID),
      fsGroupChangePolicy: oneOf("Always", "OnRootMismatch"),
      sysctls: all(
        each(
          fields({
            name: strictText((name) =>
              name.length <= 253 && SYSCTL_NAME.test(name) ? undefined : "is no name of a sysctl",
            ),
          }),
        ),
        unique("name"),
      ),
    }),
  },
  required("containers"),
  forbidden("ephemeralContainers", "in a manifest"),
  when(is("dnsPolicy", "None"), required("dnsConfig.nameservers", "with dnsPolicy: None")),
  when(is("hostPID", true), forbidden("shareProcessNamespace", "beside hostPID")),
  when(is("hostUsers", false), forbidden("hostNetwork hostPID hostIPC", "beside hostUsers: false")),
  when(
    is("hostNetwork", true),
    fields({ securityContext: fields({ sysctls: each(fields({ name: NOT_ON_NETWORK })) }) }),
  ),
  distinctContainers,
  hostPortsFit,
  sleepsWithinGrace,
);
