// What the API server demands of a container's variables, and of references to facts about its pod.

import { checkDnsSubdomain, checkLabelKey } from "../../../lib/kube/names.ts";
import { atMostOne, each, exactlyOne, fields, oneOf, required, strictText, text, unless } from "./check.ts";
import { checkDataKey, quantityOf } from "./values.ts";

const IDENTITY = ["metadata.name", "metadata.namespace", "metadata.uid"];
const IN_VARIABLE = [
  ...IDENTITY,
  "spec.nodeName",
  "spec.serviceAccountName",
  "status.hostIP",
  "status.hostIPs",
  "status.podIP",
  "status.podIPs",
];
const IN_VOLUME = [...IDENTITY, "metadata.labels", "metadata.annotations"];
/** Captures the key of `metadata.labels['key']`, or of an annotation. */
const ONE_KEY = /^metadata\.(?:labels|annotations)\['(.*)'\]$/;
const RESOURCE = /^(?:limits|requests)\.(?:cpu|memory|ephemeral-storage|hugepages-.*)$/;

function fieldReference(allowed: readonly string[]) {
  function checkPath(path: string): string | undefined {
    const key = ONE_KEY.exec(path)?.[1];
    if (key !== undefined) return checkLabelKey(key.toLowerCase());
    // The server still takes the old name of spec.nodeName.
    if (allowed.includes(path === "spec.host" ? "spec.nodeName" : path)) return undefined;
    return `is not one of ${allowed.join(", ")}, or a single label or annotation`;
  }
  return fields({ apiVersion: unless((version) => version === "", oneOf("v1")), fieldPath: strictText(checkPath) });
}

export const FIELD_REFERENCE = { inVariable: fieldReference(IN_VARIABLE), inVolume: fieldReference(IN_VOLUME) };

const DIVISORS = [0, 0.001, 1, ...[1, 2, 3, 4, 5, 6].flatMap((power) => [1000 ** power, 1024 ** power])];

export const RESOURCE_REFERENCE = fields({
  divisor: strictText((divisor) =>
    DIVISORS.includes(quantityOf(divisor)) ? undefined : "is not one unit, such as 1m, 1 or 1Mi",
  ),
  resource: strictText((name) => (RESOURCE.test(name) ? undefined : "is no request or limit, such as limits.memory")),
});

const VARIABLE_NAME = text((name) =>
  /^[ -<>-~]+$/.test(name) ? undefined : "may have only printable ASCII, without '='",
);
const KEY_REFERENCE = fields({ name: text(checkDnsSubdomain), key: text(checkDataKey) }, required("name key"));
/** Here a name may end with a dash. */
const WHOLE_OBJECT = fields({ name: text((name) => checkDnsSubdomain(name.replace(/.-$/, "a"))) }, required("name"));

export const ENV = each(
  fields(
    {
      name: VARIABLE_NAME,
      valueFrom: fields(
        {
          fieldRef: FIELD_REFERENCE.inVariable,
          resourceFieldRef: RESOURCE_REFERENCE,
          configMapKeyRef: KEY_REFERENCE,
          secretKeyRef: KEY_REFERENCE,
        },
        exactlyOne("fieldRef resourceFieldRef configMapKeyRef secretKeyRef fileKeyRef"),
      ),
    },
    required("name"),
    atMostOne("value valueFrom"),
  ),
);

export const ENV_FROM = each(
  fields(
    { prefix: VARIABLE_NAME, configMapRef: WHOLE_OBJECT, secretRef: WHOLE_OBJECT },
    exactlyOne("configMapRef secretRef"),
  ),
);
