import { isObject, type Json, stringAt, valueAt } from "../lib/json.ts";
import { withField } from "../lib/json-pointer.ts";
import { groupOf, idOf, type KubeObject, kindOf } from "../lib/kube/object.ts";
import type { Document, Manifest } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { Traits } from "../model/traits.ts";
import { ajvFindings, type Subject } from "./ajv-findings.ts";
import { appliedForm, exportedFields, withoutNullTimestamps } from "./applied-form.ts";
import type { Compiled, KindSchema } from "./bundled.ts";
import type { Lookup } from "./catalog.ts";
import type { CrdSupport } from "./crds.ts";
import { resolveNulls, withDefaults, withRoundedIntegers } from "./defaults.ts";
import { readLoosely } from "./loose.ts";
import { SHAPE } from "./rules.ts";
import { structureFindings } from "./structure.ts";

export interface Checked {
  /** Undefined if the document is no API object, or has no name. */
  manifest: Manifest | undefined;
  findings: readonly Finding[];
}

export interface Checker {
  traits: Traits;
  objectMeta(): Compiled;
  /** Present whenever a CRD has been read. */
  crds: CrdSupport | undefined;
}

const UNSOUND = new Set([SHAPE.type.id, SHAPE.required.id]);

/** The namespace for an object that names none. If it is `certain`, the object gets it even without a schema. */
export interface Home {
  namespace: string;
  certain: boolean;
}

/** Checks a document against its schema, and places it in a namespace. */
export function checkDocument(document: Document, lookup: Lookup, home: Home, checker: Checker): Checked {
  if (!stringAt(document.value, "metadata", "name"))
    return { manifest: undefined, findings: nameless(document, lookup) };
  const kind = lookup.found === "schema" ? lookup.kind : undefined;
  const written = asRead(document, kind, checker.traits);
  const { object, findings } =
    kind?.origin === "built-in" ? checkBuiltIn(document, written, kind) : checkCustom(document, written, kind, checker);
  const namespaced =
    (lookup.found === "schema" ? lookup.kind : lookup.sibling)?.namespaced ?? (home.certain || undefined);
  const applied = placed(appliedForm(object, kind?.origin === "crd" && !kind.hasStatus), namespaced, home.namespace);
  return {
    manifest: {
      id: idOf(applied),
      kind: kindOf(applied),
      object: applied,
      file: document.file,
      document,
      wellTyped: isSound(lookup, findings, { document, value: applied, base: [] }),
      scoped: namespaced !== undefined,
    },
    findings: [...typeFindings(document, lookup), ...findings, ...exportedFields(document, object)],
  };
}

function asRead(document: Document, kind: KindSchema | undefined, traits: Traits): Json {
  const { withoutUnread, readLoosely: isLoose } = traits.of(kindOf(document.value));
  const bare = withoutNullTimestamps(document.value);
  const written = withoutUnread?.(bare) ?? bare;
  return kind && isLoose ? readLoosely(document, kind.compiled().schema, written) : written;
}

function isSound(lookup: Lookup, findings: readonly Finding[], subject: Subject): boolean {
  if (lookup.found === "mistake" || (lookup.found === "nothing" && lookup.sibling)) return false;
  const provided =
    lookup.found === "schema" && lookup.provided ? shapeFindings(lookup.provided.compiled(), subject) : [];
  return ![...findings, ...provided].some((found) => UNSOUND.has(found.rule));
}

/** An object whose scope is unknown stays as written. */
export function placed(object: KubeObject, namespaced: boolean | undefined, fallback: string): KubeObject {
  const written = stringAt(object, "metadata", "namespace") || undefined;
  const namespace = namespaced === false ? undefined : (written ?? (namespaced ? fallback : undefined));
  return namespace === object.metadata.namespace ? object : withField(object, ["metadata", "namespace"], namespace);
}

function shapeFindings(compiled: Compiled, { document, value, base }: Subject): Finding[] {
  const rounded = { document, value: withRoundedIntegers(value), base };
  return [...ajvFindings(compiled, rounded), ...structureFindings(compiled.schema, rounded)];
}

function checkBuiltIn(document: Document, written: Json, kind: KindSchema) {
  const object = resolveNulls(kind.compiled().schema, written) as KubeObject;
  return { object, findings: shapeFindings(kind.compiled(), { document, value: object, base: [] }) };
}

function checkCustom(document: Document, written: Json, kind: KindSchema | undefined, checker: Checker) {
  const metadata = resolveNulls(checker.objectMeta().schema, valueAt(written, "metadata") ?? {});
  const object = withField(written, ["metadata"], metadata) as KubeObject;
  const findings = shapeFindings(checker.objectMeta(), { document, value: metadata, base: ["metadata"] });
  if (!kind) return { object, findings };
  const { schema } = kind.compiled();
  const value = withDefaults(schema, object.status === null ? withField(object, ["status"], undefined) : object);
  findings.push(...shapeFindings(kind.compiled(), { document, value, base: [] }));
  // Like the API server, run CEL only on a value of the right shape.
  const celReady = kind.origin === "crd" && !findings.some((found) => UNSOUND.has(found.rule));
  return {
    object,
    findings: [...findings, ...((celReady && checker.crds?.celFindings(schema, { document, value, base: [] })) || [])],
  };
}

function typeFindings(document: Document, lookup: Lookup): Finding[] {
  return lookup.found === "mistake"
    ? [finding(SHAPE.unknownKind, { ...lookup, at: document.locate([lookup.field]) })]
    : [];
}

/** Without a name, a document of an unknown group is some other tool's settings. */
function nameless(document: Document, lookup: Lookup): Finding[] {
  const { apiVersion, kind, metadata } = document.value;
  if (lookup.found === "mistake") return kind === "List" ? [] : typeFindings(document, lookup);
  const isObjectLike = isObject(metadata) && groupOf(apiVersion) !== "kustomize.config.k8s.io";
  if (lookup.found === "nothing" && !isObjectLike) return [];
  const name = valueAt(metadata, "name");
  const generated = valueAt(metadata, "generateName") === undefined ? "" : "; generateName cannot be applied";
  const problem = name
    ? { at: document.locate(["metadata", "name"]), message: "metadata.name must be a string", fix: "Put it in quotes." }
    : { at: document.locate(["metadata"], "key"), message: `the ${kind} has no metadata.name${generated}` };
  return [finding(SHAPE.identity, { ...problem, severity: lookup.found === "nothing" ? "warning" : "error" })];
}
