// Turns an object as it is written in git into the object that is sent to the API server.

import { isObject, type Json, mapChildren, objectAt } from "../lib/json.ts";
import { withoutFields } from "../lib/json-pointer.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Document } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import { SHAPE } from "./rules.ts";

/** The server sets these fields of `metadata`. Applying them does harm, so we warn about them and leave them out. */
const HARMFUL_FIELDS = ["uid", "resourceVersion", "managedFields", "ownerReferences"];
/** The server sets these too, but we leave them out without a warning. */
const HARMLESS_FIELDS = [
  "creationTimestamp",
  "generation",
  "selfLink",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
];
/** kubectl keeps a copy of the whole manifest in this annotation, secrets included. */
const LAST_APPLIED = "annotations/kubectl.kubernetes.io~1last-applied-configuration";
const SERVER_FIELDS = [...HARMFUL_FIELDS, ...HARMLESS_FIELDS, LAST_APPLIED].map((field) => `/metadata/${field}`);

/** Removes `creationTimestamp: null`, which generators write into every `metadata`, even where no schema has it. */
export function withoutNullTimestamps(value: Json): Json {
  return mapChildren(value, (child, key) =>
    child === null && key === "creationTimestamp" ? undefined : withoutNullTimestamps(child),
  );
}

/** Warns of each harmful field that shows that the object was exported from a cluster. */
export function exportedFieldFindings(document: Document, object: KubeObject): Finding[] {
  return HARMFUL_FIELDS.filter((field) => field in object.metadata).map((field) =>
    finding(SHAPE.exportedField, {
      at: document.locate(["metadata", field], "key"),
      message: `metadata.${field} belongs to the cluster that this object was exported from`,
    }),
  );
}

/** Removes the fields of `metadata` that the server owns. */
export function appliedForm(object: KubeObject): KubeObject {
  const stripped = withoutFields(object, SERVER_FIELDS);
  const isSecret = object.apiVersion === "v1" && object.kind === "Secret";
  return isSecret ? moveStringDataToData(stripped) : stripped;
}

/** If we sent `stringData`, server-side apply would leave a key in `data` after that key is removed from git. */
function moveStringDataToData(secret: KubeObject): KubeObject {
  const { stringData, ...rest } = secret;
  if (!isObject(stringData)) return secret;
  const encoded = Object.entries(stringData).map(([key, text]) => [key, Buffer.from(String(text)).toString("base64")]);
  return { ...rest, data: { ...objectAt(secret, "data"), ...Object.fromEntries(encoded) } };
}
