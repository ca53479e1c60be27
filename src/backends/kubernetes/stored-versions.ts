// Retires an API version of a CRD. The server refuses that until no object may still be stored in that version.

import pMap from "p-map";
import { ApiError, ifFound } from "../../lib/errors.ts";
import { type Json, listAt, objectAt, sameJson, stringAt, valueAt } from "../../lib/json.ts";
import { withField, withoutFields } from "../../lib/json-pointer.ts";
import { apiVersionOf, FIELD_MANAGER, idOf, type KubeObject } from "../../lib/kube/object.ts";
import { type ApiClient, callForObject } from "./client.ts";
import { pathOf, type Resource } from "./discovery.ts";
import { ALL_CRDS, list } from "./list.ts";

const WRITES_AT_ONCE = 8;
const MERGE_PATCH = "application/merge-patch+json";

const versionsOf = (crd: KubeObject) => listAt(crd, "spec", "versions");
const nameOf = (version: Json | undefined) => stringAt(version, "name") ?? "";

/** The live CRD's versions that objects may be stored in, and that `wanted` lacks. */
export function retiredVersions(wanted: KubeObject, live: KubeObject): Json[] {
  const stored = listAt(live, "status", "storedVersions");
  const staying = versionsOf(wanted).map(nameOf);
  return versionsOf(live).filter((version) => stored.includes(nameOf(version)) && !staying.includes(nameOf(version)));
}

/** The step between: new objects are stored in the wanted version, and the old ones can still be read and converted. */
export function withRetiredVersions(wanted: KubeObject, live: KubeObject): KubeObject {
  const retired = retiredVersions(wanted, live).map((version) => ({
    ...objectAt(version),
    served: true,
    storage: false,
  }));
  const withBoth = withField(wanted, ["spec", "versions"], [...versionsOf(wanted), ...retired]);
  return withField(withBoth, ["spec", "conversion"], valueAt(live, "spec", "conversion"));
}

/** What the dry run of the step between says about the end. */
export function afterRetirement(between: KubeObject, wanted: KubeObject): KubeObject {
  const staying = versionsOf(between).slice(0, versionsOf(wanted).length);
  const conversion = valueAt(wanted, "spec", "conversion") ?? { strategy: "None" };
  return withField(withField(between, ["spec", "versions"], staying), ["spec", "conversion"], conversion);
}

function resourceIn(crd: KubeObject, version: Json | undefined): Resource {
  return {
    apiVersion: apiVersionOf(stringAt(crd, "spec", "group") ?? "", nameOf(version)),
    kind: stringAt(crd, "spec", "names", "kind") ?? "",
    plural: stringAt(crd, "spec", "names", "plural") ?? "",
    namespaced: stringAt(crd, "spec", "scope") === "Namespaced",
    hasStatus: false,
    listable: true,
  };
}

async function objectsIn(client: ApiClient, resource: Resource, signal: AbortSignal): Promise<KubeObject[]> {
  return (await list(client, { type: resource, path: pathOf(resource) }, signal)).objects;
}

/**
 * Stores every object again, and then tells the server that only the storage version is in use.
 * `crd` is the live result of applying the step between. Returns the CRD as it is afterwards.
 */
export async function migrateStorage(
  client: ApiClient,
  crd: KubeObject,
  retired: readonly Json[],
  signal: AbortSignal,
): Promise<KubeObject> {
  const storage = versionsOf(crd).find((version) => valueAt(version, "storage") === true);
  const resource = resourceIn(crd, storage);
  const objects = await objectsIn(client, resource, signal);
  // Without a webhook, converting only drops the fields that the other version's schema lacks.
  if (stringAt(crd, "spec", "conversion", "strategy") !== "Webhook") {
    for (const version of retired) {
      requireNoLoss(await objectsIn(client, resourceIn(crd, version), signal), objects);
    }
  }

  const retiredNames = retired.map((version) => resourceIn(crd, version).apiVersion);
  async function storeAgain({ metadata }: KubeObject): Promise<void> {
    // An apply fails on an object whose managers name a version that is gone.
    const managedFields = (metadata.managedFields ?? []).map((entry) =>
      retiredNames.includes(stringAt(entry, "apiVersion") ?? "")
        ? { ...entry, apiVersion: resource.apiVersion }
        : entry,
    );
    const body = { metadata: { resourceVersion: metadata.resourceVersion ?? "", managedFields } };
    await ifFound(
      client.call({ method: "PATCH", path: pathOf(resource, metadata), contentType: MERGE_PATCH, body }, signal),
    );
  }
  await pMap(objects, storeAgain, { concurrency: WRITES_AT_ONCE });

  const path = `${ALL_CRDS.path}/${crd.metadata.name}/status?fieldManager=${FIELD_MANAGER}-migration`;
  const body = { status: { storedVersions: [nameOf(storage)] } };
  return callForObject(client, { method: "PATCH", path, contentType: MERGE_PATCH, body }, signal);
}

function requireNoLoss(before: readonly KubeObject[], after: readonly KubeObject[]): void {
  const converted = new Map(after.map((object) => [idOf(object), object]));
  for (const object of before) {
    const content = withoutFields(object, ["/apiVersion", "/metadata"]);
    if (isContained(content, converted.get(idOf(object)) ?? object)) continue;
    const cause = `${idOf(object)} has fields that only ${object.apiVersion} knows, and they would be lost`;
    throw new ApiError(400, `${cause}. Move them to the new version, or put the old one back in the CRD.`);
  }
}

/** The new version may add defaults. */
function isContained(part: Json | undefined, whole: Json | undefined): boolean {
  if (typeof part !== "object" || part === null) return sameJson(part, whole);
  return Object.entries(part).every(([key, value]) => isContained(value, valueAt(whole, key)));
}
