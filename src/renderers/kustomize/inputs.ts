import { posix } from "node:path";
import type { Json } from "../../lib/json.ts";
import { canonicalJson, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import { didYouMean, quote } from "../../lib/text.ts";
import { READING } from "../../manifest/rules.ts";
import type { YamlDocument, YamlFile } from "../../manifest/yaml-file.ts";
import { readYamlFile } from "../../manifest/yaml-file.ts";
import type { Finding, Location } from "../../model/finding.ts";
import { finding } from "../../model/finding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Reference } from "./references.ts";
import { folded, isInline, isRemote, KUSTOMIZATION_FIELDS, referencesIn } from "./references.ts";

const NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/** kustomize reads no file above a kustomization, so one from elsewhere in the repository is put here. */
const BORROWED = ".borrowed";

export interface Kustomization {
  file: string;
  folder: string;
  isComponent: boolean;
  /** What is handed to kustomize for it, by path: a file of the repository, or text that we have rewritten. */
  placed: Map<string, { source: string; role: Reference["role"] } | string>;
  /** The files that it reads, itself included. */
  files: Set<string>;
  /** The kustomizations that it builds on. */
  bases: string[];
  findings: Finding[];
}

export type ReadYaml = (path: string) => Promise<YamlFile & { text: string }>;

export function isKustomization(path: string): boolean {
  return NAMES.includes(path.slice(path.lastIndexOf("/") + 1));
}

/**
 * Finds all that a kustomization reads, and refuses what lies outside the repository. kustomize is given our own
 * reading of it, so that the two cannot differ.
 */
export async function readKustomization(file: string, snapshot: Snapshot, readYaml: ReadYaml): Promise<Kustomization> {
  const {
    documents: [document],
    findings,
  } = await readYaml(file);
  const folder = posix.dirname(file);
  const result: Kustomization = {
    file,
    folder,
    isComponent: valueAt(document?.value, "kind") === "Component",
    placed: new Map(),
    files: new Set([file]),
    bases: [],
    findings: [...findings],
  };
  const refuse = (at: Location, message: string, fix?: string) =>
    void result.findings.push(finding(READING.kustomization, { at, message, fix }));

  /** The name to hand on. */
  async function follow(reference: Reference, at: () => Location): Promise<string | undefined> {
    const { name, role, key } = reference;
    const target = posix.join(folder, name).replace(/\/$/, "");
    const base = NAMES.map((each) => posix.join(target, each)).find((each) => snapshot.has(each));
    const fault = outsideFault(name, target);
    if (fault) return refuse(at(), fault, "Commit a copy of it.");
    if (base && role === "resource") {
      result.bases.push(base);
      return `./${posix.relative(folder, target)}`;
    }
    if (!snapshot.has(target))
      return refuse(
        at(),
        `${quote(name)} is no file${role === "resource" ? ", and no folder with a kustomization" : ""}`,
      );
    result.files.add(target);
    const inner = posix.relative(folder, target);
    const local = inner.startsWith("../") ? posix.join(BORROWED, target) : inner;
    result.placed.set(
      posix.join(folder, local),
      role === "plugin" ? await pluginText(await readYaml(target)) : { source: target, role },
    );
    return `${key}./${local}`;
  }

  async function rewritten({ value, locate }: YamlDocument, isPlugin: boolean): Promise<Json> {
    let copy = value;
    for (const reference of referencesIn(value, isPlugin)) {
      const { path, name, role } = reference;
      const at = () => locate(path);
      if (!isInline(reference)) copy = withField(copy, path, await follow(reference, at));
      else if (role === "plugin") copy = withField(copy, path, await pluginText(inlineYaml(file, name, at)));
      else if (/^\s*[\w+]+:\/\//.test(name)) refuse(at(), "the patch is a URL, and nothing is fetched");
    }
    return copy;
  }

  async function pluginText(yaml: YamlFile): Promise<string> {
    result.findings.push(...yaml.findings);
    const texts: string[] = [];
    for (const each of yaml.documents) {
      const isBuiltIn =
        valueAt(each.value, "apiVersion") === "builtin" && !/^Helm|List$/.test(stringAt(each.value, "kind") ?? "");
      if (isBuiltIn) texts.push(canonicalJson(await rewritten(each, true)));
      else
        refuse(
          each.locate(["kind"]),
          "only kustomize's built-in generators and transformers may be used, and not Helm's",
          "Commit the plugin's output.",
        );
    }
    return texts.join("\n---\n");
  }

  if (!document) return result;
  for (const key of Object.keys(objectAt(document.value)).filter(
    (each) => !KUSTOMIZATION_FIELDS.some((known) => folded(known) === folded(each)),
  )) {
    const isHelm = key.startsWith("helm");
    refuse(
      document.locate([key], "key"),
      isHelm ? `${key} needs Helm, which is never run` : `unknown field ${quote(key)} in the kustomization`,
      isHelm ? "Commit the output of helm template." : didYouMean(key, KUSTOMIZATION_FIELDS),
    );
  }
  result.placed.set(file, canonicalJson(await rewritten(document, false)));
  return result;
}

function inlineYaml(path: string, text: string, at: () => Location): YamlFile {
  const { documents, findings } = readYamlFile({ path, text, hasByteOrderMark: false, undecodable: undefined });
  return {
    documents: documents.map((document) => ({ ...document, locate: at })),
    findings: findings.map((found) => ({ ...found, ...at() })),
  };
}

function outsideFault(name: string, target: string): string | undefined {
  if (isRemote(name))
    return `${quote(name.replace(/\/\/[^/]*@|\?.*/g, (part) => (part.startsWith("//") ? "//" : "")))} is remote, and nothing is fetched`;
  return posix.isAbsolute(name) || /^\.\.(?:\/|$)/.test(target)
    ? `${quote(name)} lies outside the repository, or outside the folder that was given`
    : undefined;
}
