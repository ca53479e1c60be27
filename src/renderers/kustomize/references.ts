// Finds every place where a kustomization names a file, because kustomize would fetch a URL in any of them.

import type { Json, Path } from "../../lib/json.ts";
import { objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { parsePointer } from "../../lib/json-pointer.ts";

/** What kustomize uses a file for. `data` is the input of a generator, and need not be YAML. */
type Role = "resource" | "patch" | "plugin" | "data" | "config";

export interface Reference {
  path: Path;
  role: Role;
  /** An entry of a generator's `files` may start with `key=`. This is that prefix, or else it is empty. */
  key: string;
  /** The name of the file or folder, or the YAML itself if it is written inline. */
  name: string;
}

type FileFields = readonly [pointer: string, Role][];

const IN_KUSTOMIZATION: FileFields = [
  ["/resources/*", "resource"],
  ["/bases/*", "resource"],
  ["/components/*", "resource"],
  ["/patches/*/path", "patch"],
  ["/patchesJson6902/*/path", "patch"],
  ["/patchesStrategicMerge/*", "patch"],
  ["/crds/*", "config"],
  ["/configurations/*", "config"],
  ["/openapi/path", "config"],
  ["/replacements/*/path", "config"],
  ["/generators/*", "plugin"],
  ["/transformers/*", "plugin"],
  ["/validators/*", "plugin"],
  ["/configMapGenerator/*/files/*", "data"],
  ["/configMapGenerator/*/envs/*", "data"],
  ["/configMapGenerator/*/env", "data"],
  ["/secretGenerator/*/files/*", "data"],
  ["/secretGenerator/*/envs/*", "data"],
  ["/secretGenerator/*/env", "data"],
];

const IN_PLUGIN: FileFields = [
  ["/path", "patch"],
  ["/paths/*", "patch"],
  ["/targetFilePath", "config"],
  ["/replacements/*/path", "config"],
  ["/files/*", "data"],
  ["/envs/*", "data"],
  ["/env", "data"],
];

const FIELDS_WITH_FILES = new Set(IN_KUSTOMIZATION.map(([pointer]) => parsePointer(pointer)[0] ?? ""));
const FIELDS_WITHOUT_FILES = [
  "apiVersion",
  "kind",
  "metadata",
  "namespace",
  "namePrefix",
  "nameSuffix",
  "commonLabels",
  "labels",
  "commonAnnotations",
  "images",
  "imageTags",
  "replicas",
  "vars",
  "sortOptions",
  "generatorOptions",
  "buildMetadata",
];

/** We render these ourselves, so kustomize never sees them. */
export const CHART_KEYS = ["helmCharts", "helmGlobals"];

/** Any other field of a kustomization is refused, because in a newer kustomize it could name a file. */
export const KUSTOMIZATION_FIELDS = [...FIELDS_WITH_FILES, ...FIELDS_WITHOUT_FILES, ...CHART_KEYS];

const KEY_PREFIX = /^[^=]*=/;
/** Matches what kustomize may fetch: a URL, `git::`, `user@host:path`, a GitHub path, or anything with a query. */
const REMOTE_NAME = /:\/\/|^git::|^[\w.-]+@[\w.-]+[:/]|^github\.com[:/]|\?/i;
/** Matches text that starts with a brace, or that has a colon followed by white space. */
const LOOKS_LIKE_YAML = /^\s*\{|:\s/;

/** kustomize matches keys as Go does, without regard to case. Two keys are the same to it if this makes them equal. */
export function foldCase(key: string): string {
  // Going through upper case also folds letters such as the long s.
  return key.toUpperCase().toLowerCase();
}

/** The key of a map that kustomize takes for this name, or the name itself if the map has none. */
export function keyLike(map: Json | undefined, name: string): string {
  return Object.keys(objectAt(map)).findLast((key) => foldCase(key) === foldCase(name)) ?? name;
}

/** Returns the paths of the strings that the steps of a pointer select, whatever the case of the keys. */
function findStrings(value: Json | undefined, steps: readonly string[], path: Path): Path[] {
  const [step, ...rest] = steps;
  if (step === undefined) return typeof value === "string" ? [path] : [];
  const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(objectAt(value));
  return keys
    .filter((key) => step === "*" || foldCase(String(key)) === foldCase(step))
    .flatMap((key) => findStrings(valueAt(value, key), rest, [...path, key]));
}

/** Returns the references in a kustomization or, with `isPlugin`, in the configuration of a built-in plugin. */
export function referencesIn(value: Json, isPlugin: boolean): Reference[] {
  const fields = isPlugin ? IN_PLUGIN : IN_KUSTOMIZATION;
  const references: Reference[] = [];
  for (const [pointer, role] of fields) {
    for (const path of findStrings(value, parsePointer(pointer), [])) {
      const text = stringAt(value, ...path);
      if (!text) continue;
      const key = pointer.endsWith("files/*") ? keyPrefixOf(text) : "";
      references.push({ path, role, key, name: text.slice(key.length) });
    }
  }
  return references;
}

function keyPrefixOf(text: string): string {
  return KEY_PREFIX.exec(text)?.[0] ?? "";
}

export function isRemote(name: string): boolean {
  return REMOTE_NAME.test(name);
}

/** Tells whether a reference is YAML in place of a file's name. Lists of plugins and lists of patches allow that. */
export function isInline({ path, role, name }: Reference): boolean {
  const isListItem = typeof path.at(-1) === "number";
  const mayBeInline = role === "plugin" || (role === "patch" && isListItem);
  return mayBeInline && LOOKS_LIKE_YAML.test(name);
}
