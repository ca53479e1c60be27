// Lists the objects of a kind that are near enough to some deletions to depend on them.

import { ApiError } from "../lib/errors.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Delete } from "../model/step.ts";
import type { Lookups } from "./lookups.ts";

/** For more namespaces than this, one list of the whole cluster is cheaper. */
const MOST_NAMESPACES = 5;

/** The objects in the namespaces of the deletions. If one of those has no namespace, any object may depend on it. */
export async function listNear(
  lookups: Lookups,
  kind: string,
  deletions: readonly Delete[],
  metadataOnly = false,
): Promise<readonly KubeObject[] | ApiError> {
  const namespaces = new Set(deletions.map(({ live }) => live.metadata.namespace));
  if (namespaces.has(undefined) || namespaces.size > MOST_NAMESPACES) return lookups.list(kind, { metadataOnly });
  const lists = await Promise.all([...namespaces].map((namespace) => lookups.list(kind, { namespace, metadataOnly })));
  const error = lists.find((list) => list instanceof ApiError);
  return error ?? lists.flatMap((list) => (list instanceof ApiError ? [] : list));
}
