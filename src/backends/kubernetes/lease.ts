import { ApiError, ifFound, orApiError } from "../../lib/errors.ts";
import { numberAt, objectAt, stringAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { SYSTEM_NAMESPACE } from "../../lib/kube/object.ts";
import type { LeaseRecord, LeaseStore } from "../../model/lease.ts";
import { createClient } from "./client.ts";
import { ensureNamespace } from "./inventory.ts";
import type { ClusterAccess } from "./kubeconfig.ts";
import { loadCredentials } from "./kubeconfig.ts";

const LEASES = `/apis/coordination.k8s.io/v1/namespaces/${SYSTEM_NAMESPACE}/leases`;
const NUDGE = "fleetwright.dev/fetch-requested";

export function openLease(access: ClusterAccess, name: string): LeaseStore {
  const client = createClient(loadCredentials(access));
  let lease: KubeObject | undefined;

  return {
    async read(signal) {
      lease = await ifFound(client.call<KubeObject>({ path: `${LEASES}/${name}` }, signal));
      const [holder = "", renewTime = ""] = ["holderIdentity", "renewTime"].map((field) =>
        stringAt(lease, "spec", field),
      );
      return lease && { holder, renewTime, nudge: lease.metadata.annotations?.[NUDGE] ?? "" };
    },
    async write(record, seconds, signal) {
      if (!lease) await ensureNamespace(client, signal);
      const request = lease
        ? ({ method: "PUT", path: `${LEASES}/${name}` } as const)
        : ({ method: "POST", path: LEASES } as const);
      const result = await orApiError(
        client.call<KubeObject>({ ...request, body: nextLease(name, lease, record, seconds) }, signal),
      );
      if (result instanceof ApiError) return result.status === 409 ? false : Promise.reject(result);
      lease = result;
      return true;
    },
  };
}

function nextLease(
  name: string,
  old: KubeObject | undefined,
  { holder, renewTime, nudge }: LeaseRecord,
  seconds: number,
): KubeObject {
  const isTransition = holder !== "" && holder !== stringAt(old, "spec", "holderIdentity");
  const transition = isTransition && {
    acquireTime: renewTime,
    leaseTransitions: (numberAt(old, "spec", "leaseTransitions") ?? -1) + 1,
  };
  return {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: {
      name,
      ...(old && { resourceVersion: old.metadata.resourceVersion ?? "" }),
      annotations: { [NUDGE]: nudge },
    },
    spec: { ...objectAt(old, "spec"), ...transition, holderIdentity: holder, leaseDurationSeconds: seconds, renewTime },
  };
}
