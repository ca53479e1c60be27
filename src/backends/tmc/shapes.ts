// Converts between Mission Control's JSON and our objects.
// Fields that we do not know are passed through, because an update overwrites the whole resource.

import { compareText } from "../../lib/collections.ts";
import { type Json, type JsonObject, listAt, objectAt, parseJson, stringAt, valueAt } from "../../lib/json.ts";
import { findFields, withField } from "../../lib/json-pointer.ts";
import { type KubeObject, parseId, typeOfId } from "../../lib/kube/object.ts";
import { POOLS, scopeOf, TMC_VERSION, type TmcStatus } from "./objects.ts";

/** A cluster and its node pools, as the API returns them. */
export interface ClusterResources {
  cluster: JsonObject;
  pools: readonly JsonObject[];
}

/** In the API, these fields of a `spec` are lists of `{ name, value }`. In our objects they are maps. */
const NAMED_LISTS = ["/topology/variables", "/topology/controlPlane/overrides", "/overrides"];

function convertNamedLists(spec: JsonObject, convert: (value: Json | undefined) => Json): JsonObject {
  let converted = spec;
  for (const path of findFields(spec, NAMED_LISTS)) {
    converted = withField(converted, path, convert(valueAt(spec, ...path)));
  }
  return converted;
}

function listToMap(list: Json | undefined): Json {
  return Object.fromEntries(listAt(list).map((item) => [stringAt(item, "name"), valueAt(item, "value") ?? null]));
}

function mapToList(map: Json | undefined): Json {
  return Object.entries(objectAt(map)).map(([name, value]) => ({ name, value }));
}

/** Returns the `spec` of a cluster or a pool in our form, which includes the description from its `meta`. */
function specOf(resource: JsonObject): JsonObject {
  const spec = convertNamedLists(objectAt(resource, "spec"), listToMap);
  const description = stringAt(resource, "meta", "description");
  return description ? { ...spec, description } : spec;
}

export function poolNameOf(pool: JsonObject): string {
  return stringAt(pool, "fullName", "name") ?? "";
}

/** Tells whether Mission Control is deleting this cluster or pool. */
export function isDeleting(resource: JsonObject): boolean {
  return stringAt(resource, "status", "phase") === "DELETING";
}

/** Joins a cluster and its pools into one object, without a status. A pool that is being deleted is left out. */
export function toClusterObject(id: string, { cluster, pools }: ClusterResources): KubeObject {
  const { namespace = "", name } = parseId(id);
  const metadata = {
    name,
    namespace,
    // If there is no UID, the creation time tells this cluster from a later one with the same name.
    uid: stringAt(cluster, "meta", "uid") ?? stringAt(cluster, "meta", "creationTime") ?? id,
    labels: objectAt(cluster, "meta", "labels"),
    annotations: objectAt(cluster, "meta", "annotations"),
  };
  const spec = { clusterGroupName: "default", ...specOf(cluster) };
  const object = { ...typeOfId(id, TMC_VERSION), metadata, spec };
  const nodePools = pools
    .filter((pool) => !isDeleting(pool))
    .map((pool) => [poolNameOf(pool), { replicas: 0, ...specOf(pool) }]);
  return withField(object as KubeObject, POOLS, Object.fromEntries(nodePools));
}

/**
 * Builds the request body that creates or replaces a cluster, without its node pools.
 * For an update, `meta` is that of the live cluster. The version in it makes a stale update fail.
 */
export function clusterBody(object: KubeObject, meta: JsonObject = {}): Json {
  const { name, namespace, labels = {}, annotations = {} } = object.metadata;
  const { description = "", ...spec } = objectAt(withField(object, POOLS, null), "spec");
  return {
    tanzuKubernetesCluster: {
      fullName: { ...scopeOf(namespace), name },
      meta: { ...meta, description, labels, annotations },
      spec: convertNamedLists(spec, mapToList),
    },
  };
}

/** Builds the request body that creates or replaces one node pool of a cluster. */
export function poolBody(object: KubeObject, name: string): Json {
  const { description = "", ...spec } = objectAt(object, ...POOLS, name);
  return {
    nodepool: {
      fullName: { ...scopeOf(object.metadata.namespace), tanzuKubernetesClusterName: object.metadata.name, name },
      meta: { description },
      spec: convertNamedLists(spec, mapToList),
    },
  };
}

/** The API returns conditions as a map. This returns them as a list, sorted by type. */
export function conditionsOf(resource: JsonObject): TmcStatus["conditions"] {
  return Object.entries(objectAt(resource, "status", "conditions"))
    .sort(([a], [b]) => compareText(a, b))
    .map(([type, condition]) => ({
      type,
      status: stringAt(condition, "status") ?? "",
      message: stringAt(condition, "message") || stringAt(condition, "reason") || "",
      lastTransitionTime: stringAt(condition, "lastTransitionTime") ?? "",
    }));
}

/** Converts a cluster class to the form of a Cluster API ClusterClass, with its variables and its worker classes. */
export function toClassObject(id: string, { spec }: JsonObject): KubeObject {
  const { namespace = "", name } = parseId(id);
  const variables = listAt(spec, "variables").map(toClassVariable);
  const machineDeployments = listAt(spec, "workersClasses").map((workerClass) => ({ class: workerClass }));
  return {
    ...typeOfId(id, TMC_VERSION),
    metadata: { name, namespace },
    spec: { variables, workers: { machineDeployments } },
  };
}

function toClassVariable(variable: Json): JsonObject {
  const encodedSchema = stringAt(variable, "schema", "template", "raw") ?? "";
  const schema = parseJson(Buffer.from(encodedSchema, "base64").toString());
  return {
    name: stringAt(variable, "name") ?? "",
    required: valueAt(variable, "required") === true,
    schema: { openAPIV3Schema: valueAt(schema, "openAPIV3Schema") ?? {} },
  };
}
