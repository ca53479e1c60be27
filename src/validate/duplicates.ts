// Reports the objects that are defined more than once in one target, and keeps other rules from echoing that.

import { repeats } from "../lib/collections.ts";
import { changedPaths, formatPath, sameJson } from "../lib/json.ts";
import { formatId } from "../lib/kube/object.ts";
import { secrecyOf } from "../lib/kube/secrecy.ts";
import { indexManifests, inheritedNamespace, type Manifest, type Manifests } from "../model/document.ts";
import { type Finding, finding, type Problem } from "../model/finding.ts";
import { SHAPE } from "./rules.ts";

/** More duplicates than this usually have one cause: the files of several clusters are in one target. */
const MAX_REPORTED = 5;

/** Each repeated definition of an object, with the first one. */
export type Duplicates = readonly (readonly [repeat: Manifest, first: Manifest])[];

/**
 * Several entry points may hold the very same object, such as a Namespace from a shared component. The first keeps it.
 * An object that is only implied gives way to any other. Objects that differ all stay, and are duplicates.
 */
export function withoutRepeats(manifests: readonly Manifest[]): readonly Manifest[] {
  if (!manifests.some(({ document }) => document.origin)) return manifests;
  const isImplied = ({ document }: Manifest) => document.origin?.isImplied === true;
  const entryPointOf = ({ document }: Manifest) => document.origin?.entryPoint.id;
  const written = manifests.filter((manifest) => !isImplied(manifest));
  const dropped = new Set<Manifest>();
  for (const [repeat, first] of repeats([...written, ...manifests.filter(isImplied)], (each) =>
    comparableId(each, ""),
  )) {
    const isSame = entryPointOf(repeat) !== entryPointOf(first) && sameJson(repeat.object, first.object);
    if (isSame || isImplied(repeat)) dropped.add(repeat);
  }
  return manifests.filter((manifest) => !dropped.has(manifest));
}

/** `sites` gives the site of each file. Objects in different sites may have the same name. */
export function findDuplicates(
  { all, byId }: Manifests,
  defaultNamespace: string,
  sites: ReadonlyMap<string, string>,
): Duplicates {
  // The index by id is needed anyway, and in most targets it already shows that nothing is repeated.
  if (byId().size === all.length && all.every(({ scoped }) => scoped)) return [];
  const keyOf = (manifest: Manifest) => comparableId(manifest, defaultNamespace) + (sites.get(manifest.file) ?? "");
  return [...repeats(all, keyOf)];
}

export function duplicateFindings(pairs: Duplicates): Finding[] {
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

/**
 * Runs rules that look at several objects together, and keeps the findings that would remain if each duplicate were
 * resolved: by keeping its first definition, or by keeping its last.
 */
export function withoutEchoes(
  manifests: Manifests,
  duplicates: Duplicates,
  runRules: (manifests: Manifests) => Finding[],
): Finding[] {
  const findings = runRules(manifests);
  if (duplicates.length === 0 || findings.length === 0) return findings;

  /** Several targets may hold the same document, each in a manifest of its own. */
  function findingsWithout(dropped: readonly Manifest[]): Finding[] {
    const documents = new Set(dropped.map(({ document }) => document));
    return runRules(indexManifests(manifests.all.filter(({ document }) => !documents.has(document))));
  }

  const later = duplicates.map(([repeat]) => repeat);
  const last = new Set(new Map(duplicates.map(([repeat, first]) => [first, repeat])).values());
  const earlier = duplicates.flat().filter((manifest) => !last.has(manifest));
  const placeOf = ({ rule, file, line, column }: Finding) => [rule, file, line, column].join("\0");
  const remaining = new Set([...findingsWithout(later), ...findingsWithout(earlier)].map(placeOf));
  return findings.filter((found) => remaining.has(placeOf(found)));
}

/** If the scope of a kind is unknown, no namespace and the default namespace name the same object in either scope. */
function comparableId({ id, kind, scoped, object, document }: Manifest, defaultNamespace: string): string {
  if (scoped) return id;
  const { namespace, name } = object.metadata;
  return formatId({ kind, namespace: namespace ?? inheritedNamespace(document) ?? defaultNamespace, name });
}

/** Entry points may share an object, so it is the difference that makes a duplicate. */
function differenceOf(first: Manifest, repeat: Manifest): string {
  const [path] = changedPaths(first.object, repeat.object, []);
  return path ? `, and the two differ in ${formatPath(secrecyOf(repeat.object, path).shownPath)}` : "";
}

function duplicateProblem([repeat, first]: Duplicates[number]): Problem {
  const holder = first.document.origin?.entryPoint.label;
  return {
    at: repeat.document.locate(["metadata", "name"]),
    message: `${repeat.id} is defined twice: here and in ${first.file}${holder ? ` for ${holder}${differenceOf(first, repeat)}` : ""}`,
    related: [first.document.locate(["metadata", "name"])],
  };
}
