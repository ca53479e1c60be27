import { isObject, type Json, mapChildren, objectAt } from "../lib/json.ts";
import { withoutFields } from "../lib/json-pointer.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Document } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import { SHAPE } from "./rules.ts";

const HARMFUL = ["uid", "resourceVersion", "managedFields", "ownerReferences"];
const HARMLESS = ["creationTimestamp", "generation", "selfLink", "deletionTimestamp", "deletionGracePeriodSeconds"];
/** A copy of the whole manifest, secrets included. */
const LAST_APPLIED = "annotations/kubectl.kubernetes.io~1last-applied-configuration";
const SERVER_FIELDS = [...HARMFUL, ...HARMLESS, LAST_APPLIED].map((field) => `/metadata/${field}`);
const SERVER_FIELDS_AND_STATUS = [...SERVER_FIELDS, "/status"];

/** Generators write `creationTimestamp: null` into every `metadata`, whether or not the schema has the field. */
export function withoutNullTimestamps(value: Json): Json {
  return mapChildren(value, (child, key) =>
    child === null && key === "creationTimestamp" ? undefined : withoutNullTimestamps(child),
  );
}

export function exportedFields(document: Document, object: KubeObject): Finding[] {
  return HARMFUL.filter((field) => field in object.metadata).map((field) =>
    finding(SHAPE.exportedField, {
      at: document.locate(["metadata", field], "key"),
      message: `metadata.${field} belongs to the cluster that this object was exported from`,
    }),
  );
}

/** The object as it is sent. `keepStatus` is for a CRD in which `status` is a field like any other. */
export function appliedForm(object: KubeObject, keepStatus: boolean): KubeObject {
  const bare = withoutFields(object, keepStatus ? SERVER_FIELDS : SERVER_FIELDS_AND_STATUS);
  return object.apiVersion === "v1" && object.kind === "Secret" ? foldStringData(bare) : bare;
}

/** Server-side apply would leave a key in `data` after git drops it from `stringData`. */
function foldStringData(secret: KubeObject): KubeObject {
  const { stringData, ...rest } = secret;
  if (!isObject(stringData)) return secret;
  const encoded = Object.entries(stringData).map(([key, text]) => [key, Buffer.from(String(text)).toString("base64")]);
  return { ...rest, data: { ...objectAt(secret, "data"), ...Object.fromEntries(encoded) } };
}
