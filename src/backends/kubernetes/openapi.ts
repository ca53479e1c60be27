import { compareText, groupBy } from "../../lib/collections.ts";
import { ApiError, ifFound, OperationalError } from "../../lib/errors.ts";
import type { Json, JsonObject } from "../../lib/json.ts";
import { listAt, objectAt, stringAt } from "../../lib/json.ts";
import { apiVersionOf, kindDefinedBy } from "../../lib/kube/object.ts";
import { createClient } from "./client.ts";
import { discover } from "./discovery.ts";
import type { ClusterAccess } from "./kubeconfig.ts";
import { loadCredentials } from "./kubeconfig.ts";
import { ALL_CRDS, list } from "./list.ts";

/** A cluster's CRDs, and the OpenAPI of its own kinds. */
export async function readPublishedSchemas(access: ClusterAccess, signal: AbortSignal) {
  const credentials = loadCredentials(access);
  const client = createClient(credentials);
  try {
    const discovery = await discover(client, signal);
    const { objects: crds } = await list(client, ALL_CRDS, signal);
    const defined = new Set(crds.map(kindDefinedBy));
    const resources = [...discovery.kinds].flatMap(([kind, versions]) => (defined.has(kind) ? [] : versions));
    const components: JsonObject = {};
    const kinds = [];
    for (const [apiVersion, own] of [...groupBy(resources, (resource) => resource.apiVersion)].sort(([a], [b]) =>
      compareText(a, b),
    )) {
      const published = await ifFound(
        client.call({ path: `/openapi/v3/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}` }, signal),
      );
      const schemas = objectAt(published, "components", "schemas");
      Object.assign(components, schemas);
      for (const { kind, namespaced, hasStatus } of own) {
        const isKind = (each: Json) =>
          stringAt(each, "kind") === kind &&
          apiVersionOf(stringAt(each, "group") ?? "", stringAt(each, "version") ?? "") === apiVersion;
        const component = Object.keys(schemas).find((key) =>
          listAt(schemas[key], "x-kubernetes-group-version-kind").some(isKind),
        );
        if (component) kinds.push({ component, apiVersion, kind, namespaced, hasStatus });
      }
    }
    return { version: discovery.version, crds, components, kinds };
  } catch (cause) {
    throw cause instanceof ApiError
      ? new OperationalError(`Cannot read the schemas at ${client.address}: ${cause.message}`, { cause })
      : cause;
  } finally {
    credentials.close();
  }
}
