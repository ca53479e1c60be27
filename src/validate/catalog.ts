// Finds the schema for an apiVersion and kind, or explains why there is none.

import { groupBy } from "../lib/collections.ts";
import { apiVersionOf, groupOf, kindOf, type ObjectType } from "../lib/kube/object.ts";
import { isMisspeltName } from "../lib/spelling.ts";
import { didYouMean, nearest, quote } from "../lib/text.ts";
import type { KindSchema } from "./bundled.ts";
import { type Slip, type Spelling, writtenType } from "./slips.ts";

/** In each case that has it, `sibling` is the same kind in another version. */
export type Lookup =
  /** If a CRD has replaced a provider's schema, `provided` is the provider's, on which the provider's rules rely. */
  | { found: "schema"; kind: KindSchema; provided: KindSchema | undefined }
  /** We know enough about the API group to be sure that it does not have this kind or version. */
  | { found: "mistake"; field: "kind" | "apiVersion"; message: string; fix?: string | undefined; sibling?: KindSchema }
  /** We have no schema, but the cluster may still serve the kind. */
  | { found: "nothing"; fix: string | undefined; sibling: KindSchema | undefined };

export type Catalog = (type: ObjectType) => Lookup;

/** These built-in groups serve no kind by default. */
const EMPTY_GROUPS = ["extensions", "internal.apiserver.k8s.io", "storagemigration.k8s.io"];

/** A cluster serves these built-in kinds if it is newer than our schemas, or if their feature is switched on. */
const OPTIONAL_KINDS = [
  "ClusterTrustBundle.certificates.k8s.io",
  "DeviceTaintRule.resource.k8s.io",
  "LeaseCandidate.coordination.k8s.io",
  "MutatingAdmissionPolicy.admissionregistration.k8s.io",
  "MutatingAdmissionPolicyBinding.admissionregistration.k8s.io",
  "PodCertificateRequest.certificates.k8s.io",
  "PodGroup.scheduling.k8s.io",
  "StorageVersionMigration.storagemigration.k8s.io",
  "Workload.scheduling.k8s.io",
];

/** The schemas of one target, beside the bundled ones. */
export interface OwnSchemas {
  fromGit: readonly KindSchema[];
  pulled: readonly KindSchema[];
}

/** A CRD in the repository wins over a pulled schema, and either wins over a bundled one. */
export function createCatalog(
  bundled: readonly KindSchema[],
  { fromGit, pulled }: OwnSchemas,
  spelling: Spelling,
): Catalog {
  const kindsInGit = new Set(fromGit.map(kindOf));
  const crds = [...fromGit, ...pulled.filter((kind) => !kindsInGit.has(kindOf(kind)))];
  const definedByCrds = new Set(crds.map(kindOf));
  const all = [...crds, ...bundled.filter((kind) => !definedByCrds.has(kindOf(kind)))];
  const byKind = groupBy(all, kindOf);
  const byGroup = groupBy(
    all.filter((kind) => kind.origin !== "provider"),
    (kind) => groupOf(kind.apiVersion),
  );
  // A provider bundles only some kinds of a group, and git may hold only some: a chart or an operator brings the others.
  const builtIn = bundled.filter(({ origin }) => origin === "built-in");
  const completeGroups = new Set([...builtIn, ...pulled].map(({ apiVersion }) => groupOf(apiVersion)));
  const hasPulledBuiltIns = pulled.some(({ origin }) => origin === "built-in");

  return (type) => {
    const versions = byKind.get(kindOf(type)) ?? [];
    const kind = versions.find((known) => known.apiVersion === type.apiVersion);
    if (kind) {
      const provided = kind.origin === "crd" ? bundled.find((known) => isSameType(known, type)) : undefined;
      return { found: "schema", kind, provided };
    }
    return withoutSchema(type, versions);
  };

  /** `versions` are the known versions of the kind. */
  function withoutSchema(type: ObjectType, versions: readonly KindSchema[]): Lookup {
    const [sibling] = versions;
    const slip = spelling.slipIn(writtenType(type));
    if (sibling && (slip || isCertainlyUnserved(type, versions, all))) return wrongVersion(type, versions, sibling);
    if (slip) return misspelt(type, slip);
    const group = groupOf(type.apiVersion);
    const sameName = all.filter((known) => known.kind === type.kind);
    const inGroup = byGroup.get(group) ?? [];
    const mayBeServed = !hasPulledBuiltIns && OPTIONAL_KINDS.includes(kindOf(type));
    const isRuledOut = isRuledOutBy(inGroup, type) || isImpossibleGroup(group, sameName);
    if (isRuledOut && !mayBeServed) return wrongKind(type, inGroup, sameName);
    return { found: "nothing", sibling, fix: suggestSpelling(type, sameName, all) };
  }

  /** One infrastructure provider's CRDs say nothing of the kinds that another one adds to the same group. */
  function isRuledOutBy(inGroup: readonly KindSchema[], type: ObjectType): boolean {
    if (inGroup.length === 0) return false;
    const kinds = inGroup.map(({ kind }) => kind);
    if (spelling.mayBeAnotherProjects(writtenType(type), kinds)) return false;
    return completeGroups.has(groupOf(type.apiVersion)) || kinds.some((kind) => isMisspeltName(type.kind, kind));
  }
}

/** Tells whether a version that we do not know can be ruled out. `versions` are the known versions of the kind. */
function isCertainlyUnserved(type: ObjectType, versions: readonly KindSchema[], all: readonly KindSchema[]): boolean {
  const knowsAllVersions = versions.some(({ origin }) => origin !== "provider");
  if (knowsAllVersions) return true;
  // A provider's schemas may lack a newer version. But they come from one release, so a version that only its other
  // kinds have is not newer. And the versions before a kind's oldest are gone.
  const isOfAnotherKind = all.some(({ apiVersion, origin }) => origin === "provider" && apiVersion === type.apiVersion);
  return isOfAnotherKind || versions.every((known) => isOlder(type, known));
}

function isOlder(a: ObjectType, b: ObjectType): boolean {
  // The suffix makes v1 sort after v1alpha1 and v1beta1.
  return `${a.apiVersion}z` < `${b.apiVersion}z`;
}

function suggestSpelling(
  type: ObjectType,
  sameName: readonly KindSchema[],
  all: readonly KindSchema[],
): string | undefined {
  const apiVersions = sameName.map((known) => known.apiVersion);
  const kinds = all.filter((known) => known.apiVersion === type.apiVersion).map((known) => known.kind);
  return didYouMean(type.apiVersion, apiVersions) ?? didYouMean(type.kind, kinds);
}

function isSameType(a: ObjectType, b: ObjectType): boolean {
  return a.kind === b.kind && a.apiVersion === b.apiVersion;
}

/** The group of a CRD must contain a dot. So a well-known kind in an unknown group without a dot is a mistake. */
function isImpossibleGroup(group: string, sameName: readonly KindSchema[]): boolean {
  if (EMPTY_GROUPS.includes(group)) return true;
  return !group.includes(".") && sameName.length > 0;
}

function wrongVersion({ apiVersion, kind }: ObjectType, served: readonly KindSchema[], sibling: KindSchema): Lookup {
  const fix = `Use ${served.map((known) => known.apiVersion).join(" or ")}.`;
  return { found: "mistake", field: "apiVersion", message: `${kind} is not served as ${apiVersion}`, fix, sibling };
}

function misspelt(type: ObjectType, { field, meant }: Slip): Lookup {
  const message = `there is no kind ${quote(type.kind)} in ${type.apiVersion}`;
  const apiVersion = apiVersionOf(meant.group, meant.version ?? "");
  if (field === "apiVersion") return { found: "mistake", field, message, fix: `Use ${apiVersion}.` };
  const where = apiVersion === type.apiVersion ? "" : ` in ${apiVersion}`;
  return { found: "mistake", field, message, fix: `Did you mean ${quote(meant.kind)}${where}?` };
}

function wrongKind(type: ObjectType, inGroup: readonly KindSchema[], sameName: readonly KindSchema[]): Lookup {
  const message = `there is no kind ${quote(type.kind)} in ${type.apiVersion}`;
  const [elsewhere] = sameName;
  if (elsewhere) return { found: "mistake", field: "apiVersion", message, fix: `Use ${elsewhere.apiVersion}.` };
  const guess = nearest(type.kind, new Set(inGroup.map((known) => known.kind)));
  return { found: "mistake", field: "kind", message, fix: guess && `Did you mean ${quote(guess)}?` };
}
