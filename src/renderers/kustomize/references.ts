// Every place where a kustomization names a file. kustomize would fetch a URL in any of them.

import type { Json, Path } from "../../lib/json.ts";
import { objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { parsePointer } from "../../lib/json-pointer.ts";

type Role = "resource" | "patch" | "plugin" | "data" | "config";

export interface Reference {
  path: Path;
  role: Role;
  /** In `files`, the `key=` before the name. */
  key: string;
  name: string;
}

const generated = (base: string) =>
  ["files/*", "envs/*", "env"].map((field): [string, Role] => [`${base}/${field}`, "data"]);

const IN_KUSTOMIZATION: readonly [string, Role][] = [
  ...["resources", "bases", "components"].map((list): [string, Role] => [`/${list}/*`, "resource"]),
  ...["/patches/*/path", "/patchesJson6902/*/path", "/patchesStrategicMerge/*"].map((pointer): [string, Role] => [
    pointer,
    "patch",
  ]),
  ...["/crds/*", "/configurations/*", "/openapi/path", "/replacements/*/path"].map((pointer): [string, Role] => [
    pointer,
    "config",
  ]),
  ...["generators", "transformers", "validators"].map((list): [string, Role] => [`/${list}/*`, "plugin"]),
  ...["/configMapGenerator/*", "/secretGenerator/*"].flatMap(generated),
];

const IN_PLUGIN: readonly [string, Role][] = [
  ...["/path", "/paths/*"].map((pointer): [string, Role] => [pointer, "patch"]),
  ...["/targetFilePath", "/replacements/*/path"].map((pointer): [string, Role] => [pointer, "config"]),
  ...generated(""),
];

/** Any other field is refused: in a newer kustomize it could name a file. */
export const KUSTOMIZATION_FIELDS = [
  ...new Set(IN_KUSTOMIZATION.map(([pointer]) => pointer.split("/")[1] ?? "")),
  ...[
    "apiVersion",
    "kind",
    "metadata",
    "namespace",
    "namePrefix",
    "nameSuffix",
    "commonLabels",
    "labels",
    "commonAnnotations",
  ],
  ...["images", "imageTags", "replicas", "vars", "sortOptions", "generatorOptions", "buildMetadata"],
];

/** kustomize matches keys as Go does: without regard to case. */
export function folded(key: string): string {
  return key.toUpperCase().toLowerCase();
}

function find(value: Json | undefined, [step, ...rest]: readonly string[], path: Path): Path[] {
  if (step === undefined) return typeof value === "string" ? [path] : [];
  const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(objectAt(value));
  return keys
    .filter((key) => step === "*" || folded(String(key)) === folded(step))
    .flatMap((key) => find(valueAt(value, key), rest, [...path, key]));
}

export function referencesIn(value: Json, isPlugin: boolean): Reference[] {
  return (isPlugin ? IN_PLUGIN : IN_KUSTOMIZATION).flatMap(([pointer, role]) =>
    find(value, parsePointer(pointer), []).flatMap((path) => {
      const text = stringAt(value, ...path) ?? "";
      const key = pointer.endsWith("files/*") ? (/^[^=]*=/.exec(text)?.[0] ?? "") : "";
      return text === "" ? [] : { path, role, key, name: text.slice(key.length) };
    }),
  );
}

export function isRemote(name: string): boolean {
  return /:\/\/|^git::|^[\w.-]+@[\w.-]+[:/]|^github\.com[:/]|\?/i.test(name);
}

/** These two lists take YAML in place of a file's name. */
export function isInline({ path, role, name }: Reference): boolean {
  return (role === "plugin" || (role === "patch" && typeof path.at(-1) === "number")) && /^\s*\{|:\s/.test(name);
}
