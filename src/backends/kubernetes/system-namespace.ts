// Creates the namespace that holds our inventory and our Lease.

import { ApiError, ifFound, orApiError } from "../../lib/errors.ts";
import { SYSTEM_NAMESPACE } from "../../lib/kube/object.ts";
import type { ApiClient } from "./client.ts";

/** Creates the namespace if it is missing. It is not an error if someone else creates it at the same moment. */
export async function ensureSystemNamespace(client: ApiClient, signal: AbortSignal): Promise<void> {
  const existing = await ifFound(client.call({ path: `/api/v1/namespaces/${SYSTEM_NAMESPACE}` }, signal));
  if (existing) return;
  const body = { apiVersion: "v1", kind: "Namespace", metadata: { name: SYSTEM_NAMESPACE } };
  const result = await orApiError(client.call({ method: "POST", path: "/api/v1/namespaces", body }, signal));
  if (result instanceof ApiError && result.status !== 409) throw result;
}
