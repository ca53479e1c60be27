import { lazy } from "../../lib/collections.ts";
import type { Json, Path } from "../../lib/json.ts";
import { listAt, stringAt, valueAt } from "../../lib/json.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import { startOf } from "../../model/finding.ts";

export const ORIGIN = "config.kubernetes.io/origin";

export interface Sources {
  /** The kustomization that was built. */
  file: string;
  /** Resources and patches, the outermost first. */
  documents: readonly YamlDocument[];
  kustomizations: readonly YamlDocument[];
}

/** A built object whose places lead to the lines that people edit. `origin` is the file that kustomize names for it. */
export function traced(
  value: Json,
  origin: string | undefined,
  { file, documents, kustomizations }: Sources,
  sensitive: boolean,
): YamlDocument {
  const name = stringAt(value, "metadata", "name") ?? "";
  const related = lazy(() => {
    // Overlays add prefixes and suffixes to names.
    const nameOf = (document: YamlDocument) => stringAt(document.value, "metadata", "name") ?? "";
    const namesakes = documents.filter(
      (each) => valueAt(each.value, "kind") === valueAt(value, "kind") && name.includes(nameOf(each)),
    );
    const [original] = namesakes
      .filter((each) => each.file === origin)
      .sort((a, b) => nameOf(b).length - nameOf(a).length);
    return {
      original,
      patches: namesakes.filter(
        (each) => each.file !== origin && (nameOf(each) === name || nameOf(each) === (original && nameOf(original))),
      ),
    };
  });

  function source(path: Path): { document: YamlDocument; path: Path } | undefined {
    const { original, patches } = related();
    const built = valueAt(value, ...path);
    const places = [...(original ? [original] : []), ...patches].map((document) => ({
      document,
      path: translate(value, document.value, path),
    }));
    const isThere = ({ document, path: own }: (typeof places)[number]) => {
      const written = valueAt(document.value, ...own);
      return typeof built === "object" ? written !== undefined : written === built;
    };
    if (built === undefined) return places[0];
    return (
      places.find(isThere) ??
      kustomizations.flatMap((document) =>
        mentions(document.value, built, path.at(-1), []).map((own) => ({ document, path: own })),
      )[0] ??
      places[0]
    );
  }

  return {
    file,
    value,
    sensitive,
    locate(path, part) {
      const found = source(path);
      const { excerpt, ...at } = found?.document.locate(found.path, part) ?? startOf(origin ?? file);
      // A kustomization's line may be a generator's literal.
      return sensitive || !excerpt ? at : { ...at, excerpt };
    },
    sourceText(path) {
      const found = source(path);
      return found?.document.sourceText?.(found.path) ?? "";
    },
  };
}

/** A patch lists only some items, and finds them by name. */
function translate(built: Json | undefined, written: Json | undefined, [step, ...rest]: Path): Path {
  if (step === undefined) return [];
  const name = typeof step === "number" ? stringAt(built, step, "name") : undefined;
  const own = name === undefined ? step : listAt(written).findIndex((item) => stringAt(item, "name") === name);
  return [own, ...translate(valueAt(built, step), valueAt(written, own), rest)];
}

/** Where a kustomization itself has the value, perhaps within an inline patch. */
function mentions(node: Json, wanted: Json, key: Path[number] | undefined, path: Path): Path[] {
  if (typeof node !== "object" || node === null) {
    const isPatch = typeof node === "string" && node.includes("\n");
    return node === wanted || (isPatch && node.includes(String(key))) ? [path] : [];
  }
  const children = Array.isArray(node) ? [...node.entries()] : Object.entries(node);
  return children.flatMap(([step, child]) => mentions(child, wanted, key, [...path, step]));
}
