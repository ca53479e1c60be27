// Checks all documents of one target against the bundled schemas, the target's own CRDs and its pulled schemas.

import { collect, compact, groupBy, lazy, memoized, memoizedByItems, remember } from "../lib/collections.ts";
import { stringAt } from "../lib/json.ts";
import { CRD, groupOf, kindOf } from "../lib/kube/object.ts";
import {
  changeOfManifests,
  type Document,
  indexManifests,
  inheritedNamespace,
  type Manifest,
  type Manifests,
  type PassedAs,
} from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { TargetConfig } from "../model/fleet.ts";
import type { Context, Provider } from "../model/provider.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Traits } from "../model/traits.ts";
import { type BundledSchemas, type KindSchema, OBJECT_META } from "./bundled.ts";
import { type Catalog, createCatalog, type Lookup } from "./catalog.ts";
import { type Checked, type Checker, checkDocument, type DefaultNamespace, passedAgain } from "./check-document.ts";
import type { CrdSupport, SchemaSource } from "./crds.ts";
import { type Duplicates, duplicateFindings, findDuplicates, withoutRepeats } from "./duplicates.ts";
import { createPulledReader, type PulledFiles } from "./pulled-reader.ts";
import { doubtfulReferences, type Reference, referenceFindings } from "./references.ts";
import { SHAPE } from "./rules.ts";
import { BUILT_IN_SCHEMAS } from "./schema.ts";
import { createSpelling } from "./slips.ts";
import { findTestData, isTestGroup, testDataFindings } from "./test-suites.ts";
import { checkTransition } from "./transitions.ts";

export interface CheckedTarget {
  manifests: Manifests;
  findings: readonly Finding[];
  context: Context;
  duplicates: Duplicates;
  /** The files with a document that names a kind, but that did not become a manifest. */
  unclearFiles: ReadonlySet<string>;
  /** The schemas that were pulled from its cluster, as far as its documents need them. */
  pulled: { sources: readonly SchemaSource[]; files: PulledFiles };
  /** The manifests that fit a bundled schema as they are written, and that have no finding on their own. */
  passed(): Manifest[];
  /** Runs the CRDs' transition rules, which compare each object with its earlier version. */
  transitionFindings(before: Manifests): Finding[];
}

/** The documents of one file. A file that has not changed gives the very same list. */
type Documents = readonly Document[];

export type CheckTarget = (
  files: readonly Documents[],
  target: TargetConfig,
  snapshot: Snapshot,
  /** The target's manifests at another commit. They only save work. */
  earlier?: Manifests,
) => Promise<CheckedTarget>;

/** All that one file says for itself, given a catalog and a default namespace. */
interface CheckedFile {
  manifests: readonly Manifest[];
  findings: readonly Finding[];
  /** The documents that did not become a manifest. */
  unclear: readonly Document[];
  withoutSchema: readonly Manifest[];
  references: readonly Reference[];
  hasPassed: boolean;
}

/** A file is checked once for each catalog, and a document once for each schema, so a commit costs what it changes. */
export function createTargetChecker(
  bundled: BundledSchemas,
  providers: readonly Provider[],
  traits: Traits,
  passedAs?: PassedAs,
): CheckTarget {
  const checker: Checker = {
    traits,
    objectMeta: lazy(() => bundled.load(BUILT_IN_SCHEMAS, OBJECT_META)),
    crds: undefined,
  };
  const cachedCrds = new WeakMap<Manifest, SchemaSource>();
  const apiGroups = providers.flatMap((provider) => provider.apiGroups ?? []);
  const spelling = createSpelling(bundled.kinds, apiGroups);
  const bundledCatalog = cacheLookups(createCatalog(bundled.kinds, { fromGit: [], pulled: [] }, spelling));
  const readPulledSchemas = createPulledReader(loadCrdSupport);

  const checksBySchema = memoized((_kind: KindSchema) => new Map<string, (document: Document) => Checked>());
  const checksWithoutSchema = new Map<string, (document: Document) => Checked>();

  function check(document: Document, lookup: Lookup, defaultNamespace: DefaultNamespace): Checked {
    const { namespace, isFromProvider } = defaultNamespace;
    // A schema is compared by identity. A failed lookup is a new object for each catalog, so it is compared as text.
    const checks = lookup.found === "schema" ? checksBySchema(lookup.kind) : checksWithoutSchema;
    const key = `${namespace} ${isFromProvider} ${lookup.found === "schema" ? "" : JSON.stringify(lookup)}`;
    return remember(checks, key, () => documentChecker(lookup, defaultNamespace, checker))(document);
  }

  const bundledKinds = new Set(bundled.kinds);
  const isBundled = (lookup: Lookup) => lookup.found === "schema" && bundledKinds.has(lookup.kind);

  function checkFile(documents: Documents, catalog: Catalog, fallback: string): CheckedFile {
    const references: Reference[] = [];
    const checked = documents.map((document) => {
      const lookup = catalog(document.value);
      const defaultNamespace = namespaceOf(providers, document, documents, fallback);
      const id = passedAs?.(document);
      const known = id && isBundled(lookup) && passedAgain(document, id, lookup, defaultNamespace);
      if (known) return known;
      const result = check(document, lookup, defaultNamespace);
      if (result.manifest) references.push(...doubtfulReferences(result.manifest, spelling));
      return result;
    });
    const isPlain = ({ manifest, findings, isAsWritten }: Checked) =>
      manifest?.wellTyped && isAsWritten && findings.length === 0 && isBundled(catalog(manifest.object));
    const manifests = checked.map(({ manifest }) => manifest).filter((manifest) => manifest !== undefined);
    return {
      manifests: compact(manifests),
      findings: compact(collect(checked, ({ findings }) => findings)),
      unclear: compact(documents.filter((_, index) => !checked[index]?.manifest)),
      withoutSchema: compact(manifests.filter(({ object }) => catalog(object).found === "nothing")),
      references: compact(references),
      hasPassed: references.length === 0 && checked.every(isPlain),
    };
  }

  const fileCheckers = memoized((_catalog: Catalog) => new Map<string, (documents: Documents) => CheckedFile>());

  function fileChecker(catalog: Catalog, fallback: string) {
    const create = () => memoized((documents: Documents) => checkFile(documents, catalog, fallback));
    return remember(fileCheckers(catalog), fallback, create);
  }

  /** What has to be known of a file before its target's schemas can be chosen. */
  const surveyOf = memoized((documents: Documents) => ({
    groups: compact([...new Set(documents.map(({ value }) => groupOf(value.apiVersion)))]),
    hasSchemas: documents.some(({ value }) => kindOf(value) === CRD || traits.of(kindOf(value)).embedsSchemas),
  }));

  async function loadCrdSupport(): Promise<CrdSupport> {
    if (!checker.crds) {
      const { createCrdSupport } = await import("./crds.ts");
      checker.crds = createCrdSupport();
    }
    return checker.crds;
  }

  /** Reads the well-typed CRDs among the documents. It also loads the CRD support for kinds that embed a schema. */
  async function readCrds(files: readonly Documents[], fallback: string): Promise<SchemaSource[]> {
    const withSchemas = files.filter((documents) => surveyOf(documents).hasSchemas);
    if (withSchemas.length === 0) return [];
    const { read } = await loadCrdSupport();
    const sources: SchemaSource[] = [];
    for (const documents of withSchemas) {
      for (const crd of documents.filter(({ value }) => kindOf(value) === CRD)) {
        const { manifest } = check(crd, bundledCatalog(crd.value), namespaceOf(providers, crd, documents, fallback));
        if (manifest?.wellTyped) sources.push(remember(cachedCrds, manifest, () => read(manifest)));
      }
    }
    return sources;
  }

  const catalogWith = memoizedByItems((crds: readonly SchemaSource[]) =>
    memoizedByItems((pulled: readonly SchemaSource[]): Catalog => {
      const own = { fromGit: crds.flatMap(({ kinds }) => kinds), pulled: pulled.flatMap(({ kinds }) => kinds) };
      if (own.fromGit.length === 0 && own.pulled.length === 0) return bundledCatalog;
      return cacheLookups(createCatalog(bundled.kinds, own, spelling));
    }),
  );

  return async (allFiles, target, snapshot, earlier) => {
    const groups = new Set(collect(allFiles, (documents) => surveyOf(documents).groups));
    const tests = findTestData([...groups].some(isTestGroup) ? allFiles.flat() : []);
    const files = tests.size === 0 ? allFiles : allFiles.map((all) => all.filter((each) => !tests.has(each)));
    const crds = await readCrds(files, target.namespace);
    const pulled = await readPulledSchemas(groups, target.name, snapshot);
    const catalog = catalogWith(crds)(pulled.sources);

    const checked = files.map(fileChecker(catalog, target.namespace));
    const written = collect(checked, (file) => file.manifests);
    const manifests = indexManifests(withoutRepeats(written), earlier);
    const kept = lazy(() => new Set(manifests.all));
    const isKept = (manifest: Manifest) => manifests.all.length === written.length || kept().has(manifest);
    const withoutSchema = collect(checked, (file) => file.withoutSchema).filter(isKept);
    const references = collect(checked, (file) => file.references).filter(({ holder }) => isKept(holder));
    const unclear = [...tests, ...collect(checked, (file) => file.unclear)];
    const sites = new Map(providers.flatMap((provider) => [...(provider.sites?.(manifests, target) ?? [])]));
    const duplicates = findDuplicates(manifests, target.namespace, sites);
    return {
      manifests,
      findings: [
        ...collect([...crds, ...pulled.sources, ...checked], ({ findings }) => findings),
        ...missingSchemaFindings(withoutSchema, catalog),
        ...referenceFindings(references, manifests, catalog, spelling),
        ...duplicateFindings(duplicates),
        ...testDataFindings(tests),
      ],
      duplicates,
      context: { target, embeddedSchema: (openApi) => (checker.crds as CrdSupport).embeddedSchema(openApi) },
      unclearFiles: new Set(unclear.map(({ file }) => file)),
      pulled,
      passed: () => collect(checked, (file) => (file.hasPassed ? file.manifests : [])),
      transitionFindings(before) {
        if (catalog === bundledCatalog) return [];
        return collect(changeOfManifests(before, manifests.all).added, (now) =>
          checkTransition(now, before.get(now.id), catalog, checker),
        );
      },
    };
  };
}

/** It is a function of its own so that it keeps no document alive. */
function documentChecker(lookup: Lookup, defaultNamespace: DefaultNamespace, checker: Checker) {
  return memoized((document: Document) => checkDocument(document, lookup, defaultNamespace, checker));
}

/** For a document without a namespace, the first provider that knows one decides. Otherwise `fallback` is used. */
function namespaceOf(
  providers: readonly Provider[],
  document: Document,
  neighbours: Documents,
  fallback: string,
): DefaultNamespace {
  if (stringAt(document.value, "metadata", "namespace")) return { namespace: fallback, isFromProvider: false };
  const inherited = inheritedNamespace(document) ?? fallback;
  const sameFile = () => neighbours.filter(({ file }) => file === document.file);
  for (const provider of providers) {
    const namespace = provider.namespaceOf?.(document, inherited, sameFile);
    if (namespace) return { namespace, isFromProvider: true };
  }
  return { namespace: inherited || fallback, isFromProvider: false };
}

/** The returned catalog gives the very same Lookup object for each use of one apiVersion and kind. */
function cacheLookups(catalog: Catalog): Catalog {
  const kindsOf = memoized(
    (apiVersion: string) => memoized((kind: string) => catalog({ apiVersion, kind }), new Map<string, Lookup>()),
    new Map<string, (kind: string) => Lookup>(),
  );
  return ({ apiVersion, kind }) => kindsOf(apiVersion)(kind);
}

/** Gives one finding for each apiVersion and kind without a schema, however many objects have that type. */
function missingSchemaFindings(all: readonly Manifest[], catalog: Catalog): Finding[] {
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
