// Downloads the schemas that a cluster publishes: its CRDs, and the OpenAPI of its built-in kinds.

import { compareText, groupBy } from "../../lib/collections.ts";
import { ApiError, ifFound, OperationalError } from "../../lib/errors.ts";
import { type Json, type JsonObject, listAt, objectAt, stringAt } from "../../lib/json.ts";
import { apiVersionOf, type KubeObject, kindDefinedBy, type ObjectType } from "../../lib/kube/object.ts";
import { type ApiClient, createClient } from "./client.ts";
import { type ClusterAccess, loadCredentials } from "./credentials.ts";
import { apiPathOf, type Discovery, discover, type Resource } from "./discovery.ts";
import { ALL_CRDS, list } from "./list.ts";

type PublishedKind = {
  /** The key of the kind's schema in `components`. */
  component: string;
  apiVersion: string;
  kind: string;
  namespaced: boolean;
  hasStatus: boolean;
};

/** Returns the cluster's version, its CRDs, and the OpenAPI schemas of the kinds that no CRD defines. */
export async function readPublishedSchemas(access: ClusterAccess, signal: AbortSignal) {
  const credentials = loadCredentials(access);
  const client = createClient(credentials);
  try {
    const discovery = await discover(client, signal);
    const { objects: crds } = await list(client, ALL_CRDS, signal);
    const { components, kinds } = await readOpenApi(client, resourcesWithoutCrd(discovery, crds), signal);
    return { version: discovery.version, crds, components, kinds };
  } catch (cause) {
    if (!(cause instanceof ApiError)) throw cause;
    throw new OperationalError(`Cannot read the schemas at ${client.address}: ${cause.message}`, { cause });
  } finally {
    credentials.close();
  }
}

function resourcesWithoutCrd(discovery: Discovery, crds: readonly KubeObject[]): Resource[] {
  const customKinds = new Set(crds.map(kindDefinedBy));
  return [...discovery.kinds].filter(([kind]) => !customKinds.has(kind)).flatMap(([, versions]) => versions);
}

/** The server publishes one OpenAPI document for each API version. A kind without a schema there is left out. */
async function readOpenApi(client: ApiClient, resources: readonly Resource[], signal: AbortSignal) {
  const components: JsonObject = {};
  const kinds: PublishedKind[] = [];
  const byApiVersion = [...groupBy(resources, (resource) => resource.apiVersion)];
  byApiVersion.sort(([a], [b]) => compareText(a, b));

  for (const [apiVersion, resourcesOfVersion] of byApiVersion) {
    const document = await ifFound(client.call({ path: `/openapi/v3${apiPathOf(apiVersion)}` }, signal));
    const schemas = objectAt(document, "components", "schemas");
    Object.assign(components, schemas);
    for (const { kind, namespaced, hasStatus } of resourcesOfVersion) {
      const component = Object.keys(schemas).find((key) => isSchemaOf(schemas[key], { apiVersion, kind }));
      if (component) kinds.push({ component, apiVersion, kind, namespaced, hasStatus });
    }
  }
  return { components, kinds };
}

function isSchemaOf(schema: Json | undefined, type: ObjectType): boolean {
  return listAt(schema, "x-kubernetes-group-version-kind").some((entry) => {
    const apiVersion = apiVersionOf(stringAt(entry, "group") ?? "", stringAt(entry, "version") ?? "");
    return stringAt(entry, "kind") === type.kind && apiVersion === type.apiVersion;
  });
}
