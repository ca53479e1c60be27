// Checks one document against its schema, and turns it into a manifest with an id and a namespace.

import { compact, memoized, NONE } from "../lib/collections.ts";
import { isObject, type Json, stringAt, valueAt } from "../lib/json.ts";
import { withField } from "../lib/json-pointer.ts";
import { groupOf, idOf, type KubeObject, kindOf } from "../lib/kube/object.ts";
import { isSettingsType } from "../lib/kube/tool-settings.ts";
import type { Document, Manifest } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import { isHook } from "../model/marks.ts";
import type { Traits } from "../model/traits.ts";
import { ajvFindings, type Subject } from "./ajv-findings.ts";
import { appliedForm, exportedFieldFindings, withoutNullTimestamps } from "./applied-form.ts";
import type { Compiled, KindSchema } from "./bundled.ts";
import type { Lookup } from "./catalog.ts";
import type { CrdSupport } from "./crds.ts";
import { resolveNulls, withDefaults, withoutForbiddenNulls, withRoundedIntegers } from "./defaults.ts";
import { withSchemasKeys } from "./key-case.ts";
import { readLoosely } from "./loose.ts";
import { SHAPE } from "./rules.ts";
import { structureFindings } from "./structure.ts";

export interface Checked {
  /** This is undefined if the document is not an API object, or has no name. */
  manifest: Manifest | undefined;
  findings: readonly Finding[];
  /** Its object is the document's value, with at most a namespace added or removed. */
  isAsWritten?: boolean;
}

export interface Checker {
  traits: Traits;
  objectMeta(): Compiled;
  /** This is loaded on demand, and is always present once a CRD has been read. */
  crds: CrdSupport | undefined;
}

/** The namespace for an object that does not name one. */
export interface DefaultNamespace {
  namespace: string;
  /** A provider chose the namespace. The object then gets it even if no schema says that its kind is namespaced. */
  isFromProvider: boolean;
}

interface CheckedObject {
  object: KubeObject;
  findings: Finding[];
}

/** An object with a finding of one of these rules is not well-typed, so other rules cannot rely on its fields. */
const TYPE_RULES = new Set([SHAPE.type.id, SHAPE.required.id]);

/** All manifests of a kind share one string, which saves memory, and is quicker to look up. */
const sharedText = memoized((kind: string) => kind, new Map<string, string>());

/** The result for a document that is meant for another program. */
const PASSED_OVER: Checked = { manifest: undefined, findings: [] };

/** `lookup` is what the catalog knows about the document's apiVersion and kind. */
export function checkDocument(
  source: Document,
  lookup: Lookup,
  defaultNamespace: DefaultNamespace,
  checker: Checker,
): Checked {
  const isRespelt = lookup.found === "schema" && checker.traits.of(kindOf(source.value)).readsKeysInAnyCase;
  const document = isRespelt ? withSchemasKeys(source, lookup.kind.compiled().schema) : source;
  if (isSettings(document, lookup)) return PASSED_OVER;
  if (!stringAt(document.value, "metadata", "name")) {
    return { manifest: undefined, findings: missingNameFindings(document, lookup) };
  }
  const kind = lookup.found === "schema" ? lookup.kind : undefined;
  const written = asItsToolsReadIt(document, kind, checker.traits);
  const { object, findings } =
    kind?.origin === "built-in" ? checkBuiltIn(document, written, kind) : checkCustom(document, written, kind, checker);

  const namespaced = isNamespaced(lookup, defaultNamespace);
  const stripped = appliedForm(object);
  const applied = withNamespace(stripped, namespaced, defaultNamespace.namespace);
  const all = [...unknownKindFindings(document, lookup), ...findings, ...exportedFieldFindings(document, object)];
  return {
    manifest: {
      id: idOf(applied),
      kind: sharedText(kindOf(applied)),
      object: applied,
      file: document.file,
      document,
      wellTyped: isWellTyped(lookup, findings, { document, value: afterWebhook(applied, checker), base: [] }),
      scoped: namespaced !== undefined,
    },
    findings: compact(all),
    isAsWritten: stripped === source.value,
  };
}

/**
 * The result for a document that has passed these checks as it is written, in an earlier run.
 * Undefined if it gets another id than it had then, as in another namespace.
 */
export function passedAgain(
  document: Document,
  id: string,
  lookup: Lookup,
  defaultNamespace: DefaultNamespace,
): Checked | undefined {
  const namespaced = isNamespaced(lookup, defaultNamespace);
  const object = withNamespace(document.value as KubeObject, namespaced, defaultNamespace.namespace);
  if (idOf(object) !== id) return undefined;
  const scoped = namespaced !== undefined;
  const manifest = {
    id,
    kind: sharedText(kindOf(object)),
    object,
    file: document.file,
    document,
    wellTyped: true,
    scoped,
    hasPassedBefore: true,
  };
  return { manifest, findings: NONE, isAsWritten: true };
}

/** Whether the document is the settings of another program. A CRD for its kind says that it is an object after all. */
function isSettings({ value }: Document, lookup: Lookup): boolean {
  if (lookup.found === "schema" || lookup.sibling) return false;
  if (isSettingsType(value)) return true;
  // Talos and others give their settings a bare version such as `v1alpha1`, and no `metadata`. No server has that.
  const hasBareVersion = groupOf(value.apiVersion) === "" && value.apiVersion !== "v1";
  const isKnownElsewhere = lookup.found === "mistake" && lookup.field === "apiVersion";
  return hasBareVersion && !isKnownElsewhere && value.metadata === undefined;
}

/** A `status` is neither checked nor applied, unless a CRD without the status subresource makes it an ordinary field. */
function withoutIgnoredStatus(value: Json, kind: KindSchema | undefined): Json {
  const isOrdinaryField = kind?.origin === "crd" && !kind.hasStatus;
  return isOrdinaryField && valueAt(value, "status") !== null ? value : withField(value, ["status"], undefined);
}

/** Some kinds are read by tools that accept more than their schema does. The kind's traits say in which way. */
function asItsToolsReadIt(document: Document, kind: KindSchema | undefined, traits: Traits): Json {
  const { withoutUnread, readLoosely: isReadLoosely } = traits.of(kindOf(document.value));
  const cleaned = withoutNullTimestamps(withoutIgnoredStatus(document.value, kind));
  const value = withoutUnread?.(cleaned) ?? cleaned;
  if (!kind || !isReadLoosely) return value;
  return readLoosely(document, kind.compiled().schema, value);
}

function afterWebhook(object: KubeObject, { traits }: Checker): Json {
  return traits.of(kindOf(object)).withWebhookDefaults?.(object) ?? object;
}

/** Returns undefined if the scope of the kind is unknown. */
function isNamespaced(lookup: Lookup, { isFromProvider }: DefaultNamespace): boolean | undefined {
  // All versions of a kind have the same scope.
  const knownKind = lookup.found === "schema" ? lookup.kind : lookup.sibling;
  const withoutSchema = isFromProvider ? true : undefined;
  if (!knownKind || knownKind.leavesNamespaceToTarget) return withoutSchema;
  return knownKind.namespaced;
}

function isWellTyped(lookup: Lookup, findings: readonly Finding[], subject: Subject): boolean {
  switch (lookup.found) {
    case "mistake":
      return false;
    case "nothing":
      // The rules for a known kind must not see a version of it that no schema has checked.
      return !lookup.sibling && !hasTypeFinding(findings);
    case "schema": {
      // A provider's rules rely on the provider's own schema, even where a CRD has replaced it.
      const providerFindings = lookup.provided ? shapeFindings(lookup.provided.compiled(), subject) : [];
      return !hasTypeFinding(findings) && !hasTypeFinding(providerFindings);
    }
  }
}

function hasTypeFinding(findings: readonly Finding[]): boolean {
  return findings.some((found) => TYPE_RULES.has(found.rule));
}

/**
 * Gives a namespaced object the fallback namespace if it has none, and removes the namespace of a cluster-scoped one.
 * If `namespaced` is undefined, the scope is unknown, and the object keeps the namespace that was written.
 */
export function withNamespace(object: KubeObject, namespaced: boolean | undefined, fallback: string): KubeObject {
  const namespace = namespaceFor(object, namespaced, fallback);
  if (namespace === object.metadata.namespace) return object;
  return withField(object, ["metadata", "namespace"], namespace);
}

function namespaceFor(object: KubeObject, namespaced: boolean | undefined, fallback: string): string | undefined {
  if (namespaced === false) return undefined;
  const written = stringAt(object, "metadata", "namespace");
  if (written) return written;
  return namespaced ? fallback : undefined;
}

function shapeFindings(compiled: Compiled, { document, value, base }: Subject): Finding[] {
  const rounded = { document, value: withRoundedIntegers(value), base };
  return [...ajvFindings(compiled, rounded), ...structureFindings(compiled.schema, rounded)];
}

function checkBuiltIn(document: Document, written: Json, kind: KindSchema): CheckedObject {
  const object = resolveNulls(kind.compiled().schema, written) as KubeObject;
  return { object, findings: shapeFindings(kind.compiled(), { document, value: object, base: [] }) };
}

/** Checks a custom resource. Its `metadata` is a built-in type, so that part is checked even without a schema. */
function checkCustom(document: Document, written: Json, kind: KindSchema | undefined, checker: Checker): CheckedObject {
  const metadata = resolveNulls(checker.objectMeta().schema, valueAt(written, "metadata") ?? {});
  const withoutNulls = withoutForbiddenNulls(kind?.compiled().schema, written);
  const object = withField(withoutNulls, ["metadata"], metadata) as KubeObject;
  const findings = shapeFindings(checker.objectMeta(), { document, value: metadata, base: ["metadata"] });
  if (!kind) return { object, findings };

  const { schema } = kind.compiled();
  const subject = { document, value: withDefaults(schema, afterWebhook(object, checker)), base: [] };
  findings.push(...shapeFindings(kind.compiled(), subject));
  // Like the API server, we run CEL rules only on a value that is well-typed.
  if (kind.origin !== "crd" || !checker.crds || hasTypeFinding(findings)) return { object, findings };
  return { object, findings: [...findings, ...checker.crds.celFindings(schema, subject)] };
}

function unknownKindFindings(document: Document, lookup: Lookup): Finding[] {
  if (lookup.found !== "mistake") return [];
  const { field, message, fix } = lookup;
  return [finding(SHAPE.unknownKind, { at: document.locate([field]), message, fix })];
}

/** Reports a document without a usable name, unless it seems to be the settings of some other tool. */
function missingNameFindings(document: Document, lookup: Lookup): Finding[] {
  const { kind, metadata } = document.value;
  if (lookup.found === "mistake") return kind === "List" ? [] : unknownKindFindings(document, lookup);
  if (lookup.found === "nothing" && !isObject(metadata)) return [];

  const severity = lookup.found === "nothing" ? "warning" : "error";
  // YAML reads `no` as false, and that is a name too.
  if ((valueAt(metadata, "name") ?? "") !== "") {
    const at = document.locate(["metadata", "name"]);
    const message = "metadata.name must be a string";
    return [finding(SHAPE.identity, { at, message, fix: "Put it in quotes.", severity })];
  }
  const hasGeneratedName = valueAt(metadata, "generateName") !== undefined;
  if (hasGeneratedName && isHook(document.value as KubeObject)) {
    const at = document.locate(["metadata", "generateName"], "key");
    const message = `the ${kind} is a hook that gets a new name at each run, so it is neither checked nor applied`;
    return [
      finding(SHAPE.identity, { at, message, fix: "To have it applied, set metadata.name.", severity: "warning" }),
    ];
  }
  const hint = hasGeneratedName ? "; generateName cannot be applied" : "";
  const message = `the ${kind} has no metadata.name${hint}`;
  return [finding(SHAPE.identity, { at: document.locate(["metadata"], "key"), message, severity })];
}
