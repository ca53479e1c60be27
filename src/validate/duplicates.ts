// Reports the objects that are defined more than once in one target.

import { repeats } from "../lib/collections.ts";
import { formatId } from "../lib/kube/object.ts";
import type { Manifest, Manifests } from "../model/document.ts";
import { type Finding, finding, type Problem } from "../model/finding.ts";
import { SHAPE } from "./rules.ts";

/** More duplicates than this usually have one cause: the files of several clusters are in one target. */
const MAX_REPORTED = 5;

/** `sites` gives the site of each file. Objects in different sites may have the same name. */
export function duplicateFindings(
  { all }: Manifests,
  defaultNamespace: string,
  sites: ReadonlyMap<string, string>,
): Finding[] {
  const keyOf = (manifest: Manifest) => comparableId(manifest, defaultNamespace) + (sites.get(manifest.file) ?? "");
  const pairs = [...repeats(all, keyOf)];
  const [firstPair] = pairs;
  if (!firstPair || pairs.length <= MAX_REPORTED) {
    return pairs.map((pair) => finding(SHAPE.duplicate, duplicateProblem(pair)));
  }
  const example = duplicateProblem(firstPair);
  const message = `${example.message}, and there are ${pairs.length - 1} more duplicates`;
  const fix =
    "If these folders are for different clusters, declare targets in fleetwright.yaml: `fleetwright init` proposes them.";
  return [finding(SHAPE.duplicate, { ...example, message, fix })];
}

/** If the scope of a kind is unknown, no namespace and the default namespace name the same object in either scope. */
function comparableId({ id, kind, scoped, object, document }: Manifest, defaultNamespace: string): string {
  if (scoped) return id;
  const { namespace, name } = object.metadata;
  return formatId({ kind, namespace: namespace ?? document.origin?.namespace ?? defaultNamespace, name });
}

function duplicateProblem([repeat, first]: [Manifest, Manifest]): Problem {
  return {
    at: repeat.document.locate(["metadata", "name"]),
    message: `${repeat.id} is defined twice: here and in ${first.file}`,
    related: [first.document.locate(["metadata", "name"])],
  };
}
