// Checks all documents of one target against the bundled schemas, the target's own CRDs and its pulled schemas.

import { groupBy, lazy, remember } from "../lib/collections.ts";
import { stringAt } from "../lib/json.ts";
import { CRD, idOf, kindOf } from "../lib/kube/object.ts";
import type { ServedKinds } from "../model/backend.ts";
import { type Document, indexManifests, inheritedNamespace, type Manifest, type Manifests } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { TargetConfig } from "../model/fleet.ts";
import type { Context, Provider } from "../model/provider.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Traits } from "../model/traits.ts";
import { type BundledSchemas, type KindSchema, OBJECT_META } from "./bundled.ts";
import { type Catalog, createCatalog, type Lookup } from "./catalog.ts";
import {
  type Checked,
  type Checker,
  checkDocument,
  type DefaultNamespace,
  PASSED_OVER,
  withNamespace,
} from "./check-document.ts";
import type { CrdSupport, SchemaSource } from "./crds.ts";
import { withDefaults } from "./defaults.ts";
import { type Duplicates, duplicateFindings, findDuplicates, withoutRepeats } from "./duplicates.ts";
import { createPulledReader } from "./pulled-reader.ts";
import { referenceFindings } from "./references.ts";
import { SHAPE } from "./rules.ts";
import { BUILT_IN_SCHEMAS } from "./schema.ts";
import { createSpelling } from "./slips.ts";
import { findTestData, testDataFindings } from "./test-suites.ts";

export interface CheckedTarget {
  manifests: Manifests;
  findings: readonly Finding[];
  context: Context;
  duplicates: Duplicates;
  /** The files with a document that names a kind, but that did not become a manifest. */
  unclearFiles: ReadonlySet<string>;
  /** Runs the CRDs' transition rules, which compare each object with its earlier version. */
  transitionFindings(before: Manifests): Finding[];
}

export type CheckTarget = (
  documents: readonly Document[],
  target: TargetConfig,
  snapshot: Snapshot,
) => Promise<CheckedTarget>;

/** The result for a document, and the inputs for which that result holds. */
interface CachedCheck extends DefaultNamespace {
  schemaKey: KindSchema | string;
  checked: Checked;
}

type NamespaceFinder = (document: Document) => DefaultNamespace;

/** The checker caches its result for each document, so for a new commit it checks only what has changed. */
export function createTargetChecker(
  bundled: BundledSchemas,
  providers: readonly Provider[],
  traits: Traits,
): CheckTarget {
  const checker: Checker = {
    traits,
    objectMeta: lazy(() => bundled.load(BUILT_IN_SCHEMAS, OBJECT_META)),
    crds: undefined,
  };
  const cachedChecks = new WeakMap<Document, CachedCheck>();
  const cachedCrds = new WeakMap<Manifest, SchemaSource>();
  const apiGroups = providers.flatMap((provider) => provider.apiGroups ?? []);
  const spelling = createSpelling(bundled.kinds, apiGroups);
  const bundledCatalog = cacheLookups(createCatalog(bundled.kinds, { fromGit: [], pulled: [] }, spelling));
  const readPulledSchemas = createPulledReader(loadCrdSupport);

  function check(document: Document, lookup: Lookup, defaultNamespace: DefaultNamespace): Checked {
    // A schema is compared by identity. A failed lookup is a new object for each catalog, so it is compared as text.
    const schemaKey = lookup.found === "schema" ? lookup.kind : JSON.stringify(lookup);
    const { namespace, isFromProvider } = defaultNamespace;
    const cached = cachedChecks.get(document);
    const hasSameNamespace = cached?.namespace === namespace && cached.isFromProvider === isFromProvider;
    if (hasSameNamespace && cached.schemaKey === schemaKey) return cached.checked;
    const checked = checkDocument(document, lookup, defaultNamespace, checker);
    cachedChecks.set(document, { schemaKey, namespace, isFromProvider, checked });
    return checked;
  }

  async function loadCrdSupport(): Promise<CrdSupport> {
    if (!checker.crds) {
      const { createCrdSupport } = await import("./crds.ts");
      checker.crds = createCrdSupport();
    }
    return checker.crds;
  }

  /** Reads the well-typed CRDs among the documents. It also loads the CRD support for kinds that embed a schema. */
  async function readCrds(documents: readonly Document[], namespaceOf: NamespaceFinder): Promise<SchemaSource[]> {
    const kinds = documents.map(({ value }) => kindOf(value));
    const needsCrdSupport = kinds.some((kind) => kind === CRD || traits.of(kind).embedsSchemas);
    if (!needsCrdSupport) return [];
    const { read } = await loadCrdSupport();
    const sources: SchemaSource[] = [];
    for (const document of documents.filter((_, index) => kinds[index] === CRD)) {
      const { manifest } = check(document, bundledCatalog(document.value), namespaceOf(document));
      if (manifest?.wellTyped) sources.push(remember(cachedCrds, manifest, () => read(manifest)));
    }
    return sources;
  }

  function catalogWith(crds: readonly SchemaSource[], pulled: readonly SchemaSource[]): Catalog {
    const fromGit = crds.flatMap(({ kinds }) => kinds);
    const fromCluster = pulled.flatMap(({ kinds }) => kinds);
    if (fromGit.length === 0 && fromCluster.length === 0) return bundledCatalog;
    return cacheLookups(createCatalog(bundled.kinds, { fromGit, pulled: fromCluster }, spelling));
  }

  return async (documents, target, snapshot) => {
    const namespaceOf = createNamespaceFinder(providers, documents, target.namespace);
    const tests = findTestData(documents);
    const crds = await readCrds(
      documents.filter((document) => !tests.has(document)),
      namespaceOf,
    );
    const pulled = await readPulledSchemas(documents, target.name, snapshot);
    const catalog = catalogWith(crds, pulled);

    const checked = documents.map((document) =>
      tests.has(document) ? PASSED_OVER : check(document, catalog(document.value), namespaceOf(document)),
    );
    const manifests = indexManifests(
      withoutRepeats(checked.map(({ manifest }) => manifest).filter((manifest) => manifest !== undefined)),
    );
    const unclearDocuments = documents.filter((_, index) => !checked[index]?.manifest);
    const sites = new Map(providers.flatMap((provider) => [...(provider.sites?.(manifests, target) ?? [])]));
    const duplicates = findDuplicates(manifests, target.namespace, sites);
    const schemaFindings = [...crds, ...pulled, ...checked].flatMap(({ findings }) => findings);
    return {
      manifests,
      findings: [
        ...schemaFindings,
        ...missingSchemaFindings(manifests, catalog),
        ...referenceFindings(manifests, catalog, spelling),
        ...duplicateFindings(duplicates),
        ...testDataFindings(tests),
      ],
      duplicates,
      context: { target, embeddedSchema: (openApi) => (checker.crds as CrdSupport).embeddedSchema(openApi) },
      unclearFiles: new Set(unclearDocuments.map(({ file }) => file)),
      transitionFindings: (before) =>
        manifests.all.flatMap((manifest) => checkTransition(manifest, before.get(manifest.id), catalog, checker)),
    };
  };
}

/** For a document without a namespace, the first provider that knows one decides. Otherwise `fallback` is used. */
function createNamespaceFinder(
  providers: readonly Provider[],
  documents: readonly Document[],
  fallback: string,
): NamespaceFinder {
  const byFile = lazy(() => groupBy(documents, ({ file }) => file));
  const targetDefault = { namespace: fallback, isFromProvider: false };
  return (document) => {
    if (stringAt(document.value, "metadata", "namespace")) return targetDefault;
    const inherited = inheritedNamespace(document);
    const sameFile = () => byFile().get(document.file) ?? [];
    for (const provider of providers) {
      const namespace = provider.namespaceOf?.(document, inherited ?? fallback, sameFile);
      if (namespace) return { namespace, isFromProvider: true };
    }
    return inherited ? { namespace: inherited, isFromProvider: false } : targetDefault;
  };
}

/** The returned catalog gives the very same Lookup object for each use of one apiVersion and kind. */
function cacheLookups(catalog: Catalog): Catalog {
  const lookups = new Map<string, Lookup>();
  return (type) => remember(lookups, `${type.apiVersion} ${type.kind}`, () => catalog(type));
}

/** Gives one finding for each apiVersion and kind without a schema, however many objects have that type. */
function missingSchemaFindings({ all }: Manifests, catalog: Catalog): Finding[] {
  const findings: Finding[] = [];
  for (const [lookup, manifests] of groupBy(all, ({ object }) => catalog(object))) {
    if (lookup.found !== "nothing") continue;
    const { object, document } = manifests[0];
    const unchecked = manifests.length > 1 ? `${manifests.length} objects are` : "its fields are";
    const message = `no schema for ${object.kind} in ${object.apiVersion}, so ${unchecked} not checked`;
    const found = finding(SHAPE.noSchema, { at: document.locate(["kind"]), message, fix: lookup.fix });
    // A finding that suggests another spelling has more to say than the name of its kind.
    findings.push(lookup.fix ? found : { ...found, uncheckedKind: object.kind });
  }
  return findings;
}

/** Runs the CEL rules that use `oldSelf` on a custom resource that has changed. */
function checkTransition(now: Manifest, old: Manifest | undefined, catalog: Catalog, { crds }: Checker): Finding[] {
  const lookup = catalog(now.object);
  if (!crds || lookup.found !== "schema" || lookup.kind.origin !== "crd") return [];
  if (!old || old === now) return [];
  const areComparable = now.wellTyped && old.wellTyped && old.object.apiVersion === now.object.apiVersion;
  if (!areComparable) return [];
  const { schema } = lookup.kind.compiled();
  const value = withDefaults(schema, now.object);
  const before = withDefaults(schema, old.object);
  const findings = crds.celFindings(schema, { document: now.document, value, base: [], before });
  return findings.map((found) => ({ ...found, subjects: [now.id] }));
}

/**
 * Sets or removes the namespace of each object whose scope was unknown, by what the live target says about its kind.
 * If no object changes, it returns the same Manifests.
 */
export function withLiveScopes(manifests: Manifests, served: ServedKinds, fallback: string): Manifests {
  const rescoped = manifests.all.map((manifest) => {
    if (manifest.scoped) return manifest;
    const object = withNamespace(
      manifest.object,
      served(manifest.kind)?.namespaced,
      inheritedNamespace(manifest.document) ?? fallback,
    );
    return object === manifest.object ? manifest : { ...manifest, object, id: idOf(object) };
  });
  const isUnchanged = rescoped.every((manifest, index) => manifest === manifests.all[index]);
  return isUnchanged ? manifests : indexManifests(rescoped);
}
