// What the followers share: reading manifests, building folders, and finding the files that hold entry points.

import { posix } from "node:path";
import { memoized, remember } from "../../lib/collections.ts";
import { isObject, stringAt } from "../../lib/json.ts";
import { kindOf } from "../../lib/kube/object.ts";
import { mayBeEncrypted } from "../../manifest/encrypted.ts";
import { readText } from "../../manifest/files.ts";
import { joinReadings, type Reading } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import type { Document } from "../../model/document.ts";
import { asTextFile } from "../../model/document.ts";
import { isError } from "../../model/finding.ts";
import { foldersAbove, type Snapshot } from "../../model/snapshot.ts";
import { CHART_FILE } from "../helm/chart-tree.ts";
import type { BuildPrograms } from "./build.ts";
import { asFinal, type BuildEdited, createEditedBuilder, type Source } from "./edited-build.ts";
import { createGraphReader } from "./graph.ts";
import type { YamlInput } from "./inputs.ts";

export interface Toolkit {
  build: BuildEdited;
  readYaml(path: string, snapshot: Snapshot): Promise<YamlInput>;
  /** Reads the objects of one file, without kustomize. */
  readManifests(path: string, repository: RepositoryView): Promise<Reading>;
  /** The files among `paths` that hold objects of these kinds, or that name their group and are broken. */
  entryFiles(kinds: readonly string[], paths: readonly string[], repository: RepositoryView): Promise<EntryFile[]>;
  /** The files in a folder, and all that its own kustomization uses. */
  filesUsedFrom(folder: string, repository: RepositoryView): Promise<string[]>;
  /** The folders of the outermost kustomizations that use a file. If none uses it, this is the file itself. */
  buildersOf(file: string, repository: RepositoryView): Promise<readonly string[]>;
}

export interface EntryFile {
  file: string;
  /** As they are written. */
  entries: Document["value"][];
}

const YAML_FILE = /\.(?:ya?ml|json)$/;
const TEMPLATE_MARK = /\{\{|\{%|#@/;

export const wholeRepository = memoized(
  ({ snapshot, select }: RepositoryView): Source => ({ snapshot, filesIn: select, realPath: (path) => path }),
);

export function createToolkit(programs: BuildPrograms): Toolkit {
  const readGraph = createGraphReader();
  const graphOf = memoized((repository: RepositoryView) => readGraph(repository));
  const readerOf = memoized(async (snapshot: Snapshot) => {
    return (await readGraph({ snapshot, paths: [], excluded: new Set() })).readYaml;
  });
  const readYaml: Toolkit["readYaml"] = async (path, snapshot) => (await readerOf(snapshot))(path);
  const manifests = new WeakMap<YamlInput, Reading>();

  async function readManifests(path: string, repository: RepositoryView): Promise<Reading> {
    const yaml = await readYaml(path, repository.snapshot);
    const known = manifests.get(yaml);
    if (known && !known.isProvisional) return known;
    const file = asTextFile(path, yaml.text);
    const encrypted = mayBeEncrypted(yaml.text) ? { plaintexts: await repository.decrypt?.(file) } : undefined;
    const reading = joinReadings([asFinal(repository)(yaml, encrypted), { inputs: [path] }]);
    manifests.set(yaml, reading);
    return reading;
  }

  async function entryFile(kinds: readonly string[], file: string, { snapshot }: RepositoryView) {
    const entry = snapshot.get(file);
    const content = entry && (await readText(file, entry));
    if (!content || "rule" in content || !kinds.some((kind) => mentionsKind(content.text, kind))) return undefined;
    const { documents, findings } = await readYaml(file, snapshot);
    const entries = documents.flatMap(({ value }) => (isTyped(value) && kinds.includes(kindOf(value)) ? [value] : []));
    if (findings.some(isError)) return TEMPLATE_MARK.test(content.text) ? undefined : { file, entries };
    // Something else fills such a file in. If that is Flux, the file is reached from another one.
    const isTemplate = entries.every((entry) =>
      /\$\{|\{\{/.test(`${stringAt(entry, "metadata", "name")}${stringAt(entry, "metadata", "namespace")}`),
    );
    return isTemplate ? undefined : { file, entries };
  }

  const buildersByFile = memoized(async (repository: RepositoryView) => {
    const { all, users, chainOf } = await graphOf(repository);
    const builders = new Map<string, string[]>();
    for (const top of [...all.values()].filter(({ file }) => !users.has(file))) {
      for (const file of new Set(chainOf(top).flatMap(({ files }) => [...files]))) {
        const folders = remember(builders, file, () => []);
        // A component that nothing uses is never built, and neither is what it holds.
        if (!top.isComponent) folders.push(top.folder);
      }
    }
    return builders;
  });

  return {
    build: createEditedBuilder(programs, readerOf),
    readYaml,
    readManifests,
    async entryFiles(kinds, paths, repository) {
      const isInChart = (path: string) =>
        foldersAbove(path).some(
          (folder) => folder.endsWith("templates") && repository.snapshot.has(posix.join(folder, "..", CHART_FILE)),
        );
      const found: EntryFile[] = [];
      for (const path of paths) {
        if (!YAML_FILE.test(path) || repository.excluded.has(path) || isInChart(path)) continue;
        const file = await entryFile(kinds, path, repository);
        if (file) found.push(file);
      }
      return found;
    },
    async filesUsedFrom(folder, repository) {
      const own = repository.select(folder);
      const { all, chainOf } = await readGraph({ ...repository, paths: own });
      return [...new Set([...own, ...[...all.values()].flatMap(chainOf).flatMap(({ files }) => [...files])])];
    },
    buildersOf: async (file, repository) => (await buildersByFile(repository)).get(file) ?? [file],
  };
}

/** Whether a text has both parts of a `Kind.group`. Most files do not, and so need not be parsed. */
function mentionsKind(text: string, kind: string): boolean {
  const [name = "", ...group] = kind.split(".");
  return text.includes(name) && text.includes(group.join("."));
}

function isTyped(value: unknown): value is Document["value"] {
  return isObject(value) && typeof value.apiVersion === "string" && typeof value.kind === "string";
}
