// The fields that manifests fill with a placeholder, and that a controller then writes.

import { type Json, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { findFields, toPointer } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";

const OPENSHIFT_INJECTION = "service.beta.openshift.io/inject-cabundle";
/** With one of these annotations, cert-manager or OpenShift writes the CA bundle. */
const INJECTIONS = [
  "cert-manager.io/inject-ca-from",
  "cert-manager.io/inject-ca-from-secret",
  "cert-manager.io/inject-apiserver-ca",
  OPENSHIFT_INJECTION,
];

/** The rules of an aggregated role are those of the roles that it selects. */
export function aggregatedRules(role: KubeObject): string[] {
  return role.aggregationRule ? ["/rules"] : [];
}

/** A bundle that holds no certificate can only be meant to be overwritten, as many operators do for themselves. */
export function injectedBundles(pointer: string): (object: KubeObject) => string[] {
  return (object) => {
    const isInjected = INJECTIONS.some((key) => (object.metadata.annotations?.[key] ?? "false") !== "false");
    const bundles = findFields(object, [pointer]).map((path) => valueAt(object, ...path));
    return bundles.length > 0 && (isInjected || !bundles.some(holdsCertificate)) ? [pointer] : [];
  };
}

function holdsCertificate(bundle: Json | undefined): boolean {
  return typeof bundle === "string" && Buffer.from(bundle, "base64").includes("BEGIN CERTIFICATE");
}

/** The server demands both keys of a TLS Secret, so one that a controller fills is written with empty values. */
export function emptyTlsKeys(secret: KubeObject): string[] {
  if (stringAt(secret, "type") !== "kubernetes.io/tls") return [];
  return Object.entries(objectAt(secret, "data"))
    .filter(([, value]) => value === "")
    .map(([key]) => toPointer(["data", key]));
}

export function injectedTrust({ metadata, data }: KubeObject): string[] {
  const keys: string[] = [];
  if (metadata.annotations?.[OPENSHIFT_INJECTION] === "true") keys.push("service-ca.crt");
  if (metadata.labels?.["config.openshift.io/inject-trusted-cabundle"] === "true") keys.push("ca-bundle.crt");
  return keys.filter((key) => valueAt(data, key) !== undefined).map((key) => `/data/${key}`);
}
