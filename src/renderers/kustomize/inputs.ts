// Reads a kustomization, finds every file that it uses, and refuses anything that the snapshot does not hold.

import { posix } from "node:path";
import { canonicalJson, type Json, listAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { withField, withoutPaths } from "../../lib/json-pointer.ts";
import { didYouMean, quote } from "../../lib/text.ts";
import { readYamlFile, type YamlDocument, type YamlFile } from "../../manifest/yaml-file.ts";
import { asTextFile } from "../../model/document.ts";
import { finding, type Location } from "../../model/finding.ts";
import { showableUrl } from "../../model/remote.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type DeclaredChart, readCharts } from "./charts.ts";
import type { Reference } from "./references.ts";
import { CHART_KEYS, foldCase, isInline, isRemote, KUSTOMIZATION_FIELDS, keyLike, referencesIn } from "./references.ts";
import { KUSTOMIZATION } from "./rules.ts";
import { findTarget, type Needs } from "./targets.ts";

const FILE_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/** kustomize reads no file outside a kustomization's folder, so we copy such a file into this sub-folder. */
const BORROWED_FOLDER = ".borrowed";
/** Matches the kinds that are refused even as built-in plugins: Helm's, and lists, which could hide any plugin. */
const REFUSED_PLUGIN_KIND = /^Helm|List$/;
const STARTS_WITH_URL = /^\s*[\w+]+:\/\//;

/** A file that kustomize gets: either a copy of a file in the repository, or text that we have rewritten. */
export type PlacedFile = { source: string; role: Reference["role"] } | string;

export interface Kustomization extends Needs {
  file: string;
  isComponent: boolean;
  /** It has `helmCharts` itself. Its bases do not count. */
  hasCharts: boolean;
  charts: DeclaredChart[];
  namespace: string | undefined;
  /** The files that kustomize gets for this kustomization, by the path at which it finds them. */
  placed: Map<string, PlacedFile>;
  /** The kustomizations that it builds on. */
  bases: string[];
}

export type YamlInput = YamlFile & { text: string };
export type ReadYaml = (path: string) => Promise<YamlInput>;

/** The functions below fill in `result` as they follow the references. */
interface Context {
  result: Kustomization;
  snapshot: Snapshot;
  readYaml: ReadYaml;
}

export function isKustomization(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return FILE_NAMES.includes(name);
}

/**
 * Reads one kustomization, without its bases. kustomize later gets our own parse of the file, as JSON, so it cannot
 * see a reference that we did not check.
 */
export async function readKustomization(file: string, snapshot: Snapshot, readYaml: ReadYaml): Promise<Kustomization> {
  const { documents, findings } = await readYaml(file);
  const [document] = documents;
  const result: Kustomization = {
    file,
    folder: posix.dirname(file),
    isComponent: valueAt(document?.value, "kind") === "Component",
    hasCharts: listAt(document?.value, keyLike(document?.value, "helmCharts")).length > 0,
    charts: [],
    namespace: stringAt(document?.value, keyLike(document?.value, "namespace")) || undefined,
    placed: new Map(),
    files: new Set([file]),
    bases: [],
    remotes: [],
    findings: [...findings],
  };
  if (!document) return result;
  refuseUnknownFields(result, document);
  const rewritten = await rewriteReferences({ result, snapshot, readYaml }, document, false);
  result.charts = await readCharts(document, result, snapshot);
  const chartKeys = CHART_KEYS.map((name) => [keyLike(rewritten, name)]);
  result.placed.set(file, canonicalJson(withoutPaths(rewritten, chartKeys)));
  return result;
}

function refuse(result: Kustomization, at: Location, message: string, fix?: string): void {
  result.findings.push(finding(KUSTOMIZATION, { at, message, fix }));
}

function refuseUnknownFields(result: Kustomization, document: YamlDocument): void {
  for (const key of Object.keys(objectAt(document.value))) {
    if (KUSTOMIZATION_FIELDS.some((known) => foldCase(known) === foldCase(key))) continue;
    const at = document.locate([key], "key");
    if (key === "helmChartInflationGenerator") {
      refuse(result, at, `${key} is deprecated, and is not rendered`, "Declare the chart under helmCharts.");
    } else {
      refuse(result, at, `unknown field ${quote(key)} in the kustomization`, didYouMean(key, KUSTOMIZATION_FIELDS));
    }
  }
}

/** Returns a copy of a kustomization or a plugin's configuration in which each reference is the one we have checked. */
async function rewriteReferences(context: Context, { value, locate }: YamlDocument, isPlugin: boolean): Promise<Json> {
  let copy = value;
  for (const reference of referencesIn(value, isPlugin)) {
    const { path, name, role } = reference;
    const at = () => locate(path);
    if (!isInline(reference)) {
      copy = withField(copy, path, await followReference(context, reference, at));
    } else if (role === "plugin") {
      const plugins = readInlineYaml(context.result.file, name, at);
      copy = withField(copy, path, await rewritePlugins(context, plugins));
    } else if (STARTS_WITH_URL.test(name)) {
      refuse(context.result, at(), "the patch is a URL, and nothing is fetched");
    }
  }
  return copy;
}

/** Records what a reference points to. It returns the name that kustomize gets, or undefined if it is refused. */
async function followReference(
  context: Context,
  reference: Reference,
  at: () => Location,
): Promise<string | undefined> {
  const { result, snapshot, readYaml } = context;
  const { name, role, key } = reference;
  const target = await findTarget({ text: name, mayBeGit: role === "resource", at }, result, snapshot);
  if (target === undefined) return undefined;

  const relativePath = posix.relative(result.folder, target);
  const base = role === "resource" ? kustomizationIn(target, snapshot) : undefined;
  if (base) {
    result.bases.push(base);
    return `./${relativePath}`;
  }

  if (!snapshot.has(target)) {
    const noFolder = role === "resource" ? ", and no folder with a kustomization" : "";
    refuse(result, at(), `${quote(showableUrl(name))} is no file${noFolder}`);
    return undefined;
  }
  result.files.add(target);
  const localPath = relativePath.startsWith("../") ? posix.join(BORROWED_FOLDER, target) : relativePath;
  const placed = role === "plugin" ? await rewritePlugins(context, await readYaml(target)) : { source: target, role };
  result.placed.set(posix.join(result.folder, localPath), placed);
  // A generator names the key after the file, and a stored copy has another name than its URL.
  const isNamedByUrl = isRemote(name) && key === "" && isGeneratorFile(reference);
  return `${isNamedByUrl ? `${posix.basename(name)}=` : key}./${localPath}`;
}

function isGeneratorFile({ path }: Reference): boolean {
  return foldCase(String(path.at(-2))) === "files";
}

export function kustomizationIn(folder: string, snapshot: Snapshot): string | undefined {
  return FILE_NAMES.map((name) => posix.join(folder, name)).find((path) => snapshot.has(path));
}

/** Returns the text that kustomize gets for a file of generators or transformers. Only built-in ones are allowed. */
async function rewritePlugins(context: Context, yaml: YamlFile): Promise<string> {
  context.result.findings.push(...yaml.findings);
  const texts: string[] = [];
  for (const plugin of yaml.documents) {
    if (isAllowedPlugin(plugin.value)) {
      texts.push(canonicalJson(await rewriteReferences(context, plugin, true)));
    } else {
      const message = "only kustomize's built-in generators and transformers may be used, and not Helm's";
      refuse(
        context.result,
        plugin.locate(["kind"]),
        message,
        "Declare a chart under helmCharts, or commit the plugin's output.",
      );
    }
  }
  return texts.join("\n---\n");
}

function isAllowedPlugin(plugin: Json): boolean {
  return valueAt(plugin, "apiVersion") === "builtin" && !REFUSED_PLUGIN_KIND.test(stringAt(plugin, "kind") ?? "");
}

/** Reads YAML that is written inside a string. Everything in it is reported at the place of that string. */
function readInlineYaml(path: string, text: string, at: () => Location): YamlFile {
  const { documents, findings } = readYamlFile(asTextFile(path, text));
  return {
    documents: documents.map((document) => ({ ...document, locate: at })),
    findings: findings.map((found) => ({ ...found, ...at() })),
  };
}
