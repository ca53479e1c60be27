import { groupBy } from "../lib/collections.ts";
import { groupOf, kindOf, type ObjectType } from "../lib/kube/object.ts";
import { didYouMean, nearest, quote } from "../lib/text.ts";
import type { KindSchema } from "./bundled.ts";

export type Lookup =
  /** `provided` is the provider's own schema, where a CRD has taken its place. Its rules rely on that one. */
  | { found: "schema"; kind: KindSchema; provided: KindSchema | undefined }
  /** The group is known in full, and lacks the kind or version. `sibling` is the kind in another version. */
  | { found: "mistake"; field: "kind" | "apiVersion"; message: string; fix?: string | undefined; sibling?: KindSchema }
  | { found: "nothing"; fix: string | undefined; sibling: KindSchema | undefined };

export type Catalog = (type: ObjectType) => Lookup;

/** Built-in groups that serve nothing by default. */
const EMPTY_GROUPS = ["extensions", "internal.apiserver.k8s.io", "storagemigration.k8s.io"];

/** A CRD in the repository, or a pulled schema, wins over a bundled one. */
export function createCatalog(bundled: readonly KindSchema[], crds: readonly KindSchema[]): Catalog {
  const defined = new Set(crds.map(kindOf));
  const all = [...crds, ...bundled.filter((kind) => !defined.has(kindOf(kind)))];
  const byKind = groupBy(all, kindOf);
  const complete = groupBy(
    all.filter((kind) => kind.origin !== "provider"),
    (kind) => groupOf(kind.apiVersion),
  );

  return (type) => {
    const versions = byKind.get(kindOf(type)) ?? [];
    const kind = versions.find((known) => known.apiVersion === type.apiVersion);
    if (kind)
      return { found: "schema", kind, provided: kind.origin === "crd" ? bundled.find(sameTypeAs(type)) : undefined };
    const [sibling] = versions;
    if (sibling && isCertainlyUnserved(type, versions)) return wrongVersion(type, versions, sibling);
    const group = groupOf(type.apiVersion);
    const namesakes = all.filter((known) => known.kind === type.kind);
    if (complete.has(group) || isImpossibleGroup(group, namesakes))
      return wrongKind(type, complete.get(group) ?? [], namesakes);
    return { found: "nothing", sibling, fix: sibling ? undefined : suggestion(type, namesakes, all) };
  };
}

/** A provider may lack a version that is newer than it, but an alpha that it has left behind is gone. */
function isCertainlyUnserved(type: ObjectType, versions: readonly KindSchema[]): boolean {
  const isAlpha = ({ apiVersion }: ObjectType) => apiVersion.includes("alpha");
  return versions.some(({ origin }) => origin !== "provider") || (isAlpha(type) && !versions.some(isAlpha));
}

function suggestion(
  type: ObjectType,
  namesakes: readonly KindSchema[],
  all: readonly KindSchema[],
): string | undefined {
  const neighbours = all.filter((known) => known.apiVersion === type.apiVersion).map((known) => known.kind);
  return (
    didYouMean(
      type.apiVersion,
      namesakes.map((known) => known.apiVersion),
    ) ?? didYouMean(type.kind, neighbours)
  );
}

function sameTypeAs({ apiVersion, kind }: ObjectType): (other: ObjectType) => boolean {
  return (other) => other.kind === kind && other.apiVersion === apiVersion;
}

/** A CRD's group must have a dot, so a familiar kind in any other group is a slip. */
function isImpossibleGroup(group: string, namesakes: readonly KindSchema[]): boolean {
  return EMPTY_GROUPS.includes(group) || (!group.includes(".") && namesakes.length > 0);
}

function wrongVersion({ apiVersion, kind }: ObjectType, served: readonly KindSchema[], sibling: KindSchema): Lookup {
  const fix = `Use ${served.map((known) => known.apiVersion).join(" or ")}.`;
  return { found: "mistake", field: "apiVersion", message: `${kind} is not served as ${apiVersion}`, fix, sibling };
}

function wrongKind(type: ObjectType, inGroup: readonly KindSchema[], namesakes: readonly KindSchema[]): Lookup {
  const message = `there is no kind ${quote(type.kind)} in ${type.apiVersion}`;
  const [namesake] = namesakes;
  if (namesake) return { found: "mistake", field: "apiVersion", message, fix: `Use ${namesake.apiVersion}.` };
  const guess = nearest(type.kind, new Set(inGroup.map((known) => known.kind)));
  return { found: "mistake", field: "kind", message, fix: guess && `Did you mean ${quote(guess)}?` };
}
