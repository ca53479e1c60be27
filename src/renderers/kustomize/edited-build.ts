// Builds a folder for an entry point, which may edit the folder's kustomization or have one made for it.

import { posix } from "node:path";
import { memoized, remember } from "../../lib/collections.ts";
import { digest } from "../../lib/digest.ts";
import { type Json, type JsonObject, listAt, objectAt, type Path, startsWith, stringAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import { contentIdsOf, createContentCache } from "../../manifest/content-cache.ts";
import type { Interpret } from "../../manifest/documents.ts";
import type { Reading } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import type { Document } from "../../model/document.ts";
import { type Location, startOf } from "../../model/finding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type BuildPrograms, build } from "./build.ts";
import { type Kustomization, kustomizationIn, type ReadYaml, readKustomization } from "./inputs.ts";

/** The files that a build sees. They may be only a part of the repository, or copies under other names. */
export interface Source {
  snapshot: Snapshot;
  filesIn(folder: string): readonly string[];
  /** The file of the repository that a path stands for. */
  realPath(path: string): string;
}

/** Makes a `realPath`. Built documents keep it, so it must not be a closure that keeps a snapshot alive. */
export function realPathIn(copies: ReadonlyMap<string, string> = new Map()): Source["realPath"] {
  return (path) => copies.get(path) ?? path;
}

/** `from` is the field of the entry point that asks for the edit. */
export interface Editor {
  current(): JsonObject;
  set(path: Path, value: Json, from: Path): void;
  append(field: string, value: Json, from: Path): void;
  /** Replaces the item of the list that has the same name, or else appends. */
  setByName(field: string, item: Json, from: Path): void;
}

export interface EditedBuild {
  source: Source;
  folder: string;
  /** For a folder without a kustomization: what the one that is made for it lists. */
  resources?: readonly string[] | undefined;
  entry?: Pick<Document, "locate"> | undefined;
  edit?(editor: Editor): void;
  /** Gets a finding that has no place in the repository. */
  at(): Location;
}

export interface Built extends Reading {
  /** A kustomization of the build that has `helmCharts`. */
  withCharts: string | undefined;
}

export type BuildEdited = (request: EditedBuild, repository: RepositoryView) => Promise<Built>;

/** An entry point's objects are final, whatever they hold that looks like a placeholder. */
export function asFinal({ interpret }: RepositoryView): Interpret {
  return (yaml, encrypted) => interpret(yaml, encrypted, { keepPlaceholders: true });
}

/** A build runs again only when its files or its edits have changed. */
export function createEditedBuilder(
  programs: BuildPrograms,
  readerOf: (snapshot: Snapshot) => Promise<ReadYaml>,
): BuildEdited {
  const builds = createContentCache<Built>(({ isProvisional }) => !isProvisional);
  const basesOf = memoized((_snapshot: Snapshot) => new Map<string, Promise<Kustomization>>());

  async function chainOf(root: Kustomization, snapshot: Snapshot, readYaml: ReadYaml) {
    const bases: Kustomization[] = [];
    const files = new Set(root.bases);
    // The loop also visits the files that it adds.
    for (const file of files) {
      if (file === root.file) continue;
      const base = await remember(basesOf(snapshot), file, () => readKustomization(file, snapshot, readYaml));
      bases.push(base);
      for (const next of base.bases) files.add(next);
    }
    return [root, ...bases] as const;
  }

  return async (request, repository) => {
    const { source, folder, entry } = request;
    const { snapshot } = source;
    const readPlain = await readerOf(snapshot);
    const existing = kustomizationIn(folder, snapshot);
    const file = existing ?? posix.join(folder, "kustomization.yaml");
    const written = existing ? await readPlain(existing) : { text: "", documents: [], findings: [] };
    const { document, isEdited } = edited(file, written.documents[0], request);
    const readYaml: ReadYaml = async (path) =>
      path === file ? { ...written, documents: [document] } : readPlain(path);

    const chain = await chainOf(await readKustomization(file, snapshot, readYaml), snapshot, readPlain);
    const paths = chain.flatMap(({ files }) => [...files]).filter((path) => snapshot.has(path));
    const inputs = paths.map(source.realPath);
    // Findings may point into the entry point's file, whose lines can move while the edits stay the same.
    const pointedAt = isEdited && entry ? [entry.locate(["spec"]).file] : [];
    const ids = [contentIdsOf(paths, snapshot), contentIdsOf(pointedAt, repository.snapshot), inputs];

    const built = await builds(digest([source.realPath(file), document.value]), digest(ids), async () => {
      const tools = { ...programs, interpret: asFinal(repository), decrypt: repository.decrypt };
      const contents = await build(chain, snapshot, readYaml, tools);
      const documents = contents.documents.map((each) => inRepository(each, source, inputs[0] ?? file));
      return { ...contents, documents, inputs, withCharts: chain.find(({ hasCharts }) => hasCharts)?.file };
    });
    const findings = built.findings.map((found) => {
      // Running kustomize by hand would leave out what the entry point adds.
      const isOfTheBuild = found.fix.startsWith("Run kustomize build") && (isEdited || !existing);
      const fix = isOfTheBuild
        ? "Check the folder's files, and the patches and other edits of the entry point."
        : found.fix;
      if (found.file === file && !existing) return { ...found, ...request.at(), fix };
      return { ...found, file: source.realPath(found.file), fix };
    });
    return { ...built, findings };
  };
}

/** The kustomization with the entry point's edits. An edited field is located where the entry point has it. */
function edited(file: string, written: YamlDocument | undefined, { resources, entry, edit }: EditedBuild) {
  let value = resources ? { resources: [...resources] } : objectAt(written?.value);
  const origins: { path: Path; from: Path }[] = [];
  function set(path: Path, next: Json, from: Path): void {
    value = withField(value, path, next);
    origins.unshift({ path, from });
  }
  function append(field: string, item: Json, from: Path): void {
    const items = listAt(value, field);
    value = { ...value, [field]: [...items, item] };
    origins.unshift({ path: [field, items.length], from });
  }
  function setByName(field: string, item: Json, from: Path): void {
    const index = listAt(value, field).findIndex((each) => stringAt(each, "name") === stringAt(item, "name"));
    if (index < 0) append(field, item, from);
    else set([field, index], item, from);
  }
  edit?.({ current: () => value, set, append, setByName });

  const document: YamlDocument = {
    file,
    value,
    sensitive: written?.sensitive ?? false,
    locate(path, part) {
      const origin = origins.find((each) => startsWith(path, each.path));
      if (origin && entry) return entry.locate([...origin.from, ...path.slice(origin.path.length)], part);
      return written?.locate(path, part) ?? startOf(file);
    },
    sourceText: (path) => (origins.length === 0 && written?.sourceText?.(path)) || "",
  };
  return { document, isEdited: origins.length > 0 };
}

function inRepository(document: Document, { snapshot, realPath }: Source, fallback: string): Document {
  const file = document.source && snapshot.has(document.source) ? realPath(document.source) : fallback;
  return {
    ...document,
    file,
    locate(path, part) {
      const at = document.locate(path, part);
      return { ...at, file: realPath(at.file) };
    },
  };
}
