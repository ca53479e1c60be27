// Stores the record of the leader election in a Kubernetes Lease.

import { ApiError, ifFound, orApiError } from "../../lib/errors.ts";
import { type JsonObject, numberAt, objectAt, stringAt } from "../../lib/json.ts";
import { type KubeObject, type ObjectMeta, SYSTEM_NAMESPACE } from "../../lib/kube/object.ts";
import type { LeaseRecord, LeaseStore } from "../../model/lease.ts";
import { callForObject, createClient, type Request } from "./client.ts";
import { type ClusterAccess, loadCredentials } from "./credentials.ts";
import { ensureSystemNamespace } from "./system-namespace.ts";

const LEASES_PATH = `/apis/coordination.k8s.io/v1/namespaces/${SYSTEM_NAMESPACE}/leases`;
const FETCH_REQUESTED_ANNOTATION = "fleetwright.dev/fetch-requested";

/** Returns a store for the Lease of this name in our namespace. The first write creates the Lease if it is missing. */
export function openLease(access: ClusterAccess, name: string): LeaseStore {
  const client = createClient(loadCredentials(access));
  const path = `${LEASES_PATH}/${name}`;
  /** This is the Lease as we last read or wrote it. Its resourceVersion is the precondition of the next write. */
  let lease: KubeObject | undefined;

  return {
    async read(signal) {
      lease = await ifFound(callForObject(client, { path }, signal));
      if (!lease) return undefined;
      return {
        holder: stringAt(lease, "spec", "holderIdentity") ?? "",
        renewTime: stringAt(lease, "spec", "renewTime") ?? "",
        nudge: lease.metadata.annotations?.[FETCH_REQUESTED_ANNOTATION] ?? "",
      };
    },
    async write(record, seconds, signal) {
      if (!lease) await ensureSystemNamespace(client, signal);
      const body = nextLease(name, lease, record, seconds);
      const request: Request = lease ? { method: "PUT", path, body } : { method: "POST", path: LEASES_PATH, body };
      const result = await orApiError(callForObject(client, request, signal));
      if (result instanceof ApiError) {
        if (result.status === 409) return false;
        throw result;
      }
      lease = result;
      return true;
    },
  };
}

function nextLease(
  name: string,
  previous: KubeObject | undefined,
  { holder, renewTime, nudge }: LeaseRecord,
  seconds: number,
): KubeObject {
  const metadata: ObjectMeta = { name, annotations: { [FETCH_REQUESTED_ANNOTATION]: nudge } };
  if (previous) metadata.resourceVersion = previous.metadata.resourceVersion ?? "";

  const spec: JsonObject = {
    ...objectAt(previous, "spec"),
    holderIdentity: holder,
    leaseDurationSeconds: seconds,
    renewTime,
  };
  const hasNewHolder = holder !== "" && holder !== stringAt(previous, "spec", "holderIdentity");
  if (hasNewHolder) {
    const transitions = numberAt(previous, "spec", "leaseTransitions");
    spec.acquireTime = renewTime;
    spec.leaseTransitions = transitions === undefined ? 0 : transitions + 1;
  }
  return { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata, spec };
}
