// Documents, which are objects as they were written, and manifests, which are documents placed on a target.

import { groupBy, lazy, memoized, NONE } from "../lib/collections.ts";
import { changeOfList, edited, type ListChange } from "../lib/edited-map.ts";
import type { JsonObject, Path } from "../lib/json.ts";
import type { KubeObject, ObjectType } from "../lib/kube/object.ts";
import { showableKey } from "../lib/kube/secrecy.ts";
import type { Encryption, Plaintexts } from "./encryption.ts";
import type { Origin } from "./entry-point.ts";
import type { Finding, Location, RowLabel } from "./finding.ts";
import type { Remote } from "./remote.ts";
import type { ValueSource } from "./text-edit.ts";
import type { Member } from "./unit.ts";

/** An object as it was written, not yet checked, that can point back at its lines. */
export interface Document {
  file: string;
  value: JsonObject & ObjectType;
  /** It may hold secrets, so no finding quotes its values. */
  sensitive: boolean;
  /** Where a field's value, or its key, is written. For a missing field, this is its nearest parent. */
  locate(path: Path, part?: "key"): Location;
  encryption?: Encryption;
  /** Set if an entry point has reached it. */
  origin?: Origin;
  /** It is an entry point whose objects are applied in its place. */
  isFollowed?: boolean;
  /** The names of the variables that it still holds, because their values are unknown. */
  unknownVariables?: readonly string[];
  /** For a built object: the file that defines it. */
  source?: string | undefined;
  /** A scalar as it is written. */
  sourceText?(path: Path): string;
  /** Its namespace if it is namespaced and names none, in place of the target's. */
  namespace?: string | undefined;
  /** Set if it has been filled in for one row of a set. */
  row?: RowLabel;
  /** For such a document: the texts that a scalar is made of. */
  sourcesOf?(path: Path): readonly ValueSource[];
}

/** The namespace that a document gets from its set or its entry point, if it names none. */
export function inheritedNamespace({ namespace, origin }: Document): string | undefined {
  return namespace ?? origin?.namespace;
}

/** A map in a YAML or JSON file that may be no Kubernetes object. */
export type UntypedDocument = Omit<Document, "value"> & { value: JsonObject };

/** A key as a message may quote it. `password:hunter2`, typed without its space, is a key that holds a secret. */
export function safeKey(document: Document, key: string): string {
  return document.sensitive ? showableKey(key) : key;
}

export interface TextFile {
  path: string;
  text: string;
  hasByteOrderMark: boolean;
  /** Why the bytes are not text. A format reports it once it knows that the file is its own. */
  undecodable: Finding | undefined;
  plaintexts?: Plaintexts;
}

/** For a text that is already decoded, such as a program's output. Findings on it name `path`. */
export function asTextFile(path: string, text: string): TextFile {
  return { path, text, hasByteOrderMark: false, undecodable: undefined };
}

export interface ConsumedBy {
  /** The file that describes the rendering, such as an overlay's or a chart's main file. */
  entry: string;
  /** What `render --list` says about the consumed file. No decision rests on this text. */
  note: string;
}

/** What reading or rendering one file gave. */
export interface FileContents {
  documents: readonly Document[];
  findings: readonly Finding[];
  /** Part of the file was passed over, so an object's absence from it proves nothing. */
  partial?: boolean;
  /** Set if the file is input to a renderer, and so is never applied on its own. */
  consumedBy?: ConsumedBy;
  /** Reading it again may give a better result, even if it has not changed. */
  isProvisional?: boolean;
  /** For a file that is skipped as a template, because a name has a placeholder: what it holds as it is. */
  unfilled?: FileContents;
  /** What the rendering needs from outside the repository, whether or not `vendor` has stored it. */
  remotes?: readonly Remote[];
}

/** The result for a file that gave no documents, and whose objects must not count as removed. */
export function failedContents(findings: readonly Finding[]): FileContents {
  return { documents: [], findings, partial: true };
}

export interface FileFormat {
  extensions: readonly string[];
  /** Undefined if the file is not of this format after all. */
  read(file: TextFile): FileContents | undefined;
}

/** A document placed on a target, with the object as it would be applied. */
export interface Manifest extends Member {
  /** `Kind.group`. */
  kind: string;
  document: Document;
  /** Required fields are present and all fields have their schema's types, so rules may rely on them. */
  wellTyped: boolean;
  /** False while no schema or cluster has said whether the kind is namespaced. */
  scoped: boolean;
  /** The rules on single objects found nothing in an earlier run, so they need not run again. */
  hasPassedBefore?: boolean;
}

/**
 * Gives the id with which a document has passed its bundled schema and every rule on single objects, without any
 * finding, in an earlier run of this very program.
 */
export type PassedAs = (document: Document) => string | undefined;

/** The manifests of one target, indexed once so that rules stay linear. */
export interface Manifests {
  all: readonly Manifest[];
  get(id: string): Manifest | undefined;
  /** Of two manifests with one id, it has the later. */
  byId(): ReadonlyMap<string, Manifest>;
  /** The manifests of a kind, whatever their shape. */
  allOfKind(kind: string): readonly Manifest[];
  /** The well-typed manifests of a kind. */
  ofKind(kind: string): readonly Manifest[];
}

export type ManifestsById = Pick<Manifests, "get">;

/** The index is made by editing that of `earlier`, if there is one. The result does not keep `earlier` alive. */
export function indexManifests(all: readonly Manifest[], earlier?: Manifests): Manifests {
  return withIndex(all, earlier && editedIndex(all, earlier));
}

function withIndex(all: readonly Manifest[], ready: ReadonlyMap<string, Manifest> | undefined): Manifests {
  const byId = lazy(() => {
    if (ready) return ready;
    const index = new Map<string, Manifest>();
    for (const manifest of all) index.set(manifest.id, manifest);
    return index;
  });
  const byKind = lazy(() => groupBy(all, ({ kind }) => kind));
  const allOfKind = (kind: string) => byKind().get(kind) ?? NONE;
  const ofKind = memoized((kind: string) => allOfKind(kind).filter(({ wellTyped }) => wellTyped), new Map());
  return { all, byId, get: (id) => byId().get(id), allOfKind, ofKind };
}

/** Undefined if an id is repeated, as an edit cannot tell which manifest is the later. */
function editedIndex(all: readonly Manifest[], earlier: Manifests): ReadonlyMap<string, Manifest> | undefined {
  if (earlier.byId().size !== earlier.all.length) return undefined;
  const { removed, added } = changeOfManifests(earlier, all);
  const edits = new Map<string, Manifest | undefined>(removed.map(({ id }) => [id, undefined]));
  for (const manifest of added) edits.set(manifest.id, manifest);
  const index = edited(earlier.byId(), edits);
  return index.size === all.length ? index : undefined;
}

export function changeOfManifests(before: Manifests, after: readonly Manifest[]): ListChange<Manifest> {
  return changeOfList(before.all, after, {
    keyOf: ({ id }) => id,
    isSame: Object.is,
    hadKey: (id) => before.get(id) !== undefined,
  });
}

/** A provider's typed view of the `spec` of a well-typed object. */
export function specOf<Spec>(object: KubeObject): Spec {
  return (object.spec ?? {}) as Spec;
}
