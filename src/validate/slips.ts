// Tells a misspelt kind, group or version of a known type from somebody else's type that only looks alike.

import { distance } from "fastest-levenshtein";
import { groupBy } from "../lib/collections.ts";
import { apiVersionOf, groupKind, groupOf, type ObjectType } from "../lib/kube/object.ts";
import { isMisspeltName, isShuffled } from "../lib/spelling.ts";
import type { ApiGroup } from "../model/provider.ts";

/** A type as it is written. A reference may have no version. */
export interface WrittenType {
  group: string;
  version: string | undefined;
  kind: string;
}

/** What was most likely meant. `field` is the part that is wrong; if both are, it is the kind. */
export interface Slip {
  field: "kind" | "apiVersion";
  meant: WrittenType;
}

export interface Spelling {
  /** Whether we know the names of this group's kinds. */
  knowsGroup(group: string): boolean;
  knowsKind(group: string, kind: string): boolean;
  slipIn(type: WrittenType): Slip | undefined;
  /** Whether the group is shared by many projects, and the kind is no slip for any of these kinds in it. */
  mayBeAnotherProjects(type: WrittenType, kindsInGroup: readonly string[]): boolean;
  /** For a reference that names no group, in an object of the group `home`. Returns the kind that was meant. */
  slipInBareKind(kind: string, home: string): string | undefined;
}

interface KnownKind {
  group: string;
  kind: string;
  /** Empty if we know only the kind's name. */
  versions: readonly string[];
  isInSharedGroup: boolean;
}

const WELL_FORMED_VERSION = /^v[1-9](?:(?:alpha|beta)[1-9])?$/;
const COMMON_VERSIONS = ["v1", "v1alpha1", "v1alpha2", "v1beta1", "v1beta2"];
/** Matches a version that follows its group after something else than a slash. */
const VERSION_WITHOUT_SLASH = /^(.+)[.:\\ ](v\d\w*)$/;
const LAST_WORD = /[A-Z][a-z\d]+$/;
const SEVERAL_WORDS = /[a-z][A-Z]/;
const MOST_EDITS_IN_GROUP = 2;
const LONGEST_SHORT_VENDOR = 6;

/** Also reads an apiVersion that lacks its version or its slash. Its version is then one that no server has. */
export function writtenType({ apiVersion, kind }: ObjectType): WrittenType {
  const group = groupOf(apiVersion);
  if (group) return { group, version: apiVersion.slice(group.length + 1), kind };
  if (!apiVersion.includes(".")) return { group, version: apiVersion, kind };
  const [, start = apiVersion, version = ""] = VERSION_WITHOUT_SLASH.exec(apiVersion) ?? [];
  return { group: start, version: `.${version}`, kind };
}

/**
 * The CRDs of a repository are left out on purpose. Real groups differ by as little as a slip does, such as
 * `eks.aws.upbound.io` and `ecs.aws.upbound.io`, so a near miss is certain only for groups whose neighbours we know.
 */
export function createSpelling(bundled: readonly ObjectType[], apiGroups: readonly ApiGroup[]): Spelling {
  const sharedGroups = new Set(apiGroups.filter(({ isShared }) => isShared).map(({ name }) => name));
  const known = knownKinds(bundled, apiGroups, sharedGroups);
  const all = [...known.values()];
  const byGroup = groupBy(all, ({ group }) => group);
  const kindNames = new Set(all.map(({ kind }) => kind));
  const lookalikes = new Set(apiGroups.flatMap((group) => group.lookalikes ?? []));

  function findMeant({ group, kind }: WrittenType): KnownKind | undefined {
    const inGroup = byGroup.get(group);
    const misspelt = closestKind(kind, inGroup ?? []);
    if (misspelt) return misspelt;
    // A group that we know lacks this kind, so the apiVersion was most likely copied from another object.
    const candidates = all.filter((each) => (inGroup ? each.kind === kind : isNearGroup(group, each.group)));
    candidates.sort((a, b) => distance(group, a.group) - distance(group, b.group));
    return closestKind(kind, candidates);
  }

  return {
    knowsGroup: (group) => byGroup.has(group),
    knowsKind: (group, kind) => known.has(groupKind(group, kind)),
    slipIn(type) {
      if (lookalikes.has(apiVersionOf(type.group, type.version ?? ""))) return undefined;
      const exact = known.get(groupKind(type.group, type.kind));
      const meant = exact ?? findMeant(type);
      if (!meant) return undefined;
      if (exact && (type.version === undefined || WELL_FORMED_VERSION.test(type.version))) return undefined;
      const version = type.version === undefined ? undefined : likelyVersion(type.version, meant.versions);
      return {
        field: meant.kind === type.kind ? "apiVersion" : "kind",
        meant: { group: meant.group, version, kind: meant.kind },
      };
    },
    mayBeAnotherProjects: ({ group, kind }, kindsInGroup) =>
      sharedGroups.has(group) && !kindsInGroup.some((other) => isSlipOf(kind, { kind: other, isInSharedGroup: true })),
    slipInBareKind(kind, home) {
      if (kindNames.has(kind)) return undefined;
      const nearby = all.filter(({ group }) => group === home || group === "" || group.endsWith(`.${home}`));
      return closestKind(kind, nearby)?.kind;
    },
  };
}

/** By `Kind.group`. */
function knownKinds(
  bundled: readonly ObjectType[],
  apiGroups: readonly ApiGroup[],
  sharedGroups: ReadonlySet<string>,
): Map<string, KnownKind> {
  const named = apiGroups.flatMap(({ name, kinds }) =>
    kinds.map((kind) => ({ group: name, kind, version: undefined })),
  );
  const known = new Map<string, KnownKind>();
  for (const { group, kind, version } of [...bundled.map(writtenType), ...named]) {
    const key = groupKind(group, kind);
    const versions = [...(known.get(key)?.versions ?? []), ...(version ? [version] : [])];
    known.set(key, { group, kind, versions, isInSharedGroup: sharedGroups.has(group) });
  }
  return known;
}

/** Among equally close candidates, the first wins. */
function closestKind(written: string, candidates: readonly KnownKind[]): KnownKind | undefined {
  const editsTo = ({ kind }: KnownKind) => distance(written.toLowerCase(), kind.toLowerCase());
  return candidates.filter((known) => isSlipOf(written, known)).sort((a, b) => editsTo(a) - editsTo(b))[0];
}

function isSlipOf(written: string, { kind, isInSharedGroup }: Pick<KnownKind, "kind" | "isInSharedGroup">): boolean {
  if (isInSharedGroup) return isMisspeltName(written, kind) && !differsInVendor(written, kind);
  const lacksLastWord = SEVERAL_WORDS.test(written) && written === kind.replace(LAST_WORD, "");
  return lacksLastWord || isMisspeltName(written, kind);
}

/** OCICluster is no misspelt GCPCluster: the two are the same but for a short name at the start. */
function differsInVendor(written: string, known: string): boolean {
  for (let length = 1; length <= LONGEST_SHORT_VENDOR; length++) {
    const rest = known.slice(length);
    if (!/^[A-Z][a-z]/.test(rest) || !written.endsWith(rest)) continue;
    return !isShuffled(written.slice(0, -rest.length).toLowerCase(), known.slice(0, length).toLowerCase());
  }
  return false;
}

/** A group with one more label in front is not near: `vmware.infrastructure.cluster.x-k8s.io` is real. */
function isNearGroup(writtenGroup: string, known: string): boolean {
  const written = writtenGroup.toLowerCase();
  if (!known.includes(".")) return written === `${known || "core"}.k8s.io`;
  if (distance(written, known) <= MOST_EDITS_IN_GROUP) return true;
  const labels = known.split(".");
  const writtenLabels = written.split(".");
  if (labels.some((_, index) => labels.toSpliced(index, 1).join(".") === written)) return true;
  if (writtenLabels.toSorted().join(".") === labels.toSorted().join(".")) return true;
  if (writtenLabels.length !== labels.length) return false;

  // One label may be cut short, as in "infra" for "infrastructure", or the top-level domain may be another.
  const differing = labels.flatMap((label, index) => (label === writtenLabels[index] ? [] : [index]));
  const [index] = differing;
  if (index === undefined || differing.length > 1) return false;
  return index === labels.length - 1 || (labels[index] ?? "").startsWith(writtenLabels[index] ?? "");
}

function likelyVersion(written: string, known: readonly string[]): string {
  if (known.length === 0 && WELL_FORMED_VERSION.test(written)) return written;
  const candidates = known.length > 0 ? known : COMMON_VERSIONS;
  const editsTo = (version: string) => distance(written.toLowerCase(), version);
  return candidates.reduce((best, version) => (editsTo(version) < editsTo(best) ? version : best));
}
