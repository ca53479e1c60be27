// What the API server demands of one container.

import { type Json, listAt, numberAt, objectAt, valueAt } from "../../../lib/json.ts";
import { checkLabelKey } from "../../../lib/kube/names.ts";
import {
  all,
  atMostOne,
  type Check,
  each,
  exactlyOne,
  fields,
  forbidden,
  is,
  keys,
  NOT_NEGATIVE,
  named,
  oneOf,
  POSITIVE,
  refuse,
  required,
  strictText,
  unique,
  unless,
  when,
} from "./check.ts";
import { ENV, ENV_FROM } from "./environment.ts";
import { AMOUNT, OPTIONAL_PORT, PORT, PORT_OR_NAME, quantityOf, RELATIVE_PATH, USER_ID } from "./values.ts";

const NATIVE_RESOURCE = /^(?:cpu|memory|ephemeral-storage|hugepages-.*)$|kubernetes\.io\//;

export function checkResourceName(name: string): string | undefined {
  const isKnown = NATIVE_RESOURCE.test(name) || name.includes("/");
  return (
    checkLabelKey(name) ??
    (isKnown ? undefined : "is not cpu, memory, ephemeral-storage, hugepages-<size> or <domain>/<name>")
  );
}

const requestsWithinLimits: Check = (resources, path, report) => {
  for (const [name, request] of Object.entries(objectAt(resources, "requests"))) {
    const limit = valueAt(resources, "limits", name) ?? undefined;
    const mayOvercommit = NATIVE_RESOURCE.test(name) && !name.startsWith("hugepages-");
    const at = [...path, "requests", name];
    if (mayOvercommit && quantityOf(request) > quantityOf(limit))
      report(at, `is ${request}, which is over the limit of ${limit}`);
    if (!mayOvercommit && quantityOf(request) !== quantityOf(limit)) report(at, "needs a limit of the same amount");
  }
};

const wholeDevices: Check = (amounts, path, report) => {
  for (const [name, amount] of Object.entries(objectAt(amounts))) {
    if (!NATIVE_RESOURCE.test(name) && quantityOf(amount) % 1 > 0) report([...path, name], "must be a whole number");
  }
};

function hasOnlyHugePages(resources: Json): boolean {
  const names = Object.keys({ ...objectAt(resources, "limits"), ...objectAt(resources, "requests") });
  return names.some((name) => name.startsWith("hugepages-")) && !names.includes("cpu") && !names.includes("memory");
}

const RESOURCES = fields(
  named("limits requests", all(keys(checkResourceName), each(AMOUNT), wholeDevices)),
  requestsWithinLimits,
  when(hasOnlyHugePages, refuse("", "needs cpu or memory beside huge pages")),
);

const HEADER_NAME = strictText((name) =>
  /^[-A-Za-z\d]+$/.test(name) ? undefined : "may have only letters, digits and '-'",
);
const ACTIONS = {
  exec: required("command"),
  httpGet: fields({ port: PORT_OR_NAME, httpHeaders: each(fields({ name: HEADER_NAME })) }),
  tcpSocket: fields({ port: PORT_OR_NAME }),
  grpc: fields({ port: PORT }),
  sleep: fields({ seconds: NOT_NEGATIVE }),
};
const PROBE = fields(
  {
    ...ACTIONS,
    ...named("initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold", NOT_NEGATIVE),
    terminationGracePeriodSeconds: POSITIVE,
  },
  exactlyOne("exec httpGet tcpSocket grpc"),
);
const RESTARTING_PROBE = all(
  PROBE,
  when(
    (probe) => (numberAt(probe, "successThreshold") ?? 0) > 1,
    refuse("successThreshold", "must be 1 for this probe"),
  ),
);

const PROFILE = fields(
  { localhostProfile: RELATIVE_PATH },
  required("type"),
  when(
    is("type", "Localhost"),
    unless(
      (profile) => valueAt(profile, "localhostProfile") !== undefined,
      required("localhostProfile", "for this type"),
    ),
  ),
  unless(is("type", "Localhost"), forbidden("localhostProfile", "for this type")),
);
export const SECURITY = {
  ...named("runAsUser runAsGroup", USER_ID),
  seccompProfile: PROFILE,
  appArmorProfile: PROFILE,
};

const addsAdmin = (context: Json) => listAt(context, "capabilities", "add").includes("CAP_SYS_ADMIN");
const CONTAINER_SECURITY = fields(
  { ...SECURITY, procMount: oneOf("Default", "Unmasked") },
  when(
    is("allowPrivilegeEscalation", false),
    forbidden("privileged", "beside allowPrivilegeEscalation: false"),
    when(addsAdmin, refuse("capabilities.add", "may not have CAP_SYS_ADMIN beside allowPrivilegeEscalation: false")),
  ),
);

const MOUNT = fields(
  {
    ...named("subPath subPathExpr", RELATIVE_PATH),
    mountPropagation: oneOf("None", "HostToContainer", "Bidirectional"),
  },
  required("name mountPath"),
  atMostOne("subPath subPathExpr"),
);
const isBidirectional = (container: Json) =>
  listAt(container, "volumeMounts").some(is("mountPropagation", "Bidirectional"));

export const CONTAINER = fields(
  {
    ports: all(each(fields({ containerPort: PORT, hostPort: OPTIONAL_PORT })), unique("name")),
    env: ENV,
    envFrom: ENV_FROM,
    resources: RESOURCES,
    volumeMounts: each(MOUNT),
    volumeDevices: all(each(required("name devicePath")), unique("name")),
    ...named("livenessProbe startupProbe", RESTARTING_PROBE),
    readinessProbe: all(PROBE, forbidden("terminationGracePeriodSeconds", "for a readiness probe")),
    lifecycle: fields(named("postStart preStop", fields(ACTIONS, exactlyOne("exec httpGet tcpSocket sleep")))),
    securityContext: CONTAINER_SECURITY,
    resizePolicy: all(
      each(fields({ resourceName: oneOf("cpu", "memory"), restartPolicy: oneOf("NotRequired", "RestartContainer") })),
      unique("resourceName"),
    ),
    restartPolicy: oneOf("Always", "OnFailure", "Never"),
  },
  required("image"),
  when(
    isBidirectional,
    unless(
      is("securityContext.privileged", true),
      refuse("volumeMounts", "may be Bidirectional only in a privileged container"),
    ),
  ),
);

export const INIT_CONTAINER = all(
  CONTAINER,
  unless(
    is("restartPolicy", "Always"),
    forbidden(
      "lifecycle livenessProbe readinessProbe startupProbe",
      "in an init container without restartPolicy: Always",
    ),
  ),
);
