// Renders the charts of a build, and adds their objects to the files that kustomize gets.

import { posix } from "node:path";
import { canonicalJson, isObject, type Json, listAt, parseJson, sameJson, stringAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import { toYaml } from "../../lib/kube/yaml-text.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import type { Finding } from "../../model/finding.ts";
import { HELM_HOOK } from "../../model/marks.ts";
import type { HelmTools } from "../helm/run-helm.ts";
import type { Kustomization, PlacedFile } from "./inputs.ts";
import { keyLike, referencesIn } from "./references.ts";

/** Since 5.8, kustomize leaves the namespace of an object with this annotation to the chart. */
export const FROM_CHART_ANNOTATION = "internal.config.kubernetes.io/helm-generated";

type Files = Map<string, Uint8Array | string>;

export interface WithCharts {
  files: Files;
  /** The files that a second run of helm gives otherwise. Empty unless a chart has random values. */
  secondRendering: Files;
  /** What each path of `files` stands for. A chart's objects count as written in its kustomization. */
  placed: Map<string, PlacedFile>;
  documents: YamlDocument[];
  findings: Finding[];
  isProvisional: boolean;
}

/** One kustomization, at one place of the build. */
interface Use {
  kustomization: Kustomization;
  /** It is empty, except in a copy. */
  prefix: string;
  /** What a chart without a namespace gets. */
  namespace: string | undefined;
}

const TEST_HOOK = /\btest\b/;

export async function placeCharts(
  chain: readonly [Kustomization, ...Kustomization[]],
  files: Files,
  tools: HelmTools,
): Promise<WithCharts> {
  const result: WithCharts = {
    files: new Map(files),
    secondRendering: new Map(),
    placed: new Map(chain.flatMap(({ placed }) => [...placed])),
    documents: [],
    findings: [],
    isProvisional: false,
  };
  if (!chain.some(({ hasCharts }) => hasCharts)) return result;
  for (const use of placeBases(chain, files, result)) await placeChartsOf(use, result, tools);
  return result;
}

/** A base's chart takes the namespace of the overlay, so a base that is used in two namespaces gets a copy. */
function placeBases(chain: readonly [Kustomization, ...Kustomization[]], files: Files, result: WithCharts): Use[] {
  const byFolder = new Map(chain.map((each) => [each.folder, each]));
  const uses: Use[] = [];

  function useOf(kustomization: Kustomization, inherited: string | undefined): Use {
    const namespace = kustomization.namespace ?? inherited;
    const earlier = uses.filter((use) => use.kustomization === kustomization);
    const known = earlier.find((use) => use.namespace === namespace || !inheritsNamespace(kustomization, byFolder));
    if (known) return known;
    const use = { kustomization, namespace, prefix: earlier.length === 0 ? "" : `.copy-${earlier.length}/` };
    uses.push(use);
    return use;
  }

  useOf(chain[0], undefined);
  // The list grows while we go through it.
  for (const { kustomization, prefix, namespace } of uses) {
    if (prefix !== "") copyFiles(kustomization, prefix, files, result);
    const { file, folder } = kustomization;
    let value = parseJson(String(files.get(file))) ?? {};
    for (const { path, role, name } of referencesIn(value, false)) {
      const base = role === "resource" ? byFolder.get(posix.join(folder, name).replace(/\/$/, "")) : undefined;
      if (!base) continue;
      const baseFolder = useOf(base, namespace).prefix + base.folder;
      value = withField(value, path, `./${posix.relative(prefix + folder, baseFolder)}`);
    }
    result.files.set(prefix + file, canonicalJson(value));
  }
  return uses;
}

function copyFiles(kustomization: Kustomization, prefix: string, files: Files, result: WithCharts): void {
  for (const [path, placed] of kustomization.placed) {
    result.files.set(prefix + path, files.get(path) ?? "");
    result.placed.set(prefix + path, typeof placed === "string" ? { source: path, role: "config" } : placed);
  }
}

function inheritsNamespace(root: Kustomization, byFolder: ReadonlyMap<string, Kustomization>): boolean {
  const reached = new Set([root]);
  for (const { namespace, charts, bases } of reached) {
    if (namespace !== undefined) continue;
    if (charts.some((chart) => chart.namespace === undefined)) return true;
    for (const base of bases) reached.add(byFolder.get(posix.dirname(base)) ?? root);
  }
  return false;
}

async function placeChartsOf({ kustomization, prefix, namespace }: Use, result: WithCharts, tools: HelmTools) {
  const { file, folder, charts } = kustomization;
  let value = parseJson(String(result.files.get(prefix + file))) ?? {};
  const resources = keyLike(value, "resources");
  for (const [index, chart] of charts.entries()) {
    const rendered = await chart.renderTwice(tools, chart.namespace ?? namespace);
    if ("findings" in rendered) {
      result.findings.push(...rendered.findings);
      result.isProvisional ||= rendered.isProvisional;
      continue;
    }
    const name = `.rendered/${index}.yaml`;
    const path = posix.join(prefix + folder, name);
    const first = rendered.first.map((document) => document.value);
    result.files.set(path, asResource(first, chart.skipTests));
    if (!sameJson(first, rendered.second))
      result.secondRendering.set(path, asResource(rendered.second, chart.skipTests));
    result.placed.set(path, { source: file, role: "resource" });
    result.documents.push(...rendered.first);
    result.findings.push(...rendered.warnings);
    value = withField(value, [resources], [...listAt(value, resources), name]);
  }
  result.files.set(prefix + file, canonicalJson(value));
}

function asResource(objects: readonly Json[], skipTests: boolean): string {
  const isTest = (object: Json) => TEST_HOOK.test(stringAt(object, "metadata", "annotations", HELM_HOOK) ?? "");
  return objects
    .filter((object) => !(skipTests && isTest(object)))
    .map((object) =>
      isObject(object) ? withField(object, ["metadata", "annotations", FROM_CHART_ANNOTATION], "true") : object,
    )
    .map(toYaml)
    .join("---\n");
}
