import pMap from "p-map";
import { ApiError } from "../../lib/errors.ts";
import { type KubeObject, kindOf, NAMESPACE } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import type { ApiClient } from "./client.ts";
import { crdName, type Discovery, pathOf } from "./discovery.ts";
import { list } from "./list.ts";

const LISTS_AT_ONCE = 8;

/** The metadata of everything in a Namespace, or of a CRD's kind. It fails if anything could be missing. */
export async function contentsOf(client: ApiClient, discovery: Discovery, container: KubeObject, signal: AbortSignal) {
  const { name } = container.metadata;
  const isNamespace = kindOf(container) === NAMESPACE;
  const resources = [...discovery.kinds.values()]
    .map(([preferred]) => preferred)
    .filter((resource) => resource.listable && (isNamespace ? resource.namespaced : crdName(resource) === name));
  if (isNamespace && discovery.brokenGroups.size > 0) {
    throw new ApiError(503, `the API group ${someOf([...discovery.brokenGroups])} does not answer`);
  }
  if (!isNamespace && resources.length === 0) throw new ApiError(404, "the CRD serves no version");
  const listings = await pMap(
    resources,
    (type) =>
      list(client, { type, path: pathOf(type, isNamespace ? { namespace: name } : {}), metadataOnly: true }, signal),
    { concurrency: LISTS_AT_ONCE },
  );
  return listings.flatMap(({ objects }) => objects);
}
