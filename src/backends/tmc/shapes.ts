// Between the API's JSON and objects. Fields that we do not know pass through, because an update overwrites all.

import { compareText } from "../../lib/collections.ts";
import type { Json, JsonObject } from "../../lib/json.ts";
import { listAt, objectAt, parseJson, stringAt, valueAt } from "../../lib/json.ts";
import { findFields, withField } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { parseId, typeOfId } from "../../lib/kube/object.ts";
import type { TmcStatus } from "./objects.ts";
import { POOLS, scopeOf, TMC_VERSION } from "./objects.ts";

/** A cluster and its node pools as the API gives them. */
export interface Resources {
  cluster: JsonObject;
  pools: readonly JsonObject[];
}

const NAMED_LISTS = ["/topology/variables", "/topology/controlPlane/overrides", "/overrides"];

function withNamedLists(spec: JsonObject, convert: (value: Json | undefined) => Json): JsonObject {
  return findFields(spec, NAMED_LISTS).reduce(
    (result, path) => withField(result, path, convert(valueAt(spec, ...path))),
    spec,
  );
}

function asMap(list: Json | undefined): Json {
  return Object.fromEntries(listAt(list).map((item) => [stringAt(item, "name"), valueAt(item, "value") ?? null]));
}

function asList(map: Json | undefined): Json {
  return Object.entries(objectAt(map)).map(([name, value]) => ({ name, value }));
}

function descriptionOf(resource: JsonObject): JsonObject {
  const description = stringAt(resource, "meta", "description");
  return description ? { description } : {};
}

export function poolNameOf(pool: JsonObject): string {
  return stringAt(pool, "fullName", "name") ?? "";
}

export function isLeaving(resource: JsonObject): boolean {
  return stringAt(resource, "status", "phase") === "DELETING";
}

/** A pool that is being deleted counts as gone. */
export function toObject(id: string, { cluster, pools }: Resources): KubeObject {
  const { namespace = "", name } = parseId(id);
  const nodePools = pools
    .filter((pool) => !isLeaving(pool))
    .map((pool) => [
      poolNameOf(pool),
      { replicas: 0, ...withNamedLists(objectAt(pool, "spec"), asMap), ...descriptionOf(pool) },
    ]);
  const [labels, annotations] = ["labels", "annotations"].map((field) => objectAt(cluster, "meta", field));
  // Without a UID, the time of creation tells one cluster from a later namesake.
  const uid = stringAt(cluster, "meta", "uid") ?? stringAt(cluster, "meta", "creationTime") ?? id;
  const spec = {
    clusterGroupName: "default",
    ...withNamedLists(objectAt(cluster, "spec"), asMap),
    ...descriptionOf(cluster),
  };
  const object = { ...typeOfId(id, TMC_VERSION), metadata: { name, namespace, uid, labels, annotations }, spec };
  return withField(object as KubeObject, POOLS, Object.fromEntries(nodePools));
}

/** `meta` is the live cluster's, whose version makes a stale update fail. */
export function clusterBody(object: KubeObject, meta: JsonObject = {}): Json {
  const { name, namespace, labels = {}, annotations = {} } = object.metadata;
  const { description = "", ...spec } = objectAt(withField(object, POOLS, null), "spec");
  const fullName = { ...scopeOf(namespace), name };
  return {
    tanzuKubernetesCluster: {
      fullName,
      meta: { ...meta, description, labels, annotations },
      spec: withNamedLists(spec, asList),
    },
  };
}

export function poolBody(object: KubeObject, name: string): Json {
  const { description = "", ...spec } = objectAt(object, ...POOLS, name);
  const fullName = { ...scopeOf(object.metadata.namespace), tanzuKubernetesClusterName: object.metadata.name, name };
  return { nodepool: { fullName, meta: { description }, spec: withNamedLists(spec, asList) } };
}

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

export function toClass(id: string, { spec }: JsonObject): KubeObject {
  const { namespace = "", name } = parseId(id);
  const variables = listAt(spec, "variables").map((variable) => {
    const schema = parseJson(Buffer.from(stringAt(variable, "schema", "template", "raw") ?? "", "base64").toString());
    return {
      name: stringAt(variable, "name") ?? "",
      required: valueAt(variable, "required") === true,
      schema: { openAPIV3Schema: valueAt(schema, "openAPIV3Schema") ?? {} },
    };
  });
  const machineDeployments = listAt(spec, "workersClasses").map((workerClass) => ({ class: workerClass }));
  return {
    ...typeOfId(id, TMC_VERSION),
    metadata: { name, namespace },
    spec: { variables, workers: { machineDeployments } },
  };
}
