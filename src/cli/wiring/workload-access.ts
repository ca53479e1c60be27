// Gets the kubeconfig of a workload cluster from its management cluster.

import { ApiError, ifFound, OperationalError } from "../../lib/errors.ts";
import { stringAt } from "../../lib/json.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import type { Backend } from "../../model/backend.ts";
import type { Parent } from "../../model/fleet.ts";
import type { Traits } from "../../model/traits.ts";

export type ReadObject = (id: string, apiVersion: string, signal: AbortSignal) => Promise<KubeObject | undefined>;

/** All workload clusters of a target share one of these. It watches nothing, and connects anew after a failure. */
export function createObjectReader(open: () => Promise<Backend>): ReadObject {
  let opening: Promise<Backend> | undefined;
  let connecting: Promise<unknown> | undefined;
  return async (id, apiVersion, signal) => {
    opening ??= open();
    try {
      const backend = await opening;
      connecting ??= backend.connect(false, signal).finally(() => {
        connecting = undefined;
      });
      await connecting;
      return backend.read && (await ifFound(backend.read(id, apiVersion, signal)));
    } catch (cause) {
      if (!(cause instanceof ApiError)) {
        opening = undefined;
        throw cause;
      }
      throw new OperationalError(
        `Cannot read ${id} on the management cluster: ${cause.summary}. It needs the right to get that.`,
        { cause },
      );
    }
  };
}

/** Returns the Secret's id and the kubeconfig in it, or else a sentence that says what is missing. */
export async function findKubeconfig(
  { cluster, secret: named }: Pick<Parent, "cluster" | "secret">,
  read: ReadObject,
  traits: Traits,
  signal: AbortSignal,
): Promise<{ id: string; text: string } | { missing: string }> {
  const root = cluster && (await read(cluster.root, cluster.apiVersion, signal));
  if (cluster && !root) return { missing: `${cluster.root} does not exist.` };
  const secret = named ?? (root && traits.of(kindOf(root)).kubeconfigSecret?.(root));
  if (!secret) return { missing: `${cluster?.root} names no kubeconfig yet.` };
  const object = await read(secret.id, "v1", signal);
  const data = secret.keys.map((key) => stringAt(object, "data", key)).find(Boolean);
  if (data) return { id: secret.id, text: Buffer.from(data, "base64").toString() };
  return { missing: object ? `${secret.id} has no key ${secret.keys[0]}.` : `${secret.id} does not exist.` };
}
