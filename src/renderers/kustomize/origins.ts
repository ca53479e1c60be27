// Traces a field of an object that kustomize has built back to the line in the repository that set it.

import { lazy } from "../../lib/collections.ts";
import type { Json, Path } from "../../lib/json.ts";
import { childrenOf, listAt, stringAt, valueAt } from "../../lib/json.ts";
import { censorFor } from "../../manifest/censor.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import { startOf } from "../../model/finding.ts";

export const ORIGIN_ANNOTATION = "config.kubernetes.io/origin";

export interface Sources {
  /** The kustomization that was built. */
  file: string;
  /** The resources and patches. Those of the outermost kustomization come first. */
  documents: readonly YamlDocument[];
  kustomizations: readonly YamlDocument[];
}

/** The documents from which one object was built. */
interface Contributors {
  /** The resource that defines the object. A generated object has none. */
  original: YamlDocument | undefined;
  patches: YamlDocument[];
}

/** A field in one of the source documents. */
interface Place {
  document: YamlDocument;
  path: Path;
}

/**
 * Wraps a built object in a document whose locations are in the files that people edit. `origin` is the file that
 * kustomize names for the object. kustomize does not say which patch set a field, so a location is a best guess.
 */
export function traceToSources(
  value: Json,
  origin: string | undefined,
  { file, documents, kustomizations }: Sources,
  sensitive: boolean,
): YamlDocument {
  const contributors = lazy(() => findContributors(value, origin, documents));
  const placeOf = (path: Path) => findPlace(value, path, contributors(), kustomizations);
  return {
    file,
    source: origin,
    value,
    sensitive,
    locate(path, part) {
      const place = placeOf(path);
      const { excerpt, ...source } = place?.document.locate(place.path, part) ?? startOf(origin ?? file);
      // Messages quote the built value, which a patch or a generator may have set.
      const at = { ...source, ...censorFor(value, path) };
      // A line of a kustomization may hold the literal of a secretGenerator, so a sensitive object shows no line.
      return sensitive || !excerpt ? at : { ...at, excerpt };
    },
    sourceText(path) {
      const place = placeOf(path);
      return place?.document.sourceText?.(place.path) ?? "";
    },
  };
}

function nameOf(document: YamlDocument): string {
  return stringAt(document.value, "metadata", "name") ?? "";
}

function findContributors(built: Json, origin: string | undefined, documents: readonly YamlDocument[]): Contributors {
  const builtKind = valueAt(built, "kind");
  const builtName = stringAt(built, "metadata", "name") ?? "";
  // An overlay may add a prefix or a suffix, so the written name need only be a part of the built name.
  const candidates = documents.filter(
    (document) => valueAt(document.value, "kind") === builtKind && builtName.includes(nameOf(document)),
  );
  // If several names in the origin file fit, the longest is the most likely.
  const [original] = candidates
    .filter((document) => document.file === origin)
    .sort((a, b) => nameOf(b).length - nameOf(a).length);
  const patchNames = original ? [builtName, nameOf(original)] : [builtName];
  const patches = candidates.filter((document) => document.file !== origin && patchNames.includes(nameOf(document)));
  return { original, patches };
}

/** Looks for the built value in the resource, then in its patches, and then in the kustomizations. */
function findPlace(
  built: Json,
  path: Path,
  { original, patches }: Contributors,
  kustomizations: readonly YamlDocument[],
): Place | undefined {
  const documents = original ? [original, ...patches] : patches;
  const places = documents.map((document) => ({ document, path: writtenPath(built, document.value, path) }));
  const [fallback] = places;
  const builtValue = valueAt(built, ...path);
  if (builtValue === undefined) return fallback;

  const match = places.find((place) => holdsValue(place, builtValue));
  if (match) return match;
  for (const document of kustomizations) {
    const [mention] = findMentions(document.value, builtValue, path.at(-1), []);
    if (mention) return { document, path: mention };
  }
  return fallback;
}

/** A scalar must be equal. A map or a list need only be present, because several documents may add to it. */
function holdsValue({ document, path }: Place, builtValue: Json): boolean {
  const written = valueAt(document.value, ...path);
  return typeof builtValue === "object" ? written !== undefined : written === builtValue;
}

/**
 * Translates a path in the built object into the same field's path in a source document. A patch lists only some
 * items of a list, so an item with a name is found by that name. If the document lacks the item, its index is -1.
 */
function writtenPath(built: Json | undefined, written: Json | undefined, path: Path): Path {
  const [step, ...rest] = path;
  if (step === undefined) return [];
  const itemName = typeof step === "number" ? stringAt(built, step, "name") : undefined;
  const writtenStep =
    itemName === undefined ? step : listAt(written).findIndex((item) => stringAt(item, "name") === itemName);
  return [writtenStep, ...writtenPath(valueAt(built, step), valueAt(written, writtenStep), rest)];
}

/** Returns the paths at which a kustomization has the value itself, or an inline patch that names the field's key. */
function findMentions(node: Json, value: Json, key: Path[number] | undefined, path: Path): Path[] {
  if (typeof node !== "object" || node === null) {
    const isInlinePatch = typeof node === "string" && node.includes("\n");
    const isMention = node === value || (isInlinePatch && node.includes(String(key)));
    return isMention ? [path] : [];
  }
  return childrenOf(node).flatMap(([step, child]) => findMentions(child, value, key, [...path, step]));
}
