import { groupBy, lazy, remember, repeats } from "../lib/collections.ts";
import { stringAt } from "../lib/json.ts";
import { CRD, formatId, groupOf, idOf, kindOf } from "../lib/kube/object.ts";
import type { ServedKinds } from "../model/backend.ts";
import { type Document, indexManifests, type Manifest, type Manifests } from "../model/document.ts";
import { type Finding, finding, startOf } from "../model/finding.ts";
import type { TargetConfig } from "../model/fleet.ts";
import { PULLED_SCHEMAS } from "../model/fleet.ts";
import type { Context, Provider } from "../model/provider.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Traits } from "../model/traits.ts";
import type { KindSchema } from "./bundled.ts";
import { BUILT_IN_SCHEMAS, type BundledSchemas, OBJECT_META } from "./bundled.ts";
import { type Catalog, createCatalog, type Lookup } from "./catalog.ts";
import { type Checked, type Checker, checkDocument, type Home, placed } from "./check-document.ts";
import type { CrdSupport } from "./crds.ts";
import { withDefaults } from "./defaults.ts";
import { SHAPE } from "./rules.ts";

export interface CheckedTarget {
  manifests: Manifests;
  findings: readonly Finding[];
  context: Context;
  /** Files with a document that names a kind but was not taken for an object. */
  unclearFiles: ReadonlySet<string>;
  /** The CRDs' own rules on a change. */
  transitionFindings(before: Manifests): Finding[];
}

export type CheckTarget = (
  documents: readonly Document[],
  target: TargetConfig,
  snapshot: Snapshot,
) => Promise<CheckedTarget>;

/** Verdicts are remembered per document, so a new commit costs only what it changed. */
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
  const verdicts = new WeakMap<Document, { schema: unknown; namespace: string; checked: Checked }>();
  const pulled = new Map<string, { id: string; kinds: KindSchema[] | undefined }>();
  const readCrds = new WeakMap<Manifest, ReturnType<CrdSupport["read"]>>();
  const bundledOnly = oncePerType(createCatalog(bundled.kinds, []));

  function check(document: Document, lookup: Lookup, home: Home): Checked {
    const schema = lookup.found === "schema" ? lookup.kind : JSON.stringify(lookup);
    const known = verdicts.get(document);
    if (known?.schema === schema && known.namespace === home.namespace) return known.checked;
    const checked = checkDocument(document, lookup, home, checker);
    verdicts.set(document, { schema, namespace: home.namespace, checked });
    return checked;
  }

  async function crdSupport(): Promise<CrdSupport> {
    checker.crds ??= (await import("./crds.ts")).createCrdSupport();
    return checker.crds;
  }

  async function crdsAmong(documents: readonly Document[], homeOf: (document: Document) => Home) {
    const kinds = documents.map(({ value }) => kindOf(value));
    if (!kinds.some((kind) => kind === CRD || traits.of(kind).embedsSchemas)) return [];
    const { read } = await crdSupport();
    return documents
      .filter((_, index) => kinds[index] === CRD)
      .flatMap((document) => check(document, bundledOnly(document.value), homeOf(document)).manifest ?? [])
      .filter(({ wellTyped }) => wellTyped)
      .map((crd) => remember(readCrds, crd, () => read(crd)));
  }

  /** Only the files of groups that the target uses are read. */
  async function pulledFor(documents: readonly Document[], { name }: TargetConfig, snapshot: Snapshot) {
    const groups = new Set(documents.map(({ value }) => `${groupOf(value.apiVersion)}.json`));
    const result: { kinds: KindSchema[]; findings: Finding[] }[] = [];
    for (const file of [BUILT_IN_SCHEMAS, ...groups]) {
      const path = `${PULLED_SCHEMAS}${name}/${file}`;
      const entry = snapshot.get(path);
      if (entry?.type !== "file") continue;
      const [{ compile }, { readPulled }] = [await crdSupport(), await import("./pulled.ts")];
      const id = entry.contentId();
      const kinds =
        pulled.get(path)?.id === id
          ? pulled.get(path)?.kinds
          : readPulled(file, Buffer.from((await entry.read()) ?? "").toString(), compile);
      pulled.set(path, { id, kinds });
      const problem = {
        at: startOf(path),
        message: "this is not a file of pulled schemas",
        fix: "Run fleetwright schemas pull again.",
      };
      result.push({ kinds: kinds ?? [], findings: kinds ? [] : [finding(SHAPE.invalidCrd, problem)] });
    }
    return result;
  }

  return async (documents, target, snapshot) => {
    const homeOf = homeFinder(providers, documents, target.namespace);
    const crds = await crdsAmong(documents, homeOf);
    const fromCluster = await pulledFor(documents, target, snapshot);
    const defined = crds.flatMap((crd) => crd.kinds);
    const inGit = new Set(defined.map(kindOf));
    const kinds = [...defined, ...fromCluster.flatMap((file) => file.kinds).filter((kind) => !inGit.has(kindOf(kind)))];
    const catalog = kinds.length > 0 ? oncePerType(createCatalog(bundled.kinds, kinds)) : bundledOnly;
    const checked = documents.map((document) => check(document, catalog(document.value), homeOf(document)));
    const manifests = indexManifests(checked.flatMap(({ manifest }) => manifest ?? []));
    const sites = new Map(providers.flatMap((provider) => [...(provider.sites?.(manifests, target) ?? [])]));
    const findings = [...crds, ...fromCluster, ...checked].flatMap((each) => each.findings);
    return {
      manifests,
      findings: [
        ...findings,
        ...missingSchemas(manifests, catalog),
        ...duplicateFindings(manifests, target.namespace, sites),
      ],
      context: { target, embeddedSchema: (openApi) => (checker.crds as CrdSupport).embeddedSchema(openApi) },
      unclearFiles: new Set(documents.filter((_, index) => !checked[index]?.manifest).map(({ file }) => file)),
      transitionFindings: (before) =>
        manifests.all.flatMap((manifest) => transitions(manifest, before.get(manifest.id), catalog, checker)),
    };
  };
}

function homeFinder(providers: readonly Provider[], documents: readonly Document[], fallback: string) {
  const byFile = lazy(() => groupBy(documents, ({ file }) => file));
  return (document: Document): Home => {
    const asked = stringAt(document.value, "metadata", "namespace") ? [] : providers;
    const sameFile = () => byFile().get(document.file) ?? [];
    const namespace = asked.map((provider) => provider.namespaceOf?.(document, fallback, sameFile)).find(Boolean);
    return { namespace: namespace ?? fallback, certain: namespace !== undefined };
  };
}

function oncePerType(catalog: Catalog): Catalog {
  const lookups = new Map<string, Lookup>();
  return (type) => remember(lookups, `${type.apiVersion} ${type.kind}`, () => catalog(type));
}

/** A thousand objects of one unknown kind are one thing to know. */
function missingSchemas({ all }: Manifests, catalog: Catalog): Finding[] {
  return [...groupBy(all, ({ object }) => catalog(object))].flatMap(([lookup, [{ object, document }, ...others]]) => {
    if (lookup.found !== "nothing") return [];
    const unchecked = others.length > 0 ? `${others.length + 1} objects are` : "its fields are";
    const message = `no schema for ${object.kind} in ${object.apiVersion}, so ${unchecked} not checked`;
    return finding(SHAPE.noSchema, { at: document.locate(["kind"]), message, fix: lookup.fix });
  });
}

/** More than this many are one mistake: several clusters' files in one target. */
const MOST_DUPLICATES = 5;

function duplicateFindings({ all }: Manifests, fallback: string, sites: ReadonlyMap<string, string>): Finding[] {
  // Whichever scope an unknown kind has, a missing namespace and the default one name the same object.
  const key = ({ id, kind, scoped, object: { metadata } }: Manifest) =>
    scoped ? id : formatId({ kind, namespace: metadata.namespace ?? fallback, name: metadata.name });
  const pairs = [...repeats(all, (manifest) => key(manifest) + (sites.get(manifest.file) ?? ""))];
  const problems = pairs.slice(0, MOST_DUPLICATES).map(([repeat, first]) => ({
    at: repeat.document.locate(["metadata", "name"]),
    message: `${repeat.id} is defined twice: here and in ${first.file}`,
    related: [first.document.locate(["metadata", "name"])],
  }));
  const [example] = problems;
  if (!example || pairs.length <= MOST_DUPLICATES) return problems.map((problem) => finding(SHAPE.duplicate, problem));
  const fix =
    "If these folders are for different clusters, declare targets in fleetwright.yaml: `fleetwright init` proposes them.";
  return [
    finding(SHAPE.duplicate, {
      ...example,
      message: `${example.message}, and there are ${pairs.length - 1} more duplicates`,
      fix,
    }),
  ];
}

function transitions(now: Manifest, old: Manifest | undefined, catalog: Catalog, { crds }: Checker): Finding[] {
  const lookup = catalog(now.object);
  if (!crds || lookup.found !== "schema" || lookup.kind.origin !== "crd") return [];
  if (!now.wellTyped || !old?.wellTyped || old === now || old.object.apiVersion !== now.object.apiVersion) return [];
  const { schema } = lookup.kind.compiled();
  const [value, before] = [withDefaults(schema, now.object), withDefaults(schema, old.object)];
  return crds
    .celFindings(schema, { document: now.document, value, base: [], before })
    .map((found) => ({ ...found, subjects: [now.id] }));
}

/** Settles the namespace of objects without a schema, by what the target says of their kinds. */
export function withLiveScopes(manifests: Manifests, served: ServedKinds, fallback: string): Manifests {
  const rescoped = manifests.all.map((manifest) => {
    const object = manifest.scoped
      ? manifest.object
      : placed(manifest.object, served(manifest.kind)?.namespaced, fallback);
    return object === manifest.object ? manifest : { ...manifest, object, id: idOf(object) };
  });
  return rescoped.every((manifest, index) => manifest === manifests.all[index]) ? manifests : indexManifests(rescoped);
}
